"""Progress of long work, shown only on a terminal."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Give a function that takes the fraction done. Meanwhile SIGTERM cleans up like Ctrl-C."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if not sys.stderr.isatty():
            yield lambda fraction: None
            return
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
            task = bar.add_task(escape(label), total=1.0)
            yield lambda fraction: bar.update(task, completed=fraction)
    finally:
        signal.signal(signal.SIGTERM, before)
