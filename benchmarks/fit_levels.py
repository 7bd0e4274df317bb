"""Regenerates `FACTORS` in psa_ros/modelfit/thresholds.py. Takes about four minutes."""

from __future__ import annotations

import numpy as np

from benchmarks.fit_simulation import HealthyRun, solve_rate
from psa_ros.modelfit.thresholds import RATES


def factor(dim: int, rate: float, rng: np.random.Generator) -> float:
    """Return level / rate for the level at which a simulated test alarms at `rate`."""
    loosest = rate * (20 if rate > 2e-4 else 4)
    run = HealthyRun(dim, int(min(1500 / rate, 2e7)), loosest, rng)
    return solve_rate(lambda level: run.alarms(level) / run.samples, rate, rate, loosest) / rate


def main() -> None:
    """Print a row of factors for each dimension."""
    print("| Dimension |", " | ".join(f"{rate:g}" for rate in RATES), "|")
    print("|---" * (len(RATES) + 1) + "|")
    for dim in (1, 2, 3):
        rng = np.random.default_rng([1, dim])
        factors = [factor(dim, rate, rng) for rate in RATES[:-1]]
        # The rarest rate has too few alarms to count. It follows the trend of the three before.
        depth = np.log(-np.log(RATES))
        trend = np.polyfit(depth[-4:-1], np.log(factors[-3:]), 1)
        factors.append(float(np.exp(np.polyval(trend, depth[-1]))))
        print(f"| {dim} |", " | ".join(f"{value:.2f}" for value in factors), "|", flush=True)


if __name__ == "__main__":
    main()
