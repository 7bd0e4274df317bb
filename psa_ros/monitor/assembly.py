"""Gives each channel to the assessor that can score it."""

from psa_ros.monitor.assessor import Assessor
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.scan import ScanAssessor
from psa_ros.monitor.state_space import scalar_assessor, state_space_assessor
from psa_ros.monitor.vehicle.assessor import Vehicle


def build_assessors(config: Config) -> list[Assessor]:
    """Return assessors that together hold every channel once, those that know the map first."""
    rate = config.false_alarms_per_hour / 3600.0 / max(len(config.channels), 1)
    assessors: list[Assessor] = [
        ScanAssessor(config, name, rate)
        for name, channel in config.channels.items()
        if channel.type.endswith("/LaserScan") and not channel.field
    ]

    def left() -> list[str]:
        return [n for n in config.channels if not any(n in a.evidence for a in assessors)]

    if config.filter.model != "planar":
        assessors.append(state_space_assessor(config, left(), rate))
    elif names := [name for name in left() if not config.channels[name].field]:
        assessors.append(Vehicle(config, names, rate))
    assessors += [scalar_assessor(config, name, rate) for name in left()]
    return assessors


def odometry_channel(config: Config) -> str | None:
    """Return the channel whose velocity other assessors are told: the first of wheels."""
    wheels = (
        name
        for name, c in config.channels.items()
        if c.role == "sensor" and c.type.endswith("/Odometry") and not c.field and "x" not in c.axes
    )
    return next(wheels, None)
