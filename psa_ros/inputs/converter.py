"""What turns one channel's messages into observations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from psa_ros.inputs.frames import Frames, Vector, frame_name
from psa_ros.inputs.geodesy import LocalPlane
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.measurement import Stamped

TRANSFORM_WAIT = 2.0
"""Seconds for which /tf_static may lag behind a sensor before its absence is noted."""


class Sink(Protocol):
    """The engine, as the inputs see it."""

    def add(self, channel: str, observation: Stamped, received: float, /) -> None: ...
    def note(self, channel: str, key: str, text: str, /) -> None: ...
    def inform(self, channel: str, context: object, /) -> None: ...
    def expect_reset(self, received: float, /) -> None: ...


@dataclass(frozen=True, eq=False)
class Subscription:
    """A topic to listen to. Several may name the same topic."""

    topic: str
    type: str
    handle: Callable[[Any, float], None] = field(repr=False)
    """Takes a message and the time at which it was received."""
    latched: bool = False
    reliable: bool = False
    channel: str | None = None
    """The channel whose own topic this is."""
    optional: bool = False
    """Whether all can be well when nobody publishes it."""


@dataclass(frozen=True)
class Shared:
    """What all converters of one robot have in common."""

    config: Config
    engine: Sink
    frames: Frames = field(default_factory=Frames)
    plane: LocalPlane = field(default_factory=LocalPlane)


@dataclass(frozen=True, slots=True)
class Mount:
    """A sensor's frame on the base."""

    rows: tuple[Vector, Vector, Vector] = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
    """The base's x, y and z axes in the sensor's frame."""
    offset: Vector = (0.0, 0.0, 0.0)


AT_BASE = Mount()


class Converter:
    """Converts the messages of one channel. Subclasses give ``convert``."""

    def __init__(self, name: str, shared: Shared) -> None:
        self.name = name
        self.shared = shared
        self.config = shared.config
        self.channel = shared.config.channels[name]
        self.frames = shared.frames
        self._noted: set[str] = set()
        self._mounted: tuple[str, int] | None = None
        self._mount: Mount | None = None
        self._unmounted_since: float | None = None

    def convert(self, message: Any, stamp: float) -> Stamped | None:
        """An observation, an Unusable, or None while it takes a further message to tell."""
        raise NotImplementedError

    def subscriptions(self) -> Sequence[Subscription]:
        """What it needs besides the channel's own topic and /tf_static."""
        return ()

    def stamp(self, message: Any, received: float) -> float:
        """The message's stamp, or the time of its arrival if it has none."""
        header = getattr(message, "header", None)
        if header is None:
            return received
        stamp: float = header.stamp.sec + 1e-9 * header.stamp.nanosec
        if not stamp and received > 1.0:  # A simulation's clock does start at zero.
            self.note("stamp", "leaves its stamps at zero, so the time of arrival is used")
        return stamp or received

    def note(self, key: str, text: str) -> None:
        """Report a finding about the set-up, once for each key."""
        if key not in self._noted:
            self._noted.add(key)
            self.shared.engine.note(self.name, key, text)

    def withdraw(self, key: str) -> None:
        """Take back a finding that no longer holds."""
        if key in self._noted:
            self._noted.remove(key)
            self.shared.engine.note(self.name, key, "")

    def inform(self, context: object) -> None:
        """Hand the channel's assessor what is no observation, such as a map."""
        self.shared.engine.inform(self.name, context)

    def mount(
        self, frame: str, stamp: float, instead: str = "it is taken to sit at the base"
    ) -> Mount | None:
        """Where ``frame`` is on the base. If that stays unknown, note what is done ``instead``."""
        if (frame, self.frames.version) != self._mounted:
            self._mounted = frame, self.frames.version
            self._mount = self._find_mount(frame_name(frame))
            if self._mount:
                self._unmounted_since = None
                self.withdraw("transform")
        if self._mount is None and instead and "transform" not in self._noted:
            if self._unmounted_since is None:
                self._unmounted_since = stamp
            elif abs(stamp - self._unmounted_since) > TRANSFORM_WAIT:
                link = f"{self.config.base_frame} to {frame_name(frame) or 'its unnamed frame'}"
                self.note("transform", f"has no static transform from {link}, so {instead}")
        return self._mount

    def _find_mount(self, frame: str) -> Mount | None:
        base = frame_name(self.config.base_frame)
        if frame == base:
            return AT_BASE
        matrix = self.frames.lookup(base, frame)
        if matrix is None:
            # By REP 120 these two differ only in height and tilt.
            return AT_BASE if {frame, base} == {"base_link", "base_footprint"} else None
        x, y, z = matrix[:3].tolist()
        rows = (x[0], x[1], x[2]), (y[0], y[1], y[2]), (z[0], z[1], z[2])
        return Mount(rows, (x[3], y[3], z[3]))
