"""Ours beside the peers, on the same faults. Goal: half the misses and half the delay of the best.

The peers share one EKF, fitted in two ways to the very run that is then faulted; for each run and
fault, a peer is given the way that serves it better. On that run each has its thresholds lowered
as far as it can go with no more false alarms than ours. No alarm in ten minutes says little of a
rate, so a simulated robot drives on for the time of --tuning. Any alarm of a peer counts, while
ours must be on the faulty channel. A trial counts if no detector is in alarm at its onset.
A cell gives the misses, and the mean delay in seconds with a miss taken as the deadline.
"""

import math
from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product, takewhile
from statistics import fmean

import numpy as np

from benchmarks.verdicts import injected
from benchmarks.verdicts.branching import branches
from benchmarks.verdicts.detectors import (
    PEERS,
    Sample,
    Series,
    alarm_times,
    collect,
    statistics,
    tune,
)
from benchmarks.verdicts.ekf import Model, fit
from benchmarks.verdicts.output import chosen, details, each, met, table
from benchmarks.verdicts.runs import Run, lengthened, load
from benchmarks.verdicts.scenarios import FAULTS, Trial, draw
from benchmarks.verdicts.timeline import Timeline, episodes
from psa_ros.monitor.report import State
from psa_ros.offline.replay import Event, replay

RUNS = tuple(name for name in injected.RUNS if name != "plaza2")
"""None of the peers takes ranges to beacons."""
OURS = "ours"
DETECTORS = (OURS, *PEERS)
_STANDING = 0.5
"""An alarm this many seconds before an onset still stands at it."""
_MEMORY = 30.0

Delays = list[tuple[Trial, dict[str, float]]]


@dataclass
class Entry:
    """The peers on one tuning of their filter, with their delays in every trial."""

    false_alarms: dict[str, int]
    delays: list[dict[str, float]]
    setup: str


@dataclass
class Contest:
    """One run: each detector's false alarms, and its delay in each trial that counts."""

    name: str
    hours: float
    false_alarms: dict[str, int]
    delays: Delays
    setup: str


def main(options: Namespace) -> None:
    contests = list(each(_contest, chosen(RUNS, options), options))
    table(
        ["False alarms on", "Minutes", "Trials", *DETECTORS],
        (
            [c.name, f"{60 * c.hours:.1f}", len(c.delays), *c.false_alarms.values()]
            for c in contests
        ),
    )
    pooled = [pair for contest in contests for pair in contest.delays]
    groups = [("all", fault, _of(fault, pooled)) for fault in FAULTS] + [("all", "all", pooled)]
    groups += [(c.name, fault, _of(fault, c.delays)) for c in contests for fault in FAULTS]
    scores = [(run, fault, len(some), _score(some)) for run, fault, some in groups if some]
    table(
        ["Run", "Fault", "Trials", *DETECTORS],
        ([*key, *(f"{m}, {d:.2f}" for m, d in score.values())] for *key, score in scores),
    )
    header = "Run", "Fault", "Misses, ours / fewest", "Delay, ours / shortest"
    table([*header, "We lose on", "Goal met"], ([r, f, *compare(s)] for r, f, _, s in scores))
    lines = [f"{contest.name}: {contest.setup}" for contest in contests]
    for contest in contests:
        for trial, delays in contest.delays:
            winners = [peer for peer in PEERS if delays[peer] <= trial.deadline < delays[OURS]]
            if winners:
                lines.append(f"{contest.name}, {trial}: missed, and caught by {', '.join(winners)}")
    details(lines, options)


def compare(score: dict[str, tuple[int, float]]) -> list[str]:
    """Set ours against the peer with the fewest misses, and the one with the shortest delay."""
    misses, delay = score[OURS]
    surest = min(PEERS, key=score.get)
    quickest = min(PEERS, key=lambda peer: score[peer][1])
    fewest, shortest = score[surest][0], score[quickest][1]
    lost = ["misses"] * (misses > fewest) + ["delay"] * (delay > shortest)
    return [
        f"{misses} / {fewest} ({surest})",
        f"{delay / shortest:.2f} ({quickest})",
        ", ".join(lost),
        met(misses <= fewest / 2 and delay <= shortest / 2),
    ]


