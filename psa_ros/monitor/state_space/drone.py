"""Constant velocity in 3-D, for sensors whose frames are aligned in no known way.

Positions in one frame share a filter, and so do velocities in the body's frame. Without the
attitude, speed is all that can be compared between filters: a wrong direction goes unseen.
"""

import math
from collections.abc import Sequence, Set
from itertools import combinations

from psa_ros.filters.models import ConstantVelocity, RandomWalk
from psa_ros.monitor.assessor import Finding
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.measurement import Measurement
from psa_ros.monitor.report import Cause, FaultSize, Pose
from psa_ros.monitor.state_space.panel import Panel, Seat
from psa_ros.monitor.state_space.tracks import FilterTrack
from psa_ros.monitor.state_space.witness import Witness

_TURNING = 1.0
"""The change of yaw in a second, in rad. That of its rate is twice as many rad/s."""
_SMOOTHING = 2.0
"""Seconds over which speeds are compared, as each filter lags by its own amount."""
_MAX_FRAMES = 16
_LEAST_SPEED = 0.2


class Drone(Panel):
    """Scores positions and velocities with no assumption about wheels or level ground."""

    def __init__(self, config: Config, channels: Sequence[str], alarms_per_second: float) -> None:
        super().__init__(config, channels, alarms_per_second, {})
        self._tracks: dict[tuple[str, str | None], FilterTrack] = {}
        self._differences: dict[tuple[str, str], tuple[float, float]] = {}
        self._now = -math.inf

    def seat(self, channel: str, measurement: Measurement) -> Seat | None:
        placed = not measurement.values.keys().isdisjoint(("x", "y", "z"))
        # An estimator has a track of its own, so that it cannot drag the sensors'.
        owner = channel if self.config.channels[channel].role == "estimator" else ""
        key = owner, measurement.frame if placed else None
        if key not in self._tracks:
            if len(self._tracks) >= _MAX_FRAMES + len(self.evidence):
                return None
            rate = self.config.filter.acceleration
            densities = {**dict.fromkeys(("vx", "vy", "vz"), rate**2), "yaw_rate": 4 * _TURNING**2}
            model = ConstantVelocity(rate, _TURNING) if placed else RandomWalk(densities)
            self._tracks[key] = FilterTrack(model, self.config.filter)
        return self._tracks[key], self._tracks[key].model.observes(channel)

    def may_update(self, channel: str) -> bool:
        return True

    def assess(self, now: float, excluded: Set[str]) -> None:
        super().assess(now, excluded)
        step, self._now = min(now - self._now, 0.5), now
        speeds = {
            channel: speed
            for channel, witness in self.witnesses.items()
            if channel not in excluded
            and witness.finding is None
            and (speed := _speed(witness, now))
        }
        self._compare(speeds, step)
        self.moving = any(speed > _LEAST_SPEED + 2.0 * sd for speed, sd in speeds.values())
        placed = [w for w in self.witnesses.values() if "x" in w.axes and w.accepted > -math.inf]
        if placed:
            newest = max(placed, key=lambda w: (self.is_sensor(w.channel), w.accepted))
            # Velocities cannot carry a position here, as their direction is unknown.
            outage = max(0.0, now - newest.accepted - max(1.0, 2.0 * newest.gap))
            fastest = max([_LEAST_SPEED, *(speed for speed, _ in speeds.values())])
            self.pose_error = outage * fastest
            for (_, frame), track in self._tracks.items():
                if track is newest.track:
                    x, y, _, yaw = track.filter.mean[:4].tolist()
                    self.pose = Pose(frame or "", x, y, math.remainder(yaw, math.tau))

    def _compare(self, speeds: dict[str, tuple[float, float]], step: float) -> None:
        """Find channels whose speed no other track confirms."""
        tolerance, previous = self.config.tolerance.position, self._differences
        self._differences = {}
        confirmed: set[str] = set()
        disputes: dict[str, list[tuple[str, float, float]]] = {}
        for one, other in combinations(speeds, 2):
            if self.witnesses[one].track is self.witnesses[other].track:
                continue
            deviation = math.hypot(speeds[one][1], speeds[other][1])
            difference, margin = previous.get((one, other), (0.0, deviation))
            difference += (speeds[one][0] - speeds[other][0] - difference) * step / _SMOOTHING
            margin += (deviation - margin) * step / _SMOOTHING
            self._differences[one, other] = difference, margin
            for channel, rival, excess in ((one, other, difference), (other, one, -difference)):
                if self.is_sensor(rival):
                    self.evidence[channel].checked = True
                    if abs(excess) < 0.5 * tolerance + margin:
                        confirmed.add(channel)
                    else:
                        disputes.setdefault(channel, []).append((rival, excess, margin))
        for channel in disputes.keys() - confirmed:
            rival, excess, margin = disputes[channel][0]
            severe = abs(excess) > tolerance + margin
            ambiguous = self.is_sensor(channel) and rival not in confirmed
            self.evidence[channel].finding = Finding(
                Cause.BIAS,
                f"differs in speed from {rival} by {excess:.1f} m/s",
                severe=severe,
                ambiguous=ambiguous,
                pose_lost=severe and ambiguous,
                size=FaultSize("speed", excess, excess - margin, excess + margin),
            )

    def restart(self) -> None:
        super().restart()
        self._differences = {}
        self._now, self.pose, self.pose_error, self.moving = -math.inf, None, 0.0, False


def _speed(witness: Witness, now: float) -> tuple[float, float] | None:
    """Return the speed on a channel's track and its deviation, if it sees all three axes."""
    track, axes = witness.track, witness.axes[:3]
    if not isinstance(track, FilterTrack) or axes not in (("x", "y", "z"), ("vx", "vy", "vz")):
        return None
    if now - witness.accepted > max(1.0, 2.0 * witness.gap):
        return None
    velocity = slice(4, 7) if axes[0] == "x" else slice(0, 3)
    deviation = math.sqrt(abs(sum(track.filter.covariance.diagonal()[velocity].tolist())) / 3.0)
    return math.hypot(*track.filter.mean[velocity].tolist()), deviation
