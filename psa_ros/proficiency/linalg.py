"""Factors of small covariance matrices. LAPACK is called directly: numpy's wrappers cost 5 us."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from psa_ros.proficiency.checks import Array


def root(covariance: Array) -> Array:
    """Return the lower triangular L with L L' = covariance, which can always be inverted.

    A matrix that is singular, or indefinite by rounding, gets the least share of its own diagonal
    that cures it.
    """
    factor: Array
    factor, failed = dpotrf(covariance, 1)
    if not failed:
        return factor
    variances = np.abs(covariance.diagonal())
    diagonal = np.diag(np.maximum(variances, 1e-16 * variances.max() + 1e-100))
    for exponent in range(-14, 20, 2):
        factor, failed = dpotrf(covariance + 10.0**exponent * diagonal, 1)
        if not failed:
            return factor
    raise ValueError("covariance must be finite and positive semidefinite")


def whitener(covariance: Array) -> Array:
    """Return the lower triangular W with W covariance W' = I."""
    inverse: Array = dtrtri(root(covariance), 1)[0]
    return inverse


def moments(points: Array, weights: Array) -> tuple[Array, Array]:
    """Return the mean and covariance of rows whose weights sum to one."""
    mean = weights.dot(points)
    centred = (points - mean).T
    return mean, (centred * weights).dot(centred.T)
