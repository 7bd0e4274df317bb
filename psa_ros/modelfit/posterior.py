"""Kulhavý's approximate posterior, p₀(θ) exp(−N D(h̄, θ)), and the statistic that anchors it."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from psa_ros.modelfit.checks import Array, finite, logs, numbers, probabilities, within
from psa_ros.modelfit.distance import LogDensity, log_densities


class GridStatistic:
    """h_i = log s(θ_i) − log s(θ_i+1) on a grid of parameters, and its mean over the data.

    With it the approximate posterior has the exact one's profile on the grid. The data are not
    kept. The object is itself the `statistic` of a `LeastDistance`.
    """

    def __init__(self, log_density: LogDensity, grid: ArrayLike) -> None:
        self.log_density, self.grid = log_density, numbers("grid", grid)
        if len(self.grid) < 2:
            raise ValueError("grid must hold at least two parameters")
        self.count = 0
        self._sum = np.zeros(len(self.grid) - 1)

    def __call__(self, points: Array) -> Array:
        """Return h at m points, (m, grid − 1)."""
        values = numbers("log_density", log_densities(self.log_density, points, self.grid))
        return -np.diff(values, axis=0).T

    def update(self, points: ArrayLike) -> None:
        """Add samples, (m,) or (m, k)."""
        h = self(numbers("points", points))
        self._sum += h.sum(axis=0)
        self.count += len(h)

    @property
    def mean(self) -> Array:
        """h̄."""
        if not self.count:
            raise ValueError("the statistic has no samples")
        return self._sum / self.count

    @property
    def log_likelihood(self) -> Array:
        """The exact log likelihood on the grid, less that of its first parameter."""
        return np.append(0.0, -self._sum.cumsum())


def approximate_posterior(
    distances: ArrayLike, count: float, log_prior: ArrayLike | None = None
) -> Array:
    """Return the probability of each parameter, from its distance after `count` samples."""
    within("count", count, 0, math.inf, closed=True)
    exponents = -count * finite("distances", distances, None)
    if log_prior is not None:
        prior = logs("log_prior", log_prior)
        if prior.shape != exponents.shape:
            raise ValueError(f"log_prior must have shape {exponents.shape}, not {prior.shape}")
        exponents += prior
    return np.asarray(softmax(exponents))


def posterior_interval(
    parameters: ArrayLike, posterior: ArrayLike, level: float = 0.95
) -> tuple[float, float]:
    """Return the central interval of a scalar parameter, from its probabilities on a fine grid."""
    values = finite("parameters", parameters, None)
    order = values.argsort()
    masses = probabilities("posterior", posterior, len(values))[order]
    tail = (1 - within("level", level, 0, 1)) / 2
    low, high = np.interp([tail, 1 - tail], masses.cumsum() - masses / 2, values[order])
    return float(low), float(high)
