"""The parameters under ``channels.<name>``."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

from psa_ros.monitor.config.calibration import CalibrationConfig
from psa_ros.monitor.config.scalar import ScalarConfig
from psa_ros.monitor.config.scan import ScanConfig
from psa_ros.monitor.config.setting import setting

AXES = ("x", "y", "z", "yaw", "vx", "vy", "vz", "yaw_rate", "ax")


@dataclass(frozen=True)
class ChannelConfig:
    """One monitored topic."""

    topic: str = setting(doc="The topic. A relative name follows the node's namespace.")
    type: str = setting(doc="Its message type, such as `nav_msgs/msg/Odometry`.")
    role: str = setting(
        "sensor",
        doc="`estimator` for the output of a filter or localizer, which is never a witness.",
        choices=("sensor", "estimator"),
    )
    axes: tuple[str, ...] = setting(
        (), doc="The axes to use; by default, the type's.", choices=AXES
    )
    field: str = setting("", doc="The path of a numeric field to monitor, such as `effort[2]`.")
    beacon: tuple[float, ...] = setting(
        (), doc="A Range's beacon as x, y, z in the world; by default, where its frame is."
    )
    reliability: str = setting(
        "best_effort", doc="The subscription's QoS.", choices=("best_effort", "reliable")
    )
    timeout: float = setting(
        0.0, doc="Seconds until the channel is silent; 0 follows its usual gaps.", low=0.0
    )
    min_proficiency: float = setting(0.0, doc="Below this proficiency it is DEGRADED.", low=0.0)
    calibration: Mapping[str, CalibrationConfig] = dataclasses.field(default_factory=dict)
    scalar: ScalarConfig = dataclasses.field(default_factory=ScalarConfig)
    scan: ScanConfig = dataclasses.field(default_factory=ScanConfig)
