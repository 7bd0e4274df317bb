"""Healthy recordings: never FAILED, and after learning OK at least 95% of the time."""

from argparse import Namespace
from dataclasses import replace

import numpy as np

from benchmarks.verdicts.output import chosen, details, each, met, table
from benchmarks.verdicts.runs import load
from benchmarks.verdicts.timeline import ROBOT, Timeline
from psa_ros.monitor.report import State

RECORDINGS = ("husky_parking_lot", "warthog_grass", "borealtc_ice", "wifibot2", "plaza2")
OTHER_FILTERS = {"husky_parking_lot": ("ukf", "particle")}
GOAL = 0.95


def main(options: Namespace) -> None:
    cases = [
        (name, kind)
        for name in chosen(RECORDINGS, options)
        for kind in ("", *OTHER_FILTERS.get(name, ()))
    ]
    report(cases, options)


def report(cases: list[tuple[str, str]], options: Namespace) -> None:
    """Print the table for recordings, each with a filter type or "" for the default."""
    results = list(each(_judge, cases, options))
    header = "Recording", "Learned at", "Robot FAILED", "Robot OK", "Free of alarm", "Alarms"
    table([*header, "Goal met"], (row for row, _ in results))
    details((line for _, lines in results for line in lines), options)


def _judge(case: tuple[str, str], options: Namespace) -> tuple[list[object], list[str]]:
    name, kind = case
    run = load(name)
    if kind:
        run.config = replace(run.config, filter=replace(run.config.filter, type=kind))
        name = f"{name}, {kind}"
    timeline = Timeline.of(run)
    lone = len(timeline.channels) == 1
    failed = np.sum(timeline.states[ROBOT] == State.FAILED) / run.config.rate
    right = np.mean(timeline.between(ROBOT, run.learned) == (State.UNKNOWN if lone else State.OK))
    quiet = {c: np.mean(timeline.between(c, run.learned) <= State.OK) for c in timeline.channels}
    row = [
        name,
        f"{run.learned:.0f} s",
        f"{failed:.2f} s" if failed else "never",
        f"{right:.1%}" + " UNKNOWN, as a lone sensor" * lone,
        ", ".join(f"{channel} {share:.1%}" for channel, share in quiet.items()),
        timeline.alarms(State.DEGRADED),
        met(not failed and min(right, *quiet.values()) >= GOAL),
    ]
    return row, [f"{name}, {change}" for change in timeline.changes]
