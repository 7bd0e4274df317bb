"""Filters that return the predictive distribution before each update, and their models."""

import numpy as np
from numpy.typing import ArrayLike

from psa_ros.filters.base import Filter, Sensor, Transition
from psa_ros.filters.particle import ParticleFilter
from psa_ros.proficiency.checks import covariance_matrix, finite

__all__ = ["Filter", "Sensor", "Transition", "make_filter"]


def make_filter(
    kind: str,
    mean: ArrayLike,
    covariance: ArrayLike,
    *,
    particles: int = 1000,
    rng: np.random.Generator | None = None,
) -> Filter:
    """Return a "kalman", "ekf", "ukf" or "particle" filter. With no ``rng``, the seed is 0."""
    start = finite("mean", mean, None)
    spread = covariance_matrix("covariance", covariance, len(start), singular=True)
    if kind == "particle":
        return ParticleFilter(start, spread, particles, rng or np.random.default_rng(0))
    # filterpy takes most of a second to import.
    from psa_ros.filters.kalman import Extended, Kalman, Unscented

    kinds = {"kalman": Kalman, "ekf": Extended, "ukf": Unscented}
    if kind not in kinds:
        raise ValueError(f"kind must be kalman, ekf, ukf or particle, not {kind!r}")
    return kinds[kind](start, spread)
