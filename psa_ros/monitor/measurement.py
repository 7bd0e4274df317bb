"""What the engine takes in. Units are SI and frames follow REP 103."""

from dataclasses import dataclass, field
from typing import Protocol


class Stamped(Protocol):
    """Anything that a channel delivers."""

    stamp: float


@dataclass(slots=True)
class Measurement:
    """One message of one channel, reduced to named finite numbers.

    Axes:
        x, y, z, yaw: where the sensor is, and the base's heading, in ``frame``.
        vx, vy, vz, yaw_rate: the base's velocity in its own frame.
        ax: the base's forward specific force, with gravity left in.
        range: the distance from the sensor to ``beacon``.
        value: a numeric field.

    An axis that the message does not give is left out of ``values``. One whose variance is
    unknown is left out of ``variances``.
    """

    stamp: float
    values: dict[str, float]
    variances: dict[str, float] = field(default_factory=dict)
    frame: str = ""
    lever: tuple[float, float] = (0.0, 0.0)
    """Where the sensor sits on the base, forward and left."""
    beacon: tuple[float, float, float] | None = None
    """The beacon's x and y in ``frame``, and its height above the sensor."""


@dataclass(slots=True)
class Unusable:
    """A message that carries no measurement."""

    stamp: float
    reason: str
    garbage: bool = True
    """False where the sensor honestly says that it has nothing, as a receiver with no fix."""
