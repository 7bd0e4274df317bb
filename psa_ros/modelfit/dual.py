"""Kulhavý's dual problem, D = max over λ of [λᵀh̄ − log Σ s exp(λᵀh)], by Newton's method.

The sum runs over nodes. The objective is concave; its gradient is h̄ less the mean of h under the
tilted model s exp(λᵀh), and its curvature is the covariance of h there.
"""

from __future__ import annotations

import numpy as np

from psa_ros.modelfit.checks import Array

_STEPS = 300
_TOLERANCE = 1e-12
_OUT_OF_RANGE = "mean is outside the range of the statistic under the model, on these nodes"


def solve_dual(means: Array, h: Array, log_masses: Array) -> tuple[Array, Array]:
    """Return D (p,) and λ (p, n) for p problems at once.

    Args:
        means: h̄ of each problem, (p, n).
        h: The statistic at the nodes, (m, n). Its columns may depend on each other.
        log_masses: log(model density × volume) at the nodes, (p, m). They need not sum to 1.
    """
    offsets = h - means[:, None, :]
    multipliers = np.zeros_like(means)
    values, tilted = _objective(log_masses)
    pending = np.arange(len(means))
    for _ in range(_STEPS):
        g, base = offsets[pending], log_masses[pending]
        step, gain = _newton(g, tilted[pending])
        # λ separates h̄ from every node: the distance grows without end along it.
        slack = (g @ multipliers[pending, :, None])[..., 0]
        if (np.where(base > -np.inf, slack, -np.inf).max(axis=1) < -1e-6).any():
            raise ValueError(_OUT_OF_RANGE)
        start, change = base + slack, (g @ step[..., None])[..., 0]
        before, length = values[pending], np.ones(len(pending))
        searching = np.flatnonzero(gain > _TOLERANCE)
        for _ in range(100):
            if not len(searching):
                break
            t = length[searching]
            value, masses = _objective(start[searching] + t[:, None] * change[searching])
            better = value > before[searching] + 0.01 * t * gain[searching]
            moved = pending[searching[better]]
            values[moved], tilted[moved] = value[better], masses[better]
            multipliers[moved] += t[better, None] * step[searching[better]]
            searching = searching[~better]
            length[searching] /= 2
        # No step helps although much is promised: rounding has not ended this search.
        if (gain[searching] > 1e-6 * (1 + np.abs(before[searching]))).any():
            break
        pending = pending[values[pending] > before]
        if not len(pending):
            return values, multipliers
    raise ValueError(f"{_OUT_OF_RANGE}, or too near its edge")


def _objective(exponents: Array) -> tuple[Array, Array]:
    """Return −log Σ exp, and the normalised terms."""
    top = exponents.max(axis=1, keepdims=True)
    masses = np.exp(exponents - top)
    total = masses.sum(axis=1, keepdims=True)
    return -(top + np.log(total))[:, 0], masses / total


def _newton(offsets: Array, masses: Array) -> tuple[Array, Array]:
    """Return the step, and twice the gain that it promises."""
    gradient = -(masses[:, None, :] @ offsets)[:, 0]
    centred = offsets + gradient[:, None, :]
    curvature = (centred * masses[..., None]).transpose(0, 2, 1) @ centred
    # In these units one small ridge serves for statistics of any size, and for redundant ones.
    units = np.sqrt(np.einsum("pii->pi", curvature) + gradient**2)
    units[units == 0] = 1.0
    scaled = curvature / units[:, None, :] / units[..., None] + 1e-13 * np.eye(units.shape[1])
    step = np.linalg.solve(scaled, (gradient / units)[..., None])[..., 0] / units
    return step, np.einsum("pi,pi->p", step, gradient)
