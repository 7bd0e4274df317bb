"""The parameters under ``channels.<name>.calibration``."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CalibrationConfig:
    """A sensor's model, as ``psa calibrate`` writes it."""
