"""Simulation time in a bag that was logged by the wall clock, at whatever speed it ran."""

import math
from collections.abc import Collection
from statistics import median
from typing import Any

from psa_ros.offline.bags import Bag
from psa_ros.offline.replay import Event

CLOCK_TOPIC = "/clock"
_PROBE = 15.0
"""Seconds at the start of a bag in which another clock must show."""
_APART = 1.0
"""Seconds between stamp and log time that no transport explains."""
_FASTEST = 20.0
"""A stamp that runs ahead more quickly than this times the wall clock is one sensor's error."""
_STALL = 2.0
_EARLY, _LATE, _ENOUGH = -0.05, 0.25, 5

Stamps = dict[str, list[tuple[float, float]]]


def stamp_of(message: Any) -> float:
    """Return the time that a message or /clock tells, or 0."""
    stamp = getattr(getattr(message, "header", None), "stamp", getattr(message, "clock", None))
    return getattr(stamp, "sec", 0) + 1e-9 * getattr(stamp, "nanosec", 0)


class StampClock:
    """The time that the stamps on some topics tell, as a node under use_sim_time has it."""

    def __init__(self, topics: Collection[str], first: float) -> None:
        self._topics = {*topics, CLOCK_TOPIC}
        self._now = first
        self._followed = math.inf

    def __call__(self, event: Event) -> float:
        """Return the time at the next event."""
        time, topic, message = event
        if topic in self._topics and (stamp := stamp_of(message)):
            waited = max(0.0, time - self._followed)
            if -_APART < stamp - self._now < _APART + _FASTEST * waited:
                self._now, self._followed = max(self._now, stamp), time
            elif waited > _STALL:  # No topic agrees any more: the simulation was reset.
                self._now, self._followed = stamp, time
        return self._now


def first_stamps(bag: Bag, topics: Collection[str]) -> Stamps:
    """Return the log times and stamps of each topic's first seconds."""
    stamps: Stamps = {}
    for time, topic, message in bag.messages(topics, end=_PROBE):
        if stamp := stamp_of(message):
            stamps.setdefault(topic, []).append((time, stamp))
    return stamps


def own_clock(stamps: Stamps, topics: Collection[str]) -> StampClock | None:
    """Return a clock that follows the stamps on ``topics``, if none keeps the log's time."""
    if not stamps or any(abs(seen[-1][0] - seen[-1][1]) < _APART for seen in stamps.values()):
        return None
    busiest = max(stamps.values(), key=len)
    return StampClock(topics, busiest[0][1])


def latencies(stamps: Stamps) -> list[str]:
    """Return a sentence on each topic whose stamps are far from its log times."""
    lines = []
    for topic, seen in stamps.items():
        latency = median(time - stamp for time, stamp in seen)
        if len(seen) >= _ENOUGH and not _EARLY < latency < _LATE:
            side = "after" if latency > 0 else "before"
            lines.append(f"{topic} is logged {abs(latency):.3g} s {side} its stamps.")
    return lines
