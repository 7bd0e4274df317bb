"""What a sensor says of one quantity, summed over time: a distance or an angle."""

import math
from bisect import bisect_left
from enum import IntEnum

MEMORY = 30.0
"""Seconds for which a track can be read back."""
_LATEST = 0.6
"""Seconds by which a sample may be older than its stamp; a longer gap is an outage."""


class Rank(IntEnum):
    """How far a source is trusted as a witness, best first."""

    GYRO = 0
    ODOMETRY = 1
    POSE = 2
    ESTIMATOR = 3


class Pace:
    """The rhythm of a channel's stamps.

    Many nodes stamp a result when it is ready, not when it was measured. A gap in their rhythm
    then means a sample that is older than its stamp, and so are the next few.
    """

    def __init__(self) -> None:
        self.newest = -math.inf
        self.period = 0.0
        self.lateness = 0.0

    def tick(self, stamp: float) -> float:
        """Note a stamp, and return the time since the last."""
        step, self.newest = stamp - self.newest, stamp
        if self.period:
            late = abs(step - self.period) - 0.1 * self.period
            self.lateness = max(min(late, _LATEST), 0.7 * self.lateness)
            self.period *= 1.05 if step > 1.02 * self.period else 0.9 + 0.1 * step / self.period
        elif step < math.inf:
            self.period = step
        return step


class Track(Pace):
    """The integral of ``axis``, so that sensors of any rate compare over any stretch of time."""

    def __init__(self, channel: str, axis: str, rank: Rank) -> None:
        self.channel, self.axis, self.rank = channel, axis, rank
        self.gain, self.bias = 1.0, 0.0
        """The true rate is gain * (rate - bias), as far as is known."""
        self.noise = 0.0
        """The deviation of one sample of the rate, as the last second shows it."""
        self.restart()

    def restart(self) -> None:
        """Forget the samples."""
        super().__init__()
        self.rate = 0.0
        self.whole_since = math.inf
        """No sample is missing from this stamp on."""
        self.roughness, self.samples = 0.0, 0
        """The sum of the rate's absolute second differences, and their number."""
        self._change = self._angle = 0.0
        self._stamps: list[float] = []
        self._sums: list[float] = []

    def add_rate(self, stamp: float, rate: float) -> None:
        """Take a velocity."""
        step = self.tick(stamp)
        change = rate - self.rate
        self.roughness += abs(change - self._change)
        self.samples += 1
        self._append(stamp, step, (rate - 0.5 * change) * step)
        self.rate, self._change = rate, change

    def add_angle(self, stamp: float, angle: float) -> None:
        """Take a heading."""
        turn, self._angle = math.remainder(angle - self._angle, math.tau), angle
        self.add_step(stamp, turn)

    def add_step(self, stamp: float, increment: float) -> None:
        """Take what was gained since the last sample."""
        step = self.tick(stamp)
        self.rate = increment / step if step else self.rate
        self._append(stamp, step, increment)

    def _append(self, stamp: float, step: float, increment: float) -> None:
        stamps, sums = self._stamps, self._sums
        if step > 1.0 and step > 3.5 * self.period:
            self.whole_since, increment = stamp, 0.0
        stamps.append(stamp)
        sums.append(sums[-1] + increment if sums else 0.0)
        if stamp - stamps[0] > 1.5 * MEMORY:
            stale = bisect_left(stamps, stamp - MEMORY)
            del stamps[:stale], sums[:stale]

    def at(self, time: float) -> float:
        """Return the integral at a time. Past the newest sample, the last rate goes on."""
        stamps, sums = self._stamps, self._sums
        if time >= self.newest:
            return sums[-1] + self.rate * (time - self.newest)
        index = bisect_left(stamps, time)
        if not index:
            return sums[0]
        share = (stamps[index] - time) / (stamps[index] - stamps[index - 1])
        return sums[index] - share * (sums[index] - sums[index - 1])

    def corrected(self, start: float, end: float) -> float:
        """Return the true distance or angle between two times, as far as is known."""
        return self.gain * (self.at(end) - self.at(start) - self.bias * (end - start))

    def reaches(self, time: float) -> bool:
        """Whether the track can be read at a time without guessing far ahead."""
        return time - self.newest < 0.1 + 1.2 * self.period
