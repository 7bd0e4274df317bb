"""Faults as transforms of a message stream, simulated or recorded. No input is changed."""

import cmath
import heapq
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count
from random import Random
from typing import Any

from psa_ros.errors import UserError
from psa_ros.sim.edits import Edit, Error, changed, editor
from psa_ros.sim.messages import Event, header, seconds

KINDS = ("jump", "bias", "drift", "noise", "gain", "freeze", "dropout", "delay")


@dataclass(frozen=True)
class Fault:
    """One fault on one topic, from ``start`` seconds into the stream.

    Attributes:
        size: jump and bias, the offset; drift, the offset gained each second; noise, its
            deviation; gain, the factor; delay, seconds. Units are those of the axis.
        axis: position, yaw, vx, vy, yaw_rate, motion (a gain on the whole planar twist), or the
            path of a numeric field. The default is what the sensor chiefly measures: on Odometry,
            position for a jump or drift, motion for a gain and vx otherwise.
        direction: of an offset in position, in radians from the frame's x axis or from east.
        restamp: a delay also moves the stamps, so that old data passes for new.
    """

    kind: str
    topic: str
    start: float
    duration: float = math.inf
    size: float = 0.0
    axis: str = ""
    direction: float = 0.0
    restamp: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise UserError(f"{self.kind} is no fault; choose from {', '.join(KINDS)}")
        if self.kind in ("noise", "delay") and self.size < 0:
            raise UserError(f"the size of a {self.kind} fault cannot be negative")


class _Running:
    """A fault with what it must remember. It sees every message of its topic."""

    def __init__(self, fault: Fault, origin: float) -> None:
        self.fault = fault
        self.start = origin + fault.start
        self._end = self.start + fault.duration
        self._random = Random(f"{fault.seed} {fault.topic}")
        self._edit: Edit | None = None
        self._held: Any = None

    def apply(self, time: float, message: Any) -> tuple[float, Any] | None:
        fault, active = self.fault, self.start <= time < self._end
        if fault.kind == "dropout":
            return None if active else (time, message)
        if fault.kind == "delay":
            if active and fault.restamp and hasattr(message, "header"):
                later = header(seconds(message) + fault.size, message.header.frame_id).stamp
                message = changed(message, "header.stamp", later)
            return time + active * fault.size, message
        if fault.kind == "freeze":
            if not active or self._held is None:
                self._held = message
            elif hasattr(message, "header"):
                return time, changed(self._held, "header", message.header)
            return time, self._held
        if self._edit is None:
            self._edit = editor(message, fault.topic, fault.kind, fault.axis)
        return time, self._edit(message, self._error(time) if active else None)

    def _error(self, time: float) -> Error:
        fault, gauss = self.fault, self._random.gauss
        if fault.kind == "gain":
            return Error(gain=fault.size)
        if fault.kind == "noise":
            return Error(noise=lambda: gauss(0.0, fault.size))
        direction = cmath.rect(1.0, fault.direction)
        if fault.kind == "drift":
            return Error(fault.size * (time - self.start), rate=fault.size, direction=direction)
        return Error(fault.size, direction=direction)


class Injector:
    """Applies faults to a stream that comes in pieces. ``origin`` is the stream's time 0."""

    def __init__(self, faults: Iterable[Fault], origin: float) -> None:
        self._running: dict[str, list[_Running]] = {}
        for fault in faults:
            topic = "/" + fault.topic.lstrip("/")
            self._running.setdefault(topic, []).append(_Running(fault, origin))
        self._delayed: list[tuple[float, int, str, Any]] = []
        self._order = count()

    def apply(self, events: Iterable[Event]) -> Iterator[Event]:
        """Yield the faulted events in order of receipt, holding back those that are delayed."""
        for event in events:
            time, topic, message = event
            if self._delayed:
                yield from self.release(time)
            if topic not in self._running or message is None:
                yield event
                continue
            arrival = time
            for running in self._running[topic]:
                if (result := running.apply(arrival, message)) is None:
                    break
                arrival, message = result
            else:
                if arrival > time:
                    heapq.heappush(self._delayed, (arrival, next(self._order), topic, message))
                else:
                    yield time, topic, message

    def release(self, now: float) -> Iterator[Event]:
        """Yield the delayed events that have arrived by ``now``."""
        while self._delayed and self._delayed[0][0] <= now:
            time, _, topic, message = heapq.heappop(self._delayed)
            yield time, topic, message


def inject(
    stream: Iterable[Event], faults: Iterable[Fault], origin: float | None = None
) -> Iterator[Event]:
    """Yield the stream with faults. Their times count from ``origin``, or the first event."""
    events = iter(stream)
    if (first := next(events, None)) is not None:
        injector = Injector(faults, first[0] if origin is None else origin)
        yield from injector.apply(chain([first], events))
        yield from injector.release(math.inf)
