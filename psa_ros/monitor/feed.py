"""Whether a channel delivers at all: silence, garbage and wrong stamps."""

import math
from collections.abc import Iterable
from dataclasses import replace

from psa_ros.monitor.assessor import Finding
from psa_ros.monitor.config.channel import ChannelConfig
from psa_ros.monitor.measurement import Stamped, Unusable
from psa_ros.monitor.ordering import Reorder
from psa_ros.monitor.report import Cause

PATIENCE = 4.5
"""Seconds to wait for a channel whose rate is not known yet."""
TRANSPORT = "transport"
_SKEW = 1.5
"""Seconds between stamp and receipt that no driver or network explains."""
_HICCUP = 0.4
"""Seconds for which any driver may stall."""
_KNOWN_RHYTHM = 50
_STRAYS = 3
"""Stamps in a row that must agree on an offset before it counts as the channel's clock."""


class Feed:
    """The arrivals of one channel."""

    def __init__(self, config: ChannelConfig, window: float) -> None:
        self.config = config
        self.on_motion = config.role == "estimator" and "/Pose" in config.type
        """A localizer publishes only after the robot has moved, and latches its last pose."""
        self.received = self.late = self.invalid = self.dropped = 0
        self.remarks: tuple[str, ...] = ()
        self._notes: dict[str, str] = {}
        self._window = window
        self.restart()

    def note(self, key: str, text: str) -> None:
        """Record what is wrong with the set-up. An empty text withdraws the note."""
        self._notes[key] = text
        self.remarks = tuple(filter(None, self._notes.values()))

    @property
    def transport(self) -> str:
        """What the middleware knows against the topic."""
        return self._notes.get(TRANSPORT, "")

    def restart(self) -> None:
        """Forget all times."""
        self.queue = Reorder(self._window)
        self.heard: float | None = None
        """When the last usable message arrived."""
        self.skew = 0.0
        """What is added to this channel's stamps to bring them to the monitor's clock."""
        self._stray_offset, self._strays = 0.0, 0
        self._longest_gap = 0.0
        self._refusal: Finding | None = None
        self._garbage: Finding | None = None

    def add(self, observation: Stamped, received: float, others: Iterable["Feed"]) -> None:
        """Count a message, and queue it if it can be used."""
        self.received += 1
        if isinstance(observation, Unusable):
            cause = Cause.INVALID if observation.garbage else Cause.SILENT
            self._refusal = Finding(cause, observation.reason, severe=True)
            if observation.garbage:
                self.invalid += 1
                self._garbage = self._refusal
            return
        offset = received - observation.stamp
        if abs(offset - self.skew) < _SKEW:
            self._strays = 0
        elif not self._adopt(offset, others):
            self._refuse_stamp(f"has stamps {offset:+.3g} s from the clock")
            return
        observation.stamp += self.skew
        if not self.queue.push(observation, received):
            self._refuse_stamp("has stamps that do not advance")
            return
        if self.heard is not None:
            gap = received - self.heard
            if self._longest_gap < gap < self.timeout:
                self._longest_gap = gap
        self.heard, self._refusal = received, None

    def _refuse_stamp(self, detail: str) -> None:
        self.late += 1
        self._refusal = Finding(Cause.CLOCK, detail, severe=True)

    def _adopt(self, offset: float, others: Iterable["Feed"]) -> bool:
        """Follow an offset that lasts. One wild stamp must not block the messages after it."""
        skews = (0.0, *(other.skew for other in others))
        shared = next((skew for skew in skews if abs(offset - skew) < _SKEW), None)
        if self.on_motion and self.heard is None and shared is None:
            return offset > 0.0
        self._strays = self._strays + 1 if abs(offset - self._stray_offset) < _SKEW else 1
        self._stray_offset = offset
        if self._strays < _STRAYS and (shared is None or self.heard is not None):
            return False
        self.skew, self._strays = offset if shared is None else shared, 0
        return True

    @property
    def overdue(self) -> float:
        """Seconds after which a regular channel would be silent: just under three periods."""
        return max(0.9, 2.9 * self.queue.period or PATIENCE)

    @property
    def timeout(self) -> float:
        """Seconds of silence that are a fault: a few of the usual gaps."""
        period = self.queue.period
        if self.config.timeout or not period:
            return self.config.timeout or PATIENCE
        return max(self.overdue, min(1.6 * self._longest_gap, max(1.3, 6.0 * period)))

    def age(self, now: float) -> float:
        """Seconds since the last usable message."""
        return math.inf if self.heard is None else max(now - self.heard, 0.0)

    def check(self, now: float, reference_skew: float, latest: float) -> Finding | None:
        """Return what is wrong with the delivery. Any channel was last heard at ``latest``."""
        garbage, self._garbage = self._garbage, None
        refusal = self._refusal
        if garbage or (refusal and refusal.cause is Cause.INVALID):
            return garbage or refusal
        if self.heard is None:
            return refusal if self.received > _STRAYS else None
        age = now - self.heard
        if (age > _HICCUP or self.config.timeout) and (silence := self._silence(age, now - latest)):
            return silence
        offset = self.skew - reference_skew
        if abs(offset) > _SKEW:
            return Finding(Cause.CLOCK, f"has stamps {offset:+.3g} s from the other channels'")
        return None

    def _silence(self, age: float, shared: float) -> Finding | None:
        """The part of a gap that all channels share may be our own, so it earns no warning."""
        if age > self.timeout and (self.config.timeout or not self.on_motion):
            reason = f": {self.transport}" if self.transport else ""
            return self._refusal or Finding(Cause.SILENT, f"is silent{reason}", severe=True)
        if self.on_motion or self.config.timeout or self.received < _KNOWN_RHYTHM:
            return None
        if age - shared > max(_HICCUP, 3.5 * self.queue.period, 3.0 * self._longest_gap):
            return replace(self._refusal or Finding(Cause.SILENT, "has paused"), severe=False)
        return None
