"""An IMU's yaw rate and forward specific force, in the base frame (REP 145)."""

import math
from collections.abc import Iterable
from typing import Any

from psa_ros.inputs.axes import UNKNOWN, AxesConverter, Reading, along, shares
from psa_ros.inputs.converter import AT_BASE, Shared
from psa_ros.inputs.frames import Vector
from psa_ros.inputs.pose import BAD_QUATERNION, east_north_up, heading
from psa_ros.monitor.measurement import Measurement, Unusable

GRAVITY = 9.80665
SETTLING = 50
"""Messages over which gravity is averaged. After them a tilt is the robot's, not the mount's."""
SQUARE = math.cos(math.radians(25.0))
"""An axis this close to gravity is taken to be vertical, and the rest to be the ground's slope."""


def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _variance(covariance: Any, axis: Vector) -> float | None:
    """The variance along an axis, or None where the message says that it has no such quantity."""
    return None if covariance[0] == UNKNOWN else along(covariance, shares(axis, (0, 4, 8)))


class ImuInput(AxesConverter):
    """sensor_msgs/Imu. Its heading is used only on request: most compasses are worse than none."""

    offered = ("yaw_rate", "ax", "yaw")

    def __init__(self, name: str, shared: Shared) -> None:
        super().__init__(name, shared)
        self._samples = 0
        self._mean: Vector = (0.0, 0.0, 0.0)
        self._up = AT_BASE.rows[2]
        self._scale = 1.0
        self._alive = False

    def default_axes(self) -> Iterable[str]:
        return ("yaw_rate", "ax")

    def convert(self, message: Any, stamp: float) -> Measurement | Unusable | None:
        w, a = message.angular_velocity, message.linear_acceleration
        rates, force = (w.x, w.y, w.z), (a.x, a.y, a.z)
        felt = any(force)
        if felt or any(rates):
            self._alive = True
        elif message.linear_acceleration_covariance[0] != UNKNOWN and "yaw" not in self.axes:
            gravity = math.hypot(*self._mean) > GRAVITY / 2.0
            if gravity or not self._alive:
                return Unusable(stamp, "reads all zeros", garbage=gravity)
        mount = self.mount(
            message.header.frame_id, stamp, "gravity is taken to show which way is up"
        )
        if felt and self._samples < SETTLING:
            self._settle(force, mount.rows[2] if mount else None)
        up = mount.rows[2] if mount else self._up
        rate = _dot(up, rates)
        readings: list[Reading] = []
        if (variance := _variance(message.angular_velocity_covariance, up)) is not None:
            readings.append(("yaw_rate", rate, variance))
        # Gravity does not tell where forward is, so only an upright IMU is assumed to face it.
        if mount or up[2] == 1.0:
            mount = mount or AT_BASE
            variance = _variance(message.linear_acceleration_covariance, mount.rows[0])
            if variance is not None and (felt or self._samples):
                centripetal = rate * rate * mount.offset[0]
                ax = self._scale * _dot(mount.rows[0], force) + centripetal
                readings.append(("ax", ax, variance))
        if "yaw" in self.axes:
            variance = _variance(message.orientation_covariance, AT_BASE.rows[2])
            if variance is not None:
                yaw = heading(message.orientation, mount or AT_BASE)
                if yaw is None:
                    return Unusable(stamp, BAD_QUATERNION)
                readings += east_north_up(message.header.frame_id, [("yaw", yaw, variance)])
        return self.measure(stamp, readings)

    def _settle(self, force: Vector, mounted_up: Vector | None) -> None:
        if not math.hypot(*force) < 3.0 * GRAVITY:
            return
        self._samples += 1
        x, y, z = (m + (f - m) / self._samples for m, f in zip(self._mean, force, strict=True))
        self._mean = x, y, z
        size = math.hypot(x, y, z)
        settled = self._samples == SETTLING
        in_g = abs(_dot(mounted_up or AT_BASE.rows[2], self._mean) - 1.0) < 0.1
        self._scale = GRAVITY if in_g else 1.0
        if size > GRAVITY / 2.0:
            self._up = x / size, y / size, z / size
            if max(map(abs, self._up)) > SQUARE:
                x, y, z = (float(round(part)) for part in self._up)
                self._up = x, y, z
            if settled and mounted_up and _dot(mounted_up, self._up) < 0.5:
                self.note("gravity", "feels gravity from another side than its transform says")
        elif settled and in_g:
            self.note("gravity", "gives acceleration in g, not m/s²; it is scaled")
        elif settled:
            self.note("gravity", "feels no gravity, which REP 145 says to leave in")
