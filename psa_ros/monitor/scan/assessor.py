"""Scores a laser against the map, and with it the localizer that placed the robot there."""

import cmath
import math
from collections import deque
from collections.abc import Set

import numpy as np

from psa_ros.monitor.assessor import Assessor, Evidence, Finding
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.feed import PATIENCE
from psa_ros.monitor.measurement import Measurement, Stamped
from psa_ros.monitor.report import Beams, Cause, Pose
from psa_ros.monitor.scan.beams import FEWEST_RETURNS, LONGEST, Fit, View, kl_divergence
from psa_ros.monitor.scan.belief import GAP, Belief
from psa_ros.monitor.scan.grid import OccupancyMap, SurfaceField
from psa_ros.monitor.scan.observation import Cloud, Placement, Scan
from psa_ros.monitor.scan.planar import Planar, between
from psa_ros.monitor.scan.scores import AXES, Fix
from psa_ros.monitor.scan.slip import SlipTest
from psa_ros.monitor.scan.witness import Witness

_SHORTEST_STEP = 0.07
"""Seconds between scored scans: a faster laser shows nothing new in between."""
_SKEWED = 0.02
"""Radians of turning during a sweep that bend it noticeably."""
_LEAST_MAPPED = 0.1
"""The share of returns that must meet the map for a scan to be a check."""
_LEAST_MATCHED = 0.5
_CREEP, _FASTEST = 0.02, 3.0
"""In metres or radians a second."""
_SMOOTHING = 2.0
_STALE = 2.0
_RECKONING = 0.1
"""The share of the way by which a localizer may err once it has only its wheels."""


def localizer_of(config: Config, channel: str) -> str | None:
    """The channel of the localizer that a laser checks. Each has one laser: the first."""
    poses = [
        name for name, c in config.channels.items() if c.role == "estimator" and "/Pose" in c.type
    ]
    default = poses[0] if len(poses) == 1 else ""
    wanted = {
        name: c.scan.localizer or default
        for name, c in config.channels.items()
        if name == channel or (c.type.endswith("/LaserScan") and not c.field)
    }
    first = next(name for name in wanted if wanted[name] == wanted[channel])
    return wanted[channel] if first == channel and wanted[channel] in config.channels else None


