"""Topics, axes and frames from the parameter files of robot_localization, Nav2 and slam_toolbox."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from psa_ros.errors import UserError
from psa_ros.inputs.axes import POSE_AXES
from psa_ros.inputs.intake import LASER_SCAN, ODOMETRY, POSE_WITH_COVARIANCE
from psa_ros.inputs.parameters import SECTION, yaml_file

_INPUTS = {
    "odom": ODOMETRY,
    "imu": "sensor_msgs/msg/Imu",
    "pose": POSE_WITH_COVARIANCE,
    "twist": "geometry_msgs/msg/TwistWithCovarianceStamped",
}
_MASK = ("x", "y", "z", "", "", "yaw", "vx", "", "", "", "", "yaw_rate", "", "", "")


@dataclass
class Stack:
    """What the user's own configuration tells. Topics have absolute names."""

    topics: dict[str, str] = field(default_factory=dict)
    """The types of the topics that its nodes use, if they are not remapped."""
    axes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The inputs of its filters, with the axes that they fuse or () for the usual ones."""
    base_frame: str = ""
    odom_frame: str = ""
    map_topic: str = ""
    holonomic: bool = False


def read_stack(paths: Iterable[Path]) -> Stack:
    """Read some parameter files. Each must hold a node that we know."""
    stack = Stack()
    for path in paths:
        # Launch files often pass these through PyYAML first, so ROS's own limits do not apply.
        with yaml_file(path) as text:
            readers = [
                (reader, node)
                for node in _nodes(yaml.safe_load(text))
                for reader in (_filter, _navsat, _localizer, _navigator)
            ]
            if not sum(reader(stack, node) for reader, node in readers):
                raise UserError("holds no parameters of robot_localization, Nav2 or slam_toolbox")
    return stack


def _nodes(tree: Any, depth: int = 0) -> Iterator[dict[Any, Any]]:
    if isinstance(tree, dict) and depth < 4:
        if isinstance(tree.get(SECTION), dict):
            yield tree[SECTION]
        else:
            for branch in tree.values():
                yield from _nodes(branch, depth + 1)


def _absolute(topic: object) -> str:
    return "/" + str(topic).lstrip("/")


def _filter(stack: Stack, node: dict[Any, Any]) -> bool:
    inputs = [m for key in node if (m := re.fullmatch(rf"({'|'.join(_INPUTS)})\d+", str(key)))]
    for match in inputs:
        key, kind = match[0], match[1]
        mask = node.get(f"{key}_config", [False] * len(_MASK))
        if not isinstance(mask, list) or len(mask) != len(_MASK):
            raise UserError(f"{key}_config: expected a list of {len(_MASK)} booleans")
        fused = [axis for axis, used in zip(_MASK, mask, strict=True) if axis and used]
        pose = [axis for axis in fused if axis in POSE_AXES]
        velocity = [axis for axis in fused if axis not in POSE_AXES]
        relative = node.get(f"{key}_differential")
        if kind == "imu":
            # Its mask is in its own frame, where any axis may be the vertical.
            axes = ["yaw_rate"] * any(mask[9:12]) + ["ax"] * any(mask[12:])
            axes += ["yaw"] * (mask[5] and not relative)
        elif kind == "odom":
            # An odometer's pose is the sum of its twist, and drifts. Only a map's pose is a fix.
            on_map = node.get("world_frame") == node.get("map_frame", "map")
            axes = velocity if not pose else pose if on_map and not (velocity or relative) else []
        else:
            axes = pose if kind == "pose" else velocity
        topic = _absolute(node[key])
        stack.topics[topic] = _INPUTS[kind]
        stack.axes.setdefault(topic, tuple(axes))
    if inputs:
        stack.topics["/odometry/filtered"] = ODOMETRY
        stack.base_frame = str(node.get("base_link_frame", stack.base_frame))
        stack.odom_frame = str(node.get("odom_frame", stack.odom_frame))
    return bool(inputs)


def _navsat(stack: Stack, node: dict[Any, Any]) -> bool:
    if not {"magnetic_declination_radians", "yaw_offset", "wait_for_datum"} & node.keys():
        return False
    stack.topics["/gps/fix"] = "sensor_msgs/msg/NavSatFix"
    return True


def _localizer(stack: Stack, node: dict[Any, Any]) -> bool:
    amcl = bool({"max_particles", "laser_model_type", "robot_model_type"} & node.keys())
    if not amcl and not {"solver_plugin", "do_loop_closing"} & node.keys():
        return False
    suffix = "_id" if amcl else ""
    stack.base_frame = str(node.get(f"base_frame{suffix}", stack.base_frame or "base_footprint"))
    stack.odom_frame = str(node.get(f"odom_frame{suffix}", stack.odom_frame))
    stack.map_topic = _absolute(node.get("map_topic" if amcl else "map_name", "map"))
    stack.holonomic = "omni" in str(node.get("robot_model_type")).lower()
    stack.topics[stack.map_topic] = "nav_msgs/msg/OccupancyGrid"
    stack.topics[_absolute(node.get("scan_topic", "scan"))] = LASER_SCAN
    stack.topics["/amcl_pose" if amcl else "/pose"] = POSE_WITH_COVARIANCE
    if amcl:
        stack.topics["/particle_cloud"] = "nav2_msgs/msg/ParticleCloud"
    return True


def _navigator(stack: Stack, node: dict[Any, Any]) -> bool:
    if "odom_topic" in node:
        stack.topics[_absolute(node["odom_topic"])] = ODOMETRY
    return "odom_topic" in node
