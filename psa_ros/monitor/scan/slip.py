"""Wheels that turn while the scans stand still."""

import math

from psa_ros.monitor.assessor import Finding
from psa_ros.monitor.report import Cause
from psa_ros.monitor.scan.planar import Planar, between

_WINDOW = 30.0
"""Seconds over which the odometry's own drift stays far below the limits."""
_STILL = 0.25
"""The share of the limits within which the robot is held fast."""


class SlipTest:
    """Finds a robot that is stuck, even where its localizer keeps the pose right."""

    def __init__(self, position: float, heading: float) -> None:
        # No match resolves less than a few cells, however tight the tolerance.
        self._position, self._heading = max(0.75 * position, 0.5), max(heading, 0.5)
        self._anchor: tuple[float, Planar, Planar] | None = None
        self._finding: Finding | None = None

    def update(self, stamp: float, odometry: Planar, matched: Planar | None) -> Finding | None:
        """``matched`` is where the scan puts the robot, or None if it cannot show a stand-still."""
        if matched and self._anchor:
            then, odometry_then, matched_then = self._anchor
            held = self._size(between(matched_then, matched)) < _STILL
            if held and not self._finding and self._size(between(odometry_then, odometry)) > 1.0:
                detail = "stands still while the odometry moves: wheels slip, or scans are frozen"
                self._finding = Finding(Cause.BIAS, detail, ambiguous=True, needs_motion=True)
            if held and (self._finding or stamp - then < _WINDOW):
                return self._finding
        self._anchor, self._finding = (stamp, odometry, matched) if matched else None, None
        return None

    def _size(self, step: Planar) -> float:
        return max(math.hypot(*step[:2]) / self._position, abs(step[2]) / self._heading)
