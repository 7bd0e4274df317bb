"""The Fisher information of the distribution that particles stand for.

A cloud wider than the sensor's noise, with that noise added, is a set of spikes. Its J tends to
the noise's own, and so is highest when the robot is lost. Here the cloud is first described by as
many Gaussians as the particles give evidence for. Structure that they cannot resolve is left out,
which errs towards less information.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammainc, gammaincinv

from psa_ros.proficiency.checks import Array, covariance_matrix, finite, probabilities
from psa_ros.proficiency.linalg import root, whitener
from psa_ros.proficiency.line import line_information, line_modes
from psa_ros.proficiency.mixture import mixture_information
from psa_ros.proficiency.modes import find_modes


def particle_information(
    predicted: ArrayLike,
    weights: ArrayLike,
    noise_covariance: ArrayLike,
    *,
    rng: np.random.Generator | None = None,
) -> Array:
    """Return J, (d, d), of the distribution that the particles stand for, plus Gaussian noise.

    Args:
        predicted: Each particle's noiseless observation, (n, d).
        weights: (n,). They need not sum to one.
        noise_covariance: (d, d).
        rng: Accepted like that of the Monte Carlo estimators. Nothing is drawn from it.

    Raises:
        ValueError: An argument is not finite, or has the wrong shape or sign.
    """
    points = finite("predicted", predicted, None, None)
    count, dim = points.shape
    noise = covariance_matrix("noise_covariance", noise_covariance, dim)
    return cloud_information(points, probabilities("weights", weights, count), noise)


def cloud_information(
    predicted: Array, weights: Array, noise: Array, degrees: float | None = None
) -> Array:
    """As ``particle_information``, unchecked, and for Student-t noise if it has ``degrees``."""
    dim, scales = len(noise), _noise_scales(degrees)
    if dim == 1:
        line = predicted[:, 0] * float(noise[0, 0]) ** -0.5
        line, weights = _merge_duplicates(line, line, weights)
        parts = [
            (weight * share, mean, variance + scale)
            for weight, mean, variance in line_modes(line, weights, weights)
            for share, scale in scales
        ]
        return line_information(parts) / noise
    white = whitener(noise)
    points = white.dot(predicted.T)
    keys = (np.sqrt(np.arange(dim) + np.pi)[:, None] * points).sum(axis=0)
    points, weights = _merge_duplicates(keys, points, weights)
    modes = [
        (weight * share, mean, covariance + scale * np.eye(dim))
        for weight, mean, covariance in find_modes(points, weights, weights)
        for share, scale in scales
    ]
    if len(modes) == 1:
        factor = whitener(modes[0][2]).dot(white)
    else:
        shares, means, covariances = (np.array(column) for column in zip(*modes, strict=True))
        factor = root(mixture_information(shares, means, covariances, 256)).T.dot(white)
    information: Array = factor.T.dot(factor)
    return information


def _merge_duplicates(keys: Array, points: Array, weights: Array) -> tuple[Array, Array]:
    """Make one of the copies that resampling leaves: they are no evidence of a tight mode."""
    ordered = np.sort(keys)
    fresh = ordered[1:] != ordered[:-1]
    if fresh.all():
        return points, weights
    order, starts = keys.argsort(), np.concatenate(([0], fresh.nonzero()[0] + 1))
    return points.take(order[starts], axis=-1), np.add.reduceat(weights[order], starts)


@lru_cache(maxsize=32)
def _noise_scales(degrees: float | None) -> tuple[tuple[float, float], ...]:
    """Return noise of unit variance as (share, variance) of Gaussians.

    A Student-t is a Gaussian whose precision has a gamma law. Each part is a slice of that law.
    """
    if degrees is None:
        return ((1.0, 1.0),)
    edges, shape = np.array([0.0, 0.01, 0.06, 0.25, 0.6, 1.0]), 0.5 * degrees
    shares = np.diff(edges)
    variances = np.diff(gammainc(shape - 1.0, gammaincinv(shape, edges))) / shares
    return tuple(zip(shares.tolist(), variances.tolist(), strict=True))
