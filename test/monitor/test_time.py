"""Late, repeated and wild stamps, and clocks that jump."""

import pytest
from drives import CRUISE, Drive, channel, first, on, worst

from psa_ros.monitor.measurement import Measurement
from psa_ros.monitor.ordering import Merge, Reorder
from psa_ros.monitor.report import Cause, State
from psa_ros.sim.edits import changed


def shifted(seconds):
    return lambda m: changed(m, "header.stamp.sec", m.header.stamp.sec + seconds)


def steady():
    queue = Reorder(0.2)
    for index in range(10):
        queue.push(Measurement(index / 10, {}), index / 10)
        queue.release(index / 10)
    return queue


def stamps(released):
    return [observation.stamp for observation in released]


def test_a_regular_message_does_not_wait():
    queue = steady()
    queue.push(Measurement(1.0, {}), 1.0)
    assert stamps(queue.release(1.0)) == [1.0]


def test_an_overtaken_message_is_put_back_in_its_place():
    queue = steady()
    queue.push(Measurement(1.1, {}), 1.1)
    assert queue.release(1.15) == []
    assert queue.push(Measurement(1.0, {}), 1.2)
    assert stamps(queue.release(1.2)) == [1.0, 1.1]


def test_beyond_the_window_a_message_is_given_up():
    queue = steady()
    queue.push(Measurement(1.1, {}), 1.1)
    assert stamps(queue.release(1.31)) == [1.1]
    assert not queue.push(Measurement(1.0, {}), 1.35)


def test_one_order_waits_only_for_a_channel_that_is_due():
    merge = Merge(0.2, [steady()])
    merge.push("a", Measurement(0.95, {}), 1.0)
    merge.push("a", Measurement(1.05, {}), 1.05)
    assert [m.stamp for _, m in merge.release(1.05)] == [0.95]
    assert [m.stamp for _, m in merge.release(1.26)] == [1.05]
    assert not merge.push("b", Measurement(1.0, {}), 1.3)


@pytest.mark.parametrize("seconds", [-1000, 100_000_000])
def test_one_wild_stamp_does_not_block_the_rest(seconds):
    drive = Drive()
    drive.go(5, CRUISE)
    drive.go(0.05, CRUISE, on("/odom", shifted(seconds)))
    reports = drive.go(3, CRUISE)
    assert worst(reports) is State.OK and channel(reports[-1], "wheels").late == 1


def test_stamps_that_stand_still_are_a_clock_fault():
    drive, held = Drive(), []
    drive.go(5, CRUISE)

    def stuck(message):
        held.append(message.header)
        return changed(message, "header", held[0])

    delay, imu = first(drive.go(3, CRUISE, on("/imu/data", stuck)), "imu")
    assert delay < 1.5 and imu.cause is Cause.CLOCK


def test_an_offset_that_all_channels_share_is_no_fault():
    reports = Drive().go(
        10, CRUISE, lambda t, n, m: [(t, n, m if "tf" in n else shifted(-9999)(m))]
    )
    assert worst(reports) is reports[-1].state is State.OK


def test_a_looping_bag_starts_again_as_unknown():
    drive = Drive().learn()
    again = Drive()
    again.replay, again.engine = drive.replay, drive.engine
    reports = again.go(8)
    assert reports[0].state is State.UNKNOWN and worst(reports) is State.OK
    assert reports[-1].state is State.OK and not reports[-1].learning


def test_a_stopped_clock_fails_the_robot():
    drive = Drive()
    drive.go(5)
    report = drive.engine.step(drive.now, clock_stopped=True)
    assert (report.state, report.cause) == (State.FAILED, Cause.CLOCK)


def test_the_monitors_own_overload_is_not_put_on_a_sensor():
    drive = Drive().learn()
    reports = []
    for index in range(40):
        drive.engine.drop("imu", 5)
        reports += drive.go(0.25, CRUISE, on("/imu/data", None) if index % 3 else None)
    assert {report.cause for report in reports} == {Cause.OVERLOAD}
    assert worst(reports, "imu") is State.OK and channel(reports[-1], "imu").dropped == 200
