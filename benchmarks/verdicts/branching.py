"""Run a detector once over a healthy run, and fork it at each fault's onset."""

import gc
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from multiprocessing import get_context
from operator import itemgetter
from typing import Any

from benchmarks.verdicts.runs import Run
from benchmarks.verdicts.scenarios import Trial
from psa_ros.offline.replay import Event
from psa_ros.sim.faults import Injector

_LEAD = 1.0
"""Seconds of unread stream before an onset at which to fork: more than any cycle reads."""
_PRIMING = 30.0
"""Seconds of the past that a fault is shown, from which it finds which way is up on an IMU."""


class _Tape:
    """A run's events, whose unread rest can be given a fault."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._read = 0
        self._rest: Iterator[Event] = iter(run.events)

    def __iter__(self) -> Iterator[Event]:
        while (event := next(self._rest, None)) is not None:
            self._read += 1
            yield event

    @property
    def time(self) -> float:
        return self._run.events[max(0, self._read - 1)][0] - self._run.start

    def spoil(self, trial: Trial) -> None:
        events, start = self._run.events, self._run.start
        if self.time >= trial.fault.start:
            raise RuntimeError(f"{trial}: the stream was read past the onset")
        injector = Injector([trial.fault], start)
        first = bisect_left(events, start + self.time - _PRIMING, key=itemgetter(0))
        list(injector.apply(events[first : self._read]))
        self._rest = injector.apply(self._rest)


def branches(
    run: Run,
    trials: Iterable[Trial],
    detector: Callable[[Iterable[Event]], Iterator[Any]],
    judge: Callable[[Trial, Iterator[Any]], Any],
) -> Iterator[Any]:
    """Yield, for trials in order of onset, what ``judge`` makes of the detector's outputs.

    The outputs start shortly before the onset. They are those of a whole run with that one fault.
    """
    context, tape = get_context("fork"), _Tape(run)
    outputs = detector(tape)

    def branch(trial: Trial, sender: Any) -> None:
        gc.disable()  # A collection would copy every page of the parent's memory.
        tape.spoil(trial)
        sender.send(judge(trial, outputs))

    for trial in trials:
        while tape.time < trial.fault.start - _LEAD:
            next(outputs)
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=branch, args=(trial, sender))
        child.start()
        sender.close()
        with receiver:
            try:
                result = receiver.recv()
            except EOFError:
                raise RuntimeError(f"{run.name}, {trial}: the detector crashed") from None
            finally:
                child.join()
        yield result
