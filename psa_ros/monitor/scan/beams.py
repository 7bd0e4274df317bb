"""The beam model: what a scan's returns say about one pose on the map.

A return's density is a mixture (Thrun, Burgard and Fox's beam model): Gaussian about a mapped
surface, uniform short of it, and uniform behind it. The part that each return falls in is all
that is kept. Clutter makes short returns; only a wrong pose or an old map makes returns from
behind a wall. A return in unmapped space is no evidence.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from psa_ros.monitor.scan.grid import FREE, OCCUPIED, Floats, SurfaceField
from psa_ros.monitor.scan.observation import Scan
from psa_ros.monitor.scan.planar import Planar

BEAMS = 96
FEWEST_RETURNS = 8
LONGEST = 30.0
"""Metres beyond which a return is not used: a map's own distortion shows there."""

# The shares of hits, short returns and returns from behind a wall: at the right pose among a
# crowd on an old map, and at the best pose near a wrong one.
_FOUND = (0.73, 0.255, 0.015)
_LOST = (0.35, 0.35, 0.30)
_HIT, _SHORT, _THROUGH = (math.log(a / b) for a, b in zip(_LOST, _FOUND, strict=True))
THROUGH_COST = (_THROUGH - _HIT) / (_SHORT - _HIT)
"""How many short returns say as much against a pose as one from behind a wall."""
EVEN_ODDS = -_HIT / (_SHORT - _HIT)
"""The ``Fit.against`` at which a view is as likely from a wrong pose as from the right one."""
_MOST_CLUTTER = 0.5

_EVEN_FROM = 4.0
"""Up to this many metres, a beam counts by the length of surface that it stands for."""
_ANGLE_NOISE = 0.005
_OWN_BODY = 0.2
_THICKNESS = 0.3
_SPARSE = 3


class View:
    """Some returns of a scan, in the base's frame and in cells of a map.

    They are spread evenly over the surfaces in sight, not over the angles. A person or a door
    next to the laser takes many beams, but is only a little of what there is to see.
    """

    def __init__(self, scan: Scan, resolution: float, noise: float, turn: float = 0.0) -> None:
        """``turn`` is the angle by which the base turned from the first beam to the last."""
        returns = np.flatnonzero(scan.ranges <= LONGEST)
        lengths = np.minimum(scan.ranges[returns], _EVEN_FROM).cumsum()
        chosen = returns[lengths.searchsorted((np.arange(BEAMS) + 0.5) * (lengths[-1] / BEAMS))]
        bearings = scan.bearings[chosen] + turn * (chosen / len(scan.ranges) - 0.5)
        self.returned = len(returns) / len(scan.ranges)
        """The share of all beams that returned."""
        self.noise = max(noise / resolution, 1.0)
        self.ranges: Floats = scan.ranges[chosen] / resolution
        self.origin = complex(*scan.origin) / resolution
        self.directions: NDArray[np.complex128] = np.exp(1j * bearings)
        self.points: NDArray[np.complex128] = self.origin + self.ranges * self.directions
        self.gate: Floats = 2.0 * self.noise + _ANGLE_NOISE * self.ranges


@dataclass(slots=True)
class Fit:
    """How a view falls on the map from one pose. The four shares sum to 1."""

    pose: Planar
    """In cells."""
    view: View
    classes: NDArray[np.int8]
    """For each return: 1 a hit, -1 from behind a wall, 0 neither."""
    hit: float
    short: float
    through: float
    unmapped: float

    @property
    def against(self) -> float:
        """The log-likelihood ratio of lost to found, scaled: 0 if all hit, 1 if all are short."""
        return self.short + THROUGH_COST * self.through

    @property
    def unexplained(self) -> float:
        """The same, with no benefit of the doubt for returns in unmapped space."""
        return self.against + self.unmapped


def classify(field: SurfaceField, view: View, pose: Planar) -> Fit:
    """Put each return into its part of the beam model."""
    place, heading = complex(pose[0], pose[1]), complex(math.cos(pose[2]), math.sin(pose[2]))
    ends = place + heading * view.points
    codes = field.codes(ends.real, ends.imag)
    hits = field.distance.take(codes) <= view.gate
    classes = hits.astype(np.int8)
    misses = np.flatnonzero(~hits)
    if not len(misses):
        return Fit(pose, view, classes, 1.0, 0.0, 0.0, 0.0)
    ranges, kinds = view.ranges[misses], codes[misses]
    directions = heading * view.directions[misses]
    walls = cast(field, place + heading * view.origin, directions, float(ranges.max()))
    behind = walls < ranges - _THICKNESS / field.resolution
    classes[misses[behind]] = -1
    even = _EVEN_FROM / field.resolution
    through = float((np.minimum(walls[behind], even) / np.minimum(ranges[behind], even)).sum())
    clear = kinds[~behind]
    # Where little returns, as in a hall, one passer-by may be all that the laser sees.
    short = int(np.count_nonzero(clear >= FREE)) * view.returned
    hit, unmapped = BEAMS - len(misses), len(clear) - short
    total = hit + len(clear) + through
    return Fit(pose, view, classes, hit / total, short / total, through / total, unmapped / total)


def hidden_hits(field: SurfaceField, fit: Fit) -> float:
    """The share of returns that end on a surface, but on one that a wall hides from the pose.

    ``classify`` spares the time to find them. Among a map's furniture a search finds many.
    """
    view, (x, y, yaw) = fit.view, fit.pose
    heading = complex(math.cos(yaw), math.sin(yaw))
    ranges = view.ranges[::_SPARSE] - _THICKNESS / field.resolution
    origin, directions = complex(x, y) + heading * view.origin, heading * view.directions[::_SPARSE]
    behind = cast(field, origin, directions, float(ranges.max())) < ranges
    return int(np.count_nonzero(behind & (fit.classes[::_SPARSE] > 0))) / len(ranges)


def cast(
    field: SurfaceField, origin: complex, directions: NDArray[np.complex128], longest: float
) -> Floats:
    """The range in cells to the first obstacle along each direction, or infinity."""
    start = _OWN_BODY / field.resolution
    steps = np.arange(start, max(longest, start + 1.0), 0.9)
    x = origin.real + directions.real[:, None] * steps
    y = origin.imag + directions.imag[:, None] * steps
    blocked = field.codes(x, y) >= OCCUPIED
    return np.where(blocked.any(axis=1), steps[blocked.argmax(axis=1)], np.inf)


def kl_divergence(hit: float, short: float, through: float) -> float:
    """Kulhavý's least distance from these shares to a beam model with tolerable clutter."""
    total = hit + short + through
    if not total:
        return 0.0
    clutter = min(short / total, _MOST_CLUTTER)
    behind = _FOUND[2] / (_FOUND[0] + _FOUND[2])
    model = (1 - clutter) * (1 - behind), clutter, (1 - clutter) * behind
    shares = hit / total, short / total, through / total
    return max(0.0, sum(p * math.log(p / q) for p, q in zip(shares, model, strict=True) if p > 0))
