"""Which topics become channels."""

import pytest
from input_rig import circle, distance, imu, odometry, pose, static, twist

from psa_ros.errors import UserError
from psa_ros.inputs.discovery import discover, examine
from psa_ros.inputs.stacks import Stack, read_stack
from psa_ros.monitor.config.schema import MAX_CHANNELS
from psa_ros.monitor.config.validate import build_config, flatten

ODOMETRY, IMU, FIX = "nav_msgs/msg/Odometry", "sensor_msgs/msg/Imu", "sensor_msgs/msg/NavSatFix"
POSE, TWIST = "geometry_msgs/msg/PoseWithCovarianceStamped", "geometry_msgs/msg/TwistStamped"
RANGE, SCAN = "sensor_msgs/msg/Range", "sensor_msgs/msg/LaserScan"
GRID, TF = "nav_msgs/msg/OccupancyGrid", "tf2_msgs/msg/TFMessage"
ZERO = (0.0, 0.0, 0.0)


def topics_of(config):
    return {name: channel.topic for name, channel in config.channels.items()}


def test_only_independent_witnesses_and_estimators_are_kept():
    kept = {"/odom": ODOMETRY, "/imu/data": IMU, "/gps/fix": FIX, "/odometry/filtered": ODOMETRY}
    dropped = {"/ground_truth/odom": ODOMETRY, "/cmd_vel": TWIST, "/goal_pose": POSE}
    dropped |= {"/initialpose": POSE, "/odometry/gps": ODOMETRY, "/gps/filtered": FIX}
    dropped |= {"/imu/data_raw": IMU, "/gps/vel": TWIST, "/sonar": RANGE, "/scan": SCAN}
    found = examine(kept | dropped | {"/image": "sensor_msgs/msg/Image"}, {}, Stack())
    assert topics_of(found.config) == dict(zip(["wheels", "imu", "gps", "ekf"], kept, strict=True))
    assert [c.role for c in found.config.channels.values()] == ["sensor"] * 3 + ["estimator"]
    assert set(found.left_out) == set(dropped)


def test_copies_and_dead_sensors_are_known_by_their_data():
    drive = list(circle(20))
    samples = {
        "/odom": [odometry(t, t, 0.5, at, yaw) for t, at, yaw in drive],
        "/speed": [twist(t, t, 0.5) for t, _, _ in drive],
        "/where": [pose(t, at, yaw) for t, at, yaw in drive],
        "/radar": [twist(t, t + 0.01, 0.5) for t, _, _ in drive],
        "/imu": [imu(rates=ZERO, force=ZERO)],
    }
    types = {"/odom": ODOMETRY, "/speed": TWIST, "/where": POSE, "/radar": TWIST, "/imu": IMU}
    assert set(discover(types, samples).channels) == {"wheels", "radar"}


def test_a_range_is_kept_if_its_frame_is_fixed_in_the_world():
    samples = {"/uwb/a1": [distance(frame="a1")], "/front": [distance(frame="front")]}
    samples["/tf_static"] = [static("a1", parent="map"), static("front")]
    config = discover({"/uwb/a1": RANGE, "/front": RANGE, "/tf_static": TF}, samples)
    assert topics_of(config) == {"uwb_a1": "/uwb/a1"}


@pytest.mark.parametrize(
    ("localizer", "name", "cloud"),
    [
        ("/r1/amcl_pose", "amcl", "nav2_msgs/msg/ParticleCloud"),
        ("/r1/pose", "localizer", "geometry_msgs/msg/PoseArray"),
    ],
)
def test_a_laser_is_tied_to_its_map_localizer_and_cloud(localizer, name, cloud):
    types = {"/r1/scan": SCAN, "/r1/map": GRID, "/r1/global_costmap/costmap": GRID}
    types |= {localizer: POSE, "/r1/particle_cloud": cloud, "/r1/initialpose": POSE}
    config = discover(types, {})
    scan = config.channels["laser"].scan
    assert (scan.map_topic, scan.localizer, scan.cloud_type) == ("/r1/map", name, cloud)
    assert config.channels[name].role == "estimator"
    assert "/r1/initialpose" in config.reset_topics


def test_the_base_frame_and_the_drive_come_from_the_wheels():
    message = odometry(speed=0.1, child="/r1/base_footprint")
    message.twist.twist.linear.y = 0.4
    config = discover({"/r1/odom": ODOMETRY}, {"/r1/odom": [message] * 20})
    assert (config.base_frame, config.filter.drive) == ("r1/base_footprint", "holonomic")
    car = discover({"/ackermann_steering_controller/odometry": ODOMETRY}, {})
    assert (car.filter.drive, *car.channels) == ("ackermann", "wheels")


def test_names_are_short_distinct_and_valid_whatever_the_topics_are():
    assert set(discover({"/front/imu": IMU, "/rear/imu": IMU}, {}).channels) == {
        "imu_front",
        "imu_rear",
    }
    odd = ["/3d", "/é", "/a_b", "/a/b", "/a__b", "/<b>", "/" + "x" * 300]
    config = discover(dict.fromkeys(odd + [f"/p{n:04}" for n in range(200)], POSE), {})
    assert len(config.channels) == MAX_CHANNELS
    assert build_config(flatten(config)) == config
    assert len(build_config(flatten(discover(dict.fromkeys(odd, POSE), {}))).channels) == len(odd)


def test_nothing_usable_says_what_there_is_and_what_is_taken():
    with pytest.raises(UserError, match=r"sensor_msgs/msg/Image.*/scan has no map.*Odometry, Imu"):
        discover({"/image": "sensor_msgs/msg/Image", "/scan": SCAN}, {})


def stack_from(tmp_path, parameters):
    path = tmp_path / "stack.yaml"
    path.write_text(f"node:\n  ros__parameters: {parameters}\n")
    return read_stack([path])


def test_a_robot_localization_file_gives_topics_axes_and_frames(tmp_path):
    def mask(*fused):
        return [index in fused for index in range(15)]

    parameters = {"base_link_frame": "body", "world_frame": "map"}
    parameters |= {"odom0": "wheel/odom", "odom0_config": mask(6, 7)}
    parameters |= {"odom1": "odometry/gps", "odom1_config": mask(0, 1)}
    parameters |= {"imu0": "imu", "imu0_config": mask(10)}
    stack = stack_from(tmp_path, parameters)
    config = examine(stack.topics, {}, stack).config
    axes = {name: channel.axes for name, channel in config.channels.items()}
    assert axes == {"wheels": ("vx",), "gps": ("x", "y"), "imu": ("yaw_rate",), "ekf": ()}
    assert config.base_frame == "body"


def test_a_nav2_file_gives_the_laser_the_wheels_and_the_drive(tmp_path):
    parameters = {"robot_model_type": "nav2_amcl::OmniMotionModel", "scan_topic": "lidar"}
    stack = stack_from(tmp_path, parameters | {"odom_frame_id": "drift", "odom_topic": "wheels"})
    config = examine(stack.topics, {}, stack).config
    assert topics_of(config) == {"wheels": "/wheels", "laser": "/lidar", "amcl": "/amcl_pose"}
    assert (config.channels["laser"].scan.odom_frame, config.filter.drive) == ("drift", "holonomic")


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"rate": 1}, "holds no parameters of"), ({"imu0": "a", "imu0_config": [1]}, "imu0_config")],
)
def test_a_file_of_another_kind_is_refused(tmp_path, parameters, message):
    with pytest.raises(UserError, match=rf"stack\.yaml: {message}"):
        stack_from(tmp_path, parameters)
