"""filterpy's Kalman, extended and unscented filters, alike on its versions 1.4.5 and 2.0.0.

filterpy's objects only take steps. The belief is loaded into them each time, and none of their
derived attributes is read, as those differ between versions.
"""

import numpy as np
from filterpy.kalman import (
    ExtendedKalmanFilter,
    KalmanFilter,
    MerweScaledSigmaPoints,
    UnscentedKalmanFilter,
)

from psa_ros.filters.base import Filter, Sensor, Transition
from psa_ros.proficiency.checks import Array, finite
from psa_ros.proficiency.linalg import root, whitener
from psa_ros.proficiency.prediction import Gaussian, Prediction, StudentT


def _inverse(covariance: Array) -> Array:
    """Invert faster than numpy, and without raising where rounding has made S singular."""
    white = whitener(covariance)
    inverse: Array = white.T.dot(white)
    return inverse


class Kalman(Filter):
    """The linear filter. Given a function, it takes the tangent at the mean.

    Under Student-t noise the prediction is the Student-t with the Kalman covariance, and an
    outlier is weighted down. Both are approximations.
    """

    def __init__(self, mean: Array, covariance: Array) -> None:
        self._linear = KalmanFilter(len(mean), 1)
        self._linear.inv = _inverse
        self.reset(mean, covariance)

    def reset(self, mean: Array, covariance: Array) -> None:
        self.mean, self.covariance = np.array(mean, float), np.array(covariance, float)

    def predict(self, transition: Transition) -> None:
        linear, model = self._linear, transition.model
        linear.x, linear.P = self.mean, self.covariance
        if callable(model):
            self.mean, slope = transition.linearize(self.mean)
            linear.predict(F=slope, Q=transition.noise)
        else:
            linear.predict(F=model, Q=transition.noise)
            self.mean = linear.x
        self.covariance = linear.P

    def expect(self, sensor: Sensor) -> Prediction:
        normal = self._moments(sensor)
        return normal if sensor.degrees is None else StudentT.like(normal, sensor.degrees)

    def update(self, sensor: Sensor, observed: Array) -> None:
        noise = sensor.noise
        if sensor.degrees is not None:
            z = self._moments(sensor).standardize(observed)
            noise = noise * max(1.0, (sensor.degrees + z.dot(z)) / (sensor.degrees + len(z)))
        self._correct(sensor, observed, noise)

    def _moments(self, sensor: Sensor) -> Gaussian:
        mean, slope = sensor.linearize(self.mean)
        covariance = slope.dot(self.covariance).dot(slope.T) + sensor.noise
        return Gaussian.trusted(mean, covariance, sensor.angles)

    def _correct(self, sensor: Sensor, observed: Array, noise: Array) -> None:
        expected, slope = sensor.linearize(self.mean)
        innovation = Gaussian.trusted(expected, noise, sensor.angles).innovation(observed)
        # Updating the error from zero serves matrices, tangents and wrapped angles alike.
        linear = self._linear
        linear.x, linear.P, linear.dim_z = np.zeros(len(self.mean)), self.covariance, len(noise)
        linear.update(innovation, noise, slope)
        self.mean, self.covariance = self.mean + linear.x, linear.P


class Extended(Kalman):
    """The extended filter. For a matrix it is the linear one."""

    def __init__(self, mean: Array, covariance: Array) -> None:
        super().__init__(mean, covariance)
        self._extended = ExtendedKalmanFilter(len(mean), 1)

    def _correct(self, sensor: Sensor, observed: Array, noise: Array) -> None:
        if not callable(sensor.model):
            super()._correct(sensor, observed, noise)
            return
        expected, slope = sensor.linearize(self.mean)
        extended = self._extended
        extended.x, extended.P = self.mean, self.covariance
        extended.update(
            finite("observed", observed, len(noise)),
            lambda _: slope,
            lambda _: expected,
            noise,
            residual=sensor.difference,
        )
        self.mean, self.covariance = extended.x, extended.P


class Unscented(Kalman):
    """The unscented filter. For a matrix its transform is exact, so the linear step is taken."""

    def __init__(self, mean: Array, covariance: Array) -> None:
        super().__init__(mean, covariance)
        # These values leave no weight negative, so that no covariance is either.
        self._points = MerweScaledSigmaPoints(
            len(mean), alpha=1.0, beta=2.0, kappa=0.0, sqrt_method=lambda square: root(square).T
        )
        self._unscented = UnscentedKalmanFilter(len(mean), 1, 0.0, None, None, self._points)
        self._unscented.inv = _inverse

    def predict(self, transition: Transition) -> None:
        if not callable(transition.model):
            super().predict(transition)
            return
        unscented = self._unscented
        unscented.x, unscented.P, unscented.Q = self.mean, self.covariance, transition.noise
        unscented.predict(fx=lambda state, _: transition.apply(state[None])[0])
        self.mean, self.covariance = unscented.x, unscented.P

    def _transform(self, sensor: Sensor) -> tuple[Array, Array, Gaussian]:
        """Draw sigma points afresh: those that filterpy keeps miss Q or the last update."""
        sigmas = self._points.sigma_points(self.mean, self.covariance)
        results = sensor.apply(sigmas)
        results = results[0] + sensor.difference(results, results[0])
        mean = self._points.Wm.dot(results)
        centred = results - mean
        covariance = (centred.T * self._points.Wc).dot(centred) + sensor.noise
        return sigmas, results, Gaussian.trusted(mean, covariance, sensor.angles)

    def _moments(self, sensor: Sensor) -> Gaussian:
        return self._transform(sensor)[2] if callable(sensor.model) else super()._moments(sensor)

    def _correct(self, sensor: Sensor, observed: Array, noise: Array) -> None:
        if not callable(sensor.model):
            super()._correct(sensor, observed, noise)
            return
        sigmas, results, expected = self._transform(sensor)
        unscented, rows = self._unscented, iter(results)
        unscented.x, unscented.P, unscented.sigmas_f = self.mean, self.covariance, sigmas
        unwrapped = expected.mean + expected.innovation(observed)
        unscented.update(unwrapped, noise, hx=lambda _: next(rows))
        # P - K S K' can round to an indefinite matrix.
        factor = root(0.5 * (unscented.P + unscented.P.T))
        self.mean, self.covariance = unscented.x, factor.dot(factor.T)
