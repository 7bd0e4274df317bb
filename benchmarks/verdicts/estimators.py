"""robot_localization's own output: the healthy runs pass, and the one that climbs is named."""

from argparse import Namespace

import numpy as np

from benchmarks.verdicts import healthy
from benchmarks.verdicts.output import chosen, details, met, table
from benchmarks.verdicts.runs import load
from benchmarks.verdicts.timeline import ROBOT, Timeline
from psa_ros.monitor.report import State

HEALTHY = ("ekf_husky", "ekf_husky_gnss", "ekf_warthog_grass_zero_cov")
DIVERGING = ("ekf_husky_3d_gravity_bug",)


def main(options: Namespace) -> None:
    healthy.report([(name, "") for name in chosen(HEALTHY, options)], options)
    for name in chosen(DIVERGING, options):
        _diverging(name, options)


def _diverging(name: str, options: Namespace) -> None:
    run = load(name)
    timeline = Timeline.of(run)
    (culprit,) = (n for n, c in run.config.channels.items() if c.role == "estimator")
    failed = (timeline.states[ROBOT] == State.FAILED) & (timeline.states[culprit] == State.FAILED)
    innocent = [c for c in timeline.channels if c != culprit and timeline.alarms(State.FAILED, [c])]
    row, named = ["never", "", "", ""], False
    if failed.any():
        first = int(failed.argmax())
        time, suspects = timeline.times[first], timeline.suspects[first]
        height = np.interp(time, *run.series(culprit, "z"))
        row = [f"{time:.1f} s", f"{height:.1f} m", ", ".join(suspects)]
        row.append(f"{failed[first:].mean():.1%}")
        named = suspects[:1] == (culprit,)
    header = "Recording", "FAILED at", "Height then", "Suspects", "FAILED from then on"
    table(
        [*header, "Sensors FAILED", "Goal met"],
        [[name, *row, ", ".join(innocent) or "none", met(named and not innocent)]],
    )
    details(map(str, timeline.changes), options)
