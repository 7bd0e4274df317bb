"""`psa forecast` from a parameter file: each kind of robot, and what a user gets wrong."""

import csv
import io
import json
from contextlib import redirect_stderr, redirect_stdout

import numpy as np
import pytest
from PIL import Image

from psa_ros.cli.main import main

WHEELS = "wheels: {topic: odom, type: nav_msgs/msg/Odometry}"
IMU = "imu: {topic: imu/data, type: sensor_msgs/msg/Imu}"
GPS = "gps: {topic: gps/fix, type: sensor_msgs/msg/NavSatFix}"
EKF = "ekf: {topic: odometry/filtered, type: nav_msgs/msg/Odometry, role: estimator}"
LASER = "laser: {topic: scan, type: sensor_msgs/msg/LaserScan}"
LEVEL = "level: {topic: level, type: std_msgs/msg/Float64, field: data}"
QUICK = "--runs", "1", "--duration", "15", "--horizon", "5"


@pytest.fixture
def psa(tmp_path):
    def run(channels, *options, more=""):
        config = tmp_path / "robot é.yaml"
        body = f"channels: {{{', '.join(channels)}}}, learning_time: 5, rate: 10, {more}"
        config.write_text(f"/**: {{ros__parameters: {{{body}}}}}")
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as end:
            main(["forecast", "--config", *map(str, (config, *QUICK, *options))])
        assert (end.value.code, err.getvalue().count("\n")) in ((0, 0), (2, 1))
        return " ".join((err.getvalue() or out.getvalue()).split())

    return run


@pytest.fixture
def corridor(tmp_path):
    """40 m by 2 m with closed ends, so that a laser of 12 m is blind from x = 12 to x = 28."""
    shades = np.zeros((24, 404), np.uint8)
    shades[2:-2, 2:-2] = 254
    Image.fromarray(shades).save(tmp_path / "map.pgm")
    keys = "resolution: 0.1, origin: [-0.2, -1.2, 0], free_thresh: 0.19, occupied_thresh: 0.65"
    (tmp_path / "map.yaml").write_text(f"{{image: map.pgm, {keys}}}")
    (tmp_path / "route.csv").write_text("x,y\n1,0\n39,0\n")
    return "--map", tmp_path / "map.yaml", "--route", tmp_path / "route.csv"


def test_a_bare_configuration_gives_sentences_files_and_its_assumptions(psa, tmp_path):
    said = psa([WHEELS, IMU, GPS, EKF], "-o", tmp_path, "--horizon", 30, "--rate", "gps=2")
    summary = json.loads((tmp_path / "forecast.json").read_text())
    holds = summary["losses"]["gps"]["failed_after"]
    assert 3.0 < holds < 30.0
    assert "Without gps the pose stays within 1 m" in said and "monitor's own bound" in said
    assert "gps: 2 Hz, noise 0.06 m, accuracy 0.8 m, not calibrated" in said
    assert summary["losses"]["ekf"]["failed_after"] < 2.0
    assert summary["losses"]["imu"]["failed_after"] is None
    assert "gps.x" in summary["losses"]["wheels"]["unchecked"]
    x = summary["channels"]["gps"]["axes"]["x"]
    assert x["bound"] < x["smallest_fault"] < x["smallest_fault_learning"]
    with (tmp_path / "forecast.csv").open() as file:
        gps = [row for row in csv.DictReader(file) if row["channel"] == "gps"]
    assert float(gps[-1]["proficiency"]) > 2 * float(gps[2]["proficiency"])
    for name in "proficiency.png", "losses.png":
        assert np.asarray(Image.open(tmp_path / name)).std() > 10


def test_one_sensor_alone_is_said_to_be_unchecked(psa):
    said = psa([WHEELS])
    assert "the robot is UNKNOWN" in said and said.count("unchecked") == 2


def test_a_matrix_model_reaches_the_steady_state_of_its_riccati_equation(psa, tmp_path):
    linear = "period: 0.1, dynamics: [0.9], process_noise: [0.5], observation: [2.0]"
    more = f"filter: {{model: linear, linear: {{{linear}, observation_noise: [0.3]}}}}"
    psa([LEVEL], "-o", tmp_path, more=more)
    variance = 1.0
    for _ in range(50):
        variance = 0.81 * variance * 0.3 / (4.0 * variance + 0.3) + 0.5
    level = json.loads((tmp_path / "forecast.json").read_text())["channels"]["level"]
    assert level["proficiency"] == pytest.approx(1.0 / (4.0 * variance + 0.3), rel=0.01)


@pytest.mark.parametrize(
    ("channels", "more"),
    [
        ([GPS, "flow: {topic: v, type: geometry_msgs/msg/TwistStamped}"], "constant_velocity"),
        ([WHEELS, LEVEL, "mocap: {topic: p, type: geometry_msgs/msg/PoseStamped}"], "planar"),
        ([WHEELS, "lio: {topic: p, type: nav_msgs/msg/Odometry, axes: [x, 'y']}"], "planar"),
        ([WHEELS, *(f"b{n}: {{topic: r, type: sensor_msgs/msg/Range}}" for n in "123")], "planar"),
        ([WHEELS, LASER], "planar"),
    ],
)
def test_every_kind_of_channel_is_scored_and_healthy(psa, channels, more):
    said = psa(channels, more=f"filter: {{model: {more}}}")
    assert "Nothing scores" not in said and "of the time" not in said
    assert said.count("Without ") == len(channels)


def test_a_corridor_is_weakest_where_neither_end_is_in_range(psa, corridor, tmp_path):
    said = psa([WHEELS, LASER], *corridor, "-o", tmp_path / "out")
    found = json.loads((tmp_path / "out" / "forecast.json").read_text())["map"]
    weakest = found["weakest_stretch"]
    assert [weakest["start_at"][0], weakest["end_at"][0]] == pytest.approx([12, 28], abs=0.6)
    assert found["unfixed_share"] == pytest.approx(16 / 40, abs=0.04)
    assert "not fixed in the direction 0° from the x axis" in said
    assert (tmp_path / "out" / "localizability.png").exists()


def test_a_route_in_pixels_is_refused(psa, corridor):
    corridor[3].write_text("20,12\n390,12\n")
    assert "route.csv: most of the route is off the map" in psa([LASER], *corridor)


def test_a_model_that_runs_away_is_refused(psa):
    linear = "dynamics: [50.0], process_noise: [1.0], observation: [1.0]"
    said = psa([LEVEL], more=f"filter: {{model: linear, linear: {{{linear}}}}}")
    assert "filter.model: its state runs away" in said


def test_no_output_replaces_an_input(psa, tmp_path):
    route = tmp_path / "forecast.csv"
    route.write_text("0,0\n9,9\n")
    assert "would overwrite an input" in psa([WHEELS], "--route", route, "-o", tmp_path)
    assert route.read_text() == "0,0\n9,9\n"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--rate", "gnss=5"), "--rate: gnss is no channel; there are wheels, gps"),
        (("--rate", "5"), "NAME=HZ"),
        (("--noise", "gps=nan"), "--noise"),
        (("--accuracy", "wheels=1"), "wheels gives no position"),
        (("--speed", "0"), "--speed"),
        (("--map", "nowhere.yaml"), "nowhere.yaml: No such file"),
        (("--route", "nowhere.csv"), "nowhere.csv: No such file"),
    ],
)
def test_a_mistake_is_told_in_one_line(psa, options, cause):
    assert cause in psa([WHEELS, GPS], *options)
