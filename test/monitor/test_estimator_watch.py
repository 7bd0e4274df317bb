"""The user's own estimator is judged by the sensors, and never judges them."""

import math

import pytest
from drives import CRUISE, GPS, IMU, WHEELS, Drive, channel, first, on, worst

from psa_ros.monitor.report import Cause, State
from psa_ros.sim.edits import changed
from psa_ros.sim.faults import Fault
from psa_ros.sim.robot import FIELD
from psa_ros.sim.sensors import Estimator, Rtk

TOPIC = "/odometry/filtered"
RTK, EKF = Rtk(), Estimator(rate=20.0)


def watched(*faults, sensors=(WHEELS, IMU, RTK, EKF)):
    return Drive(sensors, FIELD, *faults).learn()


def test_an_estimator_that_jumps_fails_the_robot():
    reports = watched(Fault("jump", TOPIC, 50.0, 99, 3.0)).go(1, CRUISE)
    delay, robot = first(reports, state=State.FAILED)
    assert delay <= 0.15 and (robot.cause, robot.suspects) == (Cause.JUMP, ("ekf",))


def test_a_deliberate_reset_is_no_fault():
    drive = watched(Fault("jump", TOPIC, 50.0, 99, 30.0))
    drive.engine.expect_reset(drive.now)
    assert worst(drive.go(10, CRUISE)) is State.OK


@pytest.mark.parametrize(
    ("kind", "topic", "size"), [("jump", "/gps/fix", 9), ("gain", "/odom", 1.5)]
)
def test_only_an_estimator_that_follows_a_bad_sensor_fails(kind, topic, size):
    bad = Fault(kind, topic, 50.0, 99, size)
    sound = watched(bad).go(6, CRUISE)
    assert worst(sound, "ekf") < State.FAILED and sound[-1].state is State.DEGRADED
    following = watched(bad, Fault(kind, TOPIC, 50.0, 99, size)).go(6, CRUISE)
    assert channel(following[-1], "ekf").state is following[-1].state is State.FAILED


def test_an_estimator_that_outlives_its_inputs_fails():
    reports = watched().go(2, CRUISE, lambda *event: [event] * (event[1] == TOPIC))
    assert "inputs dead" in channel(reports[-1], "ekf").detail
    assert first(reports, state=State.FAILED)[0] <= 1.05


def test_an_estimator_that_leaves_the_ground_fails():
    rising = on(TOPIC, lambda message: changed(message, "twist.twist.linear.z", 0.4))
    _, ekf = first(watched().go(10, CRUISE, rising), "ekf", State.FAILED)
    assert (ekf.cause, ekf.fault.axis) == (Cause.DRIFT, "vz")


@pytest.mark.parametrize(("declared", "overconfident"), [(0.01, True), (1.0, False)])
def test_a_claim_must_be_earned(declared, overconfident):
    shaky = Estimator(rate=20.0, noise=0.35, correlation=0.8, declared=declared)
    reports = Drive((WHEELS, IMU, shaky)).go(60, CRUISE)
    assert any(r.cause is Cause.OVERCONFIDENT for r in reports[-400:]) is overconfident


def test_with_no_wheels_the_estimators_earlier_motion_checks_a_receiver():
    drive = watched(Fault("drift", "/gps/fix", 50.0, 99, 1.0), sensors=(GPS, EKF))
    assert first(drive.go(8, CRUISE), "gps")[0] < 6.0


def test_scores_stay_finite_when_the_estimator_is_nan():
    broken = on(TOPIC, lambda message: changed(message, "pose.pose.position.x", math.nan))
    drive = watched()
    reports = drive.go(1, CRUISE, broken)
    delay, robot = first(reports, state=State.FAILED)
    assert delay <= 0.1 and robot.cause is Cause.INVALID
    assert channel(reports[-1], "ekf").scores is None
    assert drive.go(4, CRUISE)[-1].state is State.OK


@pytest.mark.parametrize(("frame", "state"), [("odom", State.FAILED), ("map", State.OK)])
def test_a_receiver_keeps_only_an_estimator_on_a_map_alive(frame, state):
    framed = on(TOPIC, lambda message: changed(message, "header.frame_id", frame))
    drive = Drive((WHEELS, IMU, RTK, EKF))
    drive.go(4, CRUISE, framed)
    reports = drive.go(2, CRUISE, lambda *e: [] if e[1] in ("/odom", "/imu/data") else framed(*e))
    assert channel(reports[-1], "ekf").state is state
