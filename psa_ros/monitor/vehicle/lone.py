"""A sensor of position with no odometry beside it. Only physics can speak against it."""

import math

import numpy as np

from psa_ros.filters import Sensor, planar
from psa_ros.monitor.report import Cause
from psa_ros.monitor.vehicle.check import Alarm, Check, fault_size
from psa_ros.monitor.vehicle.context import Context
from psa_ros.proficiency.prediction import Prediction

_ACCELERATION = 1.0
_TOP_SPEED = 30.0
_FIRST_NOISE, _LEAST_NOISE = 2.0**2, 0.1**2
_TAILS = 18.0
_REFUSALS = 5
"""After so many impossible fixes in a row there is nothing better to believe."""


class LoneCheck(Check):
    """Predicts at constant velocity, with the noise of the last few fixes."""

    def __init__(self, channel: str, context: Context) -> None:
        super().__init__(2, context.alarms_per_second)
        self._channel, self._tolerance = channel, context.config.tolerance.position
        self._filter = context.make_filter(np.zeros(4), np.eye(4))
        self._noise = _FIRST_NOISE
        self.restart()

    def restart(self) -> None:
        """Take the next fix as it comes."""
        self.alarm, self.speed = None, 0.0
        self._time: float | None = None
        self._refused = 0

    def observe(
        self, time: float, position: complex, lateness: float, declared: float
    ) -> tuple[Prediction, Sensor] | None:
        """Test a fix, and return what the filter expected of it. None if it has no past."""
        before, self._time, self.tested = self._time, time, time
        observed = np.array([position.real, position.imag])
        if before is None or self._refused >= _REFUSALS:
            spread = np.diag([self._noise] * 2 + [_TOP_SPEED**2] * 2)
            self._filter.reset(np.r_[observed, 0.0, 0.0], spread)
            self._refused = 0
            return None
        self._filter.predict(planar.coast(time - before, _ACCELERATION))
        noise = self._noise + declared + (self.speed * (lateness + 0.02)) ** 2
        sensor = planar.position_sensor(1.0, noise, noise)
        prediction = self._filter.expect(sensor)
        x, y = prediction.standardize(observed).tolist()
        squared, limit = x * x + y * y, self._limit(1, 0.2)
        self._score(squared / limit, 1, (x, y), _TAILS)
        deviation = math.sqrt(prediction.covariance.trace() / 2.0)
        self.detectable["x"] = deviation * math.sqrt(limit)
        self._noise = max(self._noise * (0.9 + 0.1 * min(squared, 10.0)), _LEAST_NOISE)
        if squared <= limit:
            self._filter.update(sensor, observed)
            self.speed = math.hypot(*self._filter.mean[2:].tolist())
            self.alarm, self._refused = None, 0
        else:
            size = math.dist(observed, prediction.mean)
            found = fault_size("position", size, deviation)
            self.alarm = Alarm(Cause.JUMP, (self._channel,), time, found, self._channel, size)
            self.alarm.severe = size > self._tolerance
            self._refused += 1
        return prediction, sensor
