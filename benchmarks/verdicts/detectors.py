"""The peers' statistics over the shared filter, and their tuning to a number of false alarms.

gate: robot_localization's Mahalanobis distance of each message.
counter: PX4's worst axis, or no position, counted up and down at 10 Hz as ArduPilot does.
nis: the mean NIS of a channel's last 35 messages.
ellipse: Autoware's three deviations of the position, along the major axis and across the heading.
reckoning: Autoware's comparison, every 0.5 s, of the filter's pose with the dead-reckoned one.
timeout: the age of each channel, as Autoware's EKF counts missed updates.
"""

import cmath
import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from benchmarks.verdicts.ekf import Model, Odometer, PoseFilter
from benchmarks.verdicts.timeline import episodes
from psa_ros.monitor.measurement import Measurement

PEERS = ("gate", "counter", "nis", "ellipse", "reckoning", "timeout")
WINDOW = 35
TRIP = 10
_TICK = 0.1
_NEGLIGIBLE = 1e-6
_LONGEST = 10
"""Seconds for which a false alarm may last, on average."""

Part = tuple[str, str]
"""A peer, and the channel or axis that has a threshold of its own."""
Sample = tuple[float, Part, float]
Series = dict[Part, np.ndarray]
"""For each part, a row of times and one of scores."""


def statistics(
    measurements: Iterable[tuple[float, str, Measurement]],
    model: Model,
    gate: float = math.inf,
    patience: float = math.inf,
) -> Iterator[Sample]:
    """Yield every peer's scores in order of time.

    The filter drops a fix with a NIS above ``gate``, and has no position after ``patience``
    seconds. A dropped fix would blind the dead-reckoning check, so that watches an ungated twin.
    """
    odometer = gated = ungated = locator = before = None
    windows = defaultdict(lambda: deque(maxlen=WINDOW))
    heard, worst, due, ticks = {}, {}, -math.inf, 0
    for time, name, measurement in measurements:
        odometer = odometer or Odometer(model, measurement.stamp)
        if "x" not in measurement.values:
            innovation = odometer.update(measurement)
        elif locator is None:
            gated, ungated = (
                PoseFilter(model, measurement, odometer.now, limit) for limit in (gate, math.inf)
            )
            locator = name
            continue
        else:
            ungated.update(measurement, odometer.now)
            innovation = gated.update(measurement, odometer.now)
        heard[name], worst[name] = time, innovation.worst
        windows[name].append(innovation.nis)
        yield time, ("gate", name), math.sqrt(innovation.nis)
        yield time, ("nis", name), sum(windows[name]) / len(windows[name])
        if time < due:
            continue
        due, ticks = max(due, time - _TICK) + _TICK, ticks + 1
        for channel, last in heard.items():
            lost = channel == locator and time - last > patience
            yield time, ("counter", channel), math.inf if lost else worst[channel]
            yield time, ("timeout", channel), time - last
        if locator:
            now = odometer.now.at(max(measurement.stamp, odometer.now.stamp))
            _, yaw, (xx, xy, _, yy, _, _) = gated.predicted(now)
            for axis, size in ellipse(xx, xy, yy, yaw).items():
                yield time, ("ellipse", axis), size
            if ticks % 5 == 0:
                poses = ungated.predicted(now)[:2], (model.speed_gain * now.place, now.yaw)
                for axis, size in instability(*zip(before or poses, poses, strict=True)).items():
                    yield time, ("reckoning", axis), size
                before = poses


def ellipse(xx: float, xy: float, yy: float, yaw: float) -> dict[str, float]:
    major = (xx + yy) / 2 + math.hypot((xx - yy) / 2, xy)
    cos, sin = math.cos(yaw), math.sin(yaw)
    across = sin * sin * xx - 2 * sin * cos * xy + cos * cos * yy
    return {"major": 3 * math.sqrt(major), "across": 3 * math.sqrt(across)}


def instability(filtered: tuple, reckoned: tuple) -> dict[str, float]:
    """Compare two moves, each from one (place, yaw) to another, in the frame of its start."""
    (step, turn), (expected_step, expected_turn) = (
        ((there - here) * cmath.rect(1.0, -yaw), later - yaw)
        for (here, yaw), (there, later) in (filtered, reckoned)
    )
    error = step - expected_step
    return {"along": abs(error.real), "across": abs(error.imag), "yaw": abs(turn - expected_turn)}


def collect(samples: Iterable[Sample]) -> Series:
    rows = defaultdict(list)
    for time, part, score in samples:
        rows[part].append((time, score))
    return {part: np.array(pairs).T for part, pairs in rows.items()}


def raised(peer: str, scores: np.ndarray, level: float) -> np.ndarray:
    """Return whether the alarm stands at each score."""
    bad = scores > level
    if peer != "counter":
        return bad
    count, tripped, standing = 0, False, []
    for up in bad.tolist():
        count = min(TRIP, count + 1) if up else max(0, count - 1)
        tripped = count == TRIP or (tripped and count > 0)
        standing.append(tripped)
    return np.array(standing, dtype=bool)


def alarm_times(series: Series, levels: Mapping[Part, float]) -> np.ndarray:
    """Return the sorted times at which any of the parts is in alarm."""
    times = [series[p][0][raised(p[0], series[p][1], level)] for p, level in levels.items()]
    return np.sort(np.concatenate([[], *times]))


def tune(peer: str, healthy: Series, allowed: int) -> dict[Part, float]:
    """Return the lowest thresholds that give no more than the allowed false alarms.

    Each part starts just above where it would first alarm, and then they come down in turn.
    """
    levels = {part: _quiet(peer, rows[1]) for part, rows in healthy.items() if part[0] == peer}
    alarms = {part: np.empty(0) for part in levels}
    falling = deque(levels if allowed else ())
    while falling:
        part = falling.popleft()
        lower = alarms | {part: alarm_times(healthy, {part: 0.98 * levels[part]})}
        times = np.sort(np.concatenate(list(lower.values())))
        # Below some level the alarms merge into a few that never end.
        if episodes(times) <= allowed and len(np.unique(times // 1.0)) <= _LONGEST * allowed:
            alarms, levels[part] = lower, 0.98 * levels[part]
            if levels[part] > _NEGLIGIBLE:
                falling.append(part)
    return levels


def _quiet(peer: str, scores: np.ndarray) -> float:
    values = np.unique(scores)
    low, high = 0, len(values) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (
            (middle + 1, high) if raised(peer, scores, values[middle]).any() else (low, middle)
        )
    return 1.001 * float(values[low])
