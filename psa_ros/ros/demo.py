"""The demo's robot: a process that publishes simulated sensors in real time, with faults."""

import sys
import time
from collections.abc import Iterator
from dataclasses import replace

from psa_ros.ros.player import Player
from psa_ros.ros.session import connect, tool_node
from psa_ros.sim.faults import Fault
from psa_ros.sim.messages import TYPES
from psa_ros.sim.sensors import Gnss, Imu, Wheels
from psa_ros.sim.simulator import Simulator

SENSORS = Wheels(), Imu(), Gnss()
FAULTS = {
    "the GNSS jumps 25 m": Fault("jump", "/gps/fix", start=8.0, duration=5.0, size=25.0),
    "the IMU freezes": Fault("freeze", "/imu/data", start=23.0, duration=5.0),
    "the wheels go silent": Fault("dropout", "/odom", start=38.0, duration=5.0),
}
ROUND = 50.0
"""Seconds after which the faults come again."""


def _records(duration: float) -> Iterator[tuple[int, str, bytes]]:
    faults = [
        replace(fault, start=fault.start + ROUND * lap)
        for lap in range(int(duration / ROUND) + 1)
        for fault in FAULTS.values()
    ]
    simulator = Simulator(SENSORS, faults=faults, start=time.time())
    for received, topic, message in simulator.run(duration):
        raw = bytes(TYPES.serialize_cdr(message, message.__msgtype__))
        yield round(received * 1e9), topic, raw


def ros_arguments(namespace: str) -> list[str]:
    """What puts a process, and its /tf_static, into the demo's namespace."""
    return ["--ros-args", "-r", f"__ns:={namespace}", "-r", "/tf_static:=tf_static"]


def drive(namespace: str, duration: float) -> None:
    """Publish so many seconds of driving."""
    remaps = [word for s in SENSORS for word in ("-r", f"{s.topic}:={namespace}{s.topic}")]
    with connect([*ros_arguments(namespace), *remaps]) as session, tool_node("robot") as node:
        player = Player(node, session)
        player.advertise("/tf_static", "tf2_msgs/msg/TFMessage")
        for sensor in SENSORS:
            player.advertise(sensor.topic, sensor.type)
        player.await_listener(patience=30.0)
        player.play(_records(duration), clock=False)


if __name__ == "__main__":
    drive(sys.argv[1], float(sys.argv[2]))
