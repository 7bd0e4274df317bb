"""The runs that the benchmarks share: recordings of real robots, and simulated ones."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from psa_ros.inputs.intake import Intake
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.measurement import Measurement
from psa_ros.offline.bags import open_bag
from psa_ros.offline.channels import examine_bag
from psa_ros.offline.replay import Event, Replay, absolute
from psa_ros.sim.robot import CAR, FIELD, INDOOR
from psa_ros.sim.sensors import Beacon, Estimator, Gnss, Imu, PoseSensor, Positioning, Rtk, Wheels
from psa_ros.sim.simulator import Simulator

DATA = Path(os.environ.get("PSA_DATA") or Path(__file__).parents[3] / "shared" / "data")

STEPS = {"husky_parking_lot": 2.0, "warthog_grass": 1.5, "plaza2": 12 * math.sqrt(2) * 0.55}
"""Twelve times the step noise of each recording's position or range sensor, in metres."""

_BEACONS = tuple(
    Beacon(name=f"beacon_{i}", topic=f"/range/beacon_{i}", position=(x, y, 2.0))
    for i, (x, y) in enumerate([(-60, -50), (70, -40), (55, 65), (-45, 60)])
)
ROBOTS = {
    "sim_car": (CAR, (Wheels(rate=50.0), Imu(), Gnss(rate=10.0, lever=(1.2, 0.0)))),
    "sim_rtk": (FIELD, (Wheels(), Imu(), Rtk(lever=(0.4, 0.2)))),
    "sim_1hz_gnss": (FIELD, (Wheels(rate=10.0), Imu(rate=25.0), Gnss(rate=1.0, lag=0.1))),
    "sim_skid_steer": (FIELD, (Wheels(yaw_gain=1.7, slip=0.03), Imu(roll=math.pi), Gnss())),
    "sim_indoor_pose": (INDOOR, (Wheels(), Imu(), PoseSensor())),
    "sim_no_imu": (FIELD, (Wheels(), Gnss(declared=0.0))),
    "sim_no_position": (INDOOR, (Wheels(), Imu())),
    "sim_beacons": (INDOOR, (Wheels(), Imu(rate=25.0), *_BEACONS)),
    "sim_estimator": (FIELD, (Wheels(), Imu(rate=25.0), Gnss(), Estimator())),
}
SIMULATED_SECONDS = 600.0
TICK = 0.1
"""Seconds between the samples of a run's motion."""


class Reader:
    """Turns messages into the measurements that the engine would be given."""

    def __init__(self, config: Config) -> None:
        self._taken: list[tuple[float, str, Measurement]] = []
        self._intake = Intake(config, self)
        self._topics = defaultdict(list)
        for subscription in self._intake.subscriptions:
            self._topics[absolute(subscription.topic)].append(subscription)

    def read(self, events: Iterable[Event]) -> Iterable[tuple[float, str, Measurement]]:
        """Yield each measurement with its time of receipt and its channel."""
        for time, topic, message in events:
            for subscription in self._topics[topic]:
                self._intake.feed(subscription, message, time)
            yield from self._taken
            self._taken.clear()

    def add(self, channel: str, observation: object, received: float) -> None:
        if isinstance(observation, Measurement):
            self._taken.append((received, channel, observation))

    def note(self, *_: object) -> None:
        """Drop what is no measurement."""

    inform = expect_reset = note


@dataclass
class Run:
    """A robot's messages. Every time but the events' own counts from ``start``."""

    name: str
    config: Config
    events: list[Event]
    start: float
    step: float = math.nan

    @property
    def duration(self) -> float:
        return self.events[-1][0] - self.start

    def measure(self, events: Iterable[Event]) -> Iterable[tuple[float, str, Measurement]]:
        """Yield the time, channel and measurement of each of this robot's messages."""
        return ((time - self.start, *rest) for time, *rest in Reader(self.config).read(events))

    @cached_property
    def measurements(self) -> list[tuple[float, str, Measurement]]:
        return list(self.measure(self.events))

    def series(self, channel: str, *axes: str) -> np.ndarray:
        """Return rows: the times of a channel's measurements, then each axis."""
        rows = [
            (time, *(m.values[axis] for axis in axes))
            for time, name, m in self.measurements
            if name == channel and all(axis in m.values for axis in axes)
        ]
        return np.array(rows).T

    def giving(self, axis: str) -> list[str]:
        """Return the sensors that measure an axis."""
        names = {name for _, name, m in self.measurements if axis in m.values}
        return [n for n, c in self.config.channels.items() if n in names and c.role == "sensor"]

    @cached_property
    def motion(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The speed, yaw rate and dead-reckoned place each tick, from the healthy sensors."""
        ticks = np.arange(0.0, self.duration, TICK)
        speed = np.interp(ticks, *self.series(self.giving("vx")[0], "vx"))
        gyro = (self.giving("ax") or self.giving("vx"))[0]
        rate = np.interp(ticks, *self.series(gyro, "yaw_rate"))
        return speed, rate, np.cumsum(speed * np.exp(1j * np.cumsum(rate) * TICK)) * TICK

    @cached_property
    def learned(self) -> float:
        """When the robot has moved for the learning time, whatever the engine says of itself."""
        speed, rate, _ = self.motion
        moved = np.cumsum((abs(speed) > 0.05) | (abs(rate) > 0.05)) * TICK
        return float(np.searchsorted(moved, self.config.learning_time)) * TICK


def load(name: str, seed: int = 0) -> Run:
    """Return a recording with the channels that `psa init` chooses, or a simulated run."""
    if name in ROBOTS:
        simulator = _simulator(name, seed)
        events = list(simulator.run(SIMULATED_SECONDS))
        step = max(12 * _step_noise(sensor) for sensor in ROBOTS[name][1])
        return Run(name, simulator.config(), events, simulator.start, step)
    with open_bag(find(name)) as bag:
        config = examine_bag(bag).config
        events = list(bag.messages(Replay(config).topics))
        return Run(name, config, events, bag.start, STEPS.get(name, math.nan))


def lengthened(run: Run, seed: int, seconds: float) -> Iterable[Event]:
    """Return a run's events and, if it is simulated, those that follow them up to a time."""
    if run.name not in ROBOTS or seconds <= SIMULATED_SECONDS:
        return run.events
    return _simulator(run.name, seed).run(seconds)


def _simulator(name: str, seed: int) -> Simulator:
    vehicle, sensors = ROBOTS[name]
    return Simulator(sensors, vehicle, seed=seed)


def find(name: str) -> Path | None:
    """Return a recording's folder, if it is there."""
    return next(DATA.glob(f"*/{name}"), None)


def _step_noise(sensor: object) -> float:
    """The deviation, on one axis, of the change in a sensor's error from sample to sample."""
    if isinstance(sensor, Positioning):
        renewed = -math.expm1(-1.0 / (sensor.rate * sensor.wander_time))
        return math.sqrt(2 * (sensor.noise**2 + renewed * sensor.wander**2))
    return math.sqrt(2) * sensor.noise if isinstance(sensor, Beacon) else 0.0
