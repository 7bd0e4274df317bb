"""Subscriptions that are drained on demand, at a sixth of the cost of a callback per message.

This is the only caller of ``take_message``: the executor uses it, but it is not documented.
"""

from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

Taken = tuple[Any, dict[str, Any]]
"""A message, and what the middleware knows of its delivery."""


class Unattended(ReentrantCallbackGroup):
    """The group of entities that the executor must not wait on."""

    def can_execute(self, entity: object) -> bool:
        """Return False, which keeps the entity out of the wait set."""
        return False


def profile(depth: int, *, reliable: bool = True, latched: bool = False) -> QoSProfile:
    """Return a QoS. A latched message is resent only over a reliable link."""
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE
        if reliable or latched
        else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


def tap(node: Node, kind: Any, topic: str, qos: QoSProfile, *, raw: bool = False) -> Any:
    """Return a subscription to ``drain``. With ``raw``, its messages are CDR bytes."""
    return node.create_subscription(
        kind, topic, lambda _: None, qos, callback_group=Unattended(), raw=raw
    )


def drain(subscription: Any) -> list[Taken]:
    """Take what has arrived, oldest first. One queue's worth at most, so a flood cannot hold us."""
    handle, kind, raw = subscription.handle, subscription.msg_type, subscription.raw
    take, taken = handle.take_message, []
    with handle:
        for _ in range(subscription.qos_profile.depth):
            item = take(kind, raw)
            if item is None:
                break
            taken.append(item)
    return taken
