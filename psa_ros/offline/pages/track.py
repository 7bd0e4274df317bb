"""The robot's track, coloured by its state, on the map if there is one."""

import base64
import io
import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from psa_ros.monitor.report import State
from psa_ros.monitor.scan.grid import OCCUPIED_FROM, OccupancyMap
from psa_ros.offline.history import TrackPoint
from psa_ros.offline.pages.markup import Html, tag

_WIDTH, _HEIGHT, _MARGIN = 1000, 520, 40
_MAP_PIXELS = 1400
_MARKS = 30
"""More rings than this would hide the track."""


def draw(track: Sequence[TrackPoint], floor: OccupancyMap | None) -> Html:
    """Draw the points that are in the track's commonest frame."""
    track = [point for point in track if math.isfinite(point.x + point.y)]
    if not track:
        return tag("p.hint", "No channel gave a pose to draw.")
    frame = Counter(point.frame for point in track).most_common(1)[0][0]
    track = [point for point in track if point.frame == frame]
    xs, ys = [point.x for point in track], [point.y for point in track]
    scale = min(
        (_WIDTH - 2 * _MARGIN) / max(max(xs) - min(xs), 4.0),
        (_HEIGHT - 2 * _MARGIN) / max(max(ys) - min(ys), 4.0),
    )
    middle = complex(max(xs) + min(xs), max(ys) + min(ys)) / 2

    def place(x: float, y: float) -> tuple[float, float]:
        across, up = (x - middle.real) * scale, (y - middle.imag) * scale
        return round(_WIDTH / 2 + across, 1), round(_HEIGHT / 2 - up, 1)

    points = [place(point.x, point.y) for point in track]
    backdrop = ""
    if floor and floor.frame == frame:
        backdrop = _image(floor, place(*floor.origin[:2]), scale)
    timed = [
        (round(p.time, 1), round(x), round(y)) for p, (x, y) in zip(track, points, strict=True)
    ]
    return tag(
        "svg.track",
        backdrop,
        _lines(track, points),
        _label("start", points[0]),
        _ruler(scale),
        tag(
            "text",
            f"frame {frame}" if frame else "",
            x=_WIDTH - 14,
            y=_HEIGHT - 16,
            text_anchor="end",
        ),
        tag("circle.here", r=7, cx=-99),
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        data_points=json.dumps(timed[:: len(timed) // 1200 + 1], separators=(",", ":")),
    )


def _lines(track: Sequence[TrackPoint], points: Sequence[tuple[float, float]]) -> Iterator[Html]:
    """Draw the worst state last, and ring where each fault began: a parked robot draws no line."""
    paths = dict.fromkeys(State, "")
    marks: dict[State, list[tuple[float, float]]] = {State.DEGRADED: [], State.FAILED: []}
    for state, run in groupby(range(len(track)), key=lambda index: track[index].state):
        indices = list(run)
        stretch = [point for point, _ in groupby(points[indices[0] : indices[-1] + 2])]
        paths[state] += "M" + " ".join(f"{x:g} {y:g}" for x, y in stretch) + "h0"
        marks.get(state, []).append(stretch[0])
    for state, outline in paths.items():
        if outline:
            yield tag(f"path.{state.name}", d=outline)
    for state, places in marks.items():
        for x, y in places if len(places) <= _MARKS else ():
            yield tag(f"circle.mark.{state.name}", cx=x, cy=y, r=4)


def _label(text: str, at: tuple[float, float]) -> Html:
    x, y = at
    return tag("g", tag("circle.start", cx=x, cy=y, r=5), tag("text", text, x=x + 9, y=y - 8))


def _ruler(scale: float) -> Html:
    decade = 10.0 ** math.floor(math.log10(180 / scale))
    metres = max(step * decade for step in (1, 2, 5) if step == 1 or step * decade * scale <= 180)
    bar = tag("path.ruler", d=f"M16 {_HEIGHT - 22}v6h{metres * scale:.1f}v-6")
    return tag("g", bar, tag("text", f"{metres:g} m", x=24 + metres * scale, y=_HEIGHT - 16))


def _image(floor: OccupancyMap, corner: tuple[float, float], scale: float) -> Html:
    from PIL import Image

    # Shrink by the greatest value in each block, so that thin walls survive.
    block = math.ceil(max(floor.cells.shape) / _MAP_PIXELS)
    cells = floor.cells
    for axis in (0, 1):
        cells = np.maximum.reduceat(cells, np.arange(0, cells.shape[axis], block), axis=axis)
    image = Image.fromarray(
        (cells >= 0).astype(np.uint8) + (cells >= OCCUPIED_FROM).astype(np.uint8)
    )
    image.putpalette([128, 138, 152] * 3)
    png = io.BytesIO()
    image.save(png, "png", bits=2, transparency=bytes([0, 34, 230]))
    size = scale * floor.resolution * block
    turn = -math.degrees(floor.origin[2])
    return tag(
        "image",
        href="data:image/png;base64," + base64.b64encode(png.getvalue()).decode(),
        width=cells.shape[1],
        height=cells.shape[0],
        transform=f"translate({corner[0]} {corner[1]}) rotate({turn:.3f}) scale({size} {-size})",
    )
