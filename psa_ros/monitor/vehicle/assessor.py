"""The planar vehicle: picks the witnesses, runs every cross-check, and says who is to blame."""

import math
from collections.abc import Iterator, Set

from psa_ros.monitor.assessor import Assessor, Evidence, Finding
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.measurement import Measurement, Stamped
from psa_ros.monitor.report import Cause
from psa_ros.monitor.vehicle.beacons import Beacons
from psa_ros.monitor.vehicle.blame import blame_position, blame_rates
from psa_ros.monitor.vehicle.check import Alarm, Check
from psa_ros.monitor.vehicle.context import Context
from psa_ros.monitor.vehicle.estimator import EstimatorCheck
from psa_ros.monitor.vehicle.findings import findings
from psa_ros.monitor.vehicle.locator import Locator
from psa_ros.monitor.vehicle.motion import Motion
from psa_ros.monitor.vehicle.rates import STEP, RateCheck
from psa_ros.monitor.vehicle.slip import SlipCheck
from psa_ros.monitor.vehicle.track import Rank, Track
from psa_ros.monitor.vehicle.velocity import AXES, VelocityFilter

_STILL = {"vx": 0.02, "vy": 0.02, "yaw_rate": 0.02}
_GYRO_STILL = 0.05
_REFERENCES = 2
"""Each source is compared with the best few, which is enough to outvote one."""
_CURRENT = 5.0
"""Seconds for which a comparison still counts as a check."""


