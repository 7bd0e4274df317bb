"""The map from statistic and parameter to distance, computed before any data arrive."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from psa_ros.modelfit.checks import Array, finite, numbers
from psa_ros.modelfit.nodes import mesh

MOST_POINTS = 1_000_000


class DistanceMap:
    """A table of `distance(means, parameters)`, such as a `LeastDistance`, read linearly.

    Args:
        distance: Gives (p,) for means (p, n) and parameters (p,) or (p, k).
        mean_axes: The increasing grid of each of the statistic's n entries.
        parameter_axes: The same for the parameter's k entries.

    Attributes:
        error: The largest error, in nats, at the midpoints of all edges, faces and cells, where
            that of a smooth map peaks. A log posterior is out by up to N times this.
    """

    def __init__(
        self,
        distance: Callable[[Array, Array], ArrayLike],
        mean_axes: Sequence[ArrayLike],
        parameter_axes: Sequence[ArrayLike],
    ) -> None:
        # Imported late: it is slow to load, and the monitor does not use it.
        from scipy.interpolate import RegularGridInterpolator

        self._means = _axes("mean_axes", mean_axes)
        self._parameters = _axes("parameter_axes", parameter_axes)
        axes, n = self._means + self._parameters, len(self._means)
        halves = [np.sort(np.append(axis, (axis[1:] + axis[:-1]) / 2)) for axis in axes]
        shape = [len(axis) for axis in halves]
        if np.prod(shape, dtype=float) > MOST_POINTS:
            raise ValueError(f"mean_axes and parameter_axes need over {MOST_POINTS} distances")
        points = mesh(halves)
        parameters = points[:, n] if len(self._parameters) == 1 else points[:, n:]
        exact = finite("distance", distance(points[:, :n], parameters), len(points))
        table = exact.reshape(shape)[(slice(None, None, 2),) * len(axes)]
        self._table = RegularGridInterpolator(axes, table.copy())
        self.error = float(np.abs(self._table(points) - exact).max())

    def __call__(self, mean: ArrayLike, parameters: ArrayLike) -> Array:
        """Return D for each parameter. Nothing is extrapolated."""
        rows = numbers("parameters", parameters)
        rows = _inside("parameters", rows.reshape(len(rows), -1), self._parameters)
        means = _inside("mean", numbers("mean", mean).reshape(1, -1), self._means)
        return np.asarray(self._table(np.hstack([means.repeat(len(rows), axis=0), rows])))


def _axes(name: str, axes: Sequence[ArrayLike]) -> list[Array]:
    checked = [finite(name, axis, None) for axis in axes]
    if not checked or not all(len(axis) > 1 and np.diff(axis).min() > 0 for axis in checked):
        raise ValueError(f"{name} must be increasing grids of at least two values")
    return checked


def _inside(name: str, rows: Array, axes: list[Array]) -> Array:
    low, high = [float(axis[0]) for axis in axes], [float(axis[-1]) for axis in axes]
    if (finite(name, rows, None, len(axes)) < low).any() or (rows > high).any():
        raise ValueError(f"{name} must be within the map's range, {low} to {high}")
    return rows
