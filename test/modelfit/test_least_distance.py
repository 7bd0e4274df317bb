"""The dual problem against closed forms, the Pythagorean identity and Kulhavý's bounds."""

import numpy as np
import pytest
from scipy import stats

from psa_ros import modelfit as mf

LINE = mf.Nodes.quadrature([(-np.inf, np.inf)])


def normal(y, theta):
    return stats.norm.logpdf(y, theta[:, None])


def cauchy(y, theta):
    return stats.cauchy.logpdf(y, theta[:, None])


def regression(points, theta):
    return stats.norm.logpdf(points[:, 0], theta[:, None] * points[:, 1])


def two_moments(y):
    return np.column_stack([y, y * y])


def products(points):
    y, z = points.T
    return np.column_stack([y * y, y * z, z * z])


def autoregression(count=300):
    y = [0.0]
    for noise in np.random.default_rng(0).standard_normal(count):
        y.append(0.6 * y[-1] + noise)
    return np.column_stack([y[1:], y[:-1]])


@pytest.mark.parametrize(("mean", "variance"), [(0, 1), (0.7, 0.2), (-3, 4)])
def test_quadrature_meets_the_normal_closed_form(mean, variance):
    theta = np.linspace(-8, 8, 9)
    found = mf.LeastDistance(normal, two_moments, LINE)([mean, mean**2 + variance], theta)
    expected = [mf.normal_distance(mean, variance, t, 1) for t in theta]
    assert found == pytest.approx(expected, abs=1e-6)


def test_monte_carlo_meets_it_too():
    draws = 3 * np.random.default_rng(0).standard_normal(50_000)
    nodes = mf.Nodes.monte_carlo(draws, stats.norm.logpdf(draws, scale=3))
    found = mf.LeastDistance(normal, two_moments, nodes)([1, 3], [0.0])
    assert found == pytest.approx(mf.normal_distance(1, 2, 0, 1), abs=0.01)


@pytest.mark.parametrize(
    ("family", "log_density", "nodes"),
    [
        (mf.BERNOULLI, stats.bernoulli.logpmf, mf.Nodes([0, 1])),
        (mf.POISSON, stats.poisson.logpmf, mf.Nodes(np.arange(40))),
        (mf.EXPONENTIAL, lambda y, m: -y / m - np.log(m), mf.Nodes.quadrature([(0, np.inf)])),
    ],
)
def test_exponential_families_meet_the_dual(family, log_density, nodes):
    theta = np.array([0.1, 0.35, 0.9])
    dual = mf.LeastDistance(lambda y, t: log_density(y, t[:, None]), lambda y: y, nodes)
    assert dual([0.35], theta) == pytest.approx(family.distance([0.35], theta[:, None]), abs=1e-8)


@pytest.mark.parametrize("unit", [1e-8, 1.0, 1e8])
def test_units_and_redundant_entries_of_the_statistic_do_not_matter(unit):
    distance = mf.LeastDistance(normal, lambda y: np.c_[y, unit * y, 0 * y + 1, y * y], LINE)
    assert distance([1, unit, 1, 3], [0.0]) == pytest.approx(mf.normal_distance(1, 2, 0, 1))


def test_a_model_may_rule_out_some_nodes():
    model = np.array([[np.log(0.5), np.log(0.5), -np.inf]])
    distance = mf.LeastDistance(lambda y, t: model, lambda y: y, mf.Nodes([0, 1, 2]))
    assert distance([0.2], [0])[0] == pytest.approx(mf.BERNOULLI.distance(0.2, 0.5))
    with pytest.raises(ValueError, match=r"^mean "):
        distance([1.5], [0])


@pytest.mark.parametrize(
    "nodes",
    [
        mf.Nodes.quadrature([(-9, 9)] * 2, order=60),
        mf.Nodes.quadrature([(-np.inf, np.inf)] * 2, order=80, scale=2),
    ],
)
def test_the_dynamic_form_meets_the_regression_closed_form(nodes):
    data, theta = autoregression(), np.array([0.0, 0.6, 1.1])
    statistics = mf.RegressionStatistics(1)
    statistics.add(data[:, 1:], data[:, 0])
    fits = [mf.RegressionFit(np.array([t]), np.eye(1), 1.0) for t in theta]
    found = mf.LeastDistance(regression, products, nodes)(products(data).mean(axis=0), theta)
    assert found == pytest.approx([statistics.distance(fit) for fit in fits], abs=1e-5)
    assert found[1] < 0


