import time

import pytest
from dds_harness import ODOMETRY, odometry, until

from psa_ros.monitor.engine import Engine
from psa_ros.ros.node import MonitorNode, Outcome
from psa_ros.ros.session import connect


@pytest.fixture
def node(network):
    """The node in this process, where a test decides when it cycles and how it goes wrong."""
    arguments = ["--ros-args", "-r", f"__ns:={network.namespace}"]
    arguments += ["-p", "channels.w.topic:=odom", "-p", f"channels.w.type:={ODOMETRY}"]
    arguments += ["-p", "channels.w.reliability:=reliable"]
    with connect(arguments):
        node = MonitorNode()
        yield node
        node.destroy_node()


def broken(*_, **__):
    raise ZeroDivisionError("a broken model")


def test_field_case_an_exception_in_a_transition_is_logged_and_the_node_can_start_again(
    node, monkeypatch, capfd
):
    """ros2/rclpy#1673"""
    publishers = len(list(node.publishers))
    assert node.trigger_configure() == Outcome.SUCCESS
    with monkeypatch.context() as patch:
        patch.setattr(Engine, "reset", broken)
        assert node.trigger_activate() == Outcome.ERROR
    assert "a broken model" in capfd.readouterr().err
    assert len(list(node.publishers)) == publishers
    assert node.trigger_configure() == Outcome.SUCCESS
    assert node.trigger_activate() == Outcome.SUCCESS


def test_an_exception_in_a_cycle_is_a_failed_status_and_passes(network, node, monkeypatch):
    status = network.status()
    node.trigger_configure()
    node.trigger_activate()
    with monkeypatch.context() as patch:
        patch.setattr(Engine, "step", broken)
        failed = status.next(meanwhile=node.cycle.run)
    assert failed.state == failed.FAILED
    assert "a broken model" in failed.message
    status.next(lambda m: m.state == m.UNKNOWN, meanwhile=node.cycle.run)


@pytest.mark.parametrize(
    ("bursts", "cost"),
    [([900], 0.0), ([30] * 8, 0.1), ([30] * 2, 1.1)],
    ids=["a full queue", "a slow engine", "a stall"],
)
def test_overload_is_counted_and_blamed_on_the_monitor(network, node, monkeypatch, bursts, cost):
    status, wheels = network.status(), network.channel("w")
    odom = network.advertise("odom", ODOMETRY)
    node.trigger_configure()
    node.trigger_activate()

    def cycle(messages):
        for _ in range(messages):
            odom.publish(odometry())
        assert odom.wait_for_all_acked()
        node.cycle.run()

    def slow_step(*arguments, step=Engine.step, **options):
        end = time.thread_time() + cost
        while time.thread_time() < end:
            pass
        return step(*arguments, **options)

    until(lambda: odom.get_subscription_count() and status() and wheels(), meanwhile=node.cycle.run)
    cycle(5)
    before = wheels.next(lambda m: m.received, meanwhile=node.cycle.run)
    monkeypatch.setattr(Engine, "step", slow_step)
    for burst in bursts:
        cycle(burst)
    until(lambda: wheels()[-1].received - before.received + wheels()[-1].dropped == sum(bursts))
    assert wheels()[-1].dropped
    until(lambda: status()[-1].cause == status()[-1].CAUSE_OVERLOAD)
    assert not status()[-1].suspects
