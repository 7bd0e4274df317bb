"""The whole configuration. A nested dataclass is a block, and a mapping holds named blocks."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from psa_ros.monitor.config.channel import ChannelConfig
from psa_ros.monitor.config.filter import FilterConfig
from psa_ros.monitor.config.reactions import ReactionConfig
from psa_ros.monitor.config.setting import setting

MAX_CHANNELS = 128


@dataclass(frozen=True)
class Tolerance:
    """An error beyond this is FAILED, and one within half of it is not."""

    position: float = setting(1.0, doc="In metres.", low=0.01, high=1e4)
    heading: float = setting(0.5, doc="In radians.", low=0.005, high=3.2)


@dataclass(frozen=True)
class Config:
    """What one parameter file says."""

    channels: Mapping[str, ChannelConfig] = field(default_factory=dict)
    reactions: Mapping[str, ReactionConfig] = field(default_factory=dict)
    filter: FilterConfig = field(default_factory=FilterConfig)
    tolerance: Tolerance = field(default_factory=Tolerance)
    autostart: bool = setting(True, doc="Configure and activate without a lifecycle manager.")
    rate: float = setting(20.0, doc="Cycles a second.", low=1.0, high=200.0)
    base_frame: str = setting("base_link", doc="The robot's frame.")
    false_alarms_per_hour: float = setting(
        0.1, doc="For the whole robot, shared among its channels.", low=1e-6, high=3600.0
    )
    reorder_window: float = setting(
        0.2, doc="Seconds by which a message may be overtaken and still count.", low=0.0, high=10.0
    )
    learning_time: float = setting(
        30.0, doc="Seconds of motion from which sensor models are learned.", low=5.0, high=3600.0
    )
    probation: float = setting(
        2.0, doc="Seconds of good data before a channel is trusted again.", low=0.0, high=600.0
    )
    reset_topics: tuple[str, ...] = setting(
        ("initialpose", "set_pose"), doc="Topics on which the pose is set on purpose."
    )
