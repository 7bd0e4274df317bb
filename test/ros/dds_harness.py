"""Starts `psa` as processes and talks to them over DDS. Importing it skips where ROS is absent."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count

import pytest
import yaml

from psa_ros.sim.messages import TYPES

rclpy = pytest.importorskip("rclpy", reason="needs ROS 2")
pytest.importorskip("psa_ros.msg", reason="needs the generated messages")

from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.parameter import Parameter  # noqa: E402

from psa_ros.ros.interfaces import interface  # noqa: E402
from psa_ros.ros.tap import drain, profile, tap  # noqa: E402

PATIENCE = 30.0
ODOMETRY = "nav_msgs/msg/Odometry"
WHEELS = {"wheels": {"topic": "odom", "type": ODOMETRY}}
ROBOT = {
    **WHEELS,
    "imu": {"topic": "imu/data", "type": "sensor_msgs/msg/Imu"},
    "gps": {"topic": "gps/fix", "type": "sensor_msgs/msg/NavSatFix"},
}
_numbers = count()


class Process:
    """A `psa` command, with all that it writes in a file."""

    def __init__(self, arguments, log):
        self._log = log
        with log.open("w") as file:
            self.popen = subprocess.Popen(
                [sys.executable, "-m", "psa_ros", *map(str, arguments)],
                stdout=file,
                stderr=subprocess.STDOUT,
                cwd=log.parent,
                start_new_session=True,
            )

    @property
    def output(self):
        return self._log.read_text()

    @property
    def alive(self):
        return self.popen.poll() is None

    def finish(self, number=None, patience=PATIENCE):
        """Send a signal, if one is given, and return the exit status."""
        if number:
            self.popen.send_signal(number)
        return self.popen.wait(patience)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()


class Heard:
    """Every message on a topic so far."""

    def __init__(self, subscription):
        self._subscription, self._messages = subscription, []

    def __call__(self):
        self._messages += [message for message, _ in drain(self._subscription)]
        return self._messages

    def next(self, wanted=lambda _: True, patience=PATIENCE, meanwhile=None):
        """Return the first message from now on that is wanted."""
        start = len(self())
        return until(lambda: next(filter(wanted, self()[start:]), None), patience, meanwhile)


def until(condition, patience=PATIENCE, meanwhile=None):
    """Return the condition's first true value, or fail."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {patience} s"
        if meanwhile:
            meanwhile()
        time.sleep(0.01)
    return value


class Network:
    """A client node. Relative names are in its namespace, which monitors share."""

    def __init__(self, folder):
        self.folder = folder
        self.namespace = f"/test_{os.getpid()}_{next(_numbers)}"
        self._processes, self._clients = [], {}

    def __enter__(self):
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context)
        self.node = rclpy.create_node("client", namespace=self.namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            print(process.output)
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def psa(self, *arguments):
        self._processes.append(Process(arguments, self.folder / f"{len(self._processes)}.log"))
        return self._processes[-1]

    def monitor(self, *ros_arguments, shared=False, **parameters):
        """Start the node. Unless ``shared``, even /clock and the like are in the namespace."""
        path = self.folder / f"{len(self._processes)}.yaml"
        path.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}, sort_keys=False))
        rules = [f"__ns:={self.namespace}", "/diagnostics:=diagnostics"]
        rules += [] if shared else ["/clock:=clock", "/tf_static:=tf_static"]
        remaps = [word for rule in rules for word in ("-r", rule)]
        monitor = self.psa("monitor", "--ros-args", "--params-file", path, *remaps, *ros_arguments)
        monitor.config = path
        return monitor

    def listen(self, topic, kind):
        return Heard(tap(self.node, interface(kind), topic, profile(2000)))

    def status(self, node="psa"):
        return self.listen(f"{node}/status", "psa_ros/msg/Status")

    def channel(self, name):
        return self.listen(f"psa/proficiency/{name}", "psa_ros/msg/ProficiencyStamped")

    def diagnostics(self):
        return self.listen("diagnostics", "diagnostic_msgs/msg/DiagnosticArray")

    def advertise(self, topic, kind, **qos):
        return self.node.create_publisher(interface(kind), topic, profile(1000, **qos))

    def call(self, service, kind, **fields):
        kind = interface(kind)
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        assert self._clients[service].wait_for_service(PATIENCE), f"no {service}"
        future = self._clients[service].call_async(kind.Request(**fields))
        self._executor.spin_until_future_complete(future, PATIENCE)
        assert future.done(), f"no answer from {service}"
        return future.result()

    def state(self):
        return self.call("psa/get_state", "lifecycle_msgs/srv/GetState").current_state.label

    def transition(self, label="", id=0):
        transition = interface("lifecycle_msgs/msg/Transition")(label=label, id=id)
        kind = "lifecycle_msgs/srv/ChangeState"
        return self.call("psa/change_state", kind, transition=transition).success

    def set(self, key, value):
        parameters = [Parameter(key, value=value).to_parameter_msg()]
        kind = "rcl_interfaces/srv/SetParameters"
        return self.call("psa/set_parameters", kind, parameters=parameters).results[0]


def serialised(message):
    """A simulated message as a publisher takes it."""
    return bytes(TYPES.serialize_cdr(message, message.__msgtype__))


def odometry(seconds=None):
    """A robot that drives on, stamped now unless told otherwise."""
    seconds = time.time() if seconds is None else seconds
    message = interface(ODOMETRY)()
    message.header.stamp.sec, message.header.stamp.nanosec = divmod(round(seconds * 1e9), 10**9)
    message.twist.twist.linear.x = 0.5 + 0.01 * (seconds * 997.0 % 1.0)
    return message


def tick(seconds):
    message = interface("rosgraph_msgs/msg/Clock")()
    message.clock.sec, message.clock.nanosec = divmod(round(seconds * 1e9), 10**9)
    return message
