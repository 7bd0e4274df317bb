"""Parameter files mean the same to our reader, to ROS's parser and to PyYAML."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
import yaml

from psa_ros.errors import UserError
from psa_ros.inputs.parameters import format_config, load_config, read_nodes
from psa_ros.monitor.config.validate import build_config, flatten

HEAD = "/**:\n  ros__parameters:\n"
CHANNELS = "    channels:\n      imu: {topic: imu, type: sensor_msgs/msg/Imu}\n"
REFUSED_BY_ROS = {
    "a: [1, 0.5]": "line 3: a: .* write 1.0 for 1",
    "a: [x, y]": "line 3: a: .* quote each word",
    "a: []": r"line 3: a: ROS cannot load \[\]",
    "a: {}\n    z: 1": "line 3: a: ROS cannot load {}",
    "a:\n    b: 1": "line 3: a has no value",
    "a: &one 1\n    b: *one": "line 4: ROS takes no aliases",
    "a: 1\n\tb: 2": "line 4: .*cannot start any token",
}
MISREAD_BY_ROS = {
    "a: [{b: 1}]": "use named blocks",
    "a: [[1]]": "use named blocks",
    "a: 010": "octal",
    "a: 1\n    a: 2": "line 4: a is given twice",
}
AWKWARD = build_config(
    {
        "channels.on.topic": "y",
        "channels.on.type": 'a "b": #c\\ é\n',
        "channels.on.axes": ["y"],
        "channels.on.beacon": [1, 1e-7, 1e22],
        "false_alarms_per_hour": 1e-5,
        "reset_topics": [""],
        "base_frame": "1e3",
        "autostart": False,
    }
)
ROS_READER = """
import json, sys, rclpy
from rclpy.node import Node
for path in sys.argv[1:]:
    try:
        rclpy.init(args=["psa", "--ros-args", "--params-file", path])
        node = Node("psa", automatically_declare_parameters_from_overrides=True)
        values = {key: p.value for key, p in node.get_parameters_by_prefix("").items()}
        node.destroy_node()
    except Exception:
        values = None
    print("=" + json.dumps(values, default=list))
    rclpy.try_shutdown()
"""


@pytest.fixture
def file(tmp_path):
    def write(text, name="psa.yaml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


def test_a_file_saved_on_windows_is_read(file):
    text = "\ufeff" + HEAD + CHANNELS + "    false_alarms_per_hour: 1e-3\n    rate: 10\n"
    config = load_config(file(text.replace("\n", "\r\n")))
    assert (config.false_alarms_per_hour, config.rate, *config.channels) == (0.001, 10.0, "imu")


@pytest.mark.parametrize("node", ["psa", "/psa", "/robot/psa", "/**/psa", "renamed"])
def test_a_node_name_serves_in_place_of_the_wildcard(file, node):
    others = f"amcl:\n  ros__parameters:\n    alpha1: 0.2\n{HEAD}    rate: 5.0\n"
    config = load_config(file(f"{others}{node}:\n  ros__parameters:\n{CHANNELS}"))
    assert (config.rate, *config.channels) == (5.0, "imu")


def test_a_file_for_two_robots_needs_the_full_name(file):
    robot = "r{0}:\n psa:\n  ros__parameters:\n    rate: {0}\n".format
    path = file(robot(1) + CHANNELS + robot(2) + CHANNELS)
    assert load_config(path, "/r2/psa").rate == 2.0
    with pytest.raises(UserError, match="several monitors"):
        load_config(path)


@pytest.mark.parametrize(("line", "message"), (REFUSED_BY_ROS | MISREAD_BY_ROS).items())
def test_what_ros_would_refuse_or_misread_is_refused(file, line, message):
    with pytest.raises(UserError, match=message):
        read_nodes(file(f"{HEAD}    {line}\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no ros__parameters"),
        ("rate: 5\n", "line 1: .* then ros__parameters"),
        ("ros__parameters:\n  rate: 5\n", "needs a node's name"),
        ("/**:\n  ros_parameters:\n    rate: 5\n", "then ros__parameters"),
        ("my-node:\n  ros__parameters:\n    rate: 5\n", "no valid name"),
        ("amcl:\n  ros__parameters:\n    alpha1: 0.2\n", "only /amcl"),
        (HEAD + "    rate:\u00a05\n    probation: 1\n", "non-breaking"),
        (HEAD + "    rte: 5\n", "rte: unknown parameter"),
        (b"# caf\xe9\n", "not UTF-8"),
        pytest.param("a: " + "{b: " * 2000, "too deeply", id="deep"),
        pytest.param("#" * 5_000_000, "larger than", id="large"),
    ],
)
def test_a_bad_file_gives_one_line_with_its_name(file, text, message):
    with pytest.raises(UserError, match=rf"^\S+psa\.yaml: .*{message}.*\Z"):
        load_config(file(text))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"absent\.yaml: No such file"):
        load_config(tmp_path / "absent.yaml")


def test_a_written_file_reads_back_whatever_its_comments_hold(file):
    text = format_config(AWKWARD, {"channels.on": "one\nrate: 3\x07"}, "two\rrate: 4\u2028x: 1")
    assert "      # one\n" in text
    assert load_config(file(text)) == AWKWARD
    plain = yaml.safe_load(text)["/**"]["ros__parameters"]
    assert plain["channels"]["on"]["beacon"] == [1.0, 1e-7, 1e22]
    assert plain["false_alarms_per_hour"] == 1e-5


@pytest.mark.skipif(not find_spec("rclpy"), reason="needs rclpy")
def test_the_real_parser_agrees(file):
    from psa_ros.ros.session import private_network

    values = ["1e-3", "1.0e3", "[1e-3, 0.1]", "y", "Off", "null", "0x10", "5.", '"1"', "1_0", "1:3"]
    typed = file(HEAD + "".join(f"    k{n}: {value}\n" for n, value in enumerate(values)))
    paths = [typed, file(format_config(AWKWARD), "written.yaml")]
    paths += [file(f"{HEAD}    {line}\n", f"{n}.yaml") for n, line in enumerate(REFUSED_BY_ROS)]
    output = subprocess.run(
        [sys.executable, "-c", ROS_READER, *paths],
        env=os.environ | private_network(),
        capture_output=True,
        text=True,
        timeout=60,
        check=True,
    ).stdout
    read, written, *refused = (json.loads(row[1:]) for row in output.split("\n") if row[:1] == "=")
    ours = read_nodes(typed)["/**"]
    assert repr({key: read[key] for key in ours}) == repr(ours)
    assert flatten(build_config(written)) == flatten(AWKWARD)
    assert refused == [None] * len(REFUSED_BY_ROS)
