"""What predicts a channel: a filter with its model, or an autoregression."""

import math
from collections import deque

import numpy as np

from psa_ros.filters import Sensor, make_filter
from psa_ros.filters.models import Model, RandomWalk
from psa_ros.monitor.config.filter import FilterConfig
from psa_ros.monitor.config.scalar import ScalarConfig
from psa_ros.proficiency.autoregression import Autoregression
from psa_ros.proficiency.checks import Array
from psa_ros.proficiency.linalg import whitener
from psa_ros.proficiency.prediction import Gaussian, Prediction, StudentT

_LONGEST_STEP = 600.0
_SAMPLES_FOR_NOISE, _SAMPLES_FOR_SHARE = 10, 100
_INPUT_GAIN = 100.0
"""How much larger than a past value's an input's coefficient may be, as it has other units."""


class Track:
    """Each observation is expected, and then taken, passed over or made a new start."""

    def expect(
        self, channel: str, axes: tuple[str, ...], stamp: float, noise: Array, degrees: float | None
    ) -> Prediction:
        """Move on to ``stamp`` and return the prediction."""
        raise NotImplementedError

    def update(self, observed: Array) -> None:
        """Take the observation that was last expected."""
        raise NotImplementedError

    def withhold(self, observed: Array) -> None:
        """Pass over the observation that was last expected."""

    def reseat(self, observed: Array) -> None:
        """Believe that observation, wherever it is."""
        raise NotImplementedError

    def needs_seat(self, channel: str) -> bool:
        """Whether nothing is known yet of where a channel's observations lie."""
        raise NotImplementedError

    def states(self, channel: str, axis: str) -> frozenset[int]:
        """Return the states that bear on an axis. Axes that share one check each other."""
        return frozenset()

    def restart(self) -> None:
        """Forget the state."""
        raise NotImplementedError


class FilterTrack(Track):
    """One filter, which any number of channels may observe."""

    def __init__(self, model: Model, config: FilterConfig) -> None:
        self.model = model
        self.filter = make_filter(
            config.type,
            model.mean,
            model.covariance,
            particles=config.particles,
            rng=np.random.default_rng(config.seed),
        )
        self._time: float | None = None
        self._seated: set[str] = set()
        self._sensor: Sensor
        self._channel = ""

    def restart(self) -> None:
        self.filter.reset(self.model.mean, self.model.covariance)
        self._time = None
        self._seated.clear()

    def expect(
        self, channel: str, axes: tuple[str, ...], stamp: float, noise: Array, degrees: float | None
    ) -> Prediction:
        self._advance(stamp)
        self._channel, self._sensor = channel, self.model.sensor(channel, axes, noise)
        self._sensor.degrees = self._sensor.degrees or degrees
        return self.filter.expect(self._sensor)

    def _advance(self, stamp: float) -> None:
        dt, period = 0.0 if self._time is None else stamp - self._time, self.model.period
        if self._time is None or dt > max(_LONGEST_STEP, 10.0 * period):
            self.restart()
            self._time = stamp
            return
        step = round(dt / period) * period if period else dt
        if step > 0.0:
            self.filter.predict(self.model.transition(step))
            # Following stamps that are nearly on time keeps a slow clock from gaining a step.
            self._time = stamp if abs(dt - step) <= 0.1 * period else self._time + step
            if not self.filter.covariance.trace() < 1e100:
                self.restart()

    def update(self, observed: Array) -> None:
        self.filter.update(self._sensor, observed)
        self._seated.add(self._channel)

    def reseat(self, observed: Array) -> None:
        model, mean = self.model, self.filter.mean
        expected, slope = self._sensor.linearize(mean)
        covariance = self.filter.covariance + model.covariance if self._seated else model.covariance
        reach = covariance.dot(slope.T)
        white = whitener(slope.dot(reach) + 1e-9 * self._sensor.noise)
        shift = reach.dot(white.T).dot(white).dot(self._sensor.difference(observed, expected))
        self.filter.reset(mean + shift, covariance)
        self.update(observed)

    def needs_seat(self, channel: str) -> bool:
        return self.model.diffuse and channel not in self._seated

    def states(self, channel: str, axis: str) -> frozenset[int]:
        model = self.model
        # Away from the mean, where a derivative may happen to be zero.
        point = model.mean + 0.1 * np.sqrt(model.covariance.diagonal())
        step = model.transition(model.period or 0.1)
        slope = step.linearize(point)[1]
        linked = (slope != 0.0) | (slope.T != 0.0) | (step.noise != 0.0)
        seen = model.sensor(channel, (axis,), np.eye(1)).linearize(point)[1][0] != 0.0
        for _ in point:
            seen = seen | linked.dot(seen)
        return frozenset(np.flatnonzero(seen).tolist())


