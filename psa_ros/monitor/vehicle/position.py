"""A sensor of position against dead reckoning, from many earlier fixes at once.

The last fix shows a jump. A filter follows a drift and looks good one step ahead, so fixes up to
16 s old predict as well.
"""

import cmath
import math
from collections import deque
from dataclasses import replace
from itertools import pairwise

import numpy as np

from psa_ros.filters import Sensor, planar
from psa_ros.monitor.report import Cause
from psa_ros.monitor.vehicle.check import TOLERATED_NOISE, Alarm, Check, fault_size
from psa_ros.monitor.vehicle.context import Context
from psa_ros.monitor.vehicle.course import Course
from psa_ros.monitor.vehicle.dispute import Dispute
from psa_ros.monitor.vehicle.drift import WINDOWS, DriftSearch
from psa_ros.monitor.vehicle.leg import Fix, Leg, PositionModel
from psa_ros.monitor.vehicle.rates import GATHERING
from psa_ros.monitor.vehicle.reckoning import Reckoner
from psa_ros.monitor.vehicle.track import Track
from psa_ros.proficiency.prediction import Prediction

_LONGEST = 16.5
_FIRST_UNREST, _WILDEST = 100.0, 2500.0
"""Before learning, a sensor's noise is taken from its last few steps, between these factors."""
_CALM = 2.5
"""Recent noise up to this multiple of a learned model's variance is chance, and widens nothing."""
_LONE_STEP, _LASTING_STEP = 1.25, 0.55
"""Factors on a step's limit. Outliers are common and come back; a step that stays is rare."""
_SURE = 0.05
"""The variance below which a heading is worth comparing with another."""


