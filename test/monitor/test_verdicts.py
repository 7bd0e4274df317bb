"""Each kind of fault is found, named, sized and forgiven."""

from dataclasses import replace

import pytest
from drives import CRUISE, GPS, IMU, STOP, WHEELS, Drive, channel, first, on, speed_alone, worst

from psa_ros.monitor.config.filter import FilterConfig
from psa_ros.monitor.config.schema import Tolerance
from psa_ros.monitor.report import Cause, State
from psa_ros.sim.faults import Fault
from psa_ros.sim.robot import CAR, FIELD
from psa_ros.sim.sensors import Beacon, Gnss, Imu, PoseSensor, Rtk, Wheels

USUAL = (WHEELS, IMU, GPS)
BEACONS = tuple(
    Beacon(name=f"b{index}", topic=f"/b{index}", position=(x, y, 2.0), gain=1.05)
    for index, (x, y) in enumerate([(-40, -40), (50, -30), (45, 50), (-35, 45)])
)


def faulted(kind, topic, seconds, size=0.0, sensors=USUAL, **more):
    return Drive(sensors, FIELD, Fault(kind, topic, 50.0, seconds, size, **more)).learn()


@pytest.mark.parametrize(
    ("sensors", "vehicle"),
    [(USUAL, FIELD), ((Wheels(yaw_gain=1.7), IMU, Rtk(lever=(0.4, 0.1))), FIELD), (USUAL, CAR)],
)
def test_a_healthy_robot_is_ok_from_its_first_seconds(sensors, vehicle):
    reports = Drive(sensors, vehicle, seed=3).go(150)
    assert reports[60].learning and not reports[-1].learning
    assert worst(reports) < State.FAILED
    assert sum(report.state is State.OK for report in reports[40:]) > 0.97 * len(reports[40:])


@pytest.mark.parametrize("kind", ["kalman", "ekf", "ukf", "particle"])
def test_a_jump_is_named_sized_and_forgiven_with_every_filter(kind):
    fault = Fault("jump", "/gps/fix", 50.0, 3.0, 8.0, direction=1.0)
    drive = Drive(USUAL, FIELD, fault, filter=FilterConfig(type=kind, particles=300)).learn()
    reports = drive.go(3, CRUISE)
    delay, gps = first(reports, "gps", State.FAILED)
    assert delay < 0.35 and gps.cause is Cause.JUMP
    assert gps.fault.low < 8.0 < gps.fault.high < 9.0
    assert worst(reports) is State.DEGRADED and worst(reports, "wheels") is State.OK
    assert (reports[-1].suspects, reports[-1].ambiguous) == (("gps",), False)
    after = drive.go(4, CRUISE)
    assert any(channel(report, "gps").probation for report in after)
    assert after[-1].state is State.OK


def test_a_jump_that_lasts_does_not_become_normal():
    reports = faulted("jump", "/gps/fix", 999, 60.0).go(90, CRUISE)
    assert all(channel(report, "gps").state is State.FAILED for report in reports[10:])
    assert reports[-1].state is State.FAILED


def test_an_error_within_half_the_tolerance_is_never_failed():
    reports = faulted("jump", "/gps/fix", 999, 0.4, (WHEELS, IMU, Rtk())).go(15, CRUISE)
    assert worst(reports, "gps") is worst(reports) is State.DEGRADED
    assert reports[-1].state is State.OK


def test_the_tolerance_decides_what_is_failed():
    fault = Fault("jump", "/gps/fix", 50.0, 5.0, 6.0)
    drive = Drive(USUAL, FIELD, fault, tolerance=Tolerance(position=20.0)).learn()
    assert worst(drive.go(4, CRUISE), "gps") is State.DEGRADED


@pytest.mark.parametrize(("name", "topic"), [("gps", "/gps/fix"), ("imu", "/imu/data")])
def test_a_frozen_sensor_fails_within_three_seconds(name, topic):
    reports = faulted("freeze", topic, 9).go(3, CRUISE)
    assert first(reports, name, State.FAILED)[1].cause is Cause.FROZEN
    assert worst(reports, "wheels") < State.FAILED


def test_a_noisy_gyro_is_named_with_its_noise():
    imu = channel(faulted("noise", "/imu/data", 9, 0.2).go(5, CRUISE)[-1], "imu")
    assert imu.state > State.OK and imu.cause is Cause.NOISE
    assert imu.fault.size == pytest.approx(0.2, rel=0.5)


def test_two_sensors_that_disagree_are_ambiguous():
    reports = faulted("bias", "/imu/data", 99, 0.15, (WHEELS, IMU)).go(12, CRUISE)
    last = reports[-1]
    assert last.ambiguous and set(last.suspects) == {"wheels", "imu"}
    assert worst(reports, "wheels") is worst(reports, "imu") is State.DEGRADED
    assert last.state is State.FAILED


