"""The faults to inject, their deadlines, and when physics makes each one observable.

Observability reads only the healthy run's motion and its sensors, never a detector's output.
"""

import math
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d

from benchmarks.verdicts.runs import TICK, Run
from psa_ros.offline.replay import RAGGED_END
from psa_ros.sim.faults import Fault

FAULTS = {
    "step": "position step of 12 times its step noise",
    "frozen": "frozen position",
    "dropout": "dropout",
    "gyro_driving": "gyro bias of 0.06 rad/s, driving straight",
    "gyro_parked": "gyro bias of 0.02 rad/s, parked",
    "slip": "wheels 30% long",
    "drift": "position drifting at 0.5 m/s",
}
OVERTIME = 5.0
"""Seconds for which a fault outlasts its deadline, so that a late alarm is seen as late."""


@dataclass(frozen=True)
class Trial:
    """One fault, named as in ``FAULTS``, and the seconds allowed to catch it."""

    name: str
    channel: str
    deadline: float
    fault: Fault

    def __str__(self) -> str:
        fault = self.fault
        size = f", size {fault.size:.3g}" * bool(fault.size)
        direction = f", direction {fault.direction:.2f}" * bool(fault.direction)
        span = f"from {fault.start:.2f} s for {fault.duration:.1f} s"
        return f"{self.name} on {self.channel} {span}{size}{direction}"


def draw(run: Run, options: Namespace) -> list[Trial]:
    """Return so many trials of each fault, at random observable times after learning."""
    trials = []
    for name in options.fault or FAULTS:
        random = Random(f"{options.seed} {run.name} {name}")
        cases = []
        for channel, kind, size, deadline, observable in _cases(run, name):
            ticks = np.arange(len(run.motion[0]))
            last = run.duration - RAGGED_END - deadline - OVERTIME
            onsets = TICK * ticks[observable & (ticks * TICK > run.learned) & (ticks * TICK < last)]
            topic = run.config.channels[channel].topic
            fault = Fault(kind, topic, 0.0, deadline + OVERTIME, size)
            if len(onsets):
                cases.append((Trial(name, channel, deadline, fault), onsets))
        for index in range(options.trials if cases else 0):
            trial, onsets = cases[index % len(cases)]
            fault = replace(
                trial.fault, start=float(random.choice(onsets)) + random.random() * TICK
            )
            if fault.kind in ("jump", "drift"):
                fault = replace(fault, direction=random.uniform(-math.pi, math.pi))
            elif fault.kind == "bias":
                fault = replace(fault, size=fault.size * random.choice((-1, 1)))
            trials.append(replace(trial, fault=fault))
    return sorted(trials, key=lambda trial: trial.fault.start)


def silence_deadline(run: Run, channel: str) -> float:
    """Return 1.5 s or, for a slow or irregular sensor, three of its usual gaps."""
    return max(1.5, 3 * _gap(run, channel, 95))


def _gap(run: Run, channel: str, percentile: float) -> float:
    return float(np.percentile(np.diff(run.series(channel)[0]), percentile))


def _cases(run: Run, name: str) -> Iterator[tuple[str, str, float, float, np.ndarray | bool]]:
    """Yield the channel, kind, size and deadline, and whether each tick is an observable onset."""
    speed, rate, place = run.motion
    # An error counts once it stands out of the witness's noise and is large enough to matter.
    visible = max(run.step, run.config.tolerance.position)

    def reach(seconds: float) -> np.ndarray:
        return abs(_ahead(place, seconds) - place[:, None]).max(axis=1)

    if name == "dropout":
        for channel in run.config.channels:
            yield channel, "dropout", 0.0, silence_deadline(run, channel), True
    for channel in run.giving("x"):
        if name == "step":
            yield channel, "jump", run.step, max(1.0, 3 * _gap(run, channel, 50)), True
        elif name == "frozen":
            yield channel, "freeze", 0.0, 3.0, reach(3.0) >= visible
        elif name == "drift":
            yield channel, "drift", 0.5, 10.0, True
    for channel in run.giving("ax"):
        if name == "gyro_driving":
            straight = (abs(speed) > 0.2) & (abs(uniform_filter1d(rate, 10)) < 0.05)
            yield channel, "bias", 0.06, 8.0, _ahead(straight, 8.0).all(axis=1)
        elif name == "gyro_parked":
            parked = (abs(speed) < 1e-3) & (abs(uniform_filter1d(rate, 10)) < 0.01)
            yield channel, "bias", 0.02, 5.0, _ahead(parked, 5.0).all(axis=1)
    if name == "slip" and (run.giving("x") or run.giving("range")):
        yield run.giving("vx")[0], "gain", 1.3, 15.0, 0.3 * reach(15.0) >= visible


def _ahead(values: np.ndarray, seconds: float) -> np.ndarray:
    """Return, for each tick, a row of the values over the next seconds."""
    count = round(seconds / TICK)
    return sliding_window_view(np.pad(values, (0, count), mode="edge"), count + 1)
