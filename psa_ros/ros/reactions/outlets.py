"""The topics on which reactions act. None is a lifecycle publisher: they outlast deactivation."""

from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_msgs.msg import Bool, Header, String

from psa_ros.monitor.config.reactions import ReactionConfig
from psa_ros.monitor.reactions.commands import Commands
from psa_ros.monitor.reactions.speed import Limit, SpeedArbiter
from psa_ros.ros.interfaces import interface
from psa_ros.ros.tap import Unattended, drain, profile, tap

_OURS = "psa_ros"
"""The frame_id by which we know our own speed limits. Nav2 does not read that field."""
_LINGER = 0.5
_TWISTS = {"Twist": Twist, "TwistStamped": TwistStamped}


class Outlet:
    """One topic, however many reactions share it."""

    _own_subscriptions = 0

    def __init__(self, node: Node, topic: str, kind: Any, qos: QoSProfile | None = None) -> None:
        self._node, self._topic = node, topic
        self._name = node.resolve_topic_name(topic)
        self._publisher = kind and self._advertise(kind, qos)

    def _advertise(self, kind: Any, qos: QoSProfile | None = None) -> Any:
        return self._node.create_publisher(
            kind, self._topic, qos or profile(10), callback_group=Unattended()
        )

    def send(self, commands: Commands, now: float, header: Header) -> None:
        """Publish what this cycle asks for. ``now`` is on the steady clock."""

    def complaint(self) -> str:
        """Say why publishing would have no effect, or return ""."""
        if self._publisher and self._publisher.get_subscription_count() > self._own_subscriptions:
            return ""
        return f"nothing that we can reach subscribes to {self._name}"

    def close(self) -> None:
        """Withdraw from the topic."""
        if self._publisher:
            self._node.destroy_publisher(self._publisher)


class Lock(Outlet):
    """Sent every cycle, so that twist_mux's timeout stops the robot if we die."""

    def __init__(self, node: Node, topic: str) -> None:
        super().__init__(node, topic, Bool)
        self._messages = Bool(data=False), Bool(data=True)

    def send(self, commands: Commands, now: float, header: Header) -> None:
        self._publisher.publish(self._messages[commands.locks[self._topic]])

    def close(self) -> None:
        # The last message closes the lock, and would be lost with its publisher.
        self._publisher.wait_for_all_acked(Duration(seconds=_LINGER))
        super().close()


class Halt(Outlet):
    """Zero velocity, of the type that is configured or else that its subscriber takes."""

    def __init__(self, node: Node, topic: str, kind: str) -> None:
        super().__init__(node, topic, _TWISTS.get(kind))
        self._follows = self._publisher is None

    def send(self, commands: Commands, now: float, header: Header) -> None:
        if self._topic not in commands.halts:
            return
        if self._publisher is None:
            self._follow()
        elif self._publisher.msg_type is Twist:
            self._publisher.publish(Twist())
        else:
            self._publisher.publish(TwistStamped(header=header))

    def complaint(self) -> str:
        if self._follows and super().complaint():
            self._follow()
        return super().complaint()

    def _follow(self) -> None:
        for endpoint in self._node.get_subscriptions_info_by_topic(self._name):
            if kind := _TWISTS.get(endpoint.topic_type.removeprefix("geometry_msgs/msg/")):
                if not (self._publisher and self._publisher.msg_type is kind):
                    self.close()
                    self._publisher = self._advertise(kind)
                return


class SpeedLimit(Outlet):
    """Listens to its own topic, so that another publisher's slower limit is kept and restored."""

    _own_subscriptions = 1

    def __init__(self, node: Node, topic: str) -> None:
        self._kind = interface("nav2_msgs/msg/SpeedLimit")
        super().__init__(node, topic, self._kind)
        self._others = tap(node, self._kind, topic, profile(100))
        self._arbiter = SpeedArbiter()

    def send(self, commands: Commands, now: float, header: Header) -> None:
        for message, _ in drain(self._others):
            if message.header.frame_id != _OURS:
                self._arbiter.hear(Limit(message.percentage, message.speed_limit))
        if limit := self._arbiter.step(now, commands.limits.get(self._topic)):
            self._publisher.publish(
                self._kind(
                    header=Header(stamp=header.stamp, frame_id=_OURS),
                    percentage=limit.percentage,
                    speed_limit=float(limit.value),
                )
            )

    def close(self) -> None:
        super().close()
        self._node.destroy_subscription(self._others)


class Selector(Outlet):
    """Latched, as Nav2's selector nodes ask."""

    def __init__(self, node: Node, topic: str) -> None:
        super().__init__(node, topic, String, profile(1, latched=True))
        self._chosen: str | None = None

    def send(self, commands: Commands, now: float, header: Header) -> None:
        last, self._chosen = self._chosen, commands.selections.get(self._topic)
        if self._chosen != last:
            self._publisher.publish(String(data=self._chosen))


class Gate(Outlet):
    """Reliable, which suits every subscriber."""

    def __init__(self, node: Node, topic: str, kind: str) -> None:
        super().__init__(node, topic, interface(kind), profile(100))

    def relay(self, messages: list[object]) -> None:
        """Send messages on as they came, mostly as bytes."""
        for message in messages:
            self._publisher.publish(message)


def wanted_by(reaction: ReactionConfig, channel_type: str) -> list[tuple[Any, ...]]:
    """The class and the arguments of each outlet of a reaction, its topic first."""
    wanted: list[tuple[Any, ...]] = []
    if reaction.type == "gate":
        return [(Gate, reaction.output_topic, channel_type)]
    if reaction.dry_run:
        return wanted
    if reaction.type == "slow" or reaction.probation_drive:
        wanted.append((SpeedLimit, reaction.speed_limit_topic))
    if reaction.type == "select":
        wanted.append((Selector, reaction.selector_topic))
    if reaction.type == "stop":
        wanted.append((Lock, reaction.lock_topic))
        if reaction.cmd_vel_topic:
            wanted.append((Halt, reaction.cmd_vel_topic, reaction.cmd_vel_type))
    return wanted
