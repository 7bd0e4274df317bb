"""Predictive distributions whose Fisher information has a closed form.

The in-situ proficiency of Djurić and Closas (5) is J = E[grad log p grad log p'] of the
distribution p of the next observation. No predictor has an error covariance below J^-1.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr

from psa_ros.proficiency.checks import Array, above, covariance_matrix, finite
from psa_ros.proficiency.linalg import whitener

_LEAST_TAIL = 1e-300


def wrap(difference: Array, angles: tuple[int, ...]) -> Array:
    """Bring the ``angles`` of the last axis into [-pi, pi), in place."""
    for axis in angles:
        difference[..., axis] = (difference[..., axis] + math.pi) % math.tau - math.pi
    return difference


def normal_quantile(below: Array, beyond: Array) -> Array:
    """Return the z with these two tails. The smaller is used, as it has all its digits."""
    tail = np.maximum(np.minimum(below, beyond), _LEAST_TAIL)
    z: Array = np.copysign(ndtri(tail), below - beyond)
    return z


def student_conditionals(white: Array, degrees: float) -> tuple[Array, Array]:
    """Return the degrees and scale of each axis of a standard Student-t, given those before."""
    squares = white * white
    given = degrees + np.arange(white.shape[-1], dtype=float)
    earlier = np.zeros_like(squares)
    earlier[..., 1:] = squares[..., :-1].cumsum(axis=-1)
    return given, np.sqrt((degrees + earlier) / given)


class Prediction:
    """What is expected of an observation with d axes, before it arrives."""

    mean: Array
    covariance: Array
    angles: tuple[int, ...] = ()
    """The axes that wrap at 2 pi."""

    @property
    def information(self) -> Array:
        """J, of shape (d, d)."""
        raise NotImplementedError

    @property
    def proficiency(self) -> float:
        """det(J)^(1/d), which is the paper's number when d = 1."""
        return math.exp(np.linalg.slogdet(self.information)[1] / len(self.mean))

    @property
    def bound(self) -> Array:
        """The least root mean squared error that any predictor can have on each axis."""
        bound: Array = np.sqrt(np.linalg.inv(self.information).diagonal())
        return bound

    @property
    def spread(self) -> Array:
        """The standard deviation of each axis. Unlike ``bound`` it sees separate modes."""
        return np.sqrt(self.covariance.diagonal())

    def innovation(self, observed: ArrayLike) -> Array:
        """Return observed minus expected, with angles wrapped."""
        values = np.asarray(observed, dtype=float)
        if values.shape != self.mean.shape or not math.isfinite(sum(values.tolist())):
            values = finite("observed", values, len(self.mean))
        return wrap(values - self.mean, self.angles)

    def standardize(self, observed: ArrayLike) -> Array:
        """Map an observation to z, which is N(0, I) if this prediction is right."""
        return self.standardize_innovation(self.innovation(observed))

    def standardize_innovation(self, innovation: Array) -> Array:
        """As ``standardize``, for a caller who has the innovation already."""
        raise NotImplementedError


class Gaussian(Prediction):
    """A normal prediction: J is the inverse covariance."""

    _whitener: Array | None = None

    def __init__(self, mean: ArrayLike, covariance: ArrayLike) -> None:
        self.mean = finite("mean", mean, None)
        self.covariance = covariance_matrix("covariance", covariance, len(self.mean))

    @staticmethod
    def trusted(mean: Array, covariance: Array, angles: tuple[int, ...] = ()) -> "Gaussian":
        """Skip the checks and copies, which cost a filter more than its own step."""
        self = object.__new__(Gaussian)
        self.mean, self.covariance, self.angles = mean, covariance, angles
        return self

    @property
    def whitener(self) -> Array:
        """The lower triangular W with W covariance W' = I."""
        if self._whitener is None:
            self._whitener = whitener(self.covariance)
        return self._whitener

    @property
    def information(self) -> Array:
        information: Array = self.whitener.T.dot(self.whitener)
        return information

    def standardize_innovation(self, innovation: Array) -> Array:
        z: Array = self.whitener.dot(innovation)
        return z


class StudentT(Prediction):
    """A multivariate Student-t prediction: J = (v + d) / (v + d + 2) scale^-1.

    With v <= 2 degrees the variances are infinite, but J is not.
    """

    def __init__(self, mean: ArrayLike, scale: ArrayLike, degrees: float) -> None:
        self.mean = finite("mean", mean, None)
        self.scale = covariance_matrix("scale", scale, len(self.mean))
        self.degrees = above("degrees", degrees)
        if degrees > 2.0:
            self.covariance = self.scale * (degrees / (degrees - 2.0))
        else:
            self.covariance = np.where(self.scale == 0.0, 0.0, np.copysign(np.inf, self.scale))

    @staticmethod
    def like(moments: Prediction, degrees: float) -> "StudentT":
        """Return the one with the same mean and covariance, unchecked. It needs v > 2."""
        self = object.__new__(StudentT)
        self.mean, self.covariance, self.angles = moments.mean, moments.covariance, moments.angles
        self.scale, self.degrees = self.covariance * (1.0 - 2.0 / degrees), degrees
        return self

    @property
    def information(self) -> Array:
        white, total = whitener(self.scale), self.degrees + len(self.mean)
        information: Array = white.T.dot(white) * (total / (total + 2.0))
        return information

    def standardize_innovation(self, innovation: Array) -> Array:
        white = whitener(self.scale).dot(innovation)
        degrees, scale = student_conditionals(white, self.degrees)
        return normal_quantile(stdtr(degrees, white / scale), stdtr(degrees, -white / scale))


class Laplace(Prediction):
    """Independent Laplace axes with density exp(-|y - mean| / b) / 2b: J = diag(1 / b^2)."""

    def __init__(self, mean: ArrayLike, scale: ArrayLike) -> None:
        self.mean = finite("mean", mean, None)
        self.scale = finite("scale", scale, len(self.mean))
        above("scale", self.scale.min())
        self.covariance = np.diag(2.0 * self.scale**2)

    @property
    def information(self) -> Array:
        return np.diag(self.scale**-2.0)

    def standardize_innovation(self, innovation: Array) -> Array:
        tail = 0.5 * np.exp(-np.abs(innovation) / self.scale)
        z: Array = np.copysign(normal_quantile(tail, 1.0 - tail), innovation)
        return z
