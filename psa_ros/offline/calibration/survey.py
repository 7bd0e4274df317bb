"""What one recording shows of each sensor, as statistics that merge with other recordings'."""

import copy
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from psa_ros.errors import UserError
from psa_ros.modelfit import RegressionStatistics
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.report import Cause, Report, State
from psa_ros.monitor.vehicle.assessor import Vehicle
from psa_ros.monitor.vehicle.learning import SensorModel
from psa_ros.offline.bag_replay import BagReplay
from psa_ros.offline.bags import open_bag
from psa_ros.offline.calibration.claims import Claims, Compass, Listener
from psa_ros.offline.channels import examine_bag
from psa_ros.offline.replay import Event, absolute

Key = tuple[str, str]
"""A channel, and the name of one of its models."""

_FOLD = 15.0
"""Seconds in each of the alternating stretches that are fitted and held out in turn."""
_MOST_ROWS = 300_000
_FEWEST_ROWS = 20


@dataclass
class Sums:
    """One model's share of a recording. ``blank`` is the model with nothing learned."""

    blank: SensorModel
    folds: tuple[RegressionStatistics, RegressionStatistics]
    variances: list[float]
    tails: float
    rows: int
    covered: int
    """Rows within three deviations of a model that was fitted without them."""
    rest_bias: float | None = None


@dataclass
class Survey:
    """Everything that calibration keeps of a recording."""

    name: str
    config: Config
    duration: float = 0.0
    motion: float = 0.0
    faulty: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    """Seconds for which each channel was in alarm."""
    models: dict[Key, Sums] = field(default_factory=dict)
    claims: dict[str, Claims] = field(default_factory=dict)
    compasses: dict[str, Compass] = field(default_factory=dict)


class _Stretch(BagReplay):
    """A replay that skips the sensors' messages before ``start``, but not transforms or maps."""

    start = 0.0

    def run(
        self, stream: Iterable[Event], clock: Callable[[Event], float] | None = None
    ) -> Iterator[Report]:
        watched = {absolute(channel.topic) for channel in self.config.channels.values()}
        return super().run((e for e in stream if e[0] >= self.start or e[1] not in watched), clock)


@dataclass(frozen=True)
class Recording:
    """A stretch of a bag to calibrate from."""

    bag: Path
    config: Config | None
    start: float
    end: float | None

    def __str__(self) -> str:
        return str(self.bag)

    def survey(self) -> Survey:
        """Run the engine, which leaves out every stretch where a channel is suspect."""
        with open_bag(self.bag) as bag:
            config = self.config or examine_bag(bag).config
            fresh = {name: replace(c, calibration={}) for name, c in config.channels.items()}
            replay = _Stretch(bag, replace(config, channels=fresh))
            replay.start = bag.start + self.start
            vehicle = next((a for a in replay.engine.assessors if isinstance(a, Vehicle)), None)
            if vehicle is None:
                raise UserError(f"{self.bag}: no channel is a sensor of a planar vehicle")
            survey, listener = Survey(self.bag.name, config), Listener(replay)
            blanks: dict[Key, SensorModel] = {}
            cycle = 1.0 / config.rate
            for time, report in replay.reports(self.end):
                if time < self.start:
                    continue
                survey.duration += cycle
                survey.motion += cycle * report.moving
                for channel in report.channels:
                    if channel.state > State.OK and channel.cause is not Cause.SILENT:
                        survey.faulty[channel.name] += cycle
                for key, model in _models(vehicle):
                    if key not in blanks:
                        blanks[key] = copy.deepcopy(model)
                        model.due.append(math.inf)  # It records for as long as a fit is due.
                    del model.rows[_MOST_ROWS:]
                listener.follow(report, vehicle)
        for key, model in _models(vehicle):
            if model.motion_time >= config.learning_time and (sums := _sum(model, blanks[key])):
                survey.models[key] = sums
        for pair in vehicle.sources.pairs:
            if sums := survey.models.get((pair.subject.channel, pair.name)):
                sums.rest_bias = pair.rest.value if pair.rest.known else None
        survey.claims, survey.compasses = listener.claims, listener.compasses()
        return survey


def _models(vehicle: Vehicle) -> Iterator[tuple[Key, SensorModel]]:
    for pair in vehicle.sources.pairs:
        yield (pair.subject.channel, pair.name), pair.model
    for name, locator in vehicle.locators.items():
        yield (name, "position"), locator.check.model
    for name, check in vehicle.beacons.checks.items():
        yield (name, "range"), check.model


def _sum(model: SensorModel, blank: SensorModel) -> Sums | None:
    if len(model.rows) < 2 * _FEWEST_ROWS:
        return None
    samples = model.samples()
    stretch = np.cumsum(np.minimum(np.diff(samples.time, prepend=samples.time[0]), 2.0)) // _FOLD
    halves = samples.where(stretch % 2 == 0), samples.where(stretch % 2 == 1)
    if min(len(half.y) for half in halves) < _FEWEST_ROWS:
        return None
    model.terms, model.parts, covered = blank.terms, blank.parts, 0
    for fitted, held_out in (halves, halves[::-1]):
        model.fit(fitted)
        covered += int(np.count_nonzero(model.misfit(held_out)[1] < 9.0))
    model.fit(samples)
    folds = model.statistics(halves[0]), model.statistics(halves[1])
    blank.rows = []
    return Sums(blank, folds, model.variances, model.tails, len(samples.y), covered)
