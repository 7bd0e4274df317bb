"""A report as messages. The classes are the caller's, so the node and the files agree."""

from collections.abc import Callable
from typing import Any

Classes = Callable[[str], Any]
"""Gives the class of a type such as ``std_msgs/msg/Header``. Fields not given have defaults."""


def split_time(seconds: float) -> tuple[int, int]:
    """Return a time's ``sec`` and ``nanosec``, to the microsecond that a float still holds."""
    return divmod(round(seconds * 1e6) * 1000, 10**9)
