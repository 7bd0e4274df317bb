"""Autoregression with unknown coefficients: Djurić and Closas, section 5, for any order."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from psa_ros.proficiency.checks import Array, above
from psa_ros.proficiency.prediction import Gaussian


class Autoregression:
    """y[t] = a' (y[t-1], ..., y[t-order]) + b' u[t] + noise, with a and b learned as data comes.

    The prior on each coefficient is N(0, prior_variance), and values before the first are zero.
    With order 1 and no input, ``expect().proficiency`` is equation (22). For a constant term give
    an input of 1, and for past inputs give each as an input of its own.
    """

    def __init__(
        self,
        order: int = 1,
        *,
        noise_variance: float,
        prior_variance: float = 1.0,
        inputs: int = 0,
    ) -> None:
        above("order", order, or_equal=True)
        above("inputs", inputs, or_equal=True)
        size = int(above("order plus inputs", order + inputs))
        self.noise_variance = above("noise_variance", noise_variance)
        """It may be changed between steps, where the noise is being learned too."""
        self._inputs = inputs
        self._past = deque([0.0] * order, maxlen=order)
        self._coefficients = np.zeros(size)
        # A square root of the covariance stays valid however nearly alike the regressors are.
        self._root = np.eye(size) * above("prior_variance", prior_variance) ** 0.5

    @property
    def coefficients(self) -> Array:
        """The posterior mean of (a, b)."""
        return self._coefficients

    def expect(self, inputs: Sequence[float] = ()) -> Gaussian:
        """Return the distribution of the next value. Nothing changes."""
        regressor = self._regressor(inputs)
        reach = regressor.dot(self._root)
        variance = self.noise_variance + reach.dot(reach)
        return Gaussian.trusted(
            np.array([regressor.dot(self._coefficients)]), np.array([[variance]])
        )

    def update(self, observed: float, inputs: Sequence[float] = ()) -> None:
        """Learn from the next value, by Potter's square-root step."""
        regressor = self._regressor(inputs)
        self.skip(observed)
        reach = regressor.dot(self._root)
        variance = self.noise_variance + reach.dot(reach)
        gain = self._root.dot(reach) / variance
        error = observed - regressor.dot(self._coefficients)
        self._coefficients = self._coefficients + gain * error
        shrink = 1.0 / (1.0 + (self.noise_variance / variance) ** 0.5)
        self._root = self._root - gain[:, None] * (shrink * reach)

    def skip(self, observed: float) -> None:
        """Move on past a value, and learn nothing from it."""
        if not math.isfinite(observed):
            raise ValueError("observed must be finite")
        self._past.appendleft(observed)

    def _regressor(self, inputs: Sequence[float]) -> Array:
        if len(inputs) != self._inputs or not math.isfinite(sum(inputs)):
            raise ValueError(f"inputs must be {self._inputs} finite numbers")
        return np.array([*self._past, *inputs])
