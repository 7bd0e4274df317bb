"""Put an error into a message, so that its fields still agree with each other."""

import cmath
import copy
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

import numpy as np

from psa_ros.errors import UserError
from psa_ros.sim.geography import displace
from psa_ros.sim.messages import seconds


@dataclass(slots=True)
class Error:
    """What a fault does to a value now. ``rate`` is how fast ``offset`` grows."""

    offset: float = 0.0
    gain: float = 1.0
    rate: float = 0.0
    direction: complex = 1.0
    noise: Callable[[], float] = float

    def scalar(self, value: float) -> float:
        """Return a number with the error."""
        return self.gain * value + self.offset + self.noise()

    def shift(self, travelled: complex) -> complex:
        """Return the error of a position that has moved so far since the fault began."""
        scatter = complex(self.noise(), self.noise())
        return (self.gain - 1.0) * travelled + self.offset * self.direction + scatter


Edit = Callable[[Any, Error | None], Any]
"""Takes each message of a topic in turn, with no error while the fault is not active."""

_RATES = {"vx": "linear.x", "vy": "linear.y", "yaw_rate": "angular.z"}
_METRES_A_DEGREE = 111_200.0


def editor(example: Any, topic: str, kind: str, axis: str) -> Edit:
    """Return the edit for an axis of messages like ``example``, or raise UserError."""
    pose, twist = _inner(example, "pose"), _inner(example, "twist")
    choices: dict[str, Callable[[], Edit]] = {}
    if hasattr(example, "latitude"):
        choices["position"] = _Fix
    if hasattr(example, "angular_velocity"):
        choices["yaw_rate"] = _Gyro
    if pose and (kind in ("jump", "drift") or not twist):
        choices["position"] = lambda: _Position(pose, twist)
    if twist:
        if kind == "gain":
            choices["motion"] = lambda: _Motion(pose, twist, tuple(_RATES))
        choices.update(dict.fromkeys(_RATES, lambda: _Motion(pose, twist, (axis or "vx",))))
    if pose:
        choices["position"] = lambda: _Position(pose, twist)
    if kind != "gain" and (pose or hasattr(example, "orientation")):
        choices["yaw"] = lambda: _heading(f"{pose}.orientation".lstrip("."))
    fields = (name for name in ("range", "ranges", "data") if hasattr(example, name))
    chosen = axis or next(iter(choices), "") or next(fields, "")
    if chosen in choices:
        return choices[chosen]()
    try:
        if chosen and np.asarray(_get(example, chosen)).dtype.kind in "iuf":
            return _field(chosen)
    except (AttributeError, IndexError, TypeError, ValueError):
        pass
    problem = f"has no axis {axis}" if axis else "needs an axis"
    offer = "".join(f"{choice}, " for choice in choices) + "or " * bool(choices)
    raise UserError(f"{topic} {problem} for a {kind}; give {offer}the path of a numeric field")


def changed(message: Any, path: str, value: Any) -> Any:
    """Return a copy with a new value at a path such as ``effort[2]``. The rest is shared."""
    return _changed(message, _steps(path), value)


def _changed(whole: Any, steps: tuple[str | int, ...], value: Any) -> Any:
    step = steps[0]
    if len(steps) > 1:
        value = _changed(_part(whole, step), steps[1:], value)
    clone = copy.copy(whole)
    if isinstance(step, int):
        clone[step] = value
    else:
        setattr(clone, step, value)
    return clone


@cache
def _steps(path: str) -> tuple[str | int, ...]:
    return tuple(int(step) if step.isdigit() else step for step in re.findall(r"[^.\[\]]+", path))


def _part(whole: Any, step: str | int) -> Any:
    return whole[step] if isinstance(step, int) else getattr(whole, step)


def _get(message: Any, path: str) -> Any:
    return reduce(_part, _steps(path), message)


def _inner(message: Any, name: str) -> str:
    """Return the path of a pose or twist, which may be wrapped with a covariance."""
    if not hasattr(message, name) or not hasattr(message, "header"):
        return ""
    return f"{name}.{name}" if hasattr(getattr(message, name), name) else name


def _field(path: str) -> Edit:
    def edit(message: Any, error: Error | None) -> Any:
        if error is None:
            return message
        try:
            old = np.asarray(_get(message, path))
        except IndexError:  # A list may be shorter in some messages.
            return message
        new = np.array([error.scalar(value) for value in old.ravel().tolist()])
        if old.dtype.kind != "f":
            new = new.round()
        new = new.astype(old.dtype).reshape(old.shape)
        return changed(message, path, new if old.ndim else new.item())

    return edit


def _yaw(q: Any) -> float:
    return math.atan2(2 * (q.w * q.z + q.x * q.y), q.w**2 + q.x**2 - q.y**2 - q.z**2)


def _turned(message: Any, path: str, angle: float) -> Any:
    """Turn an orientation about the world's vertical."""
    if not angle:
        return message
    q, half = copy.copy(_get(message, path)), cmath.rect(1.0, angle / 2)
    upright, tilt = half * complex(q.w, q.z), half * complex(q.x, q.y)
    q.w, q.z, q.x, q.y = upright.real, upright.imag, tilt.real, tilt.imag
    return changed(message, path, q)


def _added(message: Any, path: str, shift: complex, rise: float = 0.0) -> Any:
    vector = copy.copy(_get(message, path))
    vector.x, vector.y, vector.z = vector.x + shift.real, vector.y + shift.imag, vector.z + rise
    return changed(message, path, vector)


