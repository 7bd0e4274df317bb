"""A planar vehicle as two small models: its velocity, and its pose in one sensor's frame.

The pose's state is [x, y, c, s]. Dead reckoning gives a displacement d in a frame of its own, and
c + is turns that into the sensor's frame: p' = p + (c + is) d. This is linear, so a wholly unknown
heading is only a wide normal prior, and no transform between frames need be known.
"""

import cmath

import numpy as np

from psa_ros.filters.base import Sensor, Transition
from psa_ros.proficiency.checks import Array

_POSITION = np.eye(2, 4)
_UNKNOWN_HEADING = 0.5
"""The variance of the cosine and the sine of a uniform angle."""
_SCALE_SHARE = 0.02
"""Of the heading's process noise, what the length of c + is gets, so that it can follow."""


def ellipse(direction: complex, along: float, across: float) -> tuple[float, float, float]:
    """Return xx, xy and yy of a covariance with these variances along and across a unit vector."""
    c, s, excess = direction.real, direction.imag, along - across
    return across + excess * c * c, excess * c * s, across + excess * s * s


def unit(vector: complex) -> complex:
    """Return the direction of a vector; east for one of no length."""
    return vector / abs(vector) if abs(vector) > 1e-12 else 1.0 + 0j


def pose_belief(
    position: complex, variance: float, heading: complex = 1.0, heading_variance: float = np.inf
) -> tuple[Array, Array]:
    """Return the mean and covariance of a pose whose heading is a unit vector, or unknown."""
    if heading_variance > _UNKNOWN_HEADING:
        heading, (xx, xy, yy) = 0j, (_UNKNOWN_HEADING, 0.0, _UNKNOWN_HEADING)
    else:
        xx, xy, yy = ellipse(heading, 1e-4 + heading_variance**2, heading_variance)
    mean = np.array([position.real, position.imag, heading.real, heading.imag])
    covariance = np.diag([variance, variance, xx, yy])
    covariance[2, 3] = covariance[3, 2] = xy
    return mean, covariance


def heading_of(mean: Array, covariance: Array) -> tuple[complex, float]:
    """Return the turn from the reckoned frame as a unit vector, and its variance in rad²."""
    turn = complex(mean.item(2), mean.item(3))
    direction = unit(turn)
    c, s = direction.real, direction.imag
    across = (
        covariance.item(10) * s * s - 2 * covariance.item(11) * c * s + covariance.item(15) * c * c
    )
    return direction, min(max(across, 0.0) / (abs(turn) ** 2 + 1e-12), cmath.pi)


def drive(
    displacement: complex, heading: complex, position_noise: float, heading_noise: float
) -> Transition:
    """Move a pose by a reckoned displacement. The noises are variances gathered on the way."""
    dx, dy = displacement.real, displacement.imag
    along = heading_noise * (_SCALE_SHARE + min(heading_noise, 1.0))
    xx, xy, yy = ellipse(heading, along, heading_noise)
    p = position_noise + heading_noise * (dx * dx + dy * dy) / 3.0
    both = np.array(
        [
            *(1.0, 0.0, dx, -dy), *(0.0, 1.0, dy, dx), *(0.0, 0.0, 1.0, 0.0), *(0.0, 0.0, 0.0, 1.0),
            *(p, 0.0, 0.0, 0.0), *(0.0, p, 0.0, 0.0), *(0.0, 0.0, xx, xy), *(0.0, 0.0, xy, yy),
        ]
    ).reshape(2, 4, 4)  # fmt: skip
    return Transition(both[0], both[1])


def coast(dt: float, acceleration: float) -> Transition:
    """Move a pose with no odometry. Here c + is is the velocity, under white acceleration."""
    model = np.eye(4) + dt * np.eye(4, k=2)
    noise = np.kron([[dt**3 / 3.0, dt**2 / 2.0], [dt**2 / 2.0, dt]], np.eye(2))
    return Transition(model, acceleration**2 * noise)


def position_sensor(direction: complex, along: float, across: float) -> Sensor:
    """Observe x and y, with these variances along and across the direction of travel."""
    xx, xy, yy = ellipse(direction, along, across)
    return Sensor(_POSITION, np.array([[xx, xy], [xy, yy]]))


def range_sensor(beacon: tuple[float, float, float], lever: complex, variance: float) -> Sensor:
    """Observe the distance to a beacon from an antenna at ``lever`` in the reckoned frame."""
    x, y, height = beacon
    place = np.array([[1.0, 0.0, lever.real, -lever.imag], [0.0, 1.0, lever.imag, lever.real]])

    def distance(states: Array) -> Array:
        offset = states.dot(place.T) - (x, y)
        squares: Array = (offset * offset).sum(axis=1, keepdims=True)
        return np.sqrt(squares + (height * height + 1e-12))

    def slope(state: Array) -> Array:
        return np.atleast_2d((place.dot(state) - (x, y)).dot(place) / distance(state[None]).item())

    return Sensor(distance, np.array([[variance]]), slope)
