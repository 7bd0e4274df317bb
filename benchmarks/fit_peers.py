"""Ten faults of a 2-D innovation, and the detectors that the fit test is compared with.

A detector maps z (samples, 2) to a statistic for each sample, which alarms above a threshold.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special
from scipy.signal import lfilter

from psa_ros.modelfit.checks import Array

Detector = Callable[[Array], Array]


def gate(z: Array) -> Array:
    """Return |z|²."""
    return np.asarray(np.square(z).sum(axis=1))


def windowed_nis(z: Array) -> Array:
    """Return the smaller tail, negated, of the sum of |z|² over 35 samples."""
    below = special.chdtr(70, np.convolve(gate(z), np.ones(35), "valid"))
    return np.r_[np.full(34, -1.0), -np.minimum(below, 1 - below)]


def low_pass_ratio(z: Array) -> Array:
    """Return the larger axis of z|z|, low-passed with gain 1/6."""
    return np.asarray(np.abs(lfilter([1 / 6], [1, -5 / 6], z * np.abs(z), axis=0)).max(axis=1))


def counter(z: Array) -> Array:
    """Return the level that 10 of the last 12 samples reach on some axis."""
    windows = sliding_window_view(np.abs(z).max(axis=1), 12)
    return np.r_[np.zeros(11), np.sort(windows, axis=1)[:, 2]]


PEERS: dict[str, tuple[Detector, int]] = {
    # With the gap within which alarms belong to one excursion.
    "Innovation gate": (gate, 1),
    "NIS over 35": (windowed_nis, 35),
    "Low-pass ratio": (low_pass_ratio, 20),
    "10 of 12 counter": (counter, 12),
}


def cusum(log_ratios: Array) -> Array:
    """Return Page's statistic: the largest sum of the latest log likelihood ratios."""
    total = np.cumsum(log_ratios)
    return np.asarray(total - np.minimum.accumulate(np.r_[0.0, total[:-1]]))


@dataclass(frozen=True)
class Fault:
    """A change to z. Bias and drift act on the first axis, the rest on both."""

    bias: float = 0.0
    scale: float = 1.0
    drift: float = 0.0
    correlation: float = 0.0
    outliers: float = 0.0

    def draw(self, rng: np.random.Generator, before: int, after: int) -> Array:
        """Return `before` healthy samples and `after` faulty ones."""
        z = rng.standard_normal((before + after, 2))
        rho, faulty = self.correlation, z[before:]
        gain = math.sqrt(1 - rho**2) * self.scale
        faulty[:] = lfilter([gain], [1, -rho], faulty, axis=0, zi=rho * z[before - 1 : before])[0]
        faulty[:, 0] += self.bias + self.drift * np.arange(1, after + 1)
        faulty[rng.random(after) < self.outliers] *= 8
        return z

    def told(self, z: Array) -> Array:
        """Return the CUSUM that knows this fault, all but when it starts."""
        if self.drift:
            return self._told_drift(z[:, 0])
        rho, size = self.correlation, gate(z)
        if self.outliers:
            wide = math.log(self.outliers / 64) + size * (1 - 1 / 64) / 2
            return cusum(np.logaddexp(math.log1p(-self.outliers), wide))
        variance = (1 - rho**2) * self.scale**2
        residual = z - [self.bias, 0] - rho * np.roll(z, 1, axis=0)
        return cusum((size - gate(residual) / variance) / 2 - math.log(variance))

    def _told_drift(self, x: Array) -> Array:
        # A ramp has no recursion, so starts are tried in turn. Older ones would have alarmed.
        best, total = np.zeros(len(x)), np.zeros(len(x))
        for age in range(1, 161):
            mean = self.drift * age
            total[: 1 - age or None] += mean * (x[age - 1 :] - mean / 2)
            np.maximum(best[age - 1 :], total[: 1 - age or None], out=best[age - 1 :])
        return best


FAULTS = {
    **{f"bias {size}σ": Fault(bias=size) for size in (0.5, 1, 2, 6)},
    **{f"noise ×{size}": Fault(scale=size) for size in (1.5, 3, 0.3)},
    "drift 0.01σ a sample": Fault(drift=0.01),
    "AR(1) 0.8": Fault(correlation=0.8),
    "5% outliers of 8σ": Fault(outliers=0.05),
}
