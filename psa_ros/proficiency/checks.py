"""Checks of arguments. Each raises a ValueError that names the argument."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def finite(name: str, value: ArrayLike, *shape: int | None) -> Array:
    """Return finite floats of a shape, in which None stands for any length but zero."""
    try:
        array = np.array(value, dtype=float, ndmin=len(shape))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers") from error
    fits = all(wanted in (None, got) for wanted, got in zip(shape, array.shape, strict=False))
    if array.ndim != len(shape) or not fits or not array.size:
        wanted = ", ".join("n" if length is None else str(length) for length in shape)
        raise ValueError(f"{name} must have shape ({wanted}), not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite")
    return array


def above(name: str, value: float, limit: float = 0.0, *, or_equal: bool = False) -> float:
    """Return a finite number that exceeds a limit."""
    if not math.isfinite(value) or value < limit or (value == limit and not or_equal):
        relation = "at least" if or_equal else "above"
        raise ValueError(f"{name} must be finite and {relation} {limit:g}, not {value}")
    return value


def covariance_matrix(name: str, value: ArrayLike, dim: int, *, singular: bool = False) -> Array:
    """Return a symmetric positive definite matrix, or semidefinite if it may be ``singular``."""
    matrix = finite(name, value, dim, dim)
    if dim == 1:
        least = float(np.sign(matrix.item()))
    else:
        # As correlations, so that no choice of units passes or fails the test.
        scale = np.sqrt(np.abs(matrix.diagonal()))
        scale[scale == 0.0] = 1.0
        correlation = matrix / scale / scale[:, None]
        if np.abs(correlation - correlation.T).max() > 1e-6:
            raise ValueError(f"{name} must be symmetric")
        least = np.linalg.eigvalsh(correlation)[0]
    if least < (-1e-6 if singular else 1e-14):
        raise ValueError(f"{name} must be positive {'semi' if singular else ''}definite")
    return matrix


def probabilities(name: str, value: ArrayLike, count: int | None) -> Array:
    """Return weights scaled to sum to one."""
    weights = finite(name, value, count)
    largest = weights.max()
    if largest <= 0.0 or weights.min() < 0.0:
        raise ValueError(f"{name} must not be negative nor sum to zero")
    if largest > 1e100:
        weights /= largest
    weights /= weights.sum()
    return weights
