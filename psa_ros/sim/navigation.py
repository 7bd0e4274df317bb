"""Stands for Nav2 and twist_mux: follows a route on an estimate, and obeys as they document."""

import cmath
import math
from collections.abc import Sequence
from itertools import cycle

import numpy as np

from psa_ros.monitor.scan.grid import Floats
from psa_ros.monitor.scan.planar import Planar, wrap
from psa_ros.sim.robot import Vehicle

Velocity = tuple[float, float]
"""A speed and a yaw rate."""

NAVIGATION, LOCK, STOP, TELEOP = 10, 50, 50, 100
"""The priorities in twist_mux."""
_TIMEOUT = 0.5
_CLEARANCE, _LOOKAHEAD = 0.22, 0.7
_SWERVES = np.array(sorted(np.linspace(-math.pi, math.pi, 37)[1:], key=abs))


class Mux:
    """twist_mux, and the base behind it, which keeps its last command until its watchdog fires.

    Args:
        lock_timeout: seconds without a message after which the lock closes; 0 for never.
    """

    def __init__(self, lock_timeout: float = _TIMEOUT) -> None:
        self._lock_timeout = lock_timeout
        self._lock = False, -math.inf
        self._heard: dict[int, float] = {}
        self._output: tuple[Velocity, float] = (0.0, 0.0), -math.inf

    def lock(self, now: float, locked: bool) -> None:
        """Take a message of the lock. This sends nothing to the base."""
        self._lock = locked, now

    def locked(self, now: float) -> bool:
        """Whether the lock masks the inputs below it."""
        return self._lock[0] or 0.0 < self._lock_timeout < now - self._lock[1]

    def command(self, now: float, priority: int, velocity: Velocity) -> None:
        """Take a message of an input."""
        self._heard[priority] = now
        best = max(each for each, heard in self._heard.items() if now - heard <= _TIMEOUT)
        if priority == best and (priority >= LOCK or not self.locked(now)):
            self._output = velocity, now

    def output(self, now: float) -> Velocity:
        """What the base does."""
        velocity, sent = self._output
        return velocity if now - sent <= _TIMEOUT else (0.0, 0.0)


class Navigator:
    """A waypoint follower and its controller. The route is driven round and round."""

    def __init__(self, vehicle: Vehicle, route: Sequence[complex], reach: float) -> None:
        self._vehicle, self._reach = vehicle, reach
        self._route = cycle(route)
        self._goal = next(self._route)
        self._speed = vehicle.speed
        self.following = True
        self.reached = 0
        """How many waypoints it believes to have reached."""

    def limit(self, percentage: bool, value: float) -> None:
        """Take a nav2_msgs/SpeedLimit: the last one wins, and 0 means none."""
        full = self._vehicle.speed
        self._speed = (full * value / 100.0 if percentage else value) or full

    def cancel(self, action: str) -> None:
        """Cancel an action's goals. A cancelled leg only sends the follower on to the next."""
        if action == "follow_waypoints":
            self.following = False
        elif action == "navigate_to_pose" and self.following:
            self._goal = next(self._route)

    def command(self, estimate: Planar, obstacles: Floats | None = None) -> Velocity | None:
        """Steer for the waypoint, around ``obstacles``: rows of x and y from the base."""
        if not self.following:
            return None
        way = self._goal - complex(*estimate[:2])
        if abs(way) < self._reach:
            self._goal, self.reached = next(self._route), self.reached + 1
        bearing = wrap(cmath.phase(way) - estimate[2])
        if obstacles is not None:
            bearing = _free_bearing(bearing, min(abs(way), _LOOKAHEAD), obstacles)
        return self._speed * max(1.0 - abs(bearing) / 0.6, 0.0), 2.0 * bearing


def _free_bearing(wanted: float, distance: float, obstacles: Floats) -> float:
    """The nearest bearing with room to drive, as a local planner needs no map for that."""
    seen = (obstacles @ (1.0, 1j)) * np.exp(-1j * (wanted + _SWERVES))[:, None]
    blocked = (seen.real > 0.0) & (seen.real < distance) & (np.abs(seen.imag) < _CLEARANCE)
    return wrap(wanted + float(_SWERVES[blocked.any(axis=1).argmin()]))
