"""Points and weights that turn the integral in the dual problem into a sum."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import roots_legendre

from psa_ros.modelfit.checks import Array, finite, numbers, whole, within

MOST_NODES = 10_000_000


class Nodes:
    """∫ f ≈ Σ exp(log_volumes) f(points). With no volumes it is the sum over a discrete space."""

    def __init__(self, points: ArrayLike, log_volumes: ArrayLike | None = None) -> None:
        self.points = numbers("points", points)
        count = len(self.points)
        volumes = np.zeros(count) if log_volumes is None else log_volumes
        self.log_volumes = finite("log_volumes", volumes, count)

    @classmethod
    def quadrature(
        cls, bounds: Sequence[tuple[float, float]], order: int = 200, scale: float = 1.0
    ) -> Nodes:
        """Return a Gauss-Legendre rule with `order` nodes on each axis: points (m,) or (m, k).

        An axis with an infinite bound is mapped through `scale` × tan, which suits heavy tails
        about zero: half of the nodes of (−∞, ∞) lie within about twice `scale` of it.
        """
        within("scale", scale, 0, math.inf)
        if not len(bounds) or not all(low < high for low, high in bounds):
            raise ValueError(f"bounds must be ranges (low, high) with low < high, not {bounds}")
        if whole("order", order) > 10_000 or order ** len(bounds) > MOST_NODES:
            raise ValueError(f"order {order} gives too many nodes: use Nodes.monte_carlo")
        x, w = roots_legendre(order)
        axes, volumes = zip(*(_axis(x, w, low, high, scale) for low, high in bounds), strict=True)
        points = axes[0] if len(axes) == 1 else mesh(axes)
        return cls(points, np.log(mesh(volumes)).sum(axis=1))

    @classmethod
    def monte_carlo(cls, draws: ArrayLike, log_proposal: ArrayLike) -> Nodes:
        """Return an importance-sampling rule, from `draws` and the log density that drew them."""
        points = numbers("draws", draws)
        count = len(points)
        return cls(points, -finite("log_proposal", log_proposal, count) - math.log(count))


def mesh(axes: Sequence[Array]) -> Array:
    """Return every combination of the axes' values as a row, the last axis varying fastest."""
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


def _axis(x: Array, w: Array, low: float, high: float, scale: float) -> tuple[Array, Array]:
    if math.isfinite(high - low):
        return low + (x + 1) * (high - low) / 2, w * (high - low) / 2
    angles, widths = _axis(x, w, math.atan(low / scale), math.atan(high / scale), scale)
    return scale * np.tan(angles), scale * widths / np.cos(angles) ** 2
