"""What a replay leaves behind for its files. Its size does not grow with a bag's length."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from psa_ros.monitor.report import Cause, ChannelReport, FaultSize, Report, Scores, State
from psa_ros.offline.replay import absolute

BINS = 600
"""Columns of a chart: each keeps the extremes of its stretch of time."""
TRACK_POINTS = 4000
_PRELUDE = 5.0
"""DEGRADED for fewer seconds than this before FAILED is no episode of its own."""


@dataclass(slots=True)
class Change:
    """The start of a state and cause. ``topic`` is ``*`` for the robot."""

    time: float
    channel: str
    topic: str
    state: State
    cause: Cause
    detail: str


@dataclass(slots=True)
class Episode:
    """A span of DEGRADED or FAILED; for a channel, one with a single cause."""

    start: float
    state: State
    cause: Cause
    detail: str
    fault: FaultSize | None
    ambiguous: bool
    witnesses: tuple[str, ...]
    """The channels that were OK and cross-checked at the start."""
    suspects: tuple[str, ...]
    end: float = math.inf
    grown: str = ""
    """The detail when the fault was largest, if it grew much."""
    largest: float = 0.0


class TrackPoint(NamedTuple):
    """Where the robot was."""

    time: float
    frame: str
    x: float
    y: float
    state: State


@dataclass
class Timeline:
    """The states of the robot or of one channel."""

    name: str
    topic: str
    changes: list[Change] = field(default_factory=list)
    episodes: list[Episode] = field(default_factory=list)
    state: State | None = None
    cause: Cause | None = None
    _ongoing: Episode | None = None

    def change(self, time: float, now: Report | ChannelReport, report: Report) -> None:
        """Record a new state or cause."""
        robot = isinstance(now, Report)
        detail = now.message if isinstance(now, Report) else now.detail
        self.changes.append(Change(time, self.name, self.topic, now.state, now.cause, detail))
        if not (robot and now.state == self.state):
            self._begin(time, now, report)
        self.state, self.cause = now.state, now.cause

    def _begin(self, time: float, now: Report | ChannelReport, report: Report) -> None:
        """End the episode under way, and begin another unless all is well or nearly so."""
        if (last := self._ongoing) is not None:
            last.end, self._ongoing = time, None
            if now.state > last.state and now.cause == last.cause and time - last.start < _PRELUDE:
                self.episodes.pop()
        if isinstance(now, Report):
            detail, fault = now.message, None
        elif now.probation:
            return
        else:
            detail, fault = now.detail, now.fault
        if now.state > State.OK:
            witnesses = tuple(c.name for c in report.channels if _is_witness(c))
            suspects = tuple(c.name for c in report.channels if c.state > State.OK)
            self._ongoing = Episode(
                time, now.state, now.cause, detail, fault, report.ambiguous, witnesses, suspects
            )
            self.episodes.append(self._ongoing)

    def follow(self, time: float, now: ChannelReport, size: float, report: Report) -> None:
        """Notice a fault that outgrows what was told of it. A greater jump is a new one."""
        episode = self._ongoing
        if episode is None:
            self._begin(time, now, report)
        elif episode.fault and size > max(2 * abs(episode.fault.size), episode.largest):
            if now.cause is Cause.JUMP:
                self._begin(time, now, report)
            else:
                episode.grown, episode.largest = now.detail, size

    def spans(self, end: float) -> list[tuple[Change, float]]:
        """Return each change with the time until which it held."""
        ends = [change.time for change in self.changes[1:]] + [end]
        return list(zip(self.changes, ends, strict=False))

    def seconds(self, end: float) -> dict[State, float]:
        """Return the time spent in each state."""
        total = dict.fromkeys(State, 0.0)
        for change, until in self.spans(end):
            total[change.state] += until - change.time
        return total

    def verdict(self, end: float) -> State:
        """Return the worst state, but never OK for what was mostly UNKNOWN."""
        if self.episodes:
            return max(episode.state for episode in self.episodes)
        seconds = self.seconds(end)
        return State.OK if seconds[State.OK] > seconds[State.UNKNOWN] else State.UNKNOWN


@dataclass
class ChannelHistory(Timeline):
    """A channel's states, and the extremes of its scores by bin."""

    last: ChannelReport = field(default_factory=lambda: ChannelReport("", ""))
    scored: int = 0
    longest_gap: float = 0.0
    """Of those that raised no alarm."""
    learned_at: float | None = None
    fit: dict[int, list[float]] = field(default_factory=dict)
    """The least and greatest proficiency, and the least and greatest K-L distance."""
    axes: dict[str, dict[int, list[float]]] = field(default_factory=dict)
    """The least and greatest innovation, the greatest spread, and the last detectable bias."""
    unchecked: dict[str, int] = field(default_factory=dict)
    """For how many scores each axis had nothing to be compared with."""

    def score(self, column: int, scores: Scores, channel: ChannelReport) -> None:
        """Add one cycle's scores."""
        self.scored += 1
        proficiency, distance = scores.proficiency, scores.kl_divergence
        if (fit := self.fit.get(column)) is None:
            fit = self.fit[column] = [proficiency, proficiency, distance, distance]
        _widen(fit, 0, proficiency)
        _widen(fit, 2, distance)
        rows = zip(
            scores.axes, scores.innovation, scores.spread, scores.detectable_bias, strict=False
        )
        for axis, innovation, spread, detectable in rows:
            bins = self.axes.get(axis) or self.axes.setdefault(axis, {})
            if (cell := bins.get(column)) is None:
                bins[column] = [innovation, innovation, spread, detectable]
            else:
                _widen(cell, 0, innovation)
                if spread > cell[2]:
                    cell[2] = spread
        for axis in channel.unchecked:
            self.unchecked[axis] = self.unchecked.get(axis, 0) + 1


