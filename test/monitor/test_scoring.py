"""The published numbers against the library's own."""

import math

import numpy as np
import pytest

from psa_ros.monitor.scoring import make_scores
from psa_ros.proficiency import Gaussian, StudentT


@pytest.mark.parametrize("dim", [1, 2, 3, 4])
@pytest.mark.parametrize("degrees", [None, 5.0])
def test_scores_are_those_of_the_prediction(dim, degrees):
    factor = np.random.default_rng(dim).normal(size=(dim, dim + 2))
    noise, zeros = factor @ factor.T, [0.0] * dim
    prediction = Gaussian(zeros, 4 * noise)
    prediction = StudentT.like(prediction, degrees) if degrees else prediction
    scores = make_scores(prediction, noise, tuple("abcd"[:dim]), zeros, 0, 1, 0, zeros, degrees)
    assert scores.information == pytest.approx(prediction.information.ravel())
    assert scores.bound == pytest.approx(prediction.bound)
    assert scores.spread == pytest.approx(prediction.spread)
    assert scores.proficiency == pytest.approx(prediction.proficiency)
    assert scores.efficiency == pytest.approx(0.25)


def test_scores_stay_finite():
    singular = Gaussian.trusted(np.zeros(2), np.ones((2, 2)))
    scores = make_scores(singular, np.eye(2), ("x", "y"), [0, 0], math.inf, 0, 1, [math.nan, 1])
    numbers = scores.kl_divergence, scores.proficiency, *scores.detectable_bias, *scores.information
    assert all(map(math.isfinite, numbers))
