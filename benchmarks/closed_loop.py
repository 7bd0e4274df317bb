"""How far a simulated robot drives while more than 1 m wrong, with reactions and without.

python -m benchmarks.closed_loop [RUNS [SCENARIO ...]]
"""

import math
import sys
from dataclasses import dataclass
from random import Random
from statistics import fmean

from psa_ros.monitor.config.reactions import ReactionConfig
from psa_ros.sim.faults import Fault
from psa_ros.sim.loop import Loop
from psa_ros.sim.rovers import FieldRover, OfficeRover
from psa_ros.sim.simulator import TICK

WRONG = 1.0
AFTER = 60.0
"""Seconds that each run lasts after its fault begins. The fault lasts as long."""
COMMON = {"careful": ReactionConfig("slow", "degraded"), "halt": ReactionConfig("stop")}
OUTDOORS = {
    **COMMON,
    "filter": ReactionConfig("gate", "degraded", channel="gps", output_topic="gps/gated"),
}
INDOORS = {**COMMON, "reseed": ReactionConfig("relocalize")}


@dataclass
class Run:
    """Metres driven, in all and while wrong, and how the run ended."""

    driven: float = 0.0
    wrong: float = 0.0
    seconds: float = 0.0
    stopped: bool = False
    early: bool = False
    """The fault began while the monitor was still learning the sensors."""


def spoof_step(seed, random, onset, reacting):
    """The receiver steps 3 to 30 m."""
    size, direction = random.uniform(3.0, 30.0), random.uniform(0.0, math.tau)
    fault = Fault("jump", "/gps/fix", onset, size=size, direction=direction)
    return FieldRover(seed, [fault], gated=reacting)


def spoof_drag(seed, random, onset, reacting):
    """The receiver is dragged away at 0.2 to 1 m/s."""
    size, direction = random.uniform(0.2, 1.0), random.uniform(0.0, math.tau)
    fault = Fault("drift", "/gps/fix", onset, size=size, direction=direction)
    return FieldRover(seed, [fault], gated=reacting)


def wheel_slip(seed, random, onset, reacting):
    """The wheels count 1.5 to 3 times the motion."""
    return OfficeRover(seed, [Fault("gain", "/odom", onset, size=random.uniform(1.5, 3.0))])


def kidnapping(seed, random, onset, reacting):
    """The robot is put down on another waypoint, at least 2 m away, with any heading."""
    return OfficeRover(seed)


def kidnapping_and_search(seed, random, onset, reacting):
    """The same, and the robot may search the whole map three times."""
    return OfficeRover(seed)


def healthy_outdoors(seed, random, onset, reacting):
    """No fault."""
    return FieldRover(seed, gated=reacting)


def healthy_indoors(seed, random, onset, reacting):
    """No fault."""
    return OfficeRover(seed)


FAULTS = spoof_step, spoof_drag, wheel_slip, kidnapping, kidnapping_and_search
WAYPOINTS = {healthy_outdoors: 6, healthy_indoors: 12}


def drive(scenario, seed, reacting):
    """Run once. Faults begin 10 to 50 s in, so most fall within the time of learning."""
    random = Random(f"{seed} {scenario.__name__}")
    onset = random.uniform(10.0, 50.0)
    rover = scenario(seed, random, onset, reacting)
    reactions = INDOORS if isinstance(rover, OfficeRover) else OUTDOORS
    if scenario is kidnapping_and_search:
        reactions = {**COMMON, "search": ReactionConfig("relocalize", global_attempts=3)}
    carried = scenario in (kidnapping, kidnapping_and_search)
    tick = Loop(rover, reactions).tick if reacting else rover.tick
    run, waypoints = Run(), WAYPOINTS.get(scenario, math.inf)
    end = onset + AFTER if scenario in FAULTS else 600.0
    while run.seconds < end and rover.navigator.reached < waypoints:
        if carried and run.seconds <= onset < run.seconds + TICK:
            here = complex(rover.truth.x, rover.truth.y)
            there = random.choice([p for p in rover.building.route if abs(p - here) > 2.0])
            rover.carry((there.real, there.imag, random.uniform(-math.pi, math.pi)))
        report = tick()
        if reacting and run.seconds <= onset:
            run.early = report.learning
        step = abs(rover.truth.speed) * TICK
        run.seconds += TICK
        run.driven += step
        run.wrong += step * (rover.error > WRONG)
    run.stopped = rover.mux.locked(rover.truth.time)
    return run


def main(count="50", *names):
    """Print a table for the faults, and one for healthy runs."""

    def pairs(scenarios):
        for scenario in scenarios:
            if not names or scenario.__name__ in names:
                seeds = range(int(count))
                both = [(s, drive(scenario, s, False), drive(scenario, s, True)) for s in seeds]
                yield scenario.__name__.replace("_", " "), both

    print("| Fault | Runs | Wrong without, m | Wrong with, m | Ratio | Worst with, m (seed) "
          "| Stopped at the end |\n|---|---|---|---|---|---|---|")  # fmt: skip
    for name, runs in pairs(FAULTS):
        _print_faults(name, runs)
        for early, label in (True, "begun while learning"), (False, "begun after"):
            _print_faults(f"... {label}", [run for run in runs if run[2].early == early])
    print("\n| Healthy | Runs | Time without, s | Time with, s | Worst delay, s (seed) "
          "| Runs over 1 s longer |\n|---|---|---|---|---|---|")  # fmt: skip
    for name, runs in pairs(WAYPOINTS):
        before, after = (fmean(run[column].seconds for run in runs) for column in (1, 2))
        delays = [(reacting.seconds - alone.seconds, seed) for seed, alone, reacting in runs]
        print(
            f"| {name} | {len(runs)} | {before:.2f} | {after:.2f} "
            f"| {max(delays)[0]:.2f} ({max(delays)[1]}) | {sum(d > 1.0 for d, _ in delays)} |",
            flush=True,
        )


def _print_faults(name, runs):
    if not runs:
        return
    before, after = (fmean(run[column].wrong for run in runs) for column in (1, 2))
    worst, seed = max((reacting.wrong, seed) for seed, _, reacting in runs)
    print(
        f"| {name} | {len(runs)} | {before:.1f} | {after:.2f} "
        f"| {before / after if after else math.inf:.1f} | {worst:.1f} ({seed}) "
        f"| {sum(reacting.stopped for *_, reacting in runs)} |",
        flush=True,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
