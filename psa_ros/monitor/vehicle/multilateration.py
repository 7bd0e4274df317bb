"""Where a robot is, and how its reckoned path is turned, from ranges taken along that path."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from psa_ros.proficiency.checks import Array

_ITERATIONS = 15
_TAILS = 4.0


class Ranging(NamedTuple):
    """A distance to a beacon, from ``place`` in the reckoned frame."""

    time: float
    beacon: tuple[float, float, float]
    distance: float
    place: complex


def locate(
    rangings: Sequence[Ranging], here: complex, gain: float, gain_spread: float, noise: float
) -> tuple[Array, Array, float] | None:
    """Return the planar pose's mean and covariance at ``here``, and the ranges' gain.

    None where the beacons lie on a line, which mirrors the answer, or the ranges fit no pose.
    """
    if len(rangings) < 6:
        return None
    beacons = np.array([ranging.beacon for ranging in rangings])
    distances = np.array([ranging.distance for ranging in rangings])
    way = np.array([ranging.place - here for ranging in rangings])
    centre = beacons[:, :2].mean(axis=0)
    ground, heights = beacons[:, :2] - centre, beacons[:, 2]
    extent = np.linalg.svd(ground, compute_uv=False)
    if extent[1] <= 0.05 * extent[0]:
        return None
    # Squaring makes the distance to a standing robot linear, which is a good enough start.
    squares = (distances / gain) ** 2 - heights**2 - (ground**2).sum(axis=1)
    start = np.linalg.lstsq(np.c_[-2.0 * ground, np.ones(len(ground))], squares, rcond=None)[0]
    prior = np.array([*start[:2], 0.0, 0.0, gain])
    precision = np.diag([1e-6, 1e-6, 2.0, 2.0, gain_spread**-2])
    state = prior.copy()
    # Odometry errs with the way since a range, so old ranges count for less.
    deviations = np.hypot(noise, 0.05 * np.abs(way))
    for iteration in range(_ITERATIONS):
        offset = complex(*state[:2]) + complex(*state[2:4]) * way - ground.dot([1.0, 1j])
        true = np.sqrt(np.abs(offset) ** 2 + heights**2 + 1e-9)
        pull = state[4] * offset / true
        turn = pull * way.conj()
        slope = np.c_[pull.real, pull.imag, turn.real, turn.imag, true] / deviations[:, None]
        misfit = (distances - state[4] * true) / deviations
        weights = (_TAILS + 1.0) / (_TAILS + misfit**2 * (iteration > 3))
        covariance = np.linalg.inv((slope.T * weights).dot(slope) + precision)
        state += covariance.dot(slope.T.dot(weights * misfit) + precision.dot(prior - state))
    if not np.quantile(np.abs(misfit), 0.8) < 2.5:
        return None
    return state[:4] + np.r_[centre, 0.0, 0.0], 2.0 * covariance[:4, :4], float(state[4])
