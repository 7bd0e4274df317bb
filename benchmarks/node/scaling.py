"""Other ways to use the node. Each row is a process of its own, beside a listener on the same
topics in the same run."""

import math
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from heapq import merge
from itertools import count
from operator import itemgetter

import numpy as np

from benchmarks.node.cpu import WARM_UP, shares, used
from benchmarks.node.stage import LOAD, PATIENCE, channels, driving, stage
from benchmarks.node.usage import megabytes
from benchmarks.verdicts.output import table
from psa_ros.monitor.report import Cause, State
from psa_ros.sim import messages
from psa_ros.sim.laser import Laser, building, drive
from psa_ros.sim.localizer import Moment, localizer_stream
from psa_ros.sim.messages import Event
from psa_ros.sim.sensors import Gnss, Imu, PoseSensor, Sensor, Wheels

SECONDS = 4.0
TRACKED = Gnss(rate=10.0), Wheels(rate=20.0)
_SCAN_TYPES = {
    "/odom": Wheels.type,
    "/scan": "sensor_msgs/msg/LaserScan",
    "/amcl_pose": PoseSensor.type,
    "/tf": "tf2_msgs/msg/TFMessage",
    "/map": "nav_msgs/msg/OccupancyGrid",
}


@dataclass
class Load:
    """Topics, and the settings of each monitor that runs on them at once."""

    monitors: dict[str, dict]
    sensors: Sequence[Sensor] = LOAD
    types: dict[str, str] = field(default_factory=dict)
    """Topics that are not the sensors'."""
    events: Callable[[], Iterator[Event]] | None = None


def _filtered(kind: str, **settings: int) -> dict:
    return {"filter": {"model": "constant_velocity", "type": kind, **settings}}


def _many(number: int) -> Load:
    kinds = Wheels(rate=20.0), Imu(rate=50.0), Gnss(rate=5.0), PoseSensor(rate=10.0)
    sensors = [replace(kinds[i % 4], name=f"s{i}", topic=f"/s{i}") for i in range(number)]
    return Load({f"Channels: {number}": {}}, sensors)


def _clocked(rate: float) -> Load:
    def events() -> Iterator[Event]:
        start, clock = time.time(), messages.message_class("rosgraph_msgs/Clock")
        times = (start + tick / rate for tick in count())
        ticks = ((at, "/clock", clock(messages.header(at, "").stamp)) for at in times)
        return merge(ticks, driving(), key=itemgetter(0))

    monitors = {f"Sim time, /clock at {rate:,.0f} Hz": {"use_sim_time": True}}
    return Load(monitors, LOAD, {"/clock": "rosgraph_msgs/msg/Clock"}, events)


def _scanned(beams: int) -> Load:
    def events() -> Iterator[Event]:
        office, rng = building(0), np.random.default_rng(0)
        laser = Laser(office.grid, beams)
        poses = drive(office.route, 0.05, 0.08)[: math.ceil(10 * (WARM_UP + SECONDS + 3))]
        sweeps, start = [laser.ranges(pose, rng) for pose in poses], time.time()
        scans = (laser.message(start + 0.1 * i, ranges) for i, ranges in enumerate(sweeps))
        return localizer_stream(office.grid, map(Moment, scans, poses, poses))

    names = {"wheels": "/odom", "laser": "/scan", "amcl": "/amcl_pose"}
    watched = {name: {"topic": t[1:], "type": _SCAN_TYPES[t]} for name, t in names.items()}
    watched["amcl"]["role"] = "estimator"
    name, settings = f"Scans of {beams:,} beams at 10 Hz", {"channels": watched}
    return Load({name: settings, f"{name}, markers": settings}, (), _SCAN_TYPES, events)


def _loads() -> Iterator[Load]:
    reactions = {"halt": {"type": "stop"}, "careful": {"type": "slow", "when": "degraded"}}
    yield Load({"Default": {}, "Default, markers": {}, "Reactions": {"reactions": reactions}})
    for rate in 100.0, 1000.0:
        yield Load({f"IMU at {rate:,.0f} Hz": {}}, [LOAD[0], Imu(rate=rate, jitter=0.0), *LOAD[2:]])
    yield from map(_clocked, (100.0, 1000.0))
    yield from map(_many, (1, 4, 32))
    yield from map(_scanned, (360, 3600))
    yield Load({f"Filter {kind}": _filtered(kind) for kind in ("kalman", "ekf", "ukf")}, TRACKED)
    for numbers in (100, 1000), (10_000,), (100_000,):
        yield Load(
            {f"{n:,} particles": _filtered("particle", particles=n) for n in numbers}, TRACKED
        )


def main(options: Namespace) -> None:
    header = ["Use", "Share of a core", "Over the listener", "Messages used", "Heartbeat"]
    loads = (load for load in _loads() if any(options.only in name for name in load.monitors))
    table([*header, "Peak memory", "Verdict"], (row for load in loads for row in _measure(load)))


def _verdict(status) -> str:
    cause = f", {Cause(status.cause).name.lower()}" if status.cause else ""
    return State(status.state).name + cause


def _measure(load: Load):
    with stage(load.sensors) as on:
        on.advertise(load.types)
        monitors, watched = {}, set()
        for index, (name, settings) in enumerate(load.monitors.items()):
            settings = {"channels": channels(load.sensors), **settings}
            watched |= {f"/{channel['topic']}" for channel in settings["channels"].values()}
            monitors[name] = on.monitor(f"psa{index}", **settings)
            if name.endswith("markers"):
                on.listen(f"psa{index}/markers", "visualization_msgs/msg/MarkerArray")
        listener = on.peer("listener", [t for t in on.publishers if t != "/tf_static"])
        events = load.events() if load.events else driving(load.sensors)
        on.play(events, WARM_UP)
        for monitor in monitors.values():  # A large filter's first messages take it very long.
            monitor.statuses()
            deadline = time.monotonic() + PATIENCE
            while not monitor.statuses() and time.monotonic() < deadline:
                on.play(events, 0.1)
        before = {name: (used(monitor), monitor.statuses()) for name, monitor in monitors.items()}
        sent = sum(on.sent[topic] for topic in watched)
        processes = [listener, *(monitor.process for monitor in monitors.values())]
        listening, *costs = shares(on, events, processes, SECONDS)
        sent = sum(on.sent[topic] for topic in watched) - sent
        for (name, monitor), cost in zip(monitors.items(), costs, strict=True):
            heard = monitor.statuses()
            yield (
                name,
                f"{cost:.1%}",
                f"{cost / listening:.2f}",
                f"{(used(monitor) - before[name][0]) / sent:.0%}",
                f"{len(heard) / SECONDS:.3g} Hz",
                f"{megabytes(monitor.process.pid, 'VmHWM'):.0f} MB",
                _verdict(heard[-1][1]) if heard else "**none**",
            )
