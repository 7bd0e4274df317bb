"""The findings of a replay, as summary.json holds them and the pages show them."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from statistics import median

from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.report import FaultSize, State
from psa_ros.offline.bag_replay import BagReplay
from psa_ros.offline.bags import Bag
from psa_ros.offline.history import ChannelHistory, Episode, History, Timeline
from psa_ros.offline.wording import clock, finding, headline, is_ambiguous, listing

_BLIND = 1e6


@dataclass(frozen=True)
class Finding:
    """A span in which a channel, or the robot (topic ``*``), was DEGRADED or FAILED."""

    time: float
    end: float
    channel: str
    topic: str
    state: str
    cause: str
    ended: bool
    ambiguous: bool
    fault: FaultSize | None
    sentence: str


@dataclass(frozen=True)
class Health:
    """How the robot or a channel fared. ``trouble`` is the share of time DEGRADED or FAILED."""

    verdict: str
    """The worst state; but UNKNOWN rather than OK where that was so for most of the time."""
    final_state: str
    seconds: dict[str, float]
    trouble: float
    episodes: int

    @property
    def rank(self) -> tuple[float, ...]:
        """A key that sorts the most troubled first."""
        total = sum(self.seconds.values()) or 1.0
        return tuple(-self.seconds[state] / total for state in ("FAILED", "DEGRADED", "UNKNOWN"))


@dataclass(frozen=True)
class ChannelSummary:
    """One channel. ``detectable_bias`` is the median on each axis, in that axis's unit."""

    topic: str
    type: str
    health: Health
    received: int
    rate: float
    late: int
    invalid: int
    learned_at: float | None
    detectable_bias: dict[str, float]


@dataclass(frozen=True)
class Summary:
    """One bag. Times are seconds from ``start``, its first log time."""

    bag: str
    start: float
    duration: float
    headline: str
    robot: Health
    channels: dict[str, ChannelSummary]
    findings: list[Finding]
    recording: list[str]
    """What is wrong with the bag itself."""
    setup: list[str]
    unchecked: list[str]
    unused_topics: dict[str, str]

    def to_json(self) -> str:
        """Return the text of summary.json."""
        return json.dumps(asdict(self), indent=1) + "\n"


def summarise(replay: BagReplay, history: History) -> Summary:
    """Put a finished replay into findings."""
    bag, end = replay.bag, history.end
    findings = [_finding(c, episode, end) for c in history.channels for episode in c.episodes]
    # That the robot is DEGRADED while a channel is bad tells nothing new.
    findings += [
        _finding(history.robot, episode, end)
        for episode in history.robot.episodes
        if episode.state is State.FAILED or not episode.suspects
    ]
    setup = [line for c in history.channels for line in _setup(c, replay.config, end)]
    left_out = [f"{topic} was left out: it {why}." for topic, why in replay.left_out.items()]
    return Summary(
        bag=str(bag.path),
        start=bag.start,
        duration=round(bag.duration, 3),
        headline=headline(history),
        robot=_health(history.robot, end),
        channels={c.name: _channel(bag, c, end) for c in history.channels},
        findings=sorted(findings, key=lambda found: found.time),
        recording=bag.notes + replay.notes,
        setup=setup + replay.setup,
        unchecked=[line for channel in history.channels for line in _unchecked(channel)] + left_out,
        unused_topics={n: t.type for n, t in sorted(bag.topics.items()) if n not in replay.used},
    )


def by_kind(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Group a channel's findings by cause and the robot's by state, with the gravest first."""
    groups: dict[tuple[str, ...], list[Finding]] = {}
    for found in sorted(findings, key=_gravity, reverse=True):
        kind = found.state if found.topic == "*" else found.cause
        groups.setdefault((found.channel, found.topic, kind), []).append(found)
    # What a channel did explains what became of the robot, so it comes first.
    return sorted(groups.values(), key=lambda g: (-State[g[0].state], g[0].topic == "*"))


def _gravity(found: Finding) -> tuple[float, ...]:
    return State[found.state], abs(found.fault.size) if found.fault else 0.0, found.end - found.time


def _finding(timeline: Timeline, episode: Episode, end: float) -> Finding:
    return Finding(
        time=round(episode.start, 3),
        end=round(min(episode.end, end), 3),
        channel=timeline.name,
        topic=timeline.topic,
        state=episode.state.name,
        cause=episode.cause.name,
        ended=episode.end <= end,
        ambiguous=is_ambiguous(episode),
        fault=episode.fault,
        sentence=finding(timeline, episode, end),
    )


def _health(timeline: Timeline, end: float) -> Health:
    seconds = timeline.seconds(end)
    return Health(
        verdict=timeline.verdict(end).name,
        final_state=(timeline.state or State.UNKNOWN).name,
        seconds={state.name: round(value, 3) for state, value in seconds.items()},
        trouble=round((seconds[State.DEGRADED] + seconds[State.FAILED]) / (end or 1.0), 6),
        episodes=len(timeline.episodes),
    )


def _channel(bag: Bag, channel: ChannelHistory, end: float) -> ChannelSummary:
    last, topic = channel.last, bag.topics.get(channel.topic)
    return ChannelSummary(
        topic=channel.topic,
        type=topic.type if topic else "",
        health=_health(channel, end),
        received=last.received,
        rate=round(last.received / (end or 1.0), 2),
        late=last.late,
        invalid=last.invalid,
        learned_at=None if channel.learned_at is None else round(channel.learned_at, 3),
        detectable_bias={
            axis: float(f"{bias:.3g}")
            for axis, bins in channel.axes.items()
            if channel.unchecked.get(axis, 0) < channel.scored / 2
            and (bias := median(cell[3] for cell in bins.values())) < _BLIND
        },
    )


def _setup(channel: ChannelHistory, config: Config, end: float) -> list[str]:
    name, last = channel.name, channel.last
    lines = [f"{name} {note}." for note in last.notes]
    rate, gap = last.received / (end or 1.0), channel.longest_gap
    if config.channels[name].role == "sensor" and gap > 0.3 and gap * rate > 5:
        lines.append(f"{name} comes unevenly: at {rate:.3g} Hz, with gaps of up to {gap:.1f} s.")
    if last.late:
        share = f"{last.late} of {last.received} messages"
        lines.append(f"{name} sent {share} too late, or with stamps that repeat or go back.")
    if last.invalid:
        lines.append(f"{name} sent {last.invalid} of {last.received} messages with no valid data.")
    return lines


def _unchecked(channel: ChannelHistory) -> list[str]:
    name = channel.name
    if not channel.scored:
        why = "none of its messages could be scored" if channel.last.received else "it sent nothing"
        return [f"{name} was not checked: {why}."]
    lines = []
    if lone := [axis for axis, count in channel.unchecked.items() if count >= channel.scored / 2]:
        lines.append(f"Nothing independent of {name} checks its {listing(lone)}.")
    if channel.learned_at is None:
        lines.append(f"{name} was still being learned at the end, so only gross faults would show.")
    elif channel.learned_at > 5.0:
        until = clock(channel.learned_at)
        lines.append(f"{name} was being learned until {until}; only gross faults show before.")
    return lines
