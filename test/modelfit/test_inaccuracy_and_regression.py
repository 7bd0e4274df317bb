"""Inaccuracy from samples, from tables and from the regression statistics."""

import pickle

import numpy as np
import pytest
from scipy import stats

from psa_ros import modelfit as mf


def data(count=200, seed=0):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(count, 3))
    return z, z @ [1, -2, 0] + 0.5 * rng.normal(size=count)


def statistic(z, y, weights=None):
    statistics = mf.RegressionStatistics(z.shape[1])
    statistics.add(z, y, weights)
    return statistics


def test_the_empirical_density_gathers_repeats_and_weights():
    density = mf.EmpiricalDensity([2, 1, 2, 7], [1, 1, 2, 0])
    assert (density.points.tolist(), density.masses.tolist()) == ([1, 2], [0.25, 0.75])
    assert density.inaccuracy(lambda y: np.where(y == 1, -np.inf, 0)) == np.inf


def test_inaccuracy_is_distance_plus_entropy():
    counts, model = [3, 0, 5], np.array([0.2, 0.3, 0.5])
    split = mf.split_inaccuracy(counts, model)
    samples = mf.EmpiricalDensity([0] * 3 + [2] * 5)
    assert split.inaccuracy == pytest.approx(
        samples.inaccuracy(lambda y: np.log(model[y.astype(int)]))
    )
    assert split.entropy == pytest.approx(stats.entropy(counts))
    assert split.distance == pytest.approx(stats.entropy(counts, model))


def test_conditional_inaccuracy_splits_too():
    counts, model = np.array([[3, 1], [0, 0], [2, 4]]), np.array([[0.5, 0.5], [1, 0], [0.1, 0.9]])
    split = mf.split_inaccuracy(counts, model)
    assert split.inaccuracy == pytest.approx(-np.log(0.5**4 * 0.1**2 * 0.9**4) / 10)
    assert split.entropy == pytest.approx(0.4 * stats.entropy([3, 1]) + 0.6 * stats.entropy([2, 4]))


def test_the_fit_is_least_squares_in_any_units():
    z, y = data()
    units = np.array([1e-6, 1, 1e6])
    fit = statistic(z * units, y).fit()
    theta, residual, *_ = np.linalg.lstsq(z, y, rcond=None)
    assert fit.coefficients * units == pytest.approx(theta)
    assert fit.variance == pytest.approx(residual[0] / len(y))
    covariance = fit.covariance * np.outer(units, units)
    assert covariance == pytest.approx(fit.variance * np.linalg.inv(z.T @ z))


def test_one_at_a_time_merged_pickled_and_repeated_samples_agree():
    z, y = data()
    weights = np.random.default_rng(1).integers(0, 4, len(y))
    first = mf.RegressionStatistics(3)
    for sample in zip(z[:150].tolist(), y, weights, strict=False):
        first.update(*sample)
    merged = pickle.loads(pickle.dumps(first)) + statistic(z[150:], y[150:], weights[150:])
    repeated = statistic(z.repeat(weights, axis=0), y.repeat(weights))
    assert merged.count == repeated.count
    assert merged.fit().coefficients == pytest.approx(repeated.fit().coefficients)
    assert merged.fit().covariance == pytest.approx(repeated.fit().covariance)


def test_held_out_inaccuracy_is_the_mean_negative_log_density():
    fit = statistic(*data()).select([1, 0]).fit()
    z, y = data(seed=1)
    density = stats.norm(z[:, [1, 0]] @ fit.coefficients, np.sqrt(fit.variance))
    assert statistic(z, y).select([1, 0]).inaccuracy(fit) == pytest.approx(
        -density.logpdf(y).mean()
    )


def test_a_prior_gives_the_gaussian_posterior():
    z, y = data(10)
    mean, covariance = np.array([0.5, -1, 0]), np.diag([0.01, 1, 100])
    fit = statistic(z, y).fit(mean, covariance)
    precision = z.T @ z / fit.variance + np.linalg.inv(covariance)
    pull = z.T @ y / fit.variance + np.linalg.solve(covariance, mean)
    assert fit.coefficients == pytest.approx(np.linalg.solve(precision, pull), rel=1e-3)
    assert fit.covariance == pytest.approx(np.linalg.inv(precision), rel=1e-3)
    assert mf.RegressionStatistics(3).fit(mean, covariance).coefficients == pytest.approx(mean)


def test_an_exact_fit_and_an_idle_regressor_stay_finite():
    z = data()[0] * [1, 1, 0]
    statistics = statistic(z, 2 * z[:, 0])
    fit = statistics.fit([0, 0, 7])
    assert fit.coefficients == pytest.approx([2, 0, 7], abs=1e-9)
    assert fit.covariance[2, 2] > 1e6
    assert np.isfinite(statistics.inaccuracy(fit))


def test_evolution_finds_the_true_regressors_and_scores_each_structure_once():
    statistics, scored = statistic(*data()), []

    def distance(columns):
        scored.append(columns)
        part = statistics.select(sorted(columns))
        return part.inaccuracy(part.fit()) + 0.02 * len(columns)

    def offspring(columns):
        return [child for i in range(3) if (child := columns ^ {i})]

    survivors = mf.evolve([frozenset({2})], offspring, distance, margin=0.1)
    assert [columns for columns, _ in survivors] == [{0, 1}, {0, 1, 2}]
    assert len(scored) == len(set(scored))


def test_evolution_stops_at_its_limits_and_drops_the_unfit():
    survivors = mf.evolve([0], lambda n: [n + 1], lambda n: -n, population=2, generations=5)
    assert survivors == [(5, -5), (4, -4)]
    assert mf.evolve([0], lambda n: [n + 1], lambda n: np.inf if n else 1) == [(0, 1)]
