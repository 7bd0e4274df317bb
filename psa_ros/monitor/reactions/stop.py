"""The stop, and the one slow drive that may test a fault which shows only in motion."""

from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.reactions.commands import Commands
from psa_ros.monitor.reactions.latch import DELIVERY, NEW_EPISODE
from psa_ros.monitor.reactions.reaction import Moment, Reaction
from psa_ros.monitor.report import Cause, Report

_REST = 3.0
"""Seconds at rest before a probation drive, in which its speed limit arrives."""


class Stop(Reaction):
    """A twist_mux lock and zero velocity. It also holds while there is no verdict."""

    def __init__(self, name: str, config: Config) -> None:
        super().__init__(name, config)
        self._growth = config.tolerance.position / 2.0
        self._rested = self._error = 0.0
        self._drive = 0.0
        """Seconds of the probation drive that are left."""
        self._tried = self._improved = False

    def release(self) -> None:
        super().release()
        self._drive, self._tried = 0.0, False

    def interrupt(self) -> None:
        super().interrupt()
        self._drive = self._rested = 0.0

    def describe(self) -> str:
        return "on a slow probation drive" if self._drive else super().describe()

    def _holds(self, moment: Moment) -> bool:
        latch, report = self.latch, moment.report
        # Counted whether or not the robot seems to move: its odometry may be what has failed.
        self._drive = max(self._drive - moment.elapsed, 0.0)
        latch.update(report, moment.elapsed, may_open=not self._drive)
        self._rested = 0.0 if report.moving or not latch.held else self._rested + moment.elapsed
        if self._drive:
            if self._unsafe(report) or self._fails(report):
                self._drive = 0.0
        elif not latch.held:
            self._tried = self._tried and latch.driven < NEW_EPISODE
        elif self._may_drive and self._rested >= _REST and not self._unsafe(report):
            self._drive, self._error = self.config.probation_drive, report.pose_error
            self._tried, self._improved = True, False
        return latch.held or latch.unsure

    @property
    def _may_drive(self) -> bool:
        allowed = self.config.probation_drive and not (self._tried or self.lifted)
        return bool(allowed and self.latch.needs_motion and not self.latch.forgotten)

    def _unsafe(self, report: Report) -> bool:
        """Whether the verdict is one that no drive can improve."""
        latch = self.latch
        blind = latch.cause in DELIVERY or latch.cause is Cause.LOST or not report.needs_motion
        return latch.unsure or (latch.bad and blind and self._is_current(report))

    @staticmethod
    def _is_current(report: Report) -> bool:
        """False while all that stands is the probation of channels whose fault has ended."""
        suspects = [channel for channel in report.channels if channel.name in report.suspects]
        return not suspects or not all(channel.probation for channel in suspects)

    def _fails(self, report: Report) -> bool:
        """Whether the drive has shown the fault again."""
        relapsed = self._improved and self.latch.bad
        self._improved = not self.latch.bad
        self._error = min(self._error, report.pose_error)
        return relapsed or report.pose_error > self._error + self._growth

    def _act(self, moment: Moment, commands: Commands, *, changed: bool) -> None:
        config, locked = self.config, self.in_force and not self._drive
        commands.locks[config.lock_topic] = locked or commands.locks.get(config.lock_topic, False)
        if locked and config.cmd_vel_topic:
            commands.halts.add(config.cmd_vel_topic)
        if self.in_force and (self._drive or self._may_drive):
            commands.limit(config)
