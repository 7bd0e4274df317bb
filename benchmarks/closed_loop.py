"""How far a simulated robot drives while more than 1 m wrong, with reactions and without.

python -m benchmarks.closed_loop [RUNS [SCENARIO ...]]
"""

import math
import sys
from dataclasses import dataclass
from random import Random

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


def healthy_outdoors(seed, random, onset, reacting):
    """No fault."""
    return FieldRover(seed, gated=reacting)


def healthy_indoors(seed, random, onset, reacting):
    """No fault."""
    return OfficeRover(seed)


FAULTS = spoof_step, spoof_drag, wheel_slip, kidnapping
WAYPOINTS = {healthy_outdoors: 6, healthy_indoors: 12}


def drive(scenario, seed, reacting):
    """Run once. Faults begin 10 to 50 s in, so half of them fall within the time of learning."""
    random = Random(f"{seed} {scenario.__name__}")
    onset = random.uniform(10.0, 50.0)
    rover = scenario(seed, random, onset, reacting)
    reactions = INDOORS if isinstance(rover, OfficeRover) else OUTDOORS
    tick = Loop(rover, reactions).tick if reacting else rover.tick
    run, waypoints = Run(), WAYPOINTS.get(scenario, math.inf)
    end = onset + AFTER if scenario in FAULTS else 600.0
    while run.seconds < end and rover.navigator.reached < waypoints:
        if scenario is kidnapping and run.seconds <= onset < run.seconds + TICK:
            here = complex(rover.truth.x, rover.truth.y)
            there = random.choice([p for p in rover.building.route if abs(p - here) > 2.0])
            rover.carry((there.real, there.imag, random.uniform(-math.pi, math.pi)))
        tick()
        step = abs(rover.truth.speed) * TICK
        run.seconds += TICK
        run.driven += step
        run.wrong += step * (rover.error > WRONG)
    run.stopped = rover.mux.locked(rover.truth.time)
    return run


def main(runs="50", *names):
    """Print a table for the faults, and one for healthy runs."""

    def pairs(scenarios):
        for scenario in scenarios:
            if not names or scenario.__name__ in names:
                both = ([drive(scenario, s, on) for s in range(int(runs))] for on in (False, True))
                yield f"| {scenario.__name__.replace('_', ' ')} | {runs}", *both

    print("| Fault | Runs | Wrong without, m | Wrong with, m | Ratio | Worst with, m (seed) "
          "| Stopped at the end |\n|---|---|---|---|---|---|---|")  # fmt: skip
    for row, without, reacting in pairs(FAULTS):
        before, after = (sum(r.wrong for r in each) / len(each) for each in (without, reacting))
        worst, seed = max((run.wrong, seed) for seed, run in enumerate(reacting))
        print(
            f"{row} | {before:.1f} | {after:.2f} | {before / after if after else math.inf:.0f} "
            f"| {worst:.1f} ({seed}) | {sum(run.stopped for run in reacting)} |",
            flush=True,
        )
    print("\n| Healthy | Runs | Time without, s | Time with, s | Worst delay, s (seed) "
          "| Runs over 1 s longer |\n|---|---|---|---|---|---|")  # fmt: skip
    for row, without, reacting in pairs(WAYPOINTS):
        before, after = (sum(r.seconds for r in each) / len(each) for each in (without, reacting))
        delays = [b.seconds - a.seconds for a, b in zip(without, reacting, strict=True)]
        print(
            f"{row} | {before:.2f} | {after:.2f} | {max(delays):.2f} ({delays.index(max(delays))}) "
            f"| {sum(delay > 1.0 for delay in delays)} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
