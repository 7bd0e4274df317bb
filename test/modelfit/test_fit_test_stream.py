"""The streaming test: what it finds, what it tolerates, and what it refuses."""

import copy
import pickle

import numpy as np
import pytest
from scipy.signal import lfilter

from psa_ros.modelfit import FitTest, normal_distance
from psa_ros.modelfit.windows import WINDOWS


def noise(count, dim, correlation=0.0, seed=0):
    white = np.random.default_rng(seed).standard_normal((count + 200, dim))
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], white, axis=0)[200:]


def feed(test, samples):
    return [test.update(z) for z in samples]


def numbers(r):
    parts = [r.kl_divergence, r.bias_part, r.scale_part, r.correlation_part]
    return [*parts, r.p_value, r.alarm_ratio, r.scale, *r.mean, *r.ratios.values()]


@pytest.mark.parametrize("dim", [1, 2, 3, 7])
def test_kl_divergence_is_that_of_the_last_32_samples(dim):
    z = 0.5 + 1.3 * noise(600, dim)
    result = feed(FitTest(dim, 1e-4), z)[-1]
    mean, covariance = z[-32:].mean(axis=0), np.cov(z[-32:].T, bias=True)
    expected = normal_distance(mean, covariance, np.zeros(dim), np.eye(dim))
    assert result.kl_divergence == pytest.approx(expected)
    assert result.bias_part == pytest.approx(mean @ mean / 2)


@pytest.mark.parametrize(
    ("part", "fault"),
    [
        ("bias", lambda z: z + np.array([1, 0])),
        ("scale", lambda z: 2 * z),
        ("scale", lambda z: 0.4 * z),
        ("scale", lambda z: z * [1, 0]),
        ("scale", lambda z: z[:, [0, 0]]),
        ("scale", lambda z: 0 * z + 0.7),
        ("correlation", lambda z: noise(len(z), 2, 0.8)),
        ("correlation", lambda z: noise(len(z), 2, -0.8)),
    ],
)
def test_the_strongest_part_names_the_fault(part, fault):
    test = FitTest(2, 1e-6)
    assert not any(r.alarm for r in feed(test, noise(300, 2, seed=1)))
    result = feed(test, fault(noise(128, 2)))[-1]
    assert result.alarm
    assert result.part == part
    assert result.ratios[part] == result.alarm_ratio


def test_the_strongest_window_spans_the_fault_and_gives_its_size():
    z = noise(324, 2)
    z[300:] += [3, -2]
    result = feed(FitTest(2, 1e-6), z)[-1]
    assert result.window == 24
    assert result.mean == pytest.approx(z[300:].mean(axis=0))
    assert result.scale == pytest.approx(np.sqrt(z[300:].var(axis=0, ddof=1).mean()))


def test_correlation_part_estimates_that_of_the_process():
    parts = [r.correlation_part for r in feed(FitTest(2, 1e-6), noise(1000, 2, -0.6))[32:]]
    assert np.mean(parts) == pytest.approx(-np.log(1 - 0.6**2), rel=0.2)


@pytest.mark.parametrize("dim", [1, 3])
@pytest.mark.parametrize("value", [0.0, 0.3, 1e-200, 12345.678, 1e308])
@pytest.mark.parametrize("tolerance", [(), (0.5, (0.0, 2.0), 0.9)])
def test_every_field_is_finite_for_a_frozen_stream(dim, value, tolerance):
    test = FitTest(dim, 1e-7)
    test.tolerate(*tolerance)
    with np.errstate(all="raise", under="ignore"):
        results = feed(test, [[value] * dim] * 70)
        assert np.isfinite([numbers(r) for r in results]).all()
    assert results[-1].alarm == (not tolerance or value > 1)


def test_a_huge_outlier_leaves_no_trace_once_it_is_out_of_the_windows():
    z = noise(WINDOWS[-1], 2)
    hit, clean = FitTest(2, 1e-4), FitTest(2, 1e-4)
    assert hit.update([1e300, -1e300]).alarm
    assert numbers(feed(hit, z)[-1]) == pytest.approx(numbers(feed(clean, z)[-1]))


