"""A drone whose receiver, visual odometry and body velocity share no frame."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from psa_ros.monitor.config.validate import build_config
from psa_ros.monitor.measurement import Measurement
from psa_ros.monitor.report import Cause
from psa_ros.monitor.state_space import state_space_assessor

TURN = Rotation.from_euler("zyx", [2.0, 0.3, -0.2]).as_matrix()


def fly(names, *, fault=None, kind="ekf", seconds=60):
    """Return the assessor and its findings. ``fault`` alters (name, vector) from 40 to 50 s."""
    flat = {"filter.model": "constant_velocity", "filter.type": kind}
    for name in names:
        flat |= {f"channels.{name}.topic": name, f"channels.{name}.type": "some_msgs/msg/Type"}
    assessor = state_space_assessor(build_config(flat), names, 0.1 / 3600)
    rng, findings = np.random.default_rng(0), {name: [] for name in names}
    for step in range(10 * seconds):
        t = 0.1 * step
        position = np.array([20 * np.cos(t / 4), 20 * np.sin(t / 4), 30 + 3 * np.sin(t / 2)])
        velocity = np.array([-5 * np.sin(t / 4), 5 * np.cos(t / 4), 1.5 * np.cos(t / 2)])
        readings = {
            "gps": (position + rng.normal(5e5, 0.3, 3), ""),
            "vio": (TURN @ position + rng.normal(0, 0.02, 3), "odom"),
            "twist": (Rotation.from_euler("z", t).apply(velocity) + rng.normal(0, 0.05, 3), None),
        }
        for name in names:
            vector, frame = readings[name]
            vector = fault(name, vector) if fault and 400 <= step < 500 else vector
            if vector is not None:
                axes = ("vx", "vy", "vz") if frame is None else "xyz"
                values = dict(zip(axes, vector.tolist(), strict=True))
                assessor.observe(name, Measurement(t, values, frame=frame or ""))
        assessor.assess(t, set())
        for name in names:
            findings[name].append(assessor.evidence[name].finding)
    return assessor, findings


@pytest.mark.parametrize(("kind", "seconds"), [("ekf", 60), ("particle", 8)])
def test_healthy_flight_is_quiet_and_says_what_is_unchecked(kind, seconds):
    assessor, findings = fly(["gps", "vio", "twist"], kind=kind, seconds=seconds)
    assert not any(any(found) for found in findings.values())
    assert assessor.evidence["gps"].checked
    assert assessor.evidence["gps"].unchecked == ("x", "y", "z")
    assert assessor.evidence["gps"].scores.spread[0] == pytest.approx(0.5, abs=0.3)
    assert assessor.moving and assessor.pose_error == 0


def test_lone_receiver_is_not_checked():
    assert not fly(["gps"], seconds=3)[0].evidence["gps"].checked


def test_jump_is_blamed_on_its_channel_and_clears():
    def jump(name, vector):
        return vector + np.array([0, 0, 15]) if name == "gps" else vector

    _, findings = fly(["gps", "twist"], fault=jump)
    found = findings["gps"][400]
    assert (found.cause, found.severe, found.size.axis) == (Cause.JUMP, True, "z")
    assert found.size.low < 15 < found.size.high
    assert not any(findings["twist"]) and findings["gps"][-1] is None


@pytest.mark.parametrize("names", [["vio", "twist"], ["gps", "vio", "twist"]])
def test_wrong_speed_is_ambiguous_unless_a_third_sensor_decides(names):
    _, findings = fly(names, fault=lambda name, v: 0.5 * v if name == "twist" else v)
    found = findings["twist"][490]
    assert found.cause is Cause.BIAS and found.size.size == pytest.approx(-2.5, abs=0.5)
    assert found.ambiguous == (len(names) == 2) == (findings["vio"][490] is not None)
    assert findings["twist"][-1] is None


def test_pose_error_grows_without_positions():
    def outage(name, vector):
        return None if name == "gps" else vector

    assert fly(["gps", "twist"], fault=outage, seconds=43)[0].pose_error > 5
