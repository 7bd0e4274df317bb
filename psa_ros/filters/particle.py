"""A particle filter that survives a sharp sensor and a state with no process noise.

A likelihood too sharp for the cloud is applied in stages, with resampling and a Metropolis move
between them (Del Moral, Doucet and Jasra's sequential Monte Carlo sampler). Sampling error is kept
out of the cloud's mean and covariance where they are known better, or it would pile up.
"""

import math

import numpy as np
from numpy.typing import NDArray

from psa_ros.filters.base import Filter, Function, Sensor, Transition
from psa_ros.proficiency.checks import Array, above, finite
from psa_ros.proficiency.cloud import Cloud, bandwidth
from psa_ros.proficiency.linalg import moments, root, whitener
from psa_ros.proficiency.prediction import Prediction

_LEAST_EFFECTIVE_SHARE = 0.4
_MAX_STAGES = 60


def systematic_resample(weights: Array, offset: float) -> NDArray[np.intp]:
    """Return the indices under an even comb, shifted by ``offset`` in [0, 1) of a tooth."""
    edges = weights.cumsum()
    teeth = (np.arange(len(weights)) + offset) * (edges[-1] / len(weights))
    chosen: NDArray[np.intp] = edges.searchsorted(teeth, side="right")
    return chosen.clip(max=int(edges.argmax()))


def _normalize(log_weights: Array) -> Array:
    weights: Array = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    return weights


def _squares(rows: Array) -> Array:
    squares: Array = np.einsum("ij,ij->i", rows, rows)
    return squares


