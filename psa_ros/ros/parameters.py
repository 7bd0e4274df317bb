"""The node's parameters: what may be set over the network, and how they reach the validator."""

import re
from dataclasses import MISSING

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from psa_ros.errors import UserError
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.config.validate import ANY_NAME, build_config, read_only_keys, settings


def declare(node: Node) -> None:
    """Declare what was given, typos included, and the defaults of the robot-wide parameters.

    rclpy's automatic declaration would fix each type to that of its YAML literal, describe
    nothing, and fail on ``[]`` without naming the key.
    """
    values: dict[str, object] = {}
    docs = {}
    for key, entry in settings():
        docs[key], default = entry.field.metadata.get("doc", ""), entry.default
        if ANY_NAME not in key and default not in (MISSING, None, ()):
            values[key] = list(default) if isinstance(default, tuple) else default
    values |= {key: given.value for key, given in node._parameter_overrides.items()}
    for key, value in values.items():
        if value is None:
            raise UserError(f'{key}: ROS cannot load [], so write [""] for an empty list')
        if not node.has_parameter(key):
            doc = docs.get(key) or docs.get(re.sub(r"\.[^.]+\.", f".{ANY_NAME}.", key, count=1), "")
            described = ParameterDescriptor(
                description=doc, read_only=is_fixed(key), dynamic_typing=True
            )
            node.declare_parameter(key, value, described)


def is_fixed(key: str) -> bool:
    """Whether a parameter names code or a file, and so is given only at the start.

    A message type counts: its package is imported. The validator reads ``a.b.`` as ``a.b``.
    """
    return bool(read_only_keys([key.rstrip(".")]) or re.match(r"channels\.[^.]*\.type", key))


def read_config(node: Node) -> Config:
    """Validate the node's parameters as every command does."""
    given = node.get_parameters_by_prefix("")
    config = build_config({key: p.value for key, p in given.items() if p.value is not None})
    if not config.channels:
        raise UserError(
            f"channels: {node.get_fully_qualified_name()} was given none; "
            "pass a parameter file, which `psa init` writes"
        )
    return config
