"""Every source of speed and of turn: which are compared, and which is believed just now."""

import math
from collections.abc import Iterable, Set

from psa_ros.monitor.vehicle.context import Context
from psa_ros.monitor.vehicle.motion import Motion
from psa_ros.monitor.vehicle.rates import RateCheck
from psa_ros.monitor.vehicle.slip import SlipCheck
from psa_ros.monitor.vehicle.standstill import StandstillCheck
from psa_ros.monitor.vehicle.track import Rank, Track

_STILL, _GYRO_STILL = 0.02, 0.05
"""Velocities below these, in m/s and rad/s, are no motion."""
_REFERENCES = 2
"""Each source is compared with the best few, which is enough to outvote one."""


class Sources:
    """A channel's axes show only in its messages, so the comparisons grow as those arrive."""

    def __init__(self, motions: Iterable[Motion], context: Context) -> None:
        self._motions, self._context = {motion.channel: motion for motion in motions}, context
        self.speeds: list[Track] = []
        self.turns: list[Track] = []
        self.pairs: list[RateCheck] = []
        self.slips: list[SlipCheck] = []
        self.standstills: list[StandstillCheck] = []
        self._movers: list[tuple[Track, float]] = []

    def pair_up(self) -> None:
        """Compare each source with the best others, keeping the comparisons that exist."""
        tracks = [track for motion in self._motions.values() for track in motion.tracks.values()]
        tracks.sort(key=lambda track: track.rank)
        # An estimator is judged by its pose, which is what its velocities add up to.
        headed = {t.channel for t in tracks if t.axis == "yaw" and t.rank is Rank.ESTIMATOR}
        self.turns = [
            track
            for track in tracks
            if track.axis == "yaw" or (track.axis == "yaw_rate" and track.channel not in headed)
        ]
        speeds = [track for track in tracks if track.axis == "vx"]
        wheels = [track for track in speeds if track.rank is Rank.ODOMETRY]
        self.speeds = wheels or speeds
        known = {(pair.subject, pair.reference): pair for pair in self.pairs}
        self.pairs = [
            known.get((subject, reference)) or RateCheck(subject, reference, self._context)
            for sources in (self.turns, wheels)
            for index, subject in enumerate(sources)
            for reference in sources[: min(index, _REFERENCES)]
            if reference.rank is not Rank.ESTIMATOR
        ]
        forces = [track for track in tracks if track.axis == "ax"]
        self.slips = [SlipCheck(speed, force) for speed in wheels[:1] for force in forces[:1]]
        self.standstills = [
            StandstillCheck(speed, gyro)
            for speed in wheels[:1]
            if "yaw_rate" not in self._motions[speed.channel].tracks
            for gyro in self.turns
            if gyro.rank is Rank.GYRO
        ]

    def choose_witnesses(self, excluded: Set[str], culprits: Set[str]) -> None:
        """A source that is to blame is used only for want of another, so that it can clear."""
        witnesses = self._context.witnesses
        speed, witnesses.turn = (
            min(alive(sources, excluded), key=lambda t: t.channel in culprits, default=None)
            for sources in (self.speeds, self.turns)
        )
        own = self._motions[speed.channel].tracks if speed else {}
        witnesses.speed = speed
        witnesses.sideways = own.get("vy") if speed and speed.rank is not Rank.ESTIMATOR else None
        self._movers = [(own[axis], _STILL) for axis in ("vx", "vy", "yaw_rate") if axis in own]
        if speed is None and witnesses.turn:
            self._movers.append((witnesses.turn, _GYRO_STILL))

    def doubted(self) -> set[Track]:
        """Return the sources that are in a dispute which has not cleared them."""
        return {
            track
            for pair in self.pairs
            if pair.alarm and pair.subject.rank is not Rank.ESTIMATOR
            for track in (pair.subject, pair.reference)
            if pair.alarm.culprit in ("", track.channel)
        }

    def advance(self) -> None:
        """Note any motion, and bring the comparisons up to date."""
        witnesses = self._context.witnesses
        for track, still in self._movers:
            if abs(track.rate) > still and track.newest > witnesses.moved_at:
                witnesses.moved_at = track.newest
        for pair in self.pairs:
            pair.advance(witnesses.moved_at, witnesses.speed)
        for check in self.standstills:
            check.advance(witnesses.moved_at, self._motions[check.speed.channel].learned)


def alive(tracks: Iterable[Track], excluded: Set[str]) -> list[Track]:
    """Return the tracks that have data and whose channels deliver."""
    return [t for t in tracks if t.channel not in excluded and t.whole_since < math.inf]
