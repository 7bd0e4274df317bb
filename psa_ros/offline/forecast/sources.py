"""Simulated sensors that give observations and not messages: lasers, fields and whole models."""

import math
from dataclasses import dataclass
from random import Random

import numpy as np

from psa_ros.errors import UserError
from psa_ros.filters.models import Model
from psa_ros.monitor.measurement import Measurement
from psa_ros.monitor.scan.observation import Scan
from psa_ros.proficiency.checks import Array
from psa_ros.sim.laser import Laser
from psa_ros.sim.robot import Truth
from psa_ros.sim.sensors import Sampler, Sensor

_MODEL_STEP = 0.01
"""Seconds between the drawn states of a model in continuous time."""
_LARGEST = 1e12
"""Beyond this a float is too coarse to hold a sensor's noise."""


@dataclass(frozen=True, kw_only=True)
class Scanner(Sensor):
    """A laser at the centre of the base."""

    laser: Laser
    noise: float
    rate: float = 5.0

    def start(self, random: Random) -> Sampler:
        """Return the sampler."""
        rng = np.random.default_rng(random.getrandbits(64))

        def sample(truth: Truth, stamp: float) -> Scan:
            ranges = self.laser.ranges((truth.x, truth.y, truth.yaw), rng)
            ranges += rng.normal(0.0, self.noise, len(ranges))
            return Scan(stamp, stamp, ranges, self.laser.bearings)

        return sample


@dataclass(frozen=True, kw_only=True)
class Level(Sensor):
    """A numeric field: a constant in Gaussian noise."""

    noise: float
    rate: float = 10.0

    def start(self, random: Random) -> Sampler:
        """Return the sampler."""
        return lambda truth, stamp: Measurement(stamp, {"value": random.gauss(0.0, self.noise)})


class History:
    """One path of a model's state from its mean, which all of its channels observe."""

    def __init__(self, model: Model, seed: int) -> None:
        self.model, self._period = model, model.period or _MODEL_STEP
        self._step, self._rng = model.transition(self._period), np.random.default_rng(seed)
        values, vectors = np.linalg.eigh(self._step.noise)
        self._root = vectors * np.sqrt(np.abs(values))
        self._states = [model.mean[None]]

    def at(self, time: float) -> Array:
        """Return the state, as one row."""
        index, states = int(time / self._period), self._states
        while len(states) <= index:
            shock = self._root @ self._rng.standard_normal(len(self._root))
            states.append(self._step.apply(states[-1]) + shock)
            if not np.abs(states[-1]).max() < _LARGEST:
                raise UserError(f"filter.model: its state runs away within {time:.0f} s")
        return states[index]


@dataclass(frozen=True, kw_only=True)
class Output(Sensor):
    """A channel of a `linear` or `custom` model. ``noise`` is for axes where that gives none."""

    model: Model
    noise: float
    history: History | None = None
    jitter: float = 0.0

    def start(self, random: Random) -> Sampler:
        """Return the sampler."""
        variances, history = self.model.observes(self.name), self.history
        assert history is not None
        sensor = self.model.sensor(self.name, tuple(variances), np.eye(len(variances)))
        noises = [math.sqrt(known) if known else self.noise for known in variances.values()]

        def sample(truth: Truth, stamp: float) -> Measurement:
            exact = sensor.apply(history.at(truth.time))[0].tolist()
            return Measurement(
                stamp, dict(zip(variances, map(random.gauss, exact, noises), strict=True))
            )

        return sample
