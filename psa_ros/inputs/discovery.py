"""A configuration from the topics of a bag or a running robot."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from psa_ros.errors import UserError
from psa_ros.inputs import topics as words
from psa_ros.inputs.beacon import locate_beacon
from psa_ros.inputs.frames import Frames
from psa_ros.inputs.intake import CONVERTERS
from psa_ros.inputs.stacks import Stack
from psa_ros.inputs.topics import Topic
from psa_ros.monitor.config.channel import ChannelConfig
from psa_ros.monitor.config.filter import FilterConfig
from psa_ros.monitor.config.scan import ScanConfig
from psa_ros.monitor.config.schema import MAX_CHANNELS, Config

SAMPLES = 200
"""Messages of a topic that are worth looking at."""
_ORDER = ("Odometry", "Imu", "NavSatFix")


@dataclass(frozen=True)
class Discovery:
    """A configuration, and why each topic that could have been a channel is none."""

    config: Config
    left_out: dict[str, str]


def wanted(topics: Mapping[str, str]) -> list[str]:
    """The topics of which ``discover`` wants samples."""
    return [
        name for name, kind in topics.items() if kind in CONVERTERS or name.endswith("tf_static")
    ]


def discover(topics: Mapping[str, str], samples: Mapping[str, Sequence[Any]]) -> Config:
    """Choose channels, given each topic's type and the first messages of the ``wanted`` ones."""
    return examine(topics, samples, Stack()).config


def examine(
    topics: Mapping[str, str], samples: Mapping[str, Sequence[Any]], stack: Stack
) -> Discovery:
    """``discover`` with its reasons, and with what the user's own parameter files tell."""
    graph = _Graph(topics, samples, stack)
    chosen: list[Topic] = []
    left_out = {}
    for topic in graph.candidates:
        if reason := graph.objection(topic, chosen):
            left_out[topic.name] = reason
        else:
            chosen.append(topic)
    if not chosen:
        held = ", ".join(sorted(set(topics.values()))) or "no topics"
        reasons = "".join(f"; {name} {reason}" for name, reason in left_out.items())
        taken = ", ".join(kind.rpartition("/")[2] for kind in CONVERTERS)
        raise UserError(f"nothing to monitor: found {held}{reasons}. Channels take {taken}.")
    names = graph.name_channels(chosen)
    resets = [t.name for t in graph.topics if t.sets_pose and t.name[1:] not in Config.reset_topics]
    config = Config(
        channels={names[topic.name]: graph.channel(topic, names) for topic in chosen},
        filter=FilterConfig(drive=graph.drive(chosen)),
        base_frame=graph.base_frame,
        reset_topics=(*Config.reset_topics, *resets),
    )
    return Discovery(config, left_out)


