"""The filter of the vehicle's velocity, which gives wheels and gyros their proficiency."""

import math
from collections.abc import Sequence

import numpy as np

from psa_ros.filters import Sensor, Transition
from psa_ros.modelfit import FitTest
from psa_ros.monitor.report import Scores
from psa_ros.monitor.scoring import make_scores
from psa_ros.monitor.vehicle.check import Check
from psa_ros.monitor.vehicle.context import Context
from psa_ros.monitor.vehicle.motion import Motion
from psa_ros.monitor.vehicle.rates import STEP

AXES = ("vx", "vy", "yaw_rate")
_ACCELERATION = np.diag([0.5**2, 0.5**2, 0.3**2])
"""The density of white acceleration, so that more sensors do not change the process noise."""
_IDENTITY = np.eye(3)
_LEAST_NOISE = 0.002**2
BLIND = 1e6
"""The smallest detectable fault on an axis that nothing checks."""


class VelocityFilter:
    """Scores each channel's mean velocity since its last score, then updates with it."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._filter = context.make_filter(np.zeros(3), _IDENTITY)
        self._picks: dict[tuple[str, ...], np.typing.NDArray[np.float64]] = {}
        self._tests: dict[tuple[str, int], FitTest] = {}
        self.restart()

    def restart(self) -> None:
        """Know nothing of the velocity."""
        self._filter.reset(np.zeros(3), 100.0 * _IDENTITY)
        self._time = -math.inf
        self._scored: dict[str, float] = {}

    def score(self, motion: Motion, checks: Sequence[Check], trusted: bool) -> Scores | None:
        """Return new scores if they are due. The fit is that of the worst of the ``checks``."""
        tracks = [motion.tracks[axis] for axis in AXES if axis in motion.tracks]
        if not tracks:
            return None
        time = tracks[0].newest
        start = self._scored.setdefault(motion.channel, time)
        if not time - start >= 0.9 * STEP:
            return None
        self._scored[motion.channel] = time
        if any(start < track.whole_since for track in tracks):
            return None
        if time > self._time:
            elapsed = min(time - self._time, 100.0)
            self._filter.predict(Transition(_IDENTITY, elapsed * _ACCELERATION))
            self._time = time

        axes, span = tuple(track.axis for track in tracks), time - start
        if axes not in self._picks:
            self._picks[axes] = _IDENTITY[[AXES.index(axis) for axis in axes]]
        noises = [
            (motion.variances.get(t.axis, 0.0) + motion.noise.get(t.axis, 0.1) ** 2)
            * min(t.period / span, 1.0)
            + _LEAST_NOISE
            for t in tracks
        ]
        sensor = Sensor(self._picks[axes], np.diag(noises))
        prediction = self._filter.expect(sensor)
        observed = np.array([track.corrected(start, time) / span for track in tracks])
        innovation = observed - prediction.mean
        if trusted:
            self._filter.update(sensor, observed)
        if checks:
            worst = max(checks, key=lambda check: check.ratio)
            fit = max(check.kl_divergence for check in checks), worst.p_value, worst.ratio
        else:
            z = prediction.standardize_innovation(innovation)
            fit = self._test(motion.channel, len(axes)).update(z).kl_divergence, 1.0, 0.0
        smallest = [min([BLIND, *(c.detectable.get(a, BLIND) for c in checks)]) for a in axes]
        return make_scores(prediction, sensor.noise, axes, innovation.tolist(), *fit, smallest)

    def _test(self, channel: str, dim: int) -> FitTest:
        if (channel, dim) not in self._tests:
            self._tests[channel, dim] = FitTest(dim, self._context.alarms_per_second)
        return self._tests[channel, dim]
