"""How the node lasts: a long drive through the engine, a long run over DDS, lifecycle cycles under
load, and a flood."""

import time
from argparse import Namespace
from itertools import pairwise

import rclpy
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState

from benchmarks.node import day, flood
from benchmarks.node.cpu import WARM_UP, shares, used
from benchmarks.node.stage import LOAD, PATIENCE, channels, driving, stage
from benchmarks.node.usage import megabytes, open_files, threads
from benchmarks.verdicts.output import table

PARTS = 5
STOP = {"halt": {"type": "stop"}}


def main(options: Namespace) -> None:
    if options.hours:
        day.main(options.hours)
    if options.minutes:
        header = [
            "Minutes",
            "Memory",
            "Share of a core",
            "Robot OK",
            "Longest gap",
            "Messages used",
        ]
        table(header, _over_dds(options.minutes))
    if options.cycles:
        header = ["Lifecycle cycles", "Memory", "Open files", "Threads", "Endpoints", "Judged"]
        table(header, _lifecycles(options.cycles))
    if options.flood:
        flood.main(options.flood)


def _over_dds(minutes: float):
    with stage() as on:
        monitor, events = on.monitor(channels=channels(LOAD)), driving()
        on.play(events, WARM_UP)
        monitor.statuses()
        for part in range(1, PARTS + 1):
            heard, costs, end = [], [], time.monotonic() + 60.0 * minutes / PARTS
            while (rest := end - time.monotonic()) > 0.0:
                costs += shares(on, events, [monitor.process], rest / (1 + rest // 2.0))
                heard += [(at, status.state == status.OK) for at, status in monitor.statuses()]
            yield (
                f"{part * minutes / PARTS:g}",
                f"{megabytes(monitor.process.pid):.1f} MB",
                f"{sum(costs) / len(costs):.2%}",
                f"{sum(good for _, good in heard) / len(heard):.2%}",
                f"{max(b[0] - a[0] for a, b in pairwise(heard)):.3f} s",
                f"{used(monitor) / sum(on.sent[sensor.topic] for sensor in LOAD):.2%}",
            )


def _lifecycles(cycles: int):
    """Each is configure, activate, a verdict on fresh data, deactivate and cleanup."""
    with stage() as on:
        monitor, events = on.monitor(channels=channels(LOAD), reactions=STOP), driving()
        client, pid = on.node.create_client(ChangeState, "psa/change_state"), monitor.process.pid
        on.play(events, WARM_UP)

        def play_until(condition, patience: float = PATIENCE) -> bool:
            deadline = time.monotonic() + patience
            while not (met := condition()) and time.monotonic() < deadline:
                on.play(events, 0.01)
                rclpy.spin_once(on.node, timeout_sec=0.0)
            return met

        def change(label: str) -> None:
            answer = client.call_async(ChangeState.Request(transition=Transition(label=label)))
            if not (play_until(answer.done) and answer.result().success):
                raise RuntimeError(f"{label} failed")

        def is_judged() -> bool:
            return any(status.state != status.UNKNOWN for _, status in monitor.statuses())

        judged = 0
        for cycle in range(1, cycles + 1):
            for label in "deactivate", "cleanup", "configure":
                change(label)
            monitor.statuses()
            change("activate")
            judged += play_until(is_judged, 5.0)
            if cycle == 1 or not cycle % max(1, cycles // PARTS):
                on.play(events, 0.5)
                topics = [name for name, _ in on.node.get_topic_names_and_types()]
                ours = [name for name in topics if name.startswith(on.namespace)]
                count = on.node.count_publishers, on.node.count_subscribers
                endpoints = sum(each(name) for name in ours for each in count)
                memory = f"{megabytes(pid):.1f} MB"
                yield cycle, memory, open_files(pid), len(threads(pid)), endpoints, judged
