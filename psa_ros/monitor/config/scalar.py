"""The parameters under ``channels.<name>.scalar``."""

from dataclasses import dataclass

from psa_ros.monitor.config.setting import setting


@dataclass(frozen=True)
class ScalarConfig:
    """How a numeric field is predicted."""

    model: str = setting(
        "autoregression", doc="The model.", choices=("autoregression", "random_walk")
    )
    noise: float = setting(
        0.0, doc="The variance of its Gaussian noise; 0 learns it.", low=0.0, high=1e60
    )
    tolerance: float = setting(
        0.0,
        doc="A surprise beyond this is FAILED, one within half is no fault; 0 goes by the noise.",
        low=0.0,
    )
    order: int = setting(4, doc="Past values in the autoregression.", low=1, high=100)
    differences: bool = setting(
        True, doc="Regress changes, so that the level may wander, and not the values themselves."
    )
    prior_variance: float = setting(
        1.0, doc="The variance of each coefficient before any data.", low=1e-12, high=1e12
    )
    input: str = setting("", doc="Another channel with a `field` that drives the autoregression.")
    process_noise: float = setting(
        0.0,
        doc="The variance that a random walk gains in a second; 0 follows the noise.",
        low=0.0,
        high=1e60,
    )
