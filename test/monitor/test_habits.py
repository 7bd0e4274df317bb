"""What healthy robots do is learned or tolerated, and hides no fault."""

import math
from dataclasses import replace

import pytest
from drives import CRUISE, GPS, IMU, STOP, WHEELS, Drive, channel, first, on, speed_alone, worst

from psa_ros.monitor.report import Cause, State
from psa_ros.sim.edits import changed
from psa_ros.sim.faults import Fault
from psa_ros.sim.geography import displace
from psa_ros.sim.robot import CAR, FIELD, INDOOR
from psa_ros.sim.sensors import Gnss, Imu, Rtk, Wheels

RTK = (WHEELS, IMU, Rtk())
FIX = "/gps/fix"


def moved(fix, offset):
    latitude, longitude = displace(fix.latitude, fix.longitude, offset)
    return replace(fix, latitude=latitude, longitude=longitude)


def position_model(drive):
    return drive.engine.assessors[0].locators["gps"].check.model


def test_an_antenna_with_no_transform_is_found_and_hides_no_drift_in_a_turn():
    drive = Drive((WHEELS, IMU, Rtk(lever=(0.8, -0.3))), FIELD, Fault("drift", FIX, 185.0, 9, 0.5))
    assert worst(drive.go(180, edit=on("/tf_static", None))) is State.OK
    values = position_model(drive).values()
    assert (values["ahead"], values["left"]) == pytest.approx((0.8, -0.3), abs=0.1)
    assert 5.0 < first(drive.go(10, (0.5, 0.7)), "gps")[0] < 7.0


def test_tails_are_learned():
    learned = []
    for tails in (2.5, math.inf):
        drive = Drive((WHEELS, IMU, Gnss(noise=0.3, tails=tails)))
        drive.go(180)
        learned.append(position_model(drive).tails)
    assert learned[0] <= 5.0 < 8.0 <= learned[1]


@pytest.mark.parametrize(("seconds", "state"), [(0.2, State.OK), (5.0, State.DEGRADED)])
def test_a_small_step_counts_only_if_it_stays_where_outliers_are_usual(seconds, state):
    sensors = WHEELS, IMU, Gnss(tails=2.5, wander=0.2)
    drive = Drive(sensors, FIELD, Fault("jump", FIX, 50.1, seconds, 0.85)).learn()
    assert worst(drive.go(1, CRUISE)) is state


def test_coarse_values_are_no_fault():
    def rounded(fix):
        latitude, longitude = (round(v * 2**18) / 2**18 for v in (fix.latitude, fix.longitude))
        return replace(fix, latitude=latitude, longitude=longitude)

    sensors = Wheels(quantum=0.1, noise=0.0, slip=0.0), IMU, Gnss(noise=0.01, wander=0.3)
    assert worst(Drive(sensors, INDOOR).go(120, edit=on(FIX, rounded))) is State.OK


def test_a_mast_that_starts_to_sway_is_no_fault():
    drive = Drive(RTK).learn()
    drive.go(80)
    sway = on(FIX, lambda fix: moved(fix, 0.06 * math.sin(5.0 * drive.now)))
    assert worst(drive.go(30, CRUISE, sway)) is State.OK


@pytest.mark.parametrize(("gain", "state"), [(1.05, State.OK), (1.15, State.DEGRADED)])
def test_softer_ground_is_tolerated_up_to_a_point(gain, state):
    drive = Drive(RTK).learn()
    drive.go(80)
    drive.go(5, CRUISE)
    path = "twist.twist.linear.x"
    soft = on("/odom", lambda m: changed(m, path, gain * m.twist.twist.linear.x))
    assert worst(drive.go(15, CRUISE, soft), "wheels") is state


@pytest.mark.parametrize(("seconds", "state"), [(3.0, State.OK), (7.0, State.FAILED)])
def test_a_receiver_may_hold_its_stop_for_a_moment_after_the_start(seconds, state):
    drive = Drive().learn()

    def stop_and_go(moment):
        held = []
        hold = on(FIX, lambda fix: held.append(fix) or replace(held[0], header=fix.header))
        drive.go(3, STOP)
        return drive.go(10, STOP, hold) + drive.go(moment, CRUISE, hold) + drive.go(8, CRUISE)

    stop_and_go(0.3)
    assert worst(stop_and_go(seconds), "gps") is state


def test_a_receiver_that_never_held_a_stop_is_frozen_at_once():
    drive = Drive((WHEELS, IMU, GPS), FIELD, Fault("freeze", FIX, 62.0, 99)).learn()
    drive.go(15, STOP)
    delay, gps = first(drive.go(3, CRUISE), "gps")
    assert delay < 1.5 and gps.cause is Cause.FROZEN


def test_a_gyros_bias_is_no_fault_at_a_late_first_stop_but_a_change_of_it_is():
    sensors = Wheels(yaw_gain=1.7), Imu(rate=25.0, bias=0.02), GPS
    drive = Drive(sensors, FIELD, Fault("bias", "/imu/data", 75.0, 9, -0.02))
    for turn in (0.0, 0.3, -0.4, 0.1, 0.5, -0.2, 0.0, 0.0, 0.0, 0.0):
        drive.go(6, (1.5, turn))
    assert worst(drive.go(15, STOP)) is State.OK
    assert drive.go(5, STOP)[-1].suspects == ("imu",)


def test_a_pause_warns_before_it_fails_unless_all_channels_share_it():
    drive = Drive().learn()
    assert worst(drive.go(0.6, CRUISE, on("/imu/data", None)), "imu") is State.DEGRADED
    drive, held = Drive().learn(), []
    reports = drive.go(0.6, CRUISE, lambda *event: held.append(event) or [])
    drive.replay.feed(held)
    assert worst(reports + drive.go(1, CRUISE)) is State.OK


def test_slip_stays_flagged_with_one_fix_a_second():
    sensors = Wheels(), Rtk(rate=1.0)
    drive = Drive(sensors, FIELD, Fault("gain", "/odom", 140.0, 99, 1.3), seed=2)
    drive.go(135)
    reports = drive.go(45, (1.5, 0.05))
    assert all(channel(report, "wheels").state > State.OK for report in reports[200:])


def test_a_car_recovers_though_its_gyros_fault_left_the_heading_wrong():
    drive = Drive((WHEELS, IMU, GPS), CAR, Fault("bias", "/imu/data", 60.0, 13.0, 0.06))
    car = on("/odom", speed_alone)
    assert drive.go(60, (8.0, 0.02), car)[-1].state is State.OK
    assert first(drive.go(13, (8.0, 0.0), car), "imu")[0] < 8.0
    assert drive.go(30, (8.0, 0.0), car)[-1].state is State.OK


def test_a_shove_before_the_start_is_not_taken_for_a_gyros_bias():
    drive = Drive((WHEELS, IMU, GPS), FIELD, Fault("bias", "/imu/data", 1.0, 1.2, 0.04)).learn()
    assert worst(drive.go(30, STOP)) is State.OK
