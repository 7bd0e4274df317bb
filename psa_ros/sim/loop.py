"""A rover and the monitor in closed loop, in one process and faster than real time."""

from collections.abc import Mapping

from psa_ros.inputs.intake import Intake
from psa_ros.monitor.config.reactions import ReactionConfig
from psa_ros.monitor.reactions.commands import Commands
from psa_ros.monitor.reactions.engine import ReactingEngine
from psa_ros.monitor.reactions.speed import SpeedArbiter
from psa_ros.monitor.report import Report
from psa_ros.sim.navigation import STOP, Mux
from psa_ros.sim.rovers import Rover


class Loop:
    """Carries what topics and services would. Commands reach the rover one cycle late."""

    def __init__(self, rover: Rover, reactions: Mapping[str, ReactionConfig]) -> None:
        self.rover = rover
        config = rover.watched(reactions)
        self.engine = ReactingEngine(config)
        self._intake = Intake(config, self.engine)
        self._topics = {"/" + each.topic.lstrip("/"): each for each in self._intake.subscriptions}
        self._arbiter, self._services = SpeedArbiter(), rover.services()
        self.commands = Commands()
        if any(each.type == "stop" and not each.dry_run for each in reactions.values()):
            rover.mux = Mux()

    def tick(self) -> Report:
        """Run one cycle of the rover and one of the monitor."""
        rover, engine = self.rover, self.engine
        for received, topic, message in rover.tick():
            if subscription := self._topics.get(topic):
                self._intake.feed(subscription, message, received)
                if subscription.channel in engine.gated:
                    engine.offer(subscription.channel, message, received)
        now = rover.truth.time
        self._obey(now, self.commands)
        report = engine.step(now)
        self.commands, relayed = engine.react(report)
        for messages in relayed.values():
            for message in messages:
                rover.localizer.hear(message)
        return report

    def _obey(self, now: float, commands: Commands) -> None:
        rover = self.rover
        if limit := self._arbiter.step(now, next(iter(commands.limits.values()), None)):
            rover.navigator.limit(*limit)
        for locked in commands.locks.values():
            rover.mux.lock(now, locked)
        if commands.halts:
            rover.mux.command(now, STOP, (0.0, 0.0))
        for call in commands.calls:
            if serve := self._services.get(call.service):
                serve(*([] if call.argument is None else [call.argument]))
            call.sent = call.answered = serve is not None
            call.stuck = serve is None
