"""Process noise is continuous-time, however the steps fall."""

import numpy as np
import pytest

from psa_ros.filters import make_filter
from psa_ros.filters.models import ConstantVelocity, Linear, RandomWalk


def spring(**options):
    dynamics = np.array([[0.0, 1.0], [-4.0, -0.5]])
    return Linear(dynamics, np.diag([0.0, 2.0]), np.eye(1, 2), ["value"], **options)


@pytest.mark.parametrize("model", [RandomWalk({"value": 2.0}), ConstantVelocity(3, 1), spring()])
def test_many_short_steps_equal_one_long_one(model):
    size = len(model.mean)
    whole, parts = (make_filter("kalman", np.ones(size), np.eye(size)) for _ in range(2))
    whole.predict(model.transition(3.0))
    for dt in 3.0 * np.random.default_rng(0).dirichlet(np.ones(30)):
        parts.predict(model.transition(dt))
    assert parts.mean == pytest.approx(whole.mean)
    assert parts.covariance == pytest.approx(whole.covariance)


def test_constant_velocity_has_the_textbook_noise():
    noise = ConstantVelocity(3, 1).transition(2.0).noise
    assert noise[np.ix_([0, 4], [0, 4])] == pytest.approx(9 * np.array([[8 / 3, 2], [2, 2]]))


def test_stable_model_reaches_its_stationary_noise_over_a_long_gap():
    assert spring().transition(5000.0).noise == pytest.approx(np.diag([0.5, 2.0]), abs=1e-9)


def test_discrete_model_takes_whole_steps():
    model = Linear(np.array([[0.5]]), np.eye(1), np.eye(1), ["value"], period=0.1)
    step = model.transition(0.31)
    assert (step.model.item(), step.noise.item()) == (0.125, 1 + 0.25 + 0.0625)


def test_output_of_one_channel_comes_before_that_of_any():
    outputs = ["x", "gps.x", "gps.y"]
    model = Linear(np.eye(3), np.eye(3), np.eye(3), outputs, variances=[0.0, 2.0, 0.0])
    assert model.observes("gps") == {"x": 2.0, "y": None}
    assert model.observes("other") == {"x": None}
    assert model.sensor("gps", ("x",), np.eye(1)).model.tolist() == [[0, 1, 0]]
