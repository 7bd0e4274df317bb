"""The engine of a robot with reactions. One with none runs the plain engine, at no cost."""

import math

from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.engine import Engine
from psa_ros.monitor.measurement import Measurement, Stamped, Unusable
from psa_ros.monitor.reactions.commands import Commands
from psa_ros.monitor.reactions.policy import Policy
from psa_ros.monitor.reactions.relay import Relay
from psa_ros.monitor.report import Report, State
from psa_ros.monitor.scan.belief import Belief
from psa_ros.monitor.scan.observation import Placement


class ReactingEngine(Engine):
    """Tells the policy what no report does: restarts, odometry, and what has been judged.

    Each cycle: feed it, ``offer`` each message of a ``gated`` channel right after feeding that
    message, ``step``, and ``react`` to the report.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.policy = Policy(config)
        self._gates = {name: r for name, r in config.reactions.items() if r.type == "gate"}
        self.gated = {gate.channel for gate in self._gates.values()}
        self._relays = {name: Relay() for name in self._gates}
        self._reckons = any(r.type == "relocalize" for r in config.reactions.values())
        self._belief = Belief()
        self._added: Stamped | None = None
        self._refused = False

    def reset(self) -> None:
        super().reset()
        self.policy.interrupt()
        self._belief = Belief()
        for relay in self._relays.values():
            relay.waiting.clear()

    def add(self, channel: str, observation: Stamped, received: float) -> None:
        feed = self._feeds[channel]
        refusals = feed.late + feed.invalid
        super().add(channel, observation, received)
        refused = feed.late + feed.invalid > refusals
        usable = not (refused or isinstance(observation, Unusable))
        if channel in self.gated:
            self._added, self._refused = observation if usable else None, refused
        wheels = self._reckons and usable and channel == self._odometry
        if wheels and isinstance(observation, Measurement):
            self._belief.roll(observation.stamp, observation)

    def inform(self, channel: str, context: object) -> None:
        super().inform(channel, context)
        if self._reckons and isinstance(context, Placement):
            self._belief.place(context)

    def offer(self, channel: str, message: object, received: float) -> None:
        """Queue the message just fed at its gates. One that was refused is never judged."""
        added, refused, self._added, self._refused = self._added, self._refused, None, False
        for name, gate in self._gates.items():
            if gate.channel != channel:
                continue
            if gate.dry_run:
                self._relays[name].waiting.append((None, -math.inf, message))
            elif not refused:
                self._relays[name].waiting.append((added, received, message))

    def react(self, report: Report) -> tuple[Commands, dict[str, list[object]]]:
        """Return the commands, and the messages that each gate is to send on now."""
        poses = self._belief.odometry.poses
        commands = self.policy.step(report, poses[-1] if poses else None)
        relayed = {}
        for name, gate in self._gates.items():
            if not (relay := self._relays[name]).waiting:
                continue
            own = next(channel for channel in report.channels if channel.name == gate.channel)
            merged = self._channels[own.name].assessor.one_order
            judged = relay.release(
                report.stamp,
                self._unjudged(own.name),
                delay=2.0 * self.config.reorder_window if merged else 0.0,
                suspect=own.state is State.DEGRADED and not own.probation,
            )
            if name not in commands.closed:
                relayed[name] = judged
        return commands, relayed

    def _unjudged(self, channel: str) -> float:
        """The first stamp that still waits for its turn, or for the odometry of its time."""
        stamp = math.nextafter(self._feeds[channel].queue.newest, math.inf)
        return min(stamp, self._channels[channel].assessor.untested_since(channel))
