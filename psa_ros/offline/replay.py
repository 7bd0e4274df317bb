"""Drive the engine as the node does: messages as they were received, then a step each cycle."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from psa_ros.inputs.intake import Intake, Subscription
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.engine import Engine
from psa_ros.monitor.report import Cause, Report

Event = tuple[float, str, Any]
"""A message as received: the time in seconds, the absolute topic, and the message."""

RAGGED_END = 3.0
"""Drivers and recorders shut down one by one: silence in these last seconds is no fault."""
LONGEST_WAIT = 600.0
"""After so long with no message nothing changes, and a clock may have leapt by decades."""


def absolute(topic: str) -> str:
    """Resolve a topic's name from the root, as every offline command does."""
    return "/" + topic.lstrip("/")


class Replay:
    """One run of the engine.

    Attributes:
        topics: the subscriptions on each topic that it needs.
        time: the stream's time at the last report, which is its stamp unless a clock is given.
    """

    def __init__(self, config: Config) -> None:
        self.engine = Engine(config)
        self.intake = Intake(config, self.engine)
        self.topics: dict[str, list[Subscription]] = {}
        for subscription in self.intake.subscriptions:
            self.topics.setdefault(absolute(subscription.topic), []).append(subscription)
        self.time = math.nan
        self._period = 1.0 / config.rate
        self._ahead: deque[Event] = deque()
        self._newest = -math.inf

    def feed(self, events: Iterable[Event]) -> None:
        """Take messages with no step, for a caller that steps ``engine`` in a closed loop."""
        for time, topic, message in events:
            for subscription in self.topics.get(topic, ()):
                self.intake.feed(subscription, message, time)

    def run(
        self, stream: Iterable[Event], clock: Callable[[Event], float] | None = None
    ) -> Iterator[Report]:
        """Yield a report for each cycle from the stream's first event to its last.

        Events on other topics only pass the time. The stream is read a few seconds ahead.
        ``clock`` gives the monitor's time at each event, where that is not the stream's.
        """
        step, feed, period = self.engine.step, self.intake.feed, self._period
        origin, cycle, due = 0.0, 0, math.inf
        last_time, last_now = 0.0, math.inf
        previous = None
        for event in self._look_ahead(stream):
            time, topic, message = event
            now = clock(event) if clock else time
            if now < last_now - 1.0:  # The first event, or the clock was set back.
                origin, cycle, due = now, 1, now + period
            while due < now:
                if due > last_now + LONGEST_WAIT:
                    origin, cycle, due = now, 1, now + period
                    break
                self.time = time - (now - due) * (time - last_time) / (now - last_now)
                report = step(due)
                if self.time > self._newest - RAGGED_END and self._has_ended(report, previous):
                    return
                yield report
                previous, cycle = report, cycle + 1
                due = origin + cycle * period
            for subscription in self.topics.get(topic, ()):
                feed(subscription, message, now)
            last_time, last_now = time, now
        if due < math.inf and not self._has_ended(report := step(due), previous, final=True):
            self.time = last_time + due - last_now
            yield report

    def _look_ahead(self, stream: Iterable[Event]) -> Iterator[Event]:
        """Yield each event once the stream is well past it, while it is still in ``_ahead``."""
        ahead = self._ahead
        for event in stream:
            ahead.append(event)
            self._newest = event[0]
            while not -1.0 < event[0] - ahead[0][0] <= RAGGED_END:
                yield ahead[0]
                ahead.popleft()
        while ahead:
            yield ahead[0]
            ahead.popleft()

    def _has_ended(self, report: Report, previous: Report | None, final: bool = False) -> bool:
        """Whether the recording, and not the robot, is why data has stopped."""
        to_come = self.topics.keys() & {event[1] for event in self._ahead}
        return bool(_silent(report) - _silent(previous) - to_come) or not (to_come or final)


def replay(config: Config, stream: Iterable[Event]) -> Iterator[Report]:
    """Yield the engine's report for each cycle of a recorded, simulated or faulted stream."""
    return Replay(config).run(stream)


def _silent(report: Report | None) -> set[str]:
    channels = report.channels if report else ()
    return {absolute(channel.topic) for channel in channels if channel.cause is Cause.SILENT}
