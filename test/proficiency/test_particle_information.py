"""J of the distribution that particles stand for, against quadrature."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.particle_information import SHAPES, SPREADS, WEIGHTINGS, make_cloud, ratio
from psa_ros.proficiency import Mixture, particle_information
from psa_ros.proficiency.cloud import Cloud

EVEN = np.ones(1000)


@pytest.mark.parametrize("dim", [1, 2, 3])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_median_within_15_percent_and_never_half_too_high(dim, shape, weighting):
    rng = np.random.default_rng(0)
    for spread in SPREADS:
        clouds = [make_cloud(rng, dim, spread, SHAPES[shape], weighting) for _ in range(5)]
        results = [(particle_information(*cloud[:3], rng=rng), cloud[3]) for cloud in clouds]
        assert np.median([ratio(*result) for result in results]) == pytest.approx(1, abs=0.15)
        for ours, truth in results:
            white = np.linalg.inv(np.linalg.cholesky(truth))
            in_each_direction = np.linalg.eigvalsh(white @ ours @ white.T)
            assert in_each_direction.min() > 0.5 and in_each_direction.max() < 1.5


@pytest.mark.parametrize("dim", [1, 2])
def test_narrow_core_in_a_wide_halo(dim):
    rng, eye = np.random.default_rng(0), np.eye(dim)
    points = rng.normal(size=(1000, dim)) * rng.choice([3, 30], (1000, 1))
    truth = Mixture([1, 1], np.zeros((2, dim)), [10 * eye, 901 * eye]).information
    assert ratio(particle_information(points, EVEN, eye), truth) == pytest.approx(1, abs=0.2)


def test_weights_and_not_places_make_the_distribution():
    points = np.random.default_rng(0).uniform(-50, 50, (1000, 1))
    weights = stats.norm(0, 10).pdf(points[:, 0])
    assert particle_information(points, weights, [[1]]).item() == pytest.approx(1 / 101, rel=0.15)


def test_ring_is_seen_as_narrow():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 1000)
    points = 20 * np.column_stack((np.cos(angles), np.sin(angles)))
    assert 0.5 < ratio(particle_information(points, EVEN, np.eye(2)), 0.5 * np.eye(2)) < 1.2


@pytest.mark.parametrize("dim", [1, 3])
def test_collapsed_cloud_has_the_information_of_the_noise(dim):
    points, noise = np.random.default_rng(0).normal(0, 50, (1000, dim)), 4 * np.eye(dim)
    for cloud in ((points, np.eye(1000)[7]), (points[[7] * 1000], EVEN), (points[:1], [1])):
        assert particle_information(*cloud, noise) == pytest.approx(np.eye(dim) / 4)


@pytest.mark.parametrize("dim", [1, 2])
def test_few_survivors_are_not_taken_for_tight_modes(dim):
    clouds = np.random.default_rng(0).normal(0, 30, (30, 20, dim)).repeat(50, axis=1)
    results = [particle_information(points, EVEN, np.eye(dim)) for points in clouds]
    assert np.mean([ratio(j, np.eye(dim) / 901) for j in results]) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("dim", [1, 3])
def test_heavy_tailed_noise(dim):
    cloud = Cloud(np.zeros((10, dim)), np.full(10, 0.1), np.eye(dim), degrees=4.0)
    assert cloud.proficiency == pytest.approx(2 * (4 + dim) / (6 + dim), rel=0.08)


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (([[np.nan], [0]], [1, 1], [[1]]), "predicted"),
        ((np.empty((0, 1)), [], [[1]]), "predicted"),
        (([[1], [0]], [0, 0], [[1]]), "weights"),
        (([[1], [0]], [2, -1], [[1]]), "weights"),
        (([[1], [0]], [1], [[1]]), "weights"),
        (([[1], [0]], [1, 1], [[0]]), "noise_covariance"),
        (([[1], [0]], [1, 1], np.eye(2)), "noise_covariance"),
    ],
)
def test_bad_argument_is_named(arguments, name):
    with pytest.raises(ValueError, match=f"^{name} "):
        particle_information(*arguments)
