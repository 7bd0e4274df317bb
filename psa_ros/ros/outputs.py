"""The publishers of each channel's scores, the status and the diagnostics."""

from array import array
from collections.abc import Sequence
from functools import partial
from typing import Any

from rclpy.duration import Duration
from rclpy.lifecycle import LifecycleNode

from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.report import Report
from psa_ros.outputs.verdicts import DIAGNOSTICS, PROFICIENCY, STATUS, Verdicts
from psa_ros.ros.interfaces import interface
from psa_ros.ros.tap import Unattended


class Outputs:
    """The node's publishers. No message is built while nobody listens."""

    def __init__(self, node: LifecycleNode, config: Config) -> None:
        self._node = node
        self._publishers: list[Any] = []
        self._verdicts = Verdicts(config, interface, partial(array, "d"))
        self._status = self._advertise(STATUS, "~/status")
        self._diagnostics = self._advertise(DIAGNOSTICS, "/diagnostics")
        self._channels = {
            name: self._advertise(PROFICIENCY, f"~/proficiency/{name}") for name in config.channels
        }

    def _advertise(self, kind: str, topic: str) -> Any:
        publisher = self._node.create_lifecycle_publisher(
            interface(kind), topic, 10, callback_group=Unattended()
        )
        self._publishers.append(publisher)
        return publisher

    def close(self) -> None:
        """Withdraw the publishers, once the last status has arrived or half a second is up."""
        self._status.wait_for_all_acked(Duration(seconds=0.5))
        while self._publishers:
            self._node.destroy_lifecycle_publisher(self._publishers.pop())

    def publish(self, report: Report, reactions: Sequence[str] = ()) -> None:
        """Send one cycle's scores, and then its verdict with the reactions in force."""
        verdicts = self._verdicts
        verdicts.stamp(report.stamp)
        for channel in report.channels:
            publisher = self._channels[channel.name]
            if publisher.get_subscription_count():
                publisher.publish(verdicts.channel(channel))
        if self._status.get_subscription_count():
            status = verdicts.status(report)
            status.reactions = list(reactions)
            self._status.publish(status)

    def diagnose(
        self, report: Report, complaints: dict[str, str], reactions: Sequence[Any] = ()
    ) -> None:
        """Send the report as diagnostics, with what is wrong by channel or by topic.

        ``reactions`` are further entries.
        """
        if self._diagnostics.get_subscription_count():
            name = self._node.get_fully_qualified_name()
            message = self._verdicts.diagnostics(report, name, complaints)
            message.status = [*message.status, *reactions]
            self._diagnostics.publish(message)
