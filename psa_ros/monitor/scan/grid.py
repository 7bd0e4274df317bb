"""An occupancy map, and how far each of its cells lies from a mapped surface."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from psa_ros.monitor.scan.planar import between, compose

Floats = NDArray[np.float64]

OCCUPIED_FROM = 65
"""The occupancy in per cent from which a cell is an obstacle, as map_server has it."""
FINEST = 0.025
"""Finer maps are pooled to this many metres a cell or more: no laser resolves less."""
TILE = 128

# A cell's code holds its kind in the top two bits, and its nearness to a surface in the rest.
# Zero is unmapped and far from anything, which is what untouched memory holds.
FREE, OCCUPIED, NEARNESS = 64, 128, 63


@dataclass(slots=True)
class OccupancyMap:
    """A map as nav_msgs/OccupancyGrid holds it."""

    frame: str
    resolution: float
    origin: tuple[float, float, float]
    """The x, y and yaw of the outer corner of cell (0, 0)."""
    cells: NDArray[np.int8]
    """Indexed by y, then x: occupancy in per cent, or -1 where unmapped."""


class SurfaceField:
    """A map's cells as codes, worked out tile by tile when a scan first reaches them.

    Poses and points here are in cells along the grid's own axes, with one cell of unmapped
    border on which everything outside the map lands.
    """

    def __init__(self, grid: OccupancyMap) -> None:
        pooling = math.ceil(FINEST / grid.resolution - 1e-6)
        self.frame = grid.frame
        self.resolution = grid.resolution * pooling
        self.reach = max(4, round(0.5 / self.resolution))
        """Distances beyond this many cells are all alike."""
        self.distance = (NEARNESS - (np.arange(256) & NEARNESS)) / NEARNESS * self.reach
        """The distance in cells for each code."""
        self._origin = grid.origin
        self._cells = _pooled(grid.cells, pooling)
        self._border = self.reach + 1
        self._rows, self._columns = (size + 2 * self._border for size in self._cells.shape)
        self._codes = np.zeros((self._rows, self._columns), np.uint8)
        self._flat = self._codes.reshape(-1)
        self._ready = np.zeros((-(-self._rows // TILE), -(-self._columns // TILE)), bool)

    def to_grid(self, pose: tuple[float, float, float]) -> tuple[float, float, float]:
        """Express a pose of the map's frame in cells."""
        x, y, yaw = between(self._origin, pose)
        return x / self.resolution + self._border, y / self.resolution + self._border, yaw

    def to_map(self, pose: tuple[float, float, float]) -> tuple[float, float, float]:
        """The inverse of ``to_grid``."""
        x, y = ((value - self._border) * self.resolution for value in pose[:2])
        return compose(self._origin, (x, y, pose[2]))

    def prepare(self, x: float, y: float, radius: float) -> None:
        """Work out every tile within ``radius`` of a point."""
        row, column = (max(0, int((centre - radius) // TILE)) for centre in (y, x))
        rows, columns = (max(0, int((centre + radius) // TILE) + 1) for centre in (y, x))
        ready = self._ready[row:rows, column:columns]
        if not ready.all():
            for down, across in np.argwhere(~ready):
                self._fill((row + down) * TILE, (column + across) * TILE)
            ready[:] = True

    def rows(self, y: Floats) -> NDArray[np.intp]:
        """The part of a cell's index that comes from y."""
        index: NDArray[np.intp] = _clipped(y, self._rows) * self._columns
        return index

    def columns(self, x: Floats) -> NDArray[np.intp]:
        """The part of a cell's index that comes from x."""
        return _clipped(x, self._columns)

    def take(self, index: NDArray[np.intp]) -> NDArray[np.uint8]:
        """The codes at ``rows(y) + columns(x)``."""
        return self._flat.take(index)

    def codes(self, x: Floats, y: Floats) -> NDArray[np.uint8]:
        """The codes at points."""
        return self.take(self.rows(y) + self.columns(x))

    def _fill(self, row: int, column: int) -> None:
        margin = self.reach + 1
        size = TILE + 2 * margin
        top, left = row - self._border - margin, column - self._border - margin
        part = self._cells[max(top, 0) : top + size, max(left, 0) : left + size]
        if part.size == 0 or part.max() < 0:
            return
        cells = np.full((size, size), -1, np.int8)
        cells[max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]] = part
        solid = cells >= OCCUPIED_FROM
        buried = solid[:-2, 1:-1] & solid[2:, 1:-1] & solid[1:-1, :-2] & solid[1:-1, 2:]
        squared = _squared_distance(solid[1:-1, 1:-1] & ~buried, self.reach)
        distance = np.sqrt(np.arange(self.reach**2 + 1)) / self.reach
        codes = np.rint(NEARNESS * (1 - distance)).astype(np.uint8).take(squared)
        inner = np.s_[margin:-margin, margin:-margin]
        codes += (cells[inner] >= 0) * np.uint8(FREE) + solid[inner] * np.uint8(OCCUPIED - FREE)
        tile = self._codes[row : row + TILE, column : column + TILE]
        tile[:] = codes[: tile.shape[0], : tile.shape[1]]


def _clipped(values: Floats, size: int) -> NDArray[np.intp]:
    inside: Floats = np.minimum(np.maximum(values, 0.0), size - 1.0)
    return inside.astype(np.intp)


def _pooled(cells: NDArray[np.int8], size: int) -> NDArray[np.int8]:
    """Merge ``size`` by ``size`` cells: occupied wins over free, and free over unmapped."""
    for _ in range(2 if size > 1 else 0):
        merged = cells[::size].copy()
        for first in range(1, min(size, len(cells))):
            part = cells[first::size]
            np.maximum(merged[: len(part)], part, out=merged[: len(part)])
        cells = merged.T
    return cells


def _squared_distance(surface: NDArray[np.bool_], reach: int) -> NDArray[np.int16]:
    """The exact distance transform up to ``reach``, less a margin of that width.

    Cut off so, it is a few shifted minima, and several times faster than scipy's.
    """
    squared = np.where(surface, np.int16(0), np.int16(reach**2))
    for _ in range(2):
        size = len(squared) - 2 * reach
        least = squared[reach:-reach].copy()
        for shift in range(1, reach):
            pair = np.minimum(squared[reach - shift :][:size], squared[reach + shift :][:size])
            np.minimum(least, pair + np.int16(shift**2), out=least)
        squared = np.ascontiguousarray(least.T)
    return squared
