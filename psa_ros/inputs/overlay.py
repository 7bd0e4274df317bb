"""Reads a message's fields where they lie in its CDR bytes, with no object for each of its parts.

A sensor repeats its frame names, so its messages all have one layout. That is worked out from the
type's definition and one decoded message. What it does not fit goes to the full decoder.
"""

import ctypes
import struct
import sys
from collections.abc import Callable, Mapping
from typing import Any

from rosbags.interfaces import Nodetype

MAX_LAYOUTS = 8
_START = 4
"""Fields follow the encapsulation header, and are aligned from its end."""
_LITTLE_ENDIAN = b"\0\1"
_NUMBERS: dict[str, Any] = {
    "bool": ctypes.c_bool,
    "float32": ctypes.c_float,
    "float64": ctypes.c_double,
    **{n: getattr(ctypes, f"c_{n}") for b in (8, 16, 32, 64) for n in (f"int{b}", f"uint{b}")},
}


class _Layout:
    """Raises KeyError for a type that holds more than numbers, arrays of them and strings."""

    def __init__(self, definitions: Mapping[str, Any], type_name: str, sample: Any) -> None:
        self._definitions, self._end = definitions, 0
        self._marks = {0: _LITTLE_ENDIAN}
        """The bytes that fix the layout, by their offset."""
        self.read = self._structure(type_name, sample).from_buffer_copy
        form, end = "<", 0
        for offset, mark in self._marks.items():
            form, end = f"{form}{offset - end}x{len(mark)}s", offset + len(mark)
        self.probe, self.marks = struct.Struct(form).unpack_from, tuple(self._marks.values())

    def _structure(self, type_name: str, sample: Any) -> Any:
        fields: list[tuple[str, Any]] = []
        texts = {}
        for name, (node, detail) in self._definitions[type_name][1]:
            value = getattr(sample, name)
            if node == Nodetype.NAME:
                fields.append((name, self._structure(detail, value)))
            elif node == Nodetype.BASE and detail[0] == "string":
                texts[name], text = value, value.encode() + b"\0"
                mark = struct.pack("<I", len(text)) + text
                fields += self._place(f"_{name}", ctypes.c_char * len(mark), 4)
                self._marks[_START + self._end - len(mark)] = mark
            elif node == Nodetype.BASE:
                kind = _NUMBERS[detail[0]]
                fields += self._place(name, kind, ctypes.sizeof(kind))
            elif node == Nodetype.ARRAY:
                kind = _NUMBERS[detail[0][1][0]]
                fields += self._place(name, kind * detail[1], ctypes.sizeof(kind))
            else:
                raise KeyError(name)
        members = {"__slots__": (), "_pack_": 1, "_fields_": fields, **texts}
        return type(type_name, (ctypes.Structure,), members)

    def _place(self, name: str, kind: Any, alignment: int) -> list[tuple[str, Any]]:
        gap = -self._end % alignment
        self._end += gap + ctypes.sizeof(kind)
        return [(f"_before_{name}", ctypes.c_char * gap), (name, kind)]


def overlaid(
    decode: Callable[[bytes], Any], definitions: Callable[[], Mapping[str, Any]], type_name: str
) -> Callable[[bytes], Any]:
    """Return a quicker ``decode``. ``definitions`` gives those by which it last decoded."""
    layouts: list[tuple[int, Any, tuple[bytes, ...], Any]] = []
    room = MAX_LAYOUTS if sys.byteorder == "little" else 0

    def read(raw: bytes) -> Any:
        nonlocal room
        for size, probe, marks, view in layouts:
            if len(raw) == size and probe(raw) == marks:
                return view(raw, _START)
        message = decode(raw)
        if room:
            room -= 1
            try:
                layout = _Layout(definitions(), type_name, message)
            except KeyError:
                room = 0
            else:
                layouts.append((len(raw), layout.probe, layout.marks, layout.read))
        return message

    return read
