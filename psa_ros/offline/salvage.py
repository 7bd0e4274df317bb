"""Read a storage file from front to back, with no use of its index.

rosbags refuses a file that a power loss has cut short, as the index is written last. Each scan
yields what it can, and then raises if the file did not end as it should.
"""

import bz2
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from lz4.frame import LZ4FrameDecompressor  # type: ignore[import-untyped]
from rosbags.interfaces import (
    Connection,
    ConnectionExtRosbag1,
    ConnectionExtRosbag2,
    MessageDefinition,
    MessageDefinitionFormat,
)
from rosbags.rosbag1.reader import Header, RecordType
from rosbags.rosbag2.metadata import parse_qos
from rosbags.rosbag2.storage_mcap import get_qos, read_bytes, read_string
from rosbags.typesys.msg import normalize_msgtype

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

Entry = tuple[Connection, int, bytes]
"""A message as stored: its connection, its log time in nanoseconds, and its bytes."""

_MCAP_MAGIC = b"\x89MCAP0\r\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = 2, 3, 4, 5, 6
_FORMATS = {
    "ros1msg": MessageDefinitionFormat.MSG,
    "ros2msg": MessageDefinitionFormat.MSG,
    "ros2idl": MessageDefinitionFormat.IDL,
}
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}
_LARGEST_RECORD = 1 << 31


def _definition(encoding: str, text: str) -> MessageDefinition:
    known = _FORMATS.get(encoding)
    return MessageDefinition(known or MessageDefinitionFormat.NONE, text if known else "")


def _unpack(compression: str, data: bytes) -> BytesIO:
    """Decompress as much of a chunk as there is."""
    if compression in ("", "none"):
        return BytesIO(data)
    return BytesIO(_DECOMPRESSORS[compression]().decompress(data))


def _mcap_records(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    damage = None
    while head := file.read(9):
        kind, size = struct.unpack("<BQ", head)
        if not kind or size > _LARGEST_RECORD:
            raise ValueError("no record")
        body = file.read(size)
        if kind == _CHUNK:
            chunk = BytesIO(body)
            chunk.seek(28)
            try:
                compression = read_string(chunk)
                yield from _mcap_records(_unpack(compression, chunk.read()[8:]))
            except Exception as error:  # The chunks after it may be whole.
                damage = error
        elif len(body) < size:
            raise EOFError
        else:
            yield kind, body
        if kind == _FOOTER:
            break
    if damage:
        raise damage


def scan_mcap(path: Path) -> Iterator[Entry]:
    """Yield the messages of an MCAP file, of any profile."""
    schemas = {0: ("", _definition("", ""))}
    connections: dict[int, Connection] = {}
    kind = 0
    with path.open("rb") as file:
        if file.read(8) != _MCAP_MAGIC:
            raise ValueError("no MCAP file")
        for kind, body in _mcap_records(file):
            if kind == _MESSAGE:
                channel, _, time = struct.unpack_from("<HIQ", body)
                if channel in connections:
                    yield connections[channel], time, body[22:]
            elif kind == _SCHEMA:
                fields = BytesIO(body[2:])
                name, encoding = read_string(fields), read_string(fields)
                text = read_bytes(fields).decode(errors="replace")
                schemas[struct.unpack_from("<H", body)[0]] = name, _definition(encoding, text)
            elif kind == _CHANNEL:
                channel, schema = struct.unpack_from("<HH", body)
                fields = BytesIO(body[4:])
                topic, encoding = read_string(fields), read_string(fields)
                name, definition = schemas.get(schema, schemas[0])
                extension: Any = ConnectionExtRosbag2(encoding, get_qos(read_bytes(fields)))
                if encoding == "ros1":
                    name, extension = normalize_msgtype(name), ConnectionExtRosbag1(None, None)
                connections[channel] = Connection(
                    channel, topic, name, definition, "", 0, extension, None
                )
    if kind != _FOOTER:
        raise EOFError


def _ros1_records(file: BinaryIO) -> Iterator[tuple[Header, bytes]]:
    while file.read(1):
        file.seek(-1, 1)
        header = Header.read(file)
        (size,) = struct.unpack("<I", file.read(4))
        body = file.read(size)
        if header.get_uint8("op") == RecordType.CHUNK:
            yield from _ros1_records(_unpack(header.get_string("compression"), body))
        elif len(body) == size:
            yield header, body
        if len(body) < size:
            raise EOFError


def scan_ros1(path: Path) -> Iterator[Entry]:
    """Yield the messages of a ROS 1 bag. It always raises, as only a damaged one comes here."""
    connections: dict[int, Connection] = {}
    with path.open("rb") as file:
        if file.read(13) != b"#ROSBAG V2.0\n":
            raise ValueError("no ROS 1 bag")
        for header, body in _ros1_records(file):
            kind = header.get_uint8("op")
            if kind == RecordType.MSGDATA:
                yield connections[header.get_uint32("conn")], header.get_time("time"), body
            elif kind == RecordType.CONNECTION:
                number = header.get_uint32("conn")
                about = Header.read(BytesIO(struct.pack("<I", len(body)) + body))
                name = normalize_msgtype(about.get_string("type"))
                definition = _definition("ros1msg", about.get_string("message_definition"))
                extension = ConnectionExtRosbag1(None, int(about.get("latching") == b"1"))
                connections[number] = Connection(
                    number, header.get_string("topic"), name, definition, "", 0, extension, None
                )
    raise EOFError


def scan_sqlite(path: Path) -> Iterator[Entry]:
    """Yield the messages of a rosbag2 database, in the order in which they were stored."""
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as database:
        database.row_factory = sqlite3.Row
        # This lets SQLite read a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        definitions = {}
        if database.execute("PRAGMA table_info(message_definitions)").fetchall():
            columns = "topic_type, encoding, encoded_message_definition"
            for name, *stored in database.execute(f"SELECT {columns} FROM message_definitions"):
                definitions[name] = _definition(*stored)
        connections = {}
        for row in map(dict, database.execute("SELECT * FROM topics")):
            definition = definitions.get(row["type"], _definition("", ""))
            qos = parse_qos(row.get("offered_qos_profiles", ""))
            extension = ConnectionExtRosbag2(row["serialization_format"], qos)
            connections[row["id"]] = Connection(
                row["id"], row["name"], row["type"], definition, "", 0, extension, None
            )
        for topic, time, data in database.execute("SELECT topic_id, timestamp, data FROM messages"):
            yield connections[topic], time, data
