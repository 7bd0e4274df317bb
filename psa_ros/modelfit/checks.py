"""Checks of arguments. Each raises a ValueError that names the argument."""

from __future__ import annotations

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from psa_ros.proficiency.checks import Array, covariance_matrix, finite, probabilities

__all__ = [
    "Array",
    "covariance_matrix",
    "finite",
    "logs",
    "numbers",
    "probabilities",
    "whole",
    "within",
]


def numbers(name: str, value: ArrayLike) -> Array:
    """Return finite floats of any shape, with at least one axis."""
    try:
        array = np.asarray(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers") from error
    return finite(name, array, *[None] * max(array.ndim, 1))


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


def logs(name: str, value: ArrayLike) -> Array:
    """Return logarithms of densities: −infinity is allowed, but not along a whole last axis."""
    array = np.array(value, dtype=float, ndmin=1)
    if not array.size or not np.isfinite(array.max(axis=-1)).all():
        raise ValueError(f"{name} must not be NaN or +infinity, nor −infinity everywhere")
    return array
