"""Two sensors of one velocity, compared by what they add up to over windows of many lengths."""

import math
from collections import deque
from typing import NamedTuple

from psa_ros.monitor.report import Cause
from psa_ros.monitor.vehicle.check import Alarm, Check, fault_size, strongest
from psa_ros.monitor.vehicle.context import Context
from psa_ros.monitor.vehicle.learning import Part, SensorModel, Term
from psa_ros.monitor.vehicle.rest import MOST_BIAS, PARKED_BIAS, RestBias
from psa_ros.monitor.vehicle.track import Rank, Track

STEP = 0.2
RESET_TIME = 3.0
GATHERING = 10.0
"""Seconds over which an error is gathered where no absolute sensor bounds it."""
_WINDOWS = (1, 2, 4, 8, 16, 32, 50)
_LEARNED_WINDOWS = (1, 4, 8)


class _Allowance(NamedTuple):
    """The tolerated set: what healthy sensors disagree by, however long they are averaged."""

    parked: float
    moving: float
    gain: float
    surge: float
    """The most by which one sensor alone can see the rate change within a step."""


_ALLOWANCES = {
    "yaw_rate": _Allowance(PARKED_BIAS, 0.015, 0.2, 0.3),
    "vx": _Allowance(0.01, 0.03, 0.05, 0.3),
}
_PARTS = (
    Part("noise", 0.02, 0.001, 0.1),
    Part("wander", 0.03, 0.004, 0.1),
    Part("lag", 0.3, 0.1, 0.6),
    Part("scrub", 0.15, 0.04, 0.4),
)


class _Node(NamedTuple):
    """Running sums at one time, so that a window is the difference of two nodes."""

    time: float
    subject: float
    reference: float
    distance: float
    rate: float
    common: float
    """The motion that both sensors saw."""
    moving: float
    surges: float
    recent_surge: float
    slack: float
    """What irregular stamps may have put into this node alone."""


