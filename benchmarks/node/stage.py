"""A simulated robot on real DDS, and the processes that listen to it."""

import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import rclpy
import yaml

from psa_ros.ros.interfaces import interface
from psa_ros.ros.tap import drain, profile, tap
from psa_ros.sim.messages import TYPES, Event
from psa_ros.sim.sensors import Estimator, Gnss, Imu, Sensor, Wheels
from psa_ros.sim.simulator import TICK, Simulator

LOAD = Wheels(rate=50.0), Imu(rate=200.0), Gnss(rate=10.0), Estimator(rate=30.0)
PATIENCE = 60.0
_LATCHED = "/tf_static", "/map"
_GLOBAL = "/clock", "/tf", "/tf_static", "/diagnostics"
_numbers = count()


def channels(sensors: Iterable[Sensor]) -> dict[str, dict[str, Any]]:
    return {s.name: {"topic": s.topic[1:], "type": s.type, "role": s.role} for s in sensors}


def serialised(message: Any) -> bytes:
    return bytes(TYPES.serialize_cdr(message, message.__msgtype__))


def driving(sensors: Sequence[Sensor] = LOAD) -> Iterator[Event]:
    """Yield the messages of a robot that sets off now and never stops."""
    robot = Simulator(sensors, start=time.time(), parked=0.1)
    while True:
        yield from robot.step(TICK)


@dataclass
class Monitor:
    """A running node, with a subscriber on its status and on each channel."""

    name: str
    process: subprocess.Popen
    started: float
    status: Any
    taps: dict[str, Any]
    latest: dict[str, Any] = field(default_factory=dict)

    def statuses(self) -> list[tuple[float, Any]]:
        """Return each status since the last call, with the time at which it was published."""
        return [(info["source_timestamp"] / 1e9, status) for status, info in drain(self.status)]

    def channels(self) -> dict[str, Any]:
        """Return the newest message of each channel."""
        for name, subscription in self.taps.items():
            for message, _ in drain(subscription):
                self.latest[name] = message
        return self.latest


class Stage:
    """All names are in a namespace of its own."""

    def __init__(self, exits: ExitStack) -> None:
        self._exits, self._folder = exits, Path(exits.enter_context(TemporaryDirectory()))
        self.namespace = f"/bench_{os.getpid()}_{next(_numbers)}"
        self.node = rclpy.create_node("robot", namespace=self.namespace)
        exits.callback(self.node.destroy_node)
        self.publishers: dict[str, Any] = {}
        self.sent: Counter[str] = Counter()
        self.last_sent = 0.0

    def advertise(self, types: dict[str, str]) -> None:
        for topic, kind in types.items():
            qos = profile(100, latched=topic in _LATCHED)
            self.publishers[topic] = self.node.create_publisher(interface(kind), topic[1:], qos)

    def spawn(self, name: str, *arguments: object) -> subprocess.Popen:
        """Run Python with these arguments until the stage ends."""
        rules = [f"__ns:={self.namespace}", *(f"{topic}:={topic[1:]}" for topic in _GLOBAL)]
        rules.append(f"__node:={name}")
        command = [sys.executable, *map(str, arguments), "--ros-args"]
        # The node must limit its BLAS threads by itself.
        unset = "OPENBLAS_NUM_THREADS" if "monitor" in arguments else ""
        with (self._folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(
                command + [word for rule in rules for word in ("-r", rule)],
                env={key: value for key, value in os.environ.items() if key != unset},
                stderr=log,
            )
        self._exits.callback(_end, process)
        return process

    def peer(self, kind: str, topics: Iterable[str]) -> subprocess.Popen:
        """Start the listener or the textbook node, and wait until it has subscribed."""
        publishers = {topic[1:]: self.publishers[topic] for topic in topics}
        words = [f"{topic}={_type_name(p.msg_type)}" for topic, p in publishers.items()]
        process = self.spawn(kind, "-m", "benchmarks.node.peers", kind, *words)
        endpoints = self.node.get_subscriptions_info_by_topic
        last = [*publishers.values()][-1].topic_name
        self._await(kind, process, lambda: any(e.node_name == kind for e in endpoints(last)))
        return process

    def monitor(self, name: str = "psa", **parameters: Any) -> Monitor:
        """Start the node, and wait until it publishes."""
        path = self._folder / f"{name}.yaml"
        path.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}, sort_keys=False))
        status = self.listen(f"{name}/status", "psa_ros/msg/Status", 4000)
        kind = "psa_ros/msg/ProficiencyStamped"
        taps = {c: self.listen(f"{name}/proficiency/{c}", kind) for c in parameters["channels"]}
        started = time.time()
        process = self.spawn(name, "-m", "psa_ros", "monitor", "--config", path)
        self._await(name, process, status.get_publisher_count)
        return Monitor(name, process, started, status, taps)

    def _await(self, name: str, process: subprocess.Popen, condition) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{name} did not start: {self.log(name)}")
            time.sleep(0.02)

    def log(self, name: str) -> str:
        return (self._folder / f"{name}.log").read_text()

    def listen(self, topic: str, kind: str, depth: int = 1) -> Any:
        return tap(self.node, interface(kind), topic, profile(depth))

    def send(self, topic: str, message: Any) -> None:
        raw = message if isinstance(message, bytes) else serialised(message)
        self.last_sent = time.time()
        self.publishers[topic].publish(raw)
        self.sent[topic] += 1

    def play(self, events: Iterator[Event], seconds: float) -> None:
        """Publish each event at its time, for so long."""
        end = time.time() + seconds
        for due, topic, message in events:
            if (rest := due - time.time()) > 0.0:
                time.sleep(rest)
            self.send(topic, message)
            if time.time() >= end:
                return


@contextmanager
def stage(sensors: Iterable[Sensor] = LOAD) -> Iterator[Stage]:
    """Offer the sensors' topics. ROS must have been started."""
    with ExitStack() as exits:
        made = Stage(exits)
        made.advertise({"/tf_static": "tf2_msgs/msg/TFMessage"})
        made.advertise({sensor.topic: sensor.type for sensor in sensors})
        yield made


def _type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


def _end(process: subprocess.Popen) -> None:
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(5.0)
    process.kill()
    process.wait()
