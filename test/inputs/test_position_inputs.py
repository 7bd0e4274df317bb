"""Fixes, poses, beacons and estimators."""

import math

import pytest
from input_rig import Rig, distance, fix, odometry, pose
from pytest import approx

from psa_ros.inputs.geodesy import LocalPlane
from psa_ros.sim import messages as m

FIX, POSE = "sensor_msgs/NavSatFix", "geometry_msgs/PoseWithCovarianceStamped"
ODOMETRY, RANGE = "nav_msgs/Odometry", "sensor_msgs/Range"
NORTH, EAST = 111.132, 78.847
"""Metres in a thousandth of a degree at 45° on WGS 84."""


def test_a_fix_is_metres_east_north_and_up_at_the_antenna():
    rig = Rig(FIX).place("gps", (0.3, -0.2, 1.0))
    seen = rig.feed(fix(), fix(), fix(2.0, 45.001, 7.001, 302.0))
    assert seen.values == approx({"x": EAST, "y": NORTH, "z": 2.0}, abs=0.01)
    assert (seen.frame, seen.lever, seen.variances["x"]) == ("", (0.3, -0.2), 4.0)
    assert set(rig.feed(fix(altitude=math.nan)).values) == {"x", "y"}


def test_receivers_share_one_origin():
    rig = Rig(FIX, {"channels.two.topic": "two", "channels.two.type": "sensor_msgs/msg/NavSatFix"})
    rig.feed(fix(), fix())
    assert rig.feed(fix(latitude=45.001), topic="two").values["y"] == approx(NORTH, abs=0.01)


@pytest.mark.parametrize("wild", [(0.0, 0.0), (-30.0, 150.0), (45.1, 7.0)])
def test_a_wild_first_fix_is_not_the_origin(wild):
    seen = Rig(FIX).feed(fix(1.0, *wild), fix(), fix(latitude=45.001))
    assert seen.values == approx({"x": 0.0, "y": NORTH, "z": 0.0}, abs=0.01)


def test_metres_stay_true_after_a_wrong_start():
    plane = LocalPlane()
    here, there = [plane.project(*p) for p in [(-30, 150)] * 5 + [(45, 7), (45.001, 7)]][-2:]
    assert math.dist(here, there) == approx(NORTH, abs=0.01)


def test_wild_fixes_look_wild_and_move_nothing():
    plane = LocalPlane()
    before = [plane.project(45.0, 7.0) for _ in range(3)][-1]
    for longitude in range(-173, 180, 10):
        assert math.hypot(*plane.project(-45.0, longitude)) > 1e6
    assert plane.project(45.0, 7.0) == before


def test_a_long_drive_across_the_date_line_has_no_seam():
    plane = LocalPlane()
    track = [plane.project(45.0, math.remainder(179.0 + 0.005 * n, 360)) for n in range(1200)][1:]
    assert list(map(math.dist, track, track[1:])) == approx([5 * EAST] * 1198, abs=0.05)


@pytest.mark.parametrize(
    ("message", "garbage"),
    [
        (fix(status=-1, latitude=math.nan), False),
        (fix(status=-2), False),
        (fix(latitude=0.0, longitude=0.0), False),
        (fix(variance=1e12), False),
        (fix(latitude=math.nan), True),
        (fix(latitude=91.0), True),
        (fix(altitude=1e308), True),
        (fix(variance=-4.0), True),
    ],
)
def test_no_fix_is_honest_and_an_impossible_one_is_garbage(message, garbage):
    assert Rig(FIX).feed(fix(), fix(), message).garbage == garbage


def test_a_pose_has_a_heading_only_once_it_has_shown_one():
    rig, unset = Rig(POSE), pose(at=3 + 4j)
    unset.pose.pose.orientation.w = 0.0
    assert rig.feed(pose(), unset).values == {"x": 3.0, "y": 4.0, "z": 0.0}
    assert rig.feed(pose(yaw=-2.0)).values["yaw"] == approx(-2.0)
    assert rig.feed(pose()).values["yaw"] == 0.0
    assert rig.feed(unset).garbage