class RandomWalkTrack(FilterTrack):
    """A field's random walk. Process noise that is not given is learned as a share of the noise."""

    def __init__(self, config: ScalarConfig) -> None:
        self._walk = RandomWalk({"value": config.process_noise}, config.noise)
        self._adaptive = not config.process_noise
        self._share, self._error, self._samples = 0.3, 0.0, 0
        super().__init__(self._walk, FilterConfig(type="kalman"))

    def expect(
        self, channel: str, axes: tuple[str, ...], stamp: float, noise: Array, degrees: float | None
    ) -> Prediction:
        self._walk.covariance = 1e6 * noise
        if self._adaptive and self._time is not None and stamp > self._time:
            self._walk.process_noise = noise * (self._share / (stamp - self._time))
        return super().expect(channel, axes, stamp, noise, degrees)

    def update(self, observed: Array) -> None:
        if self._adaptive and self._samples < _SAMPLES_FOR_SHARE:
            # Errors that keep their sign mean that the filter lags.
            error, self._samples = observed.item() - self.filter.mean.item(), self._samples + 1
            step = math.copysign(10.0 / (self._samples + 30), error * self._error)
            self._share, self._error = min(max(self._share * math.exp(step), 0.1), 3.0), error
        super().update(observed)


class AutoregressionTrack(Track):
    """A field's autoregression, sample by sample, on its values or on their changes."""

    def __init__(self, config: ScalarConfig) -> None:
        self._differences = config.differences
        self._inputs = deque([0.0] * (2 if config.input else 0), maxlen=2 if config.input else 0)
        self._model = Autoregression(
            config.order,
            noise_variance=1.0,
            prior_variance=config.prior_variance,
            inputs=len(self._inputs),
        )
        self._order = config.order
        self._seen: deque[float] = deque(maxlen=config.order + 1)
        self.input = math.nan
        """The newest value of the input channel."""
        self._expected = self._variance = self._largest = 0.0
        self._heavy, self._samples = False, 0
        self.restart()

    def restart(self) -> None:
        self._level = 0.0
        self._seated, self._missed = False, 0
        self.input = self._last_input = math.nan
        for _ in range(self._order):
            self._model.skip(0.0)

    def expect(
        self, channel: str, axes: tuple[str, ...], stamp: float, noise: Array, degrees: float | None
    ) -> Prediction:
        model = self._model
        drive = self.input - self._last_input if self._differences else self.input
        self._last_input = self.input
        self._inputs.appendleft(0.0 if math.isnan(drive) else _INPUT_GAIN * drive)
        model.noise_variance = noise.item()
        normal = model.expect(self._inputs)
        self._expected = normal.mean.item()
        variance = normal.covariance
        self._variance, self._heavy = variance.item(), degrees is not None
        if self._missed:
            # Each value passed over leaves its lasting share of the noise unknown.
            lasting = 1.0 / max(1.0, 1.0 - sum(model.coefficients[: self._order].tolist()))
            variance = variance + noise * (self._missed * lasting * lasting)
        normal = Gaussian.trusted(normal.mean + self._level, variance)
        return normal if degrees is None else StudentT.like(normal, degrees)

    def update(self, observed: Array) -> None:
        if self._missed:
            self.reseat(observed)
            return
        model, value = self._model, observed.item() - self._level
        if self._heavy:
            # An outlier, or noise that is still underrated, must not fix the coefficients.
            surprise = (value - self._expected) ** 2 / self._variance
            model.noise_variance *= max(1.0, surprise / 2.0)
        self._samples += 1
        self._largest = max(self._largest, abs(value))
        if self._heavy and self._samples < _SAMPLES_FOR_NOISE:
            model.skip(value)
        else:
            model.update(value, self._inputs)
        self._seated = True
        if self._differences:
            self._level = observed.item()

    def withhold(self, observed: Array) -> None:
        self._seen.append(observed.item())
        # Left to itself, an explosive model would soon overflow.
        guess = min(max(self._expected, -self._largest), self._largest)
        self._model.skip(guess)
        self._missed += 1
        if self._differences:
            self._level += guess

    def reseat(self, observed: Array) -> None:
        self.withhold(observed)
        if self._differences:
            self._level = observed.item()
        # After a short gap the guesses stand in for the outliers. After a long one they are stale.
        if self._missed > self._order + 1:
            for value in np.diff(self._seen) if self._differences else self._seen:
                self._model.skip(value)
        self._seated, self._missed = True, 0

    def needs_seat(self, channel: str) -> bool:
        return self._differences and not self._seated
