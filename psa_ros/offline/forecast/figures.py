"""The figures of a forecast."""

import math
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from psa_ros.monitor.scan.grid import OCCUPIED_FROM, OccupancyMap
from psa_ros.offline.forecast.localizability import UNFIXED, Profile, Survey
from psa_ros.offline.forecast.plan import Forecast
from psa_ros.offline.wording import length

_BLUE, _RED, _AMBER, _GREEN, _INK = "#2f62c9", "#cf2f3f", "#f7bb3b", "#4cb69f", "#19212c"
_PIXELS = 1500
_SHARPEST, _WEAKEST = 0.005, 0.1
"""The metres at the two ends of the colour scale."""


def _figure(height: float, width: float = 9.0) -> Figure:
    return Figure((width, height), dpi=130, constrained_layout=True)


def _plain(axes: Any) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def proficiency(forecast: Forecast) -> Figure:
    """Draw each channel on its own scale, as their units differ."""
    outlooks = forecast.rehearsal.outlooks
    figure = _figure(0.9 + 1.35 * max(len(outlooks), 1))
    figure.suptitle("A priori proficiency (higher is better; shaded while learning)")
    panels: Any = figure.subplots(max(len(outlooks), 1), sharex=True, squeeze=False)[:, 0]
    for axes, outlook in zip(panels, outlooks, strict=False):
        values = [moment.proficiency for moment in outlook.moments]
        axes.plot([moment.time for moment in outlook.moments], values, color=_BLUE)
        learned = forecast.duration if outlook.learned_after is None else outlook.learned_after
        axes.axvspan(0.0, learned, color="0.92", linewidth=0)
        axes.set(xlim=(0.0, forecast.duration), ylim=(0.0, 1.15 * max(values) or 1.0))
        axes.set_title(f"{outlook.name} ({', '.join(a.name for a in outlook.axes)})", loc="left")
        _plain(axes)
    panels[-1].set_xlabel("seconds from the start")
    return figure


def losses(forecast: Forecast) -> Figure:
    """Draw how long the robot lasts without each channel, and how the error's bound grows."""
    lost, horizon = forecast.rehearsal.losses, forecast.plan.horizon
    drifting = [loss for loss in lost if loss.drifts]
    heights = [0.9 + 0.35 * len(lost), *[2.6] * bool(drifting)]
    figure = _figure(sum(heights) + 0.4)
    panels: Any = figure.subplots(
        len(heights), sharex=True, squeeze=False, gridspec_kw={"height_ratios": heights}
    )[:, 0]
    bars = panels[0].barh(
        [f"without {loss.channel}" for loss in lost],
        [min(loss.holds, horizon) for loss in lost],
        color=[_GREEN if loss.holds == math.inf else _AMBER for loss in lost],
    )
    labels = [length(loss.holds) if loss.holds < math.inf else "not FAILED" for loss in lost]
    panels[0].bar_label(bars, labels, padding=4)
    panels[0].invert_yaxis()
    panels[0].set_title("Time until the robot is FAILED", loc="left")
    if drifting:
        axes, tolerance = panels[1], forecast.plan.config.tolerance.position
        for index, loss in enumerate(drifting):
            for run, curve in enumerate(loss.curves):
                label = None if run else f"without {loss.channel}"
                axes.plot(*np.transpose(curve), color=f"C{index}", alpha=0.6, label=label)
        axes.axhline(tolerance, color=_RED, linestyle="--", label="tolerance")
        axes.set(ylabel="m", ylim=(0.0, 1.15 * tolerance))
        axes.set_title(
            "The monitor's bound on the error beyond usual scatter, by trial", loc="left"
        )
        axes.legend(loc="lower right")
    panels[-1].set(xlabel="seconds since the loss", xlim=(0.0, 1.15 * horizon))
    for axes in panels:
        _plain(axes)
        axes.set_axisbelow(True)
    return figure


