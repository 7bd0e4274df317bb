"""What the fit test says after one sample."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.linalg.lapack import dsyev

from psa_ros.modelfit.checks import Array
from psa_ros.modelfit.thresholds import Thresholds
from psa_ros.modelfit.windows import (
    BIAS,
    CORRELATION,
    LEAST_VARIANCE,
    MOST_CORRELATION,
    SIZE,
    WINDOWS,
)

Part = Literal["bias", "scale", "correlation"]
KL_WINDOW = 32
_AVERAGES = [np.full(count, 1 / count) for count in range(1, KL_WINDOW + 1)]


class FitResult:
    """A lasting value with finite fields. The properties are computed only when read.

    Attributes:
        alarm_ratio: The strongest distance from the tolerated models over its threshold.
        alarm: Whether `alarm_ratio` exceeds 1.
    """

    def __init__(self, samples: Array, ratios: Array, thresholds: Thresholds) -> None:
        self._samples, self._ratios, self._thresholds = samples, ratios, thresholds
        self._strongest = int(ratios.argmax())
        self.alarm_ratio: float = ratios.item(self._strongest)
        self.alarm = self.alarm_ratio > 1

    def __repr__(self) -> str:
        names = ("alarm", "alarm_ratio", "p_value", "part", "window", "kl_divergence")
        return f"FitResult({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    @property
    def p_value(self) -> float:
        """The p-value of the strongest distance, corrected for the number of parts and windows."""
        return self._thresholds.p_value(*divmod(self._strongest, len(WINDOWS)), self.alarm_ratio)

    @property
    def part(self) -> Part:
        """The strongest part."""
        row = self._strongest // len(WINDOWS)
        return "bias" if row == BIAS else "correlation" if row == CORRELATION else "scale"

    @property
    def window(self) -> int:
        """The length of the strongest window, in samples."""
        return int(WINDOWS.item(self._strongest % len(WINDOWS)))

    @property
    def mean(self) -> Array:
        """The mean of z over the strongest window, (dim,)."""
        return np.asarray(self._samples[-self.window :].sum(axis=0) / self.window)

    @property
    def scale(self) -> float:
        """The deviation of z about that mean, pooled over the axes; 1 for a single sample."""
        if self.window == 1:
            return 1.0
        centred = self._samples[-self.window :] - self.mean
        return math.sqrt(np.vdot(centred, centred) / (centred.size - centred.shape[1]))

    @property
    def ratios(self) -> dict[Part, float]:
        """The alarm ratio of each part, over all windows."""
        rows = self._ratios.max(axis=1).tolist()
        return {"bias": rows[BIAS], "scale": max(rows[SIZE:]), "correlation": rows[CORRELATION]}

    @property
    def kl_divergence(self) -> float:
        """D of the last 32 samples from N(0, I) in nats, whatever is tolerated."""
        return self.bias_part + self.scale_part

    @property
    def bias_part(self) -> float:
        """½ μᵀμ, over the window of `kl_divergence`."""
        mean, _ = self._recent
        return float(mean.dot(mean)) / 2

    @property
    def scale_part(self) -> float:
        """½ (tr Σ − d − log det Σ); overall size alone while there are too few samples for Σ."""
        _, centred = self._recent
        count, dim = centred.shape
        if count == 1:
            return 0.0
        if count <= dim:
            variances = [float(np.vdot(centred, centred)) / ((count - 1) * dim)] * dim
        else:
            # LAPACK directly: numpy's eigvalsh takes several times as long at this size.
            variances = [v / count for v in dsyev(centred.T.dot(centred), 0)[0].tolist()]
        return sum(v - 1 - math.log(max(v, LEAST_VARIANCE)) for v in variances) / 2

    @property
    def correlation_part(self) -> float:
        """−½ d log(1 − r²): what the pooled lag-1 product adds to `kl_divergence`."""
        _, centred = self._recent
        r = np.vdot(centred[1:], centred[:-1]) / (np.vdot(centred, centred) + LEAST_VARIANCE)
        return -math.log1p(-(min(abs(r), MOST_CORRELATION) ** 2)) * int(centred.shape[1]) / 2

    @cached_property
    def _recent(self) -> tuple[Array, Array]:
        recent = self._samples[-KL_WINDOW:]
        mean = _AVERAGES[len(recent) - 1].dot(recent)
        return mean, recent - mean
