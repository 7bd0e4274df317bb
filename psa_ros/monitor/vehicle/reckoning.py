"""Dead reckoning from the most trusted sources, with how unsure of its heading it has grown."""

import cmath
import math
from dataclasses import dataclass

from psa_ros.monitor.vehicle.track import Rank, Track

_STRIDE = 0.25
"""Seconds over which the path is taken to be straight."""
_GYRO, _WHEELS, _BLIND = (1e-5, 0.03**2, 0.004**2), (2e-4, 0.2**2, 0.008**2), (0.25, 0.0, 0.0)
"""The heading's variance gathered each second of motion and each radian turned, and that of
its steady drift in rad/s before anything is known of it."""
_DRIFT_TIME, _DRIFT_WANDER, _MOST_DRIFT = 15.0, 2e-9, 0.02
"""A drift counts as noise that lasts so many seconds. It changes so fast, up to so much."""


@dataclass(slots=True)
class Witnesses:
    """The sources that are trusted most just now. The vehicle keeps this current."""

    speed: Track | None = None
    sideways: Track | None = None
    turn: Track | None = None
    moved_at: float = -math.inf
    """The last stamp at which the robot was seen to move."""

    def reach(self, time: float) -> bool:
        """Whether their data has arrived up to a time."""
        speed, turn = self.speed, self.turn
        return (speed is None or speed.reaches(time)) and (turn is None or turn.reaches(time))


class Reckoner:
    """A path in a frame of its own. The sums only grow, so any two times can be compared."""

    def __init__(self, witnesses: Witnesses) -> None:
        self.witnesses = witnesses
        self.time = -math.inf
        self.position = self.velocity = 0j
        self.angle = self.path = self.turned = self.heading_variance = 0.0
        self.seeing_since = math.inf
        """The speed has been known from this time on."""
        self.drift = self._drift_variance = 0.0
        self._drift_of: tuple[Track | None, float] = None, 0.0
        self._read: dict[Track, tuple[float, float]] = {}

    def advance(self, time: float) -> None:
        """Go on to a time."""
        witnesses, start = self.witnesses, self.time
        speed = witnesses.speed
        if speed is None or start < speed.whole_since:
            self.seeing_since = time
        if start == -math.inf:
            self.time = time
            return
        strides = max(math.ceil((time - start) / _STRIDE), 1)
        for stride in range(1, strides + 1):
            self._stride(start + (time - start) * stride / strides)
        if speed:
            rate = (speed.at(time) - speed.at(time - _STRIDE)) / _STRIDE
            self.velocity = cmath.rect(rate, self.angle)

    def learn_drift(self, correction: float, variance: float, seconds: float) -> None:
        """Take the angle by which an absolute sensor has had to turn the path in so long."""
        self._drift_variance += _DRIFT_WANDER * seconds
        weight = self._drift_variance / (self._drift_variance + variance / seconds**2)
        drift = self.drift + weight * correction / seconds
        self.drift = min(max(drift, -_MOST_DRIFT), _MOST_DRIFT)
        self._drift_variance *= 1.0 - weight

    def _stride(self, time: float) -> None:
        witnesses, dt = self.witnesses, time - self.time
        source = witnesses.turn
        if source and self.time < source.whole_since:
            source = None
        step = complex(self._since(witnesses.speed, time), self._since(witnesses.sideways, time))
        moving = self.time - witnesses.moved_at < 1.0 or witnesses.speed is None
        each_second, each_radian, unknown_drift = (
            _BLIND if source is None else _GYRO if source.rank is Rank.GYRO else _WHEELS
        )
        if source and self._drift_of != (source, source.bias):
            self._drift_of = source, source.bias
            self.drift, self._drift_variance = 0.0, unknown_drift
        each_second += _DRIFT_TIME * self._drift_variance
        if source:
            each_second += 2.0 * source.noise**2 * source.period
        turn = (self._since(source, time) + self.drift * dt) * moving
        self.position += step * cmath.rect(1.0, self.angle + turn / 2.0)
        self.angle += turn
        self.path += abs(step)
        self.turned += abs(turn)
        self.heading_variance += each_second * abs(dt) * moving + each_radian * abs(turn)
        self.time = time

    def _since(self, track: Track | None, time: float) -> float:
        """Go on from the last reading, so that a guess past the newest sample is made good."""
        if track is None:
            return 0.0
        read_at, before = self._read.get(track, (None, 0.0))
        if read_at != self.time:
            before = track.at(self.time)
        reading = track.at(time)
        self._read[track] = time, reading
        return track.gain * (reading - before - track.bias * (time - self.time))
