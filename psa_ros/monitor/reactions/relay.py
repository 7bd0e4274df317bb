"""A gated channel's messages, each held until the engine has judged it."""

from collections import deque

from psa_ros.monitor.measurement import Stamped

_REVIEW = 0.25
"""Seconds in which the engine revises a fault that already stands."""
_LONGEST_QUEUE = 4000


class Relay:
    """A queue of whatever the transport would send on, beside what the engine made of it."""

    def __init__(self) -> None:
        self.waiting: deque[tuple[Stamped | None, float, object]] = deque(maxlen=_LONGEST_QUEUE)

    def release(self, now: float, unjudged: float, *, delay: float, suspect: bool) -> list[object]:
        """Take out the messages stamped before ``unjudged`` that are ``delay`` seconds old."""
        waiting, released = self.waiting, []
        newest = now - delay - (_REVIEW if suspect else 0.0)
        while waiting:
            observation, received, message = waiting[0]
            if received > newest or (observation and observation.stamp >= unjudged):
                break
            waiting.popleft()
            released.append(message)
        return released
