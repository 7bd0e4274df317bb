"""The least K-L distance in closed form, where the model is an exponential family in h.

Tilting s_η = c(y) exp(ηᵀh − ψ(η)) gives another member, the η̄ whose mean of h is h̄. So
D = (η̄ − η)ᵀh̄ − ψ(η̄) + ψ(η). For a dynamic system see `RegressionStatistics.distance`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from psa_ros.modelfit.checks import Array, covariance_matrix, finite, numbers


@dataclass(frozen=True)
class ExponentialFamily:
    """A family, given by ψ(η) and by η as a function of the mean of h, each on the last axis.

    Both give NaN or infinity outside their domain.
    """

    log_partition: Callable[[Array], Array]
    natural: Callable[[Array], Array]

    def distance(self, mean: ArrayLike, model_mean: ArrayLike) -> Array:
        """Return D from h̄ (..., n) to the members whose mean of h is `model_mean` (..., n)."""
        seen, expected = numbers("mean", mean), numbers("model_mean", model_mean)
        if seen.shape[-1] != expected.shape[-1]:
            raise ValueError("model_mean must have the last axis of mean")
        fitted, fitted_psi = self._member("mean", seen)
        model, model_psi = self._member("model_mean", expected)
        return np.asarray(((fitted - model) * seen).sum(axis=-1) - fitted_psi + model_psi)

    def _member(self, name: str, mean: Array) -> tuple[Array, Array]:
        with np.errstate(all="ignore"):
            natural = self.natural(mean)
            psi = self.log_partition(natural)
        if not (np.isfinite(natural).all() and np.isfinite(psi).all()):
            raise ValueError(f"{name} is outside the open range of the family's statistic")
        return natural, psi


# Independent axes, with h = y.
BERNOULLI = ExponentialFamily(lambda eta: np.logaddexp(0, eta).sum(axis=-1), logit)
POISSON = ExponentialFamily(lambda eta: np.exp(eta).sum(axis=-1), np.log)
EXPONENTIAL = ExponentialFamily(lambda eta: -np.log(-eta).sum(axis=-1), lambda mean: -1 / mean)


def normal_distance(
    mean: ArrayLike, covariance: ArrayLike, model_mean: ArrayLike, model_covariance: ArrayLike
) -> float:
    """Return D from a sample mean and covariance to a normal model, for h = (y, yyᵀ)."""
    centre = finite("mean", mean, None)
    dim = len(centre)
    error = centre - finite("model_mean", model_mean, dim)
    model = covariance_matrix("model_covariance", model_covariance, dim)
    ratio = np.linalg.solve(model, covariance_matrix("covariance", covariance, dim))
    bias = error @ np.linalg.solve(model, error)
    return float(bias + np.trace(ratio) - dim - np.linalg.slogdet(ratio)[1]) / 2
