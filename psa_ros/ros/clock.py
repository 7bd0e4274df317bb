"""The node's time, read once a cycle, so that a 1 kHz /clock costs one message a cycle."""

import time
from typing import Any

from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from psa_ros.ros.tap import Unattended, drain

_STOPPED_AFTER = 2.0
"""Seconds of real time without a tick that no slow simulator explains."""
_FASTEST = 25.0


class CycleClock:
    """Follows the system's time, or /clock under ``use_sim_time``."""

    def __init__(self, node: Node) -> None:
        # rclpy subscribes by itself. We take that subscription from the executor.
        self._ticks: Any = next((s for s in node.subscriptions if s.msg_type is Clock), None)
        self.simulated = self._ticks is not None
        if self._ticks is not None:
            self._ticks.callback_group = Unattended()
        self.now = 0.0
        """Seconds; 0 until the first /clock."""
        self._pace = 1.0
        self.restart()

    def restart(self) -> None:
        """Give /clock its full time again, after a while in which nobody read it."""
        self._ticked = time.monotonic()

    def advance(self) -> bool:
        """Bring ``now`` up to date, and return whether it has changed."""
        if not self.simulated:
            self.now = time.time()
            return True
        before = self.now
        for message, _ in drain(self._ticks):
            self._ticks.callback(message)
            self.now = (message.clock.sec * 10**9 + message.clock.nanosec) / 1e9
        if self.now == before:
            self._pace = max(1.0, 0.95 * self._pace)
            return False
        ticked, self._ticked = self._ticked, time.monotonic()
        pace = min((self.now - before) / (self._ticked - ticked), 2.0 * self._pace, _FASTEST)
        self._pace = max(1.0, self._pace + 0.2 * (pace - self._pace))
        return True

    @property
    def pace(self) -> float:
        """How much faster than real time the clock runs. The jitter of its ticks reads as 1."""
        return self._pace if self._pace > 1.2 else 1.0

    @property
    def stopped(self) -> bool:
        """Whether /clock has stood still for too long."""
        return self.simulated and time.monotonic() - self._ticked > _STOPPED_AFTER
