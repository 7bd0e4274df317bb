"""The parameters under ``channels.<name>.calibration.<model>``."""

from dataclasses import dataclass

from psa_ros.monitor.config.setting import setting


@dataclass(frozen=True)
class CalibrationConfig:
    """One model of a sensor: `position`, `range`, or `<axis>_vs_<channel>` against another sensor.

    What is left out is learned while driving. Distances are in metres, and angles in radians.
    """

    gain: float | None = setting(None, doc="Its reading over the witness's.", low=0.1, high=10.0)
    bias: float | None = setting(None, doc="A velocity's offset.", low=-1.0, high=1.0)
    veer: float | None = setting(None, doc="A turn's offset for each metre.", low=-1.0, high=1.0)
    delay: float | None = setting(
        None, doc="Seconds by which it lags the witness.", low=-1.5, high=1.5
    )
    noise: float | None = setting(None, doc="The deviation of one step.", low=1e-4, high=100.0)
    wander: float | None = setting(
        None, doc="The deviation gathered in a second of motion.", low=0.0, high=100.0
    )
    jitter: float | None = setting(
        None, doc="The deviation of its stamps, in seconds.", low=0.0, high=10.0
    )
    lag: float | None = setting(
        None, doc="The deviation for each unit of change in velocity.", low=0.0, high=10.0
    )
    scrub: float | None = setting(
        None, doc="The deviation for each radian or metre of motion.", low=0.0, high=10.0
    )
    slip: float | None = setting(
        None, doc="The deviation as a share of the way driven.", low=0.0, high=1.0
    )
    steer: float | None = setting(
        None, doc="A factor on the uncertainty of the heading.", low=0.1, high=100.0
    )
