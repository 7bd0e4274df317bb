import math

import pytest
from policy_rig import CYCLE, DEGRADED, FAILED, OK, Rig, configure

from psa_ros.errors import UserError
from psa_ros.monitor.config.reactions import ReactionConfig
from psa_ros.monitor.reactions.commands import Commands
from psa_ros.monitor.reactions.policy import Policy
from psa_ros.monitor.reactions.speed import NO_LIMIT, Limit, SpeedArbiter
from psa_ros.monitor.report import Cause, Pose

GATE = {"type": "gate", "channel": "gps", "output_topic": "out"}
SLOW = ReactionConfig("slow", percent=30.0)
RESEED, SCATTER = "set_initial_pose", "reinitialize_global_localization"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"type": "slow", "percent": 0.0}, "r.percent: 0.0 is below"),
        ({"type": "slow", "lock_topic": "x"}, "r.lock_topic: a slow reaction has no such"),
        ({"type": "gate", "output_topic": "x"}, "r.channel: a gate reaction requires"),
        ({"type": "call"}, "r.service: a call reaction requires"),
        ({"type": "stop", "channel": "gsp"}, "r.channel: .* the nearest is gps"),
    ],
)
def test_a_mistake_names_its_key(settings, words):
    with pytest.raises(UserError, match=f"reactions.{words}"):
        Policy(configure(r=settings))


def test_a_reaction_follows_its_own_channel_and_level():
    rig = Rig(own={"type": "slow", "channel": "gps", "when": "degraded"}, gate=GATE)
    assert rig.run(1, FAILED, gps=OK).in_force == []
    assert rig.run(1, DEGRADED, gps=DEGRADED).in_force == ["own"]
    assert rig.run(1, DEGRADED, gps=FAILED).closed == {"gate"}


def test_a_gate_closes_on_a_suspect_in_a_dispute_beyond_tolerance():
    rig = Rig(gate=GATE)
    assert not rig.run(1, DEGRADED, gps=DEGRADED, ambiguous=True).closed
    assert not rig.run(1, FAILED, gps=OK, ambiguous=True).closed
    assert rig.run(1, FAILED, gps=DEGRADED, ambiguous=True).closed


def test_a_dry_run_only_reports():
    kinds = {kind: {"type": kind} for kind in ("slow", "stop", "cancel", "relocalize")}
    kinds |= {"gate": GATE, "select": {"type": "select", "cautious": "Slow"}}
    kinds |= {"call": {"type": "call", "service": "beep"}}
    rig = Rig(**{name: {**settings, "dry_run": True} for name, settings in kinds.items()})
    rig.run(5, FAILED)
    assert rig.history == [Commands([f"{name} (dry run)" for name in kinds])] * len(rig.history)


def test_on_a_shared_topic_the_most_cautious_wins():
    rig = Rig(
        early={"type": "stop", "when": "degraded"},
        late={"type": "stop"},
        crawl={"type": "slow", "percent": 10.0},
        ease={"type": "slow", "percent": 50.0, "when": "degraded"},
    )
    commands = rig.run(1, DEGRADED)
    assert (commands.locks["psa/lock"], commands.limits["speed_limit"].percent) == (True, 50.0)
    assert rig.run(1, FAILED).limits["speed_limit"].percent == 10.0


def test_select_leaves_the_tree_alone_until_it_is_needed():
    rig = Rig(r={"type": "select", "cautious": "Slow"})
    choices = [rig.run(1, state).selections for state in (OK, FAILED, OK)]
    assert choices == [{}, {"controller_selector": "Slow"}, {"controller_selector": "FollowPath"}]


def test_goals_are_cancelled_in_order_and_a_missing_server_holds_up_nothing():
    rig = Rig(r={"type": "cancel"})
    rig.answering = False
    (follower,) = rig.run(1, FAILED).calls
    assert follower.service.name == "follow_waypoints/_action/cancel_goal"
    follower.stuck = True
    again, poses = rig.run(CYCLE, FAILED).calls
    assert again is follower
    follower.answered = poses.answered = True
    assert [c.service.name.split("/")[0] for c in rig.run(1, FAILED).calls] == ["navigate_to_pose"]
    assert not rig.run(CYCLE, OK).calls


@pytest.mark.parametrize(
    ("settings", "calls"),
    [
        ({}, [("a", None)]),
        ({"service_type": "Empty", "release_service": "b"}, [("a", None), ("b", None)]),
        ({"service_type": "SetBool", "value": False}, [("a", False), ("a", True)]),
    ],
)
def test_a_service_is_called_once_each_way(settings, calls):
    rig = Rig(r={"type": "call", "service": "a", **settings})
    rig.run(5, FAILED)
    rig.run(5, OK)
    assert rig.called() == calls


