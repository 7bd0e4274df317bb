"""Injected faults: 95% caught in time, 95% OK again within a minute, no innocent sensor FAILED.

Caught means that the faulty channel and the robot are both DEGRADED or worse by the deadline.
A trial counts only if both were OK at the onset.
"""

import math
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from statistics import median

from benchmarks.verdicts.branching import branches
from benchmarks.verdicts.output import chosen, details, each, met, table
from benchmarks.verdicts.runs import Run, load
from benchmarks.verdicts.scenarios import FAULTS, Trial, draw
from psa_ros.monitor.report import Report, State
from psa_ros.offline.replay import replay

RUNS = (
    *("husky_parking_lot", "warthog_grass", "borealtc_ice", "plaza2"),
    *("sim_car", "sim_rtk", "sim_1hz_gnss", "sim_skid_steer"),
)
GOAL = 0.95
RECOVERY = 60.0
"""Seconds after a fault's end within which the robot should be OK again."""
_SETTLED = 3.0
"""Seconds for which it must then stay OK, since a fault's end can itself raise an alarm."""


@dataclass
class Outcome:
    """What the monitor made of a trial. Times are infinite for what never happened."""

    trial: Trial
    counts: bool = False
    delay: float = math.inf
    innocent: dict[str, str] = field(default_factory=dict)
    recovery: float | None = None
    """None if the run ended too soon to tell."""
    at_deadline: str = ""
    at_end: str = ""

    @property
    def caught(self) -> bool:
        return self.delay <= self.trial.deadline


def outcomes(run: Run, trials: list[Trial], recovery: bool = True) -> list[Outcome]:
    """Return the monitor's outcome of each trial. With no ``recovery``, each ends when caught."""
    judge = partial(follow, start=run.start, recovery=recovery)
    return list(branches(run, trials, partial(replay, run.config), judge))


def follow(trial: Trial, reports: Iterator[Report], start: float, recovery: bool) -> Outcome:
    """Judge the reports from before a fault's onset until the robot has recovered."""
    outcome, duration = Outcome(trial), trial.fault.duration
    well_since = duration
    for report in reports:
        time = report.stamp - start - trial.fault.start
        state = next(c.state for c in report.channels if c.name == trial.channel)
        well = report.state == state == State.OK
        if time <= 0.0:
            outcome.counts = well
            continue
        if not outcome.counts:
            break
        if time <= trial.deadline:
            outcome.at_deadline = f"{trial.channel} {state.name}; {report.message}"
        if time <= duration and min(state, report.state) > State.OK:
            outcome.delay = min(outcome.delay, time)
        if not recovery and (outcome.caught or time > trial.deadline):
            break
        for channel in report.channels:
            if channel.state is State.FAILED and channel.name != trial.channel:
                outcome.innocent.setdefault(channel.name, f"at +{time:.1f} s: {channel.detail}")
        if not well:
            well_since = max(duration, time)
        if time > well_since + _SETTLED:
            outcome.recovery = well_since - duration
            break
        if well_since > duration + RECOVERY:
            outcome.recovery, outcome.at_end = math.inf, report.message
            break
    return outcome


def main(options: Namespace) -> None:
    names, lines, everything = chosen(RUNS, options), [], []

    def rows() -> Iterator[list[object]]:
        for name, results in zip(names, each(_try, names, options), strict=True):
            everything.extend(results)
            for fault in FAULTS:
                if some := [outcome for outcome in results if outcome.trial.name == fault]:
                    yield [name, fault, *_cells(some)]
                    lines.extend(f"{name}, {o.trial}: {text}" for o in some for text in _wrongs(o))
        for fault, meaning in FAULTS.items():
            if some := [outcome for outcome in everything if outcome.trial.name == fault]:
                yield ["**all**", meaning, *_cells(some)]

    header = "Run", "Fault", "Deadline, s", "Not OK at onset", "Caught", "Median delay, s"
    table([*header, "Innocent FAILED", "Recovered", "Median recovery, s", "Goal met"], rows())
    details(lines, options)


def _try(name: str, options: Namespace) -> list[Outcome]:
    run = load(name, options.seed)
    return outcomes(run, draw(run, options))


def _cells(drawn: list[Outcome]) -> list[object]:
    deadlines = sorted({round(outcome.trial.deadline, 1) for outcome in drawn})
    deadline = f"{deadlines[0]:g}" + f" to {deadlines[-1]:g}" * (len(deadlines) > 1)
    counted = [outcome for outcome in drawn if outcome.counts]
    caught = sum(outcome.caught for outcome in counted)
    innocent = sum(bool(outcome.innocent) for outcome in counted)
    recoveries = [outcome.recovery for outcome in counted if outcome.recovery is not None]
    recovered = sum(map(math.isfinite, recoveries))
    enough = caught >= GOAL * len(counted) and recovered >= GOAL * len(recoveries)
    return [
        deadline,
        len(drawn) - len(counted),
        f"{caught}/{len(counted)}",
        _median([outcome.delay for outcome in counted]),
        innocent,
        f"{recovered}/{len(recoveries)}",
        _median(recoveries),
        met(bool(counted) and enough and not innocent),
    ]


def _median(seconds: list[float]) -> str:
    return f"{median(seconds):.2f}".replace("inf", "never") if seconds else ""


def _wrongs(outcome: Outcome) -> Iterator[str]:
    if outcome.counts and not outcome.caught:
        late = f"LATE ({outcome.delay:.2f} s)" if outcome.delay < math.inf else "MISSED"
        yield f"{late}; at the deadline, {outcome.at_deadline}"
    for name, text in outcome.innocent.items():
        yield f"INNOCENT {name} FAILED {text}"
    if outcome.recovery == math.inf:
        yield f"NOT RECOVERED: {outcome.at_end}"
