"""Charts over a recording's time. All share one x axis, from 0 to BINS."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from statistics import median

from psa_ros.monitor.report import State
from psa_ros.offline.history import BINS, Change, ChannelHistory, History, Timeline
from psa_ros.offline.pages.markup import Content, Html, tag
from psa_ros.offline.wording import amount, clock

_HEIGHT = 100
_TICKS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400)
_SIGMAS = 3.0


def _row(label: Content, plot: Html, scale: Sequence[str] = ()) -> Html:
    marks = tag("div.scale", (tag("span", text) for text in scale))
    return tag("div.row", tag("div.label", label), plot, marks)


def _plot(kind: str, *content: Content) -> Html:
    drawing = tag("svg", *content, viewBox=f"0 0 {BINS} {_HEIGHT}", preserveAspectRatio="none")
    return tag(f"div.plot.{kind}", drawing)


def time_axis(history: History) -> Html:
    """Return the labels of the x axis."""
    span = history.bin_seconds * BINS
    step = next((s for s in _TICKS if span / s <= 8), math.ceil(span / 8))
    labels = (
        tag("span", clock(time), style=f"left:{time / span:.2%}")
        for time in range(0, int(span * 0.98) + 1, step)
    )
    return _row("", tag("div.axis", labels))


def _bands(timeline: Timeline, history: History, least: State) -> Iterator[Html]:
    """Colour each column by its worst state, so that a short fault stays visible."""
    columns: dict[int, Change] = {}
    for change, until in timeline.spans(history.end):
        first = int(change.time / history.bin_seconds)
        for column in range(first, max(first + 1, math.ceil(until / history.bin_seconds))):
            if column not in columns or change.state > columns[column].state:
                columns[column] = change
    for change, run in groupby(columns, key=columns.__getitem__):
        if change.state >= least:
            covered = list(run)
            title = tag("title", f"{clock(change.time)} {change.state.name} {change.detail}")
            size = {"x": covered[0], "width": len(covered), "height": _HEIGHT}
            yield tag(f"rect.{change.state.name}", title, **size)


def states(history: History) -> list[Html]:
    """Return a strip of states for the robot and for each channel, then the time axis."""
    strips = [
        _row(timeline.name, _plot("strip", _bands(timeline, history, State.UNKNOWN)))
        for timeline in (history.robot, *history.channels)
    ]
    return [*strips, time_axis(history)]


def _envelope(
    kind: str, ranges: Mapping[int, Sequence[float]], y: Callable[[float], float]
) -> Html:
    """Fill between each column's least and greatest value. A gap in the data stays a gap."""
    columns = sorted(ranges)
    usual = median([b - a for a, b in pairwise(columns)] or [1])
    runs = [columns[:1]]
    for before, column in pairwise(columns):
        if column - before > 2.5 * usual:
            runs.append([])
        runs[-1].append(column)

    def edge(run: Sequence[int], side: int) -> str:
        heights = (min(max(y(ranges[column][side]), 0.0), 1.0) for column in run)
        return " ".join(f"{x} {98 - 96 * h:.0f}" for x, h in zip(run, heights, strict=True))

    outline = "".join(f"M{edge(run, 1)} {edge(run[::-1], 0)}Z" for run in runs)
    return tag(f"path.{kind}", d=outline, transform="translate(.5)")


def _logarithmic(
    label: Content, ranges: Mapping[int, Sequence[float]], floor: float, backdrop: Html
) -> Html:
    top = math.ceil(math.log10(max(floor, *(high for _, high in ranges.values()))))
    lows = sorted(low for low, _ in ranges.values())
    # A filter knows nothing at first, which must not squeeze the rest against the top.
    least = max(floor, 10.0 ** (top - 8), lows[len(lows) // 100])
    bottom = min(math.floor(math.log10(least)), top - 2)
    curve = _envelope(
        "curve", ranges, lambda v: (math.log10(max(v, floor)) - bottom) / (top - bottom)
    )
    return _row(label, _plot("chart", backdrop, curve), (f"{10.0**top:g}", f"{10.0**bottom:g}"))


def _innovations(axis: str, bins: Mapping[int, Sequence[float]], backdrop: Html) -> Html:
    sizes = sorted(max(-cell[0], cell[1]) for cell in bins.values())
    bounds = sorted(_SIGMAS * cell[2] for cell in bins.values())
    # One jump must not flatten the rest, so it runs off the chart and the label gives its size.
    limit = 1.3 * max(sizes[int(0.97 * len(sizes))], bounds[int(0.75 * len(bounds))]) or 1.0
    expected = {column: (-_SIGMAS * c[2], _SIGMAS * c[2]) for column, c in bins.items()}

    def y(value: float) -> float:
        return 0.5 + value / limit / 2

    plot = _plot("chart", backdrop, _envelope("bound", expected, y), _envelope("curve", bins, y))
    label = (f"Innovation in {axis}", tag("small", f"largest {amount(sizes[-1], axis)}"))
    return _row(label, plot, (f"+{amount(limit, axis)}", f"−{amount(limit, axis)}"))


def scores(channel: ChannelHistory, history: History) -> list[Html]:
    """Return a channel's proficiency, K-L score and innovations, with its faults shaded."""
    name = f"faults{history.channels.index(channel)}"
    faults = tag("g.backdrop", _bands(channel, history, State.DEGRADED), id=name)
    again = tag("use", href=f"#{name}")
    proficiency = {column: cell[:2] for column, cell in channel.fit.items()}
    distance = {column: cell[2:] for column, cell in channel.fit.items()}
    return [
        _logarithmic(("Proficiency", tag("small", "higher is better")), proficiency, 1e-12, faults),
        _logarithmic(("K-L score", tag("small", "lower is better")), distance, 1e-3, again),
        *(_innovations(axis, bins, again) for axis, bins in channel.axes.items()),
        time_axis(history),
    ]
