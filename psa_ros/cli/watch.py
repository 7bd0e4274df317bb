"""``psa watch``: a live table of a running node, or a line for each change when piped."""

import time
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import click

from psa_ros.cli import options

if TYPE_CHECKING:
    from psa_ros.ros.watcher import View

_STATES = ("UNKNOWN", "OK", "DEGRADED", "FAILED")
_COLOURS = ("dim", "green", "yellow", "bold red")
_REPEAT = 5.0
"""Seconds after which a piped line is written again, with new scores."""


@click.command()
@click.option(
    "--node",
    "monitor",
    default="",
    metavar="NAME",
    help="The monitor; by default, the first found.",
)
@click.option("--duration", type=options.SECONDS, metavar="S", help="By default, until Ctrl-C.")
def command(monitor: str, duration: float | None) -> None:
    """Show a live table of a running node's channels, with the reason for each silent one."""
    from psa_ros.ros.session import connect, tool_node
    from psa_ros.ros.watcher import watch

    with connect() as session, tool_node("watch") as node:
        views = watch(node, session, monitor)
        if duration is not None:
            end = time.monotonic() + duration
            views = takewhile(lambda _: time.monotonic() < end, views)
        show(views)


def show(views: Iterable["View"]) -> None:
    """Draw the views on a terminal, and write lines anywhere else."""
    from rich.console import Console
    from rich.live import Live

    console = Console()
    if not console.is_terminal:
        for line in _lines(views):
            click.echo(line)
        return
    with Live(console=console, auto_refresh=False) as live:
        for view in views:
            live.update(_table(view), refresh=True)


def _verdict(view: "View") -> tuple[int, str]:
    if view.status is None:
        return 0, f"No heartbeat from {view.monitor or 'any monitor'}: is it running and active?"
    reactions = ", ".join(view.status.reactions)
    return view.status.state, view.status.message + (reactions and f" In force: {reactions}.")


def _remark(channel: Any) -> str:
    flags = [flag for flag in ("learning", "probation") if getattr(channel, flag)]
    return " ".join([channel.detail, *(f"({flag})" for flag in flags)]).strip()


def _scores(channel: Any) -> list[str]:
    scores = channel.proficiency, channel.kl_divergence, channel.alarm_ratio
    return [f"{score:.4g}" if channel.valid else "-" for score in scores]


def _table(view: "View") -> Any:
    from rich.console import Group
    from rich.table import Column, Table
    from rich.text import Text

    numbers = (Column(n, justify="right", min_width=9) for n in ("proficiency", "K-L", "alarm"))
    table = Table("channel", Column("state", min_width=8), *numbers, "detail")
    for name, channel in sorted(view.channels.items()):
        state = Text(_STATES[channel.state], _COLOURS[channel.state])
        table.add_row(Text(name), state, *_scores(channel), Text(_remark(channel)))
    level, sentence = _verdict(view)
    headline = Text.assemble((_STATES[level], _COLOURS[level]), " ", sentence)
    return Group(headline, table, *(Text(note, "dim") for note in view.notes))


def _lines(views: Iterable["View"]) -> Iterator[str]:
    began = 0.0
    written: dict[str, tuple[object, float]] = {}
    for view in views:
        began = began or time.monotonic()
        now = time.monotonic() - began
        state, sentence = _verdict(view)
        cause = view.status and (view.status.cause, view.status.reactions)
        rows: list[tuple[str, object, int, str]] = [("*", (state, cause), state, sentence)]
        for name, channel in sorted(view.channels.items()):
            text = "proficiency {}  K-L {}  alarm {}  ".format(*_scores(channel)) + _remark(channel)
            change = channel.state, channel.cause, channel.valid or channel.detail
            rows.append((name, change, channel.state, text))
        for name, key, state, text in rows:
            last, when = written.get(name, (None, 0.0))
            if key != last or now - when >= _REPEAT:
                written[name] = key, now
                label = "robot" if name == "*" else name
                yield f"{now:6.1f} s  {label:<10} {_STATES[state]:<8}  {text}".rstrip()
        for note in view.notes:
            if note not in written:
                written[note] = None, now
                yield f"{now:6.1f} s  note: {note}"
