"""Run one function over many bags, on this machine's cores or on a Dask cluster."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from psa_ros.errors import UserError

Job = TypeVar("Job")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Failure:
    """Why one bag gave no result, in one line."""

    reason: str


def map_bags(
    work: Callable[[Job], Result],
    bags: Sequence[Job],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[float], None] = lambda fraction: None,
) -> list[Result | Failure]:
    """Return ``work(bag)`` for each bag, in their order. One that fails does not stop the rest.

    ``work``, the bags and the results must pickle, and paths must be absolute. On a cluster,
    ``work`` may run twice for a bag, if a worker is lost. ``str(bag)`` names a bag in a Failure.
    """
    jobs = min(jobs or _cores(), len(bags))
    if scheduler:
        outcomes = _on_cluster(work, bags, scheduler)
    elif jobs > 1:
        outcomes = _on_cores(work, bags, jobs)
    else:
        outcomes = ((index, _attempt(work, bag)) for index, bag in enumerate(bags))
    results: dict[int, Result | Failure] = {}
    with closing(outcomes):
        for index, outcome in outcomes:
            results[index] = outcome
            progress(len(results) / len(bags))
    return [results[index] for index in range(len(bags))]


def _cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


def _attempt(work: Callable[[Job], Result], bag: Job) -> Result | Failure:
    try:
        return work(bag)
    except UserError as error:
        return Failure(str(error))
    except Exception as error:
        return Failure(f"{bag}: {error!r}")


def _serve(work: Callable[[Job], Result], bag: Job, pipe: Connection) -> None:
    # The parent hears Ctrl-C and sends one SIGTERM, which lets the work clean up.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt, BrokenPipeError):
        pipe.send(_attempt(work, bag))


def _on_cores(
    work: Callable[[Job], Result], bags: Sequence[Job], jobs: int
) -> Generator[tuple[int, Result | Failure], None, None]:
    """Give each bag a process: in a pool, one that runs out of memory would end them all."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["psa_ros.offline.replay"])
    waiting = list(enumerate(bags))[::-1]
    running: dict[Any, tuple[int, Any]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                index, bag = waiting.pop()
                reader, writer = context.Pipe(duplex=False)
                process = context.Process(target=_serve, args=(work, bag, writer))
                process.start()
                writer.close()
                running[reader] = index, process
            ready: Any = wait(list(running))[0]
            index, process = running[ready]
            try:
                outcome = ready.recv()
            except EOFError:
                outcome = Failure(f"{bags[index]}: its process died, perhaps for lack of memory")
            del running[ready]
            ready.close()
            process.join()
            yield index, outcome
    finally:
        for _, process in running.values():
            process.terminate()
            process.join()


def _on_cluster(
    work: Callable[[Job], Result], bags: Sequence[Job], address: str
) -> Generator[tuple[int, Result | Failure], None, None]:
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise UserError('--scheduler needs Dask: pip install "psa-ros[dask]"') from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"--scheduler: no Dask scheduler answers at {address}") from error
    with client:
        futures = {client.submit(_attempt, work, bag, pure=False): i for i, bag in enumerate(bags)}
        for future in as_completed(futures, loop=client.loop):
            index = futures[future]
            try:
                outcome = future.result()
            except Exception as error:  # It killed every worker that took it, or could not load.
                outcome = Failure(f"{bags[index]}: {error!r}")
            yield index, outcome