@pytest.mark.parametrize("none", [-1.0, 99999.0])
def test_a_covariance_can_say_that_there_is_no_heading(none):
    seen = Rig(POSE).feed(pose(yaw=1.0, variances=[0.1, 0.1, 1e6, 0, 0, none]))
    assert (set(seen.values), seen.frame) == ({"x", "y"}, "map")


def test_a_bare_pose_in_no_frame_is_not_put_on_the_receivers_plane():
    message = m.PoseStamped(m.header(1.0, ""), m.pose(1 + 2j, 0.5))
    seen = Rig("geometry_msgs/PoseStamped").feed(message)
    assert seen.values == approx({"x": 1.0, "y": 2.0, "z": 0.0, "yaw": 0.5})
    assert seen.frame


def test_odometry_gives_its_pose_on_request_with_the_heading_of_the_base():
    rig = Rig(ODOMETRY, axes=["x", "y", "yaw"]).place("lidar", (0.4, 0.0, 0.5), yaw=0.25)
    seen = rig.feed(odometry(speed=1.0, at=1 + 2j, yaw=1.0, child="lidar"))
    assert seen.values == approx({"x": 1.0, "y": 2.0, "yaw": 0.75})
    assert (seen.frame, seen.lever) == ("odom", (0.4, 0.0))


def test_a_beacon_is_where_its_frame_is():
    seen = Rig(RANGE).place("anchor", (5.0, 6.0, 2.0), parent="map").feed(distance())
    assert (seen.values, seen.variances) == ({"range": 10.0}, {"range": 0.25})
    assert (seen.frame, seen.beacon) == ("map", (5.0, 6.0, 2.0))


def test_with_a_configured_beacon_the_frame_is_the_antenna():
    rig = Rig(RANGE, beacon=[5, 6, 2]).place("tag", (0.2, 0.0, 0.5))
    seen = rig.feed(distance(frame="tag"))
    assert (seen.beacon, seen.lever) == ((5.0, 6.0, 1.5), (0.2, 0.0))
    for value, garbage in [(math.inf, False), (60.0, False), (math.nan, True), (-3.0, True)]:
        assert rig.feed(distance(value=value)).garbage == garbage


def test_a_sonar_is_no_beacon():
    rig = Rig(RANGE).place("sonar", (0.2, 0.0, 0.1))
    assert not rig.feed(distance(1.0, frame="sonar"), distance(5.0, frame="sonar")).garbage
    assert "sonar" in rig.notes["beacon"]


def test_an_estimator_gives_all_axes_and_its_huge_variances_are_real():
    seen = Rig(ODOMETRY, role="estimator").feed(odometry(1.0, 1.0, 0.2, 3 + 4j, 0.0, 1e9))
    assert list(seen.values.values()) == [3.0, 4.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.2]
    assert seen.variances == dict.fromkeys(seen.values, 1e9)


@pytest.mark.parametrize(
    ("entries", "flaw"),
    [
        ({}, None),
        ({1: 0.25, 6: 0.25, 35: -1e-15}, None),
        ({1: 0.3, 6: 0.3}, "positive semi-definite"),
        ({21: -1e9}, "positive semi-definite"),
        ({1: 0.2, 6: 0.2, 5: 0.1, 30: 0.1, 11: -0.1, 31: -0.1}, "positive semi-definite"),
        ({1: 0.1}, "symmetric"),
        ({3: math.nan}, "finite"),
        ({0: 1e308}, "finite"),
    ],
)
def test_an_estimators_covariance_may_be_singular_but_not_indefinite(entries, flaw):
    message = pose(variances=[0.25, 0.25, 0.0, 0.0, 0.0, 0.07])
    message.pose.covariance[list(entries)] = list(entries.values())
    seen = Rig(POSE, role="estimator").feed(message)
    assert flaw in seen.reason if flaw else seen.variances["x"] == 0.25


def test_an_estimator_that_never_fills_in_its_twist_claims_no_velocity():
    assert "vx" not in Rig(ODOMETRY, role="estimator").feed(odometry(at=1j)).values


@pytest.mark.parametrize("wrong", [{"speed": math.nan}, {"at": 1e308j}, {"yaw": math.nan}])
def test_an_estimator_that_blows_up_is_garbage(wrong):
    assert Rig(ODOMETRY, role="estimator").feed(odometry(variances=0.1, **wrong)).garbage
