"""The states of a robot and its channels through a run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from psa_ros.monitor.report import Report, State
from psa_ros.offline.replay import replay

ROBOT = "robot"
QUIET = 5.0
"""Seconds without alarm that part one alarm from the next, for ours and the peers alike."""


@dataclass
class Change:
    """A step up to DEGRADED or FAILED, with the monitor's own words."""

    time: float
    subject: str
    state: State
    text: str

    def __str__(self) -> str:
        return f"{self.time:.1f} s: {self.subject} {self.state.name}, {self.text}"


class Timeline:
    """Each cycle's states, at times from ``start``."""

    def __init__(self, reports: Iterable[Report], start: float) -> None:
        times, states = [], defaultdict(list)
        self.changes: list[Change] = []
        self.suspects: list[tuple[str, ...]] = []
        for report in reports:
            times.append(report.stamp - start)
            self.suspects.append(report.suspects)
            for name, verdict in [(ROBOT, report), *((c.name, c) for c in report.channels)]:
                past = states[name]
                if verdict.state > max(State.OK, past[-1] if past else 0):
                    text = report.message if verdict is report else verdict.detail
                    text = f"{verdict.cause.name}: {text}"
                    self.changes.append(Change(times[-1], name, verdict.state, text))
                past.append(verdict.state)
        self.times = np.array(times)
        self.states = {name: np.array(past) for name, past in states.items()}
        self.channels = [name for name in states if name != ROBOT]

    @classmethod
    def of(cls, run) -> "Timeline":
        return cls(replay(run.config, run.events), run.start)

    def between(self, subject: str, start: float, end: float = np.inf) -> np.ndarray:
        return self.states[subject][(self.times >= start) & (self.times <= end)]

    def alarms(self, level: State, subjects: Sequence[str] = (), start: float = 0.0) -> int:
        """Count the episodes in which one of the subjects, by default any, reaches a level."""
        worst = np.max([self.states[name] for name in subjects or self.states], axis=0)
        return episodes(self.times[(worst >= level) & (self.times >= start)])


def episodes(times: np.ndarray) -> int:
    """Count the separate alarms among the sorted times at which one was raised."""
    return int(np.sum(np.diff(times, prepend=-np.inf) > QUIET))
