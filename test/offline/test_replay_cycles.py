import numpy as np
import pytest
from bag_kit import SENSORS, START, drive

from psa_ros.monitor.report import Cause, State
from psa_ros.offline.replay import Replay, replay
from psa_ros.sim.faults import Fault, inject
from psa_ros.sim.simulator import Simulator

CONFIG = Simulator(SENSORS).config()


def silent(reports):
    return {c.name for report in reports for c in report.channels if c.cause is Cause.SILENT}


@pytest.mark.parametrize("rate", [5.0, 20.0])
def test_there_is_a_report_each_cycle_and_every_message_is_used(rate):
    reports = list(replay(Simulator(SENSORS).config(rate=rate), drive()))
    assert np.diff([r.stamp for r in reports]) == pytest.approx(1 / rate, abs=1e-6)
    assert reports[-1].stamp == pytest.approx(drive()[-1][0], abs=1 / rate)
    assert reports[-1].channels[1].received == sum(event[1] == "/imu/data" for event in drive())


def test_it_gives_the_numbers_of_an_engine_stepped_by_hand():
    reports = list(replay(CONFIG, drive()))
    by_hand, last = Replay(CONFIG), -1.0
    for report in reports:
        by_hand.feed(event for event in drive() if last < event[0] <= report.stamp)
        last = report.stamp
        assert by_hand.engine.step(last) == report


def test_topics_that_end_a_little_apart_are_no_fault():
    assert not silent(replay(CONFIG, inject(drive(), [Fault("dropout", "/odom", 10.2)])))


@pytest.mark.parametrize(("start", "duration"), [(6.0, 99.0), (9.5, 2.0)])
def test_a_real_silence_near_the_end_is_still_a_fault(start, duration):
    reports = list(replay(CONFIG, inject(drive(), [Fault("dropout", "/odom", start, duration)])))
    assert silent(reports) == {"wheels"} and reports[-1].stamp > START + 11.8


def test_the_robot_fails_if_all_sensors_stop_while_the_recording_goes_on():
    reports = list(replay(CONFIG, [*drive(), (START + 30, "/camera", None)]))
    assert reports[-1].state is State.FAILED and reports[-1].stamp > START + 26


def test_a_clock_that_leaps_by_decades_is_not_stepped_through():
    reports = list(replay(Simulator(SENSORS).config(rate=5.0), [(1.0, "", None), *drive()]))
    assert len(reports) < 4000 and reports[-1].channels[0].state is State.OK


def test_an_empty_stream_gives_nothing():
    assert list(replay(CONFIG, [])) == []
