"""One channel against its track: predict, test, and update only with what is not suspect."""

import math
from collections import deque
from collections.abc import Mapping

import numpy as np
from scipy.special import ndtr, stdtrit

from psa_ros.monitor.assessor import Finding
from psa_ros.monitor.measurement import Measurement
from psa_ros.monitor.report import Cause, Scores
from psa_ros.monitor.scoring import make_scores
from psa_ros.monitor.state_space.alarm import Alarm
from psa_ros.monitor.state_space.diagnosis import diagnose
from psa_ros.monitor.state_space.noise import Noise
from psa_ros.monitor.state_space.tracks import Track
from psa_ros.proficiency.checks import Array
from psa_ros.proficiency.prediction import Prediction

_DEGREES = 4.0
"""The tails of noise that is learned. Real sensors have outliers."""
_WARM_UP, _LEAST_LEARNED = 12, 100
_OUTLIER, _STILL_OUTLIER = 3.1, 2.5
"""The z from which a sample is withheld, and from which those that follow it are."""
_GROSS, _GROSS_WITH_TOLERANCE = 20.0, 8.0
"""Innovations, in standard deviations, that need no test."""
_HOLD = 5.0
"""Seconds after which a lone channel's new level is believed, as nothing can say otherwise."""


class Witness:
    """Some axes of a channel. ``tolerances`` are in their units, and 0 where there is none."""

    def __init__(
        self,
        channel: str,
        track: Track,
        variances: Mapping[str, float | None],
        tolerances: list[float],
        alarms_per_second: float,
        learning_time: float,
    ) -> None:
        self.channel, self.track, self.axes = channel, track, tuple(variances)
        self.states = [track.states(channel, axis) for axis in self.axes]
        self.peers: list[Witness] = []
        """Other sensors that see some of the same states."""
        self._tolerances, self._to_learn = tolerances, learning_time
        self._noises = [
            Noise(known, (0.02 * size) ** 2 + 1e-30, quantised=axis == "value", angle=axis == "yaw")
            for (axis, known), size in zip(variances.items(), tolerances, strict=True)
        ]
        exact = all(variances.values())
        self._degrees = None if exact else _DEGREES
        self.learning = not exact
        self._alarm = Alarm(len(self.axes), alarms_per_second, exact=exact)
        self._innovations: deque[list[float]] = deque(maxlen=256)
        self._count = 0
        self.restart()

    def restart(self) -> None:
        """Forget the past, but not the noise."""
        self._finding: Finding | None = None
        self._newest: tuple[Prediction, Array, list[float]] | None = None
        self.stamp = self.accepted = -math.inf
        self.gap = 0.0
        self._outliers = self._gross = 0
        self._abrupt = False
        self._innovations.clear()
        self._alarm.restart()
        for noise in self._noises:
            noise.restart()

    def is_current(self, now: float) -> bool:
        """Whether the channel has spoken lately."""
        return now - self.stamp < max(1.0, 3.0 * self.gap)

    @property
    def finding(self) -> Finding | None:
        """The fault that stands now."""
        if self._finding is None and not self.learning and all(n.frozen for n in self._noises):
            return Finding(Cause.FROZEN, "repeats one value, which it never did before")
        return self._finding

    def observe(self, measurement: Measurement, *, alone: bool, may_update: bool) -> None:
        """Score an observation. It is ``alone`` if no healthy sensor supports the track."""
        stamp, track = measurement.stamp, self.track
        values = [measurement.values[axis] for axis in self.axes]
        variances = [
            noise.variance(value, measurement.variances.get(axis, 0.0))
            for noise, value, axis in zip(self._noises, values, self.axes, strict=True)
        ]
        observed = np.array(values)
        covariance = np.array([variances]) if len(values) == 1 else np.diag(variances)
        prediction = track.expect(self.channel, self.axes, stamp, covariance, self._degrees)
        if self.stamp > -math.inf:
            elapsed = min(stamp - self.stamp, max(5.0, 3.0 * self.gap))
            self.gap += (elapsed - self.gap) * (0.1 if self.gap else 1.0)
            self._to_learn -= elapsed
        self.stamp = stamp
        if alone and track.needs_seat(self.channel):
            if may_update:
                track.reseat(observed)
                self.accepted = stamp
            return

        difference = prediction.innovation(observed)
        innovation = difference.tolist()
        spreads = [math.sqrt(abs(v)) or 1e-100 for v in prediction.covariance.diagonal().tolist()]
        self._newest = prediction, covariance, spreads
        self._count += 1
        self._test(prediction.standardize_innovation(difference), innovation, spreads)

        trusted = not self._outliers and self._finding is None
        if may_update and not self._outliers and (alone or trusted):
            track.update(observed)
            self.accepted = stamp
        elif may_update and alone and self._held_long_enough():
            track.reseat(observed)
            self.accepted, self._outliers = stamp, 0
        else:
            track.withhold(observed)
        # Nothing can tell a lone channel's fault from its nature before that nature is learned.
        learn = self.learning and (trusted or alone)
        for axis, noise in enumerate(self._noises):
            noise.watch(values[axis], variances[axis], learn=learn, trusted=trusted or learn)
            if learn and self._count > 3 and self._outliers < 2:
                normalized = innovation[axis] / spreads[axis]
                noise.learn(normalized * normalized, variances[axis], alone=alone)
        if self.learning and self._to_learn <= 0.0 and self._count >= _LEAST_LEARNED:
            self.learning = False
            if self._finding is None:
                self._alarm.restart()

    def _held_long_enough(self) -> bool:
        if self.learning:
            return self._outliers > 1
        return self._outliers >= 8 and self.stamp - self.accepted > _HOLD

    def _test(self, z: Array, innovation: list[float], spreads: list[float]) -> None:
        """Bring the run of outliers and the finding up to date."""
        rejected = self._alarm.update(self.stamp, z)
        before = self._innovations[-1] if self._innovations else [0.0] * len(innovation)
        self._innovations.append(innovation)
        gross = matters = urgent = abrupt = False
        for error, earlier, spread, tolerance in zip(
            innovation, before, spreads, self._tolerances, strict=True
        ):
            size = abs(error)
            matters |= size > 0.5 * tolerance
            abrupt |= abs(error - earlier) > 0.6 * size > 2.0 * spread
            if tolerance:
                urgent |= size > max(tolerance, _GROSS_WITH_TOLERANCE * spread)
            else:
                gross |= size > _GROSS * spread
        if self.learning and self._count <= _WARM_UP:
            return
        # With no tolerance to go by, a single spike is taken for the noise's tail.
        self._gross = self._gross + 1 if gross else 0
        urgent |= self._gross > 1
        limit = _STILL_OUTLIER if self._outliers else _OUTLIER
        if self.learning or self._degrees is None:
            limit = math.inf if self.learning else 4.5
        if urgent or gross or (matters and max(map(abs, z.tolist())) > limit):
            self._abrupt = self._abrupt if self._outliers else abrupt
            self._outliers += 1
        else:
            self._outliers = 0
        if urgent or (rejected and matters and not self.learning):
            self._alarm.sound(gross=urgent)
            self._finding = diagnose(
                self.axes,
                np.array(self._innovations),
                self._alarm.result,
                spreads,
                self._tolerances,
                jump=self._outliers if self._abrupt else 0,
                gross=urgent,
                rough=any(noise.rough for noise in self._noises),
                compared=any(peer.is_current(self.stamp) for peer in self.peers),
            )
        elif not self._alarm.standing:
            self._finding = None

    def scores(self) -> Scores | None:
        """Return the scores of the newest observation, or None if they were asked for before."""
        if self._newest is None:
            return None
        (prediction, noise, spreads), self._newest = self._newest, None
        result, least = self._alarm.result, self._alarm.detectable
        return make_scores(
            prediction,
            noise,
            self.axes,
            self._innovations[-1],
            result.kl_divergence,
            result.p_value,
            result.alarm_ratio,
            [
                self._detectable(least, spread, tolerance)
                for spread, tolerance in zip(spreads, self._tolerances, strict=True)
            ],
            self._degrees,
        )

    def _detectable(self, z: float, spread: float, tolerance: float) -> float:
        """Return the least sudden offset that is found, in the axis's unit."""
        gross = max(tolerance, _GROSS_WITH_TOLERANCE * spread) if tolerance else _GROSS * spread
        if self.learning:
            return gross
        if self._degrees is None:
            # A lone channel's track follows any offset that is not withheld.
            deviations = z if self.peers else max(z, 6.0)
        else:
            z = z if self.peers else max(z, _OUTLIER + 0.4)
            deviations = -stdtrit(_DEGREES, ndtr(-z)) * math.sqrt(1.0 - 2.0 / _DEGREES)
        return min(gross, max(0.5 * tolerance, float(deviations) * spread))
