"""Cycles from the publication of the first faulty message to that of a status which names its
channel, under the same load. Each fault comes at a random moment once the robot is OK again;
`probation` is cut to 0.1 s so that this is soon."""

import math
import time
from argparse import Namespace
from random import Random

import numpy as np

from benchmarks.node.cpu import WARM_UP
from benchmarks.node.stage import LOAD, channels, driving, stage
from benchmarks.verdicts.output import met, table
from psa_ros.monitor.config.schema import Config
from psa_ros.sim.edits import changed


def _no_speed(odometry):
    return changed(odometry, "twist.twist.linear.x", math.nan)


def _far_north(fix):
    return changed(fix, "latitude", fix.latitude + 5e-4)


FAULTS = {
    "One NaN in the odometry": ("wheels", _no_speed, False),
    "A GNSS jump of 55 m that lasts": ("gps", _far_north, True),
    "One fix 55 m off": ("gps", _far_north, False),
}
MISSED_AFTER = 2.0


def main(options: Namespace) -> None:
    table(
        ["Fault", "Trials", "Missed", "Median", "99th percentile", "Longest", "At most 2 cycles"],
        (_row(name, _delays(*fault, options.trials)) for name, fault in FAULTS.items()),
    )


def _row(name: str, delays: list[float]) -> list[object]:
    cycles = Config().rate * np.sort(delays)
    marks = [cycles[math.ceil(share * len(cycles)) - 1] for share in (0.5, 0.99, 1.0)]
    missed = np.isinf(cycles).sum()
    return [name, len(cycles), missed, *(f"{mark:.2f}" for mark in marks), met(marks[1] <= 2.0)]


def _delays(channel: str, spoil, lasts: bool, trials: int) -> list[float]:
    (topic,), random = (sensor.topic for sensor in LOAD if sensor.name == channel), Random(0)
    delays: list[float] = []
    with stage() as on:
        monitor = on.monitor(channels=channels(LOAD), probation=0.1)
        events = driving()
        on.play(events, WARM_UP)

        def first(wanted, stream, since: float, patience: float) -> float:
            while time.time() < since + patience:
                on.play(stream, 0.02)
                for published, status in monitor.statuses():
                    if published > since and wanted(status):
                        return published - since
            return math.inf

        def spoiled():
            for due, name, message in events:
                if name == topic:
                    # A sensor keeps its phase to the cycles, which would hide the worst case.
                    yield due + random.random() / Config().rate, name, spoil(message)
                    return
                yield due, name, message

        for _ in range(trials):
            if (
                first(lambda status: status.state == status.OK, events, time.time(), 60.0)
                == math.inf
            ):
                raise RuntimeError(f"{channel} does not recover")
            on.play(events, random.uniform(0.1, 0.2))
            on.play(spoiled(), math.inf)
            rest = ((at, t, spoil(m) if lasts and t == topic else m) for at, t, m in events)
            delays.append(first(lambda s: channel in s.suspects, rest, on.last_sent, MISSED_AFTER))
    return delays
