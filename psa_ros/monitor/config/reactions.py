"""The parameters under ``reactions.<name>``."""

from dataclasses import dataclass

from psa_ros.monitor.config.setting import setting


@dataclass(frozen=True)
class ReactionConfig:
    """One thing to do on a verdict."""

    type: str = setting(doc="What to do.", choices=("stop",))
    when: str = setting("failed", doc="The state that sets it off.", choices=("degraded", "failed"))
    lock_topic: str = setting("psa/lock", doc="The twist_mux lock.")
    cmd_vel_topic: str = setting("cmd_vel_stop", doc="Where zero velocity goes.")
