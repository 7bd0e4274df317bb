"""The model of a position sensor: how far it may end up from dead reckoning between two fixes."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from psa_ros.filters.planar import unit
from psa_ros.monitor.vehicle.learning import Part, SensorModel, Term
from psa_ros.monitor.vehicle.steering import Steering

_TERMS = (
    Term("gain", 1.0, 0.07, 0.8, 1.25),
    Term("delay", 0.0, 0.15, -0.6, 0.6),
    Term("ahead", 0.0, 0.6, -3.0, 3.0),
    Term("left", 0.0, 0.25, -1.5, 1.5),
)
_PARTS = (
    Part("noise", 0.2, 0.015, 15.0),
    Part("wander", 0.4, 0.02, 2.0),
    Part("lag", 0.2, 0.025, 0.6),
    Part("scrub", 0.15, 0.1, 1.5, 10.0),
    Part("slip", 0.015, 0.001, 0.03),
    Part("jitter", 0.03, 0.0005, 0.2),
    Part("steer", 1.0, 0.3, 5.0, 20.0),
    Part("swerve", 1.0, 0.3, 5.0, 20.0),
)
_CREEP, _CREEP_SHARE = 0.015, 0.015
"""What loose ground and slopes add to a speed: so many m/s, and of a slow robot's, this share."""
_TYRES, _LOOSE_SPEED = 0.002, 3.0
"""Any tyre errs by this share. More comes of loose ground, which is driven up to so many m/s."""
_SLIDE = 0.2**2
"""The least variance of position that the pose filter gains in a radian's turn."""
_SWAY, _SOIL, _SOIL_RATE = 0.014, 0.016, 0.03
"""The least deviations: in tolerances, as a share of the way, and that in tolerances a second."""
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
    facing: complex
    """The same angle, as a unit vector."""
    path: float
    turned: float
    heading_sum: float
    swerve_sum: float
    """The reckoner's heading variance, and the part of it that came of turning."""
    steering: Steering
    surge: float
    slack: complex
    """The way by which an irregular stamp may displace this fix."""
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
    chord: float
    """How far apart dead reckoning puts the two."""
    along: float
    across: float
    """The variances of the two parts."""
    reckoning: float
    """Of their sum, what dead reckoning is to blame for."""
    slack: complex
    """What is tolerated of each part."""

    @property
    def squared(self) -> float:
        """Twice the least K-L distance to a tolerated model: the squared deviations."""
        along = max(abs(self.error.real) - self.slack.real, 0.0)
        across = max(abs(self.error.imag) - self.slack.imag, 0.0)
        return along * along / self.along + across * across / self.across

    @property
    def deviation(self) -> float:
        """The standard deviation in the error's own direction."""
        way = unit(self.error)
        return 1.0 / math.sqrt(way.real**2 / self.along + way.imag**2 / self.across)


