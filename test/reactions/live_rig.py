"""A simulated rover and the real node over DDS, in step on /clock so that load changes nothing."""

import time

from dds_harness import Heard, tick, until

from psa_ros.ros.bridge import Bridge
from psa_ros.ros.interfaces import interface
from psa_ros.ros.tap import profile, tap
from psa_ros.sim.navigation import Mux
from psa_ros.sim.simulator import TICK


class Live:
    """Starts a monitor for a rover. ``connect`` it before the first ``drive``."""

    def __init__(self, network, rover, **reactions):
        self.network, self.rover = network, rover
        if any(r["type"] == "stop" and not r.get("dry_run") for r in reactions.values()):
            rover.mux = Mux()
        channels = {
            name: {"topic": c.topic[1:], "type": c.type, "role": c.role, "reliability": "reliable"}
            for name, c in rover.watched({}).channels.items()
        }
        self.monitor = network.monitor(
            channels=channels, reactions=reactions, use_sim_time=True, rate=100.0
        )
        self.bridge = Bridge(network.node, rover)
        self._clock = network.advertise("clock", "rosgraph_msgs/msg/Clock")
        self.status, self._diagnostics = network.status(), network.diagnostics()
        self.offset = 0.0

    def connect(self, *topics):
        """Wait until the monitor and we have found each other on these topics too."""
        self.status.next()
        publishers = self._clock, *self.bridge.publishers.values()
        until(lambda: all(publisher.get_subscription_count() for publisher in publishers))
        node = self.network.node
        until(lambda: all(node.count_publishers(node.resolve_topic_name(t)) for t in topics))
        return self

    def listen(self, topic, kind, **qos):
        return Heard(tap(self.network.node, interface(kind), topic, profile(4000, **qos)))

    def serve(self, name, kind, **answer):
        """Offer a service, and return the list of its requests."""
        requests, kind = [], interface(kind)
        self.network.node.create_service(
            kind, name, lambda request, _: requests.append(request) or kind.Response(**answer)
        )
        return requests

    def step(self, *, spin=True):
        """One tick of the rover. Return the status of that time, unless the monitor is gone."""
        self.bridge.tick()
        self._clock.publish(now := tick(self.rover.truth.time + self.offset))
        if spin:
            self.network._executor.spin_once(timeout_sec=0)
        deadline = time.monotonic() + 0.5
        while self.monitor.alive and time.monotonic() < deadline:
            stamp = self.status()[-1].header.stamp
            if abs(stamp.sec - now.clock.sec + 1e-9 * (stamp.nanosec - now.clock.nanosec)) < 1e-3:
                break
            time.sleep(0.001)
        return self.status()[-1]

    def drive(self, seconds):
        return [self.step() for _ in range(round(seconds / TICK))]

    def drive_until(self, condition, seconds=20.0, **options):
        for _ in range(round(seconds / TICK)):
            if condition(status := self.step(**options)):
                return status
        raise AssertionError(f"still waiting: {status.message} {status.reactions}")

    def diagnosis(self, reaction, words, **options):
        """Drive until a reaction's diagnostics have these words."""

        def found():
            entries = (entry for array in self._diagnostics()[-1:] for entry in array.status)
            own = (entry for entry in entries if entry.name.endswith(f"reaction {reaction}"))
            return next((entry for entry in own if words in entry.message), None)

        return until(found, meanwhile=lambda: self.step(**options))
