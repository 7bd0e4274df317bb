"""What every cross-check has: a threshold from the false-alarm rate, a fit test and an alarm."""

import math
from dataclasses import dataclass

from psa_ros.modelfit import FitResult, FitTest, location_interval
from psa_ros.monitor.report import Cause, FaultSize

_WINDOWS = 8
"""About how many windows share a check's false alarms."""
TOLERATED_NOISE = 3.0
"""Real noise changes with the ground and the sky. Up to this factor it is no fault."""


def _degrees(steps: int) -> float:
    """A single step has heavy tails, and a sum of many is nearly normal."""
    return 14.0 + 4.0 * steps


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
        self._ratios: dict[int, float] = {}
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
        """Return the squared deviations that a window of so many steps must exceed.

        This is the tail of a Student-t in two dimensions, which errs to the quiet side in one.
        """
        if steps not in self._limits:
            chance = min(self._rate * step * max(steps / 2.0, 1.0) / _WINDOWS, 0.1)
            degrees = _degrees(steps)
            self._limits[steps] = (degrees - 2.0) * (chance ** (-2.0 / degrees) - 1.0)
        return self._limits[steps]

    def _lasting(self, steps: int, ratio: float) -> float:
        """Return a window's ratio as far as it held twice running, which one outlier cannot do."""
        earlier, self._ratios[steps] = self._ratios.get(steps, 0.0), ratio
        return min(ratio, max(earlier, ratio / 3.0))

    def _score(self, ratio: float, steps: int, z: tuple[float, ...], *, loud: bool = False) -> bool:
        """Record the strongest window and the newest step. Return whether the noise is too high.

        The fit test's long windows remember, so it counts only while the newest steps are ``loud``.
        """
        degrees = _degrees(steps)
        tail = (1.0 + ratio * self._limits.get(steps, 0.0) / (degrees - 2.0)) ** (-degrees / 2.0)
        # Student's t to a normal value, by Wallace's formula: one outlier is no noise.
        nu = _degrees(1)
        normal = [math.copysign(math.sqrt((nu - 0.5) * math.log1p(u * u / nu)), u) for u in z]
        self.fit = fit = self._test.update(normal)
        self.ratio, self.p_value = ratio, min(_WINDOWS * tail, 1.0)
        if loud and fit.alarm_ratio > ratio:
            self.ratio, self.p_value = fit.alarm_ratio, fit.p_value
        return loud and fit.alarm
