import pytest
from policy_rig import CYCLE, DEGRADED, FAILED, OK, UNKNOWN, Rig

from psa_ros.monitor.report import Cause, ChannelReport, Report

STOP = {"type": "stop"}
PROBATION = {**STOP, "probation_drive": 8.0, "percent": 20.0}
SLIP = {"cause": Cause.BIAS, "needs_motion": True}


def test_a_stop_closes_in_the_cycle_of_the_verdict_and_opens_on_recovery():
    rig = Rig(halt=STOP)
    assert not any(rig.locks(5, DEGRADED))
    commands = rig.run(CYCLE, FAILED)
    assert (commands.locks, commands.halts) == ({"psa/lock": True}, {"cmd_vel_stop"})
    assert commands.in_force == ["halt"]
    commands = rig.run(CYCLE, OK)
    assert (commands.locks, commands.halts, commands.in_force) == ({"psa/lock": False}, set(), [])


def test_a_verdict_that_flickers_at_the_threshold_does_not_move_the_robot():
    rig = Rig(halt=STOP)
    for _ in range(5):
        assert all(rig.locks(0.2, FAILED) + rig.locks(1.5, DEGRADED))
    assert not rig.locks(1.0, DEGRADED)[-1]


def test_without_a_verdict_only_a_stop_acts_and_a_first_ok_does_not_release_it():
    others = {kind: {"type": kind} for kind in ("slow", "cancel", "relocalize")}
    gate = {"type": "gate", "channel": "gps", "output_topic": "out"}
    rig = Rig(fresh=True, halt=STOP, gate=gate, **others)
    commands = rig.run(10, UNKNOWN)
    assert commands.in_force == ["halt"]
    assert not (commands.closed or commands.limits or rig.called())
    assert all(rig.locks(1.5, OK))
    assert not rig.locks(1.0, OK)[-1]


@pytest.mark.parametrize("cause", [Cause.JUMP, Cause.DRIFT, Cause.BIAS, Cause.FROZEN])
def test_a_fault_that_a_restart_hides_waits_for_the_operator(cause):
    rig = Rig(halt=PROBATION, careful={"type": "slow"})
    rig.run(1, FAILED, cause, needs_motion=True)
    rig.policy.interrupt()
    assert all(rig.locks(1, UNKNOWN) + rig.locks(30, OK) + rig.locks(30, OK, moving=True))
    assert rig.history[-1].in_force == ["halt", "careful"]
    assert "restarted" in rig.policy.reactions[0].describe()
    rig.policy.release()
    assert rig.run(CYCLE, OK).in_force == []


@pytest.mark.parametrize("cause", [Cause.SILENT, Cause.LOST, Cause.CLOCK])
def test_a_fault_that_would_be_seen_again_clears_after_a_restart_once_ok_has_lasted(cause):
    rig = Rig(halt=STOP)
    rig.run(1, FAILED, cause)
    rig.policy.interrupt()
    assert all(rig.locks(1.5, OK))
    assert not rig.locks(1.0, OK)[-1]


def test_a_spoof_beside_a_silence_still_waits_for_the_operator_after_a_restart():
    rig = Rig(halt=STOP)
    channels = (ChannelReport("gps", "gps/fix", FAILED, Cause.JUMP),)
    rig.policy.step(Report(rig.now, FAILED, Cause.SILENT, "", channels))
    rig.policy.interrupt()
    assert all(rig.locks(10, OK))


def test_a_stop_on_a_channel_holds_when_the_clock_stops():
    rig = Rig(halt={**STOP, "channel": "wheels"})
    channels = (ChannelReport("wheels", "odom", OK),)
    assert rig.policy.step(Report(rig.now, FAILED, Cause.CLOCK, "", channels)).locks["psa/lock"]


def test_a_stall_between_two_reports_is_no_evidence():
    rig = Rig(halt=STOP)
    rig.run(1, FAILED)
    rig.now += 20.0
    assert all(rig.locks(0.5, DEGRADED))


