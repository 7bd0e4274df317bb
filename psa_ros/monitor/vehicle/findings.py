"""From an alarm to what is said of each channel."""

from collections.abc import Iterable, Sequence, Set

from psa_ros.monitor.assessor import Finding
from psa_ros.monitor.report import Cause, FaultSize
from psa_ros.monitor.vehicle.check import Alarm

_UNITS = {"position": "m", "range": "m", "vx": "m/s", "vy": "m/s", "yaw_rate": "rad/s"}


def unexplained(alarms: Sequence[Alarm], sensors: Set[str]) -> list[Alarm]:
    """Leave out a dispute with a known culprit, and an estimator that parts from a suspect."""
    culprits = {alarm.culprit for alarm in alarms}
    suspects = {name for a in alarms if a.parties[0] in sensors for name in _accused(a)}
    return [
        alarm
        for alarm in alarms
        if (alarm.culprit or culprits.isdisjoint(alarm.parties))
        and (alarm.parties[0] in sensors or suspects.isdisjoint(alarm.parties))
    ]


def charge(alarms: Iterable[Alarm]) -> dict[str, Finding]:
    """Return the gravest finding against each culprit or, where there is none, every party."""
    found: dict[str, list[Finding]] = {}
    for alarm in alarms:
        for channel in _accused(alarm):
            found.setdefault(channel, []).append(_finding(alarm, channel))
    return {channel: max(findings, key=_weight) for channel, findings in found.items()}


def gravest(findings: Iterable[Finding | None]) -> Finding | None:
    """Return the finding that matters most, if there is any."""
    return max(filter(None, findings), key=_weight, default=None)


def _weight(finding: Finding) -> tuple[bool, bool, bool]:
    return not finding.ambiguous, finding.severe, finding.cause is Cause.FROZEN


def _accused(alarm: Alarm) -> tuple[str, ...]:
    return (alarm.culprit,) if alarm.culprit else alarm.parties


def _finding(alarm: Alarm, channel: str) -> Finding:
    size, cause = alarm.size, alarm.cause
    if size and channel != alarm.parties[0]:
        if size.axis in ("position", "range"):
            cause = Cause.BIAS
        else:
            size = FaultSize(size.axis, -size.size, -size.high, -size.low)
    others = " and ".join(party for party in alarm.parties if party != channel)
    amount = f"{abs(size.size):.3g} {_UNITS[size.axis]}" if size else ""
    if cause is Cause.FROZEN:
        detail = "repeats one value"
    elif cause is Cause.NOISE:
        detail = f"scatters by {amount}" if amount else "is far noisier than it was"
    elif not alarm.culprit and others:
        detail = f"disagrees with {others} by {amount}"
    elif cause is Cause.BIAS:
        detail = f"is {amount} off"
    else:
        detail = f"{'jumped' if cause is Cause.JUMP else 'drifted'} {amount}"
    return Finding(
        cause,
        detail,
        severe=alarm.severe or (cause is Cause.FROZEN and bool(others)),
        ambiguous=not alarm.culprit and bool(others),
        needs_motion=alarm.needs_motion,
        size=size,
    )
