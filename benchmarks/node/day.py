"""A long drive through the engine alone, with the same faults near its start and its end."""

import os
from itertools import groupby
from statistics import median

from benchmarks.node.usage import megabytes
from benchmarks.verdicts.output import table
from psa_ros.monitor.report import Report, State
from psa_ros.offline.replay import replay
from psa_ros.sim.faults import Fault
from psa_ros.sim.sensors import Estimator, Gnss, Imu, Wheels
from psa_ros.sim.simulator import Simulator

SENSORS = Wheels(rate=5.0), Imu(rate=5.0), Gnss(rate=1.0), Estimator(rate=2.0)
RATE = 5.0
PROBES = {
    "GNSS jump of 3 m": ("gps", "jump", 3.0),
    "Gyro bias of 0.1 rad/s": ("imu", "bias", 0.1),
    "Estimator jump of 2 m": ("ekf", "jump", 2.0),
}
REPEATS, SPACING, DURATION = 3, 60.0, 10.0
TRIALS = len(PROBES) * REPEATS * SPACING
"""Seconds that one round of faults takes."""
LEARNING = 120.0
PARTS = 6


def main(hours: float) -> None:
    healthy = hours * 3600.0
    topics = {sensor.name: sensor.topic for sensor in SENSORS}
    rounds = LEARNING, LEARNING + TRIALS + healthy
    trials = [
        (name, channel, Fault(kind, topics[channel], start + index * SPACING, DURATION, size))
        for start in rounds
        for index, (name, (channel, kind, size)) in enumerate([*PROBES.items()] * REPEATS)
    ]
    robot = Simulator(SENSORS, faults=[fault for *_, fault in trials])
    delays: dict[Fault, float] = {}

    def part(report: Report) -> int:
        return int((report.stamp - robot.start - LEARNING - TRIALS) * PARTS // healthy)

    def rows():
        stream = replay(robot.config(rate=RATE), robot.run(rounds[1] + TRIALS))
        for index, reports in groupby(stream, part):
            if 0 <= index < PARTS:
                yield (
                    f"{index * hours / PARTS:g} to {(index + 1) * hours / PARTS:g}",
                    *_sum(reports),
                )
                continue
            for report in reports:
                states = {channel.name: channel.state for channel in report.channels}
                for _, channel, fault in trials:
                    since = report.stamp - robot.start - fault.start
                    if 0.0 <= since < DURATION and states[channel] > State.OK:
                        delays.setdefault(fault, since)

    each = [f"{sensor.name}: K-L, detectable" for sensor in SENSORS]
    table(["Hours", "Memory", "Robot OK", "Alarms", *each], rows())

    def found(name: str, start: float) -> str:
        ours = (f for n, _, f in trials if n == name and 0.0 <= f.start - start < TRIALS)
        return ", ".join(f"{delays[f]:.2f}" if f in delays else "missed" for f in ours)

    table(
        ["Seconds to find", "At the start", f"After {hours:g} h"],
        ([name, *(found(name, start) for start in rounds)] for name in PROBES),
    )


def _sum(reports):
    """Memory, the verdicts, and each channel's median scores on its first axis."""
    scores = [[] for _ in SENSORS]
    cycles = good = alarms = 0
    was_good = True
    for cycles, report in enumerate(reports, 1):
        is_good = report.state is State.OK
        good, alarms, was_good = good + is_good, alarms + (was_good and not is_good), is_good
        if not cycles % 25:
            for kept, channel in zip(scores, report.channels, strict=True):
                if found := channel.scores:
                    kept.append((found.kl_divergence, found.detectable_bias[0]))
    medians = (", ".join(f"{median(c):.3g}" for c in zip(*kept, strict=True)) for kept in scores)
    return f"{megabytes(os.getpid()):.1f} MB", f"{good / cycles:.3%}", alarms, *medians
