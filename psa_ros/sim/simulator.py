"""A robot with its sensors and faults, as a seeded stream of messages."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from random import Random
from typing import Any

from psa_ros.monitor.config.channel import ChannelConfig
from psa_ros.monitor.config.schema import Config
from psa_ros.sim.faults import Fault, Injector
from psa_ros.sim.messages import Event, TFMessage
from psa_ros.sim.robot import FIELD, Driver, Truth, Vehicle, steer
from psa_ros.sim.sensors import Gnss, Imu, Sensor, Wheels

TICK = 0.05
"""Accelerations hold for this long, as under a 20 Hz controller."""


class Simulator:
    """Drives a route by itself, or follows commands. The same seed gives the same messages.

    The route does not depend on the sensors, nor one sensor's noise on the others.

    Args:
        faults: their times count from ``start``.
        start: the clock at the start, in seconds.
        parked: seconds before it first drives off by itself.
        pose: the first x, y and yaw; by default the origin, with a random heading.
    """

    def __init__(
        self,
        sensors: Sequence[Sensor] = (Wheels(), Imu(), Gnss()),
        vehicle: Vehicle = FIELD,
        *,
        seed: int = 0,
        faults: Iterable[Fault] = (),
        start: float = 1_700_000_000.0,
        parked: float = 2.0,
        pose: tuple[float, float, float] | None = None,
    ) -> None:
        self.sensors = tuple(sensors)
        self.vehicle = vehicle
        self.start = start
        route = Random(f"{seed} route")
        x, y, yaw = pose or (0.0, 0.0, route.uniform(-math.pi, math.pi))
        # Time counts from 0 in here, where floats are finer than at today's date.
        self._state = Truth(0.0, x, y, yaw)
        self._now = 0.0
        self._ticks = 0
        self._driver = Driver(vehicle, route, parked)
        self._injector = Injector(faults, start)
        self._randoms = [Random(f"{seed} {sensor.topic}") for sensor in self.sensors]
        self._samplers = [s.start(r) for s, r in zip(self.sensors, self._randoms, strict=True)]
        self._due = [r.random() / s.rate for s, r in zip(self.sensors, self._randoms, strict=True)]
        self._last_receipt = [0.0] * len(self.sensors)
        self._order = count()
        self._in_transit: list[tuple[float, int, str, Any]] = []
        if transforms := [t for sensor in self.sensors for t in sensor.mounting(start)]:
            self._in_transit.append((0.0, -1, "/tf_static", TFMessage(transforms)))

    @property
    def truth(self) -> Truth:
        """The true state now."""
        return self._state.at(self._now)._replace(time=self.start + self._now)

    def config(self, **settings: Any) -> Config:
        """Return a configuration that watches the sensors by topic, type and role alone."""
        watched = (sensor for sensor in self.sensors if sensor.role)
        channels = {s.name: ChannelConfig(topic=s.topic, type=s.type, role=s.role) for s in watched}
        return Config(channels=channels, **settings)

    def step(self, seconds: float, command: tuple[float, float] | None = None) -> list[Event]:
        """Advance, and return the messages received meanwhile, in order.

        ``command`` is a speed and a yaw rate; with none, the robot drives its own route.
        """
        self._now += seconds
        while (tick := self._ticks * TICK) < self._now - 1e-9:
            self._sample_until(tick)
            wanted = self._driver.command(tick) if command is None else command
            self._state = steer(self.vehicle, self._state.at(tick), *wanted)
            self._ticks += 1
        self._sample_until(self._now)
        arrived = []
        while self._in_transit and self._in_transit[0][0] <= self._now:
            time, _, topic, message = heapq.heappop(self._in_transit)
            arrived.append((self.start + time, topic, message))
        return [*self._injector.apply(arrived), *self._injector.release(self.start + self._now)]

    def run(self, seconds: float) -> Iterator[Event]:
        """Yield the messages of so many seconds of driving by itself."""
        whole, rest = divmod(seconds, 1.0)
        for _ in range(int(whole)):
            yield from self.step(1.0)
        yield from self.step(rest)

    def _sample_until(self, end: float) -> None:
        for index, sensor in enumerate(self.sensors):
            while (time := self._due[index]) < end:
                self._due[index] = time + 1.0 / sensor.rate
                random = self._randoms[index]
                sent = time + sensor.lag
                stamp = max(0.0, self.start + sent + random.gauss(0.0, sensor.jitter))
                message = self._samplers[index](self._state.at(time), stamp)
                # Transport takes a varying time, but keeps a topic's order.
                receipt = max(sent, time) + sensor.latency * (0.5 + random.expovariate(2.0))
                receipt = self._last_receipt[index] = max(receipt, self._last_receipt[index])
                entry = (receipt, next(self._order), sensor.topic, message)
                heapq.heappush(self._in_transit, entry)
