"""From an alarm to what is said of each channel."""

from psa_ros.monitor.assessor import Finding
from psa_ros.monitor.report import Cause, FaultSize
from psa_ros.monitor.vehicle.check import Alarm

_UNITS = {"position": "m", "range": "m", "vx": "m/s", "vy": "m/s", "yaw_rate": "rad/s"}


def findings(alarm: Alarm) -> dict[str, Finding]:
    """Return a finding for the culprit or, where there is none, for every party."""
    accused = (alarm.culprit,) if alarm.culprit else alarm.parties
    return {channel: _finding(alarm, channel) for channel in accused}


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
        severe=alarm.severe or cause is Cause.FROZEN,
        ambiguous=not alarm.culprit and bool(others),
        needs_motion=alarm.needs_motion,
        size=size,
    )
