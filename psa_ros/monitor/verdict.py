"""The verdict on the robot, from those on its channels."""

import math
from collections.abc import Sequence

from psa_ros.monitor.channel import Channel
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.feed import PATIENCE
from psa_ros.monitor.report import Cause, ChannelReport, Report, State

UNBOUNDED = 1e6
"""The pose error, in metres, that stands for no bound at all."""
_LEAD = {
    State.UNKNOWN: "The pose cannot be checked",
    State.OK: "The pose can be trusted",
    State.DEGRADED: "The pose holds for now",
    State.FAILED: "The pose cannot be trusted",
}


class Judge:
    """Decides whether the pose can be trusted, and holds FAILED long enough to be seen."""

    def __init__(self, config: Config, channels: Sequence[Channel]) -> None:
        self._config = config
        self._channels = channels
        self._carriers = [c for c in channels if not c.config.field] or channels
        self._awaited = [channel for channel in self._carriers if _is_due(channel)]
        self._first_heard = math.inf
        self._failed_at = -math.inf
        self._failure = (Cause.NONE, "")

    def judge(
        self,
        now: float,
        reports: tuple[ChannelReport, ...],
        pose_error: float,
        own_fault: tuple[State, Cause, str] | None,
    ) -> Report:
        """Return the robot's report. ``own_fault`` is what is wrong with the monitor itself."""
        if self._first_heard == math.inf and any(r.state for r in reports):
            self._first_heard = now
        overdue = now - self._first_heard > PATIENCE
        bad = [
            (channel, report)
            for channel, report in zip(self._channels, reports, strict=True)
            if report.state > State.OK or (overdue and not report.state and _is_due(channel))
        ]
        bad.sort(key=lambda pair: -pair[1].state)
        state, cause, reason = self._weigh(now, bad, pose_error)
        if own_fault and own_fault[0] >= state:
            state, cause, reason = own_fault
        if state is State.FAILED:
            self._failed_at, self._failure = now, (cause, reason)
        elif now - self._failed_at < self._config.probation / 2:
            state, (cause, reason) = State.FAILED, self._failure
        return Report(
            now,
            state,
            cause,
            f"{_LEAD[state]}: {reason}." if reason else f"{_LEAD[state]}.",
            reports,
            suspects=tuple(report.name for _, report in bad),
            ambiguous=any(channel.ambiguous for channel, _ in bad),
            learning=any(report.learning for report in reports),
            pose_error=pose_error,
            needs_motion=any(c.finding and c.finding.needs_motion for c, _ in bad),
        )

    def _weigh(
        self, now: float, bad: list[tuple[Channel, ChannelReport]], pose_error: float
    ) -> tuple[State, Cause, str]:
        reasons = [f"{report.name} {report.detail}" for _, report in bad]
        cause = (bad[0][1].cause or Cause.SILENT) if bad else Cause.LOW_PROFICIENCY
        tolerance = self._config.tolerance.position
        if pose_error >= UNBOUNDED:
            reasons.append("nothing bounds the position's error")
        elif pose_error > tolerance / 2:
            reasons.append(f"the position may be {pose_error:.1f} m off")
        if not reasons:
            if self._first_heard == math.inf:
                return State.UNKNOWN, Cause.NONE, "no data yet"
            # A lost robot's wheels and gyro agree, so the first word waits for every channel.
            self._awaited = [c for c in self._awaited if not _has_spoken(c)]
            if self._awaited:
                return State.UNKNOWN, Cause.NONE, f"waiting for {self._awaited[0].name}"
            if any(c.assessor.evidence[c.name].checked for c in self._carriers):
                return State.OK, Cause.NONE, ""
            return State.UNKNOWN, Cause.UNCHECKED, "no sensor has another to be compared with"
        reason = "; ".join(reasons)
        for channel, report in bad:
            if channel.finding and (
                channel.finding.pose_lost
                or (channel.config.role == "estimator" and report.state is State.FAILED)
            ):
                return State.FAILED, channel.finding.cause, reason
        if pose_error > tolerance or not any(_carries(c, now) for c in self._carriers):
            return State.FAILED, cause, reason
        if bad and all(report.cause is Cause.UNCHECKED for _, report in bad):
            return State.UNKNOWN, cause, reason
        return State.DEGRADED, cause, reason


def _is_due(channel: Channel) -> bool:
    return not channel.feed.on_motion


def _has_spoken(channel: Channel) -> bool:
    if channel.config.type.endswith("/LaserScan"):
        return channel.assessor.evidence[channel.name].checked
    return channel.feed.heard is not None


def _carries(channel: Channel, now: float) -> bool:
    """Whether a channel still says something about the pose."""
    finding, feed = channel.finding, channel.feed
    if finding and finding.severe and not finding.ambiguous:
        return False
    return _is_due(channel) and feed.age(now) < feed.overdue
