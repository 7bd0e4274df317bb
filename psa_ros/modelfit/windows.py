"""The K-L distances behind the fit test, for one instant or for a whole simulated run.

A cell is one statistic of z over one window. Arrays of cells have a row for each statistic and a
column for each window, with any batch axes in front. The rows are:

    BIAS         the mean
    CORRELATION  the lag-1 correlation about that mean, pooled over the axes
    SIZE         too large a mean square, pooled over the axes
    SPREAD       too small a variance, pooled over the axes
    the rest     too large, then too small, a variance along each probe direction

The probes are the axes and their diagonals, which between them fix the covariance. They see what
its determinant would, with exact small-sample laws and no factorisation for each window.
"""

from __future__ import annotations

import math
from itertools import combinations

import numpy as np

from psa_ros.modelfit.checks import Array, finite, within
from psa_ros.modelfit.location import variance_inflation

WINDOWS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256])
BIAS, CORRELATION, SIZE, SPREAD = range(4)
# A frozen z is infinitely far from the model. These keep it finite, and a matter of scale.
LEAST_VARIANCE = 1e-12
MOST_CORRELATION = 0.9999


class Cells:
    """The statistics for `dim` axes, and the degrees of freedom of each one's law."""

    def __init__(self, dim: int) -> None:
        self.dim = dim
        axes = np.eye(dim)
        diagonals = [(a + s * b) / math.sqrt(2) for a, b in combinations(axes, 2) for s in (1, -1)]
        self.probes = np.array([*axes, *diagonals])
        # With one axis the pooled rows already are the probe's.
        self.probe_rows = len(self.probes) if dim > 1 else 0
        k, n = self.probe_rows, WINDOWS
        self.upward = np.array([True, True, True, False] + [True] * k + [False] * k)
        # Von Neumann's ratio, scaled to ±1, has the variance of a correlation of this many pairs.
        self.reach = np.cos(np.pi / np.maximum(n, 3))
        pairs = self.reach**2 * (dim * (n - 1) + 2) * (n - 1) / np.maximum(n - 2, 1)
        self.freedom = np.array(
            [0 * n + dim, np.maximum(pairs - 1, 0), n * dim, (n - 1) * dim] + [n - 1] * (2 * k)
        )


class Distances:
    """Twice the least distance of every cell from a set of tolerated models, a degree of freedom.

    The set: normal AR(1) noise whose mean is at most `bias` long, whose deviation is within
    `scale` in every direction, and whose lag-1 correlation is within ±`correlation`. Correlated
    samples count as fewer independent ones.
    """

    def __init__(
        self, cells: Cells, bias: float, scale: tuple[float, float], correlation: float
    ) -> None:
        self.bias = within("tolerated_bias", bias, 0, math.inf, closed=True)
        self.correlation = within("tolerated_correlation", correlation, 0, 1, closed=True)
        low, high = finite("tolerated_scale", scale, 2)
        if not 0 <= low <= high or high == 0:
            raise ValueError(f"tolerated_scale must be a range (low >= 0, high > 0), not {scale}")
        n, dim = WINDOWS, cells.dim
        inflation = np.array([variance_inflation(length, correlation) for length in n])
        up = cells.upward[:, None]
        expected = np.where(up, high**2 * (n - 1), low**2 * (n - inflation)) / n
        expected[SIZE] = high**2
        seen = (cells.freedom > 0) & (up | (low > 0))
        self._normaliser = (1 / np.maximum(expected, LEAST_VARIANCE))[SIZE:]
        self._floor = (np.where(up, 1.0, LEAST_VARIANCE) + 0 * n)[SIZE:]
        self._ceiling = (np.where(up, np.inf, 1.0) + 0 * n)[SIZE:]
        self._reach = cells.reach
        self._step_gain = (n - 1) / (2 * n * dim)
        self._probes, self._dim = len(cells.probes), dim
        self._mix = _mix(cells)
        # What turns the result of a call into 2ND.
        self.counts: Array = seen * cells.freedom / inflation
        self.counts[BIAS] = n / (inflation * high**2)
        self.counts[CORRELATION] = cells.freedom[CORRELATION]

    def __call__(self, moments: Array, steps: Array) -> Array:
        """Return the cells' distances, overwriting `moments`.

        Args:
            moments: (..., 2 probes, windows) means of z along each probe, then of their squares.
            steps: (..., windows) means of |z[t] − z[t−1]|² within each window.
        """
        means = moments[..., : self._probes, :]
        means *= means
        out: Array = self._mix @ moments
        if self.bias:
            excess = np.maximum(np.sqrt(out[..., BIAS, :]) - self.bias, 0.0) ** 2
            out[..., BIAS, :] = excess
            out[..., SIZE, :] = out[..., SPREAD, :] + excess / self._dim

        spread = out[..., SPREAD, :]
        # Rounding in the variance grows with the mean square, and must not pass for correlation.
        r = np.abs(spread - steps * self._step_gain)
        r /= (spread + out[..., CORRELATION, :] + LEAST_VARIANCE) * self._reach
        np.minimum(r, MOST_CORRELATION, out=r)
        unexplained = 1.0 - r * r
        if self.correlation:
            beyond = np.maximum(r - self.correlation, 0.0)
            out[..., CORRELATION, :] = np.log1p(beyond * beyond / unexplained)
        else:
            out[..., CORRELATION, :] = -np.log(unexplained)

        q = out[..., SIZE:, :]
        q *= self._normaliser
        np.maximum(q, self._floor, out=q)
        np.minimum(q, self._ceiling, out=q)
        q -= np.log(q) + 1.0
        return out


def _mix(cells: Cells) -> Array:
    """Return the matrix from squared means and mean squares to each row's statistic."""
    each = np.eye(len(cells.probes))
    axes = each[: cells.dim].sum(axis=0)
    size = np.r_[0 * axes, axes] / cells.dim
    variances = np.hstack([-each, each])[: cells.probe_rows]
    spread = np.r_[-axes, axes] / cells.dim
    return np.vstack([np.r_[axes, 0 * axes], 1e-12 * size, size, spread, variances, variances])
