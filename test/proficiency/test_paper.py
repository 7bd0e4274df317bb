"""The equations of Djurić and Closas, the bound itself, and the examples."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

from psa_ros.filters import Sensor, Transition, make_filter
from psa_ros.proficiency import (
    Autoregression,
    Laplace,
    StudentT,
    a_priori_information,
    constant_proficiency,
)

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("proficiency_*.py"))


@pytest.mark.parametrize("samples", [1, 2, 3, 10])
def test_constant_in_noise_is_the_last_entry_of_the_joint_precision(samples):
    precision = np.linalg.inv(0.5 * np.eye(samples) + 3.0)
    assert constant_proficiency(samples, 3.0, 0.5) == pytest.approx(precision[-1, -1])


def test_constant_in_noise_at_its_limits():
    assert constant_proficiency(2, 0.0, 0.5) == 2.0
    assert constant_proficiency(2, np.inf, 0.5) == 1.0
    assert constant_proficiency(10**9, 3.0, 0.5) == pytest.approx(2.0)


def test_simulation_gives_the_closed_form():
    def history(rng):
        level, belief = rng.normal(0, 3**0.5), make_filter("kalman", [0.0], [[3.0]])
        sensor = Sensor(np.eye(1), np.array([[0.5]]))
        for _ in range(5):
            yield belief.expect(sensor)
            belief.update(sensor, rng.normal(level, 0.5**0.5, 1))

    estimate = a_priori_information(history, rng=np.random.default_rng(0), runs=3)
    expected = [constant_proficiency(n, 3.0, 0.5) for n in range(1, 6)]
    assert estimate.information.ravel() == pytest.approx(expected)


def test_simulation_averages_over_histories():
    def history(rng):
        model = Autoregression(noise_variance=1.0)
        model.update(rng.normal())
        yield model.expect()

    estimate = a_priori_information(history, rng=np.random.default_rng(0), runs=2000)
    # The mean of 1 / (1 + y^2) for a standard normal y.
    assert abs(estimate.information.item() - 0.65568) < 3 * estimate.standard_error.item() < 0.03


def test_autoregression_is_equation_22():
    rng, model = np.random.default_rng(0), Autoregression(noise_variance=0.5, prior_variance=2.0)
    y = [1.0]
    for _ in range(200):
        model.update(y[-1])
        now, before = np.dot(y, y), np.dot(y[:-1], y[:-1])
        assert model.expect().proficiency == pytest.approx((0.5 + 2 * before) / (0.25 + now))
        y.append(rng.normal(0.8 * y[-1], 0.5**0.5))


def test_autoregression_of_order_three_with_an_input_is_the_batch_posterior():
    rng, model = np.random.default_rng(0), Autoregression(3, noise_variance=0.1, inputs=1)
    y, rows = [0.0] * 3, []
    for drive in rng.normal(size=300):
        rows.append([*y[:-4:-1], drive])
        y.append(rng.normal(np.dot([0.5, -0.3, 0.2, 2.0], rows[-1]), 0.1**0.5))
        model.update(y[-1], [drive])
    rows, regressor = np.array(rows), np.array([*y[:-4:-1], 1.0])
    covariance = np.linalg.inv(np.eye(4) + rows.T @ rows / 0.1)
    assert model.coefficients == pytest.approx(covariance @ rows.T @ y[3:] / 0.1)
    assert model.expect([1.0]).covariance == pytest.approx(0.1 + regressor @ covariance @ regressor)


def test_no_predictor_beats_the_bound_and_kalman_meets_it():
    rng, state, belief = np.random.default_rng(0), 0.0, make_filter("kalman", [0.0], [[1.0]])
    step, sensor = Transition(np.array([[0.9]]), np.eye(1)), Sensor(2 * np.eye(1), 3 * np.eye(1))
    y, kalman = np.empty(10_000), np.empty(10_000)
    for t in range(len(y)):
        state = rng.normal(0.9 * state)
        belief.predict(step)
        expected = belief.expect(sensor)
        y[t], kalman[t] = rng.normal(2 * state, 3**0.5), expected.mean[0]
        belief.update(sensor, y[t : t + 1])
    bound, past = 1 / expected.proficiency, np.lib.stride_tricks.sliding_window_view(y[:-1], 8)
    features = np.hstack((past, past**3, np.tanh(past)))
    fitted = features @ np.linalg.lstsq(features, y[8:], rcond=None)[0]
    chance = 3 * np.sqrt(2 / len(y))
    assert np.mean((y - kalman) ** 2) == pytest.approx(bound, rel=chance)
    assert np.mean((y[8:] - fitted) ** 2) > bound * (1 - chance)
    for simple in (0.0, past[:, -1], 0.9 * past[:, -1], past.mean(1), np.median(past, 1)):
        assert np.mean((y[8:] - simple) ** 2) > bound * (1 + chance)


def test_bound_holds_but_is_not_met_under_heavy_tails():
    rng = np.random.default_rng(0)
    for prediction, y in (
        (Laplace([0.0], [2.0]), rng.laplace(0, 2, 20_000)),
        (StudentT([0.0], [[1.0]], 5), rng.standard_t(5, 20_000)),
    ):
        assert y.var() > 1.1 / prediction.proficiency


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: constant_proficiency(0, 1, 1), "samples"),
        (lambda: constant_proficiency(2, np.nan, 1), "prior_variance"),
        (lambda: constant_proficiency(2, 1, 0), "noise_variance"),
        (lambda: Autoregression(-1, noise_variance=1), "order"),
        (lambda: Autoregression(noise_variance=1).update(np.nan), "observed"),
        (lambda: Autoregression(noise_variance=1, inputs=1).expect(), "inputs"),
    ],
)
def test_bad_argument_is_named(call, name):
    with pytest.raises(ValueError, match=f"^{name} "):
        call()


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda path: path.stem)
def test_example_draws_its_figure(script, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(script), str(tmp_path / "figure.png")])
    runpy.run_path(str(script), run_name="__main__")
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
