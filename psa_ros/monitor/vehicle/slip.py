"""Wheels against an accelerometer: a change of speed that the body did not feel."""

import math
from collections import deque
from collections.abc import Iterable
from itertools import accumulate

from psa_ros.monitor.report import Cause
from psa_ros.monitor.vehicle.check import Alarm, fault_size
from psa_ros.monitor.vehicle.locator import Locator
from psa_ros.monitor.vehicle.track import Track

_STEP = 0.1
_BEFORE, _AFTER = 7, 4
"""Steps around a change in which the body may feel it, as either sensor may lag."""
_LEAST, _SUDDEN = 0.15, 5.0
"""A slip is at least so many m/s, and so many times the usual change."""
_SHAKING = 1.0
"""The m/s that rough ground puts into an accelerometer, for each m/s² between its steps."""
_RECENT = 8.0
"""Seconds of positions that can show a slip to be over."""
_LONGEST = 20.0
"""Seconds after which a slip that nothing has confirmed is let go."""


class SlipCheck:
    """Finds the moment at which wheels break loose. Gravity hides anything slower."""

    def __init__(self, speed: Track, force: Track) -> None:
        self.speed, self.force = speed, force
        self._sound = True
        self.restart()

    def restart(self) -> None:
        """Forget the past."""
        self.alarm: Alarm | None = None
        self._time = -math.inf
        self._steps: deque[tuple[float, float, float]] = deque(maxlen=_BEFORE + _AFTER + 3)
        self._usual, self._shaking = 0.1**2, 0.0
        self._slip = self._share = 0.0

    def advance(self, armed: bool, locators: Iterable[Locator]) -> None:
        """Compare the two as far as both have come. Until ``armed``, only try the witness."""
        speed, force, steps = self.speed, self.force, self._steps
        time = min(speed.newest, force.newest)
        dt = time - self._time
        if dt < 0.9 * _STEP:
            return
        start, self._time = self._time, time
        if start < max(speed.whole_since, force.whole_since) or dt > 4.0 * _STEP:
            steps.clear()
            return
        driven, pushed = speed.at(time) - speed.at(start), force.at(time) - force.at(start)
        steps.append((time, driven / dt, pushed / dt))
        if self.alarm and self._has_ended(self.alarm, time, locators):
            self.alarm = None
        if len(steps) == steps.maxlen:
            self._judge(armed)

    def _judge(self, armed: bool) -> None:
        steps = self._steps
        (onset, before, _), (end, after, _) = steps[-_AFTER - 3], steps[-_AFTER - 1]
        change = after - before
        sudden = abs(change) > max(_LEAST + 0.05 * abs(before), _SUDDEN * math.sqrt(self._usual))
        earlier = steps[-_AFTER - 3][1] - steps[-_AFTER - 5][1]
        self._usual += 0.05 * (min(earlier * earlier, 9.0 * self._usual + 1e-4) - self._usual)
        self._shaking += 0.05 * (
            min(abs(steps[1][2] - steps[0][2]), 2.0 * self._shaking + 0.02) - self._shaking
        )
        # Wheels slip a little at every start and stop, and a glitch of one sample moves nothing.
        if not (sudden and before * after > 0.0 and min(abs(before), abs(after)) > 0.1):
            return
        speeds = [speed for _, speed, _ in steps]
        unsteady = [s - before for s in speeds[-_AFTER - 9 : -_AFTER - 3]]
        unsteady += [s - after for s in speeds[-_AFTER:]]
        if max(map(abs, unsteady)) > 0.45 * abs(change):
            return
        forces = [force for _, _, force in steps]
        level = sum(forces[:_BEFORE]) / _BEFORE  # A force that is steady may be a slope's.
        gained = list(accumulate((force - level) * (end - onset) / 2.0 for force in forces))
        way, size = math.copysign(1.0, change), abs(change)
        felt = max(way * (gained[i] - gained[i - n]) for n in (2, 4) for i in range(n, len(gained)))
        if felt > max(0.3 * size, min(0.85 * size, _SHAKING * self._shaking)):
            return
        steps.clear()
        if not armed:
            self._sound = False  # It would have cried wolf, so this accelerometer is no witness.
        elif self.alarm and change * self._slip < 0.0:
            self.alarm = None
        elif self._sound and not self.alarm and abs(after) > abs(before):
            channel, found = self.speed.channel, fault_size("vx", change, abs(felt))
            self.alarm = Alarm(Cause.BIAS, (channel,), onset, found, channel, needs_motion=True)
            self._slip, self._share = change, change / after

    def _has_ended(self, alarm: Alarm, time: float, locators: Iterable[Locator]) -> bool:
        """A position sensor that would have seen the slip by now, and has not, overrules it."""
        for check in (locator.check for locator in locators if locator.check.sensor):
            if leg := check.since(max(alarm.onset, check.tested - _RECENT)):
                expected = self._share * leg.chord - abs(self._slip)
                if expected - abs(leg.error) > max(3.0 * math.sqrt(leg.along), expected / 2.0):
                    return True
        return time - alarm.onset > _LONGEST
