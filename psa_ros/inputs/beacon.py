"""The range to a beacon that is fixed in the world."""

import math
from collections.abc import Iterable
from typing import Any

from psa_ros.errors import UserError
from psa_ros.inputs.axes import AxesConverter
from psa_ros.inputs.converter import AT_BASE, TRANSFORM_WAIT, Shared
from psa_ros.inputs.frames import Frames, Vector, frame_name
from psa_ros.monitor.measurement import Measurement, Unusable


def locate_beacon(frames: Frames, frame: str, base_frame: str) -> tuple[str, Vector] | None:
    """The world frame that holds ``frame``, and its place there. None for a frame on the robot."""
    root = frames.root(frame)
    on_robot = root == frames.root(base_frame) or "base" in root.rpartition("/")[2]
    matrix = frames.lookup(root, frame)
    if matrix is None or on_robot or root == frame_name(frame):
        return None
    x, y, z = matrix[:3, 3].tolist()
    return root, (x, y, z)


class BeaconInput(AxesConverter):
    """sensor_msgs/Range. Its frame is the beacon's, or the antenna's if ``beacon`` is given."""

    def __init__(self, name: str, shared: Shared) -> None:
        super().__init__(name, shared)
        if len(self.channel.beacon) not in (0, 3):
            raise UserError(f"channels.{name}.beacon: expected x, y and z")
        self._located: tuple[str, int] | None = None
        self._beacon: tuple[str, Vector] | None = None
        self._first: float | None = None

    def default_axes(self) -> Iterable[str]:
        return ("range",)

    def convert(self, message: Any, stamp: float) -> Measurement | Unusable | None:
        frame = message.header.frame_id
        if (frame, self.frames.version) != self._located:
            self._located = frame, self.frames.version
            self._beacon = locate_beacon(self.frames, frame, self.config.base_frame)
            if self._beacon:
                self.withdraw("beacon")
        if self.channel.beacon:
            world, (x, y, z) = "map", self.channel.beacon
        elif self._beacon:
            world, (x, y, z) = self._beacon
        else:
            return self._unplaced(frame, stamp)
        distance = float(message.range)
        if math.isinf(distance) or 0.0 < message.max_range < distance < self.limits["range"][0]:
            return Unusable(stamp, "is out of range", garbage=False)
        if distance < 0.0:
            return Unusable(stamp, f"gives range = {distance:.3g}")
        if distance == 0.0 or distance < message.min_range:
            return Unusable(stamp, "is out of range", garbage=False)
        forward, left, up = (self.mount(frame, stamp, instead="") or AT_BASE).offset
        reading = "range", distance, float(getattr(message, "variance", 0.0))
        result = self.measure(stamp, [reading], world, (forward, left))
        if isinstance(result, Measurement):
            result.beacon = x, y, z - up
        return result

    def _unplaced(self, frame: str, stamp: float) -> Unusable | None:
        if self._first is None:
            self._first = stamp
        if abs(stamp - self._first) <= TRANSFORM_WAIT:
            return None
        reason = f"has no beacon: {frame_name(frame)} is not fixed in the world"
        self.note("beacon", f"{reason}; set `beacon`, or for a sonar `field: range`")
        return Unusable(stamp, reason, garbage=False)
