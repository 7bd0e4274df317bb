"""The search for a drift: the newest fix against earlier ones, at many distances in time."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence

from psa_ros.monitor.vehicle.check import strongest
from psa_ros.monitor.vehicle.leg import Fix, Leg, PositionModel
from psa_ros.monitor.vehicle.rates import GATHERING

WINDOWS = (2, 4, 8, 16, 24, 32, 48, 64, 80)
_NOISE_SPAN, _MEAN_SPAN = 8.5, 3.5
"""Seconds up to which a window teaches the noise, and the mean."""
_GRAVE = 2.0
"""The factor on the evidence for a grave error, as far as dead reckoning cannot have made it."""


class DriftSearch:
    """Tests the windows of a history that goes on growing, up to ``longest`` seconds."""

    def __init__(self, model: PositionModel, fixes: Sequence[Fix], longest: float) -> None:
        self._model, self._fixes, self._longest = model, fixes, longest
        self.smallest = math.inf
        """The slowest drift along the way that could be found just now, in m/s."""

    def run(self, limit: Callable[[int], float], grave: float, learns: bool) -> tuple[float, int]:
        """Return the ratio and the steps of the strongest window.

        An error of ``grave`` metres matters even from a sensor that has such moments when healthy.
        """
        fixes, model, ratios = self._fixes, self._model, {}
        fix, most = fixes[-1], len(fixes) - 1
        while fix.time - fixes[-1 - most].time > self._longest:
            most -= 1
        self.smallest = math.inf
        for steps in WINDOWS[: bisect_right(WINDOWS, most)]:
            then = fixes[-1 - steps]
            span = fix.time - then.time
            leg = model.leg(then, fix, _share(steps, span) if learns else None, steps)
            ratios[steps] = _evidence(leg, span, grave) / limit(steps)
        if ratios:
            self.smallest = math.sqrt(limit(steps) * leg.along) / span

        def ratio_of(steps: int, back: int) -> float:
            if steps + back >= len(fixes):
                return 0.0
            then, now = fixes[-1 - back - steps], fixes[-1 - back]
            return _evidence(model.leg(then, now), now.time - then.time, grave) / limit(steps)

        return strongest(ratios, most, ratio_of)


def _share(steps: int, span: float) -> float | None:
    """One window teaches the mean, as the others only tell the same again."""
    if steps > 32 or (span > _NOISE_SPAN and steps > 2):
        return None
    return (span > _MEAN_SPAN / 2.0 and (span < _MEAN_SPAN or steps == 2)) / steps


def _evidence(leg: Leg, span: float, grave: float) -> float:
    size, squared = abs(leg.error), leg.squared
    if size < grave or span > GATHERING:
        return squared
    return max(squared, min(_GRAVE * squared, size * size / (leg.reckoning + 1e-9)))
