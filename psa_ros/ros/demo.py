"""The demo's robot: a simulation in real time, which drives a route and obeys the reactions."""

import sys
import time
from dataclasses import replace

from rclpy.executors import SingleThreadedExecutor

from psa_ros.ros.bridge import GATED_FIXES, Bridge
from psa_ros.ros.session import Session, connect, tool_node
from psa_ros.sim.faults import Fault
from psa_ros.sim.rovers import FieldRover
from psa_ros.sim.sensors import Gnss, Imu, Wheels
from psa_ros.sim.simulator import TICK

SENSORS = Wheels(), Imu(), Gnss()
REACTIONS = {
    "sound_gps": {"type": "gate", "channel": "gps", "output_topic": GATED_FIXES},
    "careful": {"type": "slow", "when": "degraded"},
    "halt": {"type": "stop"},
}
FAULTS = {
    "the GNSS jumps 25 m": [Fault("jump", "/gps/fix", start=8.0, duration=5.0, size=25.0)],
    "the IMU freezes": [Fault("freeze", "/imu/data", start=23.0, duration=5.0)],
    "the wheels and the GNSS go silent": [
        Fault("dropout", topic, start=38.0, duration=5.0) for topic in ("/odom", "/gps/fix")
    ],
}
ROUND = 50.0
"""Seconds after which the faults come again."""
_PATIENCE, _SETTLE = 30.0, 0.7


def ros_arguments(namespace: str) -> list[str]:
    """What puts a process, and its /tf_static, into the demo's namespace."""
    return ["--ros-args", "-r", f"__ns:={namespace}", "-r", "/tf_static:=tf_static"]


def drive(namespace: str, duration: float) -> None:
    """Drive for so many seconds, once someone listens."""
    faults = [
        replace(fault, start=fault.start + ROUND * lap)
        for lap in range(int(duration / ROUND) + 1)
        for story in FAULTS.values()
        for fault in story
    ]
    with connect(ros_arguments(namespace)) as session, tool_node("robot") as node:
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        odometry, deadline = namespace + Wheels.topic, time.monotonic() + _PATIENCE
        while session.running and not node.count_subscribers(odometry):
            if time.monotonic() > deadline:
                break
            time.sleep(TICK)
        # The publishers need a moment to connect before the first message.
        rover = FieldRover(0, faults, gnss=SENSORS[2], start=time.time() + _SETTLE)
        _run(Bridge(node, rover), executor, session, duration)


def _run(
    bridge: Bridge, executor: SingleThreadedExecutor, session: Session, seconds: float
) -> None:
    rover = bridge.rover
    while session.running and (now := rover.truth.time) < rover.start + seconds:
        time.sleep(min(max(now + TICK - time.time(), 0.0), 1.0))
        bridge.tick()
        executor.spin_once(timeout_sec=0)


if __name__ == "__main__":
    drive(sys.argv[1], float(sys.argv[2]))
