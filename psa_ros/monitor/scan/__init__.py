"""Whether a localizer's pose explains the laser's scans on the map."""

from psa_ros.monitor.scan.assessor import ScanAssessor, localizer_of

__all__ = ["ScanAssessor", "localizer_of"]
