import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from bag_kit import SENSORS, START, drive, psa, refusal, rows, summary

from psa_ros.offline.analysis import FILES, Analysis
from psa_ros.offline.history import BINS
from psa_ros.sim import messages as msg
from psa_ros.sim.faults import Fault, inject
from psa_ros.sim.recording import write_bag
from psa_ros.sim.simulator import Simulator

OUTAGE = [Fault("dropout", "/gps/fix", 4.0, 3.0)]
BLINK = [Fault("dropout", "/imu/data", 4.0, 1.5)]
BLACKOUT = [Fault("dropout", sensor.topic, 4.0, 3.0) for sensor in SENSORS]


def replayed(tmp_path, events, *options):
    result = psa("replay", write_bag(tmp_path / "bag", events), "-o", tmp_path / "out", *options)
    assert not result.err
    return result


def parameters(tmp_path, topic="gps/fix", kind="sensor_msgs/msg/NavSatFix"):
    channels = f"{{gps: {{topic: {topic}, type: {kind}}}}}"
    text = f"psa:\r\n  ros__parameters:\r\n    channels: {channels}\r\n"
    (path := tmp_path / "psa.yaml").write_text(text, encoding="utf-8-sig")
    return path


def first_silence(folder):
    return float(next(r for r in rows(folder / "events.csv") if r["cause"] == "SILENT")["time"])


def test_an_outage_shows_in_all_four_files(tmp_path):
    result = replayed(tmp_path, inject(drive(), OUTAGE))
    out = tmp_path / "out"
    assert result.code == 0 and {file.name for file in out.iterdir()} == set(FILES)
    events = rows(out / "events.csv")
    assert list(events[0]) == ["time", "channel", "topic", "state", "cause", "detail"]
    gps = [row for row in events if row["topic"] == "/gps/fix"]
    assert ("FAILED", "SILENT") in [(row["state"], row["cause"]) for row in gps]
    assert 4.0 < first_silence(out) < 5.5 and gps[-1]["state"] == "OK"
    assert any(row["topic"] == "*" and row["state"] == "DEGRADED" for row in events)
    scores = [row for row in rows(out / "proficiency.csv") if row["channel"] == "gps"]
    assert len(scores) > 20 and all(float(row["proficiency"]) > 0 for row in scores)
    assert not [row for row in scores if 5.0 < float(row["time"]) < 7.0]
    [found] = [f for f in summary(out)["findings"] if f["channel"] == "gps"]
    assert found["ended"] and re.match(r"gps is silent at 0:0[45]", found["sentence"])
    assert found["sentence"] in result.out
    assert found["sentence"] in (out / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("faults", "gate", "code"),
    [([], "unknown", 0), (BLINK, "failed", 0), (BLINK, "DEGRADED", 1), (BLACKOUT, "failed", 1)],
)
def test_fail_on_is_a_gate_on_the_robot(tmp_path, faults, gate, code):
    assert replayed(tmp_path, inject(drive(), faults), "--fail-on", gate).code == code
    assert (tmp_path / "out" / "report.html").exists()


def test_a_lone_sensor_gives_a_result_that_is_not_ok(tmp_path):
    lone = [event for event in drive() if event[1] == "/odom"]
    assert replayed(tmp_path, lone, "--fail-on", "unknown").code == 1
    assert summary(tmp_path / "out")["robot"]["verdict"] == "UNKNOWN"
    assert "could not be checked" in summary(tmp_path / "out")["headline"]
    assert "data-points" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("with_clock", [False, True])
@pytest.mark.parametrize("speed", [0.2, 1.0, 4.0])
def test_a_simulation_at_any_speed_is_judged_on_its_own_clock(tmp_path, speed, with_clock):
    events = list(inject(Simulator(SENSORS, start=10.0).run(20), OUTAGE))
    if with_clock:
        tick = msg.message_class("rosgraph_msgs/Clock")
        ticks = [(t, "/clock", tick(msg.header(t, "").stamp)) for t, _, _ in events]
        events = sorted(ticks + events, key=lambda event: event[0])
    replayed(tmp_path, [(START + time / speed, topic, m) for time, topic, m in events])
    found = summary(tmp_path / "out")
    blamed = [(f["channel"], f["cause"]) for f in found["findings"] if f["topic"] != "*"]
    assert blamed == [("gps", "SILENT")]
    assert 4.0 < first_silence(tmp_path / "out") * speed < 5.5
    assert "another clock" in found["recording"][0]


def test_a_simulation_that_is_reset_is_followed(tmp_path):
    run = list(Simulator(SENSORS, start=10.0).run(20))
    replayed(tmp_path, [(START + lap + t, topic, m) for lap in (0, 20) for t, topic, m in run])
    assert float(rows(tmp_path / "out" / "proficiency.csv")[-1]["time"]) > 39
    assert summary(tmp_path / "out")["robot"]["verdict"] == "OK"