class Vehicle(Assessor):
    """Wheels, gyros, positions, ranges and estimators of a robot on the ground."""

    def __init__(self, config: Config, channels: list[str], alarms_per_second: float) -> None:
        self.evidence = {name: Evidence() for name in channels}
        self._context = context = Context(config, alarms_per_second)
        blocks = {name: config.channels[name] for name in channels}
        ranges = [name for name, block in blocks.items() if block.type.endswith("/Range")]
        self.motions = {n: Motion(n, block, config.learning_time) for n, block in blocks.items()}
        self.locators: dict[str, Locator] = {}
        self.pairs: list[RateCheck] = []
        self.beacons = Beacons(ranges, context)
        self._slips: list[SlipCheck] = []
        self._estimators = {
            n: EstimatorCheck(config) for n, m in self.motions.items() if m.estimator
        }
        self._velocity = VelocityFilter(context)
        self._speeds: list[Track] = []
        self._turns: list[Track] = []
        self.restart()

    def restart(self) -> None:
        for part in (
            *self.motions.values(),
            *self.locators.values(),
            *self.pairs,
            *self._slips,
            *self._estimators.values(),
            self.beacons,
            self._velocity,
        ):
            part.restart()
        for name in self.evidence:
            self.evidence[name] = Evidence()
        self._context.witnesses.moved_at = self._surveyed = -math.inf
        self._excluded: Set[str] = set()
        self._culprits: set[str] = set()
        self._alarms: list[Alarm] = []
        self._carried = math.inf
        self.pose, self.pose_error, self.moving = None, 0.0, False

    def expect_reset(self, now: float) -> None:
        for locator in self.locators.values():
            if locator.newest and locator.newest.frame:
                locator.expect_reset(now)
        for pair in self.pairs:
            if pair.subject.axis == "yaw":
                pair.expect_reset(now)
        for estimator in self._estimators.values():
            estimator.restart()

    def observe(self, channel: str, observation: Stamped) -> None:
        assert isinstance(observation, Measurement)
        values = observation.values
        if self.motions[channel].observe(observation):
            self._pair_up()
        if "x" in values and "y" in values:
            if channel not in self.locators:
                self.locators[channel] = Locator(channel, self._context)
            self.locators[channel].observe(observation)
            if channel in self._estimators:
                self._estimators[channel].observe(observation)
        elif observation.beacon:
            self.beacons.observe(channel, observation)

    def _pair_up(self) -> None:
        """Compare each source with the best others, keeping the comparisons that exist."""
        tracks = [track for motion in self.motions.values() for track in motion.tracks.values()]
        tracks.sort(key=lambda track: track.rank)
        headed = {
            track.channel
            for track in tracks
            if track.axis == "yaw" and track.rank is Rank.ESTIMATOR
        }
        self._speeds = [track for track in tracks if track.axis == "vx"]
        self._turns = [
            t
            for t in tracks
            if t.axis == "yaw" or (t.axis == "yaw_rate" and t.channel not in headed)
        ]
        known = {(pair.subject, pair.reference): pair for pair in self.pairs}
        self.pairs = [
            known.get((subject, reference)) or RateCheck(subject, reference, self._context)
            for sources in (self._turns, self._speeds)
            for index, subject in enumerate(sources)
            for reference in sources[: min(index, _REFERENCES)]
            # An estimator's speed shows in its position, which has a check of its own.
            if reference.rank is not Rank.ESTIMATOR
            and not (subject.rank is Rank.ESTIMATOR and subject.axis == "vx")
        ]
        forces = [track for track in tracks if track.axis == "ax"]
        wheels = [track for track in self._speeds if track.rank is Rank.ODOMETRY]
        self._slips = [SlipCheck(speed, force) for speed in wheels[:1] for force in forces[:1]]
        self._surveyed = -math.inf

    def assess(self, now: float, excluded: Set[str]) -> None:
        survey = excluded != self._excluded or not 0.0 <= now - self._surveyed < 0.9 * STEP
        if survey:
            self._excluded, self._surveyed = excluded, now
            self._choose_witnesses()
        witnesses = self._context.witnesses
        self._notice_motion()
        self.moving = now - witnesses.moved_at < 1.0
        for pair in self.pairs:
            pair.advance(witnesses.moved_at, witnesses.speed)
        for name, locator in self.locators.items():
            locator.advance(now)
            self.evidence[name].scores = locator.scores
        if self.beacons.checks:
            self.beacons.advance(now)
            for name, check in self.beacons.checks.items():
                self.evidence[name].scores = check.scores
        for slip in self._slips:
            slip.advance([each.check for each in self.locators.values() if each.check.sensor])
        if survey:
            self._survey(now)
        alarms = list(self._standing_alarms())
        if survey or len(alarms) != len(self._alarms):
            self._alarms = alarms
            self._blame()
            self._report(now)

    def _choose_witnesses(self) -> None:
        """A source that is to blame is used only for want of another, so that it can clear."""

        def best(sources: list[Track]) -> Track | None:
            alive = [
                t for t in sources if t.channel not in self._excluded and t.whole_since < math.inf
            ]
            return next(
                (t for t in alive if t.channel not in self._culprits), alive[0] if alive else None
            )

        witnesses = self._context.witnesses
        speeds = self._speeds
        if speeds and speeds[0].rank is not Rank.ESTIMATOR:
            speeds = [track for track in speeds if track.rank is not Rank.ESTIMATOR]
        speed, turn = best(speeds), best(self._turns)
        if (
            turn is not witnesses.turn
            and witnesses.turn
            and witnesses.turn.channel in self._culprits
        ):
            for locator in self.locators.values():
                locator.check.restart()
        witnesses.speed, witnesses.turn = speed, turn
        own = self.motions[speed.channel].tracks if speed else {}
        witnesses.sideways = own.get("vy") if speed and speed.rank is not Rank.ESTIMATOR else None
        self._movers = [(own[axis], still) for axis, still in _STILL.items() if axis in own]
        if turn and turn.axis == "yaw_rate" and "yaw_rate" not in own and speed is None:
            self._movers.append((turn, _GYRO_STILL))

    def _notice_motion(self) -> None:
        witnesses = self._context.witnesses
        for track, still in self._movers:
            if abs(track.rate) > still:
                witnesses.moved_at = max(witnesses.moved_at, track.newest)

    def _survey(self, now: float) -> None:
        """Do what need not be done every cycle: each channel's own checks, scores and standing."""
        motions = list(self.motions.values())
        speed, turn = self._context.witnesses.speed, self._context.witnesses.turn
        checks: dict[str, list[Check]] = {name: [] for name in self.motions}
        learning: set[str] = set()
        for pair in self.pairs:
            if now - pair.tested < _CURRENT:
                checks[pair.subject.channel].append(pair)
                if pair.subject.rank is not Rank.ESTIMATOR:
                    checks[pair.reference.channel].append(pair)
                if pair.model.learning:
                    learning.update((pair.subject.channel, pair.reference.channel))
        for name, locator in self.locators.items():
            current = now - locator.check.tested < _CURRENT or not self.moving
            if locator.witnessed and current and speed:
                checks[name].append(locator.check)
                if locator.check.sensor and name not in self._culprits:
                    checks[speed.channel].append(locator.check)
                if locator.check.model.learning:
                    learning.update((name, speed.channel))
        for name, ranges in self.beacons.checks.items():
            if speed or self.beacons.located:
                checks[name].append(ranges)
            if ranges.model.learning and self.beacons.located:
                learning.add(name)
        for slip in self._slips:
            slip.armed = self.motions[slip.speed.channel].learned
        located = self.beacons.located or any(
            each.check.sensor and each.check in checks[name] for name, each in self.locators.items()
        )
        for name, motion in self.motions.items():
            motion.advance(self.moving, motions)
            evidence, own = self.evidence[name], checks[name]
            evidence.learning, evidence.checked = name in learning, bool(own)
            seen = {axis for check in own for axis in check.detectable}
            if located and turn and turn.channel == name:
                seen.add("yaw_rate")
            if located and speed and speed.channel == name:
                seen.update(("vx", "vy"))
            if name in self.locators:
                evidence.unchecked = () if self.locators[name].check in own else ("x", "y")
                if name in self._estimators:
                    self.locators[name].allow_for(
                        [s for s in self.locators.values() if s.check.sensor]
                    )
                    self._estimators[name].advance(self.locators[name].check)
            elif name in self.beacons.checks:
                evidence.unchecked = () if self.beacons.located else ("range",)
            else:
                evidence.unchecked = tuple(a for a in AXES if a in motion.tracks and a not in seen)
                trusted = evidence.finding is None
                evidence.scores = self._velocity.score(motion, own, trusted) or evidence.scores

    def _standing_alarms(self) -> Iterator[Alarm]:
        for part in (
            *self.motions.values(),
            *self.locators.values(),
            *self.pairs,
            *self._slips,
            *self.beacons.checks.values(),
        ):
            alarm = part.alarm
            if alarm and (alarm.culprit or self._excluded.isdisjoint(alarm.parties)):
                yield alarm

    def _blame(self) -> None:
        positions = [locator.check for locator in self.locators.values()]
        for pair in self.pairs:
            if pair.alarm and not pair.alarm.culprit:
                blame_rates(pair, pair.alarm, self.pairs, positions, self.motions)
        turns = [
            t
            for t in self._turns
            if t.rank is not Rank.ESTIMATOR
            and t.channel not in self._excluded
            and t.whole_since < math.inf
        ]
        for check in positions:
            if check.alarm:
                blame_position(check, check.alarm, turns, positions, self._slips)
                speed = self._context.witnesses.speed
                if speed and not check.alarm.culprit and self.motions[speed.channel].stuck:
                    check.alarm.culprit, check.alarm.cause = speed.channel, Cause.FROZEN
        self._culprits = {alarm.culprit for alarm in self._alarms if alarm.culprit}

    def _report(self, now: float) -> None:
        found: dict[str, Finding] = {}
        disputed = 0.0
        sensors = {name for name, motion in self.motions.items() if not motion.estimator}
        suspects = {
            party
            for alarm in self._alarms
            if alarm.parties[0] in sensors
            for party in ((alarm.culprit,) if alarm.culprit else alarm.parties)
        }
        for alarm in self._alarms:
            others = set(alarm.parties) - {alarm.culprit}
            if alarm.culprit in self._estimators and others & suspects:
                continue  # The estimator does well to leave a suspect.
            if not alarm.culprit and (known := others & self._culprits):
                continue  # Another check has already named one of these.
            for name, finding in findings(alarm).items():
                if name not in found or _weight(finding) > _weight(found[name]):
                    found[name] = finding
            if not alarm.culprit and alarm.size:
                metres = alarm.size.axis != "yaw_rate"
                tolerance = self._context.config.tolerance
                scale = 1.0 if metres else tolerance.position / tolerance.heading
                disputed = max(disputed, alarm.excess * scale)
        dead = bool(sensors) and sensors <= self._excluded
        for name, estimator in self._estimators.items():
            own = estimator.finding
            if dead:
                own = Finding(Cause.SILENT, "keeps publishing with its inputs dead", severe=True)
            if own and (name not in found or _weight(own) > _weight(found[name])):
                found[name] = own
        for name, evidence in self.evidence.items():
            evidence.finding = found.get(name)
        self._locate(now, disputed)

    def _locate(self, now: float, disputed: float) -> None:
        """Set the pose, and how wrong it may be by the best source that is left."""
        errors, poses = [], []
        for name, locator in self.locators.items():
            alarm = locator.alarm
            trusted = name not in self._excluded and not (alarm and alarm.culprit == name)
            if locator.check.sensor:
                error = locator.error(now, trusted)
                minor = alarm and not alarm.severe and name not in self._excluded
                errors.append(min(error, alarm.excess) if alarm and minor else error)
            poses.append((not trusted, locator.check.sensor, name, locator.pose(trusted)))
        if self.beacons.located:
            errors.append(self.beacons.error())
            poses.append((False, True, "", self.beacons.pose()))
        speed = self._context.witnesses.speed
        if not errors and self._speeds:
            lost = speed is None or (
                speed.channel in self._culprits and self.evidence[speed.channel].finding.severe
            )
            errors.append(math.inf if lost else 0.0)
        self.pose_error = max(min(errors, default=0.0), disputed)
        self.pose = min(poses)[3] if poses else None


def _weight(finding: Finding) -> tuple[bool, bool, bool]:
    return not finding.ambiguous, finding.severe, finding.cause is Cause.FROZEN
