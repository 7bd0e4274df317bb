"""The links of REP 105's chain, map to odom to base, out of all that TF carries."""

import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from psa_ros.inputs.frames import Frames, Matrix, frame_name
from psa_ros.inputs.pose import heading
from psa_ros.monitor.config.scan import ScanConfig
from psa_ros.monitor.scan.observation import Placement
from psa_ros.monitor.scan.planar import Planar, compose

_BASES = {"base_link", "base_footprint"}


class Placements:
    """Hands on each transform that places the base or the odom frame."""

    def __init__(
        self, frames: Frames, base: str, settings: ScanConfig, deliver: Callable[[Placement], None]
    ) -> None:
        self.map_frame = frame_name(settings.map_frame)
        self._frames, self._deliver = frames, deliver
        self._base, self._odom = frame_name(base), frame_name(settings.odom_frame)
        self._known: tuple[str, str, int] | None = None
        self._bases: dict[str, Planar] = {}
        self._loose: set[str] = set()
        self._fixed: Matrix | None = None

    def follow(self, laser: str, stamp: float) -> None:
        """Catch up with the static transforms."""
        frames = self._frames
        if (laser, self.map_frame, frames.version) != self._known:
            self._known, self._bases = (laser, self.map_frame, frames.version), {}
            roots = {frames.root(laser), frames.root(self._base)}
            self._loose = roots if len(roots) > 1 else set()
            self._fixed = frames.lookup(self.map_frame, self._odom)
        if self._fixed is not None:
            self._deliver(Placement(stamp, _planar(self._fixed), of_base=False, on_map=True))

    def add(self, message: Any, received: float) -> None:
        """Take a tf2_msgs/TFMessage."""
        for stamped in message.transforms:
            parent, child = frame_name(stamped.header.frame_id), frame_name(stamped.child_frame_id)
            on_map = parent == self.map_frame
            if not on_map and parent != self._odom:
                if child in self._loose:  # Older robots send fixed mounts on /tf.
                    self._frames.add(SimpleNamespace(transforms=[stamped]))
                continue
            of_base = child != self._odom
            base = self._base_in(child) if of_base else (0.0, 0.0, 0.0)
            place, yaw = stamped.transform.translation, heading(stamped.transform.rotation)
            if base and yaw is not None and math.hypot(place.x, place.y) < 1e8:
                stamp = stamped.header.stamp.sec + 1e-9 * stamped.header.stamp.nanosec
                pose = compose((place.x, place.y, yaw), base)
                self._deliver(Placement(stamp or received, pose, of_base, on_map))

    def _base_in(self, frame: str) -> Planar | None:
        if frame in self._bases:
            return self._bases[frame]
        matrix = self._frames.lookup(frame, self._base)
        if matrix is not None:
            return self._bases.setdefault(frame, _planar(matrix))
        return (0.0, 0.0, 0.0) if {frame, self._base} == _BASES else None


def _planar(matrix: Matrix) -> Planar:
    return float(matrix[0, 3]), float(matrix[1, 3]), math.atan2(matrix[1, 0], matrix[0, 0])
