"""Builders of the standard messages, as rosbags types with Jazzy's fields."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags.typesys import Stores, get_typestore

Event = tuple[float, str, Any]
"""A message as received: the time in seconds, the absolute topic, and the message."""

TYPES = get_typestore(Stores.ROS2_JAZZY)


def message_class(name: str) -> Any:
    """Return the class of a type such as ``geometry_msgs/Point``."""
    return TYPES.types[name.replace("/", "/msg/")]


Time = message_class("builtin_interfaces/Time")
Header = message_class("std_msgs/Header")
Point = message_class("geometry_msgs/Point")
Vector3 = message_class("geometry_msgs/Vector3")
Quaternion = message_class("geometry_msgs/Quaternion")
Pose = message_class("geometry_msgs/Pose")
Twist = message_class("geometry_msgs/Twist")
PoseStamped = message_class("geometry_msgs/PoseStamped")
PoseWithCovariance = message_class("geometry_msgs/PoseWithCovariance")
PoseWithCovarianceStamped = message_class("geometry_msgs/PoseWithCovarianceStamped")
TwistWithCovariance = message_class("geometry_msgs/TwistWithCovariance")
Transform = message_class("geometry_msgs/Transform")
TransformStamped = message_class("geometry_msgs/TransformStamped")
TFMessage = message_class("tf2_msgs/TFMessage")
Odometry = message_class("nav_msgs/Odometry")
Imu = message_class("sensor_msgs/Imu")
NavSatFix = message_class("sensor_msgs/NavSatFix")
NavSatStatus = message_class("sensor_msgs/NavSatStatus")
Range = message_class("sensor_msgs/Range")


def header(stamp: float, frame: str) -> Any:
    """Build a header from a stamp in seconds."""
    return Header(Time(*divmod(round(stamp * 1e9), 1_000_000_000)), frame)


def seconds(message: Any) -> float:
    """Return a message's stamp in seconds."""
    stamp = message.header.stamp
    return float(stamp.sec + stamp.nanosec * 1e-9)


def heading(yaw: float) -> Any:
    """Build the quaternion of a turn about the vertical."""
    return Quaternion(0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))


def pose(position: complex, yaw: float) -> Any:
    """Build a planar pose. Positions in the plane are complex numbers, x + iy."""
    return Pose(Point(position.real, position.imag, 0.0), heading(yaw))


def twist(speed: float, yaw_rate: float) -> Any:
    """Build a planar twist."""
    return Twist(Vector3(speed, 0.0, 0.0), Vector3(0.0, 0.0, yaw_rate))


def transform(stamp: float, parent: str, child: str, at: tuple[float, ...], rotation: Any) -> Any:
    """Build the transform of a frame at x, y, z in its parent."""
    return TransformStamped(header(stamp, parent), child, Transform(Vector3(*at), rotation))


def covariance(*deviations: float) -> NDArray[np.float64]:
    """Build a diagonal covariance, read-only since many messages share it."""
    matrix = np.diag(np.square(deviations, dtype=np.float64)).ravel()
    matrix.flags.writeable = False
    return matrix
