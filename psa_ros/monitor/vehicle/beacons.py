"""Ranges to beacons that are fixed in the world, against each other and dead reckoning."""

import cmath
import math
from collections import deque

import numpy as np

from psa_ros.filters import planar
from psa_ros.monitor.measurement import Measurement
from psa_ros.monitor.report import Cause, Pose, Scores
from psa_ros.monitor.scoring import make_scores
from psa_ros.monitor.vehicle.check import Alarm, Check, fault_size
from psa_ros.monitor.vehicle.context import Context
from psa_ros.monitor.vehicle.learning import Part, SensorModel, Term
from psa_ros.monitor.vehicle.multilateration import Ranging, locate
from psa_ros.monitor.vehicle.reckoning import Reckoner
from psa_ros.proficiency.prediction import Gaussian, Prediction

_TERMS = (Term("gain", 1.0, 0.05, 0.85, 1.15),)
_PARTS = (Part("noise", 0.7, 0.03, 3.0),)
_WINDOWS = (1, 2, 4, 8, 16)
_RELOCATE = 5.0
_TOP_SPEED = 5.0
_FAR = 0.01
"""The share of a range by which it may be off with no fault."""
_SCALE_TOLERANCE = 0.07
_SLIP = 0.05**2
"""Variance gathered in each metre driven."""


class RangeCheck(Check):
    """One beacon's ranges against a prediction."""

    def __init__(self, channel: str, context: Context) -> None:
        super().__init__(1, context.alarms_per_second)
        config = context.config
        given = context.calibration(channel, "range")
        self.channel, self.model = channel, SensorModel(_TERMS, _PARTS, config.learning_time, given)
        self.scores: Scores | None = None
        self._tolerance = config.tolerance.position
        self.restart()

    def restart(self) -> None:
        """Forget the past, but not the model."""
        self.alarm, self.tested = None, -math.inf
        self.last: Ranging | None = None
        self.errors: deque[float] = deque(maxlen=_WINDOWS[-1])

    def test(self, ranging: Ranging, prediction: Prediction) -> None:
        """Score a range. The prediction's own error is common to a window, and the noise is not."""
        time, noise = ranging.time, self.model.variances[0]
        expected, variance = prediction.mean.item(), prediction.covariance.item()
        error = ranging.distance / self.model.coefficients[0] - expected
        self.errors.append(error)
        far = (_FAR + self.model.spreads[0]) * expected
        tolerated = self._tolerance / 5.0 + far
        recent, found = list(self.errors)[::-1], []
        for steps in _WINDOWS[: len(recent).bit_length()]:
            mean = sum(recent[:steps]) / steps
            deviation = math.sqrt(max(variance - noise, 0.0) + noise / steps)
            threshold = deviation * math.sqrt(self._limit(steps, 0.5))
            if steps == 1:
                lone = deviation * math.sqrt(self._lone_limit(0.5, self.model.tails))
                threshold = max(threshold, min(lone, self._tolerance))
            ratio = (max(abs(mean) - (tolerated if steps > 1 else far), 0.0) / threshold) ** 2
            if abs(error) < abs(mean) / 3.0 and abs(mean) > 2.0 * threshold:
                self.errors = deque([error], _WINDOWS[-1])  # The fault has plainly ended.
                break
            found.append((ratio, steps, mean, deviation, threshold))
        ratio, steps, mean, deviation, threshold = max(found)
        self._score(ratio, steps, (error / math.sqrt(variance),), self.model.tails)
        self.detectable["range"] = tolerated + found[-1][4]
        if ratio > 1.0:
            cause = self.alarm.cause if self.alarm else Cause.JUMP if steps == 1 else Cause.BIAS
            onset = self.alarm.onset if self.alarm else time
            self.alarm = Alarm(cause, (self.channel,), onset, fault_size("range", mean, deviation))
            self.alarm.excess = abs(mean) - far - max(threshold - self._tolerance / 2.0, 0.0)
            self.alarm.severe = self.alarm.excess > self._tolerance
        elif ratio < 0.4:
            self.alarm = None
        fit = self.kl_divergence, self.p_value, self.ratio
        smallest = [self.detectable["range"]]
        self.scores = make_scores(
            prediction, np.array([[noise]]), ("range",), [error], *fit, smallest
        )
        self.tested = time


