"""What every cross-check has: a threshold from the false-alarm rate, a fit test and an alarm."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from psa_ros.modelfit import FitResult, FitTest, location_interval
from psa_ros.monitor.report import Cause, FaultSize

_WINDOWS = 8
"""About how many windows share a check's false alarms."""
_SUSPICIOUS = 0.3
"""The ratio from which the windows between the usual ones are tried as well."""
TOLERATED_NOISE = 3.0
"""Real noise changes with the ground and the sky. Up to this factor it is no fault."""


def _degrees(steps: int) -> float:
    """A single step has heavy tails, and a sum of many is nearly normal."""
    return 14.0 + 4.0 * steps


def _quantile(chance: float, degrees: float) -> float:
    """That of a Student-t's square in two dimensions, which errs to the quiet side in one."""
    return float((degrees - 2.0) * (chance ** (-2.0 / degrees) - 1.0))


@dataclass(slots=True)
class Alarm:
    """Sensors that disagree. Sizes are those of the first party against the others."""

    cause: Cause
    parties: tuple[str, ...]
    onset: float
    size: FaultSize | None = None
    culprit: str = ""
    """The party that physics or a third sensor has shown to be wrong."""
    excess: float = 0.0
    """The error beyond what healthy sensors show, in metres or radians."""
    severe: bool = False
    needs_motion: bool = False


def fault_size(axis: str, size: float, deviation: float) -> FaultSize:
    """Return a size with the interval of its approximate posterior."""
    return FaultSize(axis, size, *location_interval(size, deviation, 1))


def strongest(
    ratios: Mapping[int, float], longest: int, ratio_of: Callable[[int, int], float]
) -> tuple[float, int]:
    """Return the highest ratio that no single outlier explains, and its window's steps.

    ``ratio_of`` takes a window's steps, and by how many its end lies back.
    """
    ratio, best = max(zip(ratios.values(), ratios, strict=True), default=(0.0, 2))
    if ratio < _SUSPICIOUS:
        return ratio, best
    near = range(max(best // 2, min(ratios)), min(2 * best, longest + 1), best // 8 + 1)
    tried = {steps: ratio_of(steps, 0) for steps in near if steps not in ratios} | dict(ratios)
    return max(
        (min(ratio, max(2.0 * ratio_of(steps, 1), _SUSPICIOUS)), steps)
        for steps, ratio in tried.items()
        if ratio >= _SUSPICIOUS
    )


class Check:
    """Tests one sensor against others. ``ratio`` is the least K-L distance over its threshold."""

    def __init__(self, dim: int, alarms_per_second: float) -> None:
        self.alarm: Alarm | None = None
        self.ratio, self.p_value = 0.0, 1.0
        self.detectable: dict[str, float] = {}
        self.fit: FitResult | None = None
        self.tested = -math.inf
        """The stamp of the last comparison."""
        self._rate = alarms_per_second
        self._limits: dict[int, float] = {}
        self._kl: tuple[FitResult | None, float] = None, 0.0
        # A bias is left to the windows, which know what is tolerated in metres and radians.
        self._test = FitTest(
            dim,
            min(0.1 * alarms_per_second, 0.01),
            tolerated_bias=100.0,
            tolerated_scale=(0.0, TOLERATED_NOISE / 2.0),  # Taming the tails shrinks loud noise.
            tolerated_correlation=0.5,
            test_correlation=False,
        )

    @property
    def kl_divergence(self) -> float:
        """That of the recent steps, computed when it is asked for."""
        if self.fit is not None and self._kl[0] is not self.fit:
            self._kl = self.fit, self.fit.kl_divergence
        return self._kl[1]

    def _limit(self, steps: int, step: float) -> float:
        """Return the squared deviations that a window of so many steps must exceed."""
        if steps not in self._limits:
            self._limits[steps] = _quantile(
                self._chance(step * max(steps / 2.0, 1.0)), _degrees(steps)
            )
        return self._limits[steps]

    def _lone_limit(self, step: float, tails: float) -> float:
        """Return those that one step must exceed to be more than an outlier of such tails."""
        return _quantile(self._chance(step), tails)

    def _chance(self, seconds: float) -> float:
        return min(self._rate * seconds / _WINDOWS, 0.1)

    def _score(
        self, ratio: float, steps: int, z: tuple[float, ...], tails: float, *, loud: bool = False
    ) -> bool:
        """Record the strongest window and the newest step. Return whether the noise is too high.

        The fit test's long windows remember, so it counts only while the newest steps are ``loud``.
        """
        degrees = _degrees(steps)
        tail = (1.0 + ratio * self._limits.get(steps, 0.0) / (degrees - 2.0)) ** (-degrees / 2.0)
        # Student's t to a normal value, by Wallace's formula: one outlier is no noise.
        normal = [
            math.copysign(math.sqrt((tails - 0.5) * math.log1p(u * u / (tails - 2.0))), u)
            for u in z
        ]
        self.fit = fit = self._test.update(normal)
        self.ratio, self.p_value = ratio, min(_WINDOWS * tail, 1.0)
        if loud and fit.alarm_ratio > ratio:
            self.ratio, self.p_value = fit.alarm_ratio, fit.p_value
        return loud and fit.alarm
