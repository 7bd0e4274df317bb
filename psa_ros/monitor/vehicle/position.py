"""A sensor of position against dead reckoning, from many earlier fixes at once.

The last fix shows a jump. A filter follows a drift and looks good one step ahead, so fixes up to
16 s old predict as well. Once one of them is contradicted it becomes the anchor: the last
position that the suspect has not touched.
"""

import cmath
import math
from collections import deque
from dataclasses import replace

import numpy as np

from psa_ros.filters import Sensor, planar
from psa_ros.monitor.report import Cause
from psa_ros.monitor.vehicle.check import TOLERATED_NOISE, Alarm, Check, fault_size
from psa_ros.monitor.vehicle.context import Context
from psa_ros.monitor.vehicle.leg import Fix, Leg, PositionModel
from psa_ros.monitor.vehicle.rates import GATHERING
from psa_ros.monitor.vehicle.reckoning import Reckoner
from psa_ros.monitor.vehicle.track import Track
from psa_ros.proficiency.prediction import Prediction

_WINDOWS = (1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 80)
_LONGEST, _LEARNED_SPAN = 16.5, 3.5
_FIRST_UNREST, _WILDEST = 100.0, 2500.0
"""Before learning, a sensor's noise is taken from its last few steps, between these factors."""
_HARDEST = 10.0
"""The hardest acceleration on the ground, in m/s²."""
_MINOR = 5.0
"""Seconds after which a step within tolerance is taken as the new position."""
_DOUBT_AFTER, _DOUBT = 20.0, 4e-4
"""An alarm that lasts so many seconds may come of our own heading, whose variance then grows."""


