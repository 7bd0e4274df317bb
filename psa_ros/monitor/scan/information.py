"""How well a scan fixes a pose: the Fisher information of the beam model."""

import math

import numpy as np
from numpy.typing import NDArray

from psa_ros.monitor.scan.beams import BEAMS, LONGEST, Fit, View, cast, classify
from psa_ros.monitor.scan.grid import NEARNESS, Floats, SurfaceField
from psa_ros.monitor.scan.observation import Scan
from psa_ros.monitor.scan.planar import Planar

_FACING = 0.6
"""A surface fixes a direction if its normal is within this cosine of it. Rough walls tilt the
normals by less, and would otherwise seem to fix a corridor's length."""
_FEWEST_FACING = 3
_PATCH = np.arange(-4.0, 5.0)
_OFFSETS = (_PATCH + 1j * _PATCH[:, None]).ravel()
_MOMENTS = np.stack([np.ones(len(_OFFSETS)), _OFFSETS, _OFFSETS**2], axis=1)
_MOMENTS[np.abs(_OFFSETS) > 4.5] = 0.0


def pose_information(field: SurfaceField, fit: Fit) -> Floats:
    """J about x, y and yaw in the map's frame, shape (3, 3).

    Each hit measures the distance along its surface's normal; other returns measure nothing.
    A direction that no surface faces has no information, so J may be singular.
    """
    x, y, yaw = fit.pose
    arms = fit.view.points[fit.classes > 0] * complex(math.cos(yaw), math.sin(yaw))
    tilt = field.to_map((0.0, 0.0, 0.0))[2]
    to_map = complex(math.cos(tilt), math.sin(tilt))
    normals = _normals(field, complex(x, y) + arms) * to_map
    arms *= to_map * field.resolution
    weakest = 1j * np.exp(0.5j * np.angle((normals**2).sum()))
    along = (normals / weakest).real
    if np.count_nonzero(np.abs(along) > _FACING) < _FEWEST_FACING:
        normals -= along * weakest
    gradients = np.array([normals.real, normals.imag, (arms.conj() * normals).imag])
    information: Floats = gradients @ gradients.T / (fit.view.noise * field.resolution) ** 2
    return information


def expected_information(
    field: SurfaceField,
    pose: Planar,
    *,
    field_of_view: float = math.tau,
    range_max: float = 12.0,
    range_noise: float = 0.05,
) -> Floats:
    """``pose_information`` of the scan that a laser at a pose on the map should see."""
    bearings = field_of_view * ((np.arange(2 * BEAMS) + 0.5) / (2 * BEAMS) - 0.5)
    ranges = expected_ranges(field, pose, bearings, min(range_max, LONGEST))
    if np.isinf(ranges).all():
        return np.zeros((3, 3))
    view = View(Scan(0.0, 0.0, ranges, bearings), field.resolution, range_noise)
    return pose_information(field, classify(field, view, field.to_grid(pose)))


def expected_ranges(field: SurfaceField, pose: Planar, bearings: Floats, longest: float) -> Floats:
    """The metres to the first obstacle along each bearing from a pose, or infinity."""
    x, y, yaw = field.to_grid(pose)
    cells = longest / field.resolution
    field.prepare(x, y, cells + field.reach)
    return cast(field, complex(x, y), np.exp(1j * (yaw + bearings)), cells) * field.resolution


def _normals(field: SurfaceField, ends: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """The minor axis of the surface cells about each point."""
    patch = _PATCH * max(1.0, 0.06 / field.resolution)
    rows, columns = (
        field.rows(ends.imag[:, None] + patch),
        field.columns(ends.real[:, None] + patch),
    )
    codes = field.take(rows[:, :, None] + columns[:, None]).reshape(len(ends), len(_OFFSETS))
    nearness = (codes & NEARNESS) * (1.0 / NEARNESS)
    count, first, second = (nearness**8 @ _MOMENTS).T
    normals: NDArray[np.complex128] = 1j * np.exp(0.5j * np.angle(second * count - first**2))
    return normals
