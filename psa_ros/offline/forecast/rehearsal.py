"""The real engine over simulated drives: a priori proficiency is the mean of the in-situ one."""

import copy
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, tee
from statistics import fmean, median

import numpy as np

from psa_ros.monitor.engine import Engine
from psa_ros.monitor.report import Report, Scores, State
from psa_ros.monitor.vehicle.assessor import Vehicle
from psa_ros.monitor.vehicle.locator import Locator
from psa_ros.monitor.vehicle.velocity import BLIND
from psa_ros.monitor.verdict import UNBOUNDED
from psa_ros.offline.forecast.drive import PARKED, SIDE_TIME, Cycle, Mission, drive

_SETTLED = 1.0 / 3.0
"""The last share of a drive, from which the steady figures are taken."""
_NOTICED = 10.0
"""Seconds after a loss by which the monitor has withdrawn the checks that needed the channel."""
_CURVE_STEP = 0.5
_MOMENTS = 2
"""Moments in each run at which a channel is lost."""


@dataclass
class Axis:
    """One axis of a channel, in its own unit. A fault is None where no test gives a size."""

    name: str
    bound: float
    checked: bool
    """Whether another sensor, or a map, tests it."""
    smallest_fault: float | None
    smallest_fault_learning: float | None


@dataclass
class Moment:
    """The means over one second of all runs."""

    time: float
    proficiency: float
    efficiency: float
    learning: float


@dataclass
class Outlook:
    """What one channel can do once it is learned, and on the way there."""

    name: str
    proficiency: float
    efficiency: float
    axes: list[Axis]
    learned_after: float | None
    troubled: float
    """The share of the settled time in which it was not OK, though nothing was wrong."""
    trouble: str
    moments: list[Moment]


@dataclass
class Loss:
    """What follows when one channel falls silent."""

    channel: str
    failed_after: list[float] = field(default_factory=list)
    """Seconds until the robot was FAILED in each trial; infinite if not within the horizon."""
    state: State = State.FAILED
    """The robot's at the horizon, in the trials that reach it."""
    reason: str = ""
    drifts: bool = False
    """Whether it is the bound on the error that ends it, and not the silence itself."""
    scatter: float = 0.0
    """The metres of error that the lost sensor has when healthy, which do not count."""
    unchecked: list[str] = field(default_factory=list)
    """The `channel.axis` that are checked no more."""
    curves: list[list[tuple[float, float]]] = field(default_factory=list)
    """For each trial, seconds since the loss and the monitor's bound on the position's error."""

    @property
    def holds(self) -> float:
        """The median of ``failed_after``."""
        return median(self.failed_after)


@dataclass
class Rehearsal:
    """The forecast of a mission."""

    outlooks: list[Outlook]
    losses: list[Loss]
    state: State
    message: str
    """The robot's commonest verdict with every channel healthy."""


