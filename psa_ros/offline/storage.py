"""The files that make up a bag, each behind one small interface."""

import re
import shutil
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection

from psa_ros.errors import UserError
from psa_ros.offline.salvage import Entry, scan_mcap, scan_ros1, scan_sqlite, zstd

_SCANS = {".mcap": scan_mcap, ".db3": scan_sqlite, ".bag": scan_ros1}
_FOLDER_FILES = ("*.mcap", "*.db3", "*.mcap.zstd", "*.db3.zstd")
_KINDS = "a rosbag2 folder, a .mcap or .db3 file, or a ROS 1 .bag"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@dataclass
class Part:
    """One storage file. ``start`` and ``end`` are its first and last log times."""

    connections: list[Connection]
    start: int
    end: int
    read: Callable[[Sequence[Connection]], Iterator[Entry]]


def open_parts(path: Path, stack: ExitStack, notes: list[str]) -> list[Part]:
    """Open the files of the bag at ``path``. ``stack`` closes them; ``notes`` get any damage."""
    try:
        return [_File(file, stack, notes).open() for file in _files(path, notes)]
    except OSError as error:
        raise UserError(f"{error.filename or path}: {error.strerror}") from error


def expand(data: bytes) -> bytes:
    """Undo rosbag2's compression of single messages, of which a bare file keeps no record."""
    return zstd.decompress(data) if data[:4] == _ZSTD_MAGIC else data


def _suffix(path: Path) -> str:
    return Path(path.name.removesuffix(".zstd").removesuffix(".active")).suffix


def _files(path: Path, notes: list[str]) -> list[Path]:
    path.stat()
    folder = path.parent if path.name == "metadata.yaml" else path
    if not folder.is_dir():
        if _suffix(path) not in _SCANS:
            raise UserError(f"{path}: not {_KINDS}")
        return [path]
    # Playing a compressed bag leaves a plain copy beside each file.
    found = {f.name.removesuffix(".zstd"): f for p in _FOLDER_FILES for f in sorted(folder.glob(p))}
    try:
        metadata = yaml.safe_load((folder / "metadata.yaml").read_bytes())
        paths = metadata["rosbag2_bagfile_information"]["relative_file_paths"]
        listed = [Path(name).name.removesuffix(".zstd") for name in paths]
    except (OSError, yaml.YAMLError, LookupError, TypeError):
        listed = []
    if found.keys() & listed:
        notes += [f"{name} is missing from the bag." for name in listed if name not in found]
        return [found[name] for name in listed if name in found]
    if not found:
        raise UserError(f"{path}: holds no .mcap or .db3 file; a bag is {_KINDS}")
    if len({re.sub(r"_\d+$", "", Path(name).stem) for name in found}) > 1:
        raise UserError(f"{path}: holds files of several bags and no metadata.yaml; name each")
    notes.append("metadata.yaml is missing or wrong, so the folder's files were read without it.")
    return list(found.values())


class _File:
    """Reads by the index with rosbags, and goes on with a scan where that fails."""

    def __init__(self, path: Path, stack: ExitStack, notes: list[str]) -> None:
        self._name, self._stack, self._notes = path.name, stack, notes
        self._suffix = _suffix(path)
        path.open("rb").close()
        # rosbags goes by the suffix, and puts the path into a URI with no quoting.
        self._path = Path(
            stack.enter_context(TemporaryDirectory(prefix="psa-")), "0" + self._suffix
        )
        journal = Path(f"{path}-wal")
        if path.suffix == ".zstd":
            self._decompress(path)
        elif journal.is_file() and journal.stat().st_size:
            # After a crash the last messages are in the journal. Merging it writes, so copy.
            shutil.copyfile(path, self._path)
            shutil.copyfile(journal, f"{self._path}-wal")
            with suppress(sqlite3.Error), closing(sqlite3.connect(self._path)) as database:
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        else:
            self._path.symlink_to(path.absolute())

    def _decompress(self, path: Path) -> None:
        with zstd.open(path) as source, self._path.open("wb") as target:
            try:
                while block := source.read1(1 << 20):
                    target.write(block)
            except (EOFError, zstd.ZstdError):
                self._damaged()

    def open(self) -> Part:
        kind = rosbag1.Reader if self._suffix == ".bag" else rosbag2.Reader
        try:
            reader: Any = self._stack.enter_context(kind(self._path))
        except Exception:  # Damage makes the readers fail in many ways.
            return self._survey()
        # rosbags finds nothing in chunks with no message index, and is strict with no chunks.
        if self._suffix == ".mcap" and not any(c.channel_count for c in reader.storage.chunks):
            return self._survey()
        read = partial(self._read, reader)
        return Part(list(reader.connections), reader.start_time, reader.end_time - 1, read)

    def _read(self, reader: Any, connections: Sequence[Connection]) -> Iterator[Entry]:
        reached = -1
        try:
            for entry in reader.messages(connections):
                reached = entry[1]
                yield entry
        except Exception:
            yield from (entry for entry in self._scan(connections) if entry[1] > reached)

    def _survey(self) -> Part:
        found: dict[int, Connection] = {}
        counts: Counter[int] = Counter()
        start, end = 2**63, 0
        for connection, time, _ in self._scan():
            found[connection.id] = connection
            counts[connection.id] += 1
            start, end = min(start, time), max(end, time)
        connections = [c._replace(msgcount=counts[c.id]) for c in found.values()]
        return Part(connections, start, end, self._scan)

    def _scan(self, connections: Sequence[Connection] | None = None) -> Iterator[Entry]:
        wanted = {connection.id for connection in connections or ()}
        try:
            for entry in _SCANS[self._suffix](self._path):
                if connections is None or entry[0].id in wanted:
                    yield entry
        except Exception:
            self._damaged()

    def _damaged(self) -> None:
        note = f"{self._name} is cut short or damaged; all that could be read of it was used."
        if note not in self._notes:
            self._notes.append(note)
