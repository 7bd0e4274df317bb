"""A planar vehicle that follows velocity commands, and a driver that makes up a route."""

import cmath
from dataclasses import dataclass
from random import Random
from typing import NamedTuple


@dataclass(frozen=True)
class Vehicle:
    """What a vehicle can do, in metres, radians and seconds."""

    speed: float
    acceleration: float
    yaw_rate: float
    yaw_acceleration: float
    turning_radius: float = 0.0
    """0 for one that turns on the spot."""
    lateral_acceleration: float = 2.5


INDOOR = Vehicle(speed=0.6, acceleration=0.8, yaw_rate=1.0, yaw_acceleration=2.5)
FIELD = Vehicle(speed=2.0, acceleration=1.2, yaw_rate=0.8, yaw_acceleration=1.5)
CAR = Vehicle(speed=20.0, acceleration=2.5, yaw_rate=0.6, yaw_acceleration=0.6, turning_radius=6.0)

_RESPONSE = 0.2
"""The time constant of the velocity controller, in seconds."""
_STANDSTILL = 0.005
"""Friction stops a vehicle that is told to stop and moves more slowly than this."""


class Truth(NamedTuple):
    """Where the robot is and how it moves. ``yaw`` is not wrapped."""

    time: float
    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0
    speed: float = 0.0
    yaw_rate: float = 0.0
    acceleration: float = 0.0
    yaw_acceleration: float = 0.0

    def at(self, time: float) -> "Truth":
        """Return the state a moment later, if the accelerations hold."""
        then, x, y, yaw, speed, yaw_rate, acceleration, yaw_acceleration = self
        dt = time - then
        faster, sharper = acceleration * dt, yaw_acceleration * dt
        turn = (yaw_rate + sharper / 2) * dt
        step = cmath.rect((speed + faster / 2) * dt, yaw + turn / 2)
        return Truth(
            time,
            x + step.real,
            y + step.imag,
            yaw + turn,
            speed + faster,
            yaw_rate + sharper,
            acceleration,
            yaw_acceleration,
        )


def steer(vehicle: Vehicle, now: Truth, speed: float, yaw_rate: float) -> Truth:
    """Return ``now`` with the accelerations that approach a command, within the limits."""
    speed = _clip(speed, vehicle.speed)
    yaw_rate = _clip(yaw_rate, vehicle.yaw_rate)
    moving = abs(now.speed)
    if moving:
        yaw_rate = _clip(yaw_rate, vehicle.lateral_acceleration / moving)
    if vehicle.turning_radius:
        yaw_rate = _clip(yaw_rate, moving / vehicle.turning_radius)
    actual_speed = now.speed if speed or moving > _STANDSTILL else 0.0
    actual_rate = now.yaw_rate if yaw_rate or abs(now.yaw_rate) > _STANDSTILL else 0.0
    return Truth(
        *now[:4],
        actual_speed,
        actual_rate,
        _clip((speed - actual_speed) / _RESPONSE, vehicle.acceleration),
        _clip((yaw_rate - actual_rate) / _RESPONSE, vehicle.yaw_acceleration),
    )


class Driver:
    """Chooses straights, bends, sharp turns, stops and a little reversing, at random."""

    def __init__(self, vehicle: Vehicle, random: Random, parked_until: float) -> None:
        self._vehicle = vehicle
        self._random = random
        self._until = parked_until
        self._command = (0.0, 0.0)

    def command(self, time: float) -> tuple[float, float]:
        """Return the speed and yaw rate that are wanted now."""
        if time >= self._until:
            duration, self._command = self._next_leg()
            self._until = time + duration
        return self._command

    def _next_leg(self) -> tuple[float, tuple[float, float]]:
        vehicle, uniform = self._vehicle, self._random.uniform
        cruise = vehicle.speed * min(1.0, uniform(0.4, 1.15))
        turn = vehicle.yaw_rate * self._random.choice((-1, 1))
        speeding_up = vehicle.speed / vehicle.acceleration
        draw = self._random.random()
        if draw < 0.4 or self._command == (0.0, 0.0):
            return speeding_up + uniform(5, 20), (cruise, 0.0)
        if draw < 0.65:
            return uniform(3, 10), (cruise, turn * uniform(0.1, 0.4))
        if draw < 0.85:
            crawl = uniform(0.1, 0.3) if vehicle.turning_radius else max(0.0, uniform(-0.4, 0.4))
            return speeding_up + uniform(1, 4), (vehicle.speed * crawl, turn * uniform(0.5, 1.0))
        if draw < 0.88:
            return speeding_up + uniform(1, 4), (-min(0.3 * vehicle.speed, 1.5), 0.0)
        return speeding_up + uniform(3, 30), (0.0, 0.0)


def _clip(value: float, limit: float) -> float:
    return limit if value > limit else -limit if value < -limit else value
