"""Publishes serialised messages at the pace of their times."""

import time
from collections.abc import Iterable
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from psa_ros.errors import UserError
from psa_ros.ros.interfaces import interface
from psa_ros.ros.session import Session
from psa_ros.ros.tap import profile

CLOCK = "/clock"
_TICK = 0.01
"""Real seconds between two messages on /clock."""
_DEPTH = 100
_SETTLE = 0.7
"""Seconds for the other subscriptions to connect, once the first has."""
_LINGER = 0.3


class Player:
    """Publishers are reliable, which suits every subscriber."""

    def __init__(self, node: Node, session: Session) -> None:
        self._node, self._session = node, session
        self.publishers: dict[str, Any] = {}

    def advertise(self, topic: str, type_name: str, *, latched: bool = False) -> None:
        """Offer a topic, or raise UserError."""
        kind = interface(type_name)
        qos = profile(_DEPTH, latched=latched or topic == "/tf_static")
        try:
            self.publishers[topic] = self._node.create_publisher(kind, topic, qos)
        except Exception as error:  # Names and types are refused with unrelated exceptions.
            raise UserError(str(error).splitlines()[0]) from error

    def await_listener(self, patience: float = 4.0) -> None:
        """Wait for a subscriber. Fast DDS can take one announcement period, 3 s, to find it."""
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline and self._wait(time.monotonic() + 0.05):
            if any(publisher.get_subscription_count() for publisher in self.publishers.values()):
                return

    def play(
        self, records: Iterable[tuple[int, str, bytes]], rate: float = 1.0, *, clock: bool = True
    ) -> int:
        """Publish (time in ns, topic, CDR bytes) in order, and return how many were sent.

        With ``clock``, their time goes out on /clock, unless they bring their own.
        """
        ticks = None
        if clock and CLOCK not in self.publishers:
            ticks = self._node.create_publisher(Clock, CLOCK, profile(1))
        self._wait(time.monotonic() + _SETTLE)
        sent, first, began, ticked = 0, None, 0.0, 0

        def tick_until(elapsed: float) -> None:
            """Ticks keep their place among the messages, even when we fall behind."""
            nonlocal ticked
            while ticks and first is not None and (due := ticked * _TICK) <= elapsed:
                if not self._wait(began + due):
                    return
                seconds, nanoseconds = divmod(first + round(due * rate * 1e9), 10**9)
                ticks.publish(Clock(clock=Time(sec=seconds, nanosec=nanoseconds)))
                ticked += 1

        for stamp, topic, raw in records:
            if first is None:
                first, began = stamp, time.monotonic()
            elapsed = (stamp - first) / 1e9 / rate
            tick_until(elapsed)
            if not self._wait(began + elapsed):
                break
            self.publishers[topic].publish(bytes(raw))
            sent += 1
        # A listener on sim time reads the last messages at the tick after them.
        self._wait(time.monotonic() + _TICK)
        tick_until(ticked * _TICK)
        self._wait(time.monotonic() + _LINGER)
        return sent

    def _wait(self, until: float) -> bool:
        while self._session.running and (rest := until - time.monotonic()) > 0.0:
            time.sleep(min(rest, 0.1))
        return self._session.running
