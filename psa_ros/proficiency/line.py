"""``modes`` and ``mixture_information`` for one axis, where plain floats are much faster."""

import math

import numpy as np

from psa_ros.proficiency.checks import Array
from psa_ros.proficiency.mixture import normal_nodes
from psa_ros.proficiency.modes import (
    BLUR,
    LEAST_POINTS,
    MAX_DEPTH,
    MAX_ITERATIONS,
    NOT_NORMAL,
    caution,
    split_price,
)

Mode = tuple[float, float, float]
"""Weight, mean and variance."""


def line_modes(points: Array, weights: Array, grains: Array, depth: int = 0) -> list[Mode]:
    """Return the components of a cloud on a line, as ``find_modes`` does."""
    powers = np.empty((3, len(points)))
    powers[0] = 1.0
    total = float(weights.dot(powers[0]))
    mean, count = float(weights.dot(points)) / total, total * total / float(weights.dot(grains))
    centred = np.subtract(points, mean, out=powers[1])
    squares = np.multiply(centred, centred, out=powers[2])
    second, third, fourth = powers.dot(weights * squares).tolist()
    variance = second / total
    blurred = variance + BLUR
    skew = third / total / blurred**1.5
    kurtosis = (fourth / total - 3.0 * variance**2) / blurred**2
    odd = count * (skew**2 / 6.0 + kurtosis**2 / 24.0) > NOT_NORMAL
    if odd and depth < MAX_DEPTH and count > 4.0 * LEAST_POINTS:
        if kurtosis > 2.0 * skew**2:
            side = squares - 0.6 * variance
        else:
            side = centred - 0.5 * skew * math.sqrt(blurred)
        lean = _split(powers, weights / total, np.sign(side), variance, count)
        if lean is not None:
            first = weights * (0.5 + 0.5 * lean)
            halves = first, weights - first
            return [mode for half in halves for mode in line_modes(points, half, grains, depth + 1)]
    return [(total, mean, variance * caution(count, 1, depth))]


def _split(
    powers: Array, shares: Array, lean: Array, variance: float, count: float
) -> Array | None:
    """Run EM on each point's lean, from -1 to 1, to the first component. None keeps them one."""
    weighted, least = powers * shares, 2.0 * LEAST_POINTS / count
    previous = (math.inf, math.inf, math.inf)
    for _ in range(MAX_ITERATIONS):
        sums = weighted.dot(lean).tolist()
        weight, moment, square = 0.5 * (1.0 + sums[0]), 0.5 * sums[1], 0.5 * (variance + sums[2])
        if not least < weight < 1.0 - least:
            return None
        one = _log_density(weight, moment, square)
        other = _log_density(1.0 - weight, -moment, variance - square)
        half_odds = np.dot([0.5 * (a - b) for a, b in zip(one, other, strict=True)], powers)
        lean = np.tanh(half_odds)
        now = (weight, math.log(-one[2]), math.log(-other[2]))
        if math.dist(now, previous) < 0.04:
            break
        previous = now
    # log(a + b) is the mean of the two logs plus log(2 cosh(half their difference)).
    mixing = float(shares.dot(np.abs(half_odds) - np.log1p(np.abs(lean)))) + math.log(2.0)
    likelihood = mixing + 0.5 * (one[0] + other[0] + (one[2] + other[2]) * variance)
    single = _log_density(1.0, 0.0, variance)
    return lean if likelihood - single[0] - single[2] * variance > split_price(count, 1) else None


def _log_density(weight: float, moment: float, square: float) -> tuple[float, float, float]:
    """Return the coefficients of 1, y and y^2 in the log of the Gaussian with these sums."""
    mean = moment / weight
    precision = 1.0 / (max(square / weight - mean * mean, 0.0) + BLUR)
    height = math.log(weight * math.sqrt(precision)) - 0.5 * mean * mean * precision
    return height, mean * precision, -0.5 * precision


def line_information(modes: list[Mode]) -> float:
    """Return J of a mixture of Gaussians on a line."""
    if all(
        abs(one[1] - other[1]) > 3.2 * (math.sqrt(one[2]) + math.sqrt(other[2]))
        for index, one in enumerate(modes)
        for other in modes[:index]
    ):
        return sum(weight / variance for weight, _, variance in modes)
    nodes, node_weights = normal_nodes(1, 192)
    weights, means, variances = np.array(modes).T[:, :, None]
    deviations = np.sqrt(variances)
    offsets = (means + deviations * nodes).ravel() - means
    scores = offsets / variances
    shares, heights = np.exp(-0.5 * offsets * scores), (weights / deviations)[:, 0]
    score = heights.dot(shares * scores) / heights.dot(shares)
    return float(heights.dot(score.reshape(len(modes), -1).dot(nodes[0] * node_weights)))
