"""Wheels that turn while the scans stand still."""

import math
from collections import deque

from psa_ros.monitor.assessor import Finding
from psa_ros.monitor.report import Cause
from psa_ros.monitor.scan.planar import Planar, between

_WINDOW = 10.0
_STILL = 0.25
"""The share of the odometry's motion below which the robot is held fast."""


class SlipTest:
    """Finds a robot that is stuck, even where its localizer keeps the pose right."""

    def __init__(self, position: float, heading: float) -> None:
        # No match resolves less than a few cells, however tight the tolerance.
        self._position, self._heading = max(0.75 * position, 0.5), max(heading, 0.5)
        self._past: deque[tuple[float, Planar, Planar]] = deque()

    def update(self, stamp: float, odometry: Planar, matched: Planar | None) -> Finding | None:
        """``matched`` is where the scan puts the robot, or None if it does not fix the pose."""
        past = self._past
        if matched is None:
            past.clear()
            return None
        if not past or stamp - past[-1][0] > 0.25:
            past.append((stamp, odometry, matched))
        while stamp - past[0][0] > _WINDOW:
            past.popleft()
        for _, odometry_then, matched_then in reversed(past):
            driven, seen = between(odometry_then, odometry), between(matched_then, matched)
            if (
                math.hypot(*seen[:2]) > _STILL * self._position
                or abs(seen[2]) > _STILL * self._heading
            ):
                return None
            distance, angle = math.hypot(*driven[:2]), abs(driven[2])
            if distance > self._position or angle > self._heading:
                motion = "drives" if distance > self._position else "turns"
                detail = (
                    f"stands still while the odometry {motion}: wheels slip or scans are frozen"
                )
                return Finding(Cause.BIAS, detail, ambiguous=True)
        return None
