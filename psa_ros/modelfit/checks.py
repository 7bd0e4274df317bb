"""Argument checks. Each raises a ValueError that starts with the argument's name."""

from __future__ import annotations

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def finite(name: str, value: ArrayLike, *shape: int | None) -> Array:
    """Return `value` as a non-empty finite array, of `shape` if given (None is any length)."""
    try:
        array = np.asarray(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers") from error
    if shape and (
        array.ndim != len(shape)
        or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True))
    ):
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    if not array.size or not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite and not empty")
    return array


def within(name: str, value: float, low: float, high: float, *, closed: bool = False) -> float:
    """Return `value` if it lies in (low, high), or with `closed` in [low, high)."""
    if not (low < value < high or (closed and value == low)):
        raise ValueError(f"{name} must be in {'[' if closed else '('}{low}, {high}), not {value}")
    return float(value)


def whole(name: str, value: int, least: int = 1) -> int:
    """Return `value` if it is an integer of at least `least`."""
    if not isinstance(value, Integral) or value < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value}")
    return int(value)


def masses(name: str, value: ArrayLike, *shape: int | None) -> Array:
    """Return `value` as an array with no negative entry and a positive sum."""
    array = finite(name, value, *shape)
    if array.min() < 0 or array.max() == 0:
        raise ValueError(f"{name} must not be negative or sum to zero")
    return array


def cholesky(name: str, value: ArrayLike, size: int) -> Array:
    """Return the lower factor of a symmetric positive definite matrix."""
    matrix = finite(name, value, size, size)
    if np.abs(matrix - matrix.T).max() > 1e-8 * np.abs(matrix).max():
        raise ValueError(f"{name} must be symmetric")
    try:
        return np.asarray(np.linalg.cholesky(matrix), dtype=float)
    except np.linalg.LinAlgError as error:
        raise ValueError(f"{name} must be positive definite") from error
