"""The grid statistic, the posterior built on it, and intervals."""

import pickle

import numpy as np
import pytest
from scipy import special, stats

from psa_ros import modelfit as mf


def cauchy(y, theta):
    return -np.log(np.pi * (1 + (y - theta[:, None]) ** 2))


def cauchy_regression(points, theta):
    return -np.log(np.pi * (1 + (points[:, 0] - theta[:, None] * points[:, 1]) ** 2))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("dynamic", [False, True])
def test_the_profile_on_the_grid_is_exact(dynamic, seed):
    rng, grid = np.random.default_rng(seed), np.linspace(-2, 2, 7)
    model, data, bounds = cauchy, 0.3 + rng.standard_cauchy(100), [(-np.inf, np.inf)]
    if dynamic:
        z = rng.uniform(-2, 2, 100)
        model, data, bounds = cauchy_regression, np.c_[data + 0.5 * z, z], [*bounds, (-2, 2)]
    statistic = mf.GridStatistic(model, grid)
    for part in np.array_split(data, 7):
        statistic.update(part)
    distance = mf.LeastDistance(model, statistic, mf.Nodes.quadrature(bounds, order=60))
    posterior = mf.approximate_posterior(distance(statistic.mean, grid), 100, -(grid**2))
    exact = model(data, grid).sum(axis=1)
    assert np.log(posterior) == pytest.approx(special.log_softmax(exact - grid**2), abs=1e-6)
    assert statistic.log_likelihood == pytest.approx(exact - exact[0])


def test_the_grid_statistic_does_not_grow_with_the_data():
    statistic = mf.GridStatistic(cauchy, [0, 1, 2])
    statistic.update(np.zeros(300))
    size = len(pickle.dumps(statistic))
    statistic.update(np.arange(50_000))
    assert len(pickle.dumps(statistic)) == size


def test_the_location_interval_is_that_of_the_approximate_posterior():
    theta = np.linspace(-2, 4, 2001)
    posterior = mf.approximate_posterior((theta - 1) ** 2 / (2 * 3**2), 36)
    expected = stats.norm.interval(0.9, 1, 0.5)
    assert mf.posterior_interval(theta, posterior, 0.9) == pytest.approx(expected, abs=1e-4)
    assert mf.location_interval(1, 3, 36, level=0.9) == pytest.approx(expected)


@pytest.mark.parametrize("count", [1, 5, 100])
def test_the_location_interval_allows_for_correlated_noise(count):
    lags = np.abs(np.subtract.outer(np.arange(count), np.arange(count)))
    expected = stats.norm.interval(0.95, 0, 2 * np.sqrt((0.8**lags).mean()))
    assert mf.location_interval(0, 2, count, correlation=0.8) == pytest.approx(expected)


@pytest.mark.parametrize("model", [cauchy, lambda y, theta: -((y - theta[:, None]) ** 2) / 2])
def test_a_grid_so_fine_that_its_statistics_are_redundant_still_works(model):
    statistic = mf.GridStatistic(model, np.linspace(-2, 2, 41))
    statistic.update(np.random.default_rng(0).standard_t(2, 1000))
    distance = mf.LeastDistance(model, statistic, mf.Nodes.quadrature([(-np.inf, np.inf)]))
    distances = distance(statistic.mean, statistic.grid)
    assert 1000 * (distances[0] - distances) == pytest.approx(statistic.log_likelihood, abs=1e-4)