class PositionCheck(Check):
    """Holds the pose filter of one channel, in that channel's frame."""

    def __init__(self, channel: str, context: Context) -> None:
        super().__init__(2, context.alarms_per_second)
        config, given = context.config, context.calibration(channel, "position")
        self.channel, self._tolerance = channel, config.tolerance.position
        self.model = PositionModel(config.learning_time, given, self._tolerance)
        self.sensor = config.channels[channel].role == "sensor"
        self.scatter = 0.0
        """How far from the truth the sensor is when healthy."""
        self.reckoner = Reckoner(context.witnesses)
        self.fixes: deque[Fix] = deque(maxlen=WINDOWS[-1] + 1)
        self.anchor: Fix | None = None
        """The last fix that is trusted."""
        self.dispute: Dispute | None = None
        self.accepted = -math.inf
        """When a dispute last ended with an offset to live with."""
        self.noise_alarm: Alarm | None = None
        if not self.sensor:
            self.model.leeway = self._tolerance / 4.0  # An estimator is meant to correct itself.
        self._search = DriftSearch(self.model, self.fixes, _LONGEST if self.sensor else GATHERING)
        self._filter = context.make_filter(*planar.pose_belief(0j, 1.0))
        self._unrest = _FIRST_UNREST if self.model.learning else 1.0
        self._lever, self._agreed_since = 0j, 0.0
        self._step: Leg | None = None
        self._course = Course(self.model, self.reckoner)

    def restart(self, heading_variance: float = math.inf) -> None:
        """Trust the next fix as it comes, and the heading only so far."""
        self.fixes.clear()
        self.alarm = self.dispute = self.noise_alarm = None
        if self.anchor:
            self.anchor.heading_variance += heading_variance

    def forget_heading(self) -> None:
        """Drop what was reckoned with a source of turn that was suspect. A jump owes it nothing."""
        if not (self.alarm and self.alarm.cause is Cause.JUMP):
            self.restart()
        self.reckoner.forget_steering()

    def reckon(self, time: float, position: complex, lateness: float, declared: float) -> Fix:
        """Carry the dead reckoning on to a time, and return it beside a position."""
        reckoner, last = self.reckoner, self.fixes[-1] if self.fixes else None
        reckoner.scales = self.model.variances[-2], self.model.variances[-1]
        reckoner.advance(time)
        velocity, facing = reckoner.velocity, cmath.rect(1.0, reckoner.angle)
        surge = (abs(velocity) - abs(last.velocity)) ** 2 + 0.5 * last.surge if last else 0.0
        return Fix(
            time,
            position,
            reckoner.position + self._lever * facing,
            velocity,
            reckoner.angle,
            facing,
            reckoner.path,
            reckoner.turned,
            reckoner.heading_variance,
            reckoner.swerve_variance,
            reckoner.steering,
            min(surge, 1.0),
            velocity * lateness,
            max(self._unrest / (1.0 if self.model.learning else _CALM), 1.0),
            declared,
        )

    def observe(
        self, time: float, position: complex, lever: complex, lateness: float, declared: float
    ) -> tuple[Prediction, Sensor] | None:
        """Test a fix, and return what the filter expected of it. None if it has no past."""
        self._lever, fixes = lever, self.fixes
        time = max(time, fixes[-1].time + 1e-3) if fixes else time
        fix = self.reckon(time, position, lateness, declared)
        if not fixes or fixes[-1].time < self.reckoner.seeing_since:
            self._agreed_since = time
            self._begin(fix)
            return None
        last = fixes[-1]
        step = self.model.leg(last, fix)
        sensor = self._predict(last, fix, step)
        prediction = self._filter.expect(sensor)
        fixes.append(fix)
        self._judge(fix, step)
        if len(fixes) > 1:
            if self.alarm is None:
                self._filter.update(sensor, np.array([position.real, position.imag]))
                self.anchor = fix
            belief = self._filter.mean, self._filter.covariance
            fix.heading, fix.heading_variance = planar.heading_of(*belief)
            self._course.follow(fix, self.alarm is None)
        self.tested = time
        return prediction, sensor

    def since(self, time: float) -> Leg | None:
        """Return the error gathered since a time, if the history goes back so far."""
        then = next((fix for fix in self.fixes if fix.time >= time), None)
        if then is None or then is self.fixes[-1] or then.time > time + 1.5:
            return None
        return self.model.leg(then, self.fixes[-1])

    def misfit(self, turn: Track, since: float) -> float:
        """Return the squared deviations since a time, had another source given the turns."""
        fixes = [fix for fix in self.fixes if fix.time >= max(since, turn.whole_since)]
        if len(fixes) < 2:
            return 0.0
        first, reckoned = fixes[0], fixes[0].reckoned
        for before, after in pairwise(fixes):
            middle = (before.time + after.time) / 2.0
            swing = turn.corrected(first.time, middle) + first.angle
            swing -= (before.angle + after.angle) / 2.0
            reckoned += (after.reckoned - before.reckoned) * cmath.rect(1.0, swing)
        return self.model.leg(first, replace(fixes[-1], reckoned=reckoned)).squared

    def _begin(self, fix: Fix) -> None:
        """Start from a fix, with the heading of the last trusted one."""
        anchor = self.anchor
        if anchor:
            fix.heading = anchor.heading
            fix.heading_variance = anchor.heading_variance + fix.heading_sum - anchor.heading_sum
        noise = self.model.variances[0] * fix.unrest
        belief = planar.pose_belief(fix.position, noise, fix.heading, fix.heading_variance)
        self._filter.reset(*belief)
        self.fixes.clear()
        self.fixes.append(fix)
        self.anchor = fix
        self.alarm = self.dispute = self._step = None
        self._course.follow(fix, False)

    def _predict(self, last: Fix, fix: Fix, step: Leg) -> Sensor:
        gathered, veered, along, across = self.model.filter_noise(last, fix)
        displacement = self.model.predict(last, fix)
        self._filter.predict(planar.drive(displacement, last.heading, gathered, veered))
        along += abs(fix.slack) ** 2
        return planar.position_sensor(step.direction, along, across)

    def _judge(self, fix: Fix, step: Leg) -> None:
        fixes, model = self.fixes, self.model
        dt, moving = fix.time - fixes[-2].time, fix.path > fixes[-2].path
        learns = moving and self.alarm is None and bool(model.due)
        usual = min(max((fix.time - fixes[0].time) / (len(fixes) - 1), 0.1), 2.0)
        limit = self._limit(1, usual)
        if learns:
            model.leg(fixes[-2], fix, float(dt > 1.0), 1)
        jump = math.sqrt(limit * max(step.along, step.across)) + step.slack.real
        self.detectable = {"x": jump, "y": jump}
        grave = self._tolerance + 2.0 * self.scatter if self.sensor else math.inf
        drift = self._search.run(lambda steps: self._limit(steps, usual), grave, learns)
        if self._search.smallest < math.inf:
            self.detectable["vx"] = self._search.smallest
        ratio, steps, cause = *drift, Cause.DRIFT
        if (leap := self._leap(fix, step, usual))[0] > min(ratio, 1.0):
            ratio, steps, cause = max(ratio, leap[0]), leap[1], Cause.JUMP
        calm = 1.0 if model.learning else math.sqrt(fix.unrest)
        error, timing = step.error * calm, (step.slack.real - 2.0 * model.leeway) ** 2
        z = error.real / (step.along + timing) ** 0.5, error.imag / (step.across + timing) ** 0.5
        noise = math.sqrt(step.across / fix.unrest * self._unrest)
        quiet = TOLERATED_NOISE**2 / (2.0 if self.noise_alarm else 1.0)
        loud = self._unrest > quiet and noise > self._tolerance / 10.0
        loud = loud and self.sensor and not model.learning
        noisy = self._score(ratio, steps, z, model.tails, loud=loud)
        self.noise_alarm = None
        if noisy:
            size = fault_size("position", noise, noise / 4.0)
            self.noise_alarm = Alarm(Cause.NOISE, (self.channel,), fix.time, size, self.channel)
        self._follow_noise(fix, step)
        if self.dispute:
            self._follow(self.dispute, fix, step.squared > limit / 2.0)
        elif ratio > 1.0:
            self._raise(fix, cause, steps)
        elif noisy:
            model.forget(fix.time - 4.0)
        elif moving:
            model.advance(min(dt, 2.0))

    def _leap(self, fix: Fix, step: Leg, usual: float) -> tuple[float, int]:
        """Return the ratio of a jump in this step or the one before, and how far back it began."""
        fixes, before, limit = self.fixes, self._step, self._limit(1, usual)
        if (
            before
            and len(fixes) > 3
            and fixes[-2].time - fixes[-3].time < 2.0 * usual
            and (lasting := before.squared / limit / _LASTING_STEP) > 1.0
            and abs(self.model.leg(fixes[-4], fix).error) > 0.6 * abs(before.error)
        ):
            return lasting, 2
        lone = self._lone_limit(usual, self.model.tails)
        if abs(step.error) > self._tolerance:
            lone = min(lone, _LONE_STEP * limit)
        return step.squared / lone, 1

    def _follow_noise(self, fix: Fix, step: Leg) -> None:
        """Differences of errors show the noise and not a drift, which must not widen the test."""
        change = step.error - (self._step.error if self._step else 0j)
        squared, self._step = Leg(change, *step[1:]).squared / 4.0, step
        most = _WILDEST if self.model.learning else _CALM * TOLERATED_NOISE**2
        level = self._unrest + 0.12 * (min(squared, 5.0) * fix.unrest - self._unrest)
        self._unrest = min(level, most)

    def _raise(self, fix: Fix, cause: Cause, steps: int) -> None:
        anchor, oldest, speed = self.fixes[-1 - steps], self.fixes[0], self.reckoner.witnesses.speed
        parties = (self.channel, speed.channel) if speed else (self.channel,)
        self.anchor, self.alarm = anchor, Alarm(cause, parties, anchor.time)
        support = anchor.time - self._agreed_since
        if cause is Cause.DRIFT:  # It may have begun before the anchor, and turned the heading.
            earlier = self.fixes[max(len(self.fixes) - 2 - 2 * steps, 0)]
            variance = earlier.heading_variance + anchor.heading_sum - earlier.heading_sum
            if variance < _SURE:
                anchor.heading, anchor.heading_variance = earlier.heading, variance
        self.dispute = Dispute(self.alarm, self.model, self.fixes, steps, support)
        self.model.forget(anchor.time - 2.0)
        # The fault may have bent the heading before the anchor, by as much as that has changed.
        if oldest.heading_variance < _SURE:
            bent = cmath.phase(anchor.heading / oldest.heading) ** 2
            anchor.heading_variance = max(anchor.heading_variance, bent / 4.0)
            if oldest.steering.each_second == self.reckoner.steering.each_second:
                self.reckoner.steering = oldest.steering
        leg = self.dispute.leg
        position = fix.position - leg.error * leg.direction
        unsure = anchor.heading_variance + fix.heading_sum - anchor.heading_sum
        self._filter.reset(*planar.pose_belief(position, leg.across, anchor.heading, unsure))
        self._measure(self.dispute)

    def _follow(self, dispute: Dispute, fix: Fix, leapt: bool) -> None:
        outcome = dispute.follow(leapt)
        if not outcome:
            self._measure(dispute)
            return
        if outcome == "accepted":
            self.accepted = fix.time
            self._agreed_since = fix.time if dispute.alarm.severe else self._agreed_since
            dispute.anchor.heading_variance += 0.05**2
        agreed = list(self.fixes)[-1 - dispute.agreeing : -1] if outcome == "accepted" else []
        self._begin(fix)
        self.fixes.extendleft(reversed(agreed))  # If the fault goes on, they show it again soon.

    def _measure(self, dispute: Dispute) -> None:
        # An estimator may wander with its sensors, but it has no reason to leap.
        scatter = self.scatter if self.sensor or dispute.alarm.cause is not Cause.JUMP else 0.0
        dispute.measure(self._limit(min(dispute.steps, WINDOWS[-1]), 0.2), self._tolerance, scatter)
