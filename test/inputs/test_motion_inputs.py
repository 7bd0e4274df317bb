"""Odometry, twists and IMUs give the base's own motion."""

import math

import pytest
from input_rig import G, Rig, circle, imu, odometry, quaternion, twist
from pytest import approx

ODOMETRY, IMU = "nav_msgs/Odometry", "sensor_msgs/Imu"
ZERO = (0.0, 0.0, 0.0)


@pytest.mark.parametrize(
    ("others", "axes"),
    [
        ({}, {"vx", "yaw_rate"}),
        ({"filter.model": "constant_velocity"}, {"vx", "vy", "vz", "yaw_rate"}),
        ({"filter.drive": "holonomic"}, {"vx", "vy", "yaw_rate"}),
    ],
)
def test_odometry_gives_the_axes_that_the_drive_has(others, axes):
    seen = Rig(ODOMETRY, others).feed(odometry(5.0, 1.0, 0.2, variances=0.01))
    assert set(seen.values) == set(seen.variances) == axes
    assert (seen.stamp, seen.values["vx"], seen.values["yaw_rate"]) == (5.0, 1.0, 0.2)


@pytest.mark.parametrize("unknown", [0.0, -1.0])
def test_an_undeclared_variance_is_unknown_and_noted_once(unknown):
    rig = Rig(ODOMETRY)
    assert rig.feed(*[odometry(1.0, 1.0, 0.2, variances=unknown)] * 3).variances == {}
    assert list(rig.notes) == ["covariance"]


def test_nonsense_on_unused_axes_does_no_harm():
    message = odometry(1.0, 1.0, 0.2, variances=[0.1, math.nan, 1.7e308, -5.0, math.inf, 0.2])
    message.twist.twist.linear.z = math.nan
    assert Rig(ODOMETRY).feed(message).variances == {"vx": 0.1, "yaw_rate": 0.2}


def test_a_huge_variance_marks_an_axis_as_unmeasured():
    rig = Rig(ODOMETRY)
    assert rig.feed(odometry(1.0, 1.0, 0.2, variances=[0.1, *[1e6] * 5])).values == {"vx": 1.0}
    assert not rig.feed(odometry(1.1, 1.0, 0.2, variances=1e6)).garbage


@pytest.mark.parametrize(
    "wrong", [{"speed": math.nan}, {"speed": 1e308}, {"rate": -math.inf}, {"variances": -2.0}]
)
def test_garbage_on_a_used_axis_is_unusable(wrong):
    assert Rig(ODOMETRY).feed(odometry(**{"speed": 1.0, "rate": 0.1} | wrong)).garbage


def test_an_absent_twist_comes_from_the_pose_and_is_never_read_as_parked():
    rig = Rig(ODOMETRY)
    rig.feed(*(odometry(t, at=at, yaw=yaw) for t, at, yaw in circle(12)))
    assert [seen.values for seen in rig.added] == [approx({"vx": 2.0, "yaw_rate": 0.5}, 1e-3)] * 9
    assert "twist" in rig.notes


def test_an_absent_yaw_rate_comes_from_the_heading():
    messages = (odometry(t, 1.9, at=at, yaw=yaw) for t, at, yaw in circle(6))
    assert Rig(ODOMETRY).feed(*messages).values == approx({"vx": 1.9, "yaw_rate": 0.5})


def test_a_parked_robot_reads_zero_even_when_its_pose_is_reset():
    rig = Rig(ODOMETRY)
    rig.feed(*(odometry(1.0 + 0.1 * n, at=5j * (n < 5)) for n in range(10)))
    assert [seen.values for seen in rig.added] == [{"vx": 0.0, "yaw_rate": 0.0}] * 8


def test_a_twist_that_dies_to_zero_is_not_covered_up_by_the_pose():
    dead = (odometry(t, at=at, yaw=yaw) for t, at, yaw in circle(12))
    assert Rig(ODOMETRY).feed(odometry(0.9, 2.0, 0.5), *dead).values["vx"] == 0.0


@pytest.mark.parametrize(
    ("kind", "build"), [(ODOMETRY, odometry), ("geometry_msgs/TwistStamped", twist)]
)
def test_a_speed_alone_claims_no_yaw_rate(kind, build):
    rig = Rig(kind)
    assert rig.feed(build(1.0, 8.0), build(1.1, 8.1)).values == {"vx": 8.1}
    assert rig.feed(build(1.2, 8.0, 0.1), build(1.3, 8.0)).values == {"vx": 8.0, "yaw_rate": 0.0}


