"""The fit test of one channel, with a false-alarm rate in seconds and a prompt all-clear."""

import math

from psa_ros.modelfit import FitTest
from psa_ros.modelfit.fit_result import FitResult
from psa_ros.proficiency.checks import Array

_FASTEST_GAP = 1e-3
_SAMPLES_FOR_RATE = 10
_CALM = 10
"""Ordinary samples in a row that any all-clear needs."""


class Alarm:
    """Stands from a rejection until fresh samples alone pass.

    A fault stays in a test's long windows well after its end. So while the alarm stands, a second
    test starts anew at each rejection, and takes over once it has been quiet for long enough.
    """

    result: FitResult

    def __init__(self, dim: int, alarms_per_second: float, *, exact: bool) -> None:
        self._dim, self._per_second = dim, alarms_per_second
        # A learned model is known to be rough: it lags a trend and its errors are correlated.
        self._tolerated = (0.25, (0.0, 1.25), 0.3) if exact else (1.1, (0.0, 1.3), 0.0)
        self._exact = exact
        self._first: list[tuple[float, Array]] = []
        self._use_gap(_FASTEST_GAP)
        self.standing = False
        self._quiet_needed = self._calm = 0

    def _use_gap(self, gap: float) -> None:
        rate = min(max(self._per_second * gap, 1e-20), 0.01)
        self._test, self._fresh = (
            FitTest(self._dim, rate, test_correlation=self._exact) for _ in range(2)
        )
        self._test.tolerate(*self._tolerated)
        self._fresh.tolerate(*self._tolerated)
        self.detectable = self._test.detectable_bias(min(max(math.ceil(1.0 / gap), 4), 256))
        """The least bias of z that is found in about a second."""

    def update(self, stamp: float, z: Array) -> bool:
        """Take a sample. Return whether the newest data is rejected."""
        if len(self._first) < _SAMPLES_FOR_RATE:
            self._first.append((stamp, z))
            if len(self._first) == _SAMPLES_FOR_RATE:
                self._use_gap(max((stamp - self._first[0][0]) / _SAMPLES_FOR_RATE, _FASTEST_GAP))
                for _, earlier in self._first[:-1]:
                    self._test.update(earlier)
        self.result = self._test.update(z)
        if not self.standing:
            return self.result.alarm
        fresh = self._fresh.update(z)
        self._calm = self._calm + 1 if z.dot(z) < 7.0 + len(z) else 0
        if not fresh.alarm and self._fresh.count >= self._quiet_needed and self._calm >= _CALM:
            self._test, self._fresh = self._fresh, self._test
            self.result, self.standing = fresh, False
        return fresh.alarm

    def sound(self, *, gross: bool) -> None:
        """Raise the alarm. A faint fault needs more quiet samples to be declared over."""
        taken = self._fresh.count if self.standing else self.result.window
        self._quiet_needed = _CALM if gross else min(max(4 * taken, 16), 256)
        self._fresh.reset()
        self.standing = True

    def restart(self) -> None:
        """Forget every sample."""
        self._test.reset()
        self.standing = False
