"""Gives each channel to the assessor that can score it."""

from psa_ros.monitor.assessor import Assessor, Evidence
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.measurement import Stamped


class _Unscored(Assessor):
    def __init__(self, channels: list[str]) -> None:
        self.evidence = {name: Evidence() for name in channels}

    def observe(self, channel: str, observation: Stamped) -> None:
        pass

    def restart(self) -> None:
        pass


def build_assessors(config: Config) -> list[Assessor]:
    """Return assessors that together hold every channel once."""
    return [_Unscored(list(config.channels))]
