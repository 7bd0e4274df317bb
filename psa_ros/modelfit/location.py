"""The size of a bias, from the approximate posterior exp(−N D) of a location."""

from __future__ import annotations

import math

from scipy.special import ndtri

from psa_ros.modelfit.checks import within


def variance_inflation(count: float, correlation: float) -> float:
    """Return the variance of a mean of `count` AR(1) samples over that of independent ones."""
    rho = correlation
    ends = 2 * rho * (1 - math.pow(rho, count)) / (count * (1 - rho) ** 2)
    return (1 + rho) / (1 - rho) - ends


def location_interval(
    mean: float, scale: float, count: float, *, level: float = 0.95, correlation: float = 0.0
) -> tuple[float, float]:
    """Return the central interval of a location θ, given the `mean` of `count` samples.

    For normal noise of deviation `scale`, D = (mean − θ)² / 2 scale². A lag-1 `correlation` of the
    noise lowers N to the number of independent samples that would tell as much.
    """
    within("mean", mean, -math.inf, math.inf)
    within("scale", scale, 0, math.inf, closed=True)
    within("count", count, 1, math.inf, closed=True)
    inflation = variance_inflation(count, within("correlation", correlation, 0, 1, closed=True))
    quantile = float(ndtri((1 + within("level", level, 0, 1)) / 2))
    half = quantile * scale * math.sqrt(inflation / count)
    return mean - half, mean + half
