"""A position sensor and dead reckoning that have parted, and what ends their quarrel."""

import math
from collections.abc import Sequence
from dataclasses import replace

from psa_ros.monitor.report import Cause
from psa_ros.monitor.vehicle.check import Alarm, fault_size
from psa_ros.monitor.vehicle.leg import Fix, PositionModel

_EXPLAINED = 8.0
"""Squared deviations within which an error is what healthy sensors show."""
_HARDEST = 10.0
"""The hardest acceleration on the ground, in m/s²."""
_MINOR = 2.5
"""Seconds after which a step within tolerance is taken as the new position."""
_ESTABLISHED = 10.0
"""An anchor with less agreement behind it, in seconds, may itself be the wild one."""
DOUBT_AFTER = 20.0
"""Seconds after which a heading held through a dispute is doubted."""


class Dispute:
    """Compares each new fix with the anchor: the last one that the suspect has not touched.

    Args:
        fixes: the check's history, which goes on growing.
        steps: how far back the anchor is.
        support: the seconds of agreement that led up to the anchor.
    """

    def __init__(
        self, alarm: Alarm, model: PositionModel, fixes: Sequence[Fix], steps: int, support: float
    ) -> None:
        self.alarm, self._model, self._fixes, self._support = alarm, model, fixes, support
        fix, oldest = fixes[-1], fixes[0]
        self.anchor = anchor = fixes[-1 - steps]
        self.leg = model.leg(anchor, fix)
        span = fix.time - anchor.time
        self.steps = self._found_steps = steps
        self._rate, self._speed = abs(self.leg.error) / span, (fix.path - anchor.path) / span
        self._oldest = oldest
        self._slip = math.inf
        """The size of a jump that slipping wheels could have made, if it goes on growing."""
        self.agreeing = False
        """Whether the newest fixes move as the robot does, whatever offset is left."""
        if alarm.cause is Cause.DRIFT:
            alarm.needs_motion = self._speed > self._rate / 2.0
        elif steps == 2:
            self._classify()
        elif len(fixes) > 3 and not self._wheels_leapt(anchor, fix):
            # No vehicle changes its velocity so fast. Anything slower waits for the next fix.
            before = model.leg(fixes[-3], anchor)
            if abs(self.leg.error - before.error) - self.leg.slack > _HARDEST * span * span:
                alarm.culprit = alarm.parties[0]

    def _wheels_leapt(self, then: Fix, now: Fix) -> bool:
        change = abs(now.velocity - then.velocity) * (now.time - then.time)
        return change > abs(self._model.leg(then, now).error) / 2.0

    def _classify(self) -> None:
        """A step followed by agreement is the position's. One that goes on may be the wheels'."""
        anchor, first, second = self.anchor, self._fixes[-2], self._fixes[-1]
        jump, after = self._model.leg(anchor, first), self._model.leg(first, second)
        driven = first.path - anchor.path
        could_slip = abs(jump.error.imag) < abs(jump.error.real) < driven
        if (
            abs(after.error) > abs(jump.error) / 3.0
            or self._wheels_leapt(anchor, first)
            or (could_slip and second.path - first.path < 0.7 * driven)
        ):
            self.alarm.cause, self.alarm.needs_motion = Cause.DRIFT, driven > 0.0
        else:
            self.alarm.culprit = self.alarm.parties[0]
            self._slip = abs(jump.error) if could_slip else math.inf

    def measure(self, limit: float, tolerance: float, scatter: float) -> None:
        """Size the error. What healthy sensors show now and then, with a margin, is no excess."""
        alarm, leg = self.alarm, self.leg
        size, deviation = abs(leg.error), leg.deviation
        healthy = 1.5 * math.sqrt(limit) * deviation + leg.slack
        excess = size - max(healthy - tolerance / 2.0, scatter)
        # The allowance grows with time, but an error that was seen does not fade for that.
        alarm.excess = min(max(alarm.excess, excess), size)
        alarm.severe = alarm.excess > tolerance
        alarm.size = fault_size("position", size, deviation)

    def follow(self, leapt: bool) -> str:
        """Take the newest fix, which may have leapt. Return why the dispute is over, if it is.

        "explained": it is back where the anchor leads. "accepted": there is an offset to live with.
        """
        alarm, fix = self.alarm, self._fixes[-1]
        self.steps += 1
        self.leg = self._model.leg(self.anchor, fix)
        explained = self.leg.squared < _EXPLAINED
        jump = alarm.cause is Cause.JUMP
        if (explained and (jump or leapt)) or ((jump or leapt) and self._jumped_back(fix)):
            return "explained"
        if jump and self.steps == 2 and not alarm.culprit:
            self._classify()
        elif jump and abs(self.leg.error.real) > 1.7 * self._slip:
            alarm.cause, alarm.culprit, alarm.needs_motion = Cause.DRIFT, "", True
        self.agreeing, age = self._agrees(fix), fix.time - alarm.onset
        if not self.agreeing:
            return ""
        if explained:
            return "explained"
        if alarm.severe and alarm.culprit == alarm.parties[0]:
            outlasted = self._support < _ESTABLISHED and age > 2.0 * self._support + _MINOR
            return "accepted" if outlasted else ""
        return "accepted" if age > _MINOR or alarm.cause is not Cause.JUMP else ""

    def _jumped_back(self, fix: Fix) -> bool:
        """Whether a leap undid a drift that began before the anchor."""
        if self._oldest is self.anchor:
            return False
        now, before = (self._model.leg(self._oldest, end) for end in (fix, self.anchor))
        return now.squared < _EXPLAINED and abs(now.error) < 0.6 * abs(before.error)

    def _agrees(self, fix: Fix) -> bool:
        """Whether the newest fixes are nearer to no drift than to the one that was found."""
        alarm, steps = self.alarm, max(self._found_steps, 4)
        if steps >= min(len(self._fixes), self.steps):
            return False
        then = self._fixes[-1 - steps]
        expected = self._rate * (fix.time - then.time)
        if alarm.needs_motion and self._speed:
            # Slip is an error for each metre, so a slower robot must drive for longer.
            way = self._speed * (fix.time - then.time)
            while fix.path - then.path < way and steps + 1 < min(len(self._fixes), self.steps):
                steps += 1
                then = self._fixes[-1 - steps]
            share = (fix.path - then.path) / way
            if share < 0.25 or fix.path == self._fixes[-2].path:
                return False
            expected *= share
        if alarm.culprit not in ("", alarm.parties[0]):
            then = replace(then, heading_variance=math.pi)  # Wheels are cleared by length alone.
        leg = self._model.leg(then, fix)
        if fix.time - alarm.onset > DOUBT_AFTER and leg.squared < 4.0:
            return True
        return abs(leg.error) < expected / 2.0 and leg.squared < 12.0
