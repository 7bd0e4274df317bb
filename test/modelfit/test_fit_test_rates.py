"""False alarms, p-values and delays, and that the simulator is the streaming test."""

import numpy as np
import pytest

from benchmarks.fit_peers import FAULTS, PEERS
from benchmarks.fit_simulation import BLOCK, PAST, HealthyRun, Scanner
from benchmarks.fit_test import BEFORE, CUT_OFF, RATE, delay, fit_test_delay, threshold
from psa_ros.filters import Sensor, Transition, make_filter
from psa_ros.modelfit import FitTest
from psa_ros.modelfit.thresholds import Thresholds, alarm_level
from psa_ros.modelfit.windows import Cells
from psa_ros.proficiency import Mixture


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_the_simulator_counts_the_alarms_of_the_streaming_test(dim):
    level = alarm_level(dim, 1e-2)
    run = HealthyRun(dim, 8000, level, np.random.default_rng(0))
    test, alarms = FitTest(dim, 1e-2), 0
    for z in np.random.default_rng(0).standard_normal((PAST + run.samples, dim))[PAST:]:
        if test.update(z).alarm:
            alarms += 1
            test.reset()
    assert alarms == run.alarms(level) > 50


@pytest.mark.parametrize(
    ("dim", "rate"), [(1, 1e-2), (2, 1e-2), (3, 1e-2), (6, 1e-2), (1, 2e-4), (2, 1e-3), (3, 1e-3)]
)
def test_false_alarms_come_at_the_asked_rate(dim, rate):
    level = alarm_level(dim, rate)
    run = HealthyRun(dim, int(150 / rate), level, np.random.default_rng(dim))
    assert 1 / 1.3 < run.alarms(level) / run.samples / rate < 1.3


def test_very_rare_rates_rest_on_the_union_bound_alone():
    rates = np.logspace(-12, -0.1, 60)
    levels = np.array([alarm_level(2, rate) for rate in rates])
    assert (np.diff(levels) >= 0).all()
    assert levels[rates <= 1e-8] == pytest.approx(rates[rates <= 1e-8], rel=1e-9, abs=0)


@pytest.mark.parametrize("dim", [1, 3])
@pytest.mark.parametrize("level", [0.1, 1e-7, 1e-20])
def test_every_cell_at_its_limit_has_the_same_p_value(dim, level):
    thresholds = Thresholds(Cells(dim), level)
    values = [thresholds.p_value(*cell, 1.0) for cell in np.argwhere(thresholds.shares > 0)]
    assert values == pytest.approx([level] * len(values), rel=1e-4, abs=0)


def test_the_p_value_is_valid_and_not_idle():
    test = FitTest(2, 1e-4)
    p = np.array([test.update(z).p_value for z in np.random.default_rng(0).normal(size=(20000, 2))])
    assert 0.015 < np.mean(p < 0.05) < 0.05


def test_it_is_far_quicker_than_windowed_nis_on_the_ten_faults():
    rng = np.random.default_rng(0)
    nis, dead_time = PEERS["NIS over 35"]
    limit = threshold(nis, dead_time, rng.standard_normal((3_000_000, 2)))
    scanner = Scanner(2)
    bounds = scanner.bounds(alarm_level(2, RATE))
    leads = []
    for fault in FAULTS.values():
        runs = [fault.draw(rng, BEFORE, CUT_OFF + BLOCK) for _ in range(150)]
        theirs = sum(delay(nis(z)[BEFORE:] > limit) for z in runs)
        leads.append(theirs / sum(fit_test_delay(scanner, bounds, z) for z in runs))
    assert np.exp(np.log(leads).mean()) > 2.5


def test_a_two_mode_prediction_reaches_it_through_the_probability_transform():
    rng = np.random.default_rng(0)
    prediction = Mixture([0.3, 0.7], [[-5.0], [5.0]], [[[1.0]], [[1.0]]])
    y = rng.choice([-5, 5], p=[0.3, 0.7], size=(400, 1)) + rng.standard_normal((400, 1))
    test = FitTest(1, 1e-5)
    assert not any(test.update(prediction.standardize(sample)).alarm for sample in y)
    assert any(test.update(prediction.standardize(sample)).alarm for sample in np.abs(y) + 1)


def test_a_particle_filter_with_heavy_tailed_noise_is_quiet_until_its_sensor_jumps():
    rng = np.random.default_rng(0)
    walk, sensor = Transition(np.eye(1), 0.01 * np.eye(1)), Sensor(np.eye(1), np.eye(1), degrees=4)
    y = 0.1 * rng.standard_normal(330).cumsum() + rng.standard_t(4, 330) / np.sqrt(2)
    y[300:] += 5
    cloud, test = make_filter("particle", [0], [[0.01]], particles=300), FitTest(1, 1e-5)
    alarms = []
    for observed in y[:, None]:
        cloud.predict(walk)
        alarms.append(test.update(cloud.expect(sensor).standardize(observed)).alarm)
        cloud.update(sensor, observed)
    assert 300 <= alarms.index(True) < 306
