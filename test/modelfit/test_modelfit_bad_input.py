"""Bad input raises an error that names the argument."""

from math import inf, nan

import numpy as np
import pytest

from psa_ros import modelfit as mf


def normal(y, theta):
    return -((y - theta[:, None]) ** 2) / 2


def regression():
    statistics = mf.RegressionStatistics(1)
    statistics.add([[1], [2]], [1, 3])
    return statistics


NODES = mf.Nodes.quadrature([(-8, 8)], order=50)
BOUNDED = mf.LeastDistance(normal, np.tanh, NODES)
MOMENTS = mf.LeastDistance(normal, lambda y: np.c_[y, y * y], NODES)
TABLE = mf.DistanceMap(BOUNDED, [[-0.5, 0.5]], [[0, 1]])

CASES = [
    ("dim", lambda: mf.FitTest(0, 1e-3)),
    ("dim", lambda: mf.FitTest(1.5, 1e-3)),
    ("dim", lambda: mf.FitTest(10_000, 1e-3)),
    ("false_alarm_rate", lambda: mf.FitTest(1, 0)),
    ("false_alarm_rate", lambda: mf.FitTest(1, nan)),
    ("false_alarm_rate", lambda: mf.FitTest(1, 36_000)),
    ("tolerated_bias", lambda: mf.FitTest(1, 1e-3, tolerated_bias=-1)),
    ("tolerated_scale", lambda: mf.FitTest(1, 1e-3, tolerated_scale=(2, 1))),
    ("tolerated_scale", lambda: mf.FitTest(1, 1e-3, tolerated_scale=(0, nan))),
    ("tolerated_correlation", lambda: mf.FitTest(1, 1e-3, tolerated_correlation=1)),
    ("samples", lambda: mf.FitTest(1, 1e-3).detectable_bias(0)),
    ("samples", lambda: mf.EmpiricalDensity([1, nan])),
    ("samples", lambda: mf.EmpiricalDensity([])),
    ("samples", lambda: mf.EmpiricalDensity([[1], [1, 2]])),
    ("weights", lambda: mf.EmpiricalDensity([1, 2], [0, 0])),
    ("log_density", lambda: mf.EmpiricalDensity([1, 2]).inaccuracy(lambda y: y * nan)),
    ("counts", lambda: mf.split_inaccuracy([0, 0], [0.5, 0.5])),
    ("model", lambda: mf.split_inaccuracy([1, 2], [0.5, 0.6])),
    ("regressors", lambda: regression().update([nan], 1)),
    ("regressors", lambda: regression().add([[1, 2]], [1])),
    ("y", lambda: regression().update([1], inf)),
    ("weight", lambda: regression().update([1], 1, -1)),
    ("weights", lambda: regression().add([[1]], [1], [0])),
    ("other", lambda: regression() + mf.RegressionStatistics(2)),
    ("columns", lambda: regression().select([1])),
    ("prior_covariance", lambda: regression().fit([0], [[-1]])),
    ("the statistic", lambda: mf.RegressionStatistics(1).fit()),
    ("mean", lambda: BOUNDED([1.01], [0])),
    ("mean", lambda: BOUNDED([nan], [0])),
    ("mean", lambda: BOUNDED([0, 0], [0])),
    ("mean", lambda: MOMENTS([1, 0.9], [0])),
    ("mean", lambda: mf.LeastDistance(normal, lambda y: np.c_[y, y], NODES)([0, 0.1], [0])),
    ("parameters", lambda: BOUNDED([0], [nan])),
    ("statistic", lambda: mf.LeastDistance(normal, lambda y: y * nan, NODES)),
    ("log_density", lambda: mf.LeastDistance(lambda y, t: y, np.tanh, NODES)([0], [0, 1])),
    ("bounds", lambda: mf.Nodes.quadrature([(1, 0)])),
    ("order", lambda: mf.Nodes.quadrature([(0, 1)] * 9)),
    ("log_proposal", lambda: mf.Nodes.monte_carlo([1, 2], [0, nan])),
    ("mean", lambda: mf.BERNOULLI.distance(1.2, 0.5)),
    ("model_mean", lambda: mf.EXPONENTIAL.distance(1, -1)),
    ("covariance", lambda: mf.normal_distance([0, 0], np.ones((2, 2)), [0, 0], np.eye(2))),
    ("grid", lambda: mf.GridStatistic(normal, [0])),
    ("points", lambda: mf.GridStatistic(normal, [0, 1]).update([nan])),
    ("distances", lambda: mf.approximate_posterior([nan], 1)),
    ("log_prior", lambda: mf.approximate_posterior([0, 1], 1, [-inf, -inf])),
    ("level", lambda: mf.location_interval(0, 1, 1, level=95)),
    ("mean", lambda: TABLE([0.6], [0.5])),
    ("parameters", lambda: TABLE([0], [2])),
    ("mean_axes", lambda: mf.DistanceMap(BOUNDED, [[1, 0]], [[0, 1]])),
    ("mean_axes", lambda: mf.DistanceMap(BOUNDED, [range(100)] * 4, [[0, 1]])),
    ("distance", lambda: mf.evolve([0], lambda n: [], lambda n: nan)),
    ("seeds", lambda: mf.evolve([], lambda n: [], float)),
]


@pytest.mark.parametrize(("name", "call"), CASES)
def test_the_error_names_the_argument(name, call):
    with pytest.raises(ValueError, match=f"^{name} "):
        call()
