"""The K-L distances behind the fit test.

A cell is one statistic of z over one window. Arrays of cells have a row for each statistic and a
column for each window. The rows are:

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
from itertools import combinations, pairwise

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
        # Beyond eight axes only neighbours are paired, or the work would grow as dim⁴.
        planes = combinations(axes, 2) if dim <= 8 else pairwise(axes)
        diagonals = [(a + sign * b) / math.sqrt(2) for a, b in planes for sign in (1, -1)]
        self.probes = np.array([*axes, *diagonals])
        # With one axis the pooled rows already are the probe's.
        self.probe_rows = len(self.probes) if dim > 1 else 0
        k, n = self.probe_rows, WINDOWS
        self.upward = np.array([True, True, True, False] + [True] * k + [False] * k)
        # Von Neumann's ratio has the variance of a correlation of this many independent pairs,
        # and lighter tails.
        pairs = (dim * (n - 1) + 2) * (n - 1) / np.maximum(n - 2, 1)
        self.freedom = np.array(
            [0 * n + dim, np.maximum(pairs - 1, 0), n * dim, (n - 1) * dim] + [n - 1] * (2 * k)
        )


class Distances:
    """The least distance of every cell from a set of tolerated models.

    The set: normal AR(1) noise whose mean is at most `bias` long, whose deviation is within
    `scale` in every direction, and whose lag-1 correlation is within ±`correlation`. Correlated
    samples count as fewer independent ones. For simulation, `batch` repeats each window's column.

    Numpy's overhead is nearly all the cost, so every array and view is made once, here.

    Attributes:
        moments: The input, to be filled before each call. Its rows are the means of z along each
            probe, the means of their squares, and the sum of |z[t] − z[t−1]|² inside the window
            over its length.
        counts: What turns the result of a call into 2ND.
    """

    def __init__(
        self,
        cells: Cells,
        bias: float = 0.0,
        scale: tuple[float, float] = (1.0, 1.0),
        correlation: float = 0.0,
        batch: int = 1,
    ) -> None:
        self.bias = within("tolerated_bias", bias, 0, math.inf, closed=True)
        self.correlation = within("tolerated_correlation", correlation, 0, 1, closed=True)
        low, high = finite("tolerated_scale", scale, 2)
        if not (0 <= low <= high and 1e-6 <= high <= 1e9):
            raise ValueError(f"tolerated_scale must rise from 0 or more to 1e-6..1e9, not {scale}")
        self._arguments = (cells, bias, scale, correlation, batch)
        n, up = WINDOWS, cells.upward[:, None]
        inflation = np.array([variance_inflation(length, correlation) for length in n.tolist()])
        self.counts: Array = (up | (low > 0)) * cells.freedom / inflation
        self.counts[BIAS] = n / (inflation * high**2)
        self.counts[CORRELATION] = 2 * cells.freedom[CORRELATION]

        # The work array is the cells, then the variance that the correlation is divided by.
        expected = np.where(up, high**2 * (n - 1), low**2 * (n - inflation)) / n
        expected[SIZE] = high**2
        normaliser = np.vstack([1 / np.maximum(expected, LEAST_VARIANCE), np.ones(len(n))])
        normaliser[BIAS], normaliser[CORRELATION] = 1.0, MOST_CORRELATION * (n > 2)
        floor = np.r_[0.0, -np.inf, np.where(cells.upward, 1.0, LEAST_VARIANCE)[SIZE:]]
        floor = np.append(floor, LEAST_VARIANCE)
        ceiling = np.r_[np.where(cells.upward, np.inf, 1.0), np.inf]
        self._normaliser = np.repeat(normaliser, batch, axis=1)
        work = self._work = np.empty_like(self._normaliser)
        ones = np.ones_like(work)
        self._floor, self._ceiling = floor[:, None] * ones, ceiling[:, None] * ones
        self._mix = _mix(cells)
        self.moments = np.zeros((self._mix.shape[1], work.shape[1]))
        self._means = self.moments[: len(cells.probes)]
        self._rows = (work[BIAS], work[CORRELATION], work[SIZE], work[SPREAD], work[-1])
        self._scales = (work[SIZE:-1], np.empty_like(work[SIZE:-1]), ones[SIZE:-1])
        self._cells = work[:-1]
        self._constants = [c * ones[0] for c in (0, bias, math.atanh(correlation), 1 / cells.dim)]

    def __reduce__(self) -> tuple[type[Distances], tuple[object, ...]]:
        # A plain copy would part the views from their arrays.
        return Distances, self._arguments

    def __call__(self) -> Array:
        """Return the cells. The next call overwrites them, and this one `moments`."""
        work = self._work
        bias, r, size, spread, variance = self._rows
        zero, tolerated_bias, tolerated_angle, per_axis = self._constants
        np.square(self._means, self._means)
        self._mix.dot(self.moments, work)
        if self.bias:
            np.sqrt(bias, bias)
            bias -= tolerated_bias
            np.maximum(bias, zero, out=bias)
            bias *= bias
            np.multiply(bias, per_axis, size)
            size += spread
        work *= self._normaliser
        np.maximum(work, self._floor, out=work)
        np.minimum(work, self._ceiling, out=work)

        # ½ log[(1 − 2ρr + ρ²) / (1 − r²)] = log cosh(atanh r − atanh ρ)
        r /= variance
        np.arctanh(r, r)
        if self.correlation:
            np.abs(r, r)
            r -= tolerated_angle
            np.maximum(r, zero, out=r)
        np.log(np.cosh(r, r), r)

        q, log_q, one = self._scales
        np.log(q, log_q)
        q -= one
        q -= log_q
        return self._cells


def _mix(cells: Cells) -> Array:
    """Return the matrix from `moments`, with the means squared, to the work array."""
    each = np.eye(len(cells.probes))
    axes = each[: cells.dim].sum(axis=0)
    bias, size = np.r_[axes, 0 * axes, 0], np.r_[0 * axes, axes, 0] / cells.dim
    spread = size - bias / cells.dim
    lagged = spread - np.r_[0 * bias[1:], 0.5 / cells.dim]
    variances = np.column_stack([-each, each, 0 * axes])[: cells.probe_rows]
    # Rounding in a variance grows with the mean square, and must not pass for correlation.
    return np.vstack([bias, lagged, size, spread, variances, variances, spread + 1e-12 * size])
