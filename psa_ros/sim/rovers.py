"""Whole simulated robots, which drive a route on their own estimate: outdoors, and in offices."""

import cmath
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from random import Random

import numpy as np

from psa_ros.monitor.config.channel import ChannelConfig
from psa_ros.monitor.config.reactions import ReactionConfig
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.reactions.commands import RESEED, SCATTER, UPDATE, Service
from psa_ros.monitor.scan.grid import Floats
from psa_ros.monitor.scan.planar import Planar
from psa_ros.sim.estimators import Amcl, Ekf
from psa_ros.sim.faults import Fault
from psa_ros.sim.laser import Laser, building, map_message
from psa_ros.sim.messages import Event
from psa_ros.sim.navigation import NAVIGATION, Mux, Navigator
from psa_ros.sim.robot import FIELD, INDOOR
from psa_ros.sim.sensors import BASE, Gnss, Imu, Rtk, Wheels
from psa_ros.sim.simulator import TICK, Simulator

START = 1_700_000_000.0
BOOT = 5.0
"""Seconds before the route is given."""
_SCAN_TICKS = 2
_ACTIONS = "follow_waypoints", "navigate_through_poses", "navigate_to_pose"


class Rover(Simulator):
    """A robot with twist_mux, a navigator and a localizer. ``tick`` drives it."""

    navigator: Navigator
    localizer: Ekf | Amcl
    mux: Mux
    gated = False
    """Whether the localizer takes its fixes from a gate, through ``localizer.hear``."""
    _obstacles: Floats | None = None

    @property
    def error(self) -> float:
        """Metres between the estimate and the truth."""
        return math.dist(self.truth[1:3], self.localizer.pose[:2])

    def tick(self) -> list[Event]:
        """Drive for one ``TICK``, and return the messages."""
        now = self.truth.time
        if now >= self.start + BOOT and (
            wanted := self.navigator.command(self.localizer.pose, self._obstacles)
        ):
            self.mux.command(now, NAVIGATION, wanted)
        return self._sense(self.step(TICK, self.mux.output(now)))

    def _sense(self, events: list[Event]) -> list[Event]:
        raise NotImplementedError

    def services(self) -> dict[Service, Callable[..., None]]:
        """What it serves. ``set_initial_pose`` takes a ``Seed``, and the others nothing."""
        return {
            Service.cancel(action): partial(self.navigator.cancel, action) for action in _ACTIONS
        }

    def watched(self, reactions: Mapping[str, ReactionConfig]) -> Config:
        """A configuration that watches this robot."""
        return self.config(reactions=reactions)


class FieldRover(Rover):
    """Laps a field on wheels, a gyro and GNSS."""

    localizer: Ekf

    def __init__(
        self,
        seed: int = 0,
        faults: Iterable[Fault] = (),
        *,
        gnss: Gnss = Rtk(),  # noqa: B008
        gated: bool = False,
        start: float = START,
    ) -> None:
        super().__init__((Wheels(), Imu(), gnss), FIELD, seed=seed, faults=faults, start=start)
        random = Random(f"{seed} field")
        route = [cmath.rect(random.uniform(15, 35), math.tau * n / 7) for n in range(7)]
        self.navigator, self.mux = Navigator(FIELD, route, reach=1.0), Mux(0.0)
        self.localizer = Ekf(self.truth[1:4], gnss.origin)
        self.gated, self._gnss = gated, gnss.topic

    def _sense(self, events: list[Event]) -> list[Event]:
        self.localizer.advance(TICK)
        for _, topic, message in events:
            if not (self.gated and topic == self._gnss):
                self.localizer.hear(message)
        return events


class OfficeRover(Rover):
    """Visits the rooms of a generated building, on wheels, a gyro, a laser and AMCL."""

    localizer: Amcl

    def __init__(self, seed: int = 0, faults: Iterable[Fault] = (), start: float = START) -> None:
        self.building = world = building(seed)
        pose = world.route[0].real, 0.0, 0.0
        super().__init__(
            (Wheels(), Imu()), INDOOR, seed=seed, faults=faults, start=start, pose=pose
        )
        self._rng = np.random.default_rng(seed)
        self.navigator, self.mux = Navigator(INDOOR, world.route[1:], reach=0.3), Mux(0.0)
        self.localizer = Amcl(world.grid, pose, self._rng)
        self._laser = Laser(world.grid, beams=120)
        self._directions = np.stack([np.cos(self._laser.bearings), np.sin(self._laser.bearings)], 1)
        self._latched: list[Event] = [(start, "/map", map_message(start, world.grid))]

    def carry(self, pose: Planar) -> None:
        """Put the robot down elsewhere, unnoticed by its wheels and its gyro."""
        self._state = self._state._replace(x=pose[0], y=pose[1], yaw=pose[2])

    def services(self) -> dict[Service, Callable[..., None]]:
        amcl = self.localizer
        return {
            **super().services(),
            RESEED: amcl.reseed,
            SCATTER: amcl.scatter,
            UPDATE: amcl.force_update,
        }

    def watched(self, reactions: Mapping[str, ReactionConfig]) -> Config:
        config = super().watched(reactions)
        pose = "geometry_msgs/msg/PoseWithCovarianceStamped"
        more = {
            "laser": ChannelConfig(topic="/scan", type="sensor_msgs/msg/LaserScan"),
            "amcl": ChannelConfig(topic="/amcl_pose", type=pose, role="estimator"),
        }
        return replace(config, channels={**config.channels, **more})

    def _sense(self, events: list[Event]) -> list[Event]:
        events, self._latched = self._latched + events, []
        for _, topic, message in events:
            if topic == Wheels.topic:
                self.localizer.hear(message)
        if not self._ticks % _SCAN_TICKS:
            now, *at = self.truth[:4]
            ranges = self._laser.ranges((at[0], at[1], at[2]), self._rng)
            seen = np.isfinite(ranges)
            self._obstacles = self._directions[seen] * ranges[seen, None]
            events.append((now, "/scan", self._laser.message(now, ranges, BASE)))
            pose = self.localizer.scan(now, self._obstacles)
            if pose:
                events.append((now, "/amcl_pose", pose))
        return events