def test_a_fault_of_motion_clears_only_by_driving():
    rig = Rig(halt=STOP)
    rig.run(1, FAILED, **SLIP)
    assert all(rig.locks(300, OK) + rig.locks(2, OK, moving=True))
    assert not rig.locks(2, OK, moving=True)[-1]


def test_a_fault_that_returns_with_motion_is_taken_for_one_of_motion():
    rig = Rig(halt=STOP)
    rig.run(1, FAILED, Cause.NOISE, moving=True)
    assert not rig.locks(5, OK, moving=True)[-1]
    rig.run(1, FAILED, Cause.NOISE, moving=True)
    assert all(rig.locks(300, OK))


def test_a_probation_drive_is_slow_from_before_its_start_to_its_end_and_then_releases():
    rig = Rig(halt=PROBATION)
    assert all(rig.locks(2.9, FAILED, **SLIP))
    assert rig.history[0].limits["speed_limit"].percent == 20.0
    assert not rig.locks(0.3, FAILED, **SLIP)[-1]
    assert not any(rig.locks(7.5, OK, moving=True))
    assert all(c.limits and c.in_force == ["halt"] and not c.halts for c in rig.history)
    assert not any(rig.locks(1, OK, moving=True))
    assert not rig.history[-1].limits


@pytest.mark.parametrize(
    "verdicts",
    [
        [(8.0, FAILED, SLIP)],
        [(8.0, OK, {"moving": False})],
        [(1.0, OK, {}), (CYCLE, FAILED, SLIP)],
        [(CYCLE, FAILED, {**SLIP, "pose_error": 0.6})],
        [(CYCLE, FAILED, {"cause": Cause.JUMP})],
        [(CYCLE, FAILED, {**SLIP, "cause": Cause.SILENT})],
        [(CYCLE, UNKNOWN, {})],
    ],
    ids=["stands", "never drove", "returns", "grows", "another fault", "silence", "no verdict"],
)
def test_a_failed_probation_drive_is_the_last(verdicts):
    rig = Rig(halt=PROBATION)
    assert not rig.locks(3.2, FAILED, **SLIP)[-1]
    for seconds, state, fields in verdicts:
        locks = rig.locks(seconds, state, **{"moving": True, **fields})
    assert locks[-1]
    assert all(rig.locks(60, FAILED, **SLIP) + rig.locks(60, OK))


@pytest.mark.parametrize(("driven", "again"), [(20, False), (130, True)])
def test_another_probation_drive_must_be_earned(driven, again):
    rig = Rig(halt=PROBATION)
    rig.run(3.2, FAILED, **SLIP)
    assert rig.run(8 + driven, OK, moving=True).in_force == []
    assert all(rig.locks(10, FAILED, **SLIP)) != again


def test_an_override_lifts_for_a_limited_time_those_that_allow_it():
    rig = Rig(halt={**STOP, "override_time": 5.0}, careful={"type": "slow", "override_time": 0})
    rig.run(1, FAILED)
    assert rig.policy.override(True) == {"halt": 5.0}
    assert not any(rig.locks(4.9, FAILED))
    assert rig.history[-1].in_force == ["careful"]
    assert rig.locks(0.2, FAILED)[-1]


@pytest.mark.parametrize("end", ["operator", "restart", "stopped clock"])
def test_an_override_that_cannot_be_timed_or_is_withdrawn_ends(end):
    rig = Rig(halt=STOP)
    rig.policy.override(True)
    assert not any(rig.locks(1, FAILED))
    if end == "operator":
        rig.policy.override(False)
    elif end == "restart":
        rig.policy.interrupt()
    else:
        rig.policy.step(Report(rig.now, FAILED, Cause.CLOCK, "", ()))
    assert all(rig.locks(1, FAILED))


def test_the_operator_cannot_release_a_fault_that_still_shows():
    rig = Rig(halt=STOP)
    rig.run(1, FAILED)
    rig.policy.release()
    assert all(rig.locks(1, FAILED))