class History:
    """Collects the reports of a recording that lasts about ``duration`` seconds."""

    def __init__(self, duration: float) -> None:
        self.robot = Timeline("robot", "*")
        self.channels: list[ChannelHistory] = []
        self.track: list[TrackPoint] = []
        self.bin_seconds = max(duration / BINS, 0.05)
        self.end = 0.0
        self._track_seconds = duration / TRACK_POINTS
        self._next_point = -math.inf

    def add(self, time: float, report: Report) -> None:
        """Take one cycle's report, ``time`` seconds into the bag."""
        if not self.channels:
            self.channels = [ChannelHistory(c.name, absolute(c.topic)) for c in report.channels]
        self.end = time
        for past, channel in zip(self.channels, report.channels, strict=True):
            past.last = channel
            if channel.state != past.state or channel.cause != past.cause:
                past.change(time, channel, report)
            elif channel.state > State.OK:
                past.follow(
                    time, channel, abs(channel.fault.size) if channel.fault else 0.0, report
                )
            elif channel.age > past.longest_gap:
                past.longest_gap = channel.age
            if channel.scored and channel.scores:
                past.score(int(time / self.bin_seconds), channel.scores, channel)
                if past.learned_at is None and not channel.learning:
                    past.learned_at = time
        if report.state != self.robot.state or report.cause != self.robot.cause:
            self.robot.change(time, report, report)
            self._next_point = time
        if time >= self._next_point and (pose := report.pose):
            self._next_point = time + self._track_seconds
            self.track.append(TrackPoint(time, pose.frame, pose.x, pose.y, report.state))

    @property
    def timelines(self) -> list[Timeline]:
        """The channels' timelines, then the robot's."""
        return [*self.channels, self.robot]

    def changes(self) -> list[Change]:
        """Return every change in order of time."""
        return sorted((c for t in self.timelines for c in t.changes), key=lambda c: c.time)


def _widen(cell: list[float], at: int, value: float) -> None:
    if value < cell[at]:
        cell[at] = value
    elif value > cell[at + 1]:
        cell[at + 1] = value


def _is_witness(channel: ChannelReport) -> bool:
    scores = channel.scores
    return channel.state is State.OK and bool(scores and set(scores.axes) - set(channel.unchecked))
