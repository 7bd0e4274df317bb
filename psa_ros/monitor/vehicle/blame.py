"""Who is wrong when two sensors disagree. Only physics or a third sensor can say."""

from collections.abc import Mapping, Sequence

from psa_ros.monitor.report import Cause
from psa_ros.monitor.vehicle.check import Alarm
from psa_ros.monitor.vehicle.dispute import Dispute
from psa_ros.monitor.vehicle.motion import Motion
from psa_ros.monitor.vehicle.position import PositionCheck
from psa_ros.monitor.vehicle.rates import RateCheck
from psa_ros.monitor.vehicle.slip import SlipCheck
from psa_ros.monitor.vehicle.standstill import CREEP
from psa_ros.monitor.vehicle.track import MEMORY, Rank, Track

_CLEAR = 16.0
"""Squared deviations by which one source must fit worse than the other, and times as badly."""


def blame_rates(
    check: RateCheck,
    alarm: Alarm,
    pairs: Sequence[RateCheck],
    positions: Sequence[PositionCheck],
    motions: Mapping[str, Motion],
) -> None:
    """Name the culprit of two velocity sensors, if anything can."""
    both = check.subject, check.reference
    if check.subject.rank is Rank.ESTIMATOR or check.subject.channel == check.reference.channel:
        alarm.culprit = check.subject.channel
        return
    for track, other in (both, both[::-1]):
        motion = motions[track.channel]
        if motion.stuck:
            alarm.culprit, alarm.cause = track.channel, Cause.FROZEN
        elif (
            (motion.alarm is not None and motions[other.channel].alarm is None)
            or _creeps(alarm, other)
            or _outvoted(track, other, pairs)
            or (check.axis == "yaw_rate" and _bends_the_path(track, other, alarm, positions))
        ):
            alarm.culprit = track.channel


def _creeps(alarm: Alarm, wheels: Track) -> bool:
    parked = not alarm.needs_motion and wheels.rank is Rank.ODOMETRY and abs(wheels.rate) < 0.005
    return parked and alarm.size is not None and abs(alarm.size.size) < CREEP


def _outvoted(track: Track, other: Track, pairs: Sequence[RateCheck]) -> bool:
    """Whether a third sensor contradicts one of the two and agrees with the other."""

    def ratios(own: Track) -> dict[Track, float]:
        return {
            pair.reference if pair.subject is own else pair.subject: pair.ratio
            for pair in pairs
            if own in (pair.subject, pair.reference) and pair.subject.rank is not Rank.ESTIMATOR
        }

    against, beside = ratios(track), ratios(other)
    return any(ratio > 1.0 and beside.get(third, 1.0) < 0.25 for third, ratio in against.items())


def _bends_the_path(
    track: Track, other: Track, alarm: Alarm, positions: Sequence[PositionCheck]
) -> bool:
    """Whether a position sensor's path follows the other's turns and not this one's."""
    for position in positions:
        if position.sensor and position.channel not in alarm.parties:
            own, others = (position.misfit(t, alarm.onset - 2.0) for t in (track, other))
            if own > _CLEAR + 6.0 * others:
                return True
    return False


def blame_position(
    check: PositionCheck,
    dispute: Dispute,
    turns: Sequence[Track],
    positions: Sequence[PositionCheck],
    slips: Sequence[SlipCheck],
    motions: Mapping[str, Motion],
) -> None:
    """Name the culprit of a position that leaves the reckoned path, or add to the suspects.

    ``turns`` are the sources of turn that are in no dispute themselves.
    """
    alarm, error, witnesses = dispute.alarm, dispute.leg.error, check.reckoner.witnesses
    speed, turn = witnesses.speed, witnesses.turn
    if not check.sensor:
        alarm.culprit = check.channel
    if alarm.culprit or speed is None:
        return
    lengthwise, driven = (
        abs(error.imag) < abs(error.real),
        check.reckoner.path - dispute.anchor.path,
    )
    peers = [peer for peer in positions if peer is not check and peer.sensor]
    if motions[speed.channel].stuck:
        alarm.culprit, alarm.cause = speed.channel, Cause.FROZEN
    elif lengthwise and any(slip.alarm and slip.speed is speed for slip in slips):
        alarm.culprit = speed.channel
    elif any(_would_have_seen(peer, alarm, abs(error)) for peer in peers):
        alarm.culprit = check.channel
    elif lengthwise and any(_sees_the_same(peer, error.real) for peer in peers):
        alarm.culprit = speed.channel
    elif turn and driven > abs(error):
        if abs(error.imag) > abs(error.real) / 2.0 and turn.channel not in alarm.parties:
            alarm.parties += (turn.channel,)
        # Wheels cannot move a robot sideways, so with its turns confirmed the position is wrong.
        since = alarm.onset - 4.0
        remembered = check.tested - since < MEMORY
        for track in turns if turn in turns and remembered and not lengthwise else ():
            times = [since + (check.tested - since) * part / 4.0 for part in (1, 2, 3, 4)]
            apart = max(abs(track.corrected(since, t) - turn.corrected(since, t)) for t in times)
            confirms = track is not turn and apart * driven < abs(error.imag) / 2.0
            if confirms and check.misfit(track, since) > 0.6 * check.misfit(turn, since) > _CLEAR:
                alarm.culprit = check.channel


def _would_have_seen(peer: PositionCheck, alarm: Alarm, size: float) -> bool:
    """Whether a second position sensor is sharp enough to vouch for the odometry."""
    leg = None if peer.alarm else peer.since(alarm.onset - 0.5)
    return bool(leg and abs(leg.error) + 3.0 * max(leg.along, leg.across) ** 0.5 < 0.7 * size)


def _sees_the_same(peer: PositionCheck, lengthwise: float) -> bool:
    return bool(peer.dispute and 0.4 < peer.dispute.leg.error.real / lengthwise < 2.5)