class Beacons:
    """One pose filter for all beacons. It starts from a fit to the last ranges of three or more."""

    def __init__(self, channels: list[str], context: Context) -> None:
        self.checks = {name: RangeCheck(name, context) for name in channels}
        self._context, self._scale = context, 1.0
        self._filter = context.make_filter(*planar.pose_belief(0j, 1.0))
        self.restart()

    def restart(self) -> None:
        """Forget where the robot is."""
        self.located = False
        self.alarm: Alarm | None = None
        """Against the wheels."""
        self._reckoner = Reckoner(self._context.witnesses)
        self._waiting: deque[tuple[str, Measurement]] = deque(maxlen=1000)
        self._recent: deque[Ranging] = deque(maxlen=150)
        self._frame, self._fitted = "", -math.inf

    @property
    def untested(self) -> list[tuple[str, float]]:
        """The channels and stamps of the ranges that wait for odometry."""
        return [(channel, measurement.stamp) for channel, measurement in self._waiting]

    def observe(self, channel: str, measurement: Measurement) -> None:
        """Queue a range."""
        self._waiting.append((channel, measurement))

    def advance(self, now: float) -> None:
        """Test the ranges whose odometry has arrived."""
        waiting, witnesses = self._waiting, self._context.witnesses
        while waiting and (witnesses.reach(waiting[0][1].stamp) or now - waiting[0][1].stamp > 1.0):
            self._test(*waiting.popleft())
        if self.located and now - self._reckoner.time > 1.5:
            self._move(now - 1.0)

    def _move(self, time: float) -> None:
        reckoner = self._reckoner
        start, place, path = reckoner.time, reckoner.position, reckoner.path
        veered = reckoner.heading_variance
        reckoner.advance(max(time, start))
        if self.located:
            gathered = _SLIP * (reckoner.path - path)
            if reckoner.seeing_since > start:
                gathered += (_TOP_SPEED * (reckoner.time - start)) ** 2
            heading, _ = planar.heading_of(self._filter.mean, self._filter.covariance)
            veered = reckoner.heading_variance - veered
            self._filter.predict(planar.drive(reckoner.position - place, heading, gathered, veered))

    def _test(self, channel: str, measurement: Measurement) -> None:
        assert measurement.beacon is not None
        check, reckoner, time = self.checks[channel], self._reckoner, measurement.stamp
        self._move(time)
        self._frame, model = measurement.frame, check.model
        lever = complex(*measurement.lever) * cmath.rect(1.0, reckoner.angle)
        distance, place = measurement.values["range"], reckoner.position + lever
        ranging, last = Ranging(time, measurement.beacon, distance, place), check.last
        (gain,), (noise,) = model.coefficients, model.variances
        self._recent.append(ranging)
        check.last = ranging
        if self.located:
            sensor = planar.range_sensor(
                measurement.beacon, lever, noise + (_FAR / 3.0 * distance) ** 2
            )
            prediction = self._filter.expect(sensor)
            check.test(ranging, prediction)
            if not check.alarm:
                self._filter.update(sensor, np.array([distance / gain]))
                if model.due and last:
                    spread = max(prediction.covariance.item() - noise, 1e-6)
                    model.rows.append(
                        (time, distance, 1, 0.2, 0.0, spread, prediction.mean.item(), 1.0)
                    )
                    model.advance(min(time - last.time, 3.0) * (place != last.place))
        elif last:
            # A range cannot change by more than the way driven.
            blind = reckoner.seeing_since > last.time
            way = _TOP_SPEED * (time - last.time) if blind else abs(place - last.place)
            variance = np.array([[2.0 * noise + way * way / 4.0]])
            check.errors.clear()
            check.test(ranging, Gaussian.trusted(np.array([last.distance / gain]), variance))
        self._blame(time)
        if self.located:
            self._check_scale(time)

    def _blame(self, time: float) -> None:
        """A minority is wrong itself. If most beacons disagree, so may the odometry."""
        heard = [check for check in self.checks.values() if time - check.tested < _RELOCATE]
        alarms = [check.alarm for check in heard if check.alarm]
        outvoted = len(heard) > 2 * len(alarms)
        speed = self._context.witnesses.speed
        for alarm in alarms:
            alarm.culprit = alarm.parties[0] if outvoted else ""
            alarm.parties = alarm.parties[:1] + ((speed.channel,) if speed and not outvoted else ())
        learning = not alarms and any(check.model.learning for check in heard)
        lost = bool(alarms) and not outvoted and time - alarms[0].onset > _RELOCATE / 2.0
        if (learning or lost or not self.located) and time - self._fitted > _RELOCATE * (
            1.0 if self.located else 0.2
        ):
            self._fitted = time
            self._relocate(time, _RELOCATE / 2.0 if lost else 3.0 * _RELOCATE)

    def _check_scale(self, time: float) -> None:
        """The filter would follow slipping wheels by stretching their path, so that is tested."""
        speed, mean, covariance = (
            self._context.witnesses.speed,
            self._filter.mean,
            self._filter.covariance,
        )
        scale = math.hypot(mean.item(2), mean.item(3))
        variance = covariance.item(10) + covariance.item(15)
        variance -= planar.heading_of(mean, covariance)[1] * scale * scale
        if speed is None or variance > _SCALE_TOLERANCE**2:
            return
        if any(check.model.learning for check in self.checks.values()):
            self._scale += 0.02 * (scale - self._scale)
            return
        excess, deviation = self._scale / max(scale, 0.01) - 1.0, math.sqrt(abs(variance))
        if abs(excess) > _SCALE_TOLERANCE + 2.0 * deviation:
            pace = abs(self._reckoner.velocity) / (1.0 + excess)
            size = fault_size("vx", excess * pace, deviation * pace)
            onset = self.alarm.onset if self.alarm else time
            self.alarm = Alarm(
                Cause.BIAS, (speed.channel,), onset, size, speed.channel, needs_motion=True
            )
        elif abs(excess) < _SCALE_TOLERANCE:
            self.alarm = None

    def _relocate(self, time: float, span: float) -> None:
        models = [check.model for check in self.checks.values()]
        gains = [m.terms[0].prior if m.learning else m.coefficients[0] for m in models]
        gain = sum(gains) / len(gains)
        noise = math.sqrt(max(model.variances[0] for model in models))
        learning = [model for model in models if model.learning]
        reckoner = self._reckoner
        recent = [ranging for ranging in self._recent if time - ranging.time < span]
        found = locate(recent, reckoner.position, gain, 0.05 if learning else 1e-3, noise)
        if found is None or abs(found[2] - gain) > _TERMS[0].high - _TERMS[0].prior:
            return
        mean, covariance, gain = found
        for model in learning:
            model.coefficients[0] = gain
        self._filter.reset(mean, covariance)
        self.located = True
        for check in self.checks.values():
            if check.alarm:
                check.errors.clear()

    def error(self) -> float:
        """Return how far beyond the ranges' own scatter the position may be wrong."""
        now = self._reckoner.time
        heard = [c for c in self.checks.values() if c.last and now - c.last.time < _RELOCATE]
        if sum(not check.alarm for check in heard) >= 3:
            return 0.0
        noise = max(check.model.variances[0] for check in self.checks.values())
        variance = self._filter.covariance.item(0) + self._filter.covariance.item(5)
        return max(2.0 * (math.sqrt(variance) - 2.0 * math.sqrt(noise)), 0.0)

    def pose(self) -> Pose:
        """Return the pose among the beacons."""
        x, y, cos, sin = self._filter.mean.tolist()
        yaw = cmath.phase(complex(cos, sin) * cmath.rect(1.0, self._reckoner.angle))
        return Pose(self._frame, x, y, yaw)
