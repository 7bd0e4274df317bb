"""Whether a measured track has the reckoned one's shape, however it is turned or shifted."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import replace

from psa_ros.filters.planar import unit
from psa_ros.monitor.vehicle.leg import Fix, PositionModel

_SPAN = 8.0
_ALIKE = 9.0
"""Squared deviations within which two tracks are alike."""
_AIMED = 0.3**2
"""The variance above which a chord is too short to give a direction."""


class Congruence:
    """Tells a wrong heading from a wrong sensor: only a heading leaves the shape as it is."""

    def __init__(self, model: PositionModel) -> None:
        self._model = model
        self.seconds = self.turned = 0.0
        """For how much driving and turning the shapes have agreed."""
        self.misaimed = 0.0
        """The square of the angle by which the held heading is surely off, if they do."""

    def follow(self, fixes: Sequence[Fix], onset: float) -> None:
        """Aim by the first half of the last seconds, and test the second half."""
        model, fix, last = self._model, fixes[-1], fixes[-2]
        recent = [each for each in fixes if each.time >= fix.time - _SPAN]
        first, middle = recent[0], recent[len(recent) // 2]
        variance = model.aim_variance(first, middle)
        if first.time <= onset or fix.path == last.path or variance > _AIMED:
            return
        heading = unit((middle.position - first.position) / model.predict(first, middle))
        variance += (middle.heading_sum - first.heading_sum) / 3.0
        aimed = model.leg(replace(middle, heading=heading, heading_variance=variance), fix)
        length = model.leg(replace(first, heading_variance=math.pi), fix)
        if max(aimed.squared, length.squared) > _ALIKE:
            # A noisy receiver misses now and then, and a faulty one most of the time.
            self.seconds = max(self.seconds - 2.0 * (fix.time - last.time), 0.0)
            self.turned *= self.seconds > 0.0
        else:
            self.seconds += fix.time - last.time
            self.turned += fix.turned - last.turned
            self.misaimed = cmath.phase(heading / middle.heading) ** 2 - _ALIKE * variance
