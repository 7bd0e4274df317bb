"""The least K-L distance between a model and any density that has the data's statistic h̄.

For a dynamic system the points are (y, z), the model is s(y | z) and the distance is Kulhavý's
unnormalised one: a conditional K-L distance less the entropy of z. It may be negative, and is for
comparing models only. Bound z unless h grows with it, or the integral has no finite value.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from psa_ros.modelfit.checks import Array, finite, logs, numbers
from psa_ros.modelfit.dual import Dual
from psa_ros.modelfit.nodes import Nodes

LogDensity = Callable[[Array, Array], ArrayLike]
"""log s, (p, m), of m points for p parameters. Each is a vector, or a matrix of rows."""

Statistic = Callable[[Array], ArrayLike]
"""h, (m,) or (m, n), of m points."""

_WORK = 2_000_000


def log_densities(log_density: LogDensity, points: Array, parameters: Array) -> Array:
    """Call a model and check what it returns."""
    values = logs("log_density", log_density(points, parameters))
    shape = (len(parameters), len(points))
    if values.shape != shape:
        raise ValueError(f"log_density must give (parameters, points) = {shape}: {values.shape}")
    return values


@dataclass(frozen=True)
class TiltedModel:
    """s_θ exp(λᵀ(h − h̄) + D): of the densities whose statistic is h̄, the nearest to s_θ."""

    family: LeastDistance
    parameter: Array
    mean: Array
    multipliers: Array
    distance: float

    def log_density(self, points: ArrayLike) -> Array:
        """Return its log density; for a dynamic system, the joint one of (y, z)."""
        at = numbers("points", points)
        base = log_densities(self.family.log_density, at, self.parameter[None])[0]
        tilt = (self.family.statistic(at) - self.mean) @ self.multipliers
        return np.asarray(base + tilt + self.distance)


class LeastDistance:
    """D(h̄, θ) for a family of models and a statistic, integrated over `nodes`."""

    def __init__(self, log_density: LogDensity, statistic: Statistic, nodes: Nodes) -> None:
        self.log_density, self._statistic, self.nodes = log_density, statistic, nodes
        self._h = self.statistic(nodes.points)
        self._dual = Dual(self._h)

    def statistic(self, points: Array) -> Array:
        """Return h at the points, (m, n)."""
        h = numbers("statistic", self._statistic(points))
        return finite("statistic", h[:, None] if h.ndim == 1 else h, len(points), None)

    def __call__(self, mean: ArrayLike, parameters: ArrayLike) -> Array:
        """Sample the cost: return D for each of p parameters. `mean` is (n,), or (p, n)."""
        return self._solve(mean, numbers("parameters", parameters))[0]

    def just_in_time(self, mean: ArrayLike, parameters: ArrayLike) -> TiltedModel:
        """Return the model that the statistic itself picks: the nearest one, tilted to match it.

        With one parameter this is the projection in the Pythagorean identity.
        """
        candidates, target = numbers("parameters", parameters), finite("mean", mean, len(self._h.T))
        distances, multipliers = self._solve(target, candidates)
        best = int(distances.argmin())
        parameter = np.asarray(candidates[best])
        return TiltedModel(self, parameter, target, multipliers[best], float(distances[best]))

    def _solve(self, mean: ArrayLike, parameters: Array) -> tuple[Array, Array]:
        shape = (len(parameters), self._h.shape[1])
        means = np.broadcast_to(finite("mean", mean, *shape[np.ndim(mean) < 2 :]), shape)
        solved = []
        chunk = max(_WORK // self._h.size, 1)
        for start in range(0, len(parameters), chunk):
            part = slice(start, start + chunk)
            model = log_densities(self.log_density, self.nodes.points, parameters[part])
            solved.append(self._dual.solve(means[part], model + self.nodes.log_volumes))
        distances, multipliers = zip(*solved, strict=True)
        return np.concatenate(distances), np.concatenate(multipliers)
