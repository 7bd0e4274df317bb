"""The planar vehicle: runs every cross-check, and says who is to blame and where the robot is."""

import math
from collections.abc import Set
from typing import Protocol

from psa_ros.monitor.assessor import Assessor, Evidence
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.measurement import Measurement, Stamped
from psa_ros.monitor.report import Pose
from psa_ros.monitor.vehicle.beacons import Beacons
from psa_ros.monitor.vehicle.blame import blame_position, blame_rates
from psa_ros.monitor.vehicle.check import Alarm
from psa_ros.monitor.vehicle.context import Context
from psa_ros.monitor.vehicle.coverage import Coverage
from psa_ros.monitor.vehicle.estimator import ORPHANED, EstimatorCheck, follows
from psa_ros.monitor.vehicle.findings import charge, gravest, unexplained
from psa_ros.monitor.vehicle.locator import Locator
from psa_ros.monitor.vehicle.motion import Motion
from psa_ros.monitor.vehicle.rates import STEP
from psa_ros.monitor.vehicle.reckoning import Reckoner
from psa_ros.monitor.vehicle.sources import Sources, alive
from psa_ros.monitor.vehicle.track import Rank, Track
from psa_ros.monitor.vehicle.velocity import AXES, VelocityFilter

_TAINT = 7.0
"""Seconds for which a culprit's errors stay in the K-L score of its checks."""


class _Watch(Protocol):
    @property
    def alarm(self) -> Alarm | None: ...
    def restart(self) -> None: ...


