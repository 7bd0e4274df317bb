"""Write what the node would have published to an MCAP file, with the bag's frames and map."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import field, make_dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Connection, Nodetype
from rosbags.rosbag2 import CompressionFormat, CompressionMode, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from psa_ros.errors import UserError
from psa_ros.inputs.intake import LASER_SCAN
from psa_ros.monitor.report import Report
from psa_ros.offline.bag_replay import BagReplay
from psa_ros.offline.injection import copy_connection
from psa_ros.offline.replay import absolute
from psa_ros.outputs.markers import Painter
from psa_ros.outputs.verdicts import PROFICIENCY, STATUS, Verdicts
from psa_ros.sim import messages
from psa_ros.sim.recording import mcap_writer

EXPORT_FILE = "replay.mcap"
_NODE = "/psa"
_DIAGNOSTICS_PERIOD = 1.0


@contextmanager
def export(replay: BagReplay, folder: Path) -> Iterator[Callable[[float, Report], None]]:
    """Give a function that takes what ``replay.reports`` yields. EXPORT_FILE appears at the end."""
    growing = folder / "unfinished-export"
    writer = mcap_writer(growing)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    with writer:
        yield _Recorder(replay, writer).add
    next(growing.glob("*.mcap")).rename(folder / EXPORT_FILE)
    (growing / "metadata.yaml").unlink()
    growing.rmdir()


class _Recorder:
    """Log times are the bag's, so that a viewer can show both files together."""

    def __init__(self, replay: BagReplay, writer: Writer) -> None:
        self._replay, self._writer = replay, writer
        self._verdicts = Verdicts(replay.config, message_class, partial(np.array, dtype=np.float64))
        self._painter = Painter(replay.config, message_class)
        self._connections: dict[str, Connection] = {}
        self._logged = 0
        self._diagnose_at = -math.inf
        self._copy_surroundings()

    def _copy_surroundings(self) -> None:
        bag, channels = self._replay.bag, self._replay.config.channels.values()
        maps = [absolute(c.scan.map_topic) for c in channels if c.type == LASER_SCAN]
        names = sorted(bag.topics.keys() & {"/tf", "/tf_static", "/map", *maps})
        copies = {name: copy_connection(self._writer, bag.topics[name]) for name in names}
        for logged, name, raw in bag.records(names):
            self._writer.write(copies[name], logged, raw)

    def add(self, time: float, report: Report) -> None:
        """Write one cycle, ``time`` seconds into the bag."""
        verdicts = self._verdicts
        self._logged = self._replay.bag.start_ns + round(time * 1e9)
        verdicts.stamp(report.stamp)
        for channel in report.channels:
            self._write(f"{_NODE}/proficiency/{channel.name}", verdicts.channel(channel))
        self._write(f"{_NODE}/status", verdicts.status(report))
        if time >= self._diagnose_at:
            self._diagnose_at = time + _DIAGNOSTICS_PERIOD
            self._write("/diagnostics", verdicts.diagnostics(report, _NODE, {}))
        if self._painter.due(report):
            self._place(report)
            self._write(f"{_NODE}/markers", self._painter.paint(report))

    def _place(self, report: Report) -> None:
        """Where the bag has no TF that moves the robot, let the monitor's pose do it."""
        replay, pose = self._replay, report.pose
        base = replay.config.base_frame
        if pose and "/tf" not in replay.bag.topics and replay.intake.frames.root(base) == base:
            at, turn = (pose.x, pose.y, 0.0), messages.heading(pose.yaw)
            link = messages.transform(report.stamp, pose.frame or "map", base, at, turn)
            self._write("/tf", messages.TFMessage([link]))

    def _write(self, topic: str, message: Any) -> None:
        kind, types = message.__msgtype__, message_types()
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(topic, kind, typestore=types)
        raw = types.serialize_cdr(message, kind)
        self._writer.write(self._connections[topic], self._logged, raw)


@cache
def message_types() -> Typestore:
    """The standard types and ours, whose definitions are in the checkout or the install prefix."""
    parents = Path(__file__).parents
    folders = [parents[2] / "msg", *(parent / "share" / "psa_ros" / "msg" for parent in parents)]
    folder = next((f for f in folders if (f / "ProficiencyStamped.msg").is_file()), None)
    if folder is None:
        raise UserError("--mcap: this installation lacks share/psa_ros/msg; install psa_ros again")
    store = get_typestore(Stores.ROS2_JAZZY)
    for kind in STATUS, PROFICIENCY:
        text = (folder / f"{Path(kind).name}.msg").read_text(encoding="utf-8")
        store.register(get_types_from_msg(text, kind))
    return store


@cache
def message_class(kind: str) -> Any:
    """Return a class of rosbags with the defaults that rclpy's have."""
    _, members = message_types().fielddefs[kind]
    fields = [(name, Any, field(default_factory=_default(*member))) for name, member in members]
    return make_dataclass(Path(kind).name, fields, bases=(message_types().types[kind],))


def _default(node: Nodetype, detail: Any) -> Any:
    if node == Nodetype.NAME:
        return message_class(detail)
    if node == Nodetype.BASE:
        return str if detail[0] == "string" else int
    element, about = detail[0]
    numeric = element == Nodetype.BASE and about[0] != "string"
    return partial(np.zeros, 0, about[0]) if numeric else list
