"""Follows a running monitor from another process."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node

from psa_ros.errors import UserError
from psa_ros.msg import ProficiencyStamped, Status
from psa_ros.ros.session import Session
from psa_ros.ros.tap import drain, profile, tap

_PERIOD = 0.1
_LOST_AFTER = 2.5
"""Seconds without a status: more than two cycles at the slowest rate."""


@dataclass
class View:
    """The newest messages of one monitor. ``status`` is None while its heartbeat is missing."""

    monitor: str = ""
    status: Any = None
    channels: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def watch(node: Node, session: Session, monitor: str = "") -> Iterator[View]:
    """Yield a view ten times a second. With no name, follow the first monitor that appears."""
    view, heard, qos = View(), -_LOST_AFTER, profile(10)
    try:
        view.monitor = monitor and node.resolve_topic_name(monitor)
    except Exception as error:  # rclpy does not export the type that it raises.
        raise UserError(f"{monitor!r} is no valid node name") from error
    diagnostics = tap(node, DiagnosticArray, "/diagnostics", profile(50, reliable=False))
    taps: dict[str, Any] = {}
    while session.running:
        for topic, kinds in node.get_topic_names_and_types():
            if topic in taps:
                continue
            if "psa_ros/msg/Status" in kinds and topic.endswith("/status"):
                view.monitor = view.monitor or topic.removesuffix("/status")
                if topic == f"{view.monitor}/status":
                    taps[topic] = tap(node, Status, topic, qos)
            elif view.monitor and topic.startswith(f"{view.monitor}/proficiency/"):
                taps[topic] = tap(node, ProficiencyStamped, topic, qos)
        for subscription in taps.values():
            for message, _ in drain(subscription):
                if isinstance(message, Status):
                    view.status, heard = message, time.monotonic()
                else:
                    view.channels[message.channel] = message
        for message, _ in drain(diagnostics):
            if ours := [entry for entry in message.status if entry.hardware_id == view.monitor]:
                view.notes = [note for entry in ours for note in _notes(entry)]
        if time.monotonic() - heard > _LOST_AFTER:
            view = View(view.monitor)
        yield view
        time.sleep(_PERIOD)


def _notes(entry: Any) -> list[str]:
    subject = entry.name.rpartition(" ")[2]
    return [f"{subject}: {pair.value}" for pair in entry.values if pair.key == "note"]
