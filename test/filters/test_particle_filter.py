"""The particle filter where plain ones collapse."""

import numpy as np
import pytest
from filterpy.monte_carlo import systematic_resample as filterpy_resample

from psa_ros.filters import Sensor, Transition, make_filter
from psa_ros.filters.particle import systematic_resample


@pytest.mark.parametrize("seed", range(5))
def test_resampler_matches_filterpy(seed):
    weights = np.random.default_rng(seed).dirichlet(np.full(200, 0.2))
    np.random.seed(seed)  # noqa: NPY002
    theirs = filterpy_resample(weights)
    ours = systematic_resample(weights, np.random.RandomState(seed).random_sample())
    assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize("offset", [0.0, 1 - 1e-16])
def test_resampler_never_draws_a_zero_weight(offset):
    assert set(systematic_resample(np.array([0, 0.45, 0.45, 0]), offset)) == {1, 2}


@pytest.mark.parametrize(("start", "slip"), [(100, 0.0), (100, 0.05), (0.01, 0.1)])
def test_heading_from_centimetre_fixes_is_as_good_as_kalman(start, slip):
    rng, prior = np.random.default_rng(0), np.diag([start**2, start**2, 0.5, 0.5])
    state = np.array([*rng.normal(0, start, 2), np.cos(2.0), np.sin(2.0)])
    step = Transition(np.eye(4) + 2.0 * np.eye(4, k=2), np.diag([slip**2, slip**2, 0, 0]))
    sensor = Sensor(np.eye(2, 4), 1e-4 * np.eye(2))
    exact, cloud = (make_filter(kind, np.zeros(4), prior) for kind in ("kalman", "particle"))
    for _ in range(80):
        state = step.model @ state + np.append(rng.normal(0, slip, 2), [0, 0])
        observed = state[:2] + rng.normal(0, 0.01, 2)
        for belief in (exact, cloud):
            belief.predict(step)
            belief.update(sensor, observed)
    deviations = np.sqrt(exact.covariance.diagonal())
    assert np.abs((cloud.mean - exact.mean) / deviations).max() < 0.7
    assert np.sqrt(cloud.covariance.diagonal()) == pytest.approx(deviations, rel=0.2)


def beacon(x, y):
    return Sensor(lambda states: np.hypot(states[:, :1] - x, states[:, 1:] - y), np.array([[0.01]]))


def test_one_range_leaves_a_ring_and_three_a_point():
    cloud, place = make_filter("particle", [0, 0], 900 * np.eye(2)), np.array([[12.0, 16.0]])
    cloud.update(beacon(0, 0), np.array([20.0]))
    assert cloud.weights @ np.abs(np.hypot(*cloud.particles.T) - 20) < 0.5
    assert np.sqrt(cloud.covariance.diagonal()).min() > 10
    for sensor in [beacon(40, 0), beacon(0, 40), beacon(0, 0)] * 3:
        cloud.update(sensor, sensor.apply(place)[0])
    assert cloud.mean == pytest.approx(place[0], abs=0.15)


@pytest.mark.parametrize("observed", [4.0, 6.0, 30.0, 1e6])
def test_survives_an_observation_that_no_particle_explains(observed):
    cloud = make_filter("particle", [0.0], [[1.0]])
    cloud.update(Sensor(np.eye(1), np.eye(1)), np.array([observed]))
    assert cloud.covariance[0, 0] == pytest.approx(0.5, rel=0.3)
    assert cloud.weights @ cloud.particles == pytest.approx([observed / 2], abs=0.2)


def test_observations_standardize_to_normal_when_the_cloud_is_wide():
    rng, covariance = np.random.default_rng(0), np.array([[900.0, 300.0], [300.0, 400.0]])
    expected = make_filter("particle", [0, 0], covariance).expect(Sensor(np.eye(2), np.eye(2)))
    z = np.array(
        [expected.standardize(y) for y in rng.multivariate_normal([0, 0], covariance, 1500)]
    )
    assert np.cov(z.T) == pytest.approx(np.eye(2), abs=0.1)
    assert expected.standardize([150.0, 50.0])[0] == pytest.approx(5, abs=0.5)


def test_seed_decides_the_result():
    def run(seed):
        cloud = make_filter("particle", [0.0], [[1.0]], rng=np.random.default_rng(seed))
        cloud.update(Sensor(np.eye(1), np.array([[0.01]])), np.array([1.0]))
        return cloud.mean[0]

    assert run(1) == run(1) != run(2)