def test_reset_gives_a_fresh_test():
    test = FitTest(1, 1e-4)
    feed(test, noise(700, 1) + 5)
    test.reset()
    fresh = feed(FitTest(1, 1e-4), noise(40, 1))
    assert list(map(numbers, feed(test, noise(40, 1)))) == list(map(numbers, fresh))


def test_a_result_does_not_change_as_the_test_goes_on():
    z = noise(1200, 2)
    test = FitTest(2, 1e-4)
    at_once = [numbers(test.update(sample)) for sample in z]
    assert [numbers(r) for r in feed(FitTest(2, 1e-4), z)] == at_once


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda t: pickle.loads(pickle.dumps(t))])
def test_a_copy_carries_on_alike_and_does_not_grow(clone):
    test = FitTest(2, 1e-4, tolerated_bias=0.1)
    feed(test, noise(300, 2))
    size, other = len(pickle.dumps(test)), clone(test)
    z = noise(1500, 2, seed=1) + 1
    assert numbers(feed(other, z)[-1]) == numbers(feed(test, z)[-1])
    assert len(pickle.dumps(test)) == size


@pytest.mark.parametrize("dim", [1, 2])
@pytest.mark.parametrize("scale", [0.5, 2.0])
@pytest.mark.parametrize("correlation", [-0.8, 0.0, 0.8])
def test_the_edge_of_the_tolerated_set_is_no_louder_than_asked(dim, scale, correlation):
    test = FitTest(
        dim,
        1e-3,
        tolerated_bias=1,
        tolerated_scale=(0.5, 2),
        tolerated_correlation=abs(correlation),
    )
    alarms = 0
    for z in scale * noise(6000, dim, correlation) + dim**-0.5:
        if test.update(z).alarm:
            alarms += 1
            test.reset()
    assert alarms <= 12


@pytest.mark.parametrize(
    ("part", "z"),
    [
        ("bias", noise(256, 1) + 3),
        ("scale", noise(256, 1) * 4),
        ("scale", noise(256, 1) * 0.1),
        ("correlation", 1.5 * noise(256, 1, -0.95)),
    ],
)
def test_a_fault_beyond_the_tolerated_set_is_found(part, z):
    test = FitTest(1, 1e-7, tolerated_bias=1, tolerated_scale=(0.5, 2), tolerated_correlation=0.5)
    result = feed(test, z)[-1]
    assert (result.alarm, result.part) == (True, part)


@pytest.mark.parametrize("samples", [1, 10, 64])
def test_the_detectable_bias_is_caught_and_half_of_it_mostly_is_not(samples):
    test = FitTest(2, 1e-6)
    bias = test.detectable_bias(samples)

    def caught(size, seed):
        test.reset()
        return any(r.alarm for r in feed(test, noise(samples, 2, seed=seed) + np.array([size, 0])))

    assert sum(caught(bias, seed) for seed in range(100)) >= 85
    assert sum(caught(bias / 2, seed) for seed in range(100)) <= 25


def test_the_correlation_part_can_be_left_out():
    z = noise(256, 1, -0.6)
    assert feed(FitTest(1, 1e-7), z)[-1].alarm
    assert not any(r.alarm for r in feed(FitTest(1, 1e-7, test_correlation=False), z))


def test_tolerances_raise_the_detectable_bias():
    plain = FitTest(1, 1e-6).detectable_bias(8)
    tolerant = FitTest(1, 1e-6, tolerated_bias=1, tolerated_scale=(0, 2))
    assert tolerant.detectable_bias(8) == pytest.approx(1 + 2 * plain)


@pytest.mark.parametrize("z", [[np.nan, 0], [np.inf, 0], [1], [1, 2, 3], [[1, 2]], "ab", None, 1.0])
def test_a_bad_sample_is_refused_and_loses_nothing(z):
    test, other = FitTest(2, 1e-4), FitTest(2, 1e-4)
    for each in (test, other):
        feed(each, noise(20, 2))
    with pytest.raises(ValueError, match=r"^z "):
        test.update(z)
    assert numbers(test.update((1, 2))) == numbers(other.update(np.array([1.0, 2.0])))
