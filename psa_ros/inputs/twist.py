"""Velocities: a twist, moved from the frame that measures it to the base."""

from collections.abc import Iterable, Sequence
from typing import Any

from psa_ros.inputs.axes import VELOCITY_AXES, AxesConverter, Reading, along, shares
from psa_ros.inputs.converter import AT_BASE, Mount, Shared
from psa_ros.inputs.frames import Vector
from psa_ros.inputs.pose import unwrap
from psa_ros.monitor.measurement import Measurement, Unusable

CRABBING = 20
"""Messages in a row, more sideways than forward, that no skid explains."""
_LINEAR, _ANGULAR = (0, 7, 14), (21, 28, 35)


def vectors(twist: Any) -> tuple[Vector, Vector]:
    v, w = twist.linear, twist.angular
    return (v.x, v.y, v.z), (w.x, w.y, w.z)


def base_velocity(v: Vector, w: Vector, c: Sequence[float], mount: Mount) -> list[Reading]:
    """vx, vy, vz and yaw_rate of the base, from a mounted frame's twist and its covariance."""
    if mount is AT_BASE:
        return [
            ("vx", v[0], c[0]),
            ("vy", v[1], c[7]),
            ("vz", v[2], c[14]),
            ("yaw_rate", w[2], c[35]),
        ]
    vx, vy, vz = [x * v[0] + y * v[1] + z * v[2] for x, y, z in mount.rows]
    wx, wy, wz = [x * w[0] + y * w[1] + z * w[2] for x, y, z in mount.rows]
    (x, y, z), (forward, left, up) = mount.offset, mount.rows
    return [
        ("vx", vx - wy * z + wz * y, along(c, shares(forward, _LINEAR))),
        ("vy", vy - wz * x + wx * z, along(c, shares(left, _LINEAR))),
        ("vz", vz - wx * y + wy * x, along(c, shares(up, _LINEAR))),
        ("yaw_rate", wz, along(c, shares(up, _ANGULAR))),
    ]


class TwistInput(AxesConverter):
    """TwistStamped or TwistWithCovarianceStamped."""

    offered = VELOCITY_AXES

    def __init__(self, name: str, shared: Shared) -> None:
        super().__init__(name, shared)
        self._turns = "yaw_rate" in self.channel.axes
        self._drove = False
        self._crabbing = 0

    def default_axes(self) -> Iterable[str]:
        if self.config.filter.model != "planar":
            return VELOCITY_AXES
        sideways = ("vy",) if self.config.filter.drive == "holonomic" else ()
        return ("vx", "yaw_rate", *sideways)

    def convert(self, message: Any, stamp: float) -> Measurement | Unusable | None:
        twist, covariance = unwrap(message.twist, "twist")
        frame = message.header.frame_id
        mount = (frame and self.mount(frame, stamp)) or AT_BASE
        return self.velocity(stamp, base_velocity(*vectors(twist), covariance, mount))

    def velocity(self, stamp: float, readings: list[Reading]) -> Measurement | Unusable:
        """Leave out a yaw rate that has only ever been an undeclared zero while driving.

        That is how a car's speed comes. Until it first moves, a zero is taken at its word.
        """
        if "vy" not in self.axes and abs(readings[1][1]) > 0.1 + abs(readings[0][1]):
            self._crabbing += 1
            if self._crabbing == CRABBING and not self.channel.axes:
                self.note("sideways", "moves sideways; check its frame, or set `drive: holonomic`")
        else:
            self._crabbing = 0
        if not self._turns:
            _, rate, variance = readings[3]
            self._turns = rate != 0.0
            self._drove = self._drove or readings[0][1] != 0.0
            if self._drove and not self._turns and not variance > 0.0:
                del readings[3]
        return self.measure(stamp, readings)
