"""Puts a simulated rover on the network, under the names that the reactions use by default."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node

from psa_ros.inputs.pose import heading
from psa_ros.monitor.reactions.commands import RESEED, Seed, Service
from psa_ros.monitor.report import Pose
from psa_ros.ros.interfaces import interface
from psa_ros.ros.tap import drain, profile, tap
from psa_ros.sim.messages import TYPES
from psa_ros.sim.navigation import STOP
from psa_ros.sim.rovers import Rover

GATED_FIXES = "gps/fix_gated"
_LATCHED = "/tf_static", "/map", "/amcl_pose"


class Bridge:
    """All names are in the node's namespace. Its owner spins the node, for the services."""

    def __init__(self, node: Node, rover: Rover) -> None:
        self._node, self.rover = node, rover
        self.publishers: dict[str, Any] = {}
        for sensor in rover.sensors:
            self._advertise(sensor.topic, sensor.type)
        self._lock, self._stop, self._limit, self._fixes = (
            tap(node, interface(kind), topic, profile(100))
            for kind, topic in (
                ("std_msgs/msg/Bool", "psa/lock"),
                ("geometry_msgs/msg/Twist", "cmd_vel_stop"),
                ("nav2_msgs/msg/SpeedLimit", "speed_limit"),
                ("sensor_msgs/msg/NavSatFix", GATED_FIXES),
            )
        )
        for service, serve in rover.services().items():
            answer = partial(_answer, service, serve)
            node.create_service(interface(service.type), service.name, answer)

    def _advertise(self, topic: str, kind: str) -> Any:
        qos = profile(100, latched=topic in _LATCHED)
        self.publishers[topic] = self._node.create_publisher(interface(kind), topic[1:], qos)
        return self.publishers[topic]

    def tick(self) -> None:
        """Obey what has arrived, drive for one tick, and publish the sensors."""
        rover, now = self.rover, self.rover.truth.time
        for message, _ in drain(self._limit):
            rover.navigator.limit(message.percentage, message.speed_limit)
        for message, _ in drain(self._lock):
            rover.mux.lock(now, message.data)
        for message, _ in drain(self._stop):
            rover.mux.command(now, STOP, (message.linear.x, message.angular.z))
        for message, _ in drain(self._fixes):
            # As if remapped to the gate, where the monitor has one.
            rover.gated = True
            rover.localizer.hear(message)
        for _, topic, message in rover.tick():
            kind = message.__msgtype__
            publisher = self.publishers.get(topic) or self._advertise(topic, kind)
            publisher.publish(bytes(TYPES.serialize_cdr(message, kind)))


def _answer(service: Service, serve: Callable[..., None], request: Any, response: Any) -> Any:
    if service == RESEED:
        pose, covariance = request.pose.pose.pose, request.pose.pose.covariance
        at = pose.position.x, pose.position.y, heading(pose.orientation) or 0.0
        frame = request.pose.header.frame_id
        serve(Seed(Pose(frame, *at), covariance[0] ** 0.5, covariance[35] ** 0.5))
    else:
        serve()
    return response
