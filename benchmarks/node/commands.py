"""Each command as a process, in seconds of CPU, on a small input and on one ten times larger. The
peer is a process that only decodes the same bag with rosbags, or for help only starts Python."""

import resource
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.verdicts.output import table
from psa_ros.sim.recording import write_bag
from psa_ros.sim.simulator import Simulator

SMALL = 60
DECODE = """
import pathlib, sys
from rosbags.highlevel import AnyReader
with AnyReader([pathlib.Path(sys.argv[1])]) as reader:
    for connection, _, raw in reader.messages():
        reader.deserialize(raw, connection.msgtype)
"""
COMMANDS = {
    "init": "{bag} -o {out}.yaml",
    "replay": "{bag} -o {out}",
    "replay --mcap": "{bag} -o {out}",
    "calibrate": "{bag} -o {out}.yaml",
    "inject": "{bag} --topic /gps/fix --fault jump --size 5 --start 20 -o {out}",
    "play": "{bag} --rate 200",
}
TIMED = {
    "forecast": ("--config {config} --runs 1 --horizon 5 --duration", 30),
    "watch": ("--duration", 1),
    "demo": ("--duration", 2),
}
"""Commands that take no bag, and the smaller of their durations."""
CONFIG = """/**:
  ros__parameters:
    channels:
      wheels: {topic: odom, type: nav_msgs/msg/Odometry}
      imu: {topic: imu/data, type: sensor_msgs/msg/Imu}
      gps: {topic: gps/fix, type: sensor_msgs/msg/NavSatFix}
"""


def main(options: Namespace) -> None:
    with TemporaryDirectory() as folder:
        header = ["Command", "Input", "Small", "Ten times", "Growth", "Over the peer"]
        table(header, _rows(Path(folder), options.only))


def _cpu(*arguments: object) -> float:
    """Run Python, and return its processor time with that of its children."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    if done.returncode:
        raise RuntimeError(f"{command}: {done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _psa(words: str, **paths: Path) -> float:
    return _cpu("-m", "psa_ros", *(word.format(**paths) for word in words.split()))


def _row(name: str, given: str, costs: list[float], peers: list[float] | None = None):
    ratios = ", ".join(f"{c / p:.1f}" for c, p in zip(costs, peers, strict=True)) if peers else ""
    times = [f"{cost:.2f} s" for cost in costs]
    growth = [f"{costs[1] / costs[0]:.1f}"] if costs[1:] else ["", ""]
    return [f"`psa {name}`", given, *times, *growth, ratios]


def _rows(folder: Path, only: str):
    if only in "--help":
        python = min(_cpu("-c", "") for _ in range(3))
        yield _row("--help", "", [min(_psa("--help") for _ in range(3))], [python])
    if chosen := [name for name in COMMANDS if only in name]:
        bags = [write_bag(folder / f"bag{s}", Simulator().run(s)) for s in (SMALL, 10 * SMALL)]
        peers = [_cpu("-c", DECODE, bag) for bag in bags]
        for index, name in enumerate(chosen):
            words = f"{name} {COMMANDS[name]}"
            costs = [_psa(words, bag=bag, out=folder / f"{bag.name}_{index}") for bag in bags]
            yield _row(name, f"a bag of {SMALL} s", costs, peers)
    (config := folder / "robot.yaml").write_text(CONFIG)
    for name, (words, seconds) in TIMED.items():
        if only in name:
            costs = [_psa(f"{name} {words} {s}", config=config) for s in (seconds, 10 * seconds)]
            yield _row(name, f"`--duration {seconds}`", costs)
