"""Whole processes side by side, under an IMU at 200 Hz, odometry at 50 Hz, an estimator at 30 Hz
and GNSS at 10 Hz. The monitor has its default settings. Its status, each of its channels and the
textbook node's one topic are reliable, and have a subscriber."""

import re
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from subprocess import Popen

from benchmarks.node.stage import LOAD, Monitor, Stage, channels, driving, stage
from benchmarks.node.usage import cpu_seconds, megabytes, threads
from benchmarks.verdicts.output import met, table
from psa_ros.sim.messages import Event

WARM_UP = 3.0


def shares(on: Stage, events: Iterator[Event], processes: Sequence[Popen], seconds: float):
    """Play, and return the share of one core that each process took."""
    began, before = time.monotonic(), [cpu_seconds(process.pid) for process in processes]
    on.play(events, seconds)
    spent = [cpu_seconds(p.pid) - earlier for p, earlier in zip(processes, before, strict=True)]
    return [cpu / (time.monotonic() - began) for cpu in spent]


def used(monitor: Monitor) -> int:
    """Return how many messages have reached its engine in time."""
    return sum(c.received - c.late - c.invalid for c in monitor.channels().values())


def _tally(on: Stage, monitor: Monitor) -> tuple[int, int, int]:
    """Let it catch up, and count the messages that were sent, read and late."""
    time.sleep(0.15)
    heard = monitor.channels().values()
    return on.sent.total(), sum(c.received for c in heard), sum(c.late for c in heard)


def main(options: Namespace) -> None:
    topics = [sensor.topic for sensor in LOAD]
    with stage() as on:
        monitor = on.monitor(channels=channels(LOAD))
        peers = [on.peer(kind, topics) for kind in ("listener", "textbook")]
        on.listen("log_likelihood", "std_msgs/msg/Float64")
        processes = [monitor.process, *peers]
        events = driving()
        on.play(events, WARM_UP)
        before = _tally(on, monitor)
        on.play(events, 0.1)
        # It logs the verdict of its first cycle, whether or not a subscriber has found it yet.
        active = float(re.findall(r"\[([\d.]+)\]", on.log("psa"))[0]) - monitor.started
        heard = monitor.statuses()[0][0] - monitor.started
        ours, listener, textbook = costs = shares(on, events, processes, options.seconds)
        sent, received, late = (a - b for a, b in zip(_tally(on, monitor), before, strict=True))
        verdict = monitor.statuses()[-1][1].message
        peaks = [megabytes(process.pid, "VmHWM") for process in processes]
        names = [threads(process.pid) for process in processes]
    table(
        ["Node", "Share of a core", "Peak memory", "Threads"],
        [
            [name, f"{cost:.2%}", f"{peak:.0f} MB", len(own)]
            for name, cost, peak, own in zip(
                ("Monitor", "Listener", "Textbook"), costs, peaks, names, strict=True
            )
        ],
    )
    # The listener does no linear algebra, so its threads are those of Python and the middleware.
    blas = 1 + len(names[0]) - len(names[1])
    table(
        ["The monitor", "Measured", "Goal", "Met"],
        [
            ["CPU over the listener's", f"{ours / listener:.2f}", "1", met(ours <= listener)],
            [
                "CPU over the textbook's",
                f"{ours / textbook:.2f}",
                "0.25",
                met(ours <= textbook / 4),
            ],
            ["Messages read", f"{received:,} of {sent:,}", "all", met(received == sent)],
            ["Of those, stamped out of order", late, "", ""],
            ["Peak memory", f"{peaks[0]:.0f} MB", "200 MB", met(peaks[0] < 200.0)],
            ["From its start to its first cycle", f"{active:.2f} s", "3 s", met(active <= 3.0)],
            ["And until DDS has found a subscriber", f"{heard:.2f} s", "", ""],
            ["BLAS threads", blas, "1", met(blas == 1)],
        ],
    )
    print(f"Its last verdict: {verdict}\n")
