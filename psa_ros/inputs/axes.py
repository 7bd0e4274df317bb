"""Numbers and declared variances to a Measurement, by what drivers mean by them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from psa_ros.inputs.converter import Converter, Shared
from psa_ros.inputs.frames import Vector
from psa_ros.monitor.measurement import Measurement, Unusable

Reading = tuple[str, float, float]
"""An axis, its value and its declared variance."""
Shares = tuple[tuple[int, float], ...]

UNKNOWN = -1.0
NO_COVARIANCE = (0.0,) * 36
POSE_AXES = ("x", "y", "z", "yaw")
VELOCITY_AXES = ("vx", "vy", "vz", "yaw_rate")

LIMITS = {
    **dict.fromkeys(("x", "y", "z", "range"), (1e8, 9999.0)),
    **dict.fromkeys(("vx", "vy", "vz"), (1e3, 999.0)),
    "yaw": (4.0, 999.0),
    "yaw_rate": (200.0, 999.0),
    "ax": (5e3, 999.0),
}
"""For each axis, the size that no robot reaches and the variance that says "ignore this"."""


def floats(array: Any) -> Sequence[float]:
    """A message's array as plain floats, which are several times quicker to index."""
    values: Sequence[float] = array.tolist() if hasattr(array, "tolist") else array
    return values


@lru_cache(maxsize=256)
def shares(axis: Vector, diagonal: tuple[int, int, int]) -> Shares:
    """Which entries of a covariance's ``diagonal`` count along a unit vector, and how much.

    Axes nearly across it may hold any placeholder.
    """
    return tuple((at, w * w) for at, w in zip(diagonal, axis, strict=True) if abs(w) > 0.05)


def along(covariance: Any, weights: Shares) -> float:
    """The variance along the unit vector that has these shares."""
    total = 0.0
    for index, weight in weights:
        variance = float(covariance[index])
        if variance < 0.0:
            return variance
        total += weight * variance
    return total


class AxesConverter(Converter):
    """A converter whose messages hold some of the named axes."""

    offered: tuple[str, ...] = ()
    """The axes that a configuration may ask of this type."""

    def __init__(self, name: str, shared: Shared) -> None:
        super().__init__(name, shared)
        self.axes = frozenset(self.channel.axes or self.default_axes())
        self.limits = LIMITS

    def default_axes(self) -> Iterable[str]:
        """The axes to use where the configuration names none."""
        return self.offered

    def measure(
        self,
        stamp: float,
        readings: Iterable[Reading],
        frame: str = "",
        lever: tuple[float, float] = (0.0, 0.0),
    ) -> Measurement | Unusable:
        """Keep the wanted axes first, so that nonsense on an unused one does no harm."""
        values, variances = {}, {}
        for axis, value, variance in readings:
            if axis not in self.axes:
                continue
            largest, ignored = self.limits[axis]
            if variance >= ignored:
                continue
            if not -largest < value < largest:
                return Unusable(stamp, f"gives {axis} = {value:.3g}")
            values[axis] = value
            if variance > 0.0:
                variances[axis] = variance
            elif variance != 0.0 and variance != UNKNOWN:
                return Unusable(stamp, f"gives a variance of {variance:.3g} for {axis}")
            elif "covariance" not in self._noted:
                self.note("covariance", f"declares no variance for {axis}, so its noise is learned")
        if not values:
            return Unusable(stamp, "marks all of its axes as unmeasured", garbage=False)
        return Measurement(stamp, values, variances, frame, lever)
