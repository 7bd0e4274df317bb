"""Nothing that arrives over the network makes the node import code or open a file."""

import os

import pytest
from dds_harness import ODOMETRY, PATIENCE, WHEELS, Parameter, interface, odometry, until

LASER = {"laser": {"topic": "scan", "type": "sensor_msgs/msg/LaserScan"}}
SPY = """
import os, sys
def report(event, arguments):
    if event in ("import", "open") and "bait" in str(arguments[0]):
        os.write(2, f"TOUCHED {arguments[0]}\\n".encode())
sys.addaudithook(report)
"""


@pytest.fixture(autouse=True)
def bait(tmp_path, monkeypatch):
    """A module and a map, and a hook in the node that tells if either is touched."""
    (tmp_path / "sitecustomize.py").write_text(SPY)
    (tmp_path / "bait.py").write_text("")
    (tmp_path / "bait.yaml").write_text("")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


@pytest.mark.parametrize(
    "parameters",
    [
        {"channels": WHEELS, "filter": {"model": "custom", "model_class": "bait:Model"}},
        {"channels": {"laser": {**LASER["laser"], "scan": {"map_file": "bait.yaml"}}}},
    ],
    ids=["class", "map"],
)
def test_the_parameter_file_does_reach_them(network, parameters):
    monitor = network.monitor(**parameters)
    assert monitor.finish() == 2
    assert "TOUCHED" in monitor.output


def test_no_spelling_of_a_parameter_reaches_them(network):
    monitor = network.monitor(channels=WHEELS | LASER, autostart=False)
    assert network.set("filter.model", "custom").successful
    for key, value in (
        ("filter.model_class", "bait:Model"),
        ("channels.laser.scan.map_file", "bait.yaml"),
        ("channels.wheels.type", "bait/msg/Model"),
    ):
        for spelling in key, f"{key}.":
            assert not network.set(spelling, value).successful, spelling
            pair = [Parameter("rate", value=5.0), Parameter(spelling, value=value)]
            answer = network.call(
                "psa/set_parameters_atomically",
                "rcl_interfaces/srv/SetParametersAtomically",
                parameters=[parameter.to_parameter_msg() for parameter in pair],
            )
            assert not answer.result.successful, spelling
    assert not network.transition("configure")
    assert network.set("filter.model", "planar").successful
    assert network.transition("configure")
    assert "TOUCHED" not in monitor.output


def test_no_name_in_a_message_or_on_the_graph_reaches_them(network):
    monitor = network.monitor(channels=WHEELS)
    odom, wheels = network.advertise("odom", ODOMETRY), network.channel("wheels")
    network.advertise("bait", ODOMETRY)
    for name in "bait", "bait:Model", "bait/msg/Model", "./bait.yaml", "{0.__class__} %s":

        def send(name=name):
            message = odometry()
            message.header.frame_id, message.child_frame_id = "odom", name
            odom.publish(message)

        goal = wheels.next().received + 3
        wheels.next(lambda m, goal=goal: m.received > goal, meanwhile=send)
    assert not network.transition("bait")
    assert "TOUCHED" not in monitor.output and "Traceback" not in monitor.output


@pytest.mark.parametrize("autostart", [True, False])
def test_a_request_that_rclpy_chokes_on_does_not_end_the_node(network, autostart):
    monitor = network.monitor(channels=WHEELS, autostart=autostart)
    before = network.state()
    kind = interface("rcl_interfaces/srv/SetParameters")
    client = network.node.create_client(kind, "psa/set_parameters")
    assert client.wait_for_service(PATIENCE)
    broken = Parameter("rate", value=5.0).to_parameter_msg()
    broken.value.type = 200
    client.call_async(kind.Request(parameters=[broken]))
    until(lambda: "ignored a request" in monitor.output or not monitor.alive)
    assert monitor.alive and network.state() == before
