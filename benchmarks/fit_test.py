"""The fit test's delays beside its peers', its false-alarm rates, and its cost.

It takes three minutes of CPU. With --rare it counts false alarms down to one in a million,
which takes twenty minutes.
"""

from __future__ import annotations

import argparse
import time

import numpy as np

from benchmarks.fit_peers import FAULTS, PEERS, Detector
from benchmarks.fit_simulation import BLOCK, PAST, HealthyRun, Scanner, solve_rate
from psa_ros.modelfit import FitTest
from psa_ros.modelfit.checks import Array
from psa_ros.modelfit.thresholds import alarm_level

RATE = 1 / 36_000
BEFORE, CUT_OFF = 300, 2000
CUSUM_DEAD_TIME = 200


def threshold(detector: Detector, dead_time: int, healthy: Array) -> float:
    """Return the threshold at which a detector's false alarms come at `RATE`.

    Alarms closer than `dead_time` count as one, as they would if it were reset after each.
    """
    values = np.concatenate([detector(piece) for piece in np.array_split(healthy, 100)])
    floor = np.quantile(values, 1 - 100 * RATE)
    times = np.flatnonzero(values > floor)

    def rate_at(limit: float) -> float:
        over = times[values[times] > limit]
        return np.count_nonzero(np.diff(over, prepend=-dead_time) >= dead_time) / len(values)

    return solve_rate(rate_at, RATE, values.max(), floor)


def delay(alarms: Array) -> int:
    """Return the number of faulty samples up to the first alarm."""
    return int(alarms.argmax()) + 1 if alarms[:CUT_OFF].any() else CUT_OFF


def fit_test_delay(scanner: Scanner, bounds: Array, z: Array) -> int:
    """Return the fit test's delay, computing no more blocks than it needs."""
    for start, block in scanner.blocks(z[BEFORE - PAST :]):
        alarms = (block > bounds[..., None]).any(axis=(0, 1))
        if alarms.any():
            return min(start + delay(alarms), CUT_OFF)
    return CUT_OFF


def delays(rng: np.random.Generator, runs: int, samples: int) -> None:
    """Print mean delays. Every detector, ours too, is tuned on `samples` healthy samples."""
    healthy = rng.standard_normal((samples, 2))
    peers = [(detect, threshold(detect, dead, healthy)) for detect, dead in PEERS.values()]
    run = HealthyRun(2, samples, 6 * RATE, rng)
    level = solve_rate(lambda level: run.alarms(level) / run.samples, RATE, RATE, 6 * RATE)
    scanner = Scanner(2)
    bounds = scanner.bounds(level)
    print("| Fault | FitTest |", " | ".join(PEERS), "| Told CUSUM |")
    print("|---" * (len(PEERS) + 3) + "|")
    table = []
    for name, fault in FAULTS.items():
        detectors = [*peers, (fault.told, threshold(fault.told, CUSUM_DEAD_TIME, healthy))]
        results = []
        for _ in range(runs):
            z = fault.draw(rng, BEFORE, CUT_OFF + BLOCK)
            others = [delay(detect(z)[BEFORE:] > limit) for detect, limit in detectors]
            results.append([fit_test_delay(scanner, bounds, z), *others])
        table.append(np.mean(results, axis=0))
        print(f"| {name} |", " | ".join(f"{mean:.1f}" for mean in table[-1]), "|", flush=True)
    means = np.exp(np.log(table).mean(axis=0))
    print(
        "| geometric mean over FitTest's |", " | ".join(f"{m:.2f}" for m in means / means[0]), "|"
    )


def false_alarms(rng: np.random.Generator, rates: list[float]) -> None:
    """Print measured over asked rates, for a test that is reset after each alarm."""
    print("| Dimension |", " | ".join(f"{rate:g}" for rate in rates), "|")
    print("|---" * (len(rates) + 1) + "|")
    for dim in (1, 2, 3, 6):
        cells = []
        # More axes cost more to simulate, and share the thresholds of three.
        for rate in rates if dim <= 3 else rates[:2]:
            level = alarm_level(dim, rate)
            run = HealthyRun(dim, int(min(400 / rate, 1e8)), level, rng)
            count = run.alarms(level)
            cells.append(f"{count / run.samples / rate:.2f} ({count} alarms)")
        cells += ["–"] * (len(rates) - len(cells))
        print(f"| {dim} |", " | ".join(cells), "|", flush=True)


def cost(rng: np.random.Generator) -> None:
    """Print the CPU time of an update, and of one small numpy call as a yardstick."""
    print("| Dimension | Update, µs | With tolerances, µs | One numpy `dot`, µs |")
    print("|---|---|---|---|")
    for dim in (1, 2, 3):
        samples = rng.standard_normal((20_000, dim))
        plain, tolerant = FitTest(dim, 1e-7), FitTest(dim, 1e-7)
        tolerant.tolerate(0.5, (0.0, 1.5), 0.7)
        times = []
        for step in (plain.update, tolerant.update, np.eye(dim).dot):
            start = time.process_time()
            for z in samples:
                step(z)
            times.append(1e6 * (time.process_time() - start) / len(samples))
        print(f"| {dim} |", " | ".join(f"{t:.1f}" for t in times), "|")


def main() -> None:
    """Print the three tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rare", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    delays(rng, runs=1000, samples=10_000_000)
    print()
    false_alarms(rng, [1e-2, 1e-3, 1e-4, 1e-5, 1e-6][: 5 if args.rare else 3])
    print()
    cost(rng)


if __name__ == "__main__":
    main()
