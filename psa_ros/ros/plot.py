"""``python3 -m psa_ros.ros.plot PATH...``: rqt_plot, once it can see the topics of the paths.

rqt_plot looks for them just once, a moment after its start, and silently drops those that
discovery has yet to find. Nodes of one process share what is discovered, so ours waits for it.
"""

import sys
import time
from contextlib import suppress

import rclpy
from rclpy.node import Node

from psa_ros.ros.session import tool_node

_PATIENCE = 30.0


def await_topics(node: Node, paths: list[str], patience: float = _PATIENCE) -> list[str]:
    """Wait until each path is a field of some topic, and return those that never were."""
    deadline = time.monotonic() + patience
    while True:
        topics = tuple(f"{name}/" for name, _ in node.get_topic_names_and_types())
        missing = [path for path in paths if not path.startswith(topics)]
        if not missing or time.monotonic() > deadline:
            return missing
        time.sleep(0.1)


def main() -> None:
    """Plot the paths on the command line, where rqt_plot reads them too."""
    try:
        from rqt_plot.main import main as rqt_plot
    except ImportError as error:
        sys.exit(f"plotting needs the ROS package rqt_plot ({error})")
    rclpy.init()
    with suppress(KeyboardInterrupt), tool_node("plot") as node:
        for path in await_topics(node, [word for word in sys.argv[1:] if word.startswith("/")]):
            print(f"no topic has {path}", file=sys.stderr)
        rqt_plot()


if __name__ == "__main__":
    main()
