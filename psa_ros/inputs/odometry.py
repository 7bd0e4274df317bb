"""Odometry as a sensor of velocity, in the forms that drivers send it."""

import math
from typing import Any

from psa_ros.inputs.axes import NO_COVARIANCE, Reading, floats
from psa_ros.inputs.converter import AT_BASE, Mount, Shared
from psa_ros.inputs.frames import Vector, frame_name
from psa_ros.inputs.pose import BAD_QUATERNION, heading
from psa_ros.inputs.twist import TwistInput, base_velocity, vectors
from psa_ros.monitor.measurement import Measurement, Unusable

STEPS_TO_DECIDE = 3
"""Steps of the pose under a zero twist that show the twist to be absent. One may be a reset."""
SHORTEST_STEP, LONGEST_STEP = 0.005, 2.0
"""Seconds. Over less, the stamps' jitter swamps an increment; over more, the path is unknown."""


def _into_body(x: float, y: float, yaw: float) -> tuple[float, float]:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return cos * x + sin * y, cos * y - sin * x


class OdometryInput(TwistInput):
    """The twist, or increments of the pose for each half of the twist that is never filled in.

    A zero alone cannot tell an absent twist from a parked robot; a pose that moves on can. Once a
    half has been other than zero it is believed for good, so a driver that dies to zeros shows.
    """

    def __init__(self, name: str, shared: Shared) -> None:
        super().__init__(name, shared)
        self._has_linear = self._has_angular = False
        self._last: tuple[float, float, float, float, float] | None = None
        self._shifts = self._swings = 0
        self._sideways_excess = 0.0

    def convert(self, message: Any, stamp: float) -> Measurement | Unusable | None:
        v, w = vectors(message.twist.twist)
        child = message.child_frame_id
        if child and child != message.header.frame_id:
            mount = self.mount(child, stamp) or AT_BASE
        else:
            mount, v = AT_BASE, self._unframed(message, v)
        readings = base_velocity(v, w, floats(message.twist.covariance), mount)
        if not (self._has_linear and self._has_angular):
            self._has_linear = self._has_linear or any(v)
            self._has_angular = self._has_angular or any(w)
            if not (self._has_linear and self._has_angular):
                return self._completed(message.pose.pose, stamp, mount, readings)
            self.withdraw("twist")
        return self.velocity(stamp, readings)

    def _unframed(self, message: Any, v: Vector) -> Vector:
        """With no child frame of its own, a velocity may be in the pose's frame.

        A vehicle does not drive sideways, so the reading with less sideways motion is right.
        """
        yaw = heading(message.pose.pose.orientation)
        if yaw is None or "vy" in self.axes:
            return v
        forward, left = _into_body(v[0], v[1], yaw)
        excess = abs(v[1]) - 3.0 * abs(left)
        if math.isfinite(excess):
            self._sideways_excess = min(max(self._sideways_excess + excess, -5.0), 5.0)
        if self._sideways_excess <= 0.2:
            return v
        frame = frame_name(message.header.frame_id)
        self.note(
            "twist_frame", f"gives its velocity in {frame}, not the robot's frame; it is turned"
        )
        return forward, left, v[2]

    def _completed(
        self, pose: Any, stamp: float, mount: Mount, readings: list[Reading]
    ) -> Measurement | Unusable | None:
        p, yaw = pose.position, heading(pose.orientation, mount)
        if yaw is None or not math.hypot(p.x, p.y, p.z) < self.limits["x"][0]:
            if self._relies_on_pose():
                return Unusable(stamp, BAD_QUATERNION if yaw is None else "gives no finite pose")
            return self.velocity(stamp, readings)
        last = self._last
        if last and 0.0 <= stamp - last[0] < SHORTEST_STEP:
            return None if self._relies_on_pose() else self.velocity(stamp, readings)
        self._last = stamp, p.x, p.y, p.z, yaw
        if not last or not 0.0 < stamp - last[0] < LONGEST_STEP:
            known = self._has_linear or self._has_angular
            return self.velocity(stamp, readings) if known and not self._relies_on_pose() else None
        dt, turn = stamp - last[0], math.remainder(yaw - last[4], math.tau)
        forward, left = _into_body(p.x - last[1], p.y - last[2], last[4] + turn / 2.0)
        if self._shifts < STEPS_TO_DECIDE:
            self._shifts = self._shifts + 1 if forward or left else 0
        if self._swings < STEPS_TO_DECIDE:
            self._swings = self._swings + 1 if turn else 0
        steps = base_velocity(
            (forward / dt, left / dt, (p.z - last[3]) / dt),
            (0.0, 0.0, turn / dt),
            NO_COVARIANCE,
            Mount(offset=mount.offset),
        )
        if not self._has_linear and self._shifts >= STEPS_TO_DECIDE:
            readings[:3] = steps[:3]
        if not self._has_angular and self._swings >= STEPS_TO_DECIDE:
            readings[3] = steps[3]
        if self._relies_on_pose():
            self.note(
                "twist", "leaves its twist at zero while it moves, so its pose is differenced"
            )
        elif not (self._has_linear or self._has_angular) and (self._shifts or self._swings):
            return None
        return self.velocity(stamp, readings)

    def _relies_on_pose(self) -> bool:
        return (not self._has_linear and self._shifts >= STEPS_TO_DECIDE) or (
            not self._has_angular and self._swings >= STEPS_TO_DECIDE
        )