def test_a_call_that_never_went_out_is_not_undone():
    rig = Rig(r={"type": "call", "service": "a", "release_service": "b"})
    rig.answering = False
    assert rig.run(1, FAILED).calls
    assert not rig.run(1, OK).calls


def lost_rig(**settings):
    """Drives north on the map and along x by odometry, and goes wrong 1 s before the verdict."""
    rig = Rig(r={"type": "relocalize", **settings})
    for step in range(200):
        rig.odometry = 0.05 * step, 0.0, 0.0
        pose = Pose("map", 5.0 + 3.0 * (step > 180), 0.05 * step, math.pi / 2)
        rig.run(CYCLE, OK, pose=pose, moving=True)
    return rig


def attempts(rig):
    return [call for call in rig.called() if call[0] != "request_nomotion_update"]


def test_relocalize_waits_for_rest_and_seeds_at_a_pose_from_before_the_fault():
    rig = lost_rig()
    rig.odometry = 11.0, 0.0, 0.0
    rig.run(5, FAILED, Cause.LOST, moving=True)
    assert not rig.called()
    rig.run(3, FAILED, Cause.LOST)
    (name, seed), *updates = rig.called()
    assert name == RESEED
    assert (seed.pose.x, seed.pose.y, seed.pose.yaw) == pytest.approx((5.0, 11.0, math.pi / 2))
    assert set(updates) == {("request_nomotion_update", None)}


@pytest.mark.parametrize("searches", [0, 2])
def test_attempts_are_capped_and_global_only_if_asked(searches):
    rig = lost_rig(global_attempts=searches)
    rig.run(200, FAILED, Cause.LOST)
    assert [name for name, _ in attempts(rig)] == [RESEED] * 2 + [SCATTER] * searches
    assert "none is left" in rig.policy.reactions[0].describe()
    rig.run(10, OK, moving=True)
    rig.run(30, FAILED, Cause.LOST)
    assert not rig.called()
    rig.run(130, OK, moving=True)
    rig.run(2, FAILED, Cause.LOST)
    assert len(attempts(rig)) == 1


def test_a_silent_sensor_is_no_reason_to_reseed():
    rig = lost_rig(global_attempts=1)
    rig.run(30, FAILED, Cause.SILENT)
    assert not rig.called()


def test_after_a_restart_there_is_no_trusted_pose_to_reseed_at():
    rig = lost_rig(global_attempts=1, localizer_namespace="/base")
    rig.policy.interrupt()
    rig.run(5, FAILED, Cause.LOST)
    assert rig.called()[0] == (f"/base/{SCATTER}", None)


@pytest.mark.parametrize(
    ("zone", "max_speed", "sent"),
    [
        (NO_LIMIT, 0.0, Limit(True, 30.0)),
        (Limit(True, 10.0), 0.0, Limit(True, 10.0)),
        (Limit(True, 80.0), 0.0, Limit(True, 30.0)),
        (Limit(False, 0.2), 1.0, Limit(False, 0.2)),
        (Limit(False, 0.5), 1.0, Limit(True, 30.0)),
        (Limit(False, 0.5), 0.0, Limit(False, 0.15)),
    ],
)
def test_the_slower_limit_is_repeated_and_the_zone_restored(zone, max_speed, sent):
    arbiter, wanted = SpeedArbiter(), ReactionConfig("slow", percent=30.0, max_speed=max_speed)
    arbiter.hear(zone)
    assert arbiter.step(0.0, None) is None
    assert [arbiter.step(now, wanted) for now in (1.0, 1.1, 1.3)] == [sent, None, sent]
    assert [arbiter.step(now, None) for now in (1.35, 1.4)] == [zone, None]


@pytest.mark.parametrize("value", [0.0, -1.0, math.nan, math.inf])
def test_our_limit_is_back_at_once_when_another_lifts_it(value):
    arbiter = SpeedArbiter()
    arbiter.step(0.0, SLOW)
    arbiter.hear(Limit(True, value))
    assert arbiter.step(0.05, SLOW) == Limit(True, 30.0)


def test_a_zone_that_crossed_our_release_is_sent_again():
    arbiter, zone = SpeedArbiter(), Limit(True, 10.0)
    arbiter.step(0.0, SLOW)
    assert arbiter.step(0.05, None) == NO_LIMIT
    arbiter.hear(zone)
    assert arbiter.step(0.1, None) == zone
