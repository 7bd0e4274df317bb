"""A position that repeats itself: no news at first, and frozen once the robot has moved on."""

import math

from psa_ros.monitor.report import Cause
from psa_ros.monitor.vehicle.check import Alarm
from psa_ros.monitor.vehicle.position import PositionCheck

_REPEAT_TIME = 1.0
"""Seconds for which some drivers send each fix again."""
_HABIT_TIME = 30.0
"""Seconds of motion in which such a habit shows, calibrated or not."""
_SURELY_MOVED = 0.15
_RELEASE_TIME = 5.0
"""Seconds after a start for which some receivers still hold the place at which they stood."""


class FreezeCheck:
    """Learns which holds are this sensor's habit, from those that ended by themselves."""

    def __init__(self, check: PositionCheck) -> None:
        self._check = check
        self._resends = self._parks = self._roams = False
        self._finest = math.inf
        """The smallest change that it has shown. Its values are no coarser than that."""
        self.restart()

    def restart(self) -> None:
        """Forget the hold, but not the habits."""
        self.alarm: Alarm | None = None
        self._since = -math.inf
        self._in_motion = self._at_rest = False

    def holds(self, stamp: float, position: complex) -> bool:
        """Return whether a fix only repeats the last one, though the robot has moved."""
        check = self._check
        if not check.fixes or position != check.fixes[-1].position:
            lasted = stamp - self._since
            if check.fixes:
                self._finest = min(self._finest, abs(position - check.fixes[-1].position))
            self._resends |= self._in_motion and lasted < _REPEAT_TIME
            self._parks |= self._at_rest and lasted < _RELEASE_TIME
            self._roams |= (
                not self._at_rest and stamp - check.reckoner.witnesses.moved_at > _RELEASE_TIME
            )
            self.restart()
            self._since = stamp
            return False
        last = check.fixes[-1]
        now = check.reckon(stamp, position, 0.0, 0.0)
        if now.path == last.path:
            self._since, self._at_rest = stamp, True
            return False
        self._in_motion = True
        patience = _REPEAT_TIME * (self._resends or check.model.motion_time < _HABIT_TIME)
        if self._at_rest and (self._parks or not self._roams):
            patience = _RELEASE_TIME
        way = min(check.detectable.get("x", 9.0), 1.0, 3.0 * self._finest + _SURELY_MOVED)
        lasted = stamp - self._since
        if not self.alarm and abs(now.reckoned - last.reckoned) > way and lasted >= patience:
            self.alarm = Alarm(Cause.FROZEN, (check.channel,), self._since, culprit=check.channel)
            self.alarm.needs_motion = True
            check.model.forget(self._since)
        if self.alarm:
            self.alarm.severe = lasted > _REPEAT_TIME
        return True
