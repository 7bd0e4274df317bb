"""A simulated drive, as the observations that the engine would be given in each cycle."""

import cmath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

from psa_ros.inputs.intake import Intake
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.engine import Engine
from psa_ros.monitor.measurement import Measurement, Stamped
from psa_ros.monitor.report import Report
from psa_ros.monitor.scan import localizer_of
from psa_ros.monitor.scan.grid import OccupancyMap
from psa_ros.monitor.scan.observation import Placement, Scan
from psa_ros.offline.forecast.sources import History, Output, Scanner
from psa_ros.sim.navigation import Navigator
from psa_ros.sim.robot import FIELD, Truth
from psa_ros.sim.sensors import Sensor
from psa_ros.sim.simulator import TICK, Simulator

SIDE_TIME = 20.0
"""Seconds along each side of the square that is driven where no route is given."""
PARKED = 3.0
"""Seconds at rest before driving off, in which the monitor finds a gyro's offset."""
_START = 1000.0


@dataclass(frozen=True)
class Mission:
    """A robot, and the waypoints that it drives round and round."""

    config: Config
    sensors: Sequence[Sensor]
    route: Sequence[complex]
    speed: float
    floor: OccupancyMap | None = None

    def show_map(self, engine: Engine) -> None:
        """Give each laser the map."""
        for sensor in self.sensors:
            if isinstance(sensor, Scanner):
                engine.inform(sensor.name, self.floor)


class Cycle(NamedTuple):
    """What arrived since the cycle before. ``time`` counts from the start of the drive."""

    time: float
    arrivals: list[tuple[str, Stamped, float]]
    truth: Truth

    def play(self, engine: Engine, without: str = "") -> Report:
        """Give an engine this cycle, less one channel. TF stands for a localizer with none."""
        now, x, y, yaw = self.truth[:4]
        for channel, observation, received in self.arrivals:
            if channel != without:
                engine.add(channel, observation, received)
            if isinstance(observation, Scan) and not localizer_of(engine.config, channel):
                engine.inform(channel, Placement(now, (x, y, yaw), of_base=True, on_map=True))
        return engine.step(now)


class _Recorder:
    """Takes the engine's place, so that several engines can be given the same observations."""

    def __init__(self) -> None:
        self.arrivals: list[tuple[str, Stamped, float]] = []

    def add(self, channel: str, observation: Stamped, received: float, /) -> None:
        self.arrivals.append((channel, observation, received))

    def ignore(self, *_: object) -> None:
        """Stand-ins have no set-up to remark on."""

    note = inform = expect_reset = ignore


def square(speed: float) -> list[complex]:
    """Return the route for when none is given."""
    return [speed * SIDE_TIME * corner for corner in (0j, 1 + 0j, 1 + 1j, 1j)]


def drive(mission: Mission, seed: int) -> Iterator[Cycle]:
    """Yield cycles without end. Messages go through the monitor's own converters."""
    route, speed, config = mission.route, mission.speed, mission.config
    history = next((History(s.model, seed) for s in mission.sensors if isinstance(s, Output)), None)
    sensors = [replace(s, history=history) if isinstance(s, Output) else s for s in mission.sensors]
    vehicle = replace(FIELD, speed=speed, acceleration=max(FIELD.acceleration, speed / 4.0))
    pose = route[0].real, route[0].imag, cmath.phase(route[1] - route[0])
    simulator = Simulator(sensors, vehicle, seed=seed, start=_START, pose=pose)
    reach = max(0.2, speed**2 / vehicle.acceleration / 2.0)
    navigator, recorder = Navigator(vehicle, route, reach), _Recorder()
    intake = Intake(config, recorder)
    own = {s.topic: s for s in intake.subscriptions if s.channel or s.topic == "/tf_static"}
    ticks = max(round(1.0 / config.rate / TICK), 1)
    for cycle in count(1):
        time = cycle / config.rate
        for _ in range(ticks):
            wanted = navigator.command(simulator.truth[1:4]) if time > PARKED else (0.0, 0.0)
            for received, topic, message in simulator.step(1.0 / config.rate / ticks, wanted):
                if isinstance(message, Measurement | Scan):
                    recorder.add(topic[1:], message, received)
                else:
                    intake.feed(own[topic], message, received)
        arrivals, recorder.arrivals = recorder.arrivals, []
        yield Cycle(time, arrivals, simulator.truth)
