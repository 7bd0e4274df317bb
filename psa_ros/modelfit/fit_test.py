"""The streaming test of model fit, over many windows, in constant time and memory."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from psa_ros.modelfit.checks import Array, finite, whole, within
from psa_ros.modelfit.fit_result import FitResult
from psa_ros.modelfit.thresholds import Thresholds, alarm_level
from psa_ros.modelfit.windows import BIAS, CORRELATION, WINDOWS, Cells, Distances

_LENGTHS: list[int] = WINDOWS.tolist()
_LONGEST = _LENGTHS[-1]
_AGE = np.arange(_LONGEST, 0, -1)[:, None]
# Windows are summed afresh, so an outlier leaves no rounding error behind as in a running sum.
_AVERAGE = (_AGE <= WINDOWS) / WINDOWS
_STEP_AVERAGE = (_AGE < WINDOWS) / WINDOWS
_LARGEST = 1e9
_MOST_AXES = 512


class FitTest:
    """Tests whether a stream z is independent N(0, I), or one of a set of tolerated models.

    Args:
        dim: The length of z, up to 512.
        false_alarm_rate: 1 / the mean number of samples from a fresh test to its first alarm,
            when z is N(0, I). Above 0.03 it is taken as 0.03.
        tolerated_bias: The longest mean of z that is no fault.
        tolerated_scale: The range of deviations of z that is no fault. It may start at 0.
        tolerated_correlation: The largest lag-1 correlation, of either sign, that is no fault.
        test_correlation: If false, no correlation raises an alarm by itself. Tolerating nearly all
            of it would blind the other parts, as each window would count as one sample.

    Attributes:
        count: The number of samples since the last reset.
    """

    def __init__(
        self,
        dim: int,
        false_alarm_rate: float,
        *,
        tolerated_bias: float = 0.0,
        tolerated_scale: tuple[float, float] = (1.0, 1.0),
        tolerated_correlation: float = 0.0,
        test_correlation: bool = True,
    ) -> None:
        self.dim = whole("dim", dim)
        if dim > _MOST_AXES:
            raise ValueError(f"dim must be at most {_MOST_AXES}, not {dim}")
        self.false_alarm_rate = within("false_alarm_rate", false_alarm_rate, 1e-30, 1)
        self._cells, self._test_correlation = Cells(dim), test_correlation
        self._thresholds = Thresholds(self._cells, alarm_level(dim, false_alarm_rate))
        self.reset()
        self.tolerate(tolerated_bias, tolerated_scale, tolerated_correlation)

    def reset(self) -> None:
        """Forget every sample."""
        self.count = 0
        self._history = np.zeros((2 * _LONGEST, 2 * len(self._cells.probes) + 1))
        self._end = _LONGEST
        self._last = [0.0] * self.dim

    def tolerate(
        self, bias: float = 0.0, scale: tuple[float, float] = (1.0, 1.0), correlation: float = 0.0
    ) -> None:
        """Replace the set of tolerated models, and keep the samples."""
        self._distances = Distances(self._cells, bias, scale, correlation)
        self._gains = self._distances.counts / self._thresholds.limits
        self._gains[CORRELATION] *= self._test_correlation

    def update(self, z: Sequence[float] | Array) -> FitResult:
        """Take one sample. A refused one leaves the test as it was; entries are cut at ±1e9."""
        self._append(self._checked(z))
        recent = self._history[self._end - _LONGEST : self._end]
        moments = self._distances.moments
        recent.T.dot(_AVERAGE, moments)
        recent[:, -1].dot(_STEP_AVERAGE, moments[-1])
        ratios = self._distances() * self._gains
        if self.count < _LONGEST:
            ratios[:, bisect(_LENGTHS, self.count) :] = 0.0
        return FitResult(recent[-self.count :, : self.dim], ratios, self._thresholds)

    def detectable_bias(self, samples: int, power: float = 0.9) -> float:
        """Return the smallest bias of z that alarms within `samples`, with probability `power`.

        It is an upper bound, from the best single window at the largest tolerated noise.
        """
        fits = whole("samples", samples) >= WINDOWS
        margin = float(ndtri(within("power", power, 0.5, 1, closed=True)))
        spread = 1 / np.sqrt(self._distances.counts[BIAS, fits])
        needed = (np.sqrt(self._thresholds.limits[BIAS, fits]) + margin) * spread
        return self._distances.bias + float(needed.min())

    def _checked(self, z: Sequence[float] | Array) -> list[float]:
        try:
            values: list[float] = z.tolist() if isinstance(z, np.ndarray) else list(z)
            if len(values) == self.dim and math.hypot(*values) < _LARGEST:
                return values
        except TypeError:
            pass  # The full check below words the error.
        vector = finite("z", z, self.dim)
        return list(np.clip(vector, -_LARGEST, _LARGEST).tolist())

    def _append(self, z: list[float]) -> None:
        if self._end == len(self._history):
            # A new array, as earlier results still look into the old one.
            self._history = np.roll(self._history, _LONGEST, axis=0)
            self._end = _LONGEST
        along = z if self.dim == 1 else self._cells.probes.dot(z).tolist()
        step = math.dist(z, self._last)
        self._history[self._end] = [*along, *[u * u for u in along], step * step]
        self._last = z
        self._end += 1
        self.count += 1
