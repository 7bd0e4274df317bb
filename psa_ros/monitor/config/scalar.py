"""The parameters under ``channels.<name>.scalar``."""

from dataclasses import dataclass

from psa_ros.monitor.config.setting import setting


@dataclass(frozen=True)
class ScalarConfig:
    """How a numeric field is predicted."""

    model: str = setting(
        "autoregression", doc="The model.", choices=("autoregression", "random_walk")
    )
