"""What all reactions share, and those that only set a topic or call a service."""

from dataclasses import dataclass

from psa_ros.monitor.config.reactions import ReactionConfig
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.reactions.commands import Call, Commands, Service
from psa_ros.monitor.reactions.latch import Latch
from psa_ros.monitor.report import Report
from psa_ros.monitor.scan.planar import Planar


@dataclass(slots=True)
class Moment:
    """What a reaction knows in one cycle."""

    report: Report
    elapsed: float
    """Seconds since the last cycle; 0 across a restart."""
    odometry: Planar | None
    """The base by odometry alone, in any fixed frame."""


class Reaction:
    """One configured reaction."""

    services: tuple[Service, ...] = ()
    """All that it may call."""

    def __init__(self, name: str, config: Config) -> None:
        self.name = name
        self.config: ReactionConfig = config.reactions[name]
        self.latch = Latch(self.config, config)
        self.lifted = 0.0
        """Seconds of override that are left."""
        self.in_force = False

    def step(self, moment: Moment, commands: Commands) -> None:
        """Take a cycle, and add what this reaction wants to ``commands``."""
        self.lifted = max(self.lifted - moment.elapsed, 0.0)
        was, self.in_force = self.in_force, self._holds(moment) and not self.lifted
        self._act(moment, commands, changed=was != self.in_force)

    def release(self) -> None:
        """Let go for the operator."""
        self.latch.release()

    def interrupt(self) -> None:
        """Learn that the monitor has restarted. An override cannot be timed across that."""
        self.latch.interrupt()
        self.lifted = 0.0

    def describe(self) -> str:
        """Say how it stands. The text changes only when that does."""
        if self.in_force:
            return f"in force, waiting for {self.latch.waits_for}"
        return "lifted by the operator" if self.lifted else "not in force"

    def _holds(self, moment: Moment) -> bool:
        self.latch.update(moment.report, moment.elapsed)
        return self.latch.held

    def _act(self, moment: Moment, commands: Commands, *, changed: bool) -> None:
        raise NotImplementedError


class Slow(Reaction):
    """A speed limit."""

    def _act(self, moment: Moment, commands: Commands, *, changed: bool) -> None:
        if self.in_force:
            commands.limit(self.config)


class Gate(Reaction):
    """Cuts a sensor off from the user's estimator."""

    def _act(self, moment: Moment, commands: Commands, *, changed: bool) -> None:
        if self.in_force:
            commands.closed.add(self.name)


class Select(Reaction):
    """Chooses a cautious plugin. Until it first does, the behaviour tree's own choice stands."""

    _chosen = False

    def _act(self, moment: Moment, commands: Commands, *, changed: bool) -> None:
        if self.in_force:
            self._chosen = True
            commands.selections[self.config.selector_topic] = self.config.cautious
        elif self._chosen:
            commands.selections.setdefault(self.config.selector_topic, self.config.normal)


class Cancel(Reaction):
    """Cancels goals in order: a waypoint follower whose leg is cancelled first drives on."""

    def __init__(self, name: str, config: Config) -> None:
        super().__init__(name, config)
        self.services = tuple(map(Service.cancel, self.config.actions))
        self._calls: list[Call] = []

    def _act(self, moment: Moment, commands: Commands, *, changed: bool) -> None:
        if changed:
            self._calls = [Call(service) for service in self.services if self.in_force]
        for call in self._calls:
            if not call.answered:
                commands.calls.append(call)
                if not call.stuck:
                    break


class CallService(Reaction):
    """Calls a service on coming into force and, where that can be undone, on release."""

    def __init__(self, name: str, config: Config) -> None:
        super().__init__(name, config)
        own = self.config
        undo = own.release_service or (own.service if own.service_type == "SetBool" else "")
        kind = f"std_srvs/srv/{own.service_type}"
        self.services = tuple(Service(each, kind) for each in (own.service, undo) if each)
        self._call: Call | None = None
        self._to_undo = False

    def _act(self, moment: Moment, commands: Commands, *, changed: bool) -> None:
        if changed:
            last, self._call = self._call, None
            if self.in_force:
                self._to_undo = last is not None and not last.answered
                self._call = Call(self.services[0], self._argument())
            elif last and (last.sent or self._to_undo) and self.services[1:]:
                self._call = Call(self.services[1], self._argument())
        if self._call and not self._call.answered:
            commands.calls.append(self._call)

    def _argument(self) -> bool | None:
        return self.config.value == self.in_force if self.config.service_type == "SetBool" else None
