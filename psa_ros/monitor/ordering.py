"""Puts messages into the order of their stamps, waiting only where one seems to be missing."""

import math
from collections import deque
from collections.abc import Iterable
from heapq import heappop, heappush

from psa_ros.monitor.measurement import Stamped

_HOLE = 1.6
"""A step of this many periods leaves room for a message that is still under way."""


class Reorder:
    """One channel's queue. In a regular stream nothing waits, so a verdict is not delayed."""

    def __init__(self, window: float) -> None:
        self._window = window
        self._waiting: list[tuple[float, int, float, Stamped]] = []
        self._count = 0
        self._steps: deque[float] = deque(maxlen=15)
        self.newest = -math.inf
        """The stamp of the last message released."""
        self.period = 0.0
        """The median step between stamps; 0 until there is one."""

    def push(self, observation: Stamped, received: float) -> bool:
        """Queue a message. False if its turn has passed."""
        if observation.stamp <= self.newest:
            return False
        self._count += 1
        heappush(self._waiting, (observation.stamp, self._count, received, observation))
        return True

    def release(self, now: float) -> list[Stamped]:
        """Return the messages whose turn has come."""
        waiting, steps, released = self._waiting, self._steps, []
        while waiting:
            stamp, count, received, observation = waiting[0]
            step = stamp - self.newest
            if step > _HOLE * self.period and now - received < self._window:
                break
            heappop(waiting)
            if 0.0 < step < math.inf:
                steps.append(step)
                if count < 16 or not count % 16:
                    self.period = sorted(steps)[len(steps) // 2]
            self.newest = stamp
            released.append(observation)
        return released


class Merge:
    """One order across channels, for a filter that cannot go back in time."""

    def __init__(self, window: float, queues: Iterable[Reorder]) -> None:
        self._window = window
        self._queues = list(queues)
        self._waiting: list[tuple[float, int, float, str, Stamped]] = []
        self._count = 0
        self._newest = -math.inf

    def push(self, channel: str, observation: Stamped, now: float) -> bool:
        """Queue a message. False if its turn has passed."""
        if observation.stamp < self._newest:
            return False
        self._count += 1
        heappush(self._waiting, (observation.stamp, self._count, now, channel, observation))
        return True

    def release(self, now: float) -> list[tuple[str, Stamped]]:
        """Return the messages that no channel's next one can precede, or that waited enough."""
        horizon = min(queue.newest + 0.8 * queue.period for queue in self._queues)
        waiting, released = self._waiting, []
        while waiting and (waiting[0][0] <= horizon or now - waiting[0][2] >= self._window):
            self._newest, _, _, channel, observation = heappop(waiting)
            released.append((channel, observation))
        return released
