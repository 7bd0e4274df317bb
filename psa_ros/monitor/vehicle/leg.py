"""The model of a position sensor: how far it may end up from dead reckoning between two fixes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from psa_ros.filters.planar import unit
from psa_ros.monitor.vehicle.learning import Part, SensorModel, Term
from psa_ros.monitor.vehicle.steering import Steering

_TERMS = (Term("gain", 1.0, 0.07, 0.8, 1.25), Term("delay", 0.0, 0.15, -0.6, 0.6))
_PARTS = (
    Part("noise", 0.2, 0.015, 15.0),
    Part("wander", 0.4, 0.02, 2.0),
    Part("lag", 0.2, 0.04, 0.6),
    Part("scrub", 0.4, 0.2, 1.5, 20.0),
    Part("slip", 0.015, 0.003, 0.03),
    Part("jitter", 0.03, 0.0005, 0.2),
    Part("steer", 1.0, 0.4, 5.0, 20.0),
)
_CREEP, _CREEP_SHARE = 0.015, 0.015
"""What loose ground and slopes add to a speed: so many m/s, and of a slow robot's, this share."""
_SMOOTHING, _WANDER_TIME = 0.5, 30.0
"""Seconds. A receiver smooths its error over the first, and forgets it over the second."""
_KNOWN_HEADING = 0.4**2


@dataclass(slots=True)
class Fix:
    """A position beside the dead reckoning of its time. Points are complex: x + iy."""

    time: float
    position: complex
    reckoned: complex
    velocity: complex
    angle: float
    path: float
    turned: float
    heading_sum: float
    """The reckoner's heading variance."""
    steering: Steering
    surge: float
    slack: float
    """The distance by which an irregular stamp may displace this fix."""
    unrest: float
    """The sensor's recent noise, as a multiple of its model's variance."""
    declared: float
    """Variance that the sensor declares beyond its usual."""
    heading: complex = 1.0
    """The turn from the reckoned frame into the sensor's, as known at this fix."""
    heading_variance: float = math.pi


class Leg(NamedTuple):
    """The error between two fixes. Its real part lies along the way, in the sensor's frame."""

    error: complex
    direction: complex
    along: float
    across: float
    """The variances of the two parts."""
    reckoning: float
    """Of their sum, what dead reckoning is to blame for."""
    slack: float

    @property
    def squared(self) -> float:
        """Twice the least K-L distance to a tolerated model: the squared deviations."""
        error = self.error
        if (size := abs(error)) <= self.slack:
            return 0.0
        share = 1.0 - self.slack / size
        return (error.real**2 / self.along + error.imag**2 / self.across) * share * share

    @property
    def deviation(self) -> float:
        """The standard deviation in the error's own direction."""
        way = unit(self.error)
        return 1.0 / math.sqrt(way.real**2 / self.along + way.imag**2 / self.across)


class PositionModel(SensorModel):
    """displacement = gain * reckoned displacement - delay * change of velocity."""

    def __init__(self, learning_time: float, given: Mapping[str, float]) -> None:
        super().__init__(_TERMS, _PARTS, learning_time, given)
        self.least_noise = self.least_wander = 0.0
        """Variances known from elsewhere, which a short drive may not have shown."""

    def predict(self, then: Fix, now: Fix) -> complex:
        """Return the displacement between two fixes, in the reckoned frame."""
        gain, delay = self.coefficients
        return gain * (now.reckoned - then.reckoned) - delay * (now.velocity - then.velocity)

    def filter_noise(self, last: Fix, fix: Fix) -> tuple[float, float, float, float]:
        """Return the variances of a step's position and heading, and of a fix along and across."""
        noise, wander, lag, scrub, slip, jitter, steer = self.variances
        gathered = max(wander, self.least_wander) * (fix.time - last.time) * fix.unrest
        # A slide lasts for the whole turn, and must not pass for a change of heading.
        gathered += 2.0 * scrub * (fix.turned - last.turned)
        gathered += lag * fix.surge + slip * (fix.path - last.path) ** 2
        across = noise * fix.unrest / 2.0 + fix.declared
        along = across + jitter * abs(fix.velocity) ** 2
        return gathered, steer * (fix.heading_sum - last.heading_sum), along, across

    def leg(self, then: Fix, now: Fix, share: float | None = None) -> Leg:
        """Compare two fixes. With a ``share``, the result is also recorded to learn from."""
        span, path, turned = now.time - then.time, now.path - then.path, now.turned - then.turned
        expected, moved = self.predict(then, now), now.position - then.position
        chord, way = abs(expected), unit(expected)
        veered = now.heading_sum - then.heading_sum
        unsure = then.heading_variance + veered / 3.0
        if unsure < _KNOWN_HEADING:
            direction = way * then.heading
        else:
            direction, unsure = unit(moved), 0.0
        error = moved / direction - chord

        change = now.velocity - then.velocity
        wander = span * span / (span + _SMOOTHING) / (1.0 + span / _WANDER_TIME)
        speeds = abs(now.velocity) ** 2 + abs(then.velocity) ** 2
        surges = abs(change) ** 2 + now.surge + then.surge
        scrubbed = turned * turned / (1.0 + turned / 2.0)
        steered = chord * chord * veered / 3.0 if unsure else 0.0
        aimed = chord * chord * unsure - steered
        # A heading error bends a winding path in any direction, and shortens a straight one.
        bent = (path - chord) ** 2 * min(veered / 3.0, 1.0) + (path * min(veered / 6.0, 1.0)) ** 2
        crept = min(_CREEP * span, _CREEP_SHARE * path) ** 2
        shortened = (chord * unsure) ** 2 / 2.0
        declared, slack = now.declared + then.declared, now.slack + then.slack
        if share is not None:
            known = bent + crept + declared + slack * slack + 1e-8
            ahead = (now.reckoned - then.reckoned) / way
            lasting = 10.0 * (crept + (_PARTS[4].low * path) ** 2)
            row = (
                chord + error.real,
                share,
                lasting,
                known + shortened,
                ahead.real,
                -(change / way).real,
            )
            common = 1.0, wander, surges, scrubbed, path * path
            self.rows.append((now.time, *row, *common, speeds, 0.0))
            if unsure:
                self.rows.append(
                    (now.time, error.imag, 0.0, 0.0, known + aimed, 0.0, 0.0, *common, 0.0, steered)
                )

        noise, wandering, lag, scrub, slip, jitter, steer = self.variances
        own = max(noise, self.least_noise) + max(wandering, self.least_wander) * wander
        own = own * now.unrest + declared + (lag + self.spreads[1] ** 2) * surges
        both = scrub * scrubbed + slip * path * path + bent + crept
        along = both + shortened + (self.spreads[0] * chord) ** 2
        across = both + aimed + steer * steered
        timing = jitter * speeds * now.unrest
        return Leg(error, direction, own + along + timing, own + across, along + across, slack)
