"""A channel that gives positions: which fixes are tested, and what holds when none can be."""

import cmath
import math
from collections import deque

import numpy as np

from psa_ros.filters import Sensor, planar
from psa_ros.monitor.measurement import Measurement
from psa_ros.monitor.report import Pose, Scores
from psa_ros.monitor.scoring import make_scores
from psa_ros.monitor.vehicle.check import Alarm
from psa_ros.monitor.vehicle.context import Context
from psa_ros.monitor.vehicle.freeze import FreezeCheck
from psa_ros.monitor.vehicle.lone import LoneCheck
from psa_ros.monitor.vehicle.position import PositionCheck
from psa_ros.monitor.vehicle.rates import RESET_TIME, STEP
from psa_ros.monitor.vehicle.track import Pace
from psa_ros.proficiency.prediction import Prediction

_AXES = ("x", "y")
_PATIENCE = 1.0
"""Seconds for which a fix waits for the odometry of its time."""
_BACKLOG = 50


class Locator:
    """Tests a channel against dead reckoning or, with no odometry, against physics alone."""

    def __init__(self, channel: str, context: Context) -> None:
        self.channel = channel
        self.check = PositionCheck(channel, context)
        self.lone = LoneCheck(channel, context)
        self._freeze = FreezeCheck(self.check)
        self.scores: Scores | None = None
        self._witnesses = context.witnesses
        self._tolerance = context.config.tolerance.position
        self._usual = self._declared = 0.0
        self._declarations = 0
        self.restart()

    def restart(self) -> None:
        """Forget the past, but not the model."""
        self.check.restart()
        self.check.anchor, self.check.reckoner.time = None, -math.inf
        self.lone.restart()
        self.newest: Measurement | None = None
        self._pace = Pace()
        self._waiting: deque[tuple[Measurement, float]] = deque(maxlen=1000)
        self._position, self._velocity, self._tested = complex(math.inf), 0j, -math.inf
        self._freeze.restart()
        self._reset_until = -math.inf

    @property
    def alarm(self) -> Alarm | None:
        """What stands against this channel."""
        return self._freeze.alarm or self.check.alarm or self.lone.alarm or self.check.noise_alarm

    @property
    def witnessed(self) -> bool:
        """Whether the last fix was tested against other sensors."""
        return self.check.tested > self.lone.tested

    @property
    def in_odom(self) -> bool:
        """Whether the frame is one that drifts and never jumps, by REP 105's name for it."""
        return self.newest is not None and "odom" in self.newest.frame

    @property
    def untested(self) -> float:
        """The stamp of the oldest fix that waits for odometry; infinite if none does."""
        return self._waiting[0][0].stamp if self._waiting else math.inf

    def expect_reset(self, now: float) -> None:
        """Take a jump in the next seconds as meant, and let it end one that stands."""
        self._reset_until = now + RESET_TIME
        self.check.restart()
        self.lone.restart()

    def allow_for(self, sensors: list["Locator"]) -> None:
        """An estimator on a map may follow a healthy sensor of position, with noise and offset."""
        if sensors and not self.in_odom:
            checks, model = [sensor.check for sensor in sensors], self.check.model
            model.least_noise = max(check.model.variances[0] for check in checks)
            model.least_wander = max(check.model.variances[1] for check in checks)
            self.check.scatter = max(check.scatter for check in checks)
            fixes, alarm = self.check.fixes, self.check.alarm
            followed = fixes and fixes[0].time < max(check.accepted for check in checks)
            if followed and not (alarm and alarm.severe):
                self.check.restart(0.0)

    def observe(self, measurement: Measurement) -> None:
        """Queue a fix, unless it is only on the way between two that are tested."""
        stamp, values = measurement.stamp, measurement.values
        self._pace.tick(stamp)
        if self.newest and self.newest.frame != measurement.frame:
            self.expect_reset(stamp)
        self.newest = measurement
        position, dt = complex(values["x"], values["y"]), stamp - self._tested
        if dt < 0.9 * STEP:
            surprise = abs(position - self._position - self._velocity * dt)
            if surprise < 0.7 * self.check.detectable.get("x", self._tolerance):
                return
        else:
            self._velocity = (position - self._position) / dt if dt < 5.0 else 0j
        self._position, self._tested = position, stamp
        self._waiting.append((measurement, self._pace.lateness))

    def advance(self, now: float) -> None:
        """Test the fixes whose witnesses have arrived."""
        waiting, witnesses = self._waiting, self._witnesses
        while waiting:
            stamp = waiting[0][0].stamp
            reached = witnesses.reach(stamp)
            if not reached and now - stamp < _PATIENCE:
                break
            before = self.alarm
            self._test(*waiting.popleft(), reached and witnesses.speed is not None)
            if self.alarm and not before and len(waiting) < _BACKLOG:
                break  # The next fix may end the alarm, which must be reported first.

    def _test(self, measurement: Measurement, lateness: float, witnessed: bool) -> None:
        stamp, values, check = measurement.stamp, measurement.values, self.check
        position, declared = complex(values["x"], values["y"]), self._declare(measurement)
        speed = self._witnesses.speed
        expected: tuple[Prediction, Sensor] | None
        if witnessed and speed and speed.channel != self.channel:
            if self._freeze.holds(stamp, position):
                return
            self.lone.restart()
            expected = check.observe(
                stamp, position, complex(*measurement.lever), lateness, declared
            )
        else:
            check.restart(0.0)
            self._freeze.restart()
            expected = self.lone.observe(stamp, position, lateness, declared)
            if speed is None and self.lone.speed > 0.3:
                self._witnesses.moved_at = stamp
        if self.alarm and stamp < self._reset_until:
            check.restart()
            self.lone.restart()
        elif expected:
            prediction, sensor = expected
            tester = check if self.witnessed else self.lone
            innovation = (np.array([position.real, position.imag]) - prediction.mean).tolist()
            fit = tester.kl_divergence, tester.p_value, tester.ratio
            blind = [tester.detectable["x"]] * 2
            self.scores = make_scores(prediction, sensor.noise, _AXES, innovation, *fit, blind)

    def _declare(self, measurement: Measurement) -> float:
        """Return how much more variance the sensor admits to than it usually does."""
        variances = measurement.variances
        self._declared = math.sqrt(max(variances.get("x", 0.0), variances.get("y", 0.0)))
        if not self.check.sensor:
            return 0.0
        if self._declarations < 10 or self.check.model.learning:
            self._declarations += 1
            self._usual += (self._declared - self._usual) / min(self._declarations, 100)
        # An error that is forgotten over a few minutes wanders by a tenth or a fifth in a second.
        model = self.check.model
        shown = 5.0 * math.sqrt(model.variances[0] + model.variances[1])
        self.check.scatter = 2.0 * min(self._usual or shown, shown)
        doubt = max(min(0.1 * self._usual, 0.2) ** 2, min(model.variances[0], 0.01))
        model.least_wander = doubt * model.inexperience
        return 0.05 * max(self._declared - 2.0 * self._usual, 0.0) ** 2

    def error(self, now: float, delivers: bool, trusted: bool, adrift: bool) -> float:
        """Return how far beyond this sensor's healthy scatter the position may be wrong."""
        check, anchor = self.check, self.check.anchor
        if trusted:
            return max(self._declared - 3.0 * self._usual - self._tolerance / 2.0, 0.0)
        alarm = self.alarm
        most = alarm.excess if delivers and alarm and not alarm.severe else math.inf
        if anchor is None or adrift or self._witnesses.speed is None:
            return most
        time = max(now - _PATIENCE / 2.0, check.reckoner.time)
        leg = check.model.leg(anchor, check.reckon(time, anchor.position, 0.0, 0.0))
        unsure = anchor.heading_variance if anchor.heading_variance > 0.16 else 0.0
        spread = leg.reckoning + min(unsure, 1.0) * (check.reckoner.path - anchor.path) ** 2
        return min(max(2.0 * math.sqrt(spread) - check.scatter, 0.0), most)

    def pose(self, trusted: bool) -> Pose | None:
        """Return the base's pose: as measured or, if that is suspect, reckoned from the anchor."""
        if self.newest is None:
            return None
        values, anchor, reckoner = self.newest.values, self.check.anchor, self.check.reckoner
        position, yaw = complex(values["x"], values["y"]), values.get("yaw")
        lever = complex(*self.newest.lever)
        if anchor and (yaw is None or not trusted):
            yaw = cmath.phase(anchor.heading * cmath.rect(1.0, reckoner.angle))
            if not trusted:
                gone = reckoner.position + lever * cmath.rect(1.0, reckoner.angle) - anchor.reckoned
                position = anchor.position + anchor.heading * gone
        if yaw is None:
            yaw = cmath.phase(planar.unit(self._velocity))
        position -= lever * cmath.rect(1.0, yaw)
        return Pose(self.newest.frame, position.real, position.imag, yaw)
