"""Teaches the reckoner how its heading errs, from the course that a position sensor takes."""

import cmath

from psa_ros.monitor.vehicle.leg import Fix, PositionModel
from psa_ros.monitor.vehicle.reckoning import Reckoner

_LONGEST, _SHARPEST = 6.0, 0.5
"""A chord ends after so many seconds, or radians of turning."""
_USEFUL, _STALE = 0.3**2, 60.0
"""A chord counts below this variance of its direction, and for so many seconds."""


class Course:
    """Each chord gives the angle from the reckoned path to the measured. It should not change."""

    def __init__(self, model: PositionModel, reckoner: Reckoner) -> None:
        self._model, self._reckoner = model, reckoner
        self._start: Fix | None = None
        self._last: tuple[complex, float, float, float] | None = None
        self._moving = 0.0
        self._previous: Fix | None = None

    def follow(self, fix: Fix, healthy: bool) -> None:
        """Take the next fix. One that is not healthy breaks the chain of chords."""
        start, previous, self._previous = self._start, self._previous, fix
        if not healthy or start is None or previous is None or fix.time - previous.time > _STALE:
            self._start, self._last = fix, None
            return
        if fix.turned > previous.turned or fix.path > previous.path:
            self._moving += fix.time - previous.time
        if fix.time - start.time < _LONGEST and abs(fix.angle - start.angle) < _SHARPEST:
            return
        self._start = fix
        reckoned, moved = self._model.predict(start, fix), fix.position - start.position
        variance = self._model.aim_variance(start, fix)
        if variance > _USEFUL or not moved:
            return
        time, angle = self._moving - (fix.time - start.time) / 2.0, (fix.angle + start.angle) / 2.0
        last, self._last = self._last, (moved / reckoned, variance, time, angle)
        if last and 0.0 < time - last[2] < _STALE:
            correction = cmath.phase(moved / reckoned / last[0])
            self._reckoner.steering = self._reckoner.steering.learn(
                correction, variance + last[1], time - last[2], angle - last[3]
            )
