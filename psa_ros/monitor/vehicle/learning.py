"""A sensor's conditional model s(y | z), after Kulhavý, and how it is learned.

A residual y has a mean that is linear in some regressors (gain, bias, delay), and a variance that
is a sum of parts, each of which grows with something that the robot does.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from psa_ros.modelfit import RegressionStatistics
from psa_ros.proficiency.checks import Array

_TAILS = 6.0
"""Degrees of freedom of the weights that keep an outlier from setting the noise."""
_TAIL_CHOICES = (4.0, 5.0, 6.0, 8.0, 12.0)
_TAIL_DOUBT = 2.0
"""Nats of likelihood within which the heavier tails are preferred."""
_FITS = (1.0 / 3.0, 1.0, 2.0, 4.0, 8.0)
"""When a model is fitted, in learning times. The first drive seldom shows every manoeuvre."""
_FEWEST_ROWS = 20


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
    weight: float = 2.0
    """The rows that the prior counts for. Rows overlap, so a rare manoeuvre needs more."""


class Samples(NamedTuple):
    """Residuals in rows. ``share`` is how much of an independent sample each is to the mean."""

    time: Array
    y: Array
    steps: Array
    share: Array
    lasting_variance: Array
    """Of an error that outlasts the row, so that many such rows tell no more than one."""
    known_variance: Array
    regressors: Array
    shapes: Array

    def where(self, chosen: NDArray[np.bool_]) -> "Samples":
        """Return some of the rows."""
        return Samples(*(column[chosen] for column in self))


def _student_likelihood(squares: Array, degrees: float) -> float:
    """Return the log likelihood at the best scale, less a constant."""
    if not squares.any():
        return 0.0
    scale = 1.0
    for _ in range(8):
        scale *= np.mean(squares * (degrees + 1.0) / (degrees * scale + squares))
    peak = math.lgamma((degrees + 1.0) / 2.0) - math.lgamma(degrees / 2.0)
    fall = (degrees + 1.0) * np.log1p(squares / (degrees * scale)) + math.log(degrees * scale)
    return float(np.sum(peak - fall / 2.0))


class SensorModel:
    """Learns from the first motion. Later fits only refine it, so that no fault becomes normal."""

    def __init__(
        self,
        terms: Sequence[Term],
        parts: Sequence[Part],
        learning_time: float,
        given: Mapping[str, float],
    ) -> None:
        # A calibration is a start, not a law: tyres wear and loads change.
        self.terms = [
            Term(t.name, (g := given[t.name]), t.spread / 5, g - t.spread / 2, g + t.spread / 2)
            if t.name in given
            else t
            for t in terms
        ]
        self.parts = [
            Part(p.name, (g := given[p.name] + 1e-9), g, 2.0 * g, p.weight)
            if p.name in given
            else p
            for p in parts
        ]
        self.coefficients = [term.prior for term in self.terms]
        self.spreads = [term.spread for term in self.terms]
        self.variances = [part.prior**2 for part in self.parts]
        self.tails = given.get("tails", _TAIL_CHOICES[0])
        """The degrees of freedom of a single step's noise, as a Student-t."""
        self.learning = not all(part.name in given for part in parts)
        self.due = [learning_time * multiple for multiple in _FITS[not self.learning :]]
        """The times of motion at which fits are still to come. With none, nothing is recorded."""
        self.motion_time = 0.0
        self.inexperience = 1.0
        """The learning time over the motion that the last fit has seen, and at most 1."""
        self._learning_time = learning_time
        self.rows: list[tuple[float, ...]] = []
        """The fields of ``Samples``, flat."""

    def forget(self, since: float) -> None:
        """Drop the rows that a fault may have touched before it was found."""
        while self.rows and self.rows[-1][0] >= since:
            self.rows.pop()

    def advance(self, seconds: float) -> None:
        """Count healthy motion, and fit when it is time."""
        self.motion_time += seconds
        if not self.due or self.motion_time < self.due[0] or len(self.rows) < _FEWEST_ROWS:
            return
        self.fit(self.samples())
        self.inexperience = min(self._learning_time / self.due.pop(0), 1.0)
        if len(self.due) == len(_FITS) - 1 and self.learning:
            self._hedge()
        elif self.learning:
            self.learning = False
            self._narrow()
        if not self.due:
            self.rows = []

    def samples(self) -> Samples:
        """Return the recorded rows as arrays."""
        table, split = np.array(self.rows), 6 + len(self.terms)
        return Samples(*table[:, :6].T, table[:, 6:split], table[:, split:])  # type: ignore[call-arg]

    def statistics(self, samples: Samples) -> RegressionStatistics:
        """Return the regression statistics, with noisy and outlying rows weighted down."""
        variance, squares = self.misfit(samples)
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
        self.fit_tails(samples)

    def fit_mean(self, statistics: RegressionStatistics) -> None:
        """Set the coefficients from regression statistics and the prior."""
        _, prior, spread, low, high = zip(*self.terms, strict=True)
        fit = statistics.fit(prior, np.diag(np.square(spread)), variance=1.0)
        self.coefficients = np.clip(fit.coefficients, low, high).tolist()
        self.spreads = np.sqrt(np.abs(fit.covariance.diagonal())).tolist()

    def fit_noise(self, samples: Samples) -> None:
        """Scale each part by the misfit of the rows that it rules, until nothing changes."""
        prior, low, high = np.square([part[1:4] for part in self.parts]).T
        weights = np.array([part.weight for part in self.parts])
        errors = (samples.y - samples.regressors.dot(self.coefficients)) ** 2
        shapes, variances = np.ascontiguousarray(samples.shapes.T), np.array(self.variances)
        for _ in range(12):
            precision = 1.0 / (samples.known_variance + variances.dot(shapes))
            squares = errors * precision
            robust = squares * (_TAILS + 1.0) / (_TAILS - 2.0 + squares)
            misfit, ruled = shapes.dot(robust * precision), shapes.dot(precision)
            # A part that no row shows stays at its prior, which counts as a few samples.
            pull = weights * np.minimum(prior / variances, 4.0)
            factor = (misfit * variances + pull) / (ruled * variances + weights)
            variances = np.clip(variances * factor, low / 25.0, high)
        # Floors come last, as one that is too high would push the other parts down.
        self.variances = np.maximum(variances, low).tolist()

    def fit_tails(self, samples: Samples) -> None:
        """Choose the heaviest tails that the single steps do not speak against."""
        squares = self.misfit(samples.where(samples.steps == 1))[1]
        likelihoods = [_student_likelihood(squares, degrees) for degrees in _TAIL_CHOICES]
        enough = max(likelihoods) - _TAIL_DOUBT
        self.tails = next(
            d for d, nats in zip(_TAIL_CHOICES, likelihoods, strict=True) if nats >= enough
        )

    def values(self) -> dict[str, float]:
        """Return the model as a parameter file has it."""
        means = zip(self.terms, self.coefficients, strict=True)
        noises = zip(self.parts, self.variances, strict=True)
        values = {t.name: c for t, c in means} | {p.name: math.sqrt(v) for p, v in noises}
        return values | {"tails": self.tails}

    def misfit(self, samples: Samples) -> tuple[Array, Array]:
        """Return the variance of each row, and its squared error over that."""
        variance = samples.known_variance + samples.shapes.dot(self.variances)
        return variance, (samples.y - samples.regressors.dot(self.coefficients)) ** 2 / variance

    def _hedge(self) -> None:
        """A first glimpse sharpens the gross checks, but is given twice the room that it shows."""
        pairs = zip(self.terms, self.spreads, strict=True)
        self.spreads = [min(2.0 * spread, term.spread) for term, spread in pairs]
        self.variances = [
            min(4.0 * variance, max(variance, part.prior**2))
            for part, variance in zip(self.parts, self.variances, strict=True)
        ]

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
