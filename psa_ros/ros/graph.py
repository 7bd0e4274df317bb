"""What the ROS graph tells: which topics there are, and why one does not arrive."""

import time
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSCompatibility, qos_check_compatible

from psa_ros.ros.session import connect, tool_node


def complaint(node: Node, subscription: Any, type_name: str, *, sole: bool) -> str:
    """Say what is wrong with a subscription's publishers, or return "".

    With ``sole``, a second publisher is wrong too.
    """
    topic = subscription.topic_name
    publishers = node.get_publishers_info_by_topic(subscription.topic)
    if not publishers:
        return f"nothing publishes {topic}"
    for publisher in publishers:
        if publisher.topic_type != type_name:
            return (
                f"{_name(publisher)} publishes {topic} as {publisher.topic_type}, not {type_name}"
            )
        verdict, reason = qos_check_compatible(publisher.qos_profile, subscription.qos_profile)
        if verdict == QoSCompatibility.ERROR:
            reason = reason.removeprefix("ERROR: ").split(";")[0]
            return f"{_name(publisher)} publishes {topic} with an incompatible QoS: {reason}"
    if sole and len(publishers) > 1:
        names = ", ".join(sorted(map(_name, publishers)))
        return f"{topic} has {len(publishers)} publishers: {names}"
    return ""


def _name(endpoint: Any) -> str:
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"


def published_topics(patience: float = 2.0) -> dict[str, str]:
    """Listen to discovery for ``patience`` seconds, and return each published topic's type."""
    with connect(), tool_node("graph") as node:
        time.sleep(patience)
        return {
            topic: publishers[0].topic_type
            for topic, _ in node.get_topic_names_and_types()
            if (publishers := node.get_publishers_info_by_topic(topic))
        }