class RateCheck(Check):
    """subject = gain * reference + bias * time + veer * distance - delay * change of rate."""

    def __init__(self, subject: Track, reference: Track, context: Context) -> None:
        super().__init__(1, context.alarms_per_second)
        self.subject, self.reference, config = subject, reference, context.config
        self.axis = "vx" if subject.axis == "vx" else "yaw_rate"
        self.name = f"{subject.axis}_vs_{reference.channel}"
        given = context.calibration(subject.channel, self.name)
        turning = self.axis == "yaw_rate"
        self._tolerance = config.tolerance.heading if turning else config.tolerance.position
        self._leeway = self._tolerance / 2.0 if subject.rank is Rank.ESTIMATOR else 0.0
        """An estimator is meant to correct itself, and within this much that is no fault."""
        self._allowed = _ALLOWANCES[self.axis]
        # Skid-steered wheels overstate a turn by up to twice, and so may a filter that uses them.
        skids = turning and bool({subject.rank, reference.rank} & {Rank.ODOMETRY, Rank.ESTIMATOR})
        self._skids = turning and subject.rank is Rank.ODOMETRY
        terms = (
            Term("gain", 1.0, 0.4, 0.4, 2.5) if skids else Term("gain", 1.0, 0.07, 0.8, 1.25),
            Term("bias", 0.0, 0.01, -MOST_BIAS, MOST_BIAS),
            Term("veer", 0.0, 0.01 if turning else 1e-6, -0.1, 0.1),
            Term("delay", 0.0, 0.15, -0.6, 0.6),
        )
        self.model = SensorModel(terms, _PARTS, config.learning_time, given)
        self._nodes: deque[_Node] = deque(maxlen=_WINDOWS[-1] + 1)
        bias = given.get("bias")
        self.rest = RestBias(bias and bias / given.get("gain", 1.0))
        """By how much the subject reads above the reference."""
        self._learning_time, self._own_rate = config.learning_time, 0.0
        self._alarm_rate, self._alarm_steps = 0.0, 1
        self.restart()

    def restart(self) -> None:
        """Forget the past, but not the model."""
        self._nodes.clear()
        self.alarm, self.tested, self._reset_until = None, -math.inf, -math.inf

    def expect_reset(self, now: float) -> None:
        """Take a turn on the spot in the next seconds as meant."""
        self.restart()
        self._reset_until = now + RESET_TIME

    def advance(self, moved_at: float, speed: Track | None) -> None:
        """Compare the two up to the newest time that both have reached."""
        subject, reference, nodes = self.subject, self.reference, self._nodes
        time = min(subject.newest, reference.newest)
        whole_since = max(subject.whole_since, reference.whole_since)
        if time < whole_since:
            return
        if nodes and (nodes[-1].time < whole_since or time - nodes[-1].time > GATHERING):
            nodes.clear()
        if not nodes:
            first = subject.at(time), reference.at(time), 0.0, reference.rate
            nodes.append(_Node(time, *first, 0.0, 0.0, 0.0, 1.0, 0.0))
            self._own_rate = subject.rate
        elif time - nodes[-1].time >= 0.9 * STEP:
            moving = nodes[-1].time - moved_at < 0.7
            nodes.append(self._next(time, moving, speed))
            self._judge(moving)
            self.tested = time

    def _next(self, time: float, moving: bool, speed: Track | None) -> _Node:
        subject, reference, last = self.subject, self.reference, self._nodes[-1]
        dt, own, other = time - last.time, subject.at(time), reference.at(time)
        own_rate, rate = (own - last.subject) / dt, (other - last.reference) / dt
        own_surge, surge = abs(own_rate - self._own_rate), abs(rate - last.rate)
        self._own_rate = own_rate
        if subject.axis == "yaw":
            own_surge = surge
        surge = min(max(own_surge, surge), min(own_surge, surge) + self._allowed.surge) ** 2
        common = min(abs(own_rate), abs(rate) * self.model.coefficients[0]) * (
            own_rate * rate > 0.0
        )
        if self._skids:  # Wheels that turn against the ground may hardly turn the body.
            common = max(common, abs(own_rate) / 2.0)
        common = max(common - self._allowed.moving, 0.0)
        return _Node(
            time,
            own,
            other,
            last.distance + (speed.at(time) - speed.at(last.time) if speed else 0.0),
            rate,
            last.common + common * dt,
            last.moving + moving * dt,
            last.surges + surge * moving,
            0.7 * last.recent_surge + surge * moving,
            abs(rate) * (subject.lateness + reference.lateness),
        )

    def _window(
        self, steps: int, back: int = 0, record: bool = False
    ) -> tuple[float, float, float]:
        """Return the error, tolerated part and variance of a window that ends so far back."""
        now, then, model = self._nodes[-1 - back], self._nodes[-1 - back - steps], self.model
        span, moving, common = (
            now.time - then.time,
            now.moving - then.moving,
            now.common - then.common,
        )
        turned, distance = now.reference - then.reference, now.distance - then.distance
        change, surges = now.rate - then.rate, now.surges - then.surges + then.recent_surge
        gain, bias, veer, delay = model.coefficients
        noise, wander, lag, scrub = model.variances
        observed = now.subject - then.subject
        allowed, parked = self._allowed, span - moving
        # Skidding is new in each turn, so over many turns it adds up like noise.
        scrubbed = common * common / (1.0 + common)
        slack = now.slack + then.slack
        known = 1e-6 * span + slack * slack
        lasting = allowed.moving * moving + allowed.parked * gain * parked + allowed.gain * common
        if record:
            share = 1.0 / steps if steps == _LEARNED_WINDOWS[-1] else 0.0
            mean, shapes = (turned, span, distance, -change), (1.0, moving, surges, scrubbed)
            row = now.time, observed, steps, share, 3.0 * lasting**2, known
            model.rows.append((*row, *mean, *shapes))
        # An offset learned in motion may have been the ground's doing, so none is tolerated too.
        rest = self.rest.value * gain
        offset = (bias - rest) * moving + veer * distance
        if not self.rest.known:  # What passed for a veer may be a bias.
            offset += (bias + veer * now.distance / max(now.moving, 1.0)) * parked
        error = observed - gain * turned + delay * change - rest * span - offset / 2.0
        tolerated = slack + lasting + abs(offset) / 2.0
        tolerated += self._leeway + 2.0 * model.spreads[0] * common
        tolerated += self.rest.tolerated(span, moving)
        return error, tolerated, known + noise + wander * moving + lag * surges + scrub * scrubbed

    def _ratio(self, steps: int, back: int) -> float:
        if steps + back >= len(self._nodes):
            return 0.0
        error, tolerated, variance = self._window(steps, back)
        if back and error * self._window(steps)[0] < 0.0:
            return 0.0  # One wild heading is a turn there and back.
        return max(abs(error) - tolerated, 0.0) ** 2 / variance / self._limit(steps, STEP)

    def _judge(self, moving: bool) -> None:
        nodes, model = self._nodes, self.model
        now, dt = nodes[-1], nodes[-1].time - nodes[-2].time
        learns = not self.alarm and bool(model.due)
        if not moving:
            gap = now.subject - nodes[-2].subject - (now.reference - nodes[-2].reference)
            learns = self.rest.learn(gap, dt, not self.alarm) and learns and self.rest.lenient
        ratios, z, lone, smallest, excess = {}, 0.0, 0.0, math.inf, 0.0
        for steps in _WINDOWS:
            if steps >= len(nodes) or (span := now.time - nodes[-1 - steps].time) > 1.2 * GATHERING:
                break
            error, tolerated, variance = self._window(
                steps, 0, learns and steps in _LEARNED_WINDOWS
            )
            threshold = math.sqrt(self._limit(steps, dt) * variance)
            smallest = min(smallest, (tolerated + threshold) / span)
            beyond = max(abs(error) - tolerated, 0.0)
            allowance = max(tolerated + threshold - self._tolerance / 2.0, 0.0)
            excess = max(excess, abs(error) - allowance)
            ratios[steps] = (beyond / threshold) ** 2
            if steps == 1:
                z = error / math.sqrt(variance)
                lone = beyond * beyond / variance / self._lone_limit(dt, model.tails)
        ratio, best = max((lone, 1), strongest(ratios, max(ratios), self._ratio))
        self.detectable[self.axis] = smallest
        self._score(ratio, best, (z,), model.tails)
        if ratio > 1.0 and now.time < self._reset_until:
            nodes.clear()
        elif ratio > 1.0:
            self._raise(best, excess)
        elif self.alarm and self._has_ended(self.alarm):
            self.alarm = None
        if not self.alarm and moving:
            model.advance(dt)
            if model.motion_time >= self._learning_time:
                self.rest.sharpen()
            self._correct()

    def _raise(self, steps: int, excess: float) -> None:
        now, then = self._nodes[-1], self._nodes[-1 - steps]
        error, _, variance = self._window(steps)
        span, moved = now.time - then.time, now.moving > then.moving
        if self.alarm is None:
            parties = self.subject.channel, self.reference.channel
            self.alarm = Alarm(Cause.BIAS, parties, then.time, needs_motion=True)
            self.model.forget(then.time - 2.0)
            self._alarm_rate, self._alarm_steps = error / span, steps
        alarm = self.alarm
        alarm.size = fault_size(self.axis, error / span, math.sqrt(variance) / span)
        alarm.excess, alarm.severe = excess, excess > self._tolerance
        alarm.needs_motion = alarm.needs_motion and moved

    def _has_ended(self, alarm: Alarm) -> bool:
        """Whether a window as long as the one that found the fault is nearer to none than to it."""
        steps = max(self._alarm_steps, 8)
        if steps >= len(self._nodes):
            return False
        now, then = self._nodes[-1], self._nodes[-1 - steps]
        span = now.time - then.time
        alarm.excess = alarm.excess if alarm.needs_motion else 0.0
        if alarm.needs_motion and now.moving - then.moving < span / 2.0:
            return False
        alarm.excess, alarm.severe = 0.0, False
        return self._window(steps)[0] / (self._alarm_rate * span) < 0.5

    def _correct(self) -> None:
        """Wheels know when nothing turns, and a gyro knows by how much something does."""
        if (self.reference.rank, self.subject.rank) == (Rank.GYRO, Rank.ODOMETRY):
            self.subject.gain = 1.0 / self.model.coefficients[0]
            self.reference.bias = -self.rest.value
