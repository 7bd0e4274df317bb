"""The parameters under ``channels.<name>.scan``."""

from dataclasses import dataclass

from psa_ros.monitor.config.setting import setting


@dataclass(frozen=True)
class ScanConfig:
    """Where a laser's map and the localizer's belief come from."""

    map_topic: str = setting("map", doc="The nav_msgs/OccupancyGrid to predict scans from.")
    map_file: str = setting(
        "", doc="A map_server YAML file to use instead of `map_topic`.", read_only=True
    )
    map_frame: str = setting("map", doc="The frame of `map_file`. A topic names its own.")
    odom_frame: str = setting("odom", doc="The TF frame that carries a pose forward.")
    localizer: str = setting(
        "", doc="The localizer's channel; by default, the only estimator that gives a bare pose."
    )
    cloud_topic: str = setting("", doc="The localizer's particle cloud, if it is to be used.")
    cloud_type: str = setting(
        "nav2_msgs/msg/ParticleCloud",
        doc="The cloud's message type.",
        choices=("nav2_msgs/msg/ParticleCloud", "geometry_msgs/msg/PoseArray"),
    )
    range_noise: float = setting(
        0.05,
        doc="How far a return scatters about a mapped surface, in metres; a map cell at least.",
        low=0.005,
        high=1.0,
    )
