"""What to draw of a report, as plain shapes. Points in the plane are complex numbers, x + iy."""

import cmath
import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from psa_ros.monitor.report import Beams, Cause, ChannelReport, Pose, Report, Scores, State

Colour = tuple[float, float, float, float]

COLOURS: dict[State, Colour] = {
    State.UNKNOWN: (0.64, 0.68, 0.73, 1.0),
    State.OK: (0.2, 0.82, 0.6, 1.0),
    State.DEGRADED: (1.0, 0.75, 0.2, 1.0),
    State.FAILED: (1.0, 0.27, 0.3, 1.0),
}
WHITE: Colour = (1.0, 1.0, 1.0, 1.0)
_FITS = {1: COLOURS[State.OK], 0: COLOURS[State.UNKNOWN], -1: COLOURS[State.FAILED]}
_TEXT = "TEXT_VIEW_FACING"
_LINE = (0.04, 0.0, 0.0)
_LABEL = (0.0, 0.0, 0.4)
_CIRCLE = [cmath.rect(1.0, math.tau * step / 32) for step in range(33)]

SIGMAS = 3.0
"""The size of a predicted region, in standard deviations."""
_DIAL = 0.35
"""A dial's radius in metres, which stands for ``SIGMAS``."""
_RING = 2.0
"""Metres from the robot to its dials."""
_OFF_SCALE = 1.6
_FARTHEST = 1e4
"""rviz keeps 32-bit floats, and rejects a marker that overflows them."""
_TRAIL_POINTS = 400
_TRAIL_STEP = 0.25
_PARKED_STEP = 2.0
"""The scatter of a parked robot's fixes must not use up the trail."""


@dataclass(slots=True)
class Shape:
    """One marker. ``kind`` names a constant of visualization_msgs/Marker."""

    group: str
    kind: str
    frame: str
    colour: Colour
    size: tuple[float, float, float]
    at: complex = 0j
    height: float = 0.0
    yaw: float = 0.0
    text: str = ""
    points: Sequence[complex] = ()
    colours: Sequence[Colour] = ()


class Scene:
    """Remembers the trail, and draws it with the newest report.

    The state and the dials are in the base frame, so they show with no pose and no TF.
    """

    def __init__(self, base_frame: str) -> None:
        self._base = base_frame
        self._trail: deque[tuple[str, complex, State]] = deque(maxlen=_TRAIL_POINTS)
        self._stamp = -math.inf

    def follow(self, report: Report) -> None:
        """Extend the trail. Call it every cycle, so that a short fault leaves its mark."""
        if report.stamp < self._stamp - 1.0:
            self._trail.clear()
        self._stamp = report.stamp
        if pose := report.pose:
            here = complex(pose.x, pose.y)
            if self._trail:
                frame, last, state = self._trail[-1]
                step = _TRAIL_STEP if report.moving else _PARKED_STEP
                if state is report.state and frame == pose.frame and abs(here - last) < step:
                    return
            self._trail.append((pose.frame, here, report.state))

    def shapes(self, report: Report) -> Iterator[Shape]:
        """Yield all that is to be seen now."""
        base, pose, colour = self._base, report.pose, COLOURS[report.state]
        yield Shape("state", "CYLINDER", base, _faint(colour, 0.5), (1.1, 1.1, 0.02), 0j, 0.05)
        yield Shape("state", "ARROW", base, colour, (0.5, 0.1, 0.1), 0.55 + 0j, 0.05)
        text = _caption(report.state.name, report.cause)
        yield Shape("state", _TEXT, base, WHITE, (0.0, 0.0, 0.5), 0j, 1.5, text=text)
        count = len(report.channels)
        radius = max(_RING, 0.3 * count)
        for index, channel in enumerate(report.channels):
            # None lies straight behind the robot, on its trail.
            place = -cmath.rect(radius, -math.tau * (index + 0.5) / count)
            yield from _dial(channel, base, place, pose.yaw if pose else 0.0)
            if channel.beams and len(channel.beams.points):
                yield _beams(channel.name, channel.beams)
        if pose:
            for shape in self._in_the_world(report, pose):
                yield shape if pose.frame else _seen_from(pose, base, shape)

    def _in_the_world(self, report: Report, pose: Pose) -> Iterator[Shape]:
        here, points, colours = complex(pose.x, pose.y), [], []
        for frame, point, state in self._trail:
            if frame == pose.frame:
                points.append(point - here)
                colours.append(COLOURS[state])
        if points and points[-1]:
            points.append(0j)
            colours.append(COLOURS[report.state])
        if len(points) > 1:
            size = (0.08, 0.0, 0.0)
            yield Shape(
                "trail", "LINE_STRIP", pose.frame, WHITE, size, here, 0.02, 0.0, "", points, colours
            )
        # A laser and its localizer share their scores, which take the worse one's colour.
        owners = {id(c.scores): c for c in sorted(report.channels, key=lambda c: c.state)}
        for channel in owners.values():
            if channel.scores and channel.scores.axes[:2] == ("x", "y"):
                yield from _region(channel, channel.scores, pose.frame, here)