class PositionCheck(Check):
    """Holds the pose filter of one channel, in that channel's frame."""

    def __init__(self, channel: str, context: Context) -> None:
        super().__init__(2, context.alarms_per_second)
        config, given = context.config, context.calibration(channel, "position")
        self.channel, self.model = channel, PositionModel(config.learning_time, given)
        self.scatter = 0.0
        """How far from the truth the sensor is when healthy, by its own account."""
        self._tolerance = config.tolerance.position
        self.sensor = config.channels[channel].role == "sensor"
        self._leeway = 0.0 if self.sensor else self._tolerance / 2.0
        """An estimator is meant to correct itself, and within this distance that is no fault."""
        self._longest = _LONGEST if self.sensor else GATHERING
        self._filter = context.make_filter(*planar.pose_belief(0j, 1.0))
        self.reckoner = Reckoner(context.witnesses)
        self._unrest = 2.0 * _FIRST_UNREST if self.model.learning else 1.0
        self._lever = self._last_error = 0j
        self._wheels_leapt = False
        self._mark: Fix | None = None
        self._found, self._found_steps, self._found_path = 0j, 1, 0.0
        self.fixes: deque[Fix] = deque(maxlen=_WINDOWS[-1] + 1)
        self.anchor: Fix | None = None
        """The last fix that is trusted."""
        self.leg: Leg | None = None
        """From the anchor to the newest fix."""

    def restart(self, heading_variance: float = math.inf) -> None:
        """Trust the next fix as it comes, and the heading only so far."""
        self.fixes.clear()
        self.alarm = None
        if self.anchor:
            self.anchor.heading_variance += heading_variance

    def reckon(self, time: float, position: complex, lateness: float, declared: float) -> Fix:
        """Carry the dead reckoning on to a time, and return it beside a position."""
        reckoner, last = self.reckoner, self.fixes[-1] if self.fixes else None
        if self.alarm and time - self.alarm.onset > _DOUBT_AFTER:
            reckoner.heading_variance += (
                _DOUBT * abs(reckoner.velocity != 0) * (time - reckoner.time)
            )
        reckoner.advance(time)
        velocity = reckoner.velocity
        surge = (abs(velocity) - abs(last.velocity)) ** 2 + 0.5 * last.surge if last else 0.0
        return Fix(
            time,
            position,
            reckoner.position + self._lever * cmath.rect(1.0, reckoner.angle),
            velocity,
            reckoner.angle,
            reckoner.path,
            reckoner.turned,
            reckoner.heading_variance,
            min(surge, 1.0),
            abs(velocity) * lateness + self._leeway / 2.0,
            max(self._unrest / 2.0, 1.0),
            declared,
        )

    def observe(
        self, time: float, position: complex, lever: complex, lateness: float, declared: float
    ) -> tuple[Prediction, Sensor] | None:
        """Test a fix, and return what the filter expected of it. None if it has no past."""
        self._lever = lever
        fix, fixes = self.reckon(time, position, lateness, declared), self.fixes
        if not fixes or fixes[-1].time < self.reckoner.seeing_since:
            self._begin(fix)
            return None
        last = fixes[-1]
        step = self.model.leg(last, fix)
        sensor = self._predict(last, fix, step)
        prediction = self._filter.expect(sensor)
        fixes.append(fix)
        self._judge(fix, step)
        if self.alarm is None and len(fixes) > 1:
            self._filter.update(sensor, np.array([position.real, position.imag]))
            self.anchor = fix
        if len(fixes) > 1:
            self._take_heading(fix)
            self._follow_drift(fix)
        self.tested = time
        return prediction, sensor

    def misfit(self, turn: Track, since: float) -> float:
        """Return the squared deviations since a time, had another source given the turns."""
        fixes = [fix for fix in self.fixes if fix.time >= max(since, turn.whole_since)]
        if len(fixes) < 2:
            return 0.0
        first, reckoned = fixes[0], fixes[0].reckoned
        for before, after in zip(fixes, fixes[1:], strict=False):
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
        self._filter.reset(
            *planar.pose_belief(fix.position, noise, fix.heading, fix.heading_variance)
        )
        self.fixes.clear()
        self.fixes.append(fix)
        self.anchor, self._last_error = fix, 0j
        self.alarm = self.leg = self._mark = None

    def _take_heading(self, fix: Fix) -> None:
        fix.heading, fix.heading_variance = planar.heading_of(
            self._filter.mean, self._filter.covariance
        )

    def _follow_drift(self, fix: Fix) -> None:
        """Tell the reckoner how its heading drifts, from stretches of healthy driving."""
        mark = self._mark
        if self.alarm or fix.path == self.fixes[-2].path or fix.heading_variance > 0.05:
            self._mark = None
        elif mark is None:
            self._mark = fix
        elif fix.time - mark.time > GATHERING:
            # The noise that stands for the drift itself is no part of the measurement's.
            variance = fix.heading_variance + mark.heading_variance
            variance += 0.3 * (fix.heading_sum - mark.heading_sum)
            correction = cmath.phase(fix.heading / mark.heading)
            self.reckoner.learn_drift(correction, variance, fix.time - mark.time)
            self._mark = fix

    def _predict(self, last: Fix, fix: Fix, step: Leg) -> Sensor:
        noise, wander, lag, scrub, slip, jitter, steer = self.model.variances
        wander = max(wander, self.model.least_wander)
        span, turned = fix.time - last.time, fix.turned - last.turned
        gathered = wander * span * fix.unrest + scrub * turned * 2.0
        gathered += lag * fix.surge + slip * (fix.path - last.path) ** 2
        veered = steer * (fix.heading_sum - last.heading_sum)
        self._filter.predict(
            planar.drive(self.model.predict(last, fix), last.heading, gathered, veered)
        )
        across = noise * fix.unrest / 2.0 + fix.declared
        along = across + jitter * abs(fix.velocity) ** 2 + (fix.slack - self._leeway / 2.0) ** 2
        return planar.position_sensor(step.direction, along, across)

    def _judge(self, fix: Fix, step: Leg) -> None:
        fixes, model = self.fixes, self.model
        dt, moving = fix.time - fixes[-2].time, fix.path > fixes[-2].path
        learns = moving and self.alarm is None and bool(model.due)
        usual = max((fix.time - fixes[0].time) / (len(fixes) - 1), 0.1)
        ratio, strongest = 0.0, 1
        for steps in _WINDOWS:
            if steps >= len(fixes):
                break
            then = fixes[-1 - steps]
            span = fix.time - then.time
            if span > self._longest and steps > 1:
                break
            if learns and not steps & (steps - 1) and (span < _LEARNED_SPAN or steps < 3):
                leg = model.leg(then, fix, (span > _LEARNED_SPAN / 2.0 or steps == 1 < dt) / steps)
            else:
                leg = step if steps == 1 else model.leg(then, fix)
            limit = self._limit(steps, min(usual, 2.0))
            if leg.squared > ratio * limit:
                ratio, strongest = leg.squared / limit, steps
        jump = math.sqrt(self._limit(1, usual) * max(step.along, step.across)) + step.slack
        drift = math.sqrt(limit * leg.along) / max(fix.time - then.time, 1e-3)
        self.detectable = {"x": jump, "y": jump, "vx": drift}
        calm = math.sqrt(fix.unrest) if not model.learning else 1.0
        shrink = max(1.0 - step.slack / (abs(step.error) + 1e-12), 0.0) * calm
        z = step.error.real * shrink / step.along**0.5, step.error.imag * shrink / step.across**0.5
        noisy = self._score(ratio, strongest, z)
        sudden = abs(step.error - self._last_error) - step.slack
        self._follow_noise(fix, step)
        if self.alarm:
            self._follow_alarm(self.alarm, fix, step)
        elif ratio > 1.0:
            jumped = step.squared > 0.6 * self._limit(1, usual)
            self._raise(fix, 1 if jumped else strongest, step, sudden)
        elif noisy:
            model.forget(fix.time - 4.0)
        elif moving:
            model.advance(min(dt, 2.0))
            if not model.learning:
                self._unrest = min(self._unrest, 2.0 * TOLERATED_NOISE**2)

    def _follow_noise(self, fix: Fix, step: Leg) -> None:
        """Differences of errors show the noise and not a drift, which must not widen the test."""
        change, self._last_error = step.error - self._last_error, step.error
        squared = step._replace(error=change).squared / 4.0
        most = _WILDEST if self.model.learning else TOLERATED_NOISE**2
        level = self._unrest + 0.12 * (min(squared, 5.0) * fix.unrest - self._unrest)
        self._unrest = min(level, 2.0 * most)

    def _raise(self, fix: Fix, steps: int, step: Leg, sudden: float) -> None:
        self.anchor = anchor = self.fixes[-1 - steps]
        self.leg = leg = self.model.leg(anchor, fix)
        self._found, self._found_steps = leg.error / (fix.time - anchor.time), steps
        self._found_path = fix.path - anchor.path
        self.model.forget(anchor.time - 2.0)
        speed = self.reckoner.witnesses.speed
        parties = (self.channel, speed.channel) if speed else (self.channel,)
        self.alarm = Alarm(Cause.JUMP if steps == 1 else Cause.DRIFT, parties, anchor.time)
        self.alarm.needs_motion = steps > 1 and self._found_path > abs(leg.error) / 2.0
        self._wheels_leapt = self._surged(step)
        # No vehicle changes its velocity so fast. Anything slower waits for the next fix.
        if (
            steps == 1
            and not self._wheels_leapt
            and sudden > _HARDEST * (fix.time - anchor.time) ** 2
        ):
            self.alarm.culprit = self.channel
        # The filter has followed the fault so far, so it goes back to the anchor.
        position = fix.position - leg.error * leg.direction
        unsure = anchor.heading_variance + fix.heading_sum - anchor.heading_sum
        self._filter.reset(*planar.pose_belief(position, leg.across, anchor.heading, unsure))
        self._measure(self.alarm, fix, leg, steps)

    def _surged(self, step: Leg) -> bool:
        """Whether it was the wheels' speed that leapt."""
        last, fix = self.fixes[-2], self.fixes[-1]
        return abs(fix.velocity - last.velocity) * (fix.time - last.time) > abs(step.error) / 2.0

    def _follow_alarm(self, alarm: Alarm, fix: Fix, step: Leg) -> None:
        assert self.anchor is not None
        self.leg = leg = self.model.leg(self.anchor, fix)
        steps = sum(earlier.time >= alarm.onset for earlier in self.fixes) - 1
        if alarm.cause is Cause.JUMP and steps == 2 and not alarm.culprit:
            if abs(step.error) > abs(leg.error) / 4.0 or self._wheels_leapt:
                alarm.cause, alarm.needs_motion = Cause.DRIFT, fix.path > self.anchor.path
            else:
                alarm.culprit = self.channel
        self._measure(alarm, fix, leg, steps)
        agrees = self._agrees_again(alarm)
        snapped = step.squared > self._limit(1, 1.0) / 2.0
        explained = leg.squared < 8.0
        if alarm.cause is Cause.JUMP:
            ended = explained or (agrees and not alarm.severe and fix.time - alarm.onset > _MINOR)
        elif alarm.culprit == self.channel and alarm.severe:
            ended = explained and (agrees or snapped)
        else:
            ended = agrees or (explained and snapped)
        if ended:
            self._begin(fix)

    def _agrees_again(self, alarm: Alarm) -> bool:
        """Whether the newest fixes are nearer to no drift than to the one that was found."""
        fix = self.fixes[-1]
        steps = max(self._found_steps, 4)
        if steps >= len(self.fixes):
            return False
        then = self.fixes[-1 - steps]
        path, span = fix.path - then.path, fix.time - then.time
        if then.time <= alarm.onset or (alarm.needs_motion and path < self._found_path / 2.0):
            return False
        leg = self.model.leg(then, fix)
        return leg.squared < 4.0 or (
            abs(leg.error) < abs(self._found) * span / 2.0 and leg.squared < 12.0
        )

    def _measure(self, alarm: Alarm, fix: Fix, leg: Leg, steps: int) -> None:
        size, deviation = abs(leg.error), leg.deviation
        healthy = 1.5 * math.sqrt(self._limit(min(steps, 80), 0.2)) * deviation + leg.slack
        scatter = self.scatter if self.sensor or alarm.cause is not Cause.JUMP else 0.0
        excess = size - max(healthy - self._tolerance / 2.0, scatter)
        # The allowance grows with time, but an error that was seen does not fade for that.
        alarm.excess = min(max(alarm.excess, excess), size)
        alarm.severe = alarm.excess > self._tolerance
        alarm.size = fault_size("position", size, deviation)