class PositionModel(SensorModel):
    """displacement = gain * reckoned one - delay * change of velocity + lever * change of facing.

    The lever is what transforms leave out: an antenna with none, or the point that skids turn on.
    """

    def __init__(self, learning_time: float, given: Mapping[str, float], tolerance: float) -> None:
        if "steer" in given:
            given = {"swerve": given["steer"], **given}
        super().__init__(_TERMS, _PARTS, learning_time, given)
        self._tolerance, self.leeway = tolerance, 0.0
        """How far any fix may be off in any direction."""
        self.least_noise = self.least_wander = 0.0
        """Variances known from elsewhere, which a short drive may not have shown."""

    def predict(self, then: Fix, now: Fix) -> complex:
        """Return the displacement between two fixes, in the reckoned frame."""
        gain, delay, ahead, left = self.coefficients
        driven = gain * (now.reckoned - then.reckoned) - delay * (now.velocity - then.velocity)
        return driven + complex(ahead, left) * (now.facing - then.facing)

    def aim_variance(self, then: Fix, now: Fix) -> float:
        """Return the variance of the direction from one fix to another."""
        # With the heading taken as known, what is left across the way is the chord's own error.
        sure = replace(then, heading_variance=0.0, heading_sum=now.heading_sum)
        leg = self.leg(sure, now)
        return leg.across / (leg.chord**2 + 1e-12)

    def filter_noise(self, last: Fix, fix: Fix) -> tuple[float, float, float, float]:
        """Return the variances of a step's position and heading, and of a fix along and across."""
        noise, wander, lag, scrub, slip, jitter, _, _ = self.variances
        gathered = max(wander, self.least_wander) * (fix.time - last.time) * fix.unrest
        # A slide lasts for the whole turn, and must not pass for a change of heading.
        gathered += 2.0 * max(scrub + self.spreads[2] ** 2, _SLIDE) * (fix.turned - last.turned)
        gathered += lag * fix.surge + slip * (fix.path - last.path) ** 2
        across = noise * fix.unrest / 2.0 + fix.declared
        along = across + jitter * abs(fix.velocity) ** 2
        return gathered, fix.heading_sum - last.heading_sum, along, across

    def leg(self, then: Fix, now: Fix, share: float | None = None, steps: int = 0) -> Leg:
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

        change, swing = now.velocity - then.velocity, (now.facing - then.facing) / way
        wander = span * span / (span + _SMOOTHING) / (1.0 + span / _WANDER_TIME)
        speeds = abs(now.velocity) ** 2 + abs(then.velocity) ** 2
        surges = abs(change) ** 2 + now.surge + then.surge
        scrubbed = turned * turned / (1.0 + turned / 2.0)
        slipped, aimed = min(path, _LOOSE_SPEED * span) ** 2, chord * chord * unsure
        # A heading error bends a winding path in any direction, and shortens a straight one.
        bent = (path - chord) ** 2 * min(veered / 3.0, 1.0) + (path * min(veered / 6.0, 1.0)) ** 2
        crept = min(_CREEP * span, _CREEP_SHARE * path) ** 2 + (_TYRES * path) ** 2
        declared, late, early = now.declared + then.declared, now.slack / way, then.slack / way
        slack = complex(abs(late.real) + abs(early.real), abs(late.imag) + abs(early.imag))
        slack += (2.0 + 2.0j) * self.leeway

        noise, wandering, lag, scrub, slip, jitter, steer, swerve = self.variances
        gain, delay, ahead, left = self.spreads
        own = max(noise, self.least_noise) + max(wandering, self.least_wander) * wander
        own = own * now.unrest + declared + (lag + delay * delay) * surges
        both = scrub * scrubbed + slip * slipped + bent + crept
        across = both + aimed + (ahead * swing.imag) ** 2 + (left * swing.real) ** 2
        # As far as the error across the way is the heading's, it takes nothing from the length.
        moved, blame = moved / direction, aimed / (own + across)
        angle = min(abs(blame * cmath.phase(moved)), 3.0 * math.sqrt(unsure))
        length = moved.real * math.cos(angle) + abs(moved.imag) * math.sin(angle)
        shortened = (chord * unsure * (1.0 - blame)) ** 2 / 2.0
        along = both + shortened + (gain * chord) ** 2
        along += (ahead * swing.real) ** 2 + (left * swing.imag) ** 2

        if share is not None:
            causes = (now.reckoned - then.reckoned) / way, -change / way, swing, 1j * swing
            common, known = (1.0, wander, surges, scrubbed, slipped), bent + declared + 1e-8
            row = now.time, length, steps, share, 10.0 * crept, known + shortened + slack.real**2
            self.rows.append((*row, *(cause.real for cause in causes), *common, speeds, 0.0, 0.0))
            if unsure and veered:
                # The first heading is unsure partly for the same reasons as those on the way.
                fixed = chord * chord * then.heading_variance / 2.0
                swerved = (aimed - fixed) * (now.swerve_sum - then.swerve_sum) / veered
                heading = (aimed - fixed - swerved) / steer, swerved / swerve
                known += fixed + slack.imag**2
                row = now.time, moved.imag, steps, share, 10.0 * crept + 3.0 * aimed, known
                self.rows.append((*row, *(cause.imag for cause in causes), *common, 0.0, *heading))
        error, timing = complex(length - chord, moved.imag), jitter * speeds * now.unrest
        # The ground changes. However sharp a sensor is, a sway or a little slip is no fault.
        swayed = self._tolerance * min(_SWAY * (1.0 + 3.0 * span), 2.5 * _SWAY)
        least = max(swayed, min(_SOIL * path, self._tolerance * _SOIL_RATE * min(span, 10.0))) ** 2
        variances = max(own + along + timing, least), max(own + across, least), along + across
        return Leg(error, direction, chord, *variances, slack)
