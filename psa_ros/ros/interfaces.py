"""Message and service types by name."""

import ctypes
import re
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

import psa_ros
from psa_ros.errors import UserError


def interface(name: str) -> Any:
    """Return the class of a type such as ``nav_msgs/msg/Odometry``, or raise UserError.

    Only generated interface packages are imported, so a name in a bag cannot run other code.
    """
    if match := re.fullmatch(r"([a-z][a-z0-9_]*)/(msg|srv|action)/([A-Z]\w*)", name):
        package, kind, title = match.groups()
        spec = find_spec(package)
        if _is_generated(spec, package) if spec else _load_spare(package):
            try:
                return getattr(import_module(f"{package}.{kind}"), title)
            except (ImportError, AttributeError) as error:
                raise UserError(f"the type {name} does not load: {error}") from error
    raise UserError(f"the type {name} is not installed; source the workspace that has it")


def _is_generated(spec: Any, package: str) -> bool:
    folders = psa_ros.__path__ if package == "psa_ros" else spec.submodule_search_locations or ()
    return any(any(Path(f).glob(f"{package}_s__rosidl_typesupport_c*")) for f in folders)


def _load_spare(package: str) -> bool:
    """Load the wheel's own copy of a package that ROS 2 as wheels lacks, such as tf2_msgs."""
    folders = [Path(folder, "_interfaces") for folder in psa_ros.__path__]
    spec = PathFinder.find_spec(package, list(map(str, folders)))
    if spec is None or spec.origin is None:
        return False
    # The middleware opens these by bare name, which finds a library that is already loaded.
    for library in Path(spec.origin).parents[1].glob(f"lib{package}__*.so"):
        ctypes.CDLL(str(library))
    sys.modules[package] = module_from_spec(spec)
    return True