def rehearse(
    mission: Mission,
    seeds: range,
    duration: float,
    horizon: float,
    progress: Callable[[float], None] = lambda done: None,
) -> Rehearsal:
    """Drive once for each seed, and then on from there without each channel in turn."""
    config, tolerance = mission.config, mission.config.tolerance.position
    timed: list[tuple[float, Report]] = []
    losses = [Loss(name) for name in config.channels]
    for run, seed in enumerate(seeds):
        engine, cycles = Engine(config), drive(mission, seed)
        mission.show_map(engine)
        played = 0
        for moment in range(_MOMENTS):
            # A loss before a corner is not one after it, so the losses share out a square's side.
            lost_at = duration + SIDE_TIME * (moment + (run + 0.5) / len(seeds)) / _MOMENTS
            for cycle in islice(cycles, max(round(lost_at * config.rate) - played, 0)):
                report, played = cycle.play(engine), played + 1
                if cycle.time < duration and any(channel.scored for channel in report.channels):
                    timed.append((cycle.time, report))
            for loss in losses:
                # A loss that raised no doubt in a whole horizon raises none at another moment.
                if not loss.curves or loss.reason or loss.curves[0][-1][1] > tolerance / 2.0:
                    cycles, ahead = tee(cycles)
                    reports = _lose(mission, engine, loss.channel, ahead, horizon)
                    _follow(loss, report, reports, tolerance)
        for loss in losses:
            if locator := locators(engine).get(loss.channel):
                loss.scatter = locator.check.scatter
        progress((run + 1) / len(seeds))
    settled = (1.0 - _SETTLED) * duration
    outlooks = [_outlook(index, timed, settled) for index in range(len(config.channels))]
    late = sorted((r for time, r in timed if time >= settled), key=lambda report: report.state)
    usual = late[len(late) // 2] if late else report
    return Rehearsal([o for o in outlooks if o], losses, usual.state, usual.message)


def locators(engine: Engine) -> dict[str, Locator]:
    """Return a planar vehicle's checks of position, by channel."""
    return next((a.locators for a in engine.assessors if isinstance(a, Vehicle)), {})


def fork(mission: Mission, engine: Engine) -> Engine:
    """Return a copy of an engine, to go on from here in another way."""
    cells = mission.floor.cells if mission.floor else None
    twin = copy.deepcopy(engine, {id(cells): cells})
    mission.show_map(twin)  # A map's field holds views of one array, which a copy tears apart.
    return twin


def _lose(
    mission: Mission, engine: Engine, channel: str, cycles: Iterable[Cycle], horizon: float
) -> Iterator[Report]:
    """Yield the reports that follow a channel's loss. The engine itself is left as it is."""
    twin = fork(mission, engine)
    for cycle in islice(cycles, round(horizon * mission.config.rate)):
        yield cycle.play(twin, without=channel)


def _follow(loss: Loss, before: Report, reports: Iterable[Report], tolerance: float) -> None:
    curve: list[tuple[float, float]] = []
    failed_after = math.inf
    for report in reports:
        elapsed = report.stamp - before.stamp
        if len(curve) * _CURVE_STEP <= elapsed or report.state is State.FAILED:
            curve.append((elapsed, report.pose_error))
        if report.state is State.FAILED:
            failed_after, loss.reason = elapsed, report.message.partition(": ")[2].rstrip(".")
            loss.drifts = tolerance < report.pose_error < UNBOUNDED
            break
        if elapsed < _NOTICED and not loss.curves:
            loss.unchecked = [
                f"{now.name}.{axis}"
                for then, now in zip(before.channels, report.channels, strict=True)
                for axis in now.unchecked
                if axis not in then.unchecked and now.name != loss.channel
            ]
    else:
        loss.state = report.state
    loss.failed_after.append(failed_after)
    loss.curves.append(curve)


def _outlook(index: int, timed: list[tuple[float, Report]], settled: float) -> Outlook | None:
    rows = [
        (time, c, c.scores) for time, r in timed if (c := r.channels[index]).scored and c.scores
    ]
    late = [(channel, scores) for time, channel, scores in rows if time >= settled]
    if not late:
        return None
    names = late[-1][1].axes
    steady = [scores for _, scores in late if scores.axes == names]
    early = [s for time, c, s in rows if c.learning and time > PARKED and s.axes == names]
    axes = [
        Axis(
            name,
            median(scores.bound[i] for scores in steady),
            fmean(name in channel.unchecked for channel, _ in late) < 0.5,
            _smallest(steady, i),
            _smallest(early, i),
        )
        for i, name in enumerate(names)
    ]
    seconds = defaultdict(list)
    for time, channel, scores in rows:
        seconds[int(time)].append((scores.proficiency, scores.efficiency, channel.learning))
    moments = [Moment(t + 0.5, *np.mean(seconds[t], axis=0).tolist()) for t in sorted(seconds)]
    learned = max((m.time + 0.5 for m in moments if m.learning > 0.5), default=0.0)
    bad = [channel for channel, _ in late if channel.state > State.OK]
    return Outlook(
        late[0][0].name,
        fmean(scores.proficiency for scores in steady),
        fmean(scores.efficiency for scores in steady),
        axes,
        learned if moments[-1].learning <= 0.5 else None,
        len(bad) / len(late),
        bad[len(bad) // 2].detail if bad else "",
        moments,
    )


def _smallest(scores: list[Scores], axis: int) -> float | None:
    size = median(s.detectable_bias[axis] for s in scores) if scores else BLIND
    return size if size < BLIND else None
