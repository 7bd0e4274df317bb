"""Static transforms: where sensors sit on the robot, and beacons in the world."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_FRAMES, MAX_DEPTH = 10_000, 200
Matrix = NDArray[np.float64]
Vector = tuple[float, float, float]


def frame_name(name: str) -> str:
    """A frame's name without ROS 1's leading slash."""
    return name.lstrip("/")


def rotation(q: Any) -> tuple[Vector, Vector, Vector] | None:
    """The rows of a quaternion message's rotation matrix, or None if it is far from unit length."""
    x, y, z, w = q.x, q.y, q.z, q.w
    norm = x * x + y * y + z * z + w * w
    if not 0.8 < norm < 1.25:
        return None
    s = 2.0 / norm
    return (
        (1.0 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)),
        (s * (x * y + z * w), 1.0 - s * (x * x + z * z), s * (y * z - x * w)),
        (s * (x * z - y * w), s * (y * z + x * w), 1.0 - s * (x * x + y * y)),
    )


class Frames:
    """A forest of fixed transforms."""

    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, Matrix]] = {}
        self.version = 0
        """Rises with every change, so that a lookup can be cached."""

    def add(self, message: Any) -> None:
        """Take a tf2_msgs/TFMessage. Skip what is invalid, closes a loop or is past a limit."""
        for stamped in message.transforms:
            parent, child = frame_name(stamped.header.frame_id), frame_name(stamped.child_frame_id)
            rows, t = rotation(stamped.transform.rotation), stamped.transform.translation
            if rows is None or not math.hypot(t.x, t.y, t.z) < 1e8 or not parent or not child:
                continue
            full = len(self._parents) >= MAX_FRAMES and child not in self._parents
            lineage = self._lineage(parent)
            if full or child in lineage or len(lineage) > MAX_DEPTH:
                continue
            matrix = np.eye(4)
            matrix[:3, :3], matrix[:3, 3] = rows, (t.x, t.y, t.z)
            self._parents[child] = parent, matrix
            self.version += 1

    def root(self, frame: str) -> str:
        """The top of the tree that holds ``frame``."""
        return self._lineage(frame_name(frame))[-1]

    def lookup(self, target: str, source: str) -> Matrix | None:
        """The 4 by 4 matrix that takes points in ``source`` to ``target``, if they are joined."""
        if self.root(target) != self.root(source):
            return None
        return np.asarray(np.linalg.solve(self._to_root(target), self._to_root(source)), float)

    def _lineage(self, frame: str) -> list[str]:
        lineage = [frame]
        while lineage[-1] in self._parents:
            lineage.append(self._parents[lineage[-1]][0])
        return lineage

    def _to_root(self, frame: str) -> Matrix:
        matrix = np.eye(4)
        for link in self._lineage(frame_name(frame))[:-1]:
            matrix = self._parents[link][1] @ matrix
        return matrix
