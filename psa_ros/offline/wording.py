"""Findings as sentences."""

from collections import Counter
from collections.abc import Iterable, Sequence

from psa_ros.monitor.report import Cause, State
from psa_ros.offline.history import Episode, History, Timeline

_DISAGREEMENTS = (Cause.JUMP, Cause.BIAS, Cause.DRIFT, Cause.NOISE, Cause.FROZEN)
_UNITS = {
    **dict.fromkeys(("x", "y", "z", "range", "position"), "m"),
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


def is_ambiguous(episode: Episode) -> bool:
    """Whether another sensor could as well be to blame. The report's flag is for all at once."""
    return episode.ambiguous and episode.cause in _DISAGREEMENTS and episode.state < State.FAILED


def finding(timeline: Timeline, episode: Episode, end: float) -> str:
    """Tell one episode: "gps jumped 135 m at 20:23 (FAILED for 4 s); wheels agreed..."."""
    span = length(episode.end - episode.start) if episode.end <= end else "the rest"
    robot = timeline.topic == "*"
    what = episode.detail.rstrip(".") if robot else f"{timeline.name} {episode.detail}"
    lead, colon, reason = what.partition(": ")
    clauses = [f"{lead} at {clock(episode.start)} ({episode.state.name} for {span}){colon}{reason}"]
    if episode.grown:
        clauses.append(f"at worst it {episode.grown}")
    if not robot and is_ambiguous(episode):
        clauses.append("the data cannot tell which sensor is to blame")
    elif not robot and episode.witnesses and episode.cause in _DISAGREEMENTS:
        clauses.append(f"{listing(episode.witnesses)} agreed with the prediction")
    return "; ".join(clauses) + "."


def headline(history: History) -> str:
    """Tell the whole run in a sentence or two."""
    end, seconds = history.end, history.robot.seconds(history.end)

    def time_in(state: State) -> str:
        return f"{length(seconds[state])} ({percent(seconds[state] / (end or 1.0))})"

    if failures := sum(episode.state is State.FAILED for episode in history.robot.episodes):
        episodes = counted(failures, "episode")
        verdict = f"The pose could not be trusted for {time_in(State.FAILED)}, in {episodes}."
    elif not any(channel.scored for channel in history.channels):
        verdict = "The pose could not be checked: no message could be scored."
    elif not seconds[State.OK] and not history.robot.episodes:
        verdict = "The pose could not be checked: no sensor had another to be compared with."
    elif seconds[State.UNKNOWN] >= seconds[State.OK] + seconds[State.DEGRADED]:
        verdict = f"The pose could not be checked for {time_in(State.UNKNOWN)}."
    elif history.robot.episodes:
        verdict = f"The pose was DEGRADED for {time_in(State.DEGRADED)}, and never FAILED."
    else:
        verdict = f"No fault was found in {length(end)}."
        if any(c.scored and c.learned_at is None for c in history.channels):
            verdict += " Sensors were still being learned, so only gross faults would show."
    troubled = [channel for channel in history.channels if channel.episodes]
    if not troubled:
        return verdict
    worst = max(troubled, key=lambda c: [c.seconds(end)[s] for s in (State.FAILED, State.DEGRADED)])
    which = "Most" if len(troubled) > 1 else "The"
    causes = tally(episode.cause.name for episode in worst.episodes)
    return f"{verdict} {which} trouble was with {worst.name} ({causes})."


def tally(causes: Iterable[str]) -> str:
    """Count causes: "silent ×43, jump"."""
    counts = Counter(cause.lower().replace("_", " ") for cause in causes).most_common()
    return ", ".join(cause + f"\N{NO-BREAK SPACE}×{n}" * (n > 1) for cause, n in counts)
