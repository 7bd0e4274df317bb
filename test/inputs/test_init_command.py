"""``psa init`` on real recordings and on a running graph."""

import os
import subprocess
import sys
from collections import defaultdict
from importlib.util import find_spec

import numpy as np
import pytest
from click.testing import CliRunner

from psa_ros.cli.init import command
from psa_ros.errors import UserError
from psa_ros.inputs.intake import Intake
from psa_ros.inputs.parameters import load_config
from psa_ros.monitor.measurement import Measurement
from psa_ros.offline.bags import open_bag

ROBOT = """
import time, rclpy
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu
rclpy.init()
node = rclpy.create_node("robot")
messages = {"odom": Odometry(child_frame_id="base_footprint"), "dead_imu": Imu()}
publishers = [(node.create_publisher(type(m), topic, 10), m) for topic, m in messages.items()]
print(flush=True)
for _ in range(1200):
    for publisher, message in publishers:
        publisher.publish(message)
    time.sleep(0.05)
"""


def init(*arguments, output):
    words = [*map(str, arguments), "-o", str(output)]
    CliRunner().invoke(command, words, catch_exceptions=False)
    return load_config(output)


class Recorder:
    def __init__(self):
        self.seen = defaultdict(list)

    def add(self, channel, observation, received):
        self.seen[channel].append(observation)

    def note(self, *_):
        pass

    inform = expect_reset = note


def measurements(path, config, seconds):
    recorder = Recorder()
    intake = Intake(config, recorder)
    subscriptions = {s.topic: s for s in intake.subscriptions if not s.optional or "tf" in s.topic}
    with open_bag(path) as bag:
        for time, topic, message in bag.messages(subscriptions, seconds):
            intake.feed(subscriptions[topic], message, time)
    return recorder.seen


@pytest.mark.parametrize(
    ("bag", "channels"),
    [
        ("recordings/husky_parking_lot", "wheels imu gps"),
        ("recordings/warthog_grass", "wheels imu pose"),
        ("recordings/victoria_park", "wheels gps"),
        ("recordings/plaza2", "wheels beacon_0 beacon_1 beacon_5 beacon_6"),
        ("estimators/ekf_husky_gnss", "wheels imu gps ekf"),
        ("estimators/ekf_husky_3d_gravity_bug", "wheels imu gps ekf"),
        ("estimators/amcl_tb4_healthy", "wheels laser amcl"),
        ("odd/mustang_misconfigured.bag", "wheels stereo imu"),
        ("odd/turtlebot3_simulated.bag", "wheels imu"),
        ("odd/turtlebot4_sqlite", "wheels"),
    ],
)
def test_a_recording_gives_a_file_whose_channels_all_measure(data, tmp_path, bag, channels):
    config = init(data / bag, output=tmp_path / "psa.yaml")
    assert list(config.channels) == channels.split()
    assert config.filter.drive == "differential"
    seen = measurements(data / bag, config, 30.0)
    for name in set(config.channels) - {"laser"}:
        assert {type(observation) for observation in seen[name][2:]} == {Measurement}


def test_a_sideways_imu_reads_the_same_by_gravity_as_by_its_transform(data, tmp_path):
    rates = []
    for bag in (data / "odd/husky_ros1.bag", data / "recordings/husky_parking_lot"):
        seen = measurements(bag, init(bag, output=tmp_path / "psa.yaml"), 120.0)
        rates.append([m.values["yaw_rate"] for m in seen["imu"][:3000]])
    assert np.ptp(rates[1]) > 0.3
    assert rates[0] == pytest.approx(rates[1], abs=1e-3)


def test_a_stacks_own_file_is_enough_and_is_never_overwritten(tmp_path):
    stack = tmp_path / "ekf.yaml"
    stack.write_text("ekf:\n  ros__parameters: {odom0: odom}\n")
    assert list(init("--from", stack, output=tmp_path / "psa.yaml").channels) == ["wheels", "ekf"]
    with pytest.raises(UserError, match="overwrite"):
        init("--from", stack, output=stack)


def test_the_commented_defaults_are_valid_once_uncommented(tmp_path):
    stack, output = tmp_path / "ekf.yaml", tmp_path / "psa.yaml"
    stack.write_text("ekf:\n  ros__parameters: {odom0: odom}\n")
    init("--from", stack, output=output)
    text = output.read_text()
    for key in ("false_alarms", "tolerance", "reactions:", "  halt"):
        text = text.replace(f"    # {key}", f"    {key}")
    output.write_text(text)
    assert load_config(output).reactions["halt"].type == "stop"


@pytest.mark.skipif(not find_spec("rclpy"), reason="needs rclpy")
def test_a_running_robot_is_surveyed(tmp_path):
    from psa_ros.ros.session import private_network

    env, output = os.environ | private_network(), tmp_path / "psa.yaml"
    with subprocess.Popen([sys.executable, "-c", ROBOT], env=env, stdout=subprocess.PIPE) as robot:
        try:
            robot.stdout.readline()
            words = [sys.executable, "-m", "psa_ros", "init", "-o", output]
            subprocess.run(words, env=env, timeout=60, check=True)
        finally:
            robot.kill()
    config = load_config(output)
    assert (config.base_frame, *config.channels) == ("base_footprint", "wheels")
    assert "/dead_imu reads all zeros" in output.read_text()
