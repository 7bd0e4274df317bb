"""What the REPs and the messages' definitions say, beyond the usual drivers."""

import math

import numpy as np
import pytest
from input_rig import G, Rig, imu, odometry, quaternion, static
from pymap3d import geodetic2enu

from psa_ros.inputs.frames import MAX_DEPTH, Frames
from psa_ros.inputs.geodesy import LocalPlane
from psa_ros.inputs.occupancy import map_from_message
from psa_ros.sim.laser import building, map_message

BEARING = math.radians(30.0)


def test_a_ned_imu_gives_its_heading_from_east_and_anticlockwise():
    rig = Rig("sensor_msgs/Imu", axes=["yaw", "yaw_rate"]).place("imu_link_ned", roll=math.pi)
    message = imu(rates=(0.0, 0.0, 0.2), force=(0.0, 0.0, -G), frame="imu_link_ned")
    message.orientation = quaternion(yaw=BEARING)
    assert rig.feed(message).values == pytest.approx({"yaw": math.radians(60.0), "yaw_rate": -0.2})


@pytest.mark.parametrize("settings", [{"role": "estimator"}, {"axes": ["x", "y", "z", "yaw"]}])
def test_a_pose_in_a_ned_frame_is_turned_to_its_primary_frame(settings):
    message = odometry(at=3 + 4j, yaw=BEARING, variances=(1.0, 2.0, 3.0, 1.0, 1.0, 0.5))
    message.header.frame_id, message.pose.pose.position.z = "map_ned", -5.0
    got = Rig("nav_msgs/Odometry", **settings).feed(message)
    assert got.frame == "map"
    assert [got.values[axis] for axis in "xyz"] == [4.0, 3.0, 5.0]
    assert [got.variances[axis] for axis in "xyz"] == [2.0, 1.0, 3.0]
    assert got.values["yaw"] == pytest.approx(math.radians(60.0))


@pytest.mark.parametrize("origin", [(48.0, 11.0), (-33.9, 179.99), (0.0, -70.0), (89.0, 0.0)])
def test_fixes_are_projected_as_pymap3d_does(origin):
    plane = LocalPlane()
    plane.project(*origin)
    for step in np.random.default_rng(0).uniform(-0.003, 0.003, (20, 2)) * np.c_[1:21]:
        latitude, longitude = origin[0] + step[0], math.remainder(origin[1] + step[1], 360.0)
        expected = geodetic2enu(latitude, longitude, 0.0, *origin, 0.0)[:2]
        assert plane.project(latitude, longitude) == pytest.approx(expected, abs=1e-6)


def test_a_map_may_mark_its_walls_with_one():
    grid = building(0, rooms=1).grid
    message = map_message(1.0, grid)
    message.data = np.minimum(message.data, 1)
    assert np.array_equal(map_from_message(message).cells, grid.cells)


def test_an_endless_chain_of_frames_is_cut():
    frames = Frames()
    for link in range(2 * MAX_DEPTH):
        frames.add(static(f"f{link + 1}", parent=f"f{link}"))
    assert frames.root(f"f{MAX_DEPTH}") == "f0" != frames.root(f"f{MAX_DEPTH + 1}")
