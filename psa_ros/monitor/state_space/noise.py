"""The noise of one axis, learned from its first healthy data and then held."""

import math

_CLIP = 100.0
"""The most that one sample counts for, in variances."""
_LARGEST_OFFSET = 25.0
"""The most, in its own variances, that a disagreement with other sensors is taken for noise."""
_QUANTUM_GUESS = 0.02
"""The step of a field that has never changed, as a share of its value."""


class Noise:
    """The largest of what is declared, the signal's own roughness and its prediction errors.

    ``known`` is a variance that a user gave, which is taken as it is.
    """

    def __init__(self, known: float | None, floor: float, *, quantised: bool, angle: bool) -> None:
        self.known, self._floor, self._quantised, self._angle = known, floor, quantised, angle
        self._roughness = self._error = self._rough_share = 0.0
        self._count = self._errors = 0
        self._quantum = math.inf
        self._last = self._change = math.nan
        self._repeat_share = 0.0
        self._repeats = 0

    def variance(self, value: float, declared: float) -> float:
        """Return the variance of the next observation, which is about ``value``."""
        if self.known:
            return self.known
        own = max(declared, self._floor, self._roughness)
        if self._quantised:
            quantum = self._quantum
            if quantum == math.inf:
                level = value if math.isnan(self._last) else self._last
                quantum = _QUANTUM_GUESS * abs(level) or 1.0
            # A signal that sits on a boundary flickers by half a step either way.
            own = max(own, 0.25 * quantum * quantum, 1e-20 * value * value, 1e-60)
        return max(own, self._error)

    def watch(self, value: float, variance: float, *, learn: bool, trusted: bool) -> None:
        """Follow the signal itself, whatever any filter predicts."""
        change, previous = value - self._last, self._change
        if self._angle and change == change:
            change = math.remainder(change, math.tau)
        self._last, self._change = value, change
        self._repeats = self._repeats + 1 if change == 0.0 else 0
        if trusted and 1e-9 * abs(value) < abs(change) < self._quantum:
            self._quantum = abs(change)
        if math.isnan(previous):
            return
        # A second difference has six times the variance of white noise, and none of a steady trend.
        square = (change - previous) ** 2 / 6.0
        if self._count > 10 or self.known:
            square = min(square, _CLIP * variance)
            self._rough_share += 0.1 * ((square > 4.0 * variance) - self._rough_share)
        if learn:
            self._count += 1
            self._roughness += (square - self._roughness) / self._count
            self._repeat_share += ((change == 0.0) - self._repeat_share) / self._count

    def learn(self, normalized: float, variance: float, *, alone: bool) -> None:
        """Take a prediction error, squared and over its variance, made with noise ``variance``."""
        self._errors += 1
        # Later errors count for more: the first were made before anything was known.
        self._error += (min(normalized, _CLIP) * variance - self._error) * 2.0 / (self._errors + 1)
        if not alone:
            self._error = min(self._error, _LARGEST_OFFSET * max(self._roughness, self._floor))

    @property
    def rough(self) -> bool:
        """Whether the signal by itself is now much noisier, for longer than a step or a spike."""
        return self._rough_share > 0.33

    @property
    def frozen(self) -> bool:
        """Whether a signal that hardly ever repeated is stuck. Zero is how idle things read."""
        return self._repeats >= 20 and self._repeat_share < 0.05 and self._last != 0.0

    def restart(self) -> None:
        """Forget the last values, but not what was learned."""
        self._last = self._change = math.nan
        self._repeats = 0
