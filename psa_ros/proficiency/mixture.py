"""Mixtures of Gaussians or Student-t distributions."""

import math
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, stdtr

from psa_ros.proficiency.checks import Array, covariance_matrix, finite, probabilities
from psa_ros.proficiency.linalg import moments, root, whitener
from psa_ros.proficiency.prediction import Prediction, normal_quantile, student_conditionals


def mixture_transform(
    weights: Array, white: Array, gains: Array, degrees: float | None = None
) -> Array:
    """Return z by Rosenblatt's transform: each axis's probability, given the axes before it.

    Args:
        weights: Of the k components.
        white: The observation as each component whitens it, (k, d).
        gains: The diagonals of the components' triangular whiteners, (k, d).
        degrees: For Student-t components, which are whitened by their scale matrices.
    """
    if degrees is None:
        log_density = np.log(gains) - 0.5 * white * white
        tail = ndtr(-np.abs(white))
    else:
        given, scale = student_conditionals(white, degrees)
        white = white / scale
        log_density = np.log(gains / scale) - 0.5 * (given + 1.0) * np.log1p(white * white / given)
        tail = stdtr(given, -np.abs(white))
    logs = np.empty_like(white)
    logs[:] = np.log(np.maximum(weights, 1e-300))[:, None]
    logs[:, 1:] += log_density[:, :-1].cumsum(axis=1)
    shares = np.exp(logs - logs.max(axis=0))
    below = np.einsum("kd,kd->d", shares, np.where(white < 0.0, tail, 1.0 - tail))
    beyond = np.einsum("kd,kd->d", shares, np.where(white < 0.0, 1.0 - tail, tail))
    return normal_quantile(below / (below + beyond), beyond / (below + beyond))
