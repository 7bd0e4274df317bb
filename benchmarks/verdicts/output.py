"""Work spread over the cores, and Markdown tables of the results."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from multiprocessing import get_context

from benchmarks.verdicts.runs import DATA, ROBOTS, find


def chosen(names: Iterable[str], options: Namespace) -> list[str]:
    """Return the runs that were asked for, and say which of them are missing."""
    asked = [n for n in names if n.startswith(tuple(options.recording or [""]))]
    if missing := [name for name in asked if name not in ROBOTS and not find(name)]:
        print(f"Skipped, as not in {DATA} (set PSA_DATA): {', '.join(missing)}.\n")
    return [name for name in asked if name not in missing]


def each(work: Callable, items: Sequence, options: Namespace) -> Iterator:
    """Yield ``work(item, options)`` for each item, in order."""
    if options.jobs == 1:
        yield from map(work, items, repeat(options))
        return
    pool = ProcessPoolExecutor(options.jobs, get_context("fork"))
    try:
        yield from pool.map(work, items, repeat(options))
    finally:
        pool.shutdown(cancel_futures=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, each row as soon as it is known."""
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()


def details(lines: Iterable[str], options: Namespace) -> None:
    """Print the lines as a list, if they were asked for."""
    if options.verbose:
        print("".join(f"- {line}\n" for line in lines))


def met(goal: bool) -> str:
    return "yes" if goal else "**no**"
