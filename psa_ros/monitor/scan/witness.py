"""Weighs, scan after scan, whether any pose within the tolerance explains what the laser sees.

One scan cannot tell a crowd on an old map from a similar room, so two poses are followed by
odometry and scan matching: the best within the tolerance of the localizer's, and a rival beyond.
A pose that has fitted without a break is proven, and gets every benefit of the doubt. A new one
must fit about as well as the scans did before, and nearly as well as the rival. The excess goes
into Page's cumulative sum, whose threshold follows from the false-alarm rate.
"""

import math
from collections.abc import Sequence

from psa_ros.monitor.scan.beams import EVEN_ODDS, LONGEST, Fit, View, classify, hidden_hits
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
_PROOF = 1.2
"""Seconds of good fit that prove a pose: enough for the far search to try all its headings."""

# These are on the scale of Fit.against, where 1 is a scan with nothing but short returns.
_PROVEN_LIMIT = 1.1
"""Clutter alone never refutes a proven pose."""
_SLACK = 0.2
"""How much the fit at the right pose varies from one view to the next."""
_UNTRIED = EVEN_ODDS - _SLACK
"""The usual fit before any is known."""
_BREAK = 0.6
"""More than a crowd can change from one scan to the next."""
_PROVEN_LEAD, _NEW_LEAD = 0.5, 0.1
"""By how much a flawless rival must fit better."""
_CLEAN = 0.1
"""A fit this good leaves no room for a better one."""
_TIE = 0.04

