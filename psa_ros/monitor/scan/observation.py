"""What the scan check takes in, besides the map."""

from dataclasses import dataclass

from psa_ros.monitor.scan.grid import Floats
from psa_ros.monitor.scan.planar import Planar


@dataclass(slots=True)
class Scan:
    """One sweep of a laser, seen from above."""

    stamp: float
    taken: float
    """The stamp as sent, on TF's clock. The engine may move ``stamp`` onto its own."""
    ranges: Floats
    """In metres. Infinite where nothing returned, and NaN where the beam is invalid."""
    bearings: Floats
    """Each beam's direction in the base's frame."""
    origin: tuple[float, float] = (0.0, 0.0)
    """Where the laser sits on the base, forward and left."""
    duration: float = 0.0
    """Seconds from the first beam to the last."""


@dataclass(slots=True)
class Placement:
    """A transform from TF: where the base or the odom frame is, in the odom or the map frame."""

    stamp: float
    pose: Planar
    of_base: bool
    on_map: bool


@dataclass(slots=True)
class Cloud:
    """A localizer's particles."""

    stamp: float
    frame: str
    poses: Floats
    """x, y and yaw, shape (n, 3)."""
    weights: Floats
    """They sum to 1."""
