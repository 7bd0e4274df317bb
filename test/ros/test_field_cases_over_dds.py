"""Situations from public bug reports that lie in the middleware."""

import threading
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from dds_harness import ODOMETRY, ROBOT, WHEELS, odometry, serialised, tick, until
from rclpy.executors import SingleThreadedExecutor, TimeoutException

from psa_ros.ros.node import MonitorNode
from psa_ros.ros.session import connect
from psa_ros.sim.laser import building, map_message
from psa_ros.sim.localizer import cloud_bytes
from psa_ros.sim.sensors import Gnss
from psa_ros.sim.simulator import Simulator


def said(diagnostics, words, **waiting):
    """Return the first diagnostic entry from now on that has these words."""
    array = diagnostics.next(lambda m: any(words in s.message for s in m.status), **waiting)
    return next(entry for entry in reversed(array.status) if words in entry.message)


def test_field_case_a_stray_second_gps_publisher_is_named(network):
    """MOLAorg/mola_state_estimation#69"""
    network.monitor(channels={"gps": ROBOT["gps"]})
    diagnostics, gps = network.diagnostics(), network.channel("gps")
    receiver = network.advertise("gps/fix", Gnss.type)

    def send():
        *_, (_, _, fix) = Simulator([Gnss(rate=50.0, latency=0.0)], start=time.time()).step(0.05)
        receiver.publish(serialised(fix))

    gps.next(lambda m: m.state == m.OK, meanwhile=send)
    stray = network.advertise("gps/fix", Gnss.type)
    entry = said(diagnostics, "gps/fix has 2 publishers", patience=5.0, meanwhile=send)
    assert entry.name.endswith("channel gps") and entry.level != entry.OK
    assert f"{network.namespace}/client" in entry.message
    network.node.destroy_publisher(stray)
    diagnostics.next(lambda m: all("publishers" not in s.message for s in m.status), meanwhile=send)


def test_field_case_best_effort_sensors_and_particles_and_a_latched_map_arrive(network):
    """ros2/rosbag2#1527, ros-navigation/navigation2#1003"""
    grid = map_message(1.0, building(0, rooms=1).grid)
    grid.info.resolution = 50.0  # The node says what it refuses, which shows that it was heard.
    network.advertise("map", "nav_msgs/msg/OccupancyGrid", latched=True).publish(serialised(grid))
    odom = network.advertise("odom", ODOMETRY, reliable=False)
    cloud = network.advertise("cloud", "nav2_msgs/msg/ParticleCloud", reliable=False)
    laser = {"topic": "scan", "type": "sensor_msgs/msg/LaserScan", "scan": {"cloud_topic": "cloud"}}
    network.monitor(channels={**WHEELS, "laser": laser})
    diagnostics = network.diagnostics()
    network.channel("wheels").next(lambda m: m.received, meanwhile=lambda: odom.publish(odometry()))
    said(diagnostics, "ignores a map")
    nowhere = cloud_bytes(1.0, np.full((3, 3), 1e300))
    said(diagnostics, "ignores a cloud", meanwhile=lambda: cloud.publish(nowhere))


def test_field_case_a_fast_clock_and_heavy_traffic_wake_no_executor(network):
    """ros2/rclpy#1378, #1389, #1223: one cycle on one thread takes all that has arrived."""
    arguments = ["--ros-args", "-r", f"__ns:={network.namespace}", "-r", "/clock:=clock"]
    settings = "topic:=odom", f"type:={ODOMETRY}", "reliability:=reliable"
    arguments += [word for setting in settings for word in ("-p", f"channels.w.{setting}")]
    clock = network.advertise("clock", "rosgraph_msgs/msg/Clock")
    odom, wheels = network.advertise("odom", ODOMETRY), network.channel("w")
    threads = threading.active_count()
    with connect([*arguments, "-p", "use_sim_time:=true"]):
        node, executor = MonitorNode(), SingleThreadedExecutor()
        executor.add_node(node)
        node.trigger_configure()
        node.trigger_activate()
        until(
            lambda: clock.get_subscription_count() and odom.get_subscription_count() and wheels(),
            meanwhile=node.cycle.run,
        )
        executor.spin_once(timeout_sec=0.0)
        for step in range(1, 301):
            clock.publish(tick(100.0 + step / 1000))
            odom.publish(odometry(100.0 + step / 1000))
        assert odom.wait_for_all_acked()
        with pytest.raises(TimeoutException):
            executor.wait_for_ready_callbacks(timeout_sec=0.1)
        node.cycle.run()
        first = until(lambda: next((m for m in wheels() if m.received), None))
        assert (first.received, first.dropped) == (300, 0)
        assert first.header.stamp == tick(100.3).clock
        assert threading.active_count() == threads
        node.destroy_node()


def test_field_case_no_bond_ties_nav2_to_the_monitor(network):
    """ros-navigation/navigation2#3080, #5317, ros/bond_core#95"""
    network.monitor(channels=WHEELS)
    status = network.status()
    status.next()
    for _ in range(2):
        assert network.transition("deactivate") and network.transition("activate")
    status.next(lambda m: "not active" not in m.message)
    topics = dict(network.node.get_publisher_names_and_types_by_node("psa", network.namespace))
    assert f"{network.namespace}/psa/status" in topics and "bond" not in str(topics)
    assert network.node.count_publishers(f"{network.namespace}/psa/status") == 1

    folder = Path(__file__).parents[2] / "launch"
    nodes = [*ElementTree.parse(folder / "monitor.launch.xml").iter("node")]
    assert nodes and not any(node.get("on_exit") for node in nodes)
    assert "lifecycle_manager" not in (folder / "nav2.launch.xml").read_text()
