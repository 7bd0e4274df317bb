"""The parameters under ``filter``."""

from dataclasses import dataclass

from psa_ros.monitor.config.setting import setting


@dataclass(frozen=True)
class FilterConfig:
    """The filter and the model that predict each observation."""

    type: str = setting("ekf", doc="The filter.", choices=("kalman", "ekf", "ukf", "particle"))
    model: str = setting("planar", doc="The motion model.", choices=("planar",))
    drive: str = setting(
        "differential",
        doc="How a planar vehicle steers.",
        choices=("differential", "skid", "ackermann", "holonomic"),
    )
    particles: int = setting(1000, doc="Particles of a particle filter.", low=50, high=1_000_000)
    seed: int = setting(0, doc="Seed of all random draws, so that a replay repeats.", low=0)
