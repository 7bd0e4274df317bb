"""One reader for every kind of bag: a rosbag2 folder, a bare .mcap or .db3, or a ROS 1 .bag."""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import itemgetter
from pathlib import Path
from typing import Any

from rosbags.interfaces import (
    Connection,
    ConnectionExtRosbag1,
    MessageDefinition,
    Qos,
    QosDurability,
)
from rosbags.typesys.store import Typestore

from psa_ros.errors import UserError
from psa_ros.inputs.decoding import decoder
from psa_ros.offline.definitions import types_for
from psa_ros.offline.storage import Part, expand, open_parts

_RENAMED = {"tf/msg/tfMessage": "tf2_msgs/msg/TFMessage"}


@dataclass(frozen=True)
class Topic:
    """A recorded topic, with an absolute name and a ROS 2 type name."""

    name: str
    type: str
    count: int
    latched: bool
    definition: MessageDefinition
    qos: tuple[Qos, ...]

    @cached_property
    def types(self) -> Typestore | None:
        """The store that decodes it, or None for a custom type with no definition."""
        return types_for(self.type, self.definition)


class Bag:
    """An open recording. ``start`` is its first log time, and ``notes`` tell of any damage."""

    def __init__(self, path: Path, parts: list[Part], notes: list[str]) -> None:
        self.path = path
        self._parts = parts
        self._notes = notes
        self._undecoded: Counter[str] = Counter()
        self.start_ns = min(part.start for part in parts)
        self.start = self.start_ns / 1e9
        self.duration = (max(part.end for part in parts) - self.start_ns) / 1e9
        self.topics: dict[str, Topic] = {}
        for connection in (c for part in parts for c in part.connections if c.msgcount):
            topic = _describe(connection)
            known = self.topics.setdefault(topic.name, replace(topic, count=0))
            if known.type == topic.type:
                self.topics[topic.name] = replace(known, count=known.count + topic.count)
            else:
                notes.append(f"{topic.name} has two types; its {topic.type} is left out.")

    @property
    def notes(self) -> list[str]:
        """Sentences on what could not be read so far."""
        broken = [f"{n} messages on {t} could not be decoded." for t, n in self._undecoded.items()]
        return list(dict.fromkeys(self._notes + broken))

    def records(
        self, topics: Collection[str] | None = None, end: float | None = None
    ) -> Iterator[tuple[int, str, bytes]]:
        """Yield (log time in ns, topic, CDR bytes) in log order, even from a ROS 1 bag.

        ``end`` is in seconds from the bag's start. Topics that the bag lacks are ignored.
        """
        self._undecoded.clear()
        wanted = self.topics.keys() if topics is None else self.topics.keys() & set(topics)
        stop = math.inf if end is None else self.start_ns + end * 1e9
        for overlapping in _runs(self._parts):
            readers = [self._read(part, wanted) for part in overlapping]
            for record in heapq.merge(*readers, key=itemgetter(0)):
                if record[0] > stop:
                    return
                yield record

    def messages(
        self, topics: Collection[str], end: float | None = None, *, fast: bool = True
    ) -> Iterator[tuple[float, str, Any]]:
        """Yield (log time in seconds, topic, message), decoding only ``topics``.

        A message is None if its bytes are damaged. With ``fast``, it is decoded as the node
        does it, and may hold only what the monitor reads.
        """
        decoders = {name: self.decoder(name, fast=fast) for name in topics if name in self.topics}
        for time, topic, raw in self.records(decoders, end):
            yield time / 1e9, topic, decoders[topic](raw)

    def decoder(self, name: str, *, fast: bool = True) -> Callable[[bytes], Any]:
        """Return the function that decodes the records of a topic, as ``messages`` does."""
        topic = self.topics[name]
        decode = decoder(topic.type) if fast else None
        if decode is None:
            if topic.types is None:
                raise UserError(f"{self.path}: no definition of {topic.type}, the type of {name}")
            decode = partial(topic.types.deserialize_cdr, typename=topic.type)

        def decode_or_count(raw: bytes) -> Any:
            try:
                return decode(raw)
            except Exception:  # Damaged bytes fail in as many ways as there are decoders.
                self._undecoded[name] += 1
                return None

        return decode_or_count

    def _read(self, part: Part, wanted: Collection[str]) -> Iterator[tuple[int, str, bytes]]:
        chosen = {}
        for connection in part.connections:
            topic = _describe(connection)
            if topic.name in wanted and topic.type == self.topics[topic.name].type:
                chosen[connection.id] = topic, isinstance(connection.ext, ConnectionExtRosbag1)
        if not chosen:
            return
        for connection, time, raw in part.read([c for c in part.connections if c.id in chosen]):
            topic, ros1 = chosen[connection.id]
            try:
                cdr = _to_cdr(topic, raw) if ros1 else expand(raw)
            except Exception:  # As in decoding.
                self._undecoded[topic.name] += 1
            else:
                yield time, topic.name, cdr


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """Open any kind of bag for reading. Raise UserError if no message can be read."""
    notes: list[str] = []
    with ExitStack() as stack:
        parts = [
            p for p in open_parts(path, stack, notes) if any(c.msgcount for c in p.connections)
        ]
        if not parts:
            why = "is damaged, or is no bag" if any("damaged" in n for n in notes) else "is empty"
            raise UserError(f"{path}: holds no message that can be read; it {why}")
        yield Bag(path, parts, notes)


def _describe(connection: Connection) -> Topic:
    extension = connection.ext
    qos: tuple[Qos, ...] = ()
    if isinstance(extension, ConnectionExtRosbag1):
        latched = bool(extension.latching)
    else:
        qos = tuple(extension.offered_qos_profiles)
        latched = any(profile.durability == QosDurability.TRANSIENT_LOCAL for profile in qos)
    name = "/" + connection.topic.lstrip("/")
    kind = _RENAMED.get(connection.msgtype, connection.msgtype)
    return Topic(name, kind, connection.msgcount, latched, connection.msgdef, qos)


def _to_cdr(topic: Topic, raw: bytes) -> bytes:
    if (types := topic.types) is None:
        raise LookupError(topic.type)
    return bytes(types.ros1_to_cdr(raw, topic.type))


def _runs(parts: list[Part]) -> list[list[Part]]:
    """Group the files whose times overlap, so that only those are read at once."""
    runs: list[list[Part]] = []
    for part in sorted(parts, key=lambda part: part.start):
        if runs and part.start < max(other.end for other in runs[-1]):
            runs[-1].append(part)
        else:
            runs.append([part])
    return runs
