"""The real engine and policy, with a simulated robot that drives on its own estimate."""

import math
from itertools import groupby

import pytest

from psa_ros.monitor.config.reactions import ReactionConfig
from psa_ros.monitor.reactions.commands import Seed
from psa_ros.monitor.report import Pose, State
from psa_ros.sim.faults import Fault
from psa_ros.sim.loop import Loop
from psa_ros.sim.navigation import NAVIGATION, STOP, TELEOP, Mux, Navigator
from psa_ros.sim.robot import FIELD
from psa_ros.sim.rovers import FieldRover, OfficeRover
from psa_ros.sim.simulator import TICK

HALT = {"halt": ReactionConfig("stop")}
GATE = {"gate": ReactionConfig("gate", channel="gps", output_topic="out")}
GPS = "/gps/fix"


def run(loop, seconds):
    """Return, for each cycle, the report, the reactions in force, the speed and the error."""
    rover = loop.rover
    return [
        (loop.tick(), loop.commands.in_force, rover.truth.speed, rover.error)
        for _ in range(round(seconds / TICK))
    ]


def overhear(rover):
    """Record each fix that reaches the rover's filter, by its distance from the truth."""
    errors, correct = [], rover.localizer._correct

    def record(fix, variance):
        errors.append(abs(fix - complex(*rover.truth[1:3])))
        correct(fix, variance)

    rover.localizer._correct = record
    return errors


def test_the_mux_behaves_as_twist_mux_does():
    mux, ahead = Mux(), (1.0, 0.0)
    mux.command(0.0, NAVIGATION, ahead)
    assert mux.output(0.0) == (0.0, 0.0), "a lock with a timeout starts closed"
    mux.lock(0.0, False)
    mux.command(0.0, NAVIGATION, ahead)
    mux.lock(0.1, True)
    assert mux.output(0.2) == ahead, "locking sends no zero"
    mux.command(0.2, STOP, (0.0, 0.0))
    assert mux.output(0.2) == (0.0, 0.0)
    mux.command(0.3, TELEOP, ahead)
    mux.command(0.3, STOP, (0.0, 0.0))
    assert mux.output(0.3) == ahead


def test_the_navigator_has_the_traps_of_nav2():
    navigator, origin = Navigator(FIELD, [10.0, 10.0j], reach=1.0), (0.0, 0.0, 0.0)
    navigator.limit(True, 25.0)
    assert navigator.command(origin) == (FIELD.speed / 4, 0.0)
    navigator.limit(True, 0.0)
    assert navigator.command(origin) == (FIELD.speed, 0.0)
    navigator.cancel("navigate_to_pose")
    assert navigator.command(origin)[1] > 0.0
    navigator.cancel("follow_waypoints")
    assert navigator.command(origin) is None


def test_a_healthy_drive_is_the_same_with_reactions_and_loses_no_fix():
    alone, watched = FieldRover(1), FieldRover(1, gated=True)
    sent, relayed = overhear(alone), overhear(watched)
    for _ in range(400):
        alone.tick()
    run(Loop(watched, {**HALT, **GATE, "slow": ReactionConfig("slow", "degraded")}), 20.0)
    assert math.dist(alone.truth[1:3], watched.truth[1:3]) < 0.3 < abs(alone.truth.x)
    assert len(sent) - len(relayed) <= 2


@pytest.mark.parametrize("phase", [0.0, 0.1])
@pytest.mark.parametrize(
    "beside",
    [
        [],
        [Fault("delay", "/odom", 0.0, size=0.45)],
        [Fault("dropout", GPS, 11.3, 0.7)],
        [Fault("jump", GPS, 10.5, size=0.8)],
    ],
    ids=["alone", "late odometry", "after a blackout", "on top of a small step"],
)
def test_one_wild_fix_never_passes_the_gate(beside, phase):
    wild = Fault("jump", GPS, 12.0 + phase, 0.12, size=40.0)
    rover = FieldRover(2, [wild, *beside], gated=True)
    errors, loop = overhear(rover), Loop(rover, GATE)
    assert any(in_force for _, in_force, *_ in run(loop, 14.0))
    assert max(errors) < 10.0


def test_a_wild_fix_that_the_engine_refuses_for_its_stamp_is_not_relayed():
    faults = [
        Fault("jump", GPS, 8.0, 0.15, size=40.0),
        Fault("delay", GPS, 8.0, 0.15, size=3.0),
    ]
    rover = FieldRover(2, faults, gated=True)
    errors = overhear(rover)
    *_, (report, *_) = run(Loop(rover, GATE), 12.0)
    assert report.channels[2].late
    assert max(errors) < 1.0