@pytest.mark.parametrize("third", [Rtk(), PoseSensor()])
@pytest.mark.parametrize(("name", "topic"), [("imu", "/imu/data"), ("wheels", "/odom")])
def test_a_third_sensor_settles_which_turn_is_wrong(third, name, topic):
    drive = faulted("bias", topic, 99, 0.1, (WHEELS, IMU, third), axis="yaw_rate")
    reports = drive.go(12, CRUISE)
    assert (reports[-1].suspects, reports[-1].ambiguous) == ((name,), False)
    assert channel(reports[-1], name).fault.size == pytest.approx(0.1, rel=0.3)
    assert all(
        worst(reports, s.name) < State.FAILED for s in (WHEELS, IMU, third) if s.name != name
    )


def test_slip_is_blamed_on_the_wheels_and_cannot_clear_while_parked():
    drive = faulted("gain", "/odom", 12, 1.4, (WHEELS, IMU, Rtk()))
    reports = drive.go(8, CRUISE)
    assert first(reports, "wheels")[0] < 1.0 and worst(reports, "wheels") is State.FAILED
    assert reports[-1].suspects == ("wheels",) and worst(reports, "gps") < State.FAILED
    parked = drive.go(30, STOP)[-1]
    assert parked.needs_motion and channel(parked, "wheels").state > State.OK
    assert drive.go(12, CRUISE)[-1].state is State.OK


def test_a_drifting_receiver_is_found_and_forgiven():
    drive = faulted("drift", "/gps/fix", 20, 0.5)
    reports = drive.go(20, CRUISE)
    assert first(reports, "gps")[0] < 10.0
    assert all(channel(report, "gps").state > State.OK for report in reports[200:])
    assert drive.go(5, CRUISE)[-1].state is State.OK


def test_a_gain_that_creeps_in_does_not_become_normal():
    drive = Drive((WHEELS, IMU, Rtk())).learn()

    def worn(message):
        message.twist.twist.linear.x *= 1.0 + 0.0005 * (drive.now - drive.simulator.start - 50.0)
        return message

    reports = drive.go(400, CRUISE, on("/odom", worn))
    assert all(channel(report, "wheels").state > State.OK for report in reports[-600:])


def test_learning_waits_for_motion_but_gross_checks_do_not():
    drive = Drive(USUAL, FIELD, Fault("jump", "/gps/fix", 90.0, 1.0, 30.0))
    parked = drive.go(90, STOP)
    assert worst(parked) is State.OK and parked[-1].learning
    assert worst(drive.go(1, STOP), "gps") is State.FAILED
    assert drive.go(20, CRUISE)[-1].learning
    assert not drive.go(20, CRUISE)[-1].learning


def test_the_robot_follows_its_uncertainty_through_an_outage():
    drive = Drive().learn()
    reports = drive.go(100, CRUISE, on("/gps/fix", None))
    delay, gps = first(reports, "gps", State.FAILED)
    assert delay < 1.5 and gps.cause is Cause.SILENT and gps.scores is None
    assert reports[60].state is State.DEGRADED and "vx" in channel(reports[200], "wheels").unchecked
    assert first(reports, state=State.FAILED)[0] > 10.0
    assert reports[-1].pose_error > reports[1000].pose_error
    assert drive.go(4, CRUISE)[-1].state is State.OK


def test_an_outage_while_parked_loses_no_pose():
    drive = Drive().learn()
    drive.go(5, STOP)
    assert worst(drive.go(60, STOP, on("/gps/fix", None))) is State.DEGRADED


def test_silence_everywhere_fails_the_robot_within_a_second():
    delay, report = first(Drive().learn().go(2, CRUISE, lambda *_: []), state=State.FAILED)
    assert delay <= 1.0 and report.cause is Cause.SILENT


@pytest.mark.parametrize("sensor", [WHEELS, IMU, GPS])
def test_a_lone_sensor_leaves_the_robot_unknown_and_says_it_is_blind(sensor):
    reports = Drive((sensor,)).go(40)
    own = reports[-1].channels[0]
    assert {report.state for report in reports} == {State.UNKNOWN}
    assert own.state is State.OK and own.unchecked == own.scores.axes


def test_a_channel_that_never_speaks_is_not_taken_for_fine():
    drive = Drive()
    drive.engine.explain("gps", "nobody publishes it")
    last = drive.go(5, CRUISE, on("/gps/fix", None))[-1]
    assert (last.state, last.suspects) == (State.DEGRADED, ("gps",))
    assert "nobody publishes it" in last.message


