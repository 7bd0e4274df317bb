"""A route, from a table of x and y as people type it or a spreadsheet saves it."""

import csv
import math
import re
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from psa_ros.errors import UserError

MAX_BYTES = 5_000_000
_FARTHEST = 1e8
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?]|#+\s*[,;\t])")
"""What a spreadsheet leaves of a number that went wrong is no comment."""


def read_route(path: Path) -> list[complex]:
    """Return two or more waypoints as x + iy, or raise UserError with the line that is wrong."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise UserError(f"larger than {MAX_BYTES} bytes; a route needs only its corners")
        text = data.decode("utf-8-sig", "replace")
        if "\0" in text:
            raise UserError("not UTF-8 text; save it as CSV UTF-8")
        points = [point for point, _ in groupby(_points(text))]
        if len(points) < 2:
            raise UserError("a route needs two or more different rows of x and y")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    except (UserError, csv.Error) as error:
        raise UserError(f"{path}: {error}") from error
    return points


def along(route: list[complex], step: float) -> tuple[NDArray[np.float64], NDArray[np.complex128]]:
    """Return distances from the start, about ``step`` apart, and the places there."""
    points = np.array(route)
    reached = np.r_[0.0, np.abs(np.diff(points)).cumsum()]
    distances = np.linspace(0.0, reached[-1], math.ceil(reached[-1] / step) + 1)
    return distances, np.interp(distances, reached, points)


def _points(text: str) -> list[complex]:
    lines = text.splitlines()
    rows = [(number, _cells(line)) for number, line in enumerate(lines, 1)]
    header = next((index for index, (_, cells) in enumerate(rows) if _columns(cells)), -1)
    names = rows[header][1] if header >= 0 else []
    columns = _columns(names) or (0, 1)
    points: list[complex] = []
    for number, cells in rows[header + 1 :]:
        if not cells or _COMMENT.match(lines[number - 1]) or cells == names:
            continue
        if not names and not points and all(math.isnan(_number(cell)) for cell in cells[:2]):
            if len(cells) < 2:
                continue  # A title.
            raise UserError(f"line {number}: no columns are named x and y")
        if not names and len(cells) > 2:
            raise UserError(f"line {number}: {len(cells)} columns; name x and y in a header row")
        if len(cells) > len(names) > 0:
            raise UserError(f"line {number}: {len(cells)} cells under {len(names)} column names")
        x, y = (_number(cells[column]) if column < len(cells) else math.nan for column in columns)
        if not math.hypot(x, y) < _FARTHEST:
            raise UserError(f"line {number}: {', '.join(cells)[:60]!r} has no x and y in metres")
        points.append(complex(x, y))
    return points


def _cells(line: str) -> list[str]:
    """Split at a semicolon, tab or bar if there is one, as a comma may then be a decimal one."""
    line = line.strip(" ").lstrip("#% ")
    delimiter = next((mark for mark in ";\t|," if mark in line), " ")
    cells = [
        c.strip() for c in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    ]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _columns(cells: list[str]) -> tuple[int, int] | None:
    """Find x and y among names such as `X`, `x [m]`, `x_m` and `pose.position.x`."""
    found = []
    for axis in "xy":
        name = re.compile(rf"((.*[._/ ])?pos(e|ition)?[._/ ])?{axis}[\s_(\[]*(m[)\]]?)?", re.I)
        found.append([index for index, cell in enumerate(cells) if name.fullmatch(cell[:80])])
    return (found[0][0], found[1][0]) if all(found) else None


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan
