import pytest

from psa_ros.monitor.report import Cause, ChannelReport, FaultSize, Report, State
from psa_ros.offline.history import History
from psa_ros.offline.wording import clock, finding, headline, percent

WELL = ChannelReport("gps", "fix", State.OK)


def bad(state, cause, detail, size=None, probation=False):
    fault = size and FaultSize("position", size, size, size)
    return ChannelReport("gps", "fix", state, cause, detail, fault=fault, probation=probation)


def history(*channels):
    """Ten seconds for each state of one channel."""
    past = History(10.0 * len(channels))
    for second in range(10 * len(channels)):
        channel = channels[second // 10]
        robot = min(channel.state, State.DEGRADED)
        past.add(second, Report(second, robot, channel.cause, "", (channel,)))
    return past


def sentences(*channels):
    past = history(*channels)
    return [finding(past.channels[0], episode, past.end) for episode in past.channels[0].episodes]


def test_probation_is_no_fault_of_its_own():
    fault = bad(State.FAILED, Cause.JUMP, "jumped 5 m")
    after = bad(State.DEGRADED, Cause.JUMP, "jumped 5 m", probation=True)
    assert sentences(WELL, fault, after, WELL) == ["gps jumped 5 m at 0:10 (FAILED for 10 s)."]


def test_a_great_jump_is_not_hidden_by_a_small_one_before_it():
    small, great = (bad(State.FAILED, Cause.JUMP, f"jumped {m} m", m) for m in (3, 135))
    assert sentences(small, great)[1] == "gps jumped 135 m at 0:10 (FAILED for the rest)."


def test_a_fault_that_grows_is_told_once_with_its_worst():
    steps = [bad(State.FAILED, Cause.DRIFT, f"drifted {m} m", m) for m in (1, 30, 4)]
    assert sentences(*steps, WELL) == [
        "gps drifted 1 m at 0:00 (FAILED for 30 s); at worst it drifted 30 m."
    ]


def test_the_headline_names_the_troubled_channel_and_its_causes():
    silent = bad(State.FAILED, Cause.SILENT, "is silent")
    told = headline(history(WELL, silent, WELL, silent))
    assert told.endswith("The trouble was with gps (silent\N{NO-BREAK SPACE}×2).")


@pytest.mark.parametrize(("seconds", "text"), [(5.9, "0:05"), (1223.3, "20:23"), (3725, "1:02:05")])
def test_times_read_as_on_a_player(seconds, text):
    assert clock(seconds) == text


def test_a_little_trouble_is_never_rounded_to_none():
    assert [percent(s) for s in (0.0, 1e-6, 1 - 1e-6, 1.0)] == ["0%", "0.1%", "99.9%", "100%"]
