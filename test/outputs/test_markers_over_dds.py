"""The node's markers, with rclpy's own classes."""

import os
import time

import numpy as np
import pytest

from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.report import Beams, ChannelReport, Pose, Report, Scores, State
from psa_ros.outputs.markers import MARKER_ARRAY, Painter

pytest.importorskip("rclpy", reason="needs ROS 2")
pytest.importorskip("psa_ros.msg", reason="needs the generated messages")

from rclpy.lifecycle import LifecycleNode

from psa_ros.ros.interfaces import interface
from psa_ros.ros.markers import Markers
from psa_ros.ros.session import connect
from psa_ros.ros.tap import drain, profile, tap


def report(x):
    ones = (1.0, 1.0)
    scores = Scores(("x", "y"), (3, 4), ones, ones, ones, (1, 0, 0, 1), 1.0, 1.0, 0.0, 1.0, 0.0)
    beams = Beams("map", np.ones((2, 2), np.float32), np.ones(2, np.int8))
    channel = ChannelReport("laser", "scan", State.OK, scores=scores, beams=beams)
    pose = Pose("map", x, 0, 0)
    return Report(100.0, State.OK, channel.cause, "", (channel,), pose=pose, moving=True)


def test_markers_are_built_only_for_a_listener_who_still_gets_the_whole_trail(monkeypatch):
    painted, paint = [], Painter.paint
    monkeypatch.setattr(Painter, "paint", lambda *given: painted.append(1) or paint(*given))
    with connect():
        node = LifecycleNode("psa", namespace=f"/markers_{os.getpid()}")
        markers = Markers(node, Config())
        node.trigger_configure()
        node.trigger_activate()
        for x in range(20):
            markers.publish(report(x))
        assert not painted

        listener = tap(node, interface(MARKER_ARRAY), "psa/markers", profile(10))
        deadline = time.monotonic() + 30.0
        while not (heard := drain(listener)) and time.monotonic() < deadline:
            markers.publish(report(19))
            time.sleep(0.01)
        markers.close()
        node.destroy_node()
    seen = {(marker.ns, marker.id): marker for marker in heard[0][0].markers}
    assert [point.x for point in seen["trail", 0].points] == list(range(-19, 1))
    fix = seen["positions/laser", 1].pose.position
    assert (fix.x, fix.y, seen["beams/laser", 0].points[0].x) == (22.0, 4.0, 1.0)