class ScanAssessor(Assessor):
    """One laser, and its localizer where that has a channel."""

    follows_odometry = True

    def __init__(self, config: Config, channel: str, alarms_per_second: float) -> None:
        self._laser, self._localizer = channel, localizer_of(config, channel)
        self._tolerance, self._alarms_per_second = config.tolerance, alarms_per_second
        self._noise = config.channels[channel].scan.range_noise
        self._field: SurfaceField | None = None
        self.evidence = {}
        self.restart()

    def restart(self) -> None:
        """Forget all poses and verdicts, but not the map."""
        names = filter(None, (self._laser, self._localizer))
        self.evidence.update({name: Evidence(unchecked=AXES) for name in names})
        position, heading = self._tolerance.position, self._tolerance.heading
        self._witness = Witness(position, heading, self._alarms_per_second)
        if self._field:
            self._witness.use(self._field)
        self._belief, self._slip = Belief(), SlipTest(position, heading)
        self.pose, self.pose_error, self.moving = None, 0.0, False
        self._scan: Scan | None = None
        self._skew = 0.0
        self._previous: tuple[float, Planar] | None = None
        self._errors: deque[float] = deque([0.0], maxlen=3)
        self._shares = [0.0, 0.0, 0.0]
        self._scored: float | None = None
        self._lacking = ""
        self._rolled, self._unseen = -math.inf, 0.0

    def inform(self, channel: str, context: object) -> None:
        """Take a map, a transform, a particle cloud or the wheels' velocity."""
        if isinstance(context, Placement):
            self._belief.place(context)
        elif isinstance(context, Measurement):
            self._belief.roll(context.stamp - self._skew, context)
            elapsed, self._rolled = min(context.stamp - self._rolled, 1.0), context.stamp
            self._unseen += abs(context.values.get("vx", 0.0)) * elapsed
        elif isinstance(context, OccupancyMap):
            self._field = SurfaceField(context)
            self._witness.use(self._field)
        elif isinstance(context, Cloud) and self._on_map(context.frame):
            self._belief.scatter(context)

    def observe(self, channel: str, observation: Stamped) -> None:
        """Take a scan or a pose. Only a cycle's newest scan is scored."""
        if isinstance(observation, Scan):
            held, self._skew = self._scan, observation.stamp - observation.taken
            # Behind odometry that is always late, the newest scan's turn would never come.
            recent = held and abs(observation.taken - held.taken) < GAP
            if not (held and recent and self._belief.waiting(held.taken)):
                self._scan = observation
        elif (
            isinstance(observation, Measurement)
            and self._on_map(observation.frame)
            and all(axis in observation.values for axis in AXES)
        ):
            self._belief.state(observation.stamp - self._skew, observation)

    def expect_reset(self, now: float) -> None:
        """A new initial pose is judged like any other, but not by the old one's fit."""
        self._witness.expect_change()

    def assess(self, now: float, excluded: Set[str]) -> None:
        """Score the newest scan, and withdraw the scores when none can be."""
        scan = self._scan
        if scan and not self._belief.waiting(scan.taken):
            self._scan, self._unseen = None, 0.0
            if not self._previous or not 0.0 <= scan.taken - self._previous[0] < _SHORTEST_STEP:
                self._lacking = self._score(scan)
                if self._scored is None or not self._lacking:
                    self._scored = now
        if self._laser in excluded or self._lacking:
            self._withdraw(now, self._laser in excluded)

    def _on_map(self, frame: str) -> bool:
        return not frame or self._field is None or frame == self._field.frame

    def _withdraw(self, now: float, silent: bool) -> None:
        """No evidence is no good news: a verdict of lost stands, and nothing counts as checked."""
        waited = math.inf if silent or self._scored is None else now - self._scored
        for evidence in self.evidence.values():
            evidence.scores = evidence.beams = None
            if waited > _STALE:
                evidence.checked, evidence.unchecked = False, AXES
        laser = self.evidence[self._laser]
        if waited > PATIENCE and not silent and not (laser.finding and laser.finding.severe):
            laser.finding = Finding(Cause.UNCHECKED, self._lacking)
        if silent:
            self.pose, self.moving = None, False
            self.pose_error = max(self.pose_error, _RECKONING * self._unseen)

    def _score(self, scan: Scan) -> str:
        """Return what is lacking for a score, if anything."""
        field, claim, trail = self._field, self._belief.at(scan.taken), self._belief.odometry
        if field is None:
            return "has no map"
        if claim is None:
            return "has no pose on the map"
        last, self.pose = self.pose, Pose(field.frame, *claim)
        odometry = trail.at(scan.taken)
        then, before = self._previous or (scan.taken - 0.1, odometry)
        step, elapsed = between(before, odometry), max(abs(scan.taken - then), _SHORTEST_STEP)
        if last and not trail.stamps:
            # With no odometry, the localizer's own steps serve, but not its leaps.
            step = between((last.x, last.y, last.yaw), claim)
            step = step if math.hypot(*step) < _FASTEST * elapsed else (0.0, 0.0, 0.0)
        self.moving = math.hypot(*step) > _CREEP * elapsed
        if np.count_nonzero(scan.ranges <= LONGEST) < FEWEST_RETURNS:
            return "has no returns"
        self._previous = scan.taken, odometry

        # Drivers differ in whether the first range is the first measured, so both are tried.
        turn = step[2] / elapsed * scan.duration
        turns = (0.0, turn, -turn) if abs(turn) > _SKEWED else (0.0,)
        views = [View(scan, field.resolution, self._noise, angle) for angle in turns]
        fit = self._witness.weigh(views, claim, step, elapsed)
        fix = self._publish(field, claim, fit, elapsed)
        slip = self._slip.update(scan.taken, odometry, fix.pose if fix and fix.sees_ahead else None)
        self.evidence[self._laser].finding = slip
        if self._witness.lost:
            self.evidence[self._localizer or self._laser].finding = self._lost(fix)
        elif self._localizer:
            self.evidence[self._localizer].finding = None
        return ""

    def _publish(self, field: SurfaceField, claim: Planar, fit: Fit, elapsed: float) -> Fix | None:
        """Fill in the scores, and return where the scan puts the robot, if anywhere."""
        witness, fix, scores = self._witness, None, None
        if witness.lost or fit.hit + fit.through > _LEAST_MAPPED:
            fix = Fix(field, (witness.lost and witness.rival) or fit, claim, self._tolerance)
            gain = min(elapsed / _SMOOTHING, 1.0)
            pairs = zip(self._shares, (fit.hit, fit.short, fit.through), strict=True)
            self._shares = [mean + gain * (share - mean) for mean, share in pairs]
            scores = fix.scores(self._belief.variances, kl_divergence(*self._shares), witness)
        for evidence in self.evidence.values():
            evidence.scores, evidence.checked = scores, fix is not None
            evidence.unchecked = fix.unchecked if fix else AXES
        x, y, yaw = field.to_map(fit.pose)
        ends = complex(x, y) + fit.view.points * cmath.rect(field.resolution, yaw)
        points = ends.view(np.float64).reshape(-1, 2)
        self.evidence[self._laser].beams = Beams(field.frame, points, fit.classes)

        self._errors.append(fix.distance if fix else 0.0)
        if witness.lost:
            self.pose_error = max(self._errors[-1], self._tolerance.position)
        else:
            self.pose_error = min(*self._errors, self._tolerance.position)
        return fix if fit.hit > _LEAST_MATCHED or witness.rival else None

    def _lost(self, fix: Fix | None) -> Finding:
        detail, size = "no pose within the tolerance explains the scans", None
        if fix and self._witness.rival:
            degrees = math.degrees(abs(fix.innovation[2]))
            detail = f"the scans fit better {fix.distance:.1f} m and {degrees:.0f} degrees away"
            size = fix.error()
        verb = "is lost" if self._localizer else "shows that the robot is lost"
        return Finding(Cause.LOST, f"{verb}: {detail}", severe=True, pose_lost=True, size=size)
