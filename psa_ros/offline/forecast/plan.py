"""From a parameter file and what the user adds to it, to the whole forecast."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from psa_ros.errors import UserError
from psa_ros.inputs.intake import Intake
from psa_ros.inputs.occupancy import load_map
from psa_ros.monitor.config.scan import ScanConfig
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.engine import Engine
from psa_ros.offline.forecast.drive import Mission, square
from psa_ros.offline.forecast.localizability import Profile, Sight, Survey, profile, survey
from psa_ros.offline.forecast.rehearsal import Rehearsal, rehearse
from psa_ros.offline.forecast.route import read_route
from psa_ros.offline.forecast.sensors import Given, is_laser, rewired, stand_ins
from psa_ros.sim.laser import Laser, building

_BEAMS = 180
_LONGEST = 600.0
_LEARNING_TIMES = 3.0
"""The length of a drive: the monitor has then fitted its models twice."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What to forecast. None leaves a choice to the forecast."""

    config: Config
    given: Given = field(default_factory=Given)
    speed: float | None = None
    duration: float | None = None
    horizon: float = 120.0
    runs: int = 8
    map_path: Path | None = None
    route_path: Path | None = None
    field_of_view: float = math.tau
    range_max: float = 12.0

    @property
    def scan(self) -> ScanConfig:
        """The settings of the first laser."""
        return next((c.scan for c in self.config.channels.values() if is_laser(c)), ScanConfig())

    @property
    def map_file(self) -> Path | None:
        """The map that is given here, or else in the parameters."""
        return self.map_path or (Path(self.scan.map_file) if self.scan.map_file else None)


@dataclass
class Forecast:
    """The result, which sentences, tables and figures only read."""

    plan: Plan
    mission: Mission
    course: str
    """Where the robot drove: "route", "office" or "square"."""
    duration: float
    rehearsal: Rehearsal
    sight: Sight | None
    survey: Survey | None
    profile: Profile | None


def forecast(plan: Plan, progress: Callable[[float], None] = lambda done: None) -> Forecast:
    """Check every input first, and then work."""
    config = plan.config
    unmapped = {
        n: replace(c, scan=replace(c.scan, map_file="")) for n, c in config.channels.items()
    }
    config = replace(config, channels=unmapped)  # The robot's map need not be on this machine.
    Intake(config, Engine(config))  # Refuses what the node would.
    plan, sight = replace(plan, config=config), _sight(plan)
    route = read_route(plan.route_path) if plan.route_path else None
    along_route = None
    if sight and route:
        try:
            along_route = profile(sight, route)
        except UserError as error:
            raise UserError(f"{plan.route_path}: {error}") from error
    mission, course = make_mission(plan, sight, route)
    duration = plan.duration or min(_LEARNING_TIMES * config.learning_time, _LONGEST)
    share = 0.3 if sight else 0.0
    surveyed = survey(sight, lambda done: progress(share * done)) if sight else None
    seeds = range(config.filter.seed, config.filter.seed + plan.runs)
    rehearsal = rehearse(
        mission, seeds, duration, plan.horizon, lambda done: progress(share + (1 - share) * done)
    )
    return Forecast(plan, mission, course, duration, rehearsal, sight, surveyed, along_route)


def make_mission(
    plan: Plan, sight: Sight | None = None, route: list[complex] | None = None
) -> tuple[Mission, str]:
    """Choose where to drive. A laser needs walls, so with no map and route it gets an office."""
    lasers = any(map(is_laser, plan.config.channels.values()))
    speed = plan.speed or (0.5 if lasers else 1.0)
    floor, course = sight.floor if sight else None, "route"
    if lasers and not (floor and route):
        office = building(0)
        floor, route, course = office.grid, list(office.route), "office"
    if route is None:
        route, course = square(speed), "square"
    elif route[0] != route[-1]:
        route = route + route[-2:0:-1]
    laser = Laser(floor, _BEAMS, plan.field_of_view, plan.range_max, 0.0) if floor else None
    sensors = stand_ins(plan.config, plan.given, laser, route[0])
    return Mission(rewired(plan.config, sensors), sensors, route, speed, floor), course


def _sight(plan: Plan) -> Sight | None:
    if not (path := plan.map_file):
        return None
    floor = load_map(path)
    if not (floor.cells == 0).any():
        raise UserError(f"{path}: the map has no free cell; check `free_thresh` and `negate`")
    return Sight(floor, plan.field_of_view, plan.range_max, plan.scan.range_noise)
