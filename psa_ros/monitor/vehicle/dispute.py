"""A position sensor and dead reckoning that have parted, and what ends their quarrel."""

import math
from collections.abc import Sequence
from dataclasses import replace

from psa_ros.monitor.report import Cause
from psa_ros.monitor.vehicle.check import Alarm, fault_size
from psa_ros.monitor.vehicle.congruence import Congruence
from psa_ros.monitor.vehicle.leg import Fix, Leg, PositionModel
from psa_ros.monitor.vehicle.track import MEMORY

_EXPLAINED = 8.0
"""Squared deviations within which an error is what healthy sensors show."""
_CLEARLY = 4.0
"""Deviations by which a drift would have to show, for its absence to count."""
_HARDEST = 10.0
"""The hardest acceleration on the ground, in m/s²."""
_MINOR = 2.5
"""Seconds after which a step within tolerance is taken as the new position."""
_ESTABLISHED = 10.0
"""An anchor with less agreement behind it, in seconds, may itself be the wild one."""
_DOUBT_AFTER, _TELLING_TURN = 10.0, 0.8
"""Seconds of congruent tracks, and radians turned in them, that speak against the held heading."""


def _could_slip(leg: Leg) -> bool:
    return abs(leg.error.imag) < abs(leg.error.real) < leg.chord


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
        fix = fixes[-1]
        self.anchor = anchor = fixes[-1 - steps]
        self.leg = model.leg(anchor, fix)
        span = fix.time - anchor.time
        self.steps = self._found_steps = steps
        self._rate, self._speed = abs(self.leg.error) / span, self.leg.chord / span
        self._found_span, self._error = span, self.leg.error
        self._oldest = next(each for each in fixes if each.time >= anchor.time - MEMORY)
        self._slip = math.inf
        """The size of a jump that slipping wheels could have made, if it goes on growing."""
        self.agreeing = 0
        """How many of the newest steps move as the robot does, whatever offset is left."""
        self._congruence = Congruence(model)
        if alarm.cause is Cause.DRIFT:
            alarm.needs_motion = self._speed > self._rate / 2.0
        elif steps == 2:
            self._classify()
        elif len(fixes) > 3 and not self._wheels_leapt(anchor, fix):
            # No vehicle changes its velocity so fast. Anything slower waits for the next fix.
            change = abs(self.leg.error - model.leg(fixes[-3], anchor).error) - self.leg.slack.real
            if change - _CLEARLY * self.leg.deviation > _HARDEST * span * span:
                self._blame_position(self.leg)

    @property
    def _wheels_blamed(self) -> bool:
        return self.alarm.culprit not in ("", self.alarm.parties[0])

    def _blame_position(self, jump: Leg) -> None:
        self.alarm.culprit = self.alarm.parties[0]
        self._slip = abs(jump.error) if _could_slip(jump) else math.inf

    def _wheels_leapt(self, then: Fix, now: Fix) -> bool:
        change = abs(now.velocity - then.velocity) * (now.time - then.time)
        return change > abs(self._model.leg(then, now).error) / 2.0

    def _classify(self) -> None:
        """A step followed by agreement is the position's. One that goes on may be the wheels'."""
        anchor, first, second = self.anchor, self._fixes[-2], self._fixes[-1]
        jump, after = self._model.leg(anchor, first), self._model.leg(first, second)
        driven = first.path - anchor.path
        if (
            abs(after.error) > abs(jump.error) / 3.0
            or self._wheels_leapt(anchor, first)
            or (_could_slip(jump) and second.path - first.path < 0.7 * driven)
        ):
            self.alarm.cause, self.alarm.needs_motion = Cause.DRIFT, driven > 0.0
        else:
            self._blame_position(jump)

    def measure(self, limit: float, tolerance: float, scatter: float) -> None:
        """Size the error. What healthy sensors show now and then, with a margin, is no excess."""
        alarm, leg = self.alarm, self.leg
        size, deviation = abs(leg.error), leg.deviation
        healthy = 1.5 * math.sqrt(limit) * deviation + leg.slack.real
        wandered = scatter if alarm.cause is Cause.DRIFT else 0.0
        excess = size - max(healthy + wandered - tolerance / 2.0, scatter)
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
        before, self.leg = self.leg, self._model.leg(self.anchor, fix)
        explained = self.leg.squared < _EXPLAINED
        jump = alarm.cause is Cause.JUMP
        leapt = leapt and abs(self.leg.error - before.error) > 0.4 * abs(before.error)
        back = leapt and abs(self.leg.error) < abs(before.error)
        if (explained and (jump or back)) or ((jump or leapt) and self._jumped_back(fix)):
            return "explained"
        if jump and self.steps == 2 and not alarm.culprit:
            self._classify()
        elif jump and abs(self.leg.error.real) > 1.7 * self._slip:
            alarm.cause, alarm.culprit, alarm.needs_motion = Cause.DRIFT, "", True
        elif jump and self._wheels_blamed:  # Wheels slip, and never jump.
            alarm.cause, alarm.needs_motion = Cause.DRIFT, True
        self.agreeing, age = self._agrees(fix), fix.time - alarm.onset
        if not (self._doubts_heading() or self.agreeing):
            return ""
        if explained:
            return "explained"
        if alarm.severe and alarm.culprit == alarm.parties[0]:
            outlasted = self._support < _ESTABLISHED and age > 2.0 * self._support + _MINOR
            return "accepted" if outlasted else ""
        return "accepted" if age > _MINOR or alarm.cause is not Cause.JUMP else ""

    def _doubts_heading(self) -> bool:
        """Whether the tracks differ by a turn alone. If so, the anchor's heading is that unsure.

        On a straight way a drift looks the same, so it takes a bend, or a suspect source of turn.
        """
        alarm, shape = self.alarm, self._congruence
        shape.follow(self._fixes, alarm.onset + self._found_span)
        bent = shape.turned > _TELLING_TURN or (len(alarm.parties) > 2 and not alarm.culprit)
        if shape.seconds < _DOUBT_AFTER * (1.0 if bent else 3.0):
            return False
        self.anchor.heading_variance = max(self.anchor.heading_variance, shape.misaimed)
        return True

    def _jumped_back(self, fix: Fix) -> bool:
        """Whether a leap undid a drift that began before the anchor."""
        if self._oldest is self.anchor:
            return False
        now, before = (self._model.leg(self._oldest, end) for end in (fix, self.anchor))
        nearer = abs(now.error) < 0.6 * abs(before.error)
        return nearer and now.squared < min(_EXPLAINED, before.squared - 2.0)

    def _agrees(self, fix: Fix) -> int:
        """Return the steps that clearly lack the drift that was found, or 0."""
        alarm, fixes = self.alarm, self._fixes
        if alarm.needs_motion and fix.path == fixes[-2].path:
            return 0
        least, most = max(self._found_steps, 4), min(len(fixes), self.steps)
        for steps in range(least, most, least // 2):
            then = fixes[-1 - steps]
            if self._wheels_blamed:  # They are cleared by length alone.
                then = replace(then, heading_variance=math.pi)
            leg = self._model.leg(then, fix)
            expected = self._rate * (fix.time - then.time)
            if alarm.needs_motion and self._speed:
                # Slip is an error for each metre, so a slower robot must drive for longer.
                expected = min(expected, self._rate * leg.chord / self._speed)
            if expected > _CLEARLY * leg._replace(error=self._error).deviation:
                return steps * (abs(leg.error) < expected / 2.0 and leg.squared < 12.0)
        return 0
