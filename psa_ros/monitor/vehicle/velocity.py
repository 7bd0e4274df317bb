"""The filter of the vehicle's velocity, which gives wheels and gyros their proficiency."""

import math
from collections.abc import Sequence
from functools import cache
from operator import attrgetter

import numpy as np

from psa_ros.filters import Sensor, Transition
from psa_ros.modelfit import FitTest
from psa_ros.monitor.report import Scores
from psa_ros.monitor.scoring import make_scores
from psa_ros.monitor.vehicle.check import Check
from psa_ros.monitor.vehicle.context import Context
from psa_ros.monitor.vehicle.motion import Motion
from psa_ros.proficiency.checks import Array

AXES = ("vx", "vy", "yaw_rate")
_ACCELERATION = np.diag([0.5**2, 0.5**2, 0.3**2])
"""The density of white acceleration, so that more sensors do not change the process noise."""
_IDENTITY = np.eye(3)
_LEAST_NOISE = 0.002**2
BLIND = 1e6
"""The smallest detectable fault on an axis that nothing checks."""


class VelocityFilter:
    """Each round predicts once, scores every channel's mean velocity, and updates once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._filter = context.make_filter(np.zeros(3), _IDENTITY)
        self._tests: dict[tuple[str, int], FitTest] = {}
        self.restart()

    def restart(self) -> None:
        """Know nothing of the velocity."""
        self._filter.reset(np.zeros(3), 100.0 * _IDENTITY)
        self._time = -math.inf
        self._scored: dict[str, float] = {}
        self._sums: dict[str, tuple[float, float]] = {}

    def begin(self, now: float) -> None:
        """Update with what the last round trusted, pooled by precision, and predict to now."""
        if sums := self._sums:
            noise = np.diag([1.0 / weight for weight, _ in sums.values()])
            pooled = np.array([total / weight for weight, total in sums.values()])
            self._filter.update(Sensor(_pick(tuple(sums)), noise), pooled)
            self._sums = {}
        if now > self._time and self._scored:
            self._filter.predict(
                Transition(_IDENTITY, min(now - self._time, 100.0) * _ACCELERATION)
            )
            self._time = now

    def score(self, motion: Motion, checks: Sequence[Check], trusted: bool) -> Scores | None:
        """Return scores if there is new data. The fit is that of the worst of the ``checks``."""
        tracks = [motion.tracks[axis] for axis in AXES if axis in motion.tracks]
        if not tracks:
            return None
        time = tracks[0].newest
        start, self._scored[motion.channel] = self._scored.get(motion.channel, time), time
        if not time > start >= max(track.whole_since for track in tracks):
            return None
        axes, span = tuple([track.axis for track in tracks]), time - start
        observed = [track.corrected(start, time) / span for track in tracks]
        noises = [
            (motion.variances.get(t.axis, 0.0) + motion.noise.get(t.axis, 0.1) ** 2)
            * min(t.period / span, 1.0)
            + _LEAST_NOISE
            for t in tracks
        ]
        for axis, value, noise in zip(axes, observed, noises, strict=True) if trusted else ():
            weight, total = self._sums.get(axis, (0.0, 0.0))
            self._sums[axis] = weight + 1.0 / noise, total + value / noise
        sensor = Sensor(_pick(axes), np.diag(noises))
        prediction = self._filter.expect(sensor)
        innovation = observed - prediction.mean
        if checks:
            worst = max(checks, key=attrgetter("ratio"))
            fit = max([check.kl_divergence for check in checks]), worst.p_value, worst.ratio
        else:
            z = prediction.standardize_innovation(innovation)
            fit = self._test(motion.channel, len(axes)).update(z).kl_divergence, 1.0, 0.0
        smallest = [min([c.detectable.get(a, BLIND) for c in checks], default=BLIND) for a in axes]
        return make_scores(prediction, sensor.noise, axes, innovation.tolist(), *fit, smallest)

    def _test(self, channel: str, dim: int) -> FitTest:
        if (channel, dim) not in self._tests:
            self._tests[channel, dim] = FitTest(dim, self._context.alarms_per_second)
        return self._tests[channel, dim]


@cache
def _pick(axes: tuple[str, ...]) -> Array:
    return _IDENTITY[[AXES.index(axis) for axis in axes]]