def test_late_stamps_and_uneven_rates_are_told_as_set_up(tmp_path):
    faults = [Fault("delay", "/gps/fix", 0.0, size=0.3), Fault("dropout", "/odom", 4.0, 0.65)]
    replayed(tmp_path, inject(drive(), faults))
    setup = " ".join(summary(tmp_path / "out")["setup"])
    assert "/gps/fix is logged 0.3" in setup and "wheels comes unevenly" in setup


def test_a_bag_with_nothing_usable_says_what_it_holds_and_what_is_taken(tmp_path):
    chat = [(START, "/chat", msg.message_class("std_msgs/String")("hello"))]
    line = refusal("replay", write_bag(tmp_path / "bag", chat), "-o", tmp_path / "out")
    assert "std_msgs/msg/String" in line and "Odometry" in line
    assert not (tmp_path / "out").exists()


def test_a_parameter_file_chooses_the_channels(tmp_path):
    replayed(tmp_path, drive(), "--config", parameters(tmp_path))
    found = summary(tmp_path / "out")
    assert list(found["channels"]) == ["gps"] and "/odom" in found["unused_topics"]


@pytest.mark.parametrize(
    ("mistake", "named"),
    [({"topic": "fix"}, "/fix"), ({"kind": "sensor_msgs/msg/Imu"}, "channels.gps.type")],
)
def test_a_parameter_file_that_does_not_fit_the_bag_is_refused(tmp_path, mistake, named):
    bag, config = write_bag(tmp_path / "bag", drive()), parameters(tmp_path, **mistake)
    assert named in refusal("replay", bag, "--config", config, "-o", tmp_path / "out")


def test_output_never_replaces_an_input(tmp_path):
    bag = write_bag(tmp_path / "bag", drive())
    config = parameters(tmp_path).rename(tmp_path / "summary.json")
    before = config.read_bytes(), (bag / "bag.mcap").read_bytes()
    assert "overwrite" in refusal("replay", bag, "--config", config, "-o", tmp_path)
    assert "bag.mcap" in refusal("replay", bag, "-o", bag / "bag.mcap")
    assert (config.read_bytes(), (bag / "bag.mcap").read_bytes()) == before


def test_an_interrupted_run_leaves_the_earlier_files_as_they_were(tmp_path):
    replayed(tmp_path, drive())
    before = {file.name: file.read_bytes() for file in (tmp_path / "out").iterdir()}

    def interrupt(fraction):
        if fraction > 0.5:
            raise KeyboardInterrupt

    other = write_bag(tmp_path / "other", inject(drive(), OUTAGE))
    with pytest.raises(KeyboardInterrupt):
        Analysis(other, tmp_path / "out").run(interrupt)
    assert {file.name: file.read_bytes() for file in (tmp_path / "out").iterdir()} == before


class Tags(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.found, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_names_stay_text_and_the_page_loads_nothing(tmp_path):
    odd = '/<blink>,"é%s"\n'

    def renamed(message):
        return replace(message, header=replace(message.header, frame_id="<marquee>"))

    events = [(t, odd, renamed(m)) if n == "/imu/data" else (t, n, m) for t, n, m in drive()]
    replayed(tmp_path, events)
    page = Tags(tmp_path / "out" / "report.html")
    assert not {"blink", "marquee"} & {tag for tag, _ in page.found}
    assert odd in page.text and "<marquee>" in page.text
    links = [a[key] for _, a in page.found for key in ("src", "href") if key in a]
    assert all(link.startswith(("#", "data:")) for link in links)
    for name in ("events.csv", "proficiency.csv"):
        assert odd in {row["topic"] for row in rows(tmp_path / "out" / name)}


def test_a_spreadsheet_runs_no_name_as_a_formula(tmp_path):
    config = Simulator(SENSORS).config()
    config = replace(config, channels={"=1+1": config.channels["gps"]})
    Analysis(write_bag(tmp_path / "bag", drive()), tmp_path, config).run()
    assert rows(tmp_path / "events.csv")[0]["channel"] == "'=1+1"


def test_a_chart_has_no_more_points_for_a_longer_bag(tmp_path):
    replayed(tmp_path, drive(170))
    curves = [a["d"] for _, a in Tags(tmp_path / "out" / "report.html").found if "d" in a]
    charts = [len(outline.split()) / 2 for outline in curves if outline.endswith("Z")]
    assert charts and BINS < max(charts) <= 2 * (BINS + 1)


def test_the_track_is_drawn_on_the_map(data, tmp_path):
    assert psa("replay", data / "estimators" / "amcl_tb4_healthy", "-o", tmp_path).code == 0
    [image] = [a for tag, a in Tags(tmp_path / "report.html").found if tag == "image"]
    assert image["href"].startswith("data:image/png")


@pytest.mark.parametrize("name", ["jackal_simulated.bag", "turtlebot4_sqlite"])
def test_bags_as_they_were_found_give_a_result(data, tmp_path, name):
    assert psa("replay", data / "odd" / name, "-o", tmp_path).code == 0
    assert all(channel["received"] > 900 for channel in summary(tmp_path)["channels"].values())
