"""Closed forms against the three samplers, and each prediction's map to z."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from psa_ros.proficiency import (
    Gaussian,
    Laplace,
    Mixture,
    StudentT,
    direct_information,
    importance_information,
    markov_information,
)

MEAN, SCALE = np.array([1.0, -2.0]), np.array([[2.0, 0.6], [0.6, 0.5]])
MODES = [0.3, 0.7], [MEAN, MEAN + 1.5], [0.2 * SCALE, np.eye(2)]


def case(name, count=20_000):
    """Return a prediction, its log density from scipy, and draws."""
    rng = np.random.default_rng(0)
    if name == "laplace":
        law = stats.laplace(MEAN, [2.0, 0.5])
        return Laplace(MEAN, [2.0, 0.5]), lambda y: law.logpdf(y).sum(1), law.rvs((count, 2), rng)
    if name == "mixture":
        laws = [stats.multivariate_normal(*mode) for mode in zip(*MODES[1:], strict=True)]
        draws = np.where(rng.random((count, 1)) < 0.3, *(law.rvs(count, rng) for law in laws))
        weights = np.array(MODES[0])[:, None]
        return Mixture(*MODES), lambda y: logsumexp([p.logpdf(y) for p in laws], 0, weights), draws
    if name == "student":
        law = stats.multivariate_t(MEAN, SCALE, 3.0)
        return StudentT(MEAN, SCALE, 3.0), law.logpdf, law.rvs(count, rng)
    law = stats.multivariate_normal(MEAN, SCALE)
    return Gaussian(MEAN, SCALE), law.logpdf, law.rvs(count, rng)


every_case = pytest.mark.parametrize("name", ["gaussian", "student", "laplace", "mixture"])


@every_case
@pytest.mark.parametrize("sampler", ["direct", "importance", "markov"])
def test_each_sampler_agrees_with_the_closed_form(name, sampler):
    (prediction, log_density, draws), rng = case(name), np.random.default_rng(1)
    if sampler == "direct":
        estimate = direct_information(log_density, draws)
    elif sampler == "importance":
        wide = stats.multivariate_t(MEAN, 3 * np.eye(2), 2.0)
        estimate = importance_information(log_density, wide.rvs(30_000, rng), wide.logpdf)
    else:
        estimate = markov_information(log_density, [5, 5], 100 * np.eye(2), rng=rng, draws=40_000)
    error = np.abs(estimate.information - prediction.information)
    assert (error <= 4 * estimate.standard_error + 2e-3 * prediction.proficiency).all()
    assert (estimate.standard_error.diagonal() < 0.06 * estimate.information.diagonal()).all()


def normal(points):
    return -0.5 * (points**2).sum(axis=1)


@pytest.mark.parametrize(
    "estimator",
    [
        lambda rng: direct_information(normal, rng.normal(size=(500, 1)), score=np.negative),
        lambda rng: importance_information(
            normal, rng.normal(0, 2, (500, 1)), lambda y: normal(y / 2)
        ),
        lambda rng: markov_information(normal, [0.0], [[1.0]], rng=rng, draws=1000),
    ],
)
def test_standard_error_is_the_scatter_between_runs(estimator):
    runs = [estimator(np.random.default_rng(seed)) for seed in range(40)]
    scatter = np.sqrt(np.mean([(run.information - 1) ** 2 for run in runs]))
    assert np.mean([run.standard_error for run in runs]) == pytest.approx(scatter, rel=0.3)


@every_case
def test_observations_standardize_to_independent_normals(name):
    prediction, _, draws = case(name, 1500)
    z = np.array([prediction.standardize(y) for y in draws])
    assert min(stats.kstest(axis, "norm").pvalue for axis in z.T) > 0.005
    assert stats.kstest((z**2).sum(axis=1), "chi2", (2,)).pvalue > 0.005
    assert np.isfinite(prediction.standardize([1e9, -1e9])).all()


@pytest.mark.parametrize("dim", [1, 2, 6])
def test_separate_modes_have_the_bound_of_one_but_not_its_spread(dim):
    two = Mixture([1, 1], [np.zeros(dim), np.full(dim, 10.0)], [0.01 * np.eye(dim)] * 2)
    assert two.bound == pytest.approx(np.full(dim, 0.1))
    assert two.spread == pytest.approx(np.full(dim, 5.0), rel=1e-3)


def test_cauchy_has_information_but_no_variance():
    cauchy = StudentT([0.0], [[4.0]], 1.0)
    assert cauchy.proficiency == pytest.approx(1 / 8) and cauchy.spread[0] == np.inf


@pytest.mark.parametrize("law", [stats.uniform(-1, 2), stats.expon()])
def test_hard_edge_is_refused(law):
    with pytest.raises(ValueError, match="hard edge"):
        direct_information(lambda y: law.logpdf(y[:, 0]), law.rvs((5000, 1), 0))
    with pytest.raises(ValueError, match="hard edge"):
        draws = np.random.default_rng(0).normal(size=(5000, 1))
        importance_information(lambda y: law.logpdf(y[:, 0]), draws, normal)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: Gaussian([np.nan], [[1]]), "mean"),
        (lambda: Gaussian(MEAN, [[1, 2], [2, 1]]), "covariance"),
        (lambda: Gaussian(MEAN, [[1, 0.5], [0, 1]]), "covariance"),
        (lambda: Gaussian(MEAN, SCALE).standardize([1.0]), "observed"),
        (lambda: StudentT(MEAN, SCALE, 0), "degrees"),
        (lambda: StudentT(MEAN, np.ones((2, 2)), 3), "scale"),
        (lambda: Laplace(MEAN, [1, 0]), "scale"),
        (lambda: Mixture([0, 0], *MODES[1:]), "weights"),
        (lambda: Mixture(*MODES[:2], [SCALE, -SCALE]), "covariances"),
        (lambda: direct_information(normal, [[np.inf], [0]]), "draws"),
        (lambda: direct_information(lambda y: y[:, 0] * np.nan, [[1], [0]]), "log_density"),
        (
            lambda: importance_information(normal, np.arange(50.0)[:, None], lambda y: 0 * y[:, 0]),
            "draws",
        ),
    ],
)
def test_bad_argument_is_named(call, name):
    with pytest.raises(ValueError, match=f"^{name} "):
        call()


def test_mixed_units_are_no_error():
    assert Gaussian([0, 0], np.diag([1e12, 1e-12])).proficiency == pytest.approx(1.0)
