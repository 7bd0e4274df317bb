"""Findings as sentences."""

from collections import Counter
from collections.abc import Sequence

from psa_ros.monitor.report import State
from psa_ros.offline.history import Episode, History, Timeline

_UNITS = {
    **dict.fromkeys(("x", "y", "z", "range"), "m"),
    **dict.fromkeys(("vx", "vy", "vz"), "m/s"),
    "yaw": "rad",
    "yaw_rate": "rad/s",
    "ax": "m/s²",
}


def clock(seconds: float) -> str:
    """Write a time into a recording as 20:23 or 1:20:23."""
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


def length(seconds: float) -> str:
    """Write a duration as 0.4 s, 43 s, 6.5 min or 8.0 h."""
    if seconds < 120:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def amount(value: float, axis: str) -> str:
    """Write a value with the unit of its axis."""
    number = f"{value:.0f}" if 10 <= abs(value) < 1e6 else f"{value:.2g}"
    return f"{number} {_UNITS.get(axis, '')}".rstrip()


def percent(share: float) -> str:
    """Write a share, never rounding a little to none or nearly all to all."""
    if share <= 0 or share >= 1:
        return f"{share:.0%}"
    return f"{min(max(share, 0.001), 0.999):.1%}"


def listing(names: Sequence[str]) -> str:
    """Join names as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def counted(number: int, noun: str) -> str:
    """Write "1 bag" or "2 bags"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def finding(timeline: Timeline, episode: Episode) -> str:
    """Tell one episode: "gps jumped 135 m at 20:23 (FAILED for 4 s); wheels agreed..."."""
    span = length(episode.end - episode.start)
    held = f"{episode.state.name} for {span}" if episode.recovered else f"{span}, until the end"
    when = f"at {clock(episode.start)} ({held})"
    if timeline.topic == "*":
        lead, _, reason = episode.detail.partition(": ")
        return f"{lead} {when}: {reason}" if reason else f"{lead.rstrip('.')} {when}."
    sentence = f"{timeline.name} {episode.detail} {when}"
    if episode.ambiguous:
        return f"{sentence}; the data cannot tell which sensor is to blame."
    if episode.witnesses:
        return f"{sentence}; {listing(episode.witnesses)} agreed with the prediction."
    return f"{sentence}."


def headline(history: History) -> str:
    """Tell the whole run in a sentence or two."""
    seconds = history.robot.seconds(history.end)
    total = sum(seconds.values()) or 1.0
    failures = sum(episode.state is State.FAILED for episode in history.robot.episodes)
    if failures:
        lost = f"{length(seconds[State.FAILED])} ({percent(seconds[State.FAILED] / total)})"
        verdict = f"The pose could not be trusted for {lost}, in {counted(failures, 'episode')}."
    elif history.robot.verdict(history.end) is State.UNKNOWN:
        verdict = "The pose could not be checked: no sensor had another to be compared with."
    elif history.robot.episodes:
        share = percent(seconds[State.DEGRADED] / total)
        verdict = (
            f"The pose held, but was DEGRADED for {length(seconds[State.DEGRADED])} ({share})."
        )
    else:
        verdict = f"No fault was found in {length(history.end)}."
    troubled = [channel for channel in history.channels if channel.episodes]
    if not troubled:
        return verdict
    worst = max(troubled, key=lambda channel: sum(e.end - e.start for e in channel.episodes))
    causes = Counter(episode.cause.name.lower().replace("_", " ") for episode in worst.episodes)
    tally = ", ".join(cause + f" ×{n}" * (n > 1) for cause, n in causes.most_common(3))
    which = "Most" if len(troubled) > 1 else "The"
    return f"{verdict} {which} trouble was with {worst.name} ({tally})."