_FORGET = 40.0
"""Metres of driving after which the last good fit says little about this place."""
_FAR = 3.6
_FAR_TURNS = (0.0, 0.21, -0.21, 0.42, -0.42)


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
        self._usual = self._last = _UNTRIED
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
        self._usual = max(self._usual, _UNTRIED)
        self._broken, self.rival = False, None

    def weigh(self, views: Sequence[View], claim: Planar, step: Planar, elapsed: float) -> Fit:
        """Take a scan, and return its best fit within the tolerance of ``claim``.

        ``views`` are readings of the one scan, of which the best counts. ``step`` is the
        odometry's since the scan before, ``elapsed`` seconds ago.
        """
        self._scans += 1
        inside, outside = self._match(views, claim, step)
        self._inside = self._field.to_map(inside.pose)
        self._outside = self._field.to_map(outside.pose) if outside else None
        lead = self._lead(inside, outside) if outside else -math.inf
        self.rival = outside if lead >= 0.0 else None
        excess, elapsed = max(self._excess(inside), lead), min(elapsed, _VIEW_TIME)

        most = 1.01 * self.threshold / _FEWEST_VIEWS
        change = max(-most, min(_INDEPENDENT * excess, most)) * elapsed / _VIEW_TIME
        self.doubt = max(0.0, min(self.doubt + change, self.threshold))
        self.lost = self.doubt > 0.0 if self.lost else self.doubt >= self.threshold

        self._last = inside.unexplained
        if self.lost:
            self._proof = 0.0
            forgotten = min(math.hypot(*step[:2]) / _FORGET, 1.0)
            self._usual += max(_UNTRIED - self._usual, 0.0) * forgotten
            if self.rival:
                self._usual += min(self.rival.unexplained - self._usual, 0.0) * elapsed
        elif excess < 0.0 and self._proven:
            self._broken = False
            self._usual += (inside.unexplained - self._usual) * elapsed
        elif excess < 0.0 and inside.unexplained < _UNTRIED:
            self._proof += elapsed
        return inside

    @property
    def _proven(self) -> bool:
        return self._proof >= _PROOF

    def _match(self, views: Sequence[View], claim: Planar, step: Planar) -> tuple[Fit, Fit | None]:
        """The best poses within the tolerance and beyond it. Most scans need no search."""
        region = Region(self._reach(claim), self._position / self._field.resolution, self._heading)
        followed = self._follow(views, self._inside, step, region) if self._inside else None
        rival = self._outside and self._refine(views, self._reach(compose(self._outside, step)))
        snapped = followed is not None and followed.unexplained > self._last + _BREAK
        if followed and not snapped and followed.pose not in region:
            self._proof = 0.0
        fits = [fit for fit in (followed, rival) if fit]
        settled = self._proven and not snapped
        as_usual = settled and followed and followed.against < self._usual + _CLEAN
        resting = self.lost and self._scans % 3 and followed and followed.pose in region
        if not (as_usual or resting):
            start = self._near.best(views[0], region.centre, region)[0]
            fits.append(self._refine(views, start, region))
        if not (settled and self._scans % 4) and min(f.unexplained for f in fits) > _CLEAN:
            # Each scan tries some of the headings, so that none takes long.
            x, y, yaw = region.centre
            yaw += _FAR_TURNS[(self._scans - 1) % len(_FAR_TURNS)]
            fits.append(self._refine(views[:1], self._far.best(views[0], (x, y, yaw))[0]))

        def cost(fit: Fit) -> float:
            if fit is followed and settled:
                return fit.against - _TIE
            return fit.unexplained - _TIE * (fit is followed or fit is rival)

        fits.sort(key=cost)
        inside = next(fit for fit in fits if fit.pose in region)
        outside = next((fit for fit in fits if fit.pose not in region), None)
        # A glitch of the odometry is no break: a pose close by then fits as before.
        if snapped and inside.unexplained > self._last + _SLACK:
            self._proof, self._broken = 0.0, True
        if outside is not rival:
            self.rival = None
        if outside and outside.unexplained > inside.unexplained + _SLACK:
            outside = None
        return inside, outside

    def _follow(
        self, views: Sequence[View], pose: Planar, step: Planar, region: Region
    ) -> Fit | None:
        """At the map's edge, matching would drag the pose back onto what is mapped."""
        start = self._reach(compose(pose, step))
        fit = self._refine(views, start)
        if self._proven and fit.unmapped > _CLEAN:
            unmoved = classify(self._field, fit.view, start)
            if unmoved.against < fit.against + _TIE:
                return unmoved if start in region or unmoved.hit > unmoved.unmapped else None
        return fit

    def _reach(self, pose: Planar) -> Planar:
        cells = self._field.to_grid(pose)
        self._field.prepare(*cells[:2], (LONGEST + 2 * _FAR) / self._field.resolution)
        return cells

    def _refine(self, views: Sequence[View], start: Planar, within: Region | None = None) -> Fit:
        matches = [(*self._fine.best(view, start, within), view) for view in views]
        pose, _, view = max(matches, key=lambda match: match[1])
        return classify(self._field, view, pose)

    def _excess(self, inside: Fit) -> float:
        """By how much the pose fits worse than it may. Negative counts in its favour."""
        if self._proven:
            return inside.against - _PROVEN_LIMIT
        limit = self._usual + _SLACK
        # Unmapped space counts neither way, unless the laser faced it from one scan to the next.
        if self._broken or inside.unexplained < limit:
            return inside.unexplained - limit
        return max(inside.against - limit, 0.0)

    def _lead(self, inside: Fit, outside: Fit) -> float:
        """By how much the rival fits better than it must. The worse it fits, the more it must."""
        if outside.unexplained > EVEN_ODDS:
            return -math.inf
        own = inside.against - _PROVEN_LEAD if self._proven else inside.unexplained - _NEW_LEAD
        lead = own - 1.5 * outside.unexplained
        if lead > 0.0 and not (self.lost and self.rival):
            hidden = hidden_hits(self._field, outside) - hidden_hits(self._field, inside)
            lead -= 1.5 * max(hidden, 0.0)
        # Where a corridor hides the difference, the rival that won has not been beaten.
        if self.lost and self.rival and outside.unexplained < inside.unexplained + _TIE:
            return max(lead, 0.0)
        return lead
