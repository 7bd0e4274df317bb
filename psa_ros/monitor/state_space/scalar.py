"""Numeric fields, each predicted from its own past."""

from collections.abc import Sequence

from psa_ros.errors import UserError
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.measurement import Measurement, Stamped
from psa_ros.monitor.state_space.panel import Panel, Seat
from psa_ros.monitor.state_space.tracks import AutoregressionTrack, RandomWalkTrack, Track


def linked_fields(config: Config, channel: str) -> list[str]:
    """Return the channels that ``scalar.input`` joins to one, in the configuration's order."""
    inputs = {name: c.scalar.input for name, c in config.channels.items() if c.scalar.input}
    for name, source in inputs.items():
        if source == name or source not in config.channels or not config.channels[source].field:
            raise UserError(f"channels.{name}.scalar.input: {source!r} is no other field channel")
        if config.channels[name].scalar.model != "autoregression":
            raise UserError(f"channels.{name}.scalar.input: only an autoregression takes one")
    group = {channel}
    for _ in inputs:
        group.update(*(pair for pair in inputs.items() if not group.isdisjoint(pair)))
    return [name for name in config.channels if name in group]


class Fields(Panel):
    """One field, or several of which some drive others."""

    def __init__(self, config: Config, channels: Sequence[str], alarms_per_second: float) -> None:
        seats: dict[str, Seat] = {}
        self._driven: list[tuple[str, AutoregressionTrack]] = []
        for name in channels:
            scalar = config.channels[name].scalar
            track: Track
            if scalar.model == "random_walk":
                track = RandomWalkTrack(scalar)
            else:
                track = AutoregressionTrack(scalar)
                self._driven.append((scalar.input, track))
            seats[name] = track, {"value": scalar.noise or None}
        super().__init__(config, channels, alarms_per_second, seats)

    def may_update(self, channel: str) -> bool:
        return True

    def observe(self, channel: str, observation: Stamped) -> None:
        super().observe(channel, observation)
        for source, track in self._driven:
            if source == channel and isinstance(observation, Measurement):
                track.input = observation.values["value"]
