"""The topics of a robot that runs a map localizer, given what it sees and believes."""

import math
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from psa_ros.monitor.scan.grid import Floats, OccupancyMap
from psa_ros.monitor.scan.planar import Planar, between, compose
from psa_ros.sim import messages as m
from psa_ros.sim.laser import map_message

_UPDATE_DISTANCE, _UPDATE_ANGLE = 0.25, 0.2
"""As AMCL, it speaks only after so much motion."""
_TF_AHEAD = 1.0
_CLAIMED = m.covariance(0.15, 0.15, 0.0, 0.0, 0.0, 0.1)
_UNDECLARED = m.covariance(*[0.0] * 6)


@dataclass(frozen=True, slots=True)
class Moment:
    """A sensor_msgs/LaserScan, and the base's pose by the odometry and by the localizer."""

    scan: Any
    odometry: Planar
    believed: Planar


def localizer_stream(
    grid: OccupancyMap, moments: Iterable[Moment], mount: Planar = (0.0, 0.0, 0.0)
) -> Iterator[m.Event]:
    """Yield /map, /tf_static, /tf, /odom, /scan and /amcl_pose."""
    previous: Moment | None = None
    spoken: Moment | None = None
    for moment in moments:
        time, (x, y, yaw) = m.seconds(moment.scan), moment.odometry
        speed = turning = 0.0
        if previous is None:
            yield time, "/map", map_message(time, grid)
            yield time, "/tf_static", _tf(time, "base_link", moment.scan.header.frame_id, mount)
        else:
            step = between(previous.odometry, moment.odometry)
            speed, _, turning = (part / (time - m.seconds(previous.scan)) for part in step)
        place = m.PoseWithCovariance(m.pose(complex(x, y), yaw), _UNDECLARED)
        velocity = m.TwistWithCovariance(m.twist(speed, turning), _UNDECLARED)
        yield time, "/odom", m.Odometry(m.header(time, "odom"), "base_link", place, velocity)
        yield time, "/tf", _tf(time, "odom", "base_link", moment.odometry)
        yield time, "/scan", moment.scan
        if spoken is None or _has_news(spoken, moment):
            spoken, (x, y, yaw) = moment, moment.believed
            claim = m.PoseWithCovariance(m.pose(complex(x, y), yaw), _CLAIMED)
            yield time, "/amcl_pose", m.PoseWithCovarianceStamped(m.header(time, "map"), claim)
        correction = compose(spoken.believed, between(spoken.odometry, (0.0, 0.0, 0.0)))
        yield time, "/tf", _tf(time + _TF_AHEAD, "map", "odom", correction)
        previous = moment


def cloud_bytes(stamp: float, poses: Floats, frame: str = "map") -> bytes:
    """The CDR of a nav2_msgs/ParticleCloud with equal weights, from rows of x, y and yaw."""
    time, name = m.header(stamp, frame).stamp, frame.encode() + b"\0"
    head = struct.pack("<iII", time.sec, time.nanosec, len(name)) + name + bytes(-len(name) % 4)
    head += struct.pack("<I", len(poses))
    table = np.zeros((len(poses), 8), "<f8")
    table[:, :2], table[:, 7] = poses[:, :2], 1.0 / len(poses)
    table[:, 5], table[:, 6] = np.sin(poses[:, 2] / 2), np.cos(poses[:, 2] / 2)
    return b"\0\1\0\0" + head + bytes(len(head) % 8) + table.tobytes()


def _has_news(spoken: Moment, now: Moment) -> bool:
    steps = between(spoken.odometry, now.odometry), between(spoken.believed, now.believed)
    return any(
        math.hypot(x, y) > _UPDATE_DISTANCE or abs(yaw) > _UPDATE_ANGLE for x, y, yaw in steps
    )


def _tf(stamp: float, parent: str, child: str, pose: Planar) -> Any:
    return m.TFMessage([m.transform(stamp, parent, child, (*pose[:2], 0.0), m.heading(pose[2]))])
