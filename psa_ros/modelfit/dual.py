"""Kulhavý's dual problem, D = max over λ of [λᵀh̄ − log Σ s exp(λᵀh)], by Newton's method.

The sum runs over nodes. The objective is concave; its gradient is h̄ less the mean of h under the
tilted model s exp(λᵀh), and its curvature is the covariance of h there.
"""

from __future__ import annotations

import numpy as np

from psa_ros.modelfit.checks import Array

_STEPS = 300
_TOLERANCE = 1e-12
_FLAT = 1e-13
_OUT_OF_RANGE = "mean is outside the range of the statistic under the model, on these nodes"


class Dual:
    """The problem for a statistic h, given at m nodes as (m, n). Its columns may be redundant.

    Those of a fine grid nearly are, so the work is done in an orthogonal basis. It is the same
    for every model, or their distances would not rest on the same information.
    """

    def __init__(self, h: Array) -> None:
        full = np.column_stack([np.ones(len(h)), h])
        # Medians and rows of one length, so that far nodes do not drown the rest.
        self._units = np.array([np.median(c[c > 0]) if c.any() else 1.0 for c in np.abs(full.T)])
        full /= self._units
        rows = full / np.linalg.norm(full, axis=1, keepdims=True)
        _, sizes, directions = np.linalg.svd(rows, full_matrices=False)
        kept = sizes > 1e-9 * sizes[0]
        self._span = directions[kept]
        self._basis = self._span.T / sizes[kept]
        self._h = full @ self._basis

    def solve(self, means: Array, log_masses: Array) -> tuple[Array, Array]:
        """Return D (p,) and λ (p, n) for p problems at once.

        Args:
            means: h̄ of each problem, (p, n).
            log_masses: log(model density × volume) at the nodes, (p, m). They need not sum to 1.
        """
        full = np.column_stack([np.ones(len(means)), means]) / self._units
        if np.abs(full - full @ self._span.T @ self._span).max() > 1e-6 * np.abs(full).max():
            raise ValueError(_OUT_OF_RANGE)
        distances, multipliers = _maximise(full @ self._basis, self._h, log_masses)
        return distances, (multipliers @ self._basis.T / self._units)[:, 1:]


def _maximise(means: Array, h: Array, log_masses: Array) -> tuple[Array, Array]:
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
    units = np.sqrt(np.einsum("pii->pi", curvature) + gradient**2)
    units[units == 0] = 1.0
    sizes, directions = np.linalg.eigh(curvature / units[:, None, :] / units[..., None])
    slopes = np.einsum("pij,pi->pj", directions, gradient / units)
    # A direction that is flat and already matched tells nothing, as the constant does.
    slopes[(sizes < _FLAT) & (slopes**2 < 100 * _FLAT)] = 0.0
    along = slopes / np.maximum(sizes, _FLAT)
    return np.einsum("pij,pj->pi", directions, along) / units, (along * slopes).sum(axis=1)
