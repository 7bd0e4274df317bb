"""The peers of the verdict benchmark against cases worked by hand."""

import math

import numpy as np
import pytest

from benchmarks.verdicts import detectors, peers
from benchmarks.verdicts.ekf import Model, Odometer, PoseFilter, Reckoned, Walk
from psa_ros.monitor.measurement import Measurement

EXACT = Model(position_noise=1.0, position_walk=0.0, slip=0.0, yaw_walk=0.0)


def fix(stamp, x, y):
    return Measurement(stamp, {"x": x, "y": y})


def test_a_rate_filter_weighs_by_variance():
    walk = Walk(2.0)
    walk.predict(1.0)
    assert walk.update(2.0, 1.0) == 1.0
    assert (walk.mean, walk.variance) == (1.5, 0.75)


def test_skid_gain_and_gyro_bias_are_taken_out():
    odometer = Odometer(Model(skid_gain=2.0, gyro_bias=0.5), 0.0)
    wheels = odometer.update(Measurement(0.0, {"vx": 4.0, "yaw_rate": 4.0}))
    assert wheels[:2] == pytest.approx((16 / 2 + 4 / 2, math.sqrt(8)))
    assert odometer.update(Measurement(0.0, {"yaw_rate": 1.5})).nis == 0.0


@pytest.mark.parametrize(("gate", "place"), [(12.6, 1.5 + 2j), (12.4, 0j)])
def test_the_gate_drops_a_fix_by_its_mahalanobis_distance(gate, place):
    pose = PoseFilter(EXACT, fix(0.0, 0.0, 0.0), Reckoned(0.0), gate)
    innovation = pose.update(fix(0.0, 3.0, 4.0), Reckoned(0.0))
    assert innovation == pytest.approx((25 / 2, 4 / math.sqrt(2), math.log(4)))
    assert pose.place == pytest.approx(place)


def test_doubt_of_the_heading_widens_the_position_across_the_path():
    # After (10, 10), S = [[3, -1], [-1, 3]] and the covariance of yaw with (x, y) is (-0.1, 0.1).
    pose = PoseFilter(EXACT, fix(0.0, 0.0, 0.0), Reckoned(0.0))
    innovation = pose.update(fix(1.0, 8.0, 12.0), Reckoned(1.0, 10 + 10j))
    assert innovation == pytest.approx((2.0, 2 / math.sqrt(3), math.log(8)))
    assert pose.yaw == pytest.approx(0.1)


def test_the_counter_trips_at_ten_and_clears_at_zero():
    scores = np.array([2.0] * 9 + [0.0] + [2.0] * 5 + [0.0] * 12)
    assert np.flatnonzero(detectors.raised("counter", scores, 1.0)).tolist() == [*range(11, 24)]


def test_windowed_nis_forgets_after_35_samples():
    stream = [
        (0.0, "imu", Measurement(0.0, {"yaw_rate": r})) for r in [0.0] * 40 + [7e6] + [0] * 40
    ]
    # So much noise leaves the filter's mean at zero, and the one NIS is 49.
    series = detectors.collect(detectors.statistics(stream, Model(gyro_noise=1e12)))
    assert series["gate", "imu"][1].max() == pytest.approx(7.0)
    assert series["nis", "imu"][1] == pytest.approx([0] * 40 + [49 / 35] * 35 + [0] * 6)


def test_the_ellipse_is_three_deviations_along_and_across():
    # The eigenvalues are 9 and 1, and the heading is along the major axis.
    assert detectors.ellipse(5.0, 4.0, 5.0, math.pi / 4) == pytest.approx({"major": 9, "across": 3})


def test_dead_reckoning_is_compared_in_the_robots_frame():
    filtered = (5 + 5j, math.pi / 2), (4.8 + 6.3j, math.pi / 2 + 0.15)
    found = detectors.instability(filtered, ((0j, 0.0), (1 + 0j, 0.1)))
    assert found == pytest.approx({"along": 0.3, "across": 0.2, "yaw": 0.05})


@pytest.mark.parametrize(("allowed", "next_peak"), [(0, 9.0), (1, 7.0), (2, 4.0)])
def test_tuning_stops_just_above_one_false_alarm_too_many(allowed, next_peak):
    scores = np.ones(100)
    scores[[10, 11, 40, 70]] = 9.0, 8.0, 7.0, 4.0
    (level,) = detectors.tune(
        "gate", {("gate", "gps"): np.array([range(100), scores])}, allowed
    ).values()
    assert next_peak < level < 1.03 * next_peak


def test_a_loss_to_any_peer_is_reported():
    score = dict.fromkeys(detectors.PEERS, (9, 5.0)) | {"nis": (4, 3.0), "gate": (6, 1.0)}
    assert peers.compare(score | {"ours": (1, 2.0)}) == [
        "1 / 4 (nis)",
        "2.00 (gate)",
        "delay",
        "**no**",
    ]
    assert peers.compare(score | {"ours": (2, 0.5)})[2:] == ["", "yes"]
