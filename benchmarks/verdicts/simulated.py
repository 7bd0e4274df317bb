"""Healthy simulated robots: at most one false FAILED in 100 hours.

Each piece is a fresh robot with its own seed and imperfections. Finished pieces are kept, so a
run that was stopped resumes, unless the source has changed since.
"""

import hashlib
import json
import math
from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import numpy as np

import psa_ros
from benchmarks.verdicts.output import chosen, details, each, met, table
from benchmarks.verdicts.runs import ROBOTS
from benchmarks.verdicts.timeline import ROBOT, Timeline
from psa_ros.monitor.report import State
from psa_ros.offline.replay import replay
from psa_ros.sim.sensors import Beacon, Gnss, Imu, Sensor, Wheels
from psa_ros.sim.simulator import Simulator

PIECE = 1800.0
"""The longest piece, in seconds."""
GOAL_HOURS = 100.0


def main(options: Namespace) -> None:
    if not (names := chosen(ROBOTS, options)):
        return
    count = max(len(names), math.ceil(options.hours * 3600 / PIECE))
    seconds = options.hours * 3600 / count
    pieces = [(names[i % len(names)], options.seed * 100_000 + i, seconds) for i in range(count)]
    folder = options.keep / _digest()
    folder.mkdir(parents=True, exist_ok=True)
    results = list(each(partial(_piece, folder), pieces, options))
    rows = [[name, *_cells([r for r in results if r["robot"] == name])] for name in names]
    header = "Robot", "Hours", "False FAILED", "per hour", "False DEGRADED", "per hour"
    table([*header, "A channel FAILED", "Robot OK"], [*rows, ["**all**", *_cells(results)]])
    failed = sum(result["failed"] for result in results)
    if failed > 1 or options.hours >= GOAL_HOURS:
        goal = met(failed <= max(1.0, options.hours / GOAL_HOURS))
        print(f"At most one false FAILED in {GOAL_HOURS:g} hours: {goal}.\n")
    details((f"{r['robot']} seed {r['seed']}, {c}" for r in results for c in r["changes"]), options)


def simulator(name: str, seed: int) -> Simulator:
    """Return the robot of one piece."""
    vehicle, sensors = ROBOTS[name]
    random = Random(f"{seed} imperfections")
    sensors = [_imperfect(sensor, random) for sensor in sensors]
    return Simulator(sensors, vehicle, seed=seed, parked=random.choice((2.0, 10.0, 60.0)))


def _imperfect(sensor: Sensor, random: Random) -> Sensor:
    uniform = random.uniform
    sensor = replace(sensor, tails=uniform(4.0, 8.0), noise=sensor.noise * uniform(0.7, 1.5))
    if isinstance(sensor, Wheels):
        yaw_gain = sensor.yaw_gain * uniform(0.95, 1.05)
        return replace(sensor, gain=uniform(0.97, 1.03), yaw_gain=yaw_gain, lag=uniform(0.0, 0.04))
    if isinstance(sensor, Imu):
        return replace(sensor, bias=uniform(-0.005, 0.005))
    if isinstance(sensor, Gnss):
        return replace(sensor, lag=uniform(0.0, 0.1))
    return replace(sensor, gain=uniform(0.99, 1.01)) if isinstance(sensor, Beacon) else sensor


def _piece(folder: Path, piece: tuple[str, int, float], options: Namespace) -> dict:
    name, seed, seconds = piece
    path = folder / f"{name}-{seed}-{seconds:g}.json"
    if not path.exists():
        robot = simulator(name, seed)
        timeline = Timeline(replay(robot.config(), robot.run(seconds)), robot.start)
        result = {
            "robot": name,
            "seed": seed,
            "hours": seconds / 3600,
            "failed": timeline.alarms(State.FAILED, [ROBOT]),
            "degraded": timeline.alarms(State.DEGRADED),
            "channel_failed": timeline.alarms(State.FAILED, timeline.channels),
            "ok": np.mean(timeline.states[ROBOT] == State.OK),
            "changes": list(map(str, timeline.changes)),
        }
        path.with_suffix(".part").write_text(json.dumps(result))
        path.with_suffix(".part").replace(path)
    return json.loads(path.read_text())


def _cells(results: list[dict]) -> list[object]:
    hours, failed, degraded, channel_failed, ok = (
        sum(result[key] for result in results)
        for key in ("hours", "failed", "degraded", "channel_failed", "ok")
    )
    rates = failed, f"{failed / hours:.2f}", degraded, f"{degraded / hours:.2f}"
    return [f"{hours:.2f}", *rates, channel_failed, f"{ok / len(results):.2%}"]


def _digest() -> str:
    """Name the source that a piece's result depends on."""
    package, here = Path(psa_ros.__file__).parent, Path(__file__)
    paths = [here, here.with_name("runs.py"), here.with_name("timeline.py")]
    paths.append(package / "offline" / "replay.py")
    for layer in ("sim", "inputs", "monitor", "filters", "proficiency", "modelfit"):
        paths += sorted((package / layer).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]
