"""Does the monitor know when a map localizer is lost? From discovery to the robot's state."""

import math
from collections import defaultdict

import numpy as np

from benchmarks import localizer_peers as peers
from benchmarks import localizer_runs as runs
from psa_ros.monitor.report import State
from psa_ros.monitor.scan.planar import between
from psa_ros.sim.messages import seconds

CASES = 25
"""Spliced cases of each kind in each group of buildings."""
_SETTLING = 2.0
_KINDS = {
    "kidnapped": "Kidnapped",
    "near": "Started 1.5 to 3 m off",
    "elsewhere": "Started elsewhere in the building",
}


def labels(run):
    """For each scan, whether the localizer is lost, and whether the scan is judged at all."""
    times = np.array([seconds(moment.scan) for moment in run.moments])
    pairs = zip(run.truth, run.moments, strict=True)
    errors = np.array([between(true, moment.believed) for true, moment in pairs])
    distance, angle = np.hypot(errors[:, 0], errors[:, 1]), np.abs(errors[:, 2])
    lost = (distance > 1.0) | (angle > math.radians(30))
    healthy = (distance < 0.5) & (angle < math.radians(15))
    changes = times[np.diff(lost, prepend=not lost[0])]
    settled = times - changes[changes.searchsorted(times, "right") - 1] >= _SETTLING
    return times, lost, (lost | healthy) & settled


def scan_by_scan(recorded):
    truth, ours, others = [], [], defaultdict(list)
    for run in recorded:
        times, lost, judged = labels(run)
        cycles, states = runs.verdicts(run.config, run.events)
        judged &= times <= cycles[-1]
        truth += lost[judged].tolist()
        ours += (states[cycles.searchsorted(times[judged])] == State.FAILED).tolist()
        for name, values in peers.statistics(run).items():
            others[name] += np.array(values)[judged].tolist()
    lost = np.array(truth)
    alarms = {"psa_ros, default settings": np.array(ours)}
    alarms |= {f"{name}, tuned": peers.tuned(values, lost) for name, values in others.items()}
    print(f"Real AMCL, {len(recorded)} runs: {lost.sum()} lost and {(~lost).sum()} healthy scans\n")
    print("| Detector | Balanced accuracy | Missed | False |\n|---|---|---|---|")
    for name, alarm in alarms.items():
        accuracy = (alarm[lost].mean() + (~alarm[~lost]).mean()) / 2
        print(f"| {name} | {accuracy:.2%} | {(lost & ~alarm).sum()} | {(alarm & ~lost).sum()} |")


def healthy_runs(groups):
    print("\nSeconds FAILED (and DEGRADED) on healthy runs\n")
    print("| Buildings | Seconds | As it is | Crowd, 40% | Furniture, 10% | Both |")
    print("|---|---|---|---|---|---|")
    for name, group in groups.items():
        cells = []
        for people, furniture in ((0.0, 0.0), (0.4, 0.0), (0.0, 0.1), (0.4, 0.1)):
            states = np.concatenate(
                [runs.verdicts(r.config, runs.disturbed(r, people, furniture))[1] for r in group]
            )
            spent = np.bincount(states.astype(int), minlength=4) / group[0].config.rate
            cells.append(f"{spent[State.FAILED]:.1f} ({spent[State.DEGRADED]:.1f})")
        print(f"| {name} | {spent.sum():.0f} | {' | '.join(cells)} |")


def one_case(run, kind, parked, rng):
    """Seconds to FAILED, and from being found to OK for good; infinite if never."""
    events, lost, found = runs.spliced(run, kind, parked, rng)
    cycles, states = runs.verdicts(runs.discovered(events), events)
    failed = cycles[states == State.FAILED]
    delay = failed[0] - lost if len(failed) and lost <= failed[0] < found else math.inf
    unsettled = cycles[states != State.OK]
    return delay, unsettled[-1] - found if states[-1] == State.OK else math.inf


def spliced_cases(groups):
    print(f"\nFAILED within 2 s, of {CASES} cases each; then times over all groups\n")
    print(f"| Case | {' | '.join(groups)} | All | Median delay | OK within 4 s | Median to OK |")
    print("|---" * (len(groups) + 5) + "|")
    rng = np.random.default_rng(0)
    for kind, title in _KINDS.items():
        for parked in (False, True):
            results = np.array(
                [
                    [one_case(group[i % len(group)], kind, parked, rng) for i in range(CASES)]
                    for group in groups.values()
                ]
            )
            delays, caught = results[..., 0], results[..., 0] <= 2.0
            back = results[..., 1][caught]
            counts = " | ".join(map(str, caught.sum(axis=1)))
            print(
                f"| {title}, {'parked' if parked else 'driving'} | {counts} | {caught.mean():.1%} "
                f"| {np.median(delays):.2f} s | {np.isfinite(back).mean():.1%} "
                f"| {np.median(back):.2f} s |"
            )


def main():
    recorded = [runs.recorded(path) for path in sorted(runs.DATA.glob("estimators/amcl_*"))]
    groups = defaultdict(list)
    for run in recorded:
        if "healthy" in run.name:
            groups[run.name.split("_")[1]].append(run)
    groups["generated"] = [runs.generated(seed) for seed in range(3)]
    if recorded:
        scan_by_scan(recorded)
    else:
        print(f"No recordings in {runs.DATA}: only generated buildings are measured.")
    healthy_runs(groups)
    spliced_cases(groups)


if __name__ == "__main__":
    main()
