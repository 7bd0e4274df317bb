"""Real robots, with no configuration."""

from collections import Counter

import pytest

from psa_ros.monitor.report import Cause, State
from psa_ros.offline.bag_replay import BagReplay
from psa_ros.offline.bags import open_bag


def replayed(path, end=None):
    with open_bag(path) as bag:
        return list(BagReplay(bag).reports(end))


@pytest.mark.parametrize(
    "name",
    [
        "recordings/husky_parking_lot",
        "recordings/warthog_grass",
        "recordings/borealtc_ice",
        "recordings/plaza2",
        "estimators/ekf_husky_gnss",
        "estimators/ekf_warthog_grass_zero_cov",
    ],
)
def test_a_healthy_robot_is_never_failed_and_mostly_ok(data, name):
    states = Counter(report.state for _, report in replayed(data / name))
    assert not states[State.FAILED] and states[State.OK] > 0.95 * states.total()


def test_real_gps_jumps_are_put_on_the_gps(data):
    reports = replayed(data / "recordings/victoria_park", 460)
    channels = [(time, {c.name: c for c in report.channels}) for time, report in reports]
    for jump in (241.9, 452.7):
        near = [by_name["gps"] for time, by_name in channels if 0 < time - jump < 1.0]
        assert any(gps.state is State.FAILED for gps in near)
    assert any(by_name["gps"].cause is Cause.SILENT for _, by_name in channels)
    assert all(by_name["wheels"].state < State.FAILED for _, by_name in channels)


def test_an_ekf_that_climbs_off_the_ground_is_named(data):
    _, last = replayed(data / "estimators/ekf_husky_3d_gravity_bug", 25)[-1]
    assert (last.state, last.suspects, last.ambiguous) == (State.FAILED, ("ekf",), False)
