"""Where the localizer believes the robot to be at a scan's time."""

import math
from bisect import bisect_left
from collections import deque

import numpy as np

from psa_ros.monitor.measurement import Measurement
from psa_ros.monitor.scan.observation import Cloud, Placement
from psa_ros.monitor.scan.planar import Planar, between, compose, wrap

_HISTORY = 1000
_EXTRAPOLATION = 0.3
"""Seconds for which the last velocity is taken to last."""
GAP = 1.5
"""Seconds without odometry that are a hiccup. After more, the pose is judged as it stands."""
_SUPERSEDED = 2.0
"""Seconds by which a change in TF, stamped ahead as it is, must follow a pose to replace it."""
_ORIGIN = (0.0, 0.0, 0.0)


class Trail:
    """A frame's recent poses."""

    def __init__(self) -> None:
        self.stamps: deque[float] = deque(maxlen=_HISTORY)
        self.poses: deque[Planar] = deque(maxlen=_HISTORY)

    def add(self, stamp: float, pose: Planar) -> None:
        """Append a pose. One far in the past starts anew, so that a wild stamp blocks nothing."""
        if self.stamps and stamp <= self.stamps[-1]:
            if stamp > self.stamps[-1] - 1.0:
                return
            self.stamps.clear()
            self.poses.clear()
        self.stamps.append(stamp)
        self.poses.append(pose)

    def at(self, stamp: float) -> Planar:
        """The pose at a time: interpolated, or carried a little beyond the last."""
        stamps, poses = self.stamps, self.poses
        if len(stamps) < 2 or stamp <= stamps[0]:
            return poses[0] if poses else _ORIGIN
        after = min(bisect_left(stamps, stamp), len(stamps) - 1)
        before = after - 1
        if stamp > stamps[-1]:
            before = max(bisect_left(stamps, stamps[-1] - 0.05) - 1, 0)
            stamp = min(stamp, stamps[-1] + _EXTRAPOLATION)
        share = (stamp - stamps[before]) / (stamps[after] - stamps[before])
        (x, y, yaw), (x1, y1, yaw1) = poses[before], poses[after]
        return x + share * (x1 - x), y + share * (y1 - y), yaw + share * wrap(yaw1 - yaw)


class Belief:
    """The localizer's last word, carried forward by odometry.

    Its own topic comes first, then TF, then its particles. Times are on TF's clock.
    """

    def __init__(self) -> None:
        self.variances = _ORIGIN
        """Of x, y and yaw, as the localizer claims them; zero if it does not."""
        self._tf, self._wheels, self._on_map = Trail(), Trail(), Trail()
        self._odom_on_map: Planar | None = None
        self._changed = -math.inf
        self._said: tuple[float, Planar] | None = None
        self._paired: Planar | None = None
        self._has_topic = False

    @property
    def odometry(self) -> Trail:
        """The base in the odom frame, or by the wheels where TF has none."""
        return self._tf if self._tf.stamps else self._wheels

    def place(self, placement: Placement) -> None:
        """Take a transform."""
        if not placement.of_base:
            if placement.pose != self._odom_on_map:
                self._odom_on_map, self._changed = placement.pose, placement.stamp
        elif placement.on_map:
            self._on_map.add(placement.stamp, placement.pose)
            self._changed = placement.stamp
        else:
            if not self._tf.stamps:
                self._paired = None
            self._tf.add(placement.stamp, placement.pose)

    def roll(self, stamp: float, wheels: Measurement) -> None:
        """Take a velocity of the wheels."""
        if self._tf.stamps:
            return
        trail, pose = self._wheels, _ORIGIN
        if trail.stamps:
            elapsed = max(0.0, min(stamp - trail.stamps[-1], GAP))
            x, y, turn = (wheels.values.get(a, 0.0) * elapsed for a in ("vx", "vy", "yaw_rate"))
            pose = compose(compose(trail.poses[-1], (0.0, 0.0, turn / 2)), (x, y, turn / 2))
        trail.add(stamp, pose)

    def state(self, stamp: float, pose: Measurement) -> None:
        """Take a pose from the localizer's own topic."""
        x, y, yaw = (pose.variances.get(axis, 0.0) for axis in ("x", "y", "yaw"))
        self._said = stamp, (pose.values["x"], pose.values["y"], pose.values["yaw"])
        self.variances, self._paired, self._has_topic = (x, y, yaw), None, True

    def scatter(self, cloud: Cloud) -> None:
        """Take the particles: their spread, and the mean of those near the densest place."""
        if self._has_topic:
            return
        places = cloud.poses[:, 0] + 1j * cloud.poses[:, 1]
        headings, weights = np.exp(1j * cloud.poses[:, 2]), cloud.weights
        sample = weights.cumsum().searchsorted((np.arange(64) + 0.5) / 64)
        crowding = (np.abs(places[sample, None] - places[sample]) < 1.0).sum(axis=1)
        near = weights * (np.abs(places - places[sample[crowding.argmax()]]) < 1.5)
        place, heading = complex(near @ places / near.sum()), complex(near @ headings)
        offsets = (
            (places - place).real,
            (places - place).imag,
            np.angle(headings * heading.conjugate()),
        )
        x, y, yaw = (float(weights @ offset**2) for offset in offsets)
        self._said = cloud.stamp, (place.real, place.imag, math.atan2(heading.imag, heading.real))
        self.variances, self._paired = (x, y, yaw), None

    def waiting(self, stamp: float) -> bool:
        """Whether the odometry has paused, so that the pose at this time is not known yet."""
        stamps = self.odometry.stamps
        return bool(stamps) and _EXTRAPOLATION < stamp - stamps[-1] < GAP

    def at(self, stamp: float) -> Planar | None:
        """The believed pose on the map, or None before the localizer has given one."""
        odometry, said = self.odometry, self._said
        now = odometry.at(stamp)
        if not (said and self._has_topic and self._follows(said[0])):
            if self._odom_on_map and self._tf.stamps:
                return compose(self._odom_on_map, now)
            if self._on_map.stamps:
                then = min(stamp, self._on_map.stamps[-1])
                return compose(self._on_map.at(then), between(odometry.at(then), now))
        if said is None:
            return None
        # The odometry at the pose's time is kept, as a parked robot outlasts any history.
        then_at = self._paired or odometry.at(said[0])
        if odometry.stamps and odometry.stamps[-1] >= said[0]:
            self._paired = then_at
        return compose(said[1], between(then_at, now))

    def _follows(self, said: float) -> bool:
        """Whether the topic is current, and not a latched pose or one that TF has left behind."""
        return self._changed < said + _SUPERSEDED
