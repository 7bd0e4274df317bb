"""The parameters under ``channels.<name>.scan``."""

from dataclasses import dataclass

from psa_ros.monitor.config.setting import setting


@dataclass(frozen=True)
class ScanConfig:
    """Where a laser's map and the localizer's belief come from."""

    map_topic: str = setting("map", doc="The nav_msgs/OccupancyGrid to predict scans from.")