def _of(fault: str, delays: Delays) -> Delays:
    return [pair for pair in delays if pair[0].name == fault]


def _score(delays: Delays) -> dict[str, tuple[int, float]]:
    return {name: _mark(name, delays) for name in DETECTORS}


def _mark(name: str, delays: Delays) -> tuple[int, float]:
    """Return a detector's misses and its mean delay."""
    misses = sum(delay[name] > trial.deadline for trial, delay in delays)
    return misses, fmean(min(delay[name], trial.deadline) for trial, delay in delays)


def _contest(name: str, options: Namespace) -> Contest:
    run = load(name, options.seed)
    healthy = partial(lengthened, run, options.seed, 60.0 * options.tuning)
    timeline = Timeline(replay(run.config, healthy()), run.start)
    allowed = timeline.alarms(State.DEGRADED, start=run.learned)
    trials = draw(run, options)
    ours = injected.outcomes(run, trials, recovery=False)
    models = dict.fromkeys(fit(run, stiff) for stiff in (False, True))
    entries = [_enter(run, healthy(), model, trials, allowed) for model in models]
    counted = [
        index
        for index, outcome in enumerate(ours)
        if outcome.counts and all(min(entry.delays[index].values()) > 0.0 for entry in entries)
    ]
    delays = {index: {OURS: ours[index].delay} for index in counted}
    for fault, peer in product(FAULTS, PEERS):
        if some := [index for index in counted if trials[index].name == fault]:
            results = [[(trials[i], entry.delays[i]) for i in some] for entry in entries]
            best = min(results, key=partial(_mark, peer))
            for index, (_, delay) in zip(some, best, strict=True):
                delays[index][peer] = delay[peer]
    return Contest(
        name,
        (timeline.times[-1] - run.learned) / 3600,
        {OURS: allowed} | {peer: max(e.false_alarms[peer] for e in entries) for peer in PEERS},
        [(trials[index], delays[index]) for index in counted],
        "; ".join(entry.setup for entry in entries),
    )


def _enter(
    run: Run, events: Iterable[Event], model: Model, trials: list[Trial], allowed: int
) -> Entry:
    whole = collect(statistics(run.measure(events), model))
    healthy = _within(whole, run.learned, math.inf)
    levels = {peer: tune(peer, healthy, allowed) for peer in PEERS}
    # The filter's own limits are the tightest that leave the healthy run as it was.
    gate = patience = math.inf
    for locator in run.giving("x"):
        gate = 1.001 * whole["gate", locator][1].max() ** 2
        patience = whole["timeout", locator][1].max()

    def detector(events: Iterable[Event]) -> Iterator[Sample]:
        return statistics(run.measure(events), model, gate, patience)

    def judge(trial: Trial, samples: Iterator[Sample]) -> dict[str, float]:
        onset = trial.fault.start
        new = list(takewhile(lambda sample: sample[0] <= onset + trial.deadline, samples))
        series = _within(whole, onset - _MEMORY, new[0][0])
        for part, rows in collect(new).items():
            series[part] = np.hstack([series[part], rows])
        times = {peer: alarm_times(series, levels[peer]) - onset for peer in PEERS}
        return {peer: float(t[t > -_STANDING].min(initial=math.inf)) for peer, t in times.items()}

    settings = {**vars(model), **{" ".join(p): v for by in levels.values() for p, v in by.items()}}
    return Entry(
        {peer: episodes(alarm_times(healthy, levels[peer])) for peer in PEERS},
        list(branches(run, trials, detector, judge)),
        ", ".join(f"{key} {value:.3g}" for key, value in settings.items()),
    )


def _within(series: Series, start: float, end: float) -> Series:
    return {part: rows[:, (rows[0] >= start) & (rows[0] < end)] for part, rows in series.items()}
