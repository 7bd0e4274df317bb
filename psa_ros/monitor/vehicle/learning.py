"""A sensor's conditional model s(y | z), after Kulhavý, and how it is learned.

A residual y has a mean that is linear in some regressors (gain, bias, delay), and a variance that
is a sum of parts, each of which grows with something that the robot does.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from psa_ros.modelfit import RegressionStatistics
from psa_ros.proficiency.checks import Array

_TAILS = 6.0
"""Degrees of freedom of the weights that keep an outlier from setting the noise."""
_PRIOR_SAMPLES = 2.0
_FITS = (1.0, 2.0, 4.0, 8.0)
"""When a model is fitted, in learning times. The first drive seldom shows every manoeuvre."""
_MOST_ROWS = 20_000


class Term(NamedTuple):
    """A coefficient of the mean: what is expected, how surely, and what is plausible at all."""

    name: str
    prior: float
    spread: float
    low: float
    high: float


class Part(NamedTuple):
    """A part of the noise, as a deviation: before learning, and the least and most after it."""

    name: str
    prior: float
    low: float
    high: float


class Samples(NamedTuple):
    """Residuals in rows. ``share`` is how much of an independent sample each is to the mean."""

    time: Array
    y: Array
    share: Array
    lasting_variance: Array
    """Of an error that outlasts the row, so that many such rows tell no more than one."""
    known_variance: Array
    regressors: Array
    shapes: Array


class SensorModel:
    """Learns from the first motion. Later fits only refine it, so that no fault becomes normal."""

    def __init__(
        self,
        terms: Sequence[Term],
        parts: Sequence[Part],
        learning_time: float,
        given: Mapping[str, float],
    ) -> None:
        self.terms, self.parts = list(terms), list(parts)
        self.coefficients = [given.get(term.name, term.prior) for term in terms]
        self.spreads = [term.spread * (0.2 if term.name in given else 1.0) for term in terms]
        self.variances = [given.get(part.name, part.prior) ** 2 for part in parts]
        self.learning = not all(part.name in given for part in parts)
        self.due = [learning_time * multiple for multiple in _FITS] if self.learning else []
        """The times of motion at which fits are still to come. With none, nothing is recorded."""
        self.motion_time = 0.0
        self.rows: list[tuple[float, ...]] = []
        """The fields of ``Samples``, flat."""
        self._pinned = set(given)

    def forget(self, since: float) -> None:
        """Drop the rows that a fault may have touched before it was found."""
        while self.rows and self.rows[-1][0] >= since:
            self.rows.pop()

    def advance(self, seconds: float) -> None:
        """Count healthy motion, and fit when it is time."""
        self.motion_time += seconds
        if not self.due or (self.motion_time < self.due[0] and len(self.rows) < _MOST_ROWS):
            return
        if len(self.rows) < 20:
            return
        self.fit(self.samples())
        del self.due[0]
        if self.learning:
            self.learning = False
            self._narrow()
        if not self.due:
            self.rows = []

    def samples(self) -> Samples:
        """Return the recorded rows as arrays."""
        table, split = np.array(self.rows), 5 + len(self.terms)
        return Samples(*table[:, :5].T, table[:, 5:split], table[:, split:])  # type: ignore[call-arg]

    def statistics(self, samples: Samples) -> RegressionStatistics:
        """Return the regression statistics, with noisy and outlying rows weighted down."""
        variance, squares = self._misfit(samples)
        deviation = np.sqrt(variance + samples.lasting_variance)
        statistics = RegressionStatistics(len(self.terms))
        if samples.share.any():
            weights = samples.share * (_TAILS + 1.0) / (_TAILS + squares)
            statistics.add(samples.regressors / deviation[:, None], samples.y / deviation, weights)
        return statistics

    def fit(self, samples: Samples) -> None:
        """Fit the mean and the noise in turn, as each needs the other."""
        for _ in range(3):
            self.fit_mean(self.statistics(samples))
            self.fit_noise(samples)

    def fit_mean(self, statistics: RegressionStatistics) -> None:
        """Set the coefficients from regression statistics and the prior."""
        _, prior, spread, low, high = zip(*self.terms, strict=True)
        statistics.update([0.0] * len(prior), 1.0, 1e9)
        fit = statistics.fit(prior, np.diag(np.square(spread)))
        found = np.clip(fit.coefficients, low, high).tolist()
        for index, term in enumerate(self.terms):
            if term.name not in self._pinned:
                self.coefficients[index] = found[index]
                self.spreads[index] = math.sqrt(abs(fit.covariance[index, index]))

    def fit_noise(self, samples: Samples) -> None:
        """Scale each part by the misfit of the rows that it rules, until nothing changes."""
        prior, low, high = np.square([part[1:] for part in self.parts]).T
        for _ in range(12):
            variances = np.array(self.variances)
            variance, squares = self._misfit(samples)
            ruled = samples.shapes * variances / variance[:, None]
            robust = squares * (_TAILS + 1.0) / (_TAILS - 2.0 + squares)
            # A part that no row shows stays at its prior, which counts as a few samples.
            pull = _PRIOR_SAMPLES * np.minimum(prior / variances, 4.0)
            factor = (robust.dot(ruled) + pull) / (ruled.sum(axis=0) + _PRIOR_SAMPLES)
            self.variances = np.clip(variances * factor, low, high).tolist()

    def values(self) -> dict[str, float]:
        """Return the model as a parameter file has it."""
        means = zip(self.terms, self.coefficients, strict=True)
        noises = zip(self.parts, self.variances, strict=True)
        return {t.name: c for t, c in means} | {p.name: math.sqrt(v) for p, v in noises}

    def _misfit(self, samples: Samples) -> tuple[Array, Array]:
        variance = samples.known_variance + samples.shapes.dot(self.variances)
        return variance, (samples.y - samples.regressors.dot(self.coefficients)) ** 2 / variance

    def _narrow(self) -> None:
        """Hold later fits near this one. What the first drive did not show stays free."""
        self.terms = [
            term._replace(low=max(term.low, c - 2.5 * s), high=min(term.high, c + 2.5 * s))
            for term, c, s in zip(self.terms, self.coefficients, self.spreads, strict=True)
        ]
        self.parts = [
            part._replace(high=min(part.high, 2.0 * math.sqrt(variance)))
            for part, variance in zip(self.parts, self.variances, strict=True)
        ]
