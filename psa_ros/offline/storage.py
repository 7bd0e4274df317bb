"""The files that make up a bag, each behind one small interface."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection

from psa_ros.errors import UserError

Entry = tuple[Connection, int, bytes]
"""A message as stored: its connection, its log time in nanoseconds, and its bytes."""


@dataclass
class Part:
    """One storage file. ``start`` and ``end`` are its first and last log times."""

    name: str
    connections: list[Connection]
    start: int
    end: int
    read: Callable[[Sequence[Connection]], Iterator[Entry]]


def open_parts(path: Path, stack: ExitStack, notes: list[str]) -> list[Part]:
    """Open the files of the bag at ``path``, earliest first. ``stack`` closes them."""
    try:
        kind = rosbag1.Reader if path.suffix == ".bag" else rosbag2.Reader
        reader = stack.enter_context(kind(path))
    except (OSError, rosbag1.ReaderError, rosbag2.ReaderError) as error:
        raise UserError(f"{path}: {error}") from error
    return [
        Part(path.name, reader.connections, reader.start_time, reader.end_time - 1, reader.messages)
    ]
