"""Recursive statistics of linear normal regression, y = θᵀz + N(0, σ²) (Kulhavý).

The second moments of (z, y) give the conditional inaccuracy of every θ and σ²:
K = ½ log 2πσ² + [V + (θ − θ̄)ᵀ C (θ − θ̄)] / 2σ². They add across data sets.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from psa_ros.modelfit.checks import Array, covariance_matrix, finite, probabilities, whole, within

_BATCH = 64
_LEAST_VARIANCE = 1e-30


@dataclass(frozen=True)
class RegressionFit:
    """Coefficients θ, their posterior covariance, and the noise variance σ²."""

    coefficients: Array
    covariance: Array
    variance: float


class RegressionStatistics:
    """Sums over samples of `size` regressors and one output. A weight counts as that many samples.

    `a + b` is the statistic of both data sets. `count` is the total weight.
    """

    def __init__(self, size: int) -> None:
        self.size = whole("size", size)
        self.count = 0.0
        self._sums = np.zeros((size + 1, size + 1))
        self._pending: list[tuple[float, ...]] = []

    def update(self, regressors: Sequence[float] | Array, y: float, weight: float = 1.0) -> None:
        """Add one sample. Samples are summed in batches, as a numpy call for each is slow."""
        if len(regressors) != self.size or not math.isfinite(sum(regressors)):
            raise ValueError(f"regressors must be {self.size} finite numbers")
        if not math.isfinite(y):
            raise ValueError("y must be finite")
        self.count += within("weight", weight, 0, math.inf, closed=True)
        self._pending.append((*regressors, y, weight))
        if len(self._pending) == _BATCH:
            self._flush()

    def add(self, regressors: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> None:
        """Add n samples: regressors (n, size), y (n,) and weights (n,)."""
        z = finite("regressors", regressors, None, self.size)
        rows = np.column_stack([z, finite("y", y, len(z))])
        w = np.ones(len(z)) if weights is None else finite("weights", weights, len(z))
        probabilities("weights", w, len(z))
        self._sums += (rows.T * w) @ rows
        self.count += float(w.sum())

    def __add__(self, other: RegressionStatistics) -> RegressionStatistics:
        if other.size != self.size:
            raise ValueError(f"other must have {self.size} regressors, not {other.size}")
        return self._of(self._flush() + other._flush(), self.count + other.count)

    def select(self, columns: Sequence[int]) -> RegressionStatistics:
        """Return the statistic of some of the regressors, as if the rest had never been given."""
        if not len(columns) or not all(0 <= column < self.size for column in columns):
            raise ValueError(f"columns must be one or more indices below {self.size}")
        kept = [*columns, self.size]
        return self._of(self._flush()[np.ix_(kept, kept)], self.count)

    def fit(
        self,
        prior_mean: ArrayLike | None = None,
        prior_covariance: ArrayLike | None = None,
        *,
        variance: float | None = None,
    ) -> RegressionFit:
        """Return the least-inaccuracy fit, or with a Gaussian prior on θ the most probable one.

        The prior is given here so that merging cannot count it twice. Without one, a direction
        that the data never excited stays at `prior_mean` (zero) with a huge variance. A noise
        `variance` that is known is kept, and not estimated.
        """
        mean = np.zeros(self.size)
        if prior_mean is not None:
            mean = finite("prior_mean", prior_mean, self.size)
        sums = self._flush()
        zz, zy = sums[:-1, :-1], sums[:-1, -1]
        precision = np.zeros_like(zz)
        if prior_covariance is not None:
            prior = covariance_matrix("prior_covariance", prior_covariance, self.size)
            precision += np.linalg.inv(prior)
            if not self.count:
                return RegressionFit(mean, prior, math.inf)
        known = variance is not None
        theta = mean
        variance = (
            self.mean_square(mean)
            if variance is None
            else within("variance", variance, 0, math.inf)
        )
        # The prior's pull depends on σ², and σ² on the fit, so the two are iterated.
        for _ in range(50):
            information = zz + variance * precision
            scale = np.sqrt(np.maximum(np.diag(information), _LEAST_VARIANCE**2))
            units = np.outer(scale, scale)
            inverse = np.linalg.inv(information / units + 1e-12 * np.eye(self.size)) / units
            theta = mean + inverse @ (zy - zz @ mean)
            previous, variance = variance, variance if known else self.mean_square(theta)
            if prior_covariance is None or abs(variance - previous) < 1e-4 * variance:
                break
        return RegressionFit(theta, variance * inverse, variance)

    def mean_square(self, coefficients: ArrayLike) -> float:
        """Return the mean of (y − θᵀz)², never less than the sums' rounding error."""
        if not self.count:
            raise ValueError("the statistic has no samples: its weights sum to zero")
        v = np.append(finite("coefficients", coefficients, self.size), -1.0)
        sums = self._flush()
        return max(float(max(v @ sums @ v, 1e-15 * sums[-1, -1])) / self.count, _LEAST_VARIANCE)

    def inaccuracy(self, fit: RegressionFit) -> float:
        """Return K in nats a sample. With another statistic's fit it is the held-out inaccuracy."""
        variance = within("fit.variance", fit.variance, 0, math.inf)
        return (math.log(math.tau * variance) + self.mean_square(fit.coefficients) / variance) / 2

    def distance(self, fit: RegressionFit) -> float:
        """Return the least unnormalised K-L distance of a model from data with these moments.

        It is K less the greatest entropy of (z, y) that the moments allow, so it may be negative.
        """
        inaccuracy = self.inaccuracy(fit)
        moments = covariance_matrix("the statistic", self._flush() / self.count, self.size + 1)
        return inaccuracy - float(np.linalg.slogdet(math.tau * math.e * moments)[1]) / 2

    def _flush(self) -> Array:
        if self._pending:
            rows = np.array(self._pending, dtype=float)
            self._sums += (rows[:, :-1].T * rows[:, -1]) @ rows[:, :-1]
            self._pending = []
        return self._sums

    @classmethod
    def _of(cls, sums: Array, count: float) -> RegressionStatistics:
        statistics = cls(len(sums) - 1)
        statistics._sums, statistics.count = sums, count
        return statistics