class _Graph:
    def __init__(
        self, types: Mapping[str, str], samples: Mapping[str, Sequence[Any]], stack: Stack
    ) -> None:
        self.stack = stack
        self.topics = [
            Topic("/" + name.lstrip("/"), kind, samples.get(name, ()))
            for name, kind in sorted(types.items())
        ]
        self.frames = Frames()
        for topic in self.topics:
            if topic.leaf == "tf_static" and topic.kind == "TFMessage":
                for message in topic.samples:
                    self.frames.add(message)
        grids = [t for t in self.topics if t.kind == "OccupancyGrid"]
        maps = [t.name for t in grids if t.name == stack.map_topic or t.leaf == "map"]
        self.map_topic = min(maps, key=lambda n: (n != stack.map_topic, len(n)), default="")
        self.candidates = sorted((t for t in self.topics if t.type in CONVERTERS), key=self._rank)
        self.base_frame = stack.base_frame or self._find_base()

    def _rank(self, topic: Topic) -> tuple[object, ...]:
        """Of two copies the earlier stays: the one that the user fuses, or the plainer name."""
        order = _ORDER.index(topic.kind) if topic.kind in _ORDER else len(_ORDER)
        unlisted = topic.name not in self.stack.topics
        return self.estimates(topic), order, unlisted, not topic.is_wheels, len(topic.name)

    def _find_base(self) -> str:
        children = [topic.child_frame for topic in self.candidates]
        named = [frame for frame in children if "base" in frame.lower()]
        wheels = [t.child_frame for t in self.candidates if t.is_wheels and t.child_frame]
        roots = {self.frames.root(t.frame) for t in self.candidates if t.frame} - words.WORLD_FRAMES
        usual = [*named, *wheels, "base_link", "base_footprint"]
        return next((frame for frame in usual if self.frames.root(frame) in roots), usual[0])

    def estimates(self, topic: Topic) -> bool:
        """Whether it is the output of a filter or localizer."""
        if topic.kind == "Odometry":
            layered = topic.name.endswith(("/odometry/local", "/odometry/global"))
            return layered or topic.says(words.ESTIMATES) or "local_position" in topic.name
        if not topic.kind.startswith("Pose"):
            return False
        # Beluga, slam_toolbox and Cartographer name theirs plainly, next to their map.
        folder = self.map_topic.rpartition("/")[0]
        plain = topic.name in (f"{folder}/pose", f"{folder}/tracked_pose") and bool(self.map_topic)
        return plain or topic.says(words.ESTIMATES) or "local_position" in topic.name

    def objection(self, topic: Topic, chosen: Sequence[Topic]) -> str:
        """Why it is no channel, as a phrase that follows its name."""
        if topic.name not in self.stack.axes:
            if topic.says(words.TRUTH):
                return "is named like ground truth"
            if topic.sets_pose or topic.says(words.COMMANDS | words.GOALS):
                return "is a command, not a measurement"
        if reason := self._unfit(topic):
            return reason
        for other in chosen:
            if self.estimates(other) == self.estimates(topic) and topic.copies(other):
                return f"is a copy of {other.name}"
        return f"is past the limit of {MAX_CHANNELS} channels" * (len(chosen) >= MAX_CHANNELS)

    def _unfit(self, topic: Topic) -> str:
        if topic.kind == "Range" and not locate_beacon(self.frames, topic.frame, self.base_frame):
            return "is a sonar, or ranges to a beacon that /tf_static does not place"
        if topic.kind == "LaserScan" and not self.map_topic:
            return "has no map to be compared with; a channel can take one as `scan.map_file`"
        if topic.kind == "Imu" and topic.samples and not topic.readings:
            return "reads all zeros"
        if topic.kind.startswith("Twist") and (
            topic.says(words.SATELLITES) or topic.frame in words.WORLD_FRAMES or topic.leaf == "vel"
        ):
            return "is a velocity over the ground, not in the robot's frame"
        if topic.kind in ("NavSatFix", "TwistStamped", "TwistWithCovarianceStamped"):
            return "is derived from an estimator" * topic.says(words.ESTIMATES)
        if topic.kind != "Imu" and topic.says(words.SATELLITES) and not self.estimates(topic):
            for other in self.candidates:
                if other.kind == "NavSatFix" and not self.objection(other, ()):
                    return f"is derived from {other.name}"
        return ""

    def name_channels(self, chosen: Sequence[Topic]) -> dict[str, str]:
        """Each topic's channel name: the first of its short names that no other topic wants."""
        options = {t.name: t.short_names(self.estimates(t)) for t in chosen}
        demand = Counter(name for names in options.values() for name in set(names))
        names: dict[str, str] = {}
        for topic, short in options.items():
            unique = [name for name in short if demand[name] == 1 or name == short[1]]
            numbered = (f"{short[-1]}_{number}" for number in count(2))
            names[topic] = next(n for n in chain(unique, numbered) if n not in names.values())
        return names

    def channel(self, topic: Topic, names: Mapping[str, str]) -> ChannelConfig:
        if self.estimates(topic):
            return ChannelConfig(topic.name, topic.type, role="estimator")
        if topic.kind == "LaserScan":
            return ChannelConfig(topic.name, topic.type, scan=self._scan(names))
        axes = self.stack.axes.get(topic.name, ()) if self._as_listed(topic) else ()
        if not axes and topic.kind == "Odometry" and topic.says(words.SATELLITES):
            axes = ("x", "y")
        if "vx" in axes and self.stack.holonomic:
            axes = (*axes, "vy")
        return ChannelConfig(topic.name, topic.type, axes=axes)

    def _as_listed(self, topic: Topic) -> bool:
        return self.stack.topics.get(topic.name) == topic.type

    def _scan(self, names: Mapping[str, str]) -> ScanConfig:
        settings: dict[str, Any] = {"map_topic": self.map_topic}
        kept = [topic for topic in self.candidates if topic.name in names]
        poses = [t for t in kept if self.estimates(t) and t.kind.startswith("Pose")]
        if poses:
            best = min(poses, key=lambda t: (not t.says({"amcl"}), len(t.name)))
            settings["localizer"] = names[best.name]
        for topic in self.topics:
            if topic.kind in ("ParticleCloud", "PoseArray") and "particle" in topic.leaf:
                settings |= {"cloud_topic": topic.name, "cloud_type": topic.type}
        odom_frames = [self.stack.odom_frame, *(t.frame for t in kept if t.is_wheels)]
        settings["odom_frame"] = next(filter(None, odom_frames), ScanConfig.odom_frame)
        return ScanConfig(**settings)

    def drive(self, chosen: Sequence[Topic]) -> str:
        if self.stack.holonomic or any(t.says({"mecanum", "omni", "swerve"}) for t in chosen):
            return "holonomic"
        for topic in chosen:
            if topic.is_wheels and topic.child_frame == self.base_frame:
                speeds = [message.twist.twist.linear for message in topic.samples]
                if sum(abs(v.y) > max(0.05, 0.5 * abs(v.x)) for v in speeds) >= 10:
                    return "holonomic"
        steering = {"ackermann", "bicycle", "tricycle", "vesc"}
        if any(t.says(steering) or t.type.startswith("ackermann_msgs") for t in self.topics):
            return "ackermann"
        return "skid" if any(t.says({"skid"}) for t in self.topics) else "differential"
