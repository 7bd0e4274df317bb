"""The prediction that a cloud of particles stands for."""

import math
from functools import cached_property

import numpy as np

from psa_ros.proficiency.checks import Array
from psa_ros.proficiency.linalg import moments, whitener
from psa_ros.proficiency.mixture import mixture_transform
from psa_ros.proficiency.particles import cloud_information
from psa_ros.proficiency.prediction import Prediction

_TAIL_SHARE = 0.2


def bandwidth(count: float, dim: int) -> float:
    """Return Silverman's kernel width for ``count`` points, in standard deviations."""
    return min(1.0, math.pow(4.0 / (count * (dim + 2.0)), 1.0 / (dim + 4.0)))


class Cloud(Prediction):
    """Predicted observations in rows, with weights that sum to one, plus noise. Unchecked."""

    def __init__(
        self,
        predicted: Array,
        weights: Array,
        noise: Array,
        degrees: float | None = None,
        angles: tuple[int, ...] = (),
    ) -> None:
        self._predicted, self._weights = predicted, weights
        self._noise, self._degrees, self.angles = noise, degrees, angles
        self.mean, self._scatter = moments(predicted, weights)
        self.covariance = self._scatter + noise

    @cached_property
    def information(self) -> Array:
        return cloud_information(self._predicted, self._weights, self._noise, self._degrees)

    def standardize_innovation(self, innovation: Array) -> Array:
        """Transform through a smoothed cloud, as the bare particles are a set of spikes.

        Smoothing keeps the mean and covariance. One wide component stands for the tails beyond the
        last particle, where a healthy observation would otherwise look impossible.
        """
        weights, degrees = self._weights, self._degrees
        blur = bandwidth(1.0 / weights.dot(weights), len(innovation)) ** 2
        to_scale = 1.0 if degrees is None else 1.0 - 2.0 / degrees
        narrow = whitener(to_scale * (self._noise + blur * self._scatter))
        wide = whitener(to_scale * self.covariance)
        offsets = innovation - math.sqrt(1.0 - blur) * (self._predicted - self.mean)
        white = np.vstack((offsets.dot(narrow.T), wide.dot(innovation)))
        gains = np.repeat([narrow.diagonal(), wide.diagonal()], (len(weights), 1), axis=0)
        shares = np.append((1.0 - _TAIL_SHARE) * weights, _TAIL_SHARE)
        return mixture_transform(shares, white, gains, degrees)
