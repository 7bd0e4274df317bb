"""`psa replay --mcap`."""

import csv
import shutil

import pytest
from click.testing import CliRunner
from rosbags.highlevel import AnyReader

from psa_ros.cli.replay import command
from psa_ros.errors import UserError
from psa_ros.monitor.report import State
from psa_ros.offline.analysis import Analysis
from psa_ros.sim.faults import Fault
from psa_ros.sim.messages import TFMessage, heading, transform
from psa_ros.sim.recording import write_bag
from psa_ros.sim.simulator import Simulator

START = 1_700_000_000.0


def replay(*arguments):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def read(path):
    """Each topic's (log time in seconds, message, bytes), by the file's own definitions."""
    topics = {}
    with AnyReader([path]) as reader:
        for connection, time, raw in reader.messages():
            entry = time / 1e9, reader.deserialize(raw, connection.msgtype), bytes(raw)
            topics.setdefault(connection.topic, []).append(entry)
    return topics


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    jump = Fault("jump", "/gps/fix", start=6.0, duration=2.0, size=50.0)
    write_bag(folder / "bag", Simulator(faults=[jump], start=START).run(12.0))
    replay(folder / "bag", "-o", folder / "out", "--mcap")
    return folder


@pytest.fixture(scope="module")
def topics(folder):
    return read(folder / "out" / "replay.mcap")


def test_it_holds_the_node_s_topics_at_the_node_s_rates(topics):
    rates = {f"/psa/proficiency/{name}": 20 for name in ("wheels", "imu", "gps")}
    rates |= {"/psa/status": 20, "/psa/markers": 4, "/diagnostics": 1}
    assert {name: len(topics[name]) / 12.0 for name in rates} == pytest.approx(rates, rel=0.15)
    for time, status, _ in topics["/psa/status"]:
        assert status.header.stamp.sec + 1e-9 * status.header.stamp.nanosec - time == pytest.approx(
            0.0, abs=1e-3
        )


def test_it_tells_the_same_story_as_the_tables(folder, topics):
    with (folder / "out" / "events.csv").open() as file:
        row = next(
            r for r in csv.DictReader(file) if r["topic"] == "/gps/fix" and r["cause"] != "NONE"
        )
    time, scores, _ = next(entry for entry in topics["/psa/proficiency/gps"] if entry[1].cause)
    assert time - START == pytest.approx(float(row["time"]), abs=1e-3)
    assert (State(scores.state).name, scores.detail) == (row["state"], row["detail"])
    assert abs(complex(*scores.innovation)) == pytest.approx(50.0, abs=3.0)
    assert any(status.suspects == ["gps"] for _, status, _ in topics["/psa/status"])
    levels = {s.level for _, m, _ in topics["/diagnostics"] for s in m.status if "gps" in s.name}
    assert {0, 2} <= levels


def test_ros_reads_its_messages(topics):
    serialization = pytest.importorskip("rclpy.serialization", reason="needs ROS 2")
    from psa_ros.ros.interfaces import interface

    def last(topic):
        _, message, raw = topics[topic][-1]
        return message, serialization.deserialize_message(raw, interface(message.__msgtype__))

    ours, theirs = last("/psa/proficiency/gps")
    assert (list(theirs.spread), theirs.received) == (ours.spread.tolist(), ours.received)
    ours, theirs = last("/psa/status")
    assert theirs.message == ours.message
    ours, theirs = last("/psa/markers")
    assert [m.text for m in theirs.markers] == [m.text for m in ours.markers]


def test_a_bag_with_no_tf_gets_one_from_the_pose(topics):
    links = [message.transforms[0] for _, message, _ in topics["/tf"]]
    assert {(link.header.frame_id, link.child_frame_id) for link in links} == {("map", "base_link")}
    assert abs(complex(links[-1].transform.translation.x, links[-1].transform.translation.y)) > 3.0


def test_a_bag_s_own_tf_is_copied_and_nothing_competes_with_it(tmp_path):
    link = TFMessage([transform(START, "odom", "base_link", (1.0, 2.0, 0.0), heading(0.0))])
    write_bag(tmp_path / "bag", [(START, "/tf", link), *Simulator(start=START).run(3.0)])
    replay(tmp_path / "bag", "-o", tmp_path / "out", "--mcap")
    ((time, _, raw),) = read(tmp_path / "out" / "replay.mcap")["/tf"]
    assert (time, raw) == (START, read(tmp_path / "bag")["/tf"][0][2])


def test_it_is_written_only_on_request_and_changes_no_other_file(folder, tmp_path):
    replay(folder / "bag", "-o", tmp_path)
    plain, full = ({file.name for file in f.iterdir()} for f in (tmp_path, folder / "out"))
    assert full - plain == {"replay.mcap"}
    for name in "events.csv", "proficiency.csv", "summary.json":
        assert (tmp_path / name).read_text() == (folder / "out" / name).read_text()


def test_it_never_replaces_the_bag(folder, tmp_path):
    bag = tmp_path / "replay.mcap"
    shutil.copy(folder / "bag" / "bag.mcap", bag)
    with pytest.raises(UserError, match="overwrite an input"):
        replay(bag, "-o", tmp_path, "--mcap")


def test_an_interrupted_run_leaves_nothing(folder, tmp_path):
    def interrupt(fraction):
        if fraction > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Analysis(folder / "bag", tmp_path, mcap=True).run(interrupt)
    assert not list(tmp_path.iterdir())
