import os
import signal
import threading
import time
from pathlib import Path

import pytest
from bag_kit import SENSORS, drive, psa, refusal, summary

from psa_ros.offline.batch import folder_names
from psa_ros.offline.fleet import Failure, map_bags
from psa_ros.sim.faults import Fault, inject
from psa_ros.sim.recording import write_bag

FAULTS = {
    "calm": [],
    "gappy #2": [Fault("dropout", "/imu/data", 4.0, 1.5)],
    "dark": [Fault("dropout", sensor.topic, 4.0, 3.0) for sensor in SENSORS],
}


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    return [write_bag(folder / name, inject(drive(40), faults)) for name, faults in FAULTS.items()]


@pytest.fixture(scope="module")
def serial(bags, tmp_path_factory):
    output = tmp_path_factory.mktemp("serial")
    assert psa("replay", *bags, "-o", output, "--jobs", 1, "--fail-on", "failed").code == 1
    return output


def contents(folder):
    """The finished files. A killed process cannot remove its hidden folder."""
    files = (f for f in folder.rglob("*") if f.is_file() and ".partial" not in f.parent.name)
    return {file.relative_to(folder): file.read_bytes() for file in files}


def test_the_index_ranks_robots_by_trouble_and_links_their_reports(serial):
    assert [bag["folder"] for bag in summary(serial)["bags"]] == ["dark", "gappy #2", "calm"]
    page = (serial / "index.html").read_text(encoding="utf-8")
    places = [page.index(f'"./{name}/report.html"') for name in ("dark", "gappy%20%232", "calm")]
    assert places == sorted(places) and "silent" in page


def test_local_cores_give_the_serial_files(bags, serial, tmp_path):
    assert psa("replay", *bags, "-o", tmp_path, "--jobs", 2).code == 0
    assert contents(tmp_path) == contents(serial)


def test_one_bad_bag_does_not_stop_the_rest(bags, tmp_path):
    line = refusal("replay", tmp_path / "gone.mcap", bags[0], "-o", tmp_path, "--jobs", 1)
    assert "gone.mcap" in line and (tmp_path / "calm" / "report.html").exists()
    assert "gone.mcap" in (tmp_path / "index.html").read_text(encoding="utf-8")


def test_a_process_that_dies_costs_only_its_own_bag():
    harmless, fatal = signal.SIGWINCH, signal.SIGKILL
    results = map_bags(signal.raise_signal, [harmless, fatal, harmless], jobs=2)
    assert [type(result) for result in results] == [type(None), Failure, type(None)]


def test_bags_of_one_name_get_folders_of_their_own():
    paths = ["a/run.mcap", "b/run.mcap", "b/run.db3", "c/solo.bag", "index.html.bag"]
    names = ["a_run", "b_run", "b_run_2", "solo", "index.html_2"]
    assert folder_names([Path(path) for path in paths]) == names


def test_a_dask_cluster_that_loses_a_worker_gives_the_serial_files(bags, serial, tmp_path):
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        victims = [nanny.pid for nanny in cluster.workers.values()]
        killed = []

        def kill_midway():
            deadline = time.monotonic() + 60
            while len(list(tmp_path.glob("*/.partial-*"))) < 2 and time.monotonic() < deadline:
                time.sleep(0.002)
            os.kill(victims[0], signal.SIGKILL)
            killed.append(not (tmp_path / "index.html").exists())

        killer = threading.Thread(target=kill_midway)
        killer.start()
        result = psa("replay", *bags, "-o", tmp_path, "--scheduler", cluster.scheduler_address)
        killer.join()
    assert result.code == 0 and killed == [True]
    assert contents(tmp_path) == contents(serial)
