"""Once stopped, reseeds AMCL where odometry puts the robot, and then perhaps everywhere."""

import math
from collections import deque

from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.reactions.commands import RESEED, SCATTER, UPDATE, Call, Commands, Seed
from psa_ros.monitor.reactions.latch import DELIVERY, NEW_EPISODE
from psa_ros.monitor.reactions.reaction import Moment, Reaction
from psa_ros.monitor.report import Pose, State
from psa_ros.monitor.scan.planar import Planar, between, compose

_SPACING, _KEPT = 0.5, 120
_LAG = 3.0
"""Seconds by which a verdict may trail its fault. Each further attempt goes back twice as far."""
_REST, _STILL = 1.0, 0.02
"""Stopped is so many seconds within so many metres and radians."""
_POSITION, _HEADING, _DRIFT = 0.25, 0.15, 0.1
"""A seed's deviations: metres, radians, and the share of the way from the trusted pose."""
_UPDATE_PERIOD = 0.5


class Relocalize(Reaction):
    """A capped number of attempts. Whether one has worked is for the verdict to say.

    The engine is not told to expect the new pose: a guess of ours earns no benefit of the doubt.
    """

    def __init__(self, name: str, config: Config) -> None:
        super().__init__(name, config)
        self._reseed, self._scatter, self._update = (
            service.under(self.config.localizer_namespace) for service in (RESEED, SCATTER, UPDATE)
        )
        used = {self._reseed: self.config.attempts, self._scatter: self.config.global_attempts}
        self.services = (*(service for service, count in used.items() if count), self._update)
        self._tolerance = config.tolerance.position
        self._trusted: deque[tuple[float, Pose, Planar]] = deque(maxlen=_KEPT)
        self._last_pose: Pose | None = None
        self._parked: Planar | None = None
        self._call: Call | None = None
        self._rested = self._left = self._update_in = 0.0
        self._local = self._global = 0

    def release(self) -> None:
        super().release()
        self._local = self._global = 0

    def interrupt(self) -> None:
        super().interrupt()
        self._trusted.clear()
        self._call, self._rested = None, 0.0

    def describe(self) -> str:
        if not self.in_force:
            return super().describe()
        spent = "" if self._call or self._left or self._next_attempt() else "; none is left"
        return f"{super().describe()}; attempts: {self._local} local, {self._global} global{spent}"

    def _act(self, moment: Moment, commands: Commands, *, changed: bool) -> None:
        latch = self.latch
        self._follow(moment)
        self._left = max(self._left - moment.elapsed, 0.0)
        self._update_in -= moment.elapsed
        if not latch.held and latch.driven >= NEW_EPISODE:
            self._local = self._global = 0
        if self._call and self._call.sent and self._call.service is not self._update:
            self._count(self._call)
        if not (self.in_force and latch.bad and self._rested >= _REST) or latch.cause in DELIVERY:
            self._call = None
        elif self._left:
            # A parked AMCL reads no scan unless it is asked to.
            if self._update_in <= 0.0 and (self._call is None or self._call.answered):
                self._call, self._update_in = Call(self._update), _UPDATE_PERIOD
        elif self._call is None or self._call.service is self._update:
            self._call = self._next_attempt()
        if self._call and not self._call.answered:
            commands.calls.append(self._call)

    def _count(self, call: Call) -> None:
        """A request that went out is an attempt even if unanswered, or the cap would be none."""
        if call.service is self._reseed:
            self._local += 1
        else:
            self._global += 1
        self._call, self._left = None, self.config.attempt_time
        self._update_in = _UPDATE_PERIOD

    def _follow(self, moment: Moment) -> None:
        """Note how long the robot has stood, and where it was while it could be trusted."""
        report, odometry, pose = moment.report, moment.odometry, moment.report.pose
        crept = odometry and (
            self._parked is None or max(map(abs, between(self._parked, odometry))) > _STILL
        )
        self._rested += moment.elapsed
        if report.moving or crept:
            self._parked, self._rested = odometry, 0.0
        fresh, self._last_pose = pose is not self._last_pose, pose
        sound = report.state in (State.OK, State.DEGRADED) and not self.latch.held
        if not (fresh and sound and pose and pose.frame and odometry) or self.latch.unsure:
            return
        due = not self._trusted or report.stamp - self._trusted[-1][0] >= _SPACING
        if due and report.pose_error < self._tolerance / 2.0:
            self._trusted.append((report.stamp, pose, odometry))

    def _next_attempt(self) -> Call | None:
        if self._local < self.config.attempts and self._trusted and self._parked:
            before = self._trusted[-1][0] - _LAG * 2.0**self._local
            earlier = (entry for entry in reversed(self._trusted) if entry[0] <= before)
            _, pose, odometry = next(earlier, self._trusted[0])
            way = between(odometry, self._parked)
            place = Pose(pose.frame, *compose((pose.x, pose.y, pose.yaw), way))
            width = 1 + self._local
            position = width * _POSITION + _DRIFT * math.hypot(*way[:2])
            return Call(self._reseed, Seed(place, position, width * _HEADING))
        return Call(self._scatter) if self._global < self.config.global_attempts else None
