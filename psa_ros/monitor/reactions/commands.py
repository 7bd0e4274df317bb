"""What the policy wants of the robot in one cycle. Topics and services are named as configured."""

from dataclasses import dataclass, field

from psa_ros.monitor.config.reactions import ReactionConfig
from psa_ros.monitor.report import Pose


@dataclass(frozen=True, slots=True)
class Service:
    """A service that a reaction may call."""

    name: str
    type: str

    @staticmethod
    def cancel(action: str) -> "Service":
        """The service that cancels an action's goals. Its default request means all of them."""
        return Service(f"{action}/_action/cancel_goal", "action_msgs/srv/CancelGoal")

    def under(self, namespace: str) -> "Service":
        """The same service in another namespace, if one is given."""
        return Service(f"{namespace.rstrip('/')}/{self.name}", self.type) if namespace else self


RESEED = Service("set_initial_pose", "nav2_msgs/srv/SetInitialPose")
SCATTER = Service("reinitialize_global_localization", "std_srvs/srv/Empty")
UPDATE = Service("request_nomotion_update", "std_srvs/srv/Empty")


@dataclass(frozen=True, slots=True)
class Seed:
    """A pose for a localizer to start from, with its deviations in metres and radians."""

    pose: Pose
    position: float
    heading: float


@dataclass(eq=False, slots=True)
class Call:
    """One request, wanted cycle after cycle until it is answered or no longer matters.

    Whoever makes the request keeps the three flags.
    """

    service: Service
    argument: bool | Seed | None = None
    sent: bool = False
    answered: bool = False
    stuck: bool = False
    """The server is missing or silent, so what comes after must not wait for it."""


@dataclass(slots=True)
class Commands:
    """Reactions that share a topic are already joined: the most cautious wins."""

    in_force: list[str] = field(default_factory=list)
    """The names for the status."""
    locks: dict[str, bool] = field(default_factory=dict)
    halts: set[str] = field(default_factory=set)
    """The topics that get zero velocity."""
    limits: dict[str, ReactionConfig] = field(default_factory=dict)
    """On each speed limit topic, the slowest reaction in force."""
    selections: dict[str, str] = field(default_factory=dict)
    closed: set[str] = field(default_factory=set)
    """The names of the gates that relay nothing."""
    calls: list[Call] = field(default_factory=list)

    def limit(self, reaction: ReactionConfig) -> None:
        """Ask for a reaction's speed limit."""
        known = self.limits.setdefault(reaction.speed_limit_topic, reaction)
        if reaction.percent < known.percent:
            self.limits[reaction.speed_limit_topic] = reaction
