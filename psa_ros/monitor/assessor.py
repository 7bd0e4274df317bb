"""The contract between the engine and the parts that score channels."""

import math
from collections.abc import Set
from dataclasses import dataclass

from psa_ros.monitor.measurement import Stamped
from psa_ros.monitor.report import Beams, Cause, FaultSize, Pose, Scores


@dataclass(slots=True)
class Finding:
    """A fault that the data shows now."""

    cause: Cause
    detail: str
    """A phrase that follows the channel's name: "jumped 135 m"."""
    severe: bool = False
    """Wrong beyond tolerance, and not only rejected by the fit test."""
    ambiguous: bool = False
    """Another channel could as well be to blame, so this one is DEGRADED at worst."""
    pose_lost: bool = False
    """The robot's pose is wrong beyond tolerance, whatever the other channels say."""
    needs_motion: bool = False
    size: FaultSize | None = None


@dataclass(slots=True)
class Evidence:
    """What is known of one channel. Its assessor keeps it current."""

    scores: Scores | None = None
    """Replaced by a new object whenever an observation is scored."""
    finding: Finding | None = None
    """Stands until fresh data clears it. The engine then adds a time of probation."""
    checked: bool = False
    """Whether anything independent of the channel, such as a second sensor, tests it."""
    unchecked: tuple[str, ...] = ()
    learning: bool = False
    beams: Beams | None = None


class Assessor:
    """Scores some channels. It has no clock: time comes with the data and with each cycle."""

    evidence: dict[str, Evidence]
    pose: Pose | None = None
    pose_error: float = 0.0
    """How wrong the position may be now, in metres."""
    moving: bool = False
    one_order: bool = False
    """Whether observations must be in order across channels too, at the price of some delay."""
    follows_odometry: bool = False
    """Whether it is informed of the wheels' observations, though it does not score them."""

    def observe(self, channel: str, observation: Stamped) -> None:
        """Take one usable observation. Each channel's come in the order of their stamps."""
        raise NotImplementedError

    def assess(self, now: float, excluded: Set[str]) -> None:
        """End a cycle: bring ``evidence`` up to date, trusting no ``excluded`` channel."""

    def inform(self, channel: str, context: object) -> None:
        """Take what is no observation, such as a map or a transform, as soon as it arrives."""

    def untested_since(self, channel: str) -> float:
        """Return the stamp of the oldest observation that is held back; infinite if none is."""
        return math.inf

    def expect_reset(self, now: float) -> None:
        """Learn that someone has set the pose on purpose."""

    def restart(self) -> None:
        """Forget the past after a clock jump or an operator's reset, but keep maps and models."""
        raise NotImplementedError
