"""The demo's plot waits for the monitor's topics."""

import os
from threading import Timer

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2")
pytest.importorskip("psa_ros.msg", reason="needs the generated messages")

from psa_ros.msg import Status
from psa_ros.ros.plot import await_topics
from psa_ros.ros.session import connect, tool_node


def test_it_waits_for_a_late_topic_and_gives_up_on_an_absent_one():
    topic = f"/plot_{os.getpid()}/status"
    with connect(), tool_node("plot") as node:
        late = Timer(0.3, node.create_publisher, (Status, topic, 1))
        late.start()
        missing = await_topics(node, [f"{topic}/state"])
        late.join()
        assert missing == []
        assert await_topics(node, [f"{topic}/state", f"{topic}2/state"], 0.1) == [f"{topic}2/state"]