class Vehicle(Assessor):
    """Wheels, gyros, positions, ranges and estimators of a robot on the ground."""

    def __init__(self, config: Config, channels: list[str], alarms_per_second: float) -> None:
        self.evidence = {name: Evidence() for name in channels}
        self._context = context = Context(config, alarms_per_second)
        blocks = {name: config.channels[name] for name in channels}
        self.motions = {n: Motion(n, block, config.learning_time) for n, block in blocks.items()}
        self.sources = Sources(self.motions.values(), context)
        self.locators: dict[str, Locator] = {}
        self.beacons = Beacons([n for n, b in blocks.items() if b.type.endswith("/Range")], context)
        self._estimators = {
            name: EstimatorCheck(config) for name, m in self.motions.items() if m.estimator
        }
        self._sensors = set(channels) - set(self._estimators)
        self._velocity = VelocityFilter(context)
        self.restart()

    def restart(self) -> None:
        for watch in self._watches():
            watch.restart()
        for estimator in self._estimators.values():
            estimator.restart()
        self._velocity.restart()
        for name in self.evidence:
            self.evidence[name] = Evidence()
        self._context.witnesses.moved_at = self._surveyed = -math.inf
        self._excluded: Set[str] = set()
        self._culprits: set[str] = set()
        self._blamed: dict[str, float] = {}
        self._reckoner = Reckoner(self._context.witnesses)
        self._doubted: set[Track] = set()
        self._alarms: list[Alarm] = []
        self.pose, self.pose_error, self.moving = None, 0.0, False

    def expect_reset(self, now: float) -> None:
        for locator in self.locators.values():
            if locator.newest and locator.newest.frame:  # Nobody can reset a GNSS receiver's.
                locator.expect_reset(now)
        for pair in self.sources.pairs:
            if pair.subject.axis == "yaw":
                pair.expect_reset(now)
        for estimator in self._estimators.values():
            estimator.restart()

    def untested_since(self, channel: str) -> float:
        if channel in self.locators:
            return self.locators[channel].untested
        return min(
            (stamp for name, stamp in self.beacons.untested if name == channel), default=math.inf
        )

    def observe(self, channel: str, observation: Stamped) -> None:
        assert isinstance(observation, Measurement)
        if self.motions[channel].observe(observation):
            self.sources.pair_up()
            self._surveyed = -math.inf
        if "x" in observation.values and "y" in observation.values:
            if channel not in self.locators:
                self.locators[channel] = Locator(channel, self._context)
            self.locators[channel].observe(observation)
            if channel in self._estimators:
                self._estimators[channel].observe(observation)
        elif observation.beacon:
            self.beacons.observe(channel, observation)

    def assess(self, now: float, excluded: Set[str]) -> None:
        # A new alarm is judged at once. All else changes slowly, and waits for a survey.
        survey = excluded != self._excluded or not 0.0 <= now - self._surveyed < 0.9 * STEP
        if survey:
            self._excluded, self._surveyed = excluded, now
            self._choose_witnesses()
        self.sources.advance()
        self.moving = now - self._context.witnesses.moved_at < 1.0
        for name, locator in self.locators.items():
            locator.advance(now)
            self.evidence[name].scores = locator.scores
        if self.beacons.checks:
            self.beacons.advance(now)
            for name, check in self.beacons.checks.items():
                self.evidence[name].scores = check.scores
        for slip in self.sources.slips:
            slip.advance(self.motions[slip.speed.channel].learned, self.locators.values())
        if survey:
            self._survey(now)
        alarms = self._standing_alarms()
        if survey or alarms != self._alarms:
            self._alarms = alarms
            if alarms:
                self._blame()
            self._culprits = {alarm.culprit for alarm in alarms if alarm.culprit}
            self._blamed.update(dict.fromkeys(self._culprits, now))
            self._report(now)

    def _choose_witnesses(self) -> None:
        witnesses = self._context.witnesses
        turn = witnesses.turn
        if sum(motion.drop_lost_axes() for motion in self.motions.values()):
            self.sources.pair_up()
        self.sources.choose_witnesses(self._excluded, self._culprits)
        doubted = self.sources.doubted()
        if turn in self._doubted and (turn is not witnesses.turn or turn not in doubted):
            for locator in self.locators.values():
                locator.check.forget_heading()
        self._doubted = doubted

    def _survey(self, now: float) -> None:
        """Run each channel's own checks, score the velocities, and say what is covered."""
        motions, locators = list(self.motions.values()), self.locators
        covered = Coverage(
            now,
            self.sources.pairs,
            locators.values(),
            self.beacons,
            self._context.witnesses,
            {name for name, time in self._blamed.items() if now - time < _TAINT},
        )
        self._velocity.begin(now)
        for name, motion in self.motions.items():
            motion.advance(self.moving, motions)
            evidence, checks = self.evidence[name], covered.checks[name]
            evidence.learning, evidence.checked = name in covered.learning, bool(checks)
            if name in locators:
                axes = ["x", "y"]
                if name in self._estimators:
                    locators[name].allow_for([s for s in locators.values() if s.check.sensor])
                    self._estimators[name].advance(locators[name].check)
            elif name in self.beacons.checks:
                axes = ["range"]
            else:
                axes = [axis for axis in AXES if axis in motion.tracks]
                scores = self._velocity.score(motion, checks, evidence.finding is None)
                evidence.scores = scores or evidence.scores
            evidence.unchecked = tuple(axis for axis in axes if axis not in covered.axes[name])

    def _watches(self) -> tuple[_Watch, ...]:
        return (
            *self.motions.values(),
            *self.locators.values(),
            *self.sources.pairs,
            *self.sources.slips,
            *self.sources.standstills,
            *self.beacons.checks.values(),
            self.beacons,
        )

    def _standing_alarms(self) -> list[Alarm]:
        """A disagreement with a channel that no longer delivers is moot."""
        return [
            alarm
            for watch in self._watches()
            if (alarm := watch.alarm)
            and (alarm.culprit or self._excluded.isdisjoint(alarm.parties))
        ]

    def _blame(self) -> None:
        sources, positions = self.sources, [locator.check for locator in self.locators.values()]
        for pair in sources.pairs:
            if pair.alarm and not pair.alarm.culprit:
                blame_rates(pair, pair.alarm, sources.pairs, positions, self.motions)
        doubted = sources.doubted()
        turns = [
            track
            for track in alive(sources.turns, self._excluded)
            if track.rank is not Rank.ESTIMATOR and track not in doubted
        ]
        for check in positions:
            if check.dispute and not check.dispute.alarm.culprit:
                blame_position(check, check.dispute, turns, positions, sources.slips, self.motions)

    def _report(self, now: float) -> None:
        alarms = unexplained(self._alarms, self._sensors)
        found = charge(alarms)
        speed = self._context.witnesses.speed
        wheels = found.get(speed.channel) if speed else None
        spinning = wheels is not None and wheels.severe and not wheels.ambiguous
        for name, estimator in self._estimators.items():
            locator, inputs = self.locators.get(name), self._sensors
            # A filter in the odom frame takes no absolute sensor, so none keeps it alive.
            if locator and locator.in_odom:
                inputs = inputs - self.locators.keys() - self.beacons.checks.keys() or inputs
            own = [found.get(name), estimator.finding]
            if inputs and inputs <= self._excluded:
                own.append(ORPHANED)
            elif speed and spinning and locator:
                own.append(follows(locator, speed.channel, alarms, self._sensors))
            if finding := gravest(own):
                found[name] = finding
        for name, evidence in self.evidence.items():
            evidence.finding = found.get(name)
        # A dispute that nothing settles leaves the pose as wrong as the dispute is large.
        tolerance = self._context.config.tolerance
        per_radian = tolerance.position / tolerance.heading
        disputes = [
            alarm.excess * (per_radian if alarm.size.axis == "yaw_rate" else 1.0)
            for alarm in alarms
            if alarm.size and not alarm.culprit
        ]
        adrift = bool(self.sources.speeds) and (speed is None or spinning)
        self.pose_error = max([self._locate(now, adrift), *disputes])

    def _locate(self, now: float, adrift: bool) -> float:
        """Set the pose, and return how wrong it may be by the best sensor that is left."""
        errors, poses = [], []
        for name, locator in self.locators.items():
            delivers = name not in self._excluded
            trusted = delivers and not (locator.alarm and locator.alarm.culprit == name)
            if locator.check.sensor:
                errors.append(locator.error(now, delivers, trusted, adrift))
            poses.append((not trusted, locator.check.sensor, name, locator.pose(trusted)))
        if self.beacons.located:
            errors.append(self.beacons.error())
            poses.append((False, True, "", self.beacons.pose()))
        if poses:
            self.pose = min(poses)[3]
        elif self._context.witnesses.speed:
            self._reckoner.advance(now)
            place = self._reckoner.position
            self.pose = Pose(
                "", place.real, place.imag, math.remainder(self._reckoner.angle, math.tau)
            )
        return min(errors, default=math.inf if adrift else 0.0)
