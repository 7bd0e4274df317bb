"""A laser in generated buildings, with people in the way and furniture that has been moved."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import ndimage

from psa_ros.monitor.scan.grid import OCCUPIED_FROM, Floats, OccupancyMap, SurfaceField
from psa_ros.monitor.scan.information import expected_ranges
from psa_ros.monitor.scan.planar import Planar, wrap
from psa_ros.sim.messages import Time, header, message_class, pose

_CELL = 0.05
_WALL = 0.15
_PERSON = 0.22
_FURNITURE = 2.5
"""Metres across, up to which a free-standing obstacle can be moved."""


@dataclass(frozen=True)
class Building:
    """A map, and waypoints between which a robot can drive straight."""

    grid: OccupancyMap
    route: tuple[complex, ...]


def building(seed: int, rooms: int = 5) -> Building:
    """Generate an office floor: a corridor with ``rooms`` furnished rooms on each side."""
    rng = np.random.default_rng(seed)
    length, half = 5.0 * rooms, rng.uniform(0.9, 1.6)
    origin = -1.0, -10.0, 0.0
    cells = np.full((round(20.0 / _CELL), round((length + 2.0) / _CELL)), -1, np.int8)

    def box(x: float, y: float, x1: float, y1: float, grow: float = 0.0) -> tuple[slice, slice]:
        (left, right), (low, high) = sorted((x, x1)), sorted((y, y1))
        columns = (round((v - origin[0]) / _CELL) for v in (left - grow, right + grow))
        rows = (round((v - origin[1]) / _CELL) for v in (low - grow, high + grow))
        return slice(*rows), slice(*columns)

    cells[box(0.0, -half, length, half)] = 0
    visits = []
    for side in (1.0, -1.0):
        edges = np.linspace(0.0, length, rooms + 1)
        edges[1:-1] += rng.uniform(-1.0, 1.0, rooms - 1)
        for left, right in pairwise(edges):
            depth, door = half + rng.uniform(3.5, 7.0), rng.uniform(left + 0.9, right - 0.9)
            cells[box(left + _WALL, side * (half + _WALL), right, side * depth)] = 0
            cells[box(door - 0.45, 0.0, door + 0.45, side * depth)] = 0
            visits.append(complex(door, side * (half + 2.0)))
            for _ in range(rng.integers(4, 9)):
                wide, deep = rng.uniform(0.15, 0.7, 2)
                x, y = rng.uniform(left, right), side * rng.uniform(half, depth)
                place = x - wide, y - deep, x + wide, y + deep
                if abs(x - door) > wide + 0.45 and not cells[box(*place, 0.2)].any():
                    cells[box(*place)] = -1
    cells[ndimage.binary_dilation(cells == 0, np.ones((3, 3)), 2) & (cells != 0)] = 100
    visits.sort(key=lambda place: place.real)
    route = [stop for v in visits for stop in (complex(v.real), v, complex(v.real))]
    return Building(OccupancyMap("map", _CELL, origin, cells), tuple(route))


def drive(route: tuple[complex, ...], stride: float, turn: float) -> list[Planar]:
    """The poses along a route, at most ``stride`` metres or ``turn`` radians apart."""
    poses, yaw = [], 0.0
    for start, end in pairwise(route):
        way = end - start
        change = wrap(math.atan2(way.imag, way.real) - yaw)
        for share in np.linspace(0.0, 1.0, math.ceil(abs(change) / turn), endpoint=False).tolist():
            poses.append((start.real, start.imag, wrap(yaw + share * change)))
        yaw = wrap(yaw + change)
        for place in np.linspace(start, end, math.ceil(abs(way) / stride), endpoint=False).tolist():
            poses.append((place.real, place.imag, yaw))
    return poses


def move_furniture(grid: OccupancyMap, share: float, rng: np.random.Generator) -> OccupancyMap:
    """Shift a share of the free-standing obstacles by up to a metre along each axis."""
    cells, metre = grid.cells.copy(), round(1.0 / grid.resolution)
    labels, _ = ndimage.label(cells >= OCCUPIED_FROM, np.ones((3, 3)))
    pieces = [
        (label, box)
        for label, box in enumerate(ndimage.find_objects(labels), 1)
        if max(labels[box].shape) <= _FURNITURE * metre
    ]
    for index in rng.permutation(len(pieces))[: math.ceil(share * len(pieces))]:
        label, box = pieces[index]
        piece = ndimage.binary_fill_holes(labels[box] == label)
        cells[box][piece] = 0
        moved = np.argwhere(piece) + [edge.start for edge in box] + rng.integers(-metre, metre, 2)
        cells[tuple(np.clip(moved, 0, np.array(cells.shape) - 1).T)] = 100
    return replace(grid, cells=cells)


def crowd(ranges: Floats, bearings: Floats, share: float, rng: np.random.Generator) -> Floats:
    """Stand people within 4 m of the laser until they block a share of its beams."""
    blocked = ranges.copy()
    room = np.minimum(np.nan_to_num(ranges, nan=0.0, posinf=4.0), 4.0) - _PERSON
    for beam, nearness in zip(rng.integers(len(ranges), size=500), rng.random(500), strict=True):
        if np.mean(blocked < ranges) >= share:
            break
        if room[beam] > 2 * _PERSON:
            distance = room[beam] - nearness * (room[beam] - 2 * _PERSON)
            centre = distance * np.exp(1j * (bearings - bearings[beam]))
            met = (np.abs(centre.imag) < _PERSON) & (centre.real > 0.0)
            front = centre.real[met] - np.sqrt(_PERSON**2 - centre.imag[met] ** 2)
            blocked[met] = np.minimum(blocked[met], front)
    return blocked


class Laser:
    """A planar scanner in a world, which need not be the map that the robot has."""

    def __init__(
        self,
        world: OccupancyMap,
        beams: int = 360,
        field_of_view: float = math.tau,
        range_max: float = 12.0,
        noise: float = 0.015,
    ) -> None:
        self.bearings: Floats = field_of_view * (np.arange(beams) / beams - 0.5)
        self._field, self._range_max, self._noise = SurfaceField(world), range_max, noise

    def ranges(self, at: Planar, rng: np.random.Generator) -> Floats:
        """One noisy sweep from the laser's pose."""
        exact = expected_ranges(self._field, at, self.bearings, self._range_max)
        return exact + rng.normal(0.0, self._noise, len(exact))

    def message(self, stamp: float, ranges: Floats, frame: str = "laser") -> Any:
        """Build the sensor_msgs/LaserScan of a sweep."""
        first, second, *_, last = self.bearings.tolist()
        return message_class("sensor_msgs/LaserScan")(
            header(stamp, frame), first, last, second - first, 0.0, 0.0, 0.05, self._range_max,
            ranges.astype(np.float32), np.empty(0, np.float32),
        )  # fmt: skip


def map_message(stamp: float, grid: OccupancyMap) -> Any:
    """Build the nav_msgs/OccupancyGrid of a map."""
    (height, width), (x, y, yaw) = grid.cells.shape, grid.origin
    info = message_class("nav_msgs/MapMetaData")(
        Time(0, 0), grid.resolution, width, height, pose(complex(x, y), yaw)
    )
    message = message_class("nav_msgs/OccupancyGrid")
    return message(header(stamp, grid.frame), info, grid.cells.ravel())