def localizability(floor: OccupancyMap, survey: Survey, profile: Profile | None) -> Figure:
    """Colour the free space by one scan's bound, with the route over it and its profile below."""
    rows, columns = (np.flatnonzero((floor.cells >= 0).any(axis=axis)) for axis in (1, 0))
    stride = math.ceil(max(int(np.ptp(rows)), int(np.ptp(columns)), 1) / _PIXELS)
    rows, columns = (np.arange(known[0], known[-1] + 1, stride) for known in (rows, columns))
    # The greatest value in each pixel, so that thin walls survive.
    cells = np.maximum.reduceat(floor.cells[: rows[-1] + stride], rows, axis=0)
    cells = np.maximum.reduceat(cells[:, : columns[-1] + stride], columns, axis=1)
    bounds = survey.deviations[np.ix_(rows // survey.block, columns // survey.block)]
    edges = np.array([columns[0], columns[-1] + stride, rows[0], rows[-1] + stride])
    extent = (edges * floor.resolution).tolist()
    placed = Affine2D().rotate(floor.origin[2]).translate(*floor.origin[:2])
    corners = placed.transform([(x, y) for x in extent[:2] for y in extent[2:]])
    wide, tall = np.ptp(corners, axis=0).tolist()

    heights = [min(max(7.2 * tall / wide, 2.5), 9.0), *[1.7] * bool(profile)]
    figure = _figure(sum(heights) + 1.0, 9.0 if wide > tall / 2.0 else 6.5)
    figure.suptitle("How well one scan fixes the position, in its weakest direction")
    panels: Any = figure.subplots(
        len(heights), squeeze=False, gridspec_kw={"height_ratios": heights}
    )[:, 0]
    axes = panels[0]
    style = {"extent": extent, "origin": "lower", "transform": placed + axes.transData}
    colours = colormaps["viridis"].with_extremes(over=_RED)
    shown = np.ma.masked_where(cells != 0, bounds)
    norm = LogNorm(_SHARPEST, _WEAKEST)
    image = axes.imshow(shown, colours, norm, interpolation="nearest", **style)
    walls = np.ma.masked_less(cells, OCCUPIED_FROM)
    axes.imshow(walls, ListedColormap([_INK]), interpolation="nearest", **style)
    (left, bottom), (right, top) = corners.min(axis=0), corners.max(axis=0)
    axes.set(xlim=(left, right), ylim=(bottom, top), xlabel="x (m)", ylabel="y (m)")
    ticks = [0.005, 0.01, 0.02, 0.05, 0.1]
    bar = figure.colorbar(image, ax=axes, extend="max", ticks=ticks, format="%g", shrink=0.8)
    bar.set_label("bound (m); red is worse")
    bar.minorticks_off()
    if profile:
        _route(axes, panels[1], profile)
    return figure


def _route(on_map: Any, below: Any, profile: Profile) -> None:
    places, weak = profile.places, profile.weakest
    stretch = places[(profile.distances >= weak.start) & (profile.distances <= weak.end)]
    for colour, width in (_INK, 2.8), ("white", 1.4):
        on_map.plot(places.real, places.imag, color=colour, linewidth=width)
    ends = [0, len(stretch) - 1]
    marks = {"color": _AMBER, "markeredgecolor": _INK, "linewidth": 2.2, "markevery": ends}
    on_map.plot(stretch.real, stretch.imag, "D-", **marks)
    on_map.plot(places[0].real, places[0].imag, "o", color="white", markeredgecolor=_INK)
    below.semilogy(profile.distances, profile.deviations, color=_BLUE)
    below.axvspan(weak.start, weak.end, color=_AMBER, alpha=0.6, linewidth=3)
    below.set_yticks([0.01, 0.1, UNFIXED], ["0.01", "0.1", "not fixed"])
    below.set(xlabel="metres along the route", ylabel="bound (m)", xlim=profile.distances[[0, -1]])
    below.set_title("From the white dot; the weakest stretch is amber", loc="left")
    _plain(below)
