"""Assessors for every model but the planar vehicle. ``alarms_per_second`` is for each channel."""

from collections.abc import Sequence

from psa_ros.errors import UserError
from psa_ros.monitor.assessor import Assessor
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.state_space.drone import Drone
from psa_ros.monitor.state_space.loading import load_model
from psa_ros.monitor.state_space.panel import Panel
from psa_ros.monitor.state_space.scalar import Fields, linked_fields
from psa_ros.monitor.state_space.tracks import FilterTrack

__all__ = ["scalar_assessor", "state_space_assessor"]


def state_space_assessor(
    config: Config, channels: Sequence[str], alarms_per_second: float
) -> Assessor:
    """Return the assessor of a ``filter.model`` other than "planar".

    Its ``evidence`` leaves out the channels with a ``field`` that the model does not observe.
    """
    fields = {name for name in channels if config.channels[name].field}
    if config.filter.model == "constant_velocity":
        return Drone(config, [name for name in channels if name not in fields], alarms_per_second)
    model = load_model(config)
    track = FilterTrack(model, config.filter)
    seats = {name: (track, model.observes(name)) for name in channels}
    held = [name for name in channels if name not in fields or "value" in seats[name][1]]
    for name in fields.intersection(held):
        if len(linked_fields(config, name)) > 1:
            raise UserError(f"channels.{name}: `filter.model` observes it, so it takes no input")
    return Panel(config, held, alarms_per_second, seats)


def scalar_assessor(config: Config, channel: str, alarms_per_second: float) -> Assessor:
    """Return the assessor of a channel with a ``field``.

    Channels joined by ``scalar.input`` must see each other's data. The first of them gets an
    assessor that holds them all, and the others one that holds nothing.
    """
    group = linked_fields(config, channel)
    return Fields(config, group if group[0] == channel else [], alarms_per_second)
