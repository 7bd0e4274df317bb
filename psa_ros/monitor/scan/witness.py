"""Weighs, scan after scan, whether any pose within the tolerance explains what the laser sees.

One scan cannot tell a crowd on an old map from a similar room, so two poses are followed by
odometry and scan matching: the best within the tolerance of the localizer's, and a rival beyond.
A pose that has fitted without a break is given every benefit of the doubt. One that is new must
fit about as well as the scans did before, and nearly as well as the rival. The excess goes into
Page's cumulative sum, whose threshold follows from the false-alarm rate.
"""

import math
from collections.abc import Sequence

from psa_ros.monitor.scan.beams import LONGEST, Fit, View, classify
from psa_ros.monitor.scan.grid import SurfaceField
from psa_ros.monitor.scan.matching import Lattice, Region
from psa_ros.monitor.scan.planar import Planar, compose

TOLERATED = 0.65
"""The share of the tolerance that is searched. Returns have some slack of their own, so the
verdict turns midway between half of the tolerance and all of it."""
_VIEW_TIME = 0.2
"""Scans closer in time than this share one view's weight."""
_INDEPENDENT = 30.0
"""Neighbouring returns err together: a view counts as this many."""
_FEWEST_VIEWS = 3

# Limits on Fit.against.
_PROVEN_LIMIT = 1.1
_NEW_LIMIT = 0.7
_SLACK = 0.2
_BREAK = 0.6
_PROVEN_LEAD = 0.5
_NEW_LEAD = 0.12
_CLEAN = 0.1
_FORGET = 40.0
"""Metres of driving after which the last good fit says little about this place."""

_FAR = 3.6
_FAR_TURNS = (0.0, 0.21, -0.21, 0.42, -0.42)
_PROOF = 1.2
"""Seconds of good fit that prove a pose."""


class Witness:
    """The monitor's own opinion of where the robot is. Poses are in the map's frame."""

    def __init__(self, position: float, heading: float, alarms_per_second: float) -> None:
        self._position, self._heading = TOLERATED * position, TOLERATED * heading
        self.threshold = max(3.0, -math.log(alarms_per_second * _VIEW_TIME))
        self.doubt = 0.0
        """The cumulative log-likelihood ratio of lost to found, up to ``threshold``."""
        self.lost = False
        self.rival: Fit | None = None
        """A pose beyond the tolerance that fits clearly better, if one is known."""
        self._inside: Planar | None = None
        self._outside: Planar | None = None
        self._proof = 0.0
        self._usual = self._last = _NEW_LIMIT - _SLACK
        self._broken = False
        self._scans = 0

    def use(self, field: SurfaceField) -> None:
        """Take a new map."""
        self._field, cell = field, 1.0 / field.resolution
        self._fine = Lattice(field, max(1.0, 0.04 * cell), 3, 0.012, 3, stride=1)
        self._near = Lattice(field, 0.15 * cell, 4, 0.05, 6, stride=2)
        self._far = Lattice(field, 0.2 * cell, round(_FAR / 0.2), 0.07, 1, stride=3)
        self.expect_change()

    def expect_change(self) -> None:
        """Stop asking for as good a fit as before: the pose or the map is new on purpose."""
        self._usual = max(self._usual, _NEW_LIMIT - _SLACK)
        self._broken = False

    def weigh(self, views: Sequence[View], claim: Planar, step: Planar, elapsed: float) -> Fit:
        """Take a scan, and return its best fit within the tolerance of ``claim``.

        ``views`` are readings of the one scan, of which the best counts. ``step`` is the
        odometry's since the scan before, ``elapsed`` seconds ago.
        """
        field, self._scans = self._field, self._scans + 1
        region = Region(self._reach(claim), self._position / field.resolution, self._heading)
        followed, rival = (
            self._refine(views, self._reach(compose(pose, step))) if pose else None
            for pose in (self._inside, self._outside)
        )
        if followed and followed.unexplained > self._last + _BREAK:
            self._proof, self._broken = 0.0, True
        elif followed and followed.pose not in region:
            self._proof = 0.0
        fits = [fit for fit in (followed, rival) if fit]
        proven = self._proof >= _PROOF
        if not (followed and proven and followed.unexplained < max(_CLEAN, self._usual + _CLEAN)):
            start = self._near.best(views[0], region.centre, region)[0]
            fits.append(self._refine(views, start, region))
        if (not proven or not self._scans % 4) and min(f.unexplained for f in fits) > _CLEAN:
            fits.append(self._search_far(views[0], region.centre))

        # On a tie the pose that was followed wins, so that noise does not move it.
        def cost(fit: Fit) -> float:
            return fit.unexplained - (0.03 if fit is followed or fit is rival else 0.0)

        inside = min((fit for fit in fits if fit.pose in region), key=cost)
        outside = min((fit for fit in fits if fit.pose not in region), key=cost, default=None)
        if outside and outside.unexplained > inside.unexplained + _SLACK:
            outside = None
        self._inside = field.to_map(inside.pose)
        self._outside = field.to_map(outside.pose) if outside else None
        self._judge(inside, outside, min(elapsed, _VIEW_TIME), math.hypot(*step[:2]))
        return inside

    def _reach(self, pose: Planar) -> Planar:
        cells = self._field.to_grid(pose)
        self._field.prepare(*cells[:2], (LONGEST + 2 * _FAR) / self._field.resolution)
        return cells

    def _refine(self, views: Sequence[View], start: Planar, within: Region | None = None) -> Fit:
        matches = [(*self._fine.best(view, start, within), view) for view in views]
        pose, _, view = max(matches, key=lambda match: match[1])
        return classify(self._field, view, pose)

    def _search_far(self, view: View, claim: Planar) -> Fit:
        """Each call tries some of the headings, so that no scan takes long."""
        turn = _FAR_TURNS[(self._scans - 1) % len(_FAR_TURNS)]
        return self._refine([view], self._far.best(view, (*claim[:2], claim[2] + turn))[0])

    def _judge(self, inside: Fit, outside: Fit | None, elapsed: float, driven: float) -> None:
        proven = self._proof >= _PROOF
        limit = _PROVEN_LIMIT if proven else self._usual + _SLACK
        # Unmapped space is no evidence, unless the laser faced it from one scan to the next.
        misfit = inside.unexplained if self._broken else inside.against
        excess = misfit - limit
        if excess < 0.0 and not proven:
            excess = min(inside.unexplained - limit, 0.0)
        self.rival = None
        if outside and outside.unexplained < _NEW_LIMIT:
            lead = (inside.against if proven else inside.unexplained) - outside.unexplained
            lead -= _PROVEN_LEAD if proven else _NEW_LEAD
            excess = max(excess, lead)
            self.rival = outside if lead > 0.0 else None

        most = self.threshold / (_FEWEST_VIEWS - 0.01)
        change = max(-most, min(_INDEPENDENT * excess, most)) * elapsed / _VIEW_TIME
        self.doubt = max(0.0, min(self.doubt + change, self.threshold))
        self.lost = self.doubt > 0.0 if self.lost else self.doubt >= self.threshold
        self._last = inside.unexplained
        if self.lost:
            self._proof = 0.0
            self._usual += max(_NEW_LIMIT - _SLACK - self._usual, 0.0) * min(driven / _FORGET, 1.0)
        elif excess < 0.0:
            self._proof += elapsed
            if proven:
                self._broken = False
                self._usual += (inside.unexplained - self._usual) * elapsed
