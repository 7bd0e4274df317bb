import signal
import time

import pytest
from dds_harness import ODOMETRY, WHEELS, odometry, until

TRIGGER = "std_srvs/srv/Trigger"
ACTIVATE_ID, DEACTIVATE_ID, NO_SUCH_ID = 3, 4, 200


def test_every_transition_works_twice_and_leaves_nothing_behind(network):
    monitor = network.monitor(channels=WHEELS, autostart=False)
    status, wheels = network.status(), network.channel("wheels")
    odom = network.advertise("odom", ODOMETRY)
    status_topic = f"{network.namespace}/psa/status"
    for _ in range(2):
        assert network.state() == "unconfigured"
        assert network.transition("configure")
        assert network.state() == "inactive"
        until(lambda: network.node.count_publishers(status_topic) == 1)
        assert odom.get_subscription_count() == 0
        for _ in range(2):
            assert network.transition("activate")
            assert network.state() == "active"
            wheels.next(lambda m: m.state == m.OK, meanwhile=lambda: odom.publish(odometry()))
            status.next()
            assert network.transition("deactivate")
            until(lambda: "not active" in status()[-1].message)
            assert status()[-1].state == status()[-1].UNKNOWN
            until(lambda: odom.get_subscription_count() == 0)
        heard = len(status())
        time.sleep(0.2)
        assert len(status()) == heard
        assert network.transition("cleanup")
        until(lambda: network.node.count_publishers(status_topic) == 0)
    assert network.transition("shutdown")
    assert network.state() == "finalized"
    assert monitor.finish(signal.SIGINT) == 0
    assert "Traceback" not in monitor.output


@pytest.mark.parametrize("steps", [["configure"], ["configure", "activate"]], ids="-".join)
def test_field_case_invalid_transitions_are_refused_and_shutdown_still_works(network, steps):
    """ros2/rclpy#1209"""
    monitor = network.monitor(channels=WHEELS, autostart=False)
    assert not network.transition(id=ACTIVATE_ID)
    for step in steps:
        assert network.transition(step)
        before = network.state()
        assert not network.transition(step)
        assert not network.transition(id=ACTIVATE_ID if before == "active" else DEACTIVATE_ID)
        assert not network.transition(id=NO_SUCH_ID)
        assert network.state() == before
    assert network.call("psa/reset", TRIGGER).success == (before == "active")
    assert network.transition("shutdown")
    assert network.state() == "finalized"
    assert monitor.finish(signal.SIGTERM) == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_cleanly_with_a_last_status(network, number):
    monitor = network.monitor("-r", "__node:=guard", channels=WHEELS)
    status = network.status("guard")
    status.next()
    monitor.popen.send_signal(number)
    until(lambda: "not active" in status()[-1].message)
    assert monitor.finish() == 0
    assert "Traceback" not in monitor.output


def test_a_bad_configuration_fails_the_transition_and_can_be_mended(network):
    monitor = network.monitor(channels=WHEELS, autostart=False, filter={"type": "ekff"})
    assert not network.transition("configure")
    assert network.state() == "unconfigured"
    assert "filter.type: 'ekff'" in monitor.output
    assert "the nearest is ekf" in monitor.output
    assert network.set("filter.type", "ekf").successful
    assert network.transition("configure")
    refusal = network.set("rate", 5.0)
    assert not refusal.successful
    assert "clean up first" in refusal.reason


def test_nothing_that_names_code_can_be_set_over_the_network(network):
    from psa_ros.monitor.config.validate import ANY_NAME, settings

    network.monitor(channels=WHEELS, autostart=False)
    marked = [key for key, entry in settings() if entry.field.metadata.get("read_only")]
    for key in [*marked, f"channels.{ANY_NAME}.type"]:
        for name in "wheels", "another":
            assert not network.set(key.replace(ANY_NAME, name), "this/msg/Zen").successful, key
    assert network.set("channels.wheels.topic", "other").successful
    assert network.transition("configure")


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"channels": WHEELS, "rat": 5.0}, "rat: unknown parameter; the nearest is rate"),
        ({"rate": 5.0}, "channels: "),
        ({"channels": WHEELS, "reset_topics": []}, "reset_topics"),
        ({"channels": WHEELS, "reset_topics": ["a", 1]}, "0.yaml"),
        ({"channels": {"w": {"topic": "a b", "type": ODOMETRY}}}, "channels.w"),
        ({"channels": {"w": {"topic": "a", "type": "this/msg/Zen", "field": "x"}}}, "channels.w"),
    ],
    ids=["typo", "no channels", "empty list", "mixed list", "bad topic", "no interface package"],
)
def test_a_failed_autostart_exits_with_a_line_that_names_the_mistake(network, parameters, words):
    monitor = network.monitor(**parameters)
    assert monitor.finish() == 2
    assert words in monitor.output.splitlines()[-1]
    assert "Traceback" not in monitor.output
    assert "The Zen of Python" not in monitor.output