def test_a_dry_gate_relays_every_fix():
    rover = FieldRover(2, [Fault("jump", GPS, 8.0, 1.0, size=40.0)], gated=True)
    errors = overhear(rover)
    gate = ReactionConfig("gate", channel="gps", output_topic="out", dry_run=True)
    run(Loop(rover, {"gate": gate}), 10.0)
    assert sum(error > 30.0 for error in errors) == 10


def test_a_dragged_receiver_is_cut_off_and_the_robot_is_not_led_astray():
    rover = FieldRover(1, [Fault("drift", GPS, 40.0, size=0.6)], gated=True)
    cycles = run(Loop(rover, {**HALT, **GATE}), 55.0)
    assert cycles[-1][1] == ["halt", "gate"]
    assert max(error for *_, error in cycles) < 3.0


def test_a_clock_jump_makes_a_spoof_look_healthy_and_releases_nothing():
    rover = FieldRover(3, [Fault("jump", GPS, 12.0, size=30.0)], gated=True)
    loop = Loop(rover, {"halt": ReactionConfig("stop", "degraded"), **GATE})
    run(loop, 15.0)
    loop.engine.step(rover.truth.time + 100.0)
    report, in_force, speed, error = run(loop, 10.0)[-1]
    assert (report.state, in_force, speed) == (State.OK, ["halt", "gate"], 0.0)
    assert error < 1.0


@pytest.mark.parametrize("drive", [0.0, 10.0])
def test_lasting_wheel_slip_never_cycles_between_stop_and_go(drive):
    rover = FieldRover(4, [Fault("gain", "/odom", 40.0, size=2.0)])
    loop = Loop(rover, {"halt": ReactionConfig("stop", "degraded", probation_drive=drive)})
    run(loop, 40.0)
    locks = [loop.tick() and loop.commands.locks["psa/lock"] for _ in range(1400)]
    assert [locked for locked, _ in groupby(locks)] == [False, True] * (2 if drive else 1)


def test_a_probation_drive_finds_that_the_slip_is_over():
    rover = FieldRover(4, [Fault("gain", "/odom", 40.0, 3.0, size=2.0)])
    loop = Loop(
        rover, {"halt": ReactionConfig("stop", "degraded", probation_drive=15.0, percent=70.0)}
    )
    cycles = run(loop, 70.0)[800:]
    assert min(speed for *_, speed, _ in cycles[:160]) == 0.0
    assert cycles[-1][1] == []


def test_a_lost_localizer_is_stopped_reseeded_and_resumes_only_on_a_good_fit():
    rover = OfficeRover(1)
    loop = Loop(rover, {**HALT, "reseed": ReactionConfig("relocalize")})
    run(loop, 14.0)
    x, y, yaw = rover.localizer.pose
    rover.localizer.reseed(Seed(Pose("map", x + 2.0, y + 1.0, yaw + 1.0), 0.05, 0.05))
    cycles = run(loop, 14.0)
    held = [index for index, (_, in_force, *_) in enumerate(cycles) if in_force]
    assert held[0] * TICK < 1.5
    assert held == list(range(held[0], held[-1] + 1))
    assert max(error for *_, error in cycles[held[-1] :]) < 0.5
    assert max(speed for *_, speed, _ in cycles[held[-1] :]) > 0.3


def test_a_kidnapped_robot_stays_stopped_when_its_reseeds_fail():
    rover = OfficeRover(2)
    loop = Loop(rover, {**HALT, "reseed": ReactionConfig("relocalize", attempt_time=2.0)})
    run(loop, 10.0)
    there = rover.building.route[-2]
    rover.carry((there.real, there.imag, 1.0))
    assert all(in_force for _, in_force, *_ in run(loop, 11.0)[30:])
    assert "2 local, 0 global; none is left" in loop.engine.policy.reactions[1].describe()


def test_a_search_of_the_map_finds_a_kidnapped_robot_which_moves_only_once_found():
    rover = OfficeRover(2)
    search = ReactionConfig("relocalize", attempts=1, global_attempts=5, attempt_time=6.0)
    loop = Loop(rover, {**HALT, "search": search})
    run(loop, 10.0)
    there = rover.building.route[-2]
    rover.carry((there.real, there.imag, 1.0))
    errors = [error for _, in_force, _, error in run(loop, 36.0)[30:] if not in_force]
    assert errors
    assert max(errors) < 1.0
