"""J of any smooth density by the three samplers of Djurić and Closas, section 3.

A density is a function from points in rows, (n, d), to their log densities, (n,), up to a
constant. Its gradient is taken by central differences unless a ``score`` function is given. The
form E[score score'] is used, as the one with second derivatives fails for Laplace noise.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from psa_ros.proficiency.checks import Array, above, covariance_matrix, finite
from psa_ros.proficiency.linalg import moments, root

Function = Callable[[Array], Array]

_CHAINS = 50
_WARM_UP_ROUNDS = 10
_WARM_UP_STEPS = 30


@dataclass(frozen=True)
class Estimate:
    """A Monte Carlo estimate of J, and the standard error of each of its entries."""

    information: Array
    standard_error: Array


def mean_estimate(samples: Array) -> Estimate:
    """Return the mean of independent matrices, stacked on the first axis."""
    return Estimate(samples.mean(axis=0), samples.std(axis=0, ddof=1) / math.sqrt(len(samples)))


def direct_information(
    log_density: Function, draws: ArrayLike, *, score: Function | None = None
) -> Estimate:
    """Estimate J from independent ``draws``, (n, d), of the density itself."""
    return mean_estimate(_products(log_density, _draws(draws), score))


def importance_information(
    log_density: Function,
    draws: ArrayLike,
    log_proposal: Function,
    *,
    score: Function | None = None,
) -> Estimate:
    """Estimate J from ``draws`` of a proposal, whose tails should be the heavier."""
    points = _draws(draws)
    # Far out, a density may underflow to zero without having an edge.
    logs = finite("log_density", np.maximum(log_density(points), -1e300), len(points))
    logs -= finite("log_proposal", log_proposal(points), len(points))
    counted = logs > logs.max() - 50.0
    points, weights = points[counted], np.exp(logs[counted] - logs.max())
    weights /= weights.sum()
    if weights.dot(weights) > 0.1:
        raise ValueError("draws must cover the density, but fewer than 10 of them count")
    products = _products(log_density, points, score, weights)
    information = np.tensordot(weights, products, 1)
    return Estimate(
        information, np.sqrt(np.tensordot(weights**2, (products - information) ** 2, 1))
    )


def markov_information(
    log_density: Function,
    start: ArrayLike,
    step_covariance: ArrayLike,
    *,
    rng: np.random.Generator,
    draws: int = 20_000,
    score: Function | None = None,
) -> Estimate:
    """Estimate J by random-walk Metropolis chains from ``start``, (d,).

    ``step_covariance`` is a first guess at the density's, which the warm-up refines. The standard
    error comes from the scatter of independent chains, so it allows for their autocorrelation. It
    cannot allow for a mode that no chain finds.
    """
    states = np.tile(finite("start", start, None), (_CHAINS, 1))
    dim = states.shape[1]
    factor = root(covariance_matrix("step_covariance", step_covariance, dim))
    above("draws", draws, _CHAINS, or_equal=True)
    for _ in range(_WARM_UP_ROUNDS):
        path = _walk(log_density, states, factor, _WARM_UP_STEPS, rng)
        states = path[-1]
        factor = root(np.atleast_2d(np.cov(path.reshape(-1, dim).T)) + 1e-3 * factor.dot(factor.T))
    path = _walk(log_density, states, factor, draws // _CHAINS, rng)
    products = _products(log_density, path.reshape(-1, dim), score)
    return mean_estimate(products.reshape(-1, _CHAINS, dim, dim).mean(axis=0))


def _walk(
    log_density: Function, states: Array, factor: Array, steps: int, rng: np.random.Generator
) -> Array:
    logs = _log_densities(log_density, states)
    path = np.empty((steps, *states.shape))
    stride = 2.38 / math.sqrt(len(factor)) * factor.T
    for step in range(steps):
        proposed = states + rng.standard_normal(states.shape).dot(stride)
        proposed_logs = log_density(proposed)
        accepted = proposed_logs - logs > -rng.standard_exponential(len(states))
        path[step] = states = np.where(accepted[:, None], proposed, states)
        logs = np.where(accepted, proposed_logs, logs)
    return path


def _draws(draws: ArrayLike) -> Array:
    points = finite("draws", draws, None, None)
    if len(points) < 2:
        raise ValueError(f"draws must be two or more points in rows, not shape {points.shape}")
    return points


def _log_densities(log_density: Function, points: Array) -> Array:
    logs = np.asarray(log_density(points), dtype=float)
    if np.isneginf(logs).any():
        raise ValueError("log_density is -inf near its mass: a hard edge has no finite information")
    return finite("log_density", logs, len(points))


def _products(
    log_density: Function, points: Array, score: Function | None, weights: Array | None = None
) -> Array:
    """Return score score' at each point, (n, d, d)."""
    count, dim = points.shape
    weights = np.full(count, 1.0 / count) if weights is None else weights
    centre = moments(points, weights)[0]
    # Heavy tails would swell a standard deviation, and the steps with it.
    scales = np.median(np.abs(points - np.median(points, axis=0)), axis=0)
    if not scales.all():
        raise ValueError("draws must vary on every axis")
    # No draw falls beyond an edge, so look a little past the outermost ones.
    outermost = points[np.concatenate((points.argmin(axis=0), points.argmax(axis=0)))]
    _log_densities(log_density, outermost + min(0.5, 100.0 / count) * (outermost - centre))
    if score is not None:
        scores = finite("score", score(points), count, dim)
    else:
        changes = [
            _log_densities(log_density, points + step) - _log_densities(log_density, points - step)
            for step in np.diag(1e-5 * scales)
        ]
        scores = np.column_stack(changes) / (2e-5 * scales)
    return scores[:, :, None] * scores[:, None, :]
