"""What the parts of one vehicle share."""

from collections.abc import Mapping

import numpy as np

from psa_ros.filters import Filter, make_filter
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.vehicle.reckoning import Witnesses
from psa_ros.proficiency.checks import Array


class Context:
    """The configuration, each check's share of false alarms, and the trusted sources."""

    def __init__(self, config: Config, alarms_per_second: float) -> None:
        self.config, self.alarms_per_second = config, alarms_per_second
        self.witnesses = Witnesses()
        self._rng = np.random.default_rng(config.filter.seed)

    def make_filter(self, mean: Array, covariance: Array) -> Filter:
        """Return a filter of the configured type."""
        chosen = self.config.filter
        return make_filter(chosen.type, mean, covariance, particles=chosen.particles, rng=self._rng)

    def calibration(self, channel: str, name: str) -> Mapping[str, float]:
        """Return what the parameter file gives of one of a channel's models."""
        block = self.config.channels[channel].calibration.get(name)
        return {k: v for k, v in vars(block).items() if v is not None} if block else {}