@pytest.mark.parametrize(
    ("model", "statistic", "nodes", "data"),
    [
        (cauchy, lambda y: np.c_[np.tanh(y), np.cos(y)], LINE, autoregression()[:, 0]),
        (regression, products, mf.Nodes.quadrature([(-9, 9)] * 2, order=60), autoregression()),
    ],
)
def test_pythagoras_holds_for_independent_and_dependent_data(model, statistic, nodes, data):
    empirical = mf.EmpiricalDensity(data)
    mean = empirical.mean(statistic)
    tilted = mf.LeastDistance(model, statistic, nodes).just_in_time(mean, [0.3])
    log_model, log_tilted = (
        model(nodes.points, np.array([0.3]))[0],
        tilted.log_density(nodes.points),
    )
    masses = np.exp(log_tilted + nodes.log_volumes)
    assert masses.sum() == pytest.approx(1)
    assert masses @ statistic(nodes.points) == pytest.approx(mean, abs=1e-5)
    whole = empirical.inaccuracy(lambda points: model(points, np.array([0.3]))[0])
    legs = empirical.inaccuracy(tilted.log_density) + masses @ (log_tilted - log_model)
    assert whole == pytest.approx(legs, abs=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_the_distance_of_independent_data_is_between_zero_and_the_full_one(seed):
    rng = np.random.default_rng(seed)
    r, s, h = rng.dirichlet(np.ones(8)), rng.dirichlet(np.ones(8)), rng.normal(size=(8, 7))

    def least(n):
        distance = mf.LeastDistance(
            lambda y, t: np.log([s]), lambda y: h[:, :n], mf.Nodes(range(8))
        )
        return distance(r @ h[:, :n], [0])[0]

    distances = [least(n) for n in range(1, 8)]
    assert (np.diff([0, *distances]) > -1e-9).all()
    assert distances[-1] == pytest.approx(mf.split_inaccuracy(r, s).distance)


@pytest.mark.parametrize("seed", range(10))
def test_the_dynamic_distance_keeps_its_bounds(seed):
    rng = np.random.default_rng(seed)
    r, s = rng.dirichlet(np.ones(12)).reshape(3, 4), rng.dirichlet(np.ones(4), size=3)
    # The statistic fixes the marginal of z, so its entropy is the greatest one in the lower bound.
    h = np.column_stack([np.repeat(np.eye(3), 4, axis=0), rng.normal(size=(12, 2))])
    distance = mf.LeastDistance(lambda p, t: np.log([s.ravel()]), lambda p: h, mf.Nodes(range(12)))
    entropy = stats.entropy(r.sum(axis=1))
    upper = mf.split_inaccuracy(r, s).distance - entropy
    assert -entropy < distance(r.ravel() @ h, [0])[0] < upper


def test_the_statistic_picks_a_model_just_in_time():
    model = mf.LeastDistance(normal, two_moments, LINE).just_in_time([1, 5], [-1, 0, 1, 2])
    assert model.parameter == 1
    assert model.log_density([0, 3]) == pytest.approx(stats.norm.logpdf([0, 3], 1, 2), abs=1e-5)


def test_the_cost_is_sampled_over_vector_parameters_in_one_call():
    def model(y, theta):
        return stats.norm.logpdf(y, theta[:, :1], theta[:, 1:])

    grid = [(m, s) for m in np.linspace(-1, 1, 80) for s in np.linspace(0.5, 2, 70)]
    found = mf.LeastDistance(model, two_moments, LINE)([0.5, 1.25], grid)
    m, s = np.array(grid).T
    assert found == pytest.approx(((1 + (m - 0.5) ** 2) / s**2 - 1) / 2 + np.log(s), abs=1e-7)


def test_the_map_keeps_its_stated_error_which_falls_with_the_step():
    exact = mf.LeastDistance(cauchy, np.tanh, LINE)
    maps = [
        mf.DistanceMap(exact, [np.linspace(-0.7, 0.7, n)], [np.linspace(-2, 2, n)]) for n in (9, 17)
    ]
    theta = np.random.default_rng(0).uniform(-2, 2, 40)
    for table in maps:
        errors = [table(mean, theta) - exact(mean, theta) for mean in np.linspace(-0.7, 0.7, 23)]
        assert 0.5 * table.error < np.abs(errors).max() < 1.05 * table.error
    assert maps[1].error < maps[0].error / 3
