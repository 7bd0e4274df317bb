"""Which checks vouch for each channel just now. What none vouches for is said to be unchecked."""

from collections import defaultdict
from collections.abc import Iterable, Set

from psa_ros.monitor.vehicle.beacons import Beacons
from psa_ros.monitor.vehicle.check import Check
from psa_ros.monitor.vehicle.locator import Locator
from psa_ros.monitor.vehicle.rates import RateCheck
from psa_ros.monitor.vehicle.reckoning import Witnesses
from psa_ros.monitor.vehicle.track import Rank

_CURRENT = 5.0
"""Seconds for which a comparison still counts."""


class Coverage:
    """Each channel's checks, and the axes that they see. No estimator or culprit vouches."""

    def __init__(
        self,
        now: float,
        pairs: Iterable[RateCheck],
        locators: Iterable[Locator],
        beacons: Beacons,
        witnesses: Witnesses,
        culprits: Set[str],
    ) -> None:
        self.checks: defaultdict[str, list[Check]] = defaultdict(list)
        self.axes: defaultdict[str, set[str]] = defaultdict(set)
        self.learning: set[str] = set()
        speed, turn = witnesses.speed, witnesses.turn
        for pair in pairs:
            if now - pair.tested < _CURRENT:
                for own, other in (pair.subject, pair.reference), (pair.reference, pair.subject):
                    if other.rank is not Rank.ESTIMATOR and other.channel not in culprits:
                        self._add(own.channel, pair, pair.model.learning, pair.axis)
        located = beacons.located
        for locator in locators:
            check, parked = locator.check, now - witnesses.moved_at > 1.0
            if speed and locator.witnessed and (parked or now - check.tested < _CURRENT):
                self._add(locator.channel, check, check.model.learning, "x", "y")
                if check.sensor and locator.channel not in culprits:
                    located = True
                    self._add(speed.channel, check, check.model.learning)
        for name, ranges in beacons.checks.items():
            if beacons.located:
                self._add(name, ranges, ranges.model.learning, "range")
            elif speed:
                self._add(name, ranges, False)
        if located and speed:
            self.axes[speed.channel].update(("vx", "vy", "x", "y"))
            if turn:
                self.axes[turn.channel].add("yaw_rate")

    def _add(self, channel: str, check: Check, learning: bool, *axes: str) -> None:
        self.checks[channel].append(check)
        self.axes[channel].update(axes)
        if learning:
            self.learning.add(channel)
