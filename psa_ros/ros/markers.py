"""The node's ``~/markers``."""

from rclpy.lifecycle import LifecycleNode

from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.report import Report
from psa_ros.outputs.markers import MARKER_ARRAY, Painter
from psa_ros.ros.interfaces import interface
from psa_ros.ros.tap import Unattended


class Markers:
    """Builds markers a few times a second, and only while someone listens.

    Make it at configure, as any lifecycle publisher, and ``close`` it at cleanup. Call ``publish``
    with every cycle's report, and with the last one before deactivation. Call it after the status
    and the reactions, which must not wait for a drawing.
    """

    def __init__(self, node: LifecycleNode, config: Config) -> None:
        self._node = node
        self._painter = Painter(config, interface)
        self._publisher = node.create_lifecycle_publisher(
            interface(MARKER_ARRAY), "~/markers", 1, callback_group=Unattended()
        )

    def publish(self, report: Report) -> None:
        """Extend the trail, and send the markers if they are due."""
        if self._painter.due(report) and self._publisher.get_subscription_count():
            self._publisher.publish(self._painter.paint(report))

    def close(self) -> None:
        """Withdraw the publisher."""
        self._node.destroy_lifecycle_publisher(self._publisher)
