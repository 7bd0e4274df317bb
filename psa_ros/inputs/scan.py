"""A laser, with the map and the transforms that place its scans."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from psa_ros.errors import UserError
from psa_ros.inputs.converter import AT_BASE, TRANSFORM_WAIT, Converter, Mount, Shared, Subscription
from psa_ros.inputs.occupancy import load_map, map_from_message
from psa_ros.inputs.scan_cloud import to_cloud
from psa_ros.inputs.scan_frames import Placements
from psa_ros.monitor.measurement import Unusable
from psa_ros.monitor.scan.grid import Floats, OccupancyMap
from psa_ros.monitor.scan.observation import Scan

MAX_BEAMS = 100_000
_LEVEL = math.cos(math.radians(20.0))
_NEAREST = 0.01
"""Many drivers send zero for no return, and declare a range_min of zero."""


class ScanInput(Converter):
    """sensor_msgs/LaserScan, by REP 117."""

    def __init__(self, name: str, shared: Shared) -> None:
        super().__init__(name, shared)
        settings = self.channel.scan
        self._placements = Placements(self.frames, self.config.base_frame, settings, self.inform)
        self._first: float | None = None
        self._geometry: tuple[object, ...] = ()
        self._bearings: Floats = np.empty(0)
        self._levels: Floats = np.empty(0)
        localizer = self.config.channels.get(settings.localizer)
        if settings.localizer and (localizer is None or localizer.role != "estimator"):
            key = f"channels.{name}.scan.localizer"
            raise UserError(f"{key}: {settings.localizer} is no channel with role: estimator")
        if settings.map_file:
            try:
                self._use(load_map(settings.map_file, settings.map_frame))
            except UserError as error:
                raise UserError(f"channels.{name}.scan.map_file: {error}") from error

    def subscriptions(self) -> Sequence[Subscription]:
        """The map, TF and the particles."""
        scan = self.channel.scan
        wanted = [
            Subscription("/tf", "tf2_msgs/msg/TFMessage", self._placements.add, optional=True)
        ]
        if not scan.map_file:
            handle = self._guarded("map", lambda message: self._use(map_from_message(message)))
            grid = "nav_msgs/msg/OccupancyGrid"
            wanted.append(Subscription(scan.map_topic, grid, handle, latched=True, reliable=True))
        if scan.cloud_topic:
            handle = self._guarded("cloud", lambda message: self.inform(to_cloud(message)))
            wanted.append(Subscription(scan.cloud_topic, scan.cloud_type, handle, optional=True))
        return wanted

    def convert(self, message: Any, stamp: float) -> Scan | Unusable | None:
        """The scan in the base's plane, however the laser is turned."""
        count, first, step = len(message.ranges), message.angle_min, message.angle_increment
        if count > MAX_BEAMS:
            return Unusable(stamp, f"has {count} beams, past the limit of {MAX_BEAMS}")
        if not (abs(first) < 100.0 and 0.0 < abs(step) * (count - 1) < 2 * math.tau):
            return Unusable(stamp, "has impossible angles" if count else "has no beams")
        self._placements.follow(message.header.frame_id, stamp)
        mount = self.mount(message.header.frame_id, stamp)
        self._first = stamp if self._first is None else self._first
        if mount is None and abs(stamp - self._first) < TRANSFORM_WAIT:
            return None
        mount = mount or AT_BASE
        self._aim(mount, count, first, step)

        with np.errstate(invalid="ignore"):  # Signalling NaNs.
            ranges = np.array(message.ranges, np.float64)
        valid = ranges >= max(_NEAREST, message.range_min)
        if not valid.any():
            return Unusable(stamp, "has no valid beam")
        ranges[~valid] = np.nan
        if message.range_max > 0.0:
            ranges[ranges >= message.range_max] = np.inf
        duration = abs(message.time_increment) * count
        duration = duration if duration < 1.0 else 0.0
        return Scan(stamp, stamp, ranges * self._levels, self._bearings, mount.offset[:2], duration)

    def _aim(self, mount: Mount, count: int, first: float, step: float) -> None:
        if (mount, count, first, step) == self._geometry:
            return
        self._geometry = mount, count, first, step
        angles = first + step * np.arange(count)
        x, y = np.array(mount.rows)[:2, :2] @ np.array([np.cos(angles), np.sin(angles)])
        self._bearings, self._levels = np.arctan2(y, x), np.hypot(x, y)
        # A beam that meets the floor or the ceiling would read as clutter or as a missing wall.
        self._levels[self._levels < _LEVEL] = np.nan
        if abs(mount.rows[2][2]) < _LEVEL:
            self.note("tilt", "is tilted, so only its level beams are compared with the map")

    def _use(self, grid: OccupancyMap) -> None:
        self._placements.map_frame = grid.frame
        self.inform(grid)

    def _guarded(self, what: str, use: Callable[[Any], None]) -> Callable[[Any, float], None]:
        def handle(message: Any, received: float) -> None:
            self.withdraw(what)
            try:
                if message is None:
                    raise ValueError("cannot be decoded")
                use(message)
            except ValueError as error:
                self.note(what, f"ignores a {what} that {error}")

        return handle
