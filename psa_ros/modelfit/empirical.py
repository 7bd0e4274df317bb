"""The empirical density and Kerridge's inaccuracy K, whose exp(−N K) is the likelihood.

Throughout the package a point is y for independent data, or a row (y, z) for a dynamic system.
There a model is log s(y | z), and the same formulas give the conditional quantities.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, rel_entr

from psa_ros.modelfit.checks import Array, finite, logs, numbers, probabilities


class EmpiricalDensity:
    """r_N: the distinct `points` of samples (N,) or (N, k), and their `masses`, which sum to 1."""

    def __init__(self, samples: ArrayLike, weights: ArrayLike | None = None) -> None:
        samples = numbers("samples", samples)
        weights = np.ones(len(samples)) if weights is None else weights
        shares = probabilities("weights", weights, len(samples))
        self.points, index = np.unique(samples[shares > 0], axis=0, return_inverse=True)
        self.masses = np.bincount(index.ravel(), shares[shares > 0])

    def mean(self, statistic: Callable[[Array], ArrayLike]) -> Array:
        """Return h̄, for a statistic h that gives a value or a row for each point."""
        return np.asarray(self.masses @ numbers("statistic", statistic(self.points)))

    def inaccuracy(self, log_density: Callable[[Array], ArrayLike]) -> float:
        """Return K = −mean log s in nats. It is infinite if the model rules out a sample."""
        values = logs("log_density", log_density(self.points))
        if values.shape != self.masses.shape:
            raise ValueError(f"log_density must give one value a point, not shape {values.shape}")
        return -float(self.masses @ values)


@dataclass(frozen=True)
class InaccuracySplit:
    """Inaccuracy = K-L distance + Shannon entropy, in nats. Only the distance involves a model."""

    distance: float
    entropy: float

    @property
    def inaccuracy(self) -> float:
        """The sum of the two."""
        return self.distance + self.entropy


def split_inaccuracy(counts: ArrayLike, model: ArrayLike) -> InaccuracySplit:
    """Split the inaccuracy of discrete data.

    Args:
        counts: How often each y was seen; or a table [z, y], for the conditional split.
        model: s(y) or s(y | z) in the same shape, summing to 1 over y.
    """
    table = numbers("counts", counts)
    joint = probabilities("counts", table.ravel(), None).reshape(table.shape)
    s = finite("model", model, *table.shape)
    if s.min() < 0 or not np.allclose(s.sum(axis=-1), 1):
        raise ValueError("model must hold probabilities that sum to 1 over its last axis")
    marginal = joint.sum(axis=-1, keepdims=True)
    entropy = entr(joint).sum() - entr(marginal).sum()
    return InaccuracySplit(float(rel_entr(joint, marginal * s).sum()), float(entropy))
