"""What the engine says each cycle. The node, the files and the reactions only read it."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class State(IntEnum):
    """The verdict on a channel or the robot, with the values of the messages' constants."""

    UNKNOWN = 0
    OK = 1
    DEGRADED = 2
    FAILED = 3


class Cause(IntEnum):
    """Why a state is not OK, with the values of the messages' constants."""

    NONE = 0
    JUMP = 1
    BIAS = 2
    DRIFT = 3
    NOISE = 4
    FROZEN = 5
    SILENT = 6
    INVALID = 7
    CLOCK = 8
    LOW_PROFICIENCY = 9
    LOST = 10
    OVERCONFIDENT = 11
    UNCHECKED = 12
    OVERLOAD = 13


@dataclass(slots=True)
class Scores:
    """The two scores of a channel's newest observation. Every number is finite."""

    axes: tuple[str, ...]
    innovation: tuple[float, ...]
    spread: tuple[float, ...]
    bound: tuple[float, ...]
    detectable_bias: tuple[float, ...]
    information: tuple[float, ...]
    """J, row-major."""
    proficiency: float
    efficiency: float
    kl_divergence: float
    p_value: float
    alarm_ratio: float


@dataclass(slots=True)
class FaultSize:
    """A fault's size on one axis, in that axis's unit, with a 95% interval."""

    axis: str
    size: float
    low: float
    high: float


@dataclass(slots=True)
class Pose:
    """A planar pose. ``frame`` is empty where no TF frame stands for it, as with GNSS."""

    frame: str
    x: float
    y: float
    yaw: float


@dataclass(slots=True)
class Beams:
    """A scan's end points in ``frame``, shape (n, 2), and how each fits the map."""

    frame: str
    points: NDArray[np.float64]
    fit: NDArray[np.int8]
    """1 on a mapped surface, 0 no evidence (clutter or unmapped), -1 through a mapped wall."""


@dataclass(slots=True)
class ChannelReport:
    """The verdict on one channel."""

    name: str
    topic: str
    state: State = State.UNKNOWN
    cause: Cause = Cause.NONE
    detail: str = ""
    scores: Scores | None = None
    """None while there is nothing current to score."""
    scored: bool = False
    """Whether ``scores`` is new in this cycle."""
    age: float = -1.0
    """Seconds since the last usable observation, or -1 before the first."""
    learning: bool = False
    probation: bool = False
    unchecked: tuple[str, ...] = ()
    fault: FaultSize | None = None
    received: int = 0
    late: int = 0
    invalid: int = 0
    dropped: int = 0
    notes: tuple[str, ...] = ()
    """What is wrong with the set-up: covariances, frames, stamps, publishers."""
    beams: Beams | None = None


@dataclass(slots=True)
class Report:
    """The verdict on the robot and on each channel."""

    stamp: float
    state: State
    cause: Cause
    message: str
    channels: tuple[ChannelReport, ...]
    suspects: tuple[str, ...] = ()
    ambiguous: bool = False
    learning: bool = False
    pose: Pose | None = None
    pose_error: float = 0.0
    """How wrong the position may be now, in metres."""
    moving: bool = False
    needs_motion: bool = False
    """A fault stands that only driving can confirm or clear, such as wheel slip."""