def test_a_twist_is_moved_from_its_frame_to_the_base():
    # The base does 1 m/s and 0.5 rad/s. A camera 0.4 m to the left, facing left, sees this:
    message = odometry(1.0, 0.0, 0.5, variances=[0.1, 0.2, 1e9, 1e9, 1e9, 0.3], child="/camera")
    message.twist.twist.linear.y = -0.8
    seen = Rig(ODOMETRY).place("camera", (0.0, 0.4, 0.0), yaw=math.pi / 2).feed(message)
    assert seen.values == approx({"vx": 1.0, "yaw_rate": 0.5})
    assert seen.variances == approx({"vx": 0.2, "yaw_rate": 0.3})


@pytest.mark.parametrize("in_world", [False, True])
def test_with_no_child_frame_the_data_tells_the_frame_of_the_twist(in_world):
    rig = Rig(ODOMETRY)
    for t, at, yaw in circle(20):
        message = odometry(t, 2.0, 0.5, at, yaw, child="")
        if in_world:
            velocity = message.twist.twist.linear
            velocity.x, velocity.y = 2.0 * math.cos(yaw), 2.0 * math.sin(yaw)
        assert rig.feed(message).values["vx"] == approx(2.0)
    assert ("twist_frame" in rig.notes) == in_world


def test_driving_sideways_on_a_differential_drive_is_noted():
    message, rig = odometry(1.0, 0.01, 0.01), Rig(ODOMETRY)
    message.twist.twist.linear.y = 0.5
    rig.feed(*[message] * 30)
    assert "holonomic" in rig.notes["sideways"]


def test_an_imu_on_its_side_is_turned_by_its_transform():
    rig = Rig(IMU).place("imu_link", (0.5, 0.0, 0.0), roll=math.pi / 2)
    seen = rig.feed(imu(rates=(0.0, 2.0, 0.0), force=(-1.0, G, 0.0), variances=[1.0, 2.0, 3.0]))
    assert seen.values == approx({"yaw_rate": 2.0, "ax": 1.0})
    assert seen.variances == approx({"yaw_rate": 2.0, "ax": 1.0})


def test_with_no_transform_gravity_shows_up_until_one_comes():
    rig = Rig(IMU)
    upside_down = [imu(t, (0.0, 0.0, 0.2), (0.5, 1.0, -G)) for t in range(1, 6)]
    assert rig.feed(*upside_down).values == {"yaw_rate": -0.2}
    assert "base_link to imu_link" in rig.notes["transform"]
    rig.place("imu_link", roll=math.pi)
    assert rig.feed(upside_down[0]).values == approx({"yaw_rate": -0.2, "ax": 0.5})
    assert "transform" not in rig.notes


@pytest.mark.parametrize(
    ("force", "ax", "note"),
    [
        ((0.1, 0.0, 0.0), 0.1, "no gravity"),
        ((0.1, 0.0, 1.0), 0.98, "in g"),
        ((0, 0, -G), 0, "side"),
    ],
)
def test_gravity_that_breaks_the_convention_is_noted(force, ax, note):
    rig = Rig(IMU).place("imu_link")
    assert rig.feed(*[imu(force=force)] * 60).values == approx({"yaw_rate": 0.2, "ax": ax}, 0.01)
    assert note in rig.notes["gravity"]


def test_an_imu_of_zeros_is_no_sensor_and_one_that_falls_to_zeros_is_broken():
    rig = Rig(IMU)
    assert not rig.feed(imu(rates=ZERO, force=ZERO)).garbage
    assert rig.feed(imu(), imu(rates=ZERO, force=ZERO)).garbage


def test_a_gyro_alone_may_read_zero():
    message = imu(rates=ZERO, force=ZERO)
    message.linear_acceleration_covariance[0] = -1.0
    assert Rig(IMU).feed(message).values == {"yaw_rate": 0.0}


def test_a_compass_is_used_only_on_request():
    message = imu()
    message.orientation = quaternion(yaw=1.0)
    assert "yaw" not in Rig(IMU).feed(message).values
    rig = Rig(IMU, axes=["yaw", "yaw_rate"]).place("imu_link", yaw=0.25)
    assert rig.feed(message).values == approx({"yaw": 0.75, "yaw_rate": 0.2})
    message.orientation_covariance[0] = -1.0
    assert set(rig.feed(message).values) == {"yaw_rate"}
