"""The parameters under ``reactions.<name>``."""

from dataclasses import dataclass, fields

from psa_ros.monitor.config.setting import setting

_COMMON = ("type", "when", "channel", "dry_run", "override_time")
_SPEED = ("percent", "speed_limit_topic", "max_speed")
_KEYS = {
    "slow": _SPEED,
    "stop": ("lock_topic", "cmd_vel_topic", "cmd_vel_type", "probation_drive", *_SPEED),
    "cancel": ("actions",),
    "relocalize": ("attempts", "global_attempts", "attempt_time", "localizer_namespace"),
    "gate": ("output_topic",),
    "select": ("selector_topic", "cautious", "normal"),
    "call": ("service", "service_type", "value", "release_service"),
}
_REQUIRED = {
    "slow": ("speed_limit_topic",),
    "stop": ("lock_topic",),
    "cancel": ("actions",),
    "gate": ("channel", "output_topic"),
    "select": ("selector_topic", "cautious", "normal"),
    "call": ("service",),
}


@dataclass(frozen=True)
class ReactionConfig:
    """One thing to do on a verdict."""

    type: str = setting(doc="What to do.", choices=tuple(_KEYS))
    when: str = setting(
        "failed", doc="The state that sets it off, or a worse one.", choices=("degraded", "failed")
    )
    channel: str = setting(
        "", doc="The channel whose state counts; by default, the robot's. A `gate` relays it."
    )
    dry_run: bool = setting(False, doc="Only report it. A `gate` then relays everything.")
    override_time: float = setting(
        60.0, doc="Seconds for which `~/override` lifts it; 0 for never.", low=0.0, high=3600.0
    )

    percent: float = setting(
        30.0, doc="`slow`, and a probation drive: the share of full speed.", low=1.0, high=100.0
    )
    speed_limit_topic: str = setting(
        "speed_limit", doc="`slow`, and a probation drive: the controller server's limit."
    )
    max_speed: float = setting(
        0.0,
        doc="`slow`, and a probation drive: full speed in m/s, to compare `percent` with "
        "another publisher's absolute limit; 0 takes `percent` of that limit.",
        low=0.0,
    )

    lock_topic: str = setting("psa/lock", doc="`stop`: the twist_mux lock.")
    cmd_vel_topic: str = setting(
        "cmd_vel_stop", doc="`stop`: the twist_mux input for zero velocity; empty for none."
    )
    cmd_vel_type: str = setting(
        "auto",
        doc="`stop`: that input's type; `auto` follows its subscriber.",
        choices=("auto", "Twist", "TwistStamped"),
    )
    probation_drive: float = setting(
        0.0,
        doc="`stop`: seconds of one slow drive to test a fault that shows only in motion; "
        "0 waits for the operator.",
        low=0.0,
        high=600.0,
    )

    actions: tuple[str, ...] = setting(
        ("follow_waypoints", "navigate_through_poses", "navigate_to_pose"),
        doc="`cancel`: the actions whose goals are cancelled, in this order.",
    )

    attempts: int = setting(
        2, doc="`relocalize`: reseeds at the last trusted pose plus odometry.", low=0, high=100
    )
    global_attempts: int = setting(
        0, doc="`relocalize`: searches of the whole map after those.", low=0, high=100
    )
    attempt_time: float = setting(
        10.0, doc="`relocalize`: seconds that each attempt is given.", low=1.0, high=600.0
    )
    localizer_namespace: str = setting(
        "", doc="`relocalize`: where AMCL's services are; by default, the node's namespace."
    )

    output_topic: str = setting("", doc="`gate`: where the channel's sound messages go.")

    selector_topic: str = setting("controller_selector", doc="`select`: the selector's topic.")
    cautious: str = setting("", doc="`select`: the plugin to use while in force.")
    normal: str = setting("FollowPath", doc="`select`: the plugin to return to.")

    service: str = setting("", doc="`call`: the service to call when it comes into force.")
    service_type: str = setting(
        "Trigger", doc="`call`: its type in std_srvs.", choices=("Empty", "Trigger", "SetBool")
    )
    value: bool = setting(True, doc="`call`: what a SetBool gets. On release it gets the opposite.")
    release_service: str = setting("", doc="`call`: a service of that type to call on release.")

    def __post_init__(self) -> None:
        own = _KEYS[self.type]
        for field in fields(self):
            if field.name not in _COMMON + own and getattr(self, field.name) != field.default:
                raise ValueError(
                    f"{field.name}: a {self.type} reaction has no such parameter, "
                    f"only {', '.join(own)}"
                )
        for name in _REQUIRED.get(self.type, ()):
            if not getattr(self, name):
                raise ValueError(f"{name}: a {self.type} reaction requires this parameter")
