"""Poses: from a sensor such as a lidar's scan matcher or a tracking system."""

import math
from collections.abc import Sequence
from typing import Any

from psa_ros.inputs.axes import NO_COVARIANCE, POSE_AXES, UNKNOWN, AxesConverter, Reading, floats
from psa_ros.inputs.converter import AT_BASE, Mount, Shared
from psa_ros.inputs.frames import frame_name, rotation
from psa_ros.monitor.measurement import Measurement, Unusable

BAD_QUATERNION = "gives a quaternion that is no rotation"
_NED = "_ned"
_SWAPPED = {"x": "y", "y": "x"}


def unwrap(body: Any, name: str) -> tuple[Any, Sequence[float]]:
    """A pose or twist and its covariance, whether or not the message has one."""
    if hasattr(body, "covariance"):
        return getattr(body, name), floats(body.covariance)
    return body, NO_COVARIANCE


def heading(quaternion: Any, mount: Mount = AT_BASE) -> float | None:
    """The base's yaw, given the orientation of a frame mounted on it. None for no rotation."""
    rows = rotation(quaternion)
    if rows is None:
        return None
    (a, b, c), (d, e, f), _ = rows
    x, y, z = mount.rows[0]
    return math.atan2(d * x + e * y + f * z, a * x + b * y + c * z)


def world_frame(message: Any) -> str:
    """The frame of a pose. It is never empty, as that is the receivers' plane."""
    return frame_name(message.header.frame_id).removesuffix(_NED) or "unnamed"


def east_north_up(frame: str, readings: list[Reading]) -> list[Reading]:
    """Turn a pose in north, east and down, which REPs 103 and 145 mark by the frame's suffix."""
    if not frame.endswith(_NED):
        return readings
    turned = []
    for axis, value, variance in readings:
        if axis == "yaw":
            value = math.remainder(math.pi / 2.0 - value, math.tau)
        turned.append((_SWAPPED.get(axis, axis), -value if axis == "z" else value, variance))
    return turned


def position(pose: Any, covariance: Sequence[float]) -> list[Reading]:
    p = pose.position
    return [("x", p.x, covariance[0]), ("y", p.y, covariance[7]), ("z", p.z, covariance[14])]


class PoseInput(AxesConverter):
    """PoseStamped, PoseWithCovarianceStamped, or the pose of an Odometry."""

    offered = POSE_AXES

    def __init__(self, name: str, shared: Shared) -> None:
        super().__init__(name, shared)
        self._oriented = "yaw" in self.channel.axes

    def convert(self, message: Any, stamp: float) -> Measurement | Unusable | None:
        pose, covariance = unwrap(message.pose, "pose")
        if min(covariance[0], covariance[7]) >= self.limits["x"][1]:
            return Unusable(stamp, "says that it does not know its position", garbage=False)
        child = getattr(message, "child_frame_id", "")
        mount = (child and self.mount(child, stamp)) or AT_BASE
        readings = position(pose, covariance)
        if "yaw" in self.axes and covariance[35] != UNKNOWN:
            # A source with no heading leaves the quaternion as it was made: identity, or zeros.
            q = pose.orientation
            self._oriented = self._oriented or bool(q.x or q.y or q.z)
            if self._oriented and not covariance[35] >= self.limits["yaw"][1]:
                yaw = heading(q, mount)
                if yaw is None:
                    return Unusable(stamp, BAD_QUATERNION)
                readings.append(("yaw", yaw, covariance[35]))
        readings = east_north_up(message.header.frame_id, readings)
        return self.measure(stamp, readings, world_frame(message), mount.offset[:2])
