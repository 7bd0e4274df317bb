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
    ahead: float | None = setting(
        None, doc="How far it lies ahead of where its transform puts it.", low=-10.0, high=10.0
    )
    left: float | None = setting(None, doc="The same, to the left.", low=-10.0, high=10.0)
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
        None,
        doc="A factor on the uncertainty that the heading gains with time.",
        low=0.1,
        high=100.0,
    )
    swerve: float | None = setting(
        None, doc="The same in turns; by default, `steer`.", low=0.1, high=100.0
    )
    tails: float | None = setting(
        None, doc="The degrees of freedom of its noise, as a Student-t.", low=3.0, high=100.0
    )