def test_a_required_proficiency_degrades_a_channel_below_it():
    drive = Drive()
    config = drive.simulator.config()
    demanding = replace(config.channels["gps"], min_proficiency=1e4)
    drive.watch(replace(config, channels={**config.channels, "gps": demanding}))
    assert channel(drive.go(5)[-1], "gps").cause is Cause.LOW_PROFICIENCY


def test_gain_and_delay_are_learned():
    drive = Drive((Wheels(yaw_gain=1.7, gain=1.05), IMU, Rtk(lag=0.1)), seed=1)
    drive.go(150)
    vehicle = drive.engine.assessors[0]
    assert vehicle.sources.pairs[0].model.values()["gain"] == pytest.approx(1.785, rel=0.1)
    position = vehicle.locators["gps"].check.model.values()
    assert position["gain"] == pytest.approx(1 / 1.05, abs=0.01)
    assert position["delay"] == pytest.approx(0.1, abs=0.03)


def test_one_wrong_beacon_is_outvoted_by_the_rest():
    drive = faulted("bias", "/b2", 8, 4.0, (WHEELS, IMU, *BEACONS))
    reports = drive.go(8, CRUISE)
    assert first(reports, "b2", State.FAILED)[0] < 1.0
    assert (reports[-1].suspects, worst(reports)) == (("b2",), State.DEGRADED)
    truth, pose = drive.simulator.truth, reports[-1].pose
    assert abs(complex(pose.x - truth.x, pose.y - truth.y)) < 1.0
    assert drive.go(6, CRUISE)[-1].state is State.OK


def test_a_second_receiver_vouches_for_the_wheels():
    sensors = (WHEELS, IMU, Rtk(), Gnss(name="spare", topic="/spare", noise=0.02, wander=0.05))
    last = faulted("drift", "/gps/fix", 99, 0.5, sensors).go(8, CRUISE)[-1]
    assert (last.state, last.suspects, last.ambiguous) == (State.DEGRADED, ("gps",), False)


def test_with_no_wheels_a_pose_and_a_receiver_check_each_other():
    reports = faulted("jump", "/gps/fix", 99, 8.0, (IMU, GPS, PoseSensor())).go(2, CRUISE)
    assert (reports[-1].state, reports[-1].suspects) == (State.DEGRADED, ("gps",))


def test_skidding_wheels_with_no_gyro_are_learned_from_the_track():
    reports = Drive((Wheels(rate=10.0, yaw_gain=1.7), Rtk(rate=5.0)), seed=3).go(250)
    assert worst(reports) < State.FAILED and reports[-1].state is State.OK


def test_a_cars_speed_alone_checks_a_receiver():
    drive = Drive((WHEELS, GPS), CAR, Fault("gain", "/odom", 70.0, 99, 1.3))
    assert drive.go(70, (12.0, 0.05), on("/odom", speed_alone))[-1].state is State.OK
    assert first(drive.go(5, (12.0, 0.05), on("/odom", speed_alone)), "wheels")[0] < 3.0


def test_a_standing_car_shows_its_gyros_bias():
    drive, car = (
        Drive(USUAL, CAR, Fault("bias", "/imu/data", 65.0, 6.0, 0.02)),
        on("/odom", speed_alone),
    )
    assert worst(drive.go(45, (10.0, 0.05), car) + drive.go(20, STOP, car)) is State.OK
    assert drive.go(5, STOP, car)[-1].suspects == ("imu",)
    assert drive.go(6, STOP, car)[-1].state is State.OK


def test_a_wild_fix_is_reported_even_if_a_good_one_follows_in_the_same_cycle():
    drive, held = faulted("jump", "/gps/fix", 0.2, 55.0), []
    drive.go(0.25, CRUISE, lambda *event: held.append(event) or [])
    drive.replay.feed(held + drive.simulator.step(0.25, CRUISE))
    drive.now += 0.25
    assert channel(drive.engine.step(drive.now), "gps").state is State.FAILED


def test_a_receiver_that_gets_noisy_is_not_ok_while_that_lasts():
    drive = faulted("noise", "/gps/fix", 30, 0.4)
    reports = drive.go(30, CRUISE)
    assert all(channel(report, "gps").state > State.OK for report in reports[200:])
    assert channel(reports[-1], "gps").cause is Cause.NOISE and worst(reports) is State.DEGRADED
    assert drive.go(8, CRUISE)[-1].state is State.OK


def test_a_fast_cars_slip_is_not_taken_for_a_jump_of_its_receiver():
    # With this seed, noise makes the first long step look like more than a car can do.
    sensors = Wheels(rate=50.0), Imu(), Gnss(rate=10.0, lever=(1.2, 0.0))
    reports = Drive(sensors, CAR, Fault("gain", "/odom", 120.04, 9, 1.3), seed=3).go(124)
    assert worst(reports, "gps") < State.FAILED
    assert reports[-1].suspects == ("wheels",) and reports[-1].needs_motion
