"""Ten times the messages that the node can handle, from healthy sensors."""

import struct
import time
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from benchmarks.node.cpu import WARM_UP, used
from benchmarks.node.stage import LOAD, channels, driving, serialised, stage
from benchmarks.verdicts.output import table
from psa_ros.monitor.report import Cause
from psa_ros.sim.messages import Event
from psa_ros.sim.sensors import PoseSensor, Sensor

COPIES = 400
"""Of each IMU message: 80 kHz, where the node's queue passes 8 kHz."""
SLOW_FILTER = {"model": "constant_velocity", "type": "particle"}


def main(seconds: float) -> None:
    header = ["Flood", "Offered a second", "Used a second", "Counted as dropped", "Heartbeat"]
    header += ["Longest gap", "Says overload", "Blames a sensor", "As before after"]
    table(header, _rows(seconds))


def _rows(seconds: float):
    yield "An IMU, default settings", *_flood(seconds, LOAD, iter, _copied)
    poses = [PoseSensor(rate=2000.0, jitter=0.0)]
    yield "Poses, particle filter", *_flood(seconds, poses, _thinned, iter, filter=SLOW_FILTER)


def _thinned(events: Iterator[Event]) -> Iterator[Event]:
    return islice(events, 0, None, 200)


def _copied(events: Iterator[Event]) -> Iterator[Event]:
    """No simulation is that quick, so each message is repeated with a later stamp."""
    for due, topic, message in events:
        if topic != "/imu/data":
            yield due, topic, message
        elif due > time.time() - 0.02:  # Otherwise we would fall behind, and all stamps with us.
            raw, stamp = serialised(message), message.header.stamp
            for copy in range(COPIES):
                later = divmod(stamp.sec * 10**9 + stamp.nanosec + 5000 * copy, 10**9)
                yield due, topic, raw[:4] + struct.pack("<iI", *later) + raw[12:]


def _flood(seconds: float, sensors: Sequence[Sensor], calm, flooded, **settings):
    with stage(sensors) as on:
        monitor = on.monitor(channels=channels(sensors), **settings)
        events = driving(sensors)
        on.play(calm(events), WARM_UP)
        usual = monitor.statuses()[-1][1].state
        sent, taken = on.sent.total(), used(monitor)
        on.play(flooded(events), seconds)
        ended, heard = time.time(), monitor.statuses()
        sent, taken = on.sent.total() - sent, used(monitor) - taken
        on.play(calm(events), 6.0)
        after = monitor.statuses()
        dropped = sum(channel.dropped for channel in monitor.channels().values())
    bad = [at for at, status in after if status.state != usual]
    return (
        f"{sent / seconds:,.0f}",
        f"{taken / seconds:,.0f}",
        f"{dropped / max(1, sent - taken):.0%} of the rest",
        f"{len(heard) / seconds:.1f} Hz",
        f"{max(b[0] - a[0] for a, b in pairwise(heard + after)):.2f} s",
        f"{sum(s.cause == Cause.OVERLOAD for _, s in heard) / len(heard):.0%} of the cycles",
        f"{sum(bool(s.suspects) for _, s in heard + after)} cycles",
        f"{max(bad, default=ended) - ended:.1f} s" if after[-1][0] not in bad else "**never**",
    )
