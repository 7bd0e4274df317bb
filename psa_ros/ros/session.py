"""A process's connection to ROS, ended by Ctrl-C or SIGTERM while it can still publish."""

import os
import re
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from psa_ros.errors import UserError


@dataclass
class Session:
    """Loops run while ``running``."""

    running: bool = True

    def stop(self, *_: object) -> None:
        """End the loops. This is also the signal handler."""
        self.running = False


@contextmanager
def connect(arguments: Sequence[str] = ()) -> Iterator[Session]:
    """Start ROS with ``arguments``, which are what follows a command: ``--ros-args ...``."""
    session = Session()
    # rclpy's own handlers end the context first, and with it the last status.
    handlers = {s: signal.signal(s, session.stop) for s in (signal.SIGINT, signal.SIGTERM)}
    try:
        try:
            rclpy.init(args=["psa", *arguments], signal_handler_options=SignalHandlerOptions.NO)
        except Exception as error:  # rclpy exports none of the types that it raises here.
            raise UserError(re.sub(r", at \S+:\d+", "", str(error))) from error
        yield session
    finally:
        rclpy.try_shutdown()
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextmanager
def tool_node(purpose: str) -> Iterator[Node]:
    """Make a node that is never spun, named so that several can run at once."""
    node = Node(f"psa_{purpose}_{os.getpid()}", start_parameter_services=False)
    try:
        yield node
    finally:
        node.destroy_node()


def private_network() -> dict[str, str]:
    """Return the variables that keep ROS traffic on this host, in a domain of this process."""
    return {
        # Above 101, a domain's ports reach Linux's ephemeral range. Robots favour low numbers.
        "ROS_DOMAIN_ID": str(43 + os.getpid() % 59),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_LOCALHOST_ONLY": "1" if os.environ.get("ROS_DISTRO") == "humble" else "",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
    }