class ParticleFilter(Filter):
    """A weighted cloud of states: ``particles`` in rows, and ``weights`` that sum to one."""

    def __init__(
        self, mean: Array, covariance: Array, particles: int, rng: np.random.Generator
    ) -> None:
        above("particles", particles, 2 * len(mean))
        self._count, self._rng = particles, rng
        self.reset(mean, covariance)

    def reset(self, mean: Array, covariance: Array) -> None:
        self.particles = self._rng.standard_normal((self._count, len(mean)))
        self._set_weights(np.zeros(self._count))
        self._match(np.array(mean, float), np.array(covariance, float))

    def predict(self, transition: Transition) -> None:
        self.particles = transition.apply(self.particles)
        self.mean, self.covariance = moments(self.particles, self.weights)
        if transition.noise.any():
            draws = self._rng.standard_normal(self.particles.shape)
            self.particles = self.particles + draws.dot(root(transition.noise).T)
            self._match(self.mean, self.covariance + transition.noise)

    def expect(self, sensor: Sensor) -> Prediction:
        predicted = self._predicted(sensor)
        return Cloud(predicted, self.weights, sensor.noise, sensor.degrees, sensor.angles)

    def update(self, sensor: Sensor, observed: Array) -> None:
        observed = finite("observed", observed, len(sensor.noise))
        white, degrees = whitener(sensor.noise).T, sensor.degrees

        def log_likelihood(states: Array) -> Array:
            squares = _squares(sensor.difference(sensor.apply(states), observed).dot(white))
            squares = np.fmin(squares, 1e300)
            if degrees is None:
                return -0.5 * squares
            return -0.5 * (degrees + len(white)) * np.log1p(squares / (degrees - 2.0))

        before = self._joint_moments(sensor)
        if degrees is None and self._leap(sensor, observed, before):
            return
        stages = self._temper(log_likelihood)
        # Errors of successive stages add up at worst. A function may bend the cloud, so for one
        # only the error of independent stages is put down to chance.
        chance = (math.sqrt(stages) if callable(sensor.model) else stages) / math.sqrt(self._count)
        self._settle(before, self._joint_moments(sensor), 8.0 * chance)

    def _set_weights(self, log_weights: Array) -> None:
        self._log_weights = log_weights - log_weights.max()
        self.weights = _normalize(log_weights)

    def _predicted(self, sensor: Sensor) -> Array:
        """Return each particle's noiseless observation, with angles on one side of the cut."""
        predicted = sensor.apply(self.particles)
        if not sensor.angles:
            return predicted
        centre: Array = sensor.apply(self.mean[None])[0]
        return centre + sensor.difference(predicted, centre)

    def _joint_moments(self, sensor: Sensor) -> tuple[Array, Array]:
        return moments(np.hstack((self.particles, self._predicted(sensor))), self.weights)

    def _match(self, mean: Array, covariance: Array) -> None:
        """Shift and stretch the cloud to have exactly these moments."""
        centre, scatter = moments(self.particles, self.weights)
        stretch = root(covariance).dot(whitener(scatter))
        self.particles = mean + (self.particles - centre).dot(stretch.T)
        self.mean, self.covariance = mean, covariance

    def _leap(self, sensor: Sensor, observed: Array, joint: tuple[Array, Array]) -> bool:
        """Take the Kalman step if the observation is where no particles are to be weighted."""
        size, (mean, covariance) = len(self.mean), joint
        white = whitener(covariance[size:, size:] + sensor.noise)
        z = white.dot(sensor.difference(observed, mean[size:]))
        if math.hypot(*z) < 2.5 + 0.5 * len(z):
            return False
        misses = sensor.difference(sensor.apply(self.particles), observed).dot(white.T)
        if np.count_nonzero(_squares(misses) < len(z)) > 0.01 * self._count:
            return False
        gain = covariance[:size, size:].dot(white.T)
        self._match(mean[:size] + gain.dot(z), covariance[:size, :size] - gain.dot(gain.T))
        return True

    def _temper(self, log_likelihood: Function) -> int:
        """Apply the likelihood in powers that each leave enough particles. Return their number.

        What is left after the last stage is dropped, which leaves the cloud too wide.
        """
        logs, power = log_likelihood(self.particles), 0.0
        for stage in range(1, _MAX_STAGES + 1):
            step = 1.0 - power
            if self._enough(step * logs):
                self._set_weights(self._log_weights + step * logs)
                return stage
            step = min(step, 4.0 / (logs.max() - np.median(logs) + 1e-300))
            for _ in range(3):
                if self._enough(step * logs):
                    break
                step *= 0.5
            power += step
            self._set_weights(self._log_weights + step * logs)
            logs = self._resample_and_move(log_likelihood, logs, power)
        return _MAX_STAGES

    def _enough(self, logs: Array) -> bool:
        weights = _normalize(self._log_weights + logs)
        return bool(weights.dot(weights) * self._count * _LEAST_EFFECTIVE_SHARE < 1.0)

    def _resample_and_move(self, log_likelihood: Function, logs: Array, power: float) -> Array:
        """Part the duplicates by a step that keeps the cloud's moments.

        The Metropolis test, with a normal stand-in for the prior, refuses steps that leave a
        curved likelihood such as a range's ring. Return the new log likelihoods.
        """
        centre, scatter = moments(self.particles, self.weights)
        chosen = systematic_resample(self.weights, self._rng.random())
        states, logs = self.particles[chosen], logs[chosen]
        blur = bandwidth(self._count, len(centre))
        here = (states - centre).dot(whitener(scatter).T)
        there = math.sqrt(1.0 - blur**2) * here + blur * self._rng.standard_normal(here.shape)
        moved = centre + there.dot(root(scatter).T)
        moved_logs, prior = log_likelihood(moved), whitener(self.covariance).T
        gain = power * (moved_logs - logs) + 0.5 * (
            _squares(there)
            - _squares(here)
            - _squares((moved - self.mean).dot(prior))
            + _squares((states - self.mean).dot(prior))
        )
        accepted = gain > -self._rng.standard_exponential(self._count)
        self.particles = np.where(accepted[:, None], moved, states)
        self._set_weights(np.zeros(self._count))
        return np.where(accepted, moved_logs, logs)

    def _settle(
        self, before: tuple[Array, Array], after: tuple[Array, Array], chance: float
    ) -> None:
        """Remove the sampling error from what the sensor does not see.

        In a normal cloud, the state changes only through its regression on the observed quantity.
        That answer is taken unless the particles differ from it by more than ``chance``,
        in standard deviations.
        """
        size = len(self.mean)
        white = whitener(before[1][size:, size:])
        slope = before[1][:size, size:].dot(white.T).dot(white)
        mean = before[0][:size] + slope.dot((after[0] - before[0])[size:])
        change = (after[1] - before[1])[size:, size:]
        covariance = before[1][:size, :size] + slope.dot(change).dot(slope.T)
        self.mean, self.covariance = after[0][:size], after[1][:size, :size]
        white = whitener(covariance)
        shift = white.dot(self.mean - mean)
        stretch = white.dot(self.covariance - covariance).dot(white.T)
        if max(np.abs(shift).max(), np.abs(stretch).max()) < chance:
            self._match(mean, covariance)
