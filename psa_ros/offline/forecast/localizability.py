"""Where on a map a laser fixes the position, by the information in the scan it should see."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_closing

from psa_ros.errors import UserError
from psa_ros.monitor.scan.grid import FREE, OCCUPIED, Floats, OccupancyMap, SurfaceField
from psa_ros.monitor.scan.information import expected_information
from psa_ros.monitor.scan.planar import Planar, compose
from psa_ros.offline.forecast.route import along

UNFIXED = 1.0
"""Metres of deviation that stand for a direction which the scan does not fix at all."""
_SCANS, _ROUTE_SCANS = 2500, 1000
"""About how many scans are worked out, so that a large map is coarser and not slower."""
_FINEST = 0.25
_HEADINGS = 4
_WEAK = 0.8
"""A stretch is as weak as the weakest place while its deviation is this share of that one's."""


@dataclass(frozen=True)
class Sight:
    """A laser on a map. Angles are in radians."""

    floor: OccupancyMap
    field_of_view: float
    range_max: float
    range_noise: float

    def deviation(self, field: SurfaceField, pose: Planar) -> tuple[float, float]:
        """Return one scan's bound on the position in its weakest direction, and that direction."""
        information = expected_information(
            field,
            pose,
            field_of_view=self.field_of_view,
            range_max=self.range_max,
            range_noise=self.range_noise,
        )
        variances, directions = np.linalg.eigh(
            np.linalg.inv(information + 1e-4 * np.eye(3))[:2, :2]
        )
        x, y = directions[:, 1].tolist()
        return min(math.sqrt(variances[1]), UNFIXED), math.atan2(y, x) % math.pi


@dataclass
class Survey:
    """The deviation in square blocks of a map's cells. It is NaN where a block has no free cell."""

    block: int
    deviations: Floats

    @property
    def known(self) -> Floats:
        """The deviations that are numbers."""
        return self.deviations[np.isfinite(self.deviations)]


@dataclass
class Stretch:
    """A part of a route, in metres from its start and on the map."""

    start: float
    end: float
    start_at: tuple[float, float]
    end_at: tuple[float, float]
    deviation: float
    direction: float
    """The angle of the weak direction on the map, from 0 to pi."""


@dataclass
class Profile:
    """The deviation along a route, facing the way of travel."""

    distances: Floats
    places: NDArray[np.complex128]
    deviations: Floats
    weakest: Stretch
    off_free_space: float
    """The share of the route in walls or unmapped space."""


def survey(sight: Sight, progress: Callable[[float], None] = lambda done: None) -> Survey:
    """Try the free cell nearest to each block's centre, at the worst of a few headings."""
    floor, field = sight.floor, SurfaceField(sight.floor)
    free = floor.cells == 0
    turns = 1 if sight.field_of_view >= math.tau - 1e-6 else _HEADINGS
    side = math.sqrt(np.count_nonzero(free) * math.sqrt(turns) / _SCANS)
    block = math.ceil(max(side, _FINEST / floor.resolution) - 1e-6)
    while np.count_nonzero(used := _any_in_blocks(free, block)) > 2 * _SCANS:
        block *= 2  # Specks of free space, all over the map.
    deviations, todo = np.full(used.shape, np.nan), np.argwhere(used).tolist()
    for done, (row, column) in enumerate(todo):
        cells = np.argwhere(free[row * block :, column * block :][:block, :block]) + 0.5
        down, across = cells[np.abs(cells - block / 2.0).sum(axis=1).argmin()].tolist()
        x, y = (column * block + across) * floor.resolution, (row * block + down) * floor.resolution
        poses = (compose(floor.origin, (x, y, math.tau * n / turns)) for n in range(turns))
        deviations[row, column] = max(sight.deviation(field, pose)[0] for pose in poses)
        progress(done / len(todo))
    return Survey(block, deviations)


def profile(sight: Sight, route: list[complex]) -> Profile:
    """Follow a route. Its weakest stretch is the longest of those that hold its worst places."""
    field = SurfaceField(sight.floor)
    length = float(np.abs(np.diff(route)).sum())
    distances, places = along(route, max(_FINEST, length / _ROUTE_SCANS))
    headings = np.angle(np.gradient(places))
    poses = list(zip(places.real.tolist(), places.imag.tolist(), headings.tolist(), strict=True))
    deviations, directions = np.array([sight.deviation(field, pose) for pose in poses]).T
    x, y, _ = np.array([field.to_grid(pose) for pose in poses]).T
    codes = field.codes(x, y)
    free = (codes >= FREE) & (codes < OCCUPIED)
    if free.mean() < 0.5:
        raise UserError("most of the route is off the map's free space; give metres in its frame")
    # A corner that is cut through a wall says nothing about the laser.
    counted = np.where(free, deviations, 0.0)
    weak = counted >= _WEAK * counted.max()
    weak |= binary_closing(weak, np.ones(5))  # A glimpse of something far away ends no stretch.
    runs = [list(run) for is_weak, run in groupby(range(len(weak)), weak.__getitem__) if is_weak]
    run = max(runs, key=lambda run: (counted[run].max(), len(run)))
    first, last, worst = run[0], run[-1], run[int(counted[run].argmax())]
    weakest = Stretch(
        float(distances[first]),
        float(distances[last]),
        poses[first][:2],
        poses[last][:2],
        float(deviations[worst]),
        float(directions[worst]),
    )
    return Profile(distances, places, deviations, weakest, float(1.0 - free.mean()))


def _any_in_blocks(cells: NDArray[np.bool_], block: int) -> NDArray[np.bool_]:
    for axis in (0, 1):
        cells = np.logical_or.reduceat(cells, np.arange(0, cells.shape[axis], block), axis=axis)
    return cells
