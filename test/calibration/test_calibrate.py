"""``psa calibrate`` finds what was put in, says so, and writes a file that the engine takes."""

import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from psa_ros.cli.calibrate import command
from psa_ros.errors import UserError
from psa_ros.inputs.parameters import load_config
from psa_ros.monitor.report import State
from psa_ros.offline.replay import replay
from psa_ros.sim.faults import Fault
from psa_ros.sim.recording import write_bag
from psa_ros.sim.sensors import Imu, Rtk, Wheels
from psa_ros.sim.simulator import Simulator

SENSORS = (Wheels(yaw_gain=1.6), Imu(rate=25.0, bias=0.008), Rtk(rate=5.0, lag=0.08))


def bag(folder, seconds, sensors=SENSORS, *, seed=0, parked=6.0, faults=()):
    simulator = Simulator(sensors, seed=seed, parked=parked, faults=faults)
    return write_bag(folder / f"drive{seed}", simulator.run(seconds))


def calibrate(output, *arguments):
    words = [*map(str, arguments), "-o", str(output), "-j", "1"]
    return CliRunner().invoke(command, words, catch_exceptions=False).output


def test_two_recordings_give_the_gain_bias_and_lag_and_end_learning(tmp_path):
    said = calibrate(tmp_path / "p.yaml", bag(tmp_path, 120), bag(tmp_path, 120, seed=1))
    config = load_config(tmp_path / "p.yaml")
    turn = config.channels["wheels"].calibration["yaw_rate_vs_imu"]
    assert turn.gain == pytest.approx(1.6, rel=0.1)
    assert turn.bias / turn.gain == pytest.approx(-0.008, abs=0.002)
    assert 55 < int(re.search(r"gps stamps lag by (\d+) ms", said)[1]) < 105
    assert "held-out" in said and "not healthy" not in said
    assert_known_from_the_start(config)


def test_a_file_of_release_0_1_0_still_ends_learning():
    assert_known_from_the_start(load_config(Path(__file__).with_name("release_0_1_0.yaml")))


def test_an_antenna_with_no_transform_is_placed(tmp_path):
    simulator = Simulator((*SENSORS[:2], Rtk(rate=5.0, lever=(-0.6, 0.0))), seed=0)
    events = (event for event in simulator.run(150) if event[1] != "/tf_static")
    said = calibrate(tmp_path / "p.yaml", write_bag(tmp_path / "drive", events))
    assert 0.5 < float(re.search(r"gps lies ([\d.]+) m behind", said)[1]) < 0.7
    assert load_config(tmp_path / "p.yaml").channels["gps"].calibration["position"].tails >= 4.0


def assert_known_from_the_start(config):
    fault = Fault("jump", "/gps/fix", 15.0, size=0.6)
    reports = list(replay(config, Simulator(SENSORS, seed=7, faults=[fault]).run(16)))
    assert not any(report.learning for report in reports)
    assert {report.state for report in reports[40:295]} == {State.OK}
    assert reports[-1].suspects == ("gps",)


@pytest.mark.parametrize(
    ("seconds", "parked", "why"), [(15, 0, "too short"), (50, 99, "too still")]
)
def test_a_recording_without_enough_driving_is_refused(tmp_path, seconds, parked, why):
    with pytest.raises(UserError, match=why):
        calibrate(tmp_path / "p.yaml", bag(tmp_path, seconds, parked=parked))
    assert not (tmp_path / "p.yaml").exists()


def test_an_unhealthy_stretch_is_named_and_can_be_left_out(tmp_path):
    path = bag(tmp_path, 150, faults=[Fault("noise", "/gps/fix", 100.0, size=5.0)])
    assert "not healthy: gps" in calibrate(tmp_path / "p.yaml", path)
    assert load_config(tmp_path / "p.yaml").channels["gps"].calibration["position"].noise < 0.05
    assert "not healthy" not in calibrate(tmp_path / "p.yaml", path, "--start", 3, "--end", 99)


def test_field_case_one_sensor_cannot_separate_q_from_r(tmp_path):
    """cra-ros-pkg/robot_localization#630"""
    said = calibrate(tmp_path / "p.yaml", bag(tmp_path, 60, (Wheels(),)))
    assert "(R) cannot be told" in said and "suits an EKF" in said


def test_a_bad_bag_does_not_stop_the_rest(tmp_path):
    with pytest.raises(UserError, match="missing"):
        calibrate(tmp_path / "p.yaml", tmp_path / "missing", bag(tmp_path, 80))
    assert load_config(tmp_path / "p.yaml").channels["gps"].calibration


def test_real_ranges_read_seven_percent_long(data, tmp_path):
    calibrate(tmp_path / "p.yaml", data / "recordings/plaza2")
    beacons = [c for c in load_config(tmp_path / "p.yaml").channels.values() if c.calibration]
    assert [c.calibration["range"].gain for c in beacons] == pytest.approx([1.07] * 4, abs=0.01)


def test_a_real_compass_is_found_to_wander(data, tmp_path):
    said = calibrate(tmp_path / "p.yaml", data / "recordings/husky_parking_lot")
    assert 25 < int(re.search(r"compass that wanders by (\d+)°", said)[1]) < 50
    assert "declares 0.87 m, steps by 0.1" in said
