"""Poses in the plane, as plain floats: x, y and yaw."""

import math

Planar = tuple[float, float, float]


def compose(frame: Planar, pose: Planar) -> Planar:
    """Where ``pose``, which is given in ``frame``, lies in the frame's parent."""
    cos, sin = math.cos(frame[2]), math.sin(frame[2])
    x, y, yaw = pose
    return frame[0] + cos * x - sin * y, frame[1] + sin * x + cos * y, wrap(frame[2] + yaw)


def between(frame: Planar, pose: Planar) -> Planar:
    """``pose`` as seen from ``frame``: the inverse of ``compose``."""
    cos, sin = math.cos(frame[2]), math.sin(frame[2])
    x, y = pose[0] - frame[0], pose[1] - frame[1]
    return cos * x + sin * y, cos * y - sin * x, wrap(pose[2] - frame[2])


def wrap(angle: float) -> float:
    """The same angle between -pi and pi."""
    return math.remainder(angle, math.tau)