def _heading(path: str) -> Edit:
    return lambda message, error: _turned(message, path, error.scalar(0.0) if error else 0.0)


class _Interval:
    """The time between a topic's stamps."""

    def __init__(self) -> None:
        self._latest = math.inf

    def __call__(self, message: Any) -> float:
        previous, self._latest = self._latest, seconds(message)
        return max(0.0, self._latest - previous)


class _Fix:
    def __init__(self) -> None:
        self._first: Any = None

    def __call__(self, fix: Any, error: Error | None) -> Any:
        if error is None or not math.isfinite(fix.latitude + fix.longitude):
            return fix
        first = self._first = self._first or fix
        east = math.remainder(fix.longitude - first.longitude, 360.0)
        degrees = complex(
            east * math.cos(math.radians(fix.latitude)), fix.latitude - first.latitude
        )
        moved = copy.copy(fix)
        shift = error.shift(degrees * _METRES_A_DEGREE)
        moved.latitude, moved.longitude = displace(fix.latitude, fix.longitude, shift)
        return moved


class _Position:
    """Moves a pose. A drift also shows in the twist, if the topic fills that in."""

    def __init__(self, pose: str, twist: str) -> None:
        self._pose, self._twist = pose, twist
        self._first: complex | None = None
        self._has_twist = False

    def __call__(self, message: Any, error: Error | None) -> Any:
        if self._twist and not self._has_twist:
            self._has_twist = _get(message, self._twist).linear.x != 0.0
        if error is None:
            return message
        pose = _get(message, self._pose)
        here = complex(pose.position.x, pose.position.y)
        self._first = here if self._first is None else self._first
        if self._has_twist:
            linear = _get(message, self._twist).linear
            creep = error.rate * error.direction * cmath.rect(1.0, -_yaw(pose.orientation))
            creep += (error.gain - 1.0) * complex(linear.x, linear.y)
            message = _added(message, f"{self._twist}.linear", creep)
        return _added(message, f"{self._pose}.position", error.shift(here - self._first))


class _Motion:
    """Changes a twist, and integrates the change into the pose, where it stays for good."""

    def __init__(self, pose: str, twist: str, axes: tuple[str, ...]) -> None:
        self._pose, self._twist, self._axes = pose, twist, axes
        self._interval = _Interval()
        self._previous: tuple[complex, float] | None = None
        self._shift, self._turn = 0j, 0.0

    def __call__(self, message: Any, error: Error | None) -> Any:
        gain, extra = dict.fromkeys(_RATES, 1.0), dict.fromkeys(_RATES, 0.0)
        if error:
            for axis in self._axes:
                path = f"{self._twist}.{_RATES[axis]}"
                gain[axis], extra[axis] = error.gain, error.scalar(0.0)
                message = changed(message, path, gain[axis] * _get(message, path) + extra[axis])
        if not self._pose:
            return message
        pose, dt = _get(message, self._pose), self._interval(message)
        here, yaw = complex(pose.position.x, pose.position.y), _yaw(pose.orientation)
        if not cmath.isfinite(here + yaw):
            return message
        (there, before), self._previous = self._previous or (here, yaw), (here, yaw)
        if not (error or self._shift or self._turn):
            return message
        turn = math.remainder(yaw - before, math.tau)
        step = (here - there) * cmath.rect(1.0, -before - turn / 2)
        wrong_turn = gain["yaw_rate"] * turn + extra["yaw_rate"] * dt
        wrong_step = complex(
            gain["vx"] * step.real + extra["vx"] * dt, gain["vy"] * step.imag + extra["vy"] * dt
        )
        self._shift += wrong_step * cmath.rect(1.0, before + self._turn + wrong_turn / 2)
        self._shift -= here - there
        self._turn += wrong_turn - turn
        message = _added(message, f"{self._pose}.position", self._shift)
        return _turned(message, f"{self._pose}.orientation", self._turn)


class _Gyro:
    """Changes the rate about the robot's vertical, and turns the orientation by its integral."""

    def __init__(self) -> None:
        self._interval = _Interval()
        self._force = [0.0, 0.0, 0.0]
        self._samples = 0
        self._up: tuple[float, ...] = ()
        self._turn = 0.0

    def __call__(self, imu: Any, error: Error | None) -> Any:
        dt = self._interval(imu)
        force = imu.linear_acceleration
        if not self._up and math.isfinite(force.x + force.y + force.z):
            x, y, z = self._force
            self._force = [x + force.x, y + force.y, z + force.z]
            self._samples += 1
        if error:
            x, y, z = self._up = self._up or self._vertical(imu.orientation)
            spin = imu.angular_velocity
            rate = x * spin.x + y * spin.y + z * spin.z
            if math.isfinite(extra := error.scalar(rate) - rate):
                self._turn += extra * dt
                imu = _added(imu, "angular_velocity", extra * complex(x, y), extra * z)
        return _turned(imu, "orientation", self._turn)

    def _vertical(self, q: Any) -> tuple[float, ...]:
        """Find "up" in the sensor's frame from gravity, since many bags have no transforms."""
        up = self._force
        if math.hypot(*up) <= 5.0 * self._samples:  # Gravity is removed, or not measured.
            up = [
                2 * (q.x * q.z - q.w * q.y),
                2 * (q.y * q.z + q.w * q.x),
                1 - 2 * (q.x**2 + q.y**2),
            ]
        length = math.hypot(*up)
        up = [part / length for part in up]
        # Mountings are nearly always square, so a small tilt is the ground's.
        return tuple(map(float, map(round, up))) if max(map(abs, up)) > 0.98 else tuple(up)
