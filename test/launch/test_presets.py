"""The shipped parameter files load through both parsers, and fit each other."""

from pathlib import Path

import pytest

from psa_ros.inputs.parameters import load_config, read_nodes
from psa_ros.monitor.config.reactions import ReactionConfig

FOLDER = Path(__file__).parents[2] / "config"
MUX = FOLDER / "twist_mux.yaml"
PRESETS = sorted(set(FOLDER.glob("*.yaml")) - {MUX})
ROBOTS = [path for path in PRESETS if path.stem != "demo"]


def by_name(path):
    return path.name


@pytest.fixture
def connect():
    pytest.importorskip("rclpy", reason="needs ROS 2")
    pytest.importorskip("psa_ros.msg", reason="needs the generated messages")
    from psa_ros.ros.session import connect

    return lambda path: connect(["--ros-args", "--params-file", str(path), "-r", "__ns:=/presets"])


@pytest.mark.parametrize("path", PRESETS, ids=by_name)
def test_the_node_configures_with_what_the_offline_commands_read(path, connect):
    from psa_ros.ros.node import MonitorNode, Outcome
    from psa_ros.ros.parameters import read_config

    with connect(path):
        node = MonitorNode()
        try:
            assert read_config(node) == load_config(path)
            assert node.trigger_configure() == Outcome.SUCCESS, node.failure
        finally:
            node.trigger_shutdown()
            node.destroy_node()


def test_ros_reads_the_mux_s_file_as_we_do(connect):
    from rclpy.node import Node

    with connect(MUX):
        node = Node("twist_mux", automatically_declare_parameters_from_overrides=True)
        given = {key: each.value for key, each in node.get_parameters_by_prefix("").items()}
        node.destroy_node()
    assert read_nodes(MUX)["/**"].items() <= given.items()


@pytest.mark.parametrize("path", ROBOTS, ids=by_name)
def test_a_preset_changes_nothing_on_a_robot_and_follows_its_namespace(path):
    config = load_config(path)
    assert all(reaction.dry_run for reaction in config.reactions.values())
    assert not any(channel.topic.startswith("/") for channel in config.channels.values())


def test_the_mux_obeys_the_presets_and_a_person_overrules_both():
    mux = read_nodes(MUX)["/**"]
    reactions = [r for path in ROBOTS for r in load_config(path).reactions.values()]
    topics = {(r.lock_topic, r.cmd_vel_topic) for r in reactions if r.type == "stop"}
    assert topics == {(mux["locks.psa.topic"], mux["topics.psa.topic"])}
    navigation, zero, person = (
        mux[f"topics.{n}.priority"] for n in ("navigation", "psa", "keyboard")
    )
    assert navigation < mux["locks.psa.priority"] <= zero < person
    assert mux["locks.psa.timeout"] > 0.0


def test_the_demo_s_preset_is_that_of_its_robot(connect):
    from psa_ros.ros import demo

    config = load_config(FOLDER / "demo.yaml")
    topics = {name: (f"/{each.topic}", each.type) for name, each in config.channels.items()}
    assert topics == {sensor.name: (sensor.topic, sensor.type) for sensor in demo.SENSORS}
    assert config.reactions == {name: ReactionConfig(**r) for name, r in demo.REACTIONS.items()}
