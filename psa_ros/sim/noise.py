"""Noise as real sensors have it. Plain floats, since each sample is drawn by itself."""

import math
from collections.abc import Callable
from random import Random

Draw = Callable[[], float]


def unit_noise(random: Random, tails: float = math.inf, correlation: float = 0.0) -> Draw:
    """Return a source of stationary noise with variance 1.

    Args:
        tails: the degrees of freedom of Student's t, above 2; infinite for a Gaussian.
        correlation: that of one sample with the next.
    """
    gauss, uniform = random.gauss, random.random
    fresh = math.sqrt(1.0 - correlation**2)
    value = gauss(0.0, 1.0)

    def draw() -> float:
        nonlocal value
        if tails == math.inf:
            shock = gauss(0.0, 1.0)
        else:  # Bailey's polar method (1994), scaled to variance 1.
            radius = math.sqrt((tails - 2.0) * ((1.0 - uniform()) ** (-2.0 / tails) - 1.0))
            shock = radius * math.cos(math.tau * uniform())
        value = correlation * value + fresh * shock
        return value

    return draw


def wander(random: Random, samples: float) -> Draw:
    """Return a Gauss-Markov process with variance 1 that forgets over so many samples."""
    return unit_noise(random, correlation=math.exp(-1.0 / samples))


def quantise(value: float, step: float) -> float:
    """Round to a multiple of ``step``, unless that is 0."""
    return round(value / step) * step if step else value
