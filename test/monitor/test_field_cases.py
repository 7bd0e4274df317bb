"""Situations from public bug reports. Those about lasers, DDS and reactions are with their kind."""

import numpy as np
from drives import CRUISE, GPS, IMU, STOP, WHEELS, Drive, channel, first, on, worst

from psa_ros.monitor.report import Cause, State
from psa_ros.monitor.vehicle.velocity import BLIND
from psa_ros.sim.edits import changed
from psa_ros.sim.faults import Fault
from psa_ros.sim.geography import displace
from psa_ros.sim.robot import FIELD
from psa_ros.sim.sensors import Estimator, Gnss, Rtk

EKF, FIX = "/odometry/filtered", "/gps/fix"


def moved(fix, east):
    latitude, longitude = displace(fix.latitude, fix.longitude, complex(east))
    return changed(changed(fix, "latitude", latitude), "longitude", longitude)


def test_field_case_a_stray_second_gps_alarms_at_its_first_fix():
    """MOLAorg/mola_state_estimation#69"""
    drive = Drive().learn()

    def twice(time, topic, message):
        if topic != FIX:
            return [(time, topic, message)]
        later = (message.header.stamp.nanosec + 1_000_000) % 1_000_000_000
        stray = changed(moved(message, 130.0), "header.stamp.nanosec", later)
        return [(time, topic, message), (time, topic, stray)]

    reports = drive.go(5, CRUISE, twice)
    delay, gps = first(reports, "gps", State.FAILED)
    assert delay <= 0.3 and (gps.topic, gps.cause) == (FIX, Cause.JUMP)
    assert all(channel(report, "gps").state > State.OK for report in reports[6:])


def test_field_case_an_inflated_covariance_does_not_blind_the_test():
    """manankharwar/fusioncore#97: the declared 24 m would let a spike of 5 m pass."""
    sensors = (WHEELS, IMU, Gnss(declared=30.0))
    drive = Drive(sensors, FIELD, Fault("jump", FIX, 51.0, 0.3, 5.0)).learn()
    assert max(channel(drive.go(1, CRUISE)[-1], "gps").scores.detectable_bias) < 2.0
    assert first(drive.go(1, CRUISE), "gps")[1].cause is Cause.JUMP


def test_field_case_corrupt_fixes_after_a_blackout_are_refused():
    """manankharwar/fusioncore#64"""
    drive = Drive().learn()
    drive.go(40, CRUISE, on(FIX, None))
    reports = drive.go(6, CRUISE, on(FIX, lambda fix: moved(fix, 150.0)))
    assert all(channel(report, "gps").state is State.FAILED for report in reports)
    returned = [channel(report, "gps") for report in drive.go(4, CRUISE)]
    assert any(gps.probation for gps in returned) and returned[-1].state is State.OK


def test_field_case_wheels_spinning_on_the_spot_need_more_than_a_gyro():
    """UbiquityRobotics/magni_robot#202"""
    spinning = on(
        "/odom", lambda m: changed(m, "twist.twist.linear.x", 0.5 + m.header.stamp.nanosec * 1e-11)
    )
    drive = Drive((WHEELS, IMU, Rtk())).learn()
    drive.go(3, STOP)
    reports = drive.go(6, STOP, spinning)
    assert first(reports, "wheels")[0] < 2.0 and worst(reports, "gps") < State.FAILED
    assert reports[-1].state is State.FAILED

    blind = channel(Drive((WHEELS, IMU)).learn().go(1, CRUISE)[-1], "wheels")
    assert blind.unchecked == ("vx",) and blind.scores.detectable_bias[0] == BLIND


def test_field_case_huge_and_zero_covariances_are_flagged_and_harmless():
    """yujinrobot/kobuki#383"""
    unused = np.diag([0.1, 0.1, 1.797e308, 1.797e308, 1.797e308, 0.05]).ravel()
    last = Drive().go(5, CRUISE, on("/odom", lambda m: changed(m, "pose.covariance", unused)))[-1]
    assert last.state is State.OK
    assert any("no variance" in note for note in channel(last, "wheels").notes)


def test_field_case_a_negative_variance_is_the_estimators_fault():
    """cra-ros-pkg/robot_localization#952 and #906"""
    drive = Drive((WHEELS, IMU, Estimator()))
    drive.go(4, CRUISE)
    last = drive.go(1, CRUISE, on(EKF, lambda m: changed(m, "pose.covariance[0]", -1e9)))[-1]
    assert (last.state, last.cause, last.suspects) == (State.FAILED, Cause.INVALID, ("ekf",))
    assert drive.go(4, CRUISE)[-1].state is State.OK


def test_field_case_mixed_clocks_are_a_clock_fault_with_the_offset():
    """cra-ros-pkg/robot_localization#871"""
    early = on("/imu/data", lambda m: changed(m, "header.stamp.sec", m.header.stamp.sec - 3600))
    last = Drive().go(5, CRUISE, early)[-1]
    assert (last.cause, last.suspects) == (Cause.CLOCK, ("imu",))
    assert "3.6e+03 s" in last.message


def test_field_case_covariance_that_grows_in_the_odom_frame_is_normal():
    """cra-ros-pkg/robot_localization#221 and #260"""
    drive = Drive((WHEELS, IMU, Estimator(rate=20.0)))

    def growing(message):
        variance = 50.0 * (1.0 + drive.now - drive.simulator.start) ** 2
        message = changed(message, "pose.covariance", variance * np.eye(6).ravel())
        return changed(message, "header.frame_id", "odom")

    assert worst(drive.go(70, edit=on(EKF, growing))) is State.OK


def test_field_case_swapped_messages_are_reordered_and_very_late_ones_counted():
    """cra-ros-pkg/robot_localization#333"""
    drive, held = Drive(), []
    drive.go(3, CRUISE)

    def delaying(count):
        def edit(time, topic, message):
            if topic != "/odom":
                return [(time, topic, message)]
            held.append(message)
            if len(held) <= count:
                return [(time, topic, message)] * (len(held) > 1)
            return [(time, topic, message), (time, topic, held[0])][: 1 + (len(held) == count + 1)]

        return edit

    assert channel(drive.go(1, CRUISE, delaying(1))[-1], "wheels").late == 0
    held.clear()
    reports = drive.go(2, CRUISE, delaying(12))
    assert channel(reports[-1], "wheels").late == 1 and worst(reports) is State.OK


def test_field_case_a_parked_robots_creep_names_the_imu():
    """ros-planning/navigation#1192"""
    drive = Drive((WHEELS, IMU, GPS), FIELD, Fault("bias", "/imu/data", 55.0, 99, 0.02)).learn()
    drive.go(5, STOP)
    reports = drive.go(5, STOP)
    assert (reports[-1].suspects, reports[-1].ambiguous) == (("imu",), False)
    assert worst(reports, "wheels") is State.OK
