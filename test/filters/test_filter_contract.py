"""Every filter against answers worked out by hand."""

import numpy as np
import pytest

from psa_ros.filters import Sensor, Transition, make_filter

KINDS = ["kalman", "ekf", "ukf", "particle"]
every_filter = pytest.mark.parametrize("kind", KINDS)


def as_matrix(kind, matrix, noise):
    return kind(np.array(matrix, float), np.array(noise, float))


def as_function(kind, matrix, noise):
    matrix = np.array(matrix, float)
    return kind(lambda states: states @ matrix.T, np.array(noise, float), lambda _: matrix)


def without_jacobian(kind, matrix, noise):
    return kind(lambda states: states @ np.transpose(matrix), np.array(noise, float))


every_form = pytest.mark.parametrize("form", [as_matrix, as_function, without_jacobian])


def close(kind, expected):
    return pytest.approx(np.array(expected), abs=0.04 if kind == "particle" else 1e-8)


@every_filter
@every_form
def test_first_step_two_updates_at_one_stamp_and_uneven_steps(kind, form):
    belief = make_filter(kind, [0.0], [[1.0]], particles=20_000)
    sensor = form(Sensor, [[1]], [[1]])
    steps = [
        # dt, observed, then S and the mean and variance after the update
        (0, 1.0, 2, 1 / 2, 1 / 2),
        (0.5, 1.5, 2, 1, 1 / 2),
        (0, 2.5, 3 / 2, 3 / 2, 1 / 3),
        (8 / 3, 3.5, 4, 3, 3 / 4),
    ]
    for dt, observed, variance, mean, posterior in steps:
        if dt:
            belief.predict(form(Transition, [[1]], [[dt]]))
        expected = belief.expect(sensor)
        assert expected.covariance == close(kind, [[variance]])
        assert expected.information == close(kind, [[1 / variance]])
        z = (observed - expected.mean) / variance**0.5
        assert expected.standardize([observed]) == close(kind, z)
        belief.update(sensor, np.array([observed]))
        assert belief.mean == close(kind, [mean])
        assert belief.covariance == close(kind, [[posterior]])


@every_filter
@every_form
def test_sensors_of_different_sizes_and_no_process_noise(kind, form):
    belief = make_filter(kind, [0.0, 1.0], np.eye(2), particles=20_000)
    belief.predict(form(Transition, [[1, 1], [0, 1]], np.zeros((2, 2))))
    belief.update(form(Sensor, [[1, 0]], [[2]]), np.array([3.0]))
    assert belief.mean == close(kind, [2, 1.5])
    assert belief.covariance == close(kind, [[1, 0.5], [0.5, 0.75]])
    both = form(Sensor, np.eye(2), [[1, 0.5], [0.5, 0.75]])
    assert belief.expect(both).information == close(kind, [[0.75, -0.5], [-0.5, 1]])
    belief.update(both, np.array([3.0, 1.5]))
    assert belief.mean == close(kind, [2.5, 1.5])
    assert belief.covariance == close(kind, [[0.5, 0.25], [0.25, 0.375]])


@every_filter
@every_form
def test_angles_wrap(kind, form):
    belief, sensor = make_filter(kind, [3.1], [[0.04]]), form(Sensor, [[1]], [[0.04]])
    sensor.angles = (0,)
    assert belief.expect(sensor).innovation([3.3 - 2 * np.pi]) == close(kind, [0.2])
    belief.update(sensor, np.array([3.3 - 2 * np.pi]))
    assert belief.mean == close(kind, [3.2])


@every_filter
@every_form
def test_expecting_and_refused_observations_change_nothing(kind, form):
    asked, left = (make_filter(kind, [0.0], [[1.0]]) for _ in range(2))
    sensor = form(Sensor, [[1]], [[0.01]])
    assert asked.expect(sensor).proficiency > 0
    with pytest.raises(ValueError, match="observed"):
        asked.update(sensor, np.array([np.nan]))
    for belief in (asked, left):
        belief.update(sensor, np.array([1.0]))
    assert asked.mean == left.mean and asked.covariance == left.covariance


@every_filter
def test_heavy_tailed_sensor_shrugs_off_an_outlier(kind):
    belief, sensor = make_filter(kind, [0.0], [[1.0]]), Sensor(np.eye(1), np.eye(1), degrees=4)
    assert 4 < belief.expect(sensor).standardize([100.0])[0] < 7
    belief.update(sensor, np.array([100.0]))
    assert abs(belief.mean[0]) < 0.2


@every_filter
def test_singular_covariance_and_a_sharp_range_never_raise(kind):
    belief = make_filter(kind, [30.0, 40.0, 1.0], [[1e4, 1e4, 0], [1e4, 1e4, 0], [0, 0, 0]])
    sensor = Sensor(lambda states: np.hypot(states[:, :1], states[:, 1:2]), np.array([[1e-12]]))
    for _ in range(10):
        belief.predict(as_function(Transition, np.eye(3), np.zeros((3, 3))))
        assert np.isfinite(belief.expect(sensor).standardize([50.0])).all()
        belief.update(sensor, np.array([50.0]))
    assert np.isfinite(belief.covariance).all() and belief.mean[2] == pytest.approx(1.0, abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (("magic", [0.0], [[1.0]]), "kind"),
        (("ekf", [np.nan], [[1.0]]), "mean"),
        (("ekf", [0.0], [[-1.0]]), "covariance"),
    ],
)
def test_bad_argument_is_named(arguments, name):
    with pytest.raises(ValueError, match=name):
        make_filter(*arguments)
