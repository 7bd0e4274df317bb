"""State-space models. Process noise is continuous-time, so adding a sensor does not change it."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.linalg import expm

from psa_ros.filters.base import Sensor, Transition
from psa_ros.proficiency.checks import Array


class Model:
    """What the monitor needs to know of a system. Subclass it for a model of your own."""

    mean: Array
    covariance: Array
    """With ``mean``, the belief about the state at the first observation."""
    diffuse: bool = False
    """Whether ``mean`` says nothing, so that the first observation may be anywhere."""
    period: float = 0.0
    """Above 0 for a model that moves in whole steps of this many seconds."""

    def transition(self, dt: float) -> Transition:
        """Return the step over ``dt`` > 0 seconds."""
        raise NotImplementedError

    def observes(self, channel: str) -> Mapping[str, float | None]:
        """Return the axes of a channel that are predicted, with the noise variance where known."""
        raise NotImplementedError

    def sensor(self, channel: str, axes: tuple[str, ...], noise: Array) -> Sensor:
        """Return the sensor of some of those axes, in that order and with that noise."""
        raise NotImplementedError


class Linear(Model):
    """dx/dt = A x + white noise of density Q, or with a ``period``, x' = A x + N(0, Q).

    ``outputs`` names each row of the observation matrix: ``axis`` on any channel, or
    ``channel.axis``. ``variances`` has the noise of each row, or 0 where it is unknown.
    """

    def __init__(
        self,
        dynamics: Array,
        process_noise: Array,
        observation: Array,
        outputs: Sequence[str],
        *,
        mean: Array | None = None,
        covariance: Array | None = None,
        variances: Sequence[float] = (),
        period: float = 0.0,
    ) -> None:
        size = len(dynamics)
        self.dynamics, self.process_noise, self.period = dynamics, process_noise, period
        self.diffuse = mean is None
        self.mean = np.zeros(size) if mean is None else mean
        self.covariance = 1e6 * np.eye(size) if covariance is None else covariance
        self._rows = dict(zip(outputs, observation, strict=True))
        self._variances = dict(zip(outputs, variances, strict=False))
        self._matrices: dict[tuple[str, tuple[str, ...]], Array] = {}

    def transition(self, dt: float) -> Transition:
        if self.period:
            return _repeat(self.dynamics, self.process_noise, round(dt / self.period))
        # Van Loan's exponential holds exp(-A dt) too, which overflows unless the step is short.
        size = len(self.dynamics)
        steps = max(1, math.ceil(dt * np.abs(self.dynamics).sum()))
        block = np.zeros((2 * size, 2 * size))
        block[:size, :size], block[size:, size:] = -self.dynamics, self.dynamics.T
        strength = np.abs(self.process_noise).max() or 1.0
        block[:size, size:] = self.process_noise / strength
        power = expm(block * (dt / steps))
        step = power[size:, size:].T
        return _repeat(step, step.dot(power[:size, size:]) * strength, steps)

    def observes(self, channel: str) -> Mapping[str, float | None]:
        names = [name for name in self._rows if name.rpartition(".")[0] in ("", channel)]
        axes = [name.rpartition(".")[2] for name in names]
        return {axis: self._variances.get(self._output(channel, axis)) or None for axis in axes}

    def sensor(self, channel: str, axes: tuple[str, ...], noise: Array) -> Sensor:
        matrix = self._matrices.get((channel, axes))
        if matrix is None:
            rows = [self._rows[self._output(channel, axis)] for axis in axes]
            matrix = self._matrices[channel, axes] = np.array(rows)
        return Sensor(matrix, noise, angles=(axes.index("yaw"),) if "yaw" in axes else ())

    def _output(self, channel: str, axis: str) -> str:
        return f"{channel}.{axis}" if f"{channel}.{axis}" in self._rows else axis


def _repeat(step: Array, noise: Array, times: int) -> Transition:
    """Return a step taken one or more times, by doubling."""
    if times <= 1:
        return Transition(step, noise)
    half = _repeat(step, noise, times // 2)
    matrix = np.asarray(half.model)
    total, gathered = matrix.dot(matrix), matrix.dot(half.noise).dot(matrix.T) + half.noise
    if times % 2:
        total, gathered = step.dot(total), step.dot(gathered).dot(step.T) + noise
    return Transition(total, gathered)


class RandomWalk(Linear):
    """Axes that wander independently, each gaining its ``densities`` entry of variance a second."""

    def __init__(self, densities: Mapping[str, float], variance: float = 0.0) -> None:
        size = len(densities)
        self._identity = np.eye(size)
        super().__init__(
            np.zeros((size, size)),
            np.diag(list(densities.values())),
            self._identity,
            list(densities),
            variances=[variance] * size,
        )

    def transition(self, dt: float) -> Transition:
        return Transition(self._identity, self.process_noise * dt)


class ConstantVelocity(Linear):
    """A body in space, with state x, y, z, yaw and the rates of x, y and z, all in one frame.

    Its velocity changes by about ``acceleration`` m/s in a second, and its yaw by ``turning`` rad.
    """

    def __init__(self, acceleration: float, turning: float) -> None:
        dynamics = np.diag([1.0] * 3, 4)
        density = np.diag([0.0] * 3 + [turning**2] + [acceleration**2] * 3)
        start = np.diag([1e4] * 3 + [0.5] + [400.0] * 3)
        super().__init__(dynamics, density, np.eye(4, 7), ("x", "y", "z", "yaw"), covariance=start)
        coupled = dynamics.dot(density)
        self._identity = np.eye(7)
        self._square, self._cube = (coupled + coupled.T) / 2.0, coupled.dot(dynamics.T) / 3.0

    def transition(self, dt: float) -> Transition:
        noise = ((self._cube * dt + self._square) * dt + self.process_noise) * dt
        return Transition(self._identity + self.dynamics * dt, noise)
