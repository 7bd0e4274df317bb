"""Dead reckoning from the most trusted sources, with how unsure of its heading it has grown."""

import cmath
import math
from dataclasses import dataclass

from psa_ros.monitor.vehicle.steering import BLIND, unlearned
from psa_ros.monitor.vehicle.track import Rank, Track

_STRIDE = 0.25
"""Seconds over which the path is taken to be straight."""
_SIDESLIP = 0.002
"""Tyres give in a curve, so a fast vehicle's course leaves its heading: radians for each m/s."""
_AGILE_SPEED = 8.0
"""Above so many m/s, grip limits how fast a vehicle can turn."""
_SWEEP_WAY = 10.0
"""Metres over which turns in one direction count as one."""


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
        self.angle = self.path = self.turned = self.heading_variance = self._sweep = 0.0
        self.swerve_variance = 0.0
        """Of the heading's variance, the part that came of turning."""
        self.scales = 1.0, 1.0
        """Learned factors on the two parts. They hold for the best source of turn alone."""
        self._best = Rank.ESTIMATOR
        self.seeing_since = math.inf
        """The speed has been known from this time on."""
        self.steering = BLIND
        self._steered_by: tuple[Track | None, float] = None, 0.0
        self._read: dict[Track, tuple[float, float]] = {}

    def forget_steering(self) -> None:
        """Learn anew how the source of turn errs."""
        self._steered_by = None, 0.0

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

    def _stride(self, time: float) -> None:
        witnesses, dt = self.witnesses, time - self.time
        source = witnesses.turn
        if source and self.time < source.whole_since:
            source = None
        step = complex(self._since(witnesses.speed, time), self._since(witnesses.sideways, time))
        moving = self.time - witnesses.moved_at < 1.0 or witnesses.speed is None
        if source and self._steered_by != (source, source.bias):
            self._steered_by, self.steering = (source, source.bias), unlearned(source)
        steering = self.steering if source else BLIND
        turn = (self._since(source, time) * (1.0 + steering.gain) + steering.drift * dt) * moving
        self.position += step * cmath.rect(1.0, self.angle + turn / 2.0)
        self.angle += turn
        self.path += abs(step)
        self.turned += abs(turn)
        self._sweep = self._sweep * math.exp(-abs(step) / _SWEEP_WAY) + turn
        beyond_noise = max(abs(turn) - (source.noise * abs(dt) if source else 0.0), 0.0)
        in_time, in_turns = steering.noise(abs(dt) * moving, beyond_noise, abs(self._sweep))
        in_turns += (_SIDESLIP * abs(self.velocity)) ** 2 * beyond_noise
        if source:
            self._best = min(self._best, source.rank)
            steer, swerve = self.scales if source.rank is self._best else (1.0, 1.0)
            measured = 2.0 * source.noise**2 * source.period * abs(dt) * moving
            in_time, in_turns = in_time * steer + measured * max(steer, 1.0), in_turns * swerve
        else:
            in_time /= max(abs(self.velocity) / _AGILE_SPEED, 1.0) ** 2
        self.heading_variance += in_time + in_turns
        self.swerve_variance += in_turns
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
