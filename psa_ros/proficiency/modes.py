"""The few Gaussians that a cloud stands for, found by splitting it while the data insist.

Points are in columns, in units of the noise. A part that looks normal by its third and fourth
cumulants is kept. Any other is split in two by expectation-maximisation, if the likelihood gains
a third more than the Bayesian information criterion asks, and each half is treated alike.
"""

import math

import numpy as np

from psa_ros.proficiency.checks import Array
from psa_ros.proficiency.linalg import whitener

BLUR = 0.02
"""A variance added while fitting: structure much finer than the noise does not matter."""
NOT_NORMAL = 11.0
"""The Jarque-Bera statistic from which a split is tried."""
LEAST_POINTS = 8.0
"""The effective points that a component needs, for each axis and one more."""
MAX_DEPTH = 5
MAX_ITERATIONS = 25

Component = tuple[float, Array, Array]


def split_price(count: float, dim: int) -> float:
    """Return the log likelihood, for each point, that one more component must gain."""
    return (dim + 1) * (dim + 2) / 3.0 * math.log(count) / count


def caution(count: float, dim: int, depth: int) -> float:
    """Return the factor on a covariance that undoes the optimism of inverting it.

    After a split the memberships are uncertain too, so most of a standard error is added.
    """
    return 1.0 + (dim + 2.0) / count + (1.0 / math.sqrt(count * dim) if depth else 0.0)


def find_modes(points: Array, weights: Array, grains: Array, depth: int = 0) -> list[Component]:
    """Return (weight, mean, covariance) of each component.

    ``grains`` are the whole weights of the points, of which ``weights`` are this part's share.
    """
    dim, total = len(points), float(weights.sum())
    count, shares = total * total / weights.dot(grains), weights / total
    mean = points.dot(shares)
    centred = points - mean[:, None]
    covariance = (centred * shares).dot(centred.T)
    if depth < MAX_DEPTH and count > 2.0 * LEAST_POINTS * (dim + 1):
        white = whitener(covariance + BLUR * np.eye(dim))
        first = _split(white.dot(centred), shares, count, BLUR * white.dot(white.T))
        if first is not None:
            halves = weights * first, weights * (1.0 - first)
            return [mode for half in halves for mode in find_modes(points, half, grains, depth + 1)]
    return [(total, mean, covariance * caution(count, dim, depth))]


def _split(white: Array, shares: Array, count: float, blur: Array) -> Array | None:
    """Return how far each point belongs to the first of two components, or None for one."""
    least = LEAST_POINTS * (len(white) + 1) / count
    tried = [_improve(white, shares, cut, blur, least) for cut in _cuts(white, shares, count)]
    gain, first = max(tried, key=lambda result: result[0], default=(-math.inf, shares))
    for _ in range(MAX_ITERATIONS if gain > -math.inf else 0):
        better, refined = _improve(white, shares, first, blur, least)
        if better < gain + 0.2 / count:
            break
        gain, first = better, refined
    return first if gain > split_price(count, len(white)) else None


def _cuts(white: Array, shares: Array, count: float) -> list[Array]:
    """Return first guesses at a split: across each telling direction, and core from halo."""
    radii = np.einsum("dn,dn->n", white, white)
    weighted = white * shares
    second = weighted.dot(white.T)
    fourth = (weighted * radii).dot(white.T) - second.trace() * second - 2.0 * second.dot(second)
    lean = weighted.dot(radii)
    directions = np.vstack((np.linalg.eigh(fourth)[1].T, lean / (math.hypot(*lean) + 1e-300)))
    along = directions.dot(white)
    squares = along * along
    skews = (squares * along).dot(shares)
    kurtoses = (squares * squares).dot(shares) - 3.0 * squares.dot(shares) ** 2
    if count * (skews**2 / 6.0 + kurtoses**2 / 24.0).max() < NOT_NORMAL + 2.0 * len(white):
        return []
    # Two tight modes with skewness g have their midpoint at g / 2.
    cuts = np.vstack((along < 0.5 * skews[:, None], radii < 0.6 * second.trace()))
    return list(cuts.astype(float))


def _improve(
    white: Array, shares: Array, first: Array, blur: Array, least: float
) -> tuple[float, Array]:
    """Take one step of EM. Return the gain over one Gaussian, and the new memberships."""
    logs = []
    for part in (shares * first, shares * (1.0 - first)):
        weight = part.sum()
        if weight < least:
            return -math.inf, first
        centred = white - (white.dot(part) / weight)[:, None]
        factor = whitener((centred * part).dot(centred.T) / weight + blur)
        unit = factor.dot(centred)
        height = math.log(weight) + np.log(factor.diagonal()).sum()
        logs.append(height - 0.5 * np.einsum("dn,dn->n", unit, unit))
    both = np.maximum(*logs) + np.log1p(np.exp(np.maximum(-np.abs(logs[0] - logs[1]), -50.0)))
    gain = both.dot(shares) + 0.5 * (len(white) - blur.trace())
    return float(gain), np.exp(np.maximum(logs[0] - both, -100.0))
