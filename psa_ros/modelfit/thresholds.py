"""Thresholds of the fit test's cells, from their small-sample laws and a false-alarm rate."""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from psa_ros.modelfit.checks import Array
from psa_ros.modelfit.windows import BIAS, CORRELATION, SIZE, SPREAD, WINDOWS, Cells

# Overlapping cells alarm together, so their probabilities add up to more than the alarm rate, by
# these factors. A row for each of 1, 2, and 3 or more axes; benchmarks/fit_levels.py prints them.
RATES = (3e-2, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6)
FACTORS = (
    (9.32, 7.20, 4.69, 3.53, 3.18, 2.69),
    (8.97, 6.26, 4.26, 3.34, 3.26, 2.86),
    (8.74, 5.86, 4.25, 3.26, 2.78, 2.37),
)
# From here down the factor is 1. That is the union bound, which can only be too quiet.
UNION_BOUND_RATE = 1e-8


class Thresholds:
    """Each cell's limit on 2ND, such that under N(0, I) their probabilities add up to `level`."""

    def __init__(self, cells: Cells, level: float) -> None:
        self._cells = cells
        self.shares = _shares(cells)
        self.limits = _limits(cells, self.shares, level)

    def p_value(self, row: int, column: int, ratio: float) -> float:
        """Return the level at which a cell, now at `ratio` times its limit, would just alarm."""
        share = float(self.shares[row, column])
        distance = ratio * float(self.limits[row, column])
        return min(_tail(self._cells, row, column, distance) / share, 1.0) if share else 1.0


def _shares(cells: Cells) -> Array:
    """Return each cell's share of the false alarms. They sum to 1.

    Delays hardly depend on the shares. Most go to the pooled rows, which see the usual faults.
    """
    rows = np.r_[1.0, 0.5, 0.5, 0.5, np.full(2 * cells.probe_rows, 0.1 / max(cells.probe_rows, 1))]
    share = rows[:, None] * (cells.freedom > 0)
    share[CORRELATION, WINDOWS < 6] = 0
    share[SIZE, 0] = 0  # For one sample this is the bias test again.
    share[SPREAD:, WINDOWS < 3] = 0
    return np.asarray(share / share.sum())


def _limits(cells: Cells, share: Array, level: float) -> Array:
    """Return the 2ND that each cell exceeds with probability `level` × `share`, or infinity."""
    used = share > 0
    p, half = np.where(used, level * share, 0.01), np.where(used, cells.freedom, 2) / 2
    up = cells.upward
    q = np.empty_like(p)
    q[up], q[~up] = special.gammainccinv(half[up], p[up]), special.gammaincinv(half[~up], p[~up])
    q /= half
    limit = 2 * half * (q - 1 - np.log(q))
    limit[BIAS] = cells.dim * q[BIAS]
    # Older scipy's betaincinv fails far in the tail, which is near enough exp(−ND) to iterate on.
    pairs, wanted = half[CORRELATION], p[CORRELATION]
    limit[CORRELATION] = -2 * np.log(wanted)
    for _ in range(8):
        tail = special.betainc(pairs, 0.5, np.exp(-limit[CORRELATION] / (2 * pairs)))
        limit[CORRELATION] += 2 * np.log(tail / wanted)
    return np.where(used, limit, np.inf)


def _tail(cells: Cells, row: int, column: int, distance: float) -> float:
    """Return the probability that one cell's 2ND exceeds `distance`: the inverse of `_limits`."""
    freedom = float(cells.freedom[row, column])
    if distance < 1e-6:
        return 1.0
    if row == BIAS:
        return float(special.chdtrc(freedom, distance))
    if row == CORRELATION:
        return float(special.betainc(freedom / 2, 0.5, math.exp(-distance / freedom)))
    # Newton's method for q − 1 − log q = excess, in log q, from the far side of the root.
    excess, up = distance / freedom, cells.upward[row]
    root = math.sqrt(2 * excess)
    x = math.log1p(excess + root) if up else -excess - root
    for _ in range(5):
        x -= (math.expm1(x) - x - excess) / math.expm1(x)
    return float((special.chdtrc if up else special.chdtr)(freedom, freedom * math.exp(x)))


def alarm_level(dim: int, false_alarm_rate: float) -> float:
    """Return the p-value below which a fresh test alarms once in 1 / rate samples.

    A rate above the table's is lowered to it.
    """
    rate = min(false_alarm_rate, RATES[0])
    factors = [*FACTORS[min(dim, len(FACTORS)) - 1], 1.0]
    depths = -np.log([*RATES, UNION_BOUND_RATE])
    return rate * math.exp(np.interp(-math.log(rate), depths, np.log(factors)))