def _caption(title: str, cause: Cause) -> str:
    """Use no spaces, which rviz2 draws a metre wide whatever the size of the text."""
    return f"{title}\n{cause.name.lower()}" if cause else title


def _dial(channel: ChannelReport, frame: str, at: complex, yaw: float) -> Iterator[Shape]:
    """A disc for the predicted region, whatever its units, and a dot for the observation."""
    group, scores, colour = f"dials/{channel.name}", channel.scores, COLOURS[channel.state]
    size = (2.0 * _DIAL, 2.0 * _DIAL, 0.02)
    yield Shape(group, "CYLINDER", frame, _faint(colour, 0.6), size, at, 0.05)
    outside, text = at * (1.0 + 3.2 * _DIAL / abs(at)), _caption(channel.name, channel.cause)
    yield Shape(group, _TEXT, frame, colour, _LABEL, outside, 0.1, text=text)
    if scores:
        pairs = zip(scores.innovation, scores.spread, strict=True)
        errors = [error / max(spread, 1e-12) / SIGMAS for error, spread in pairs]
        direction = _angle(complex(*errors[:2])) - (yaw if scores.axes[0] == "x" else 0.0)
        dot = at + cmath.rect(_DIAL * min(max(map(abs, errors)), _OFF_SCALE), direction)
        yield Shape(group, "SPHERE", frame, WHITE, (0.14, 0.14, 0.14), dot, 0.1)


def _region(channel: ChannelReport, scores: Scores, frame: str, at: complex) -> Iterator[Shape]:
    """A position's predicted ellipse and its observation, to scale, with the former at ``at``."""
    group, colour = f"positions/{channel.name}", COLOURS[channel.state]
    major, minor, yaw = _ellipse(scores)
    outline = [SIGMAS * complex(major * turn.real, minor * turn.imag) for turn in _CIRCLE]
    yield Shape(group, "LINE_STRIP", frame, colour, _LINE, at, 0.1, yaw, points=outline)
    error = complex(*scores.innovation[:2])
    error /= max(1.0, abs(error) / _FARTHEST)
    yield Shape(group, "SPHERE", frame, WHITE, (0.2, 0.2, 0.2), at + error, 0.1)
    if abs(error) > 0.1:
        yield Shape(group, "LINE_STRIP", frame, colour, _LINE, at, 0.1, points=(0j, error))
    if abs(error) > _RING:
        beyond = at + error * (1.0 + 0.7 / abs(error))
        yield Shape(group, _TEXT, frame, colour, _LABEL, beyond, 0.1, text=channel.name)


def _ellipse(scores: Scores) -> tuple[float, float, float]:
    """Return the deviations along the ellipse's axes, and its yaw.

    J gives only the correlation, as it is blind to separate modes and the spread is not.
    """
    information, correlation = np.reshape(scores.information, (len(scores.axes), -1)), 0.0
    with suppress(np.linalg.LinAlgError):
        (xx, xy), (_, yy) = np.linalg.inv(information)[:2, :2].tolist()
        if xy * xy < xx * yy < math.inf:
            correlation = xy / math.sqrt(xx * yy)
    x, y = (min(spread, _FARTHEST) for spread in scores.spread[:2])
    mean, skew = (x * x + y * y) / 2.0, complex((x * x - y * y) / 2.0, correlation * x * y)
    major, minor = (math.sqrt(max(mean + sign * abs(skew), 1e-6)) for sign in (1.0, -1.0))
    return major, minor, _angle(skew) / 2.0


def _beams(name: str, beams: Beams) -> Shape:
    points = [complex(x, y) for x, y in beams.points.tolist()]
    colours = [_FITS[fit] for fit in beams.fit.tolist()]
    size = (0.14, 0.14, 0.14)
    return Shape(
        f"beams/{name}", "SPHERE_LIST", beams.frame, WHITE, size, points=points, colours=colours
    )


def _seen_from(pose: Pose, base: str, shape: Shape) -> Shape:
    """Move a shape from a world that TF does not know, such as GNSS's, into the base frame."""
    shape.at = (shape.at - complex(pose.x, pose.y)) * cmath.rect(1.0, -pose.yaw)
    shape.frame, shape.yaw = base, shape.yaw - pose.yaw
    return shape


def _angle(point: complex) -> float:
    """cmath.phase raises where the angle underflows."""
    return math.atan2(point.imag, point.real)


def _faint(colour: Colour, alpha: float) -> Colour:
    return (*colour[:3], alpha)
