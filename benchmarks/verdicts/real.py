"""Victoria Park's own faults: GPS jumps and outages are flagged, and the wheels are not failed."""

from argparse import Namespace

import numpy as np

from benchmarks.verdicts.output import chosen, details, met, table
from benchmarks.verdicts.runs import load
from benchmarks.verdicts.scenarios import silence_deadline
from benchmarks.verdicts.timeline import QUIET, Timeline
from psa_ros.monitor.report import State

JUMPS = {241.9: 5, 452.7: 6, 836.5: 8, 1223.3: 135, 1299.6: 10, 1311.6: 5}
"""Seconds into the recording, and metres. Model-labelled, by a threshold on the step."""
_LABEL_SLACK = 0.3


def main(options: Namespace) -> None:
    for name in chosen(["victoria_park"], options):
        _judge(name, options)


def _judge(name: str, options: Namespace) -> None:
    run = load(name)
    timeline = Timeline.of(run)
    (gps,), (wheels,) = run.giving("x"), run.giving("vx")

    def flagged(start: float, end: float) -> bool:
        return bool((timeline.between(gps, start, end) > State.OK).any())

    rows = []
    for time, size in JUMPS.items():
        start, end = time - _LABEL_SLACK, time + 1.0
        result = "flagged within 1 s" if flagged(start, end) else "missed"
        if flagged(start - _LABEL_SLACK, start):
            result = "in alarm already"
        rows.append([f"GPS jump of {size} m at {time} s", result, met(flagged(start, end))])

    (fixes,) = run.series(gps)
    deadline = silence_deadline(run, gps)
    outages = [(t, gap) for t, gap in zip(fixes, np.diff(fixes), strict=False) if gap > deadline]
    missed = [(t, gap) for t, gap in outages if not flagged(t + deadline - 0.1, t + deadline)]
    result = f"{len(outages) - len(missed)} of {len(outages)} flagged by then"
    rows.append([f"GPS outages over {deadline:.1f} s", result, met(not missed)])

    # A channel that is always in alarm would flag everything above.
    calm = np.ones(len(timeline.times), dtype=bool)
    for time, length in [*outages, *((time, 0.0) for time in JUMPS)]:
        calm &= (timeline.times < time) | (timeline.times > time + length + QUIET)
    share = np.mean(timeline.states[gps][calm] > State.OK)
    rows.append([f"GPS in alarm over {QUIET:g} s after any of these", f"{share:.1%}", ""])

    failures = timeline.alarms(State.FAILED, [wheels])
    rows.append(["Wheels FAILED", f"{failures} times", met(not failures)])
    for subject, states in timeline.states.items():
        shares = ", ".join(f"{state.name} {np.mean(states == state):.1%}" for state in State)
        rows.append([f"Time in each state: {subject}", shares, ""])
    table([name, "Result", "Goal met"], rows)
    details(
        [f"missed the outage of {gap:.1f} s at {time:.1f} s" for time, gap in missed]
        + [str(change) for change in timeline.changes if change.subject == wheels],
        options,
    )
