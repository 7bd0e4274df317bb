"""The output of someone else's filter or localizer, whose covariance is a claim to be tested."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrf

from psa_ros.inputs.axes import (
    LIMITS,
    NO_COVARIANCE,
    POSE_AXES,
    UNKNOWN,
    VELOCITY_AXES,
    AxesConverter,
)
from psa_ros.inputs.converter import AT_BASE, Shared, Subscription
from psa_ros.inputs.frames import Matrix
from psa_ros.inputs.pose import BAD_QUATERNION, east_north_up, heading, position, world_frame
from psa_ros.inputs.twist import base_velocity, vectors
from psa_ros.monitor.measurement import Measurement, Unusable

ROUNDING = 1e-9
LARGEST_VARIANCE = 1e30
_INFLATION = (1.0 + 1e-4 * np.eye(6)).ravel()
_FLOOR = ROUNDING * np.eye(6).ravel()
_PLANAR_PAIRS = ((1, 6, 0, 7), (5, 30, 0, 35), (11, 31, 7, 35))


def _flaw(c: Sequence[float], array: Matrix) -> str:
    """What is wrong with a 6 by 6 covariance. A singular one, as AMCL's, is fine."""
    if not math.hypot(*c) < LARGEST_VARIANCE:
        return "is not finite"
    for upper, lower, first, second in _PLANAR_PAIRS:
        if abs(c[upper] - c[lower]) > 1e-3 * math.sqrt(abs(c[first] * c[second])) + ROUNDING:
            return "is not symmetric"
    failed = dpotrf((array * _INFLATION + _FLOOR).reshape(6, 6).T, 0, 0, 1)[1]
    return "is not positive semi-definite" if failed else ""


class EstimatorInput(AxesConverter):
    """A pose, and for Odometry a twist. A huge variance here is a real one."""

    offered = POSE_AXES + VELOCITY_AXES

    def __init__(self, name: str, shared: Shared) -> None:
        super().__init__(name, shared)
        self.limits = {axis: (largest, math.inf) for axis, (largest, _) in LIMITS.items()}
        self._has_twist = False
        self._heard = False
        self._latched_stamp: float | None = None

    def subscriptions(self) -> Sequence[Subscription]:
        """A parked AMCL is silent, but latches its last pose.

        That takes a second subscription, as a latched one hears nothing from a volatile relay.
        """
        topic, kind = self.channel.topic, self.channel.type
        if topic.rpartition("/")[2] != "amcl_pose":
            return ()
        return [Subscription(topic, kind, self._take_latched, True, True, optional=True)]

    def _take_latched(self, message: Any, received: float) -> None:
        if not self._heard:
            stamp = self.stamp(message, received)
            self.shared.engine.add(self.name, self._estimate(message, stamp), received)
            self._heard, self._latched_stamp = True, stamp

    def convert(self, message: Any, stamp: float) -> Measurement | Unusable | None:
        repeated = stamp == self._latched_stamp
        self._heard, self._latched_stamp = True, None
        return None if repeated else self._estimate(message, stamp)

    def _estimate(self, message: Any, stamp: float) -> Measurement | Unusable:
        child = getattr(message, "child_frame_id", "")
        mount = (child and self.mount(child, stamp)) or AT_BASE
        pose, covariance, flaw = self._checked(message.pose, "pose")
        yaw = heading(pose.orientation, mount)
        if yaw is None:
            return Unusable(stamp, BAD_QUATERNION)
        readings = [*position(pose, covariance), ("yaw", yaw, covariance[35])]
        readings = east_north_up(message.header.frame_id, readings)
        if not flaw and hasattr(message, "twist"):
            twist, covariance, flaw = self._checked(message.twist, "twist")
            v, w = vectors(twist)
            # Many lidar odometers never fill in the twist.
            self._has_twist = self._has_twist or any(v) or any(w) or covariance[0] > 0.0
            if self._has_twist:
                readings += base_velocity(v, w, covariance, mount)
        if flaw:
            return Unusable(stamp, flaw)
        return self.measure(stamp, readings, world_frame(message), mount.offset[:2])

    @staticmethod
    def _checked(body: Any, name: str) -> tuple[Any, Sequence[float], str]:
        if not hasattr(body, "covariance"):
            return body, NO_COVARIANCE, ""
        value, array = getattr(body, name), np.frombuffer(body.covariance)
        covariance = array.tolist()
        if covariance[0] == UNKNOWN:
            return value, NO_COVARIANCE, ""
        if flaw := _flaw(covariance, array):
            return value, NO_COVARIANCE, f"gives a {name} covariance that {flaw}"
        if min(covariance[::7]) < 0.0:  # By no more than rounding.
            covariance = [abs(entry) for entry in covariance]
        return value, covariance, ""
