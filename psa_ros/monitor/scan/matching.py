"""The pose that puts a view's returns nearest to mapped surfaces, by trying a lattice of poses.

Poses are in cells. A lattice needs no gradient and has no local minima, and all its shifts
share one rotation of the points (Olson's correlative scan matching).
"""

from dataclasses import dataclass

import numpy as np

from psa_ros.monitor.scan.beams import View
from psa_ros.monitor.scan.grid import Floats, SurfaceField
from psa_ros.monitor.scan.planar import Planar, wrap

_STAY = 0.015
"""The share of the returns that a lattice's edge must gain over its centre. Along a corridor
nothing is gained, and the pose stays where it was."""


@dataclass(slots=True)
class Region:
    """The poses within a distance and an angle of one."""

    centre: Planar
    radius: float
    angle: float

    def __contains__(self, pose: Planar) -> bool:
        x, y, yaw = self.centre
        near = (pose[0] - x) ** 2 + (pose[1] - y) ** 2 <= self.radius**2
        return near and abs(wrap(pose[2] - yaw)) <= self.angle


class Lattice:
    """Offsets from a pose, and how near to a surface a return must come at that spacing."""

    def __init__(
        self, field: SurfaceField, step: float, steps: int, turn: float, turns: int, stride: int
    ) -> None:
        """``steps`` of ``step`` cells and ``turns`` of ``turn`` radians, to each side."""
        self._field, self._stride = field, stride
        self._shifts = step * np.arange(-steps, steps + 1.0)
        self._turns = turn * np.arange(-turns, turns + 1.0)
        width = max(1.6, 1.1 * step)
        self._reward = np.rint(255 * np.exp(-0.5 * (field.distance / width) ** 2)).astype(np.uint8)
        across, around = (self._shifts / (step * steps)) ** 2, (self._turns / (turn * turns)) ** 2
        self._prior = 255 * _STAY * (around[:, None, None] + across[:, None] + across)

    def best(self, view: View, pose: Planar, within: Region | None = None) -> tuple[Planar, float]:
        """The best pose of the lattice about ``pose``, and its fit from 0 to 1."""
        field, points = self._field, view.points[:: self._stride]
        x, y, yaw = pose[0] + self._shifts, pose[1] + self._shifts, pose[2] + self._turns
        turned = (points[:, None] * np.exp(1j * yaw))[:, :, None]
        index = field.rows(turned.imag + y)[..., None] + field.columns(turned.real + x)[:, :, None]
        total = self._reward.take(field.take(index)).sum(axis=0, dtype=np.uint16)
        fit: Floats = total / len(points) - self._prior
        if within:
            cx, cy, heading = within.centre
            fit[:, (y[:, None] - cy) ** 2 + (x - cx) ** 2 > within.radius**2] = -np.inf
            fit[np.abs(self._turns + wrap(pose[2] - heading)) > within.angle] = -np.inf
        turn, place = divmod(int(fit.argmax()), len(x) ** 2)
        row, column = divmod(place, len(x))
        return (float(x[column]), float(y[row]), float(yaw[turn])), fit[turn, row, column] / 255
