"""The node's reactions: their topics and clients, the operator's override, and how they stand."""

import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import Header
from std_srvs.srv import SetBool

from psa_ros.errors import UserError
from psa_ros.monitor.reactions.commands import Service
from psa_ros.monitor.reactions.engine import ReactingEngine
from psa_ros.monitor.reactions.reaction import Reaction
from psa_ros.monitor.report import Report
from psa_ros.outputs import split_time
from psa_ros.ros.reactions.caller import Caller
from psa_ros.ros.reactions.outlets import Gate, Outlet, wanted_by

_LEVELS = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR


class Reactor:
    """Lives from configure to cleanup, so a hold outlasts deactivation."""

    def __init__(self, node: Node, engine: ReactingEngine) -> None:
        self._node, self._engine = node, engine
        self._header = Header(frame_id=engine.config.base_frame)
        self._outlets: dict[tuple[Any, ...], Outlet] = {}
        self._callers: dict[Service, Caller] = {}
        self._gates: dict[str, Gate] = {}
        self._parts: dict[str, list[Outlet | Caller]] = {}
        self._spellings: dict[str, tuple[Any, ...]] = {}
        self.active = False
        """Whether cycles are running, so that an override would be timed."""
        self._in_force: list[str] = []
        self._told = {each.name: each.describe() for each in engine.policy.reactions}
        self._override = node.create_service(SetBool, "~/override", self._on_override)
        for reaction in engine.policy.reactions:
            try:
                self._connect(reaction)
            except Exception as error:  # rclpy does not export what it raises for a bad name.
                self.close()
                reason = str(error).splitlines()[0]
                raise UserError(f"reactions.{reaction.name}: {reason}") from error

    def _connect(self, reaction: Reaction) -> None:
        node, channels, config = self._node, self._engine.config.channels, reaction.config
        parts = self._parts[reaction.name] = []
        for wanted in wanted_by(config, channels[config.channel].type if config.channel else ""):
            kind, topic, *arguments = wanted
            name = node.resolve_topic_name(topic)
            if any(name == node.resolve_topic_name(c.topic) for c in channels.values()):
                raise UserError(f"{name} is a channel's topic, so the monitor would hear itself")
            if wanted not in self._outlets:
                if self._spellings.setdefault(name, wanted) != wanted:
                    raise UserError(f"another reaction spells {name} or its type differently")
                self._outlets[wanted] = kind(node, topic, *arguments)
            parts.append(outlet := self._outlets[wanted])
            if isinstance(outlet, Gate):
                self._gates[reaction.name] = outlet
        for service in () if config.dry_run else reaction.services:
            if service not in self._callers:
                self._callers[service] = Caller(node, service)
            parts.append(self._callers[service])

    def close(self) -> None:
        """Withdraw everything. What was last published stands."""
        for outlet in self._outlets.values():
            outlet.close()
        for caller in self._callers.values():
            caller.close()
        self._node.destroy_service(self._override)

    def react(self, report: Report) -> list[str]:
        """Act on a report, and return the names of the reactions in force."""
        now, stamp = time.monotonic(), self._header.stamp
        stamp.sec, stamp.nanosec = split_time(report.stamp)
        for caller in self._callers.values():
            caller.poll(now)
        commands, relayed = self._engine.react(report)
        for outlet in self._outlets.values():
            outlet.send(commands, now, self._header)
        for name, messages in relayed.items():
            self._gates[name].relay(messages)
        for call in commands.calls:
            self._callers[call.service].send(call, now, stamp)
        if commands.in_force != self._in_force:
            self._in_force = commands.in_force
            self._log()
        return commands.in_force

    def inspect(self) -> list[DiagnosticStatus]:
        """Say how each reaction stands, and what would keep it from working."""
        self._log()
        return [self._diagnose(reaction) for reaction in self._engine.policy.reactions]

    def _diagnose(self, reaction: Reaction) -> DiagnosticStatus:
        node = self._node.get_fully_qualified_name()
        notes = dict.fromkeys(filter(None, (p.complaint() for p in self._parts[reaction.name])))
        pairs = [("type", reaction.config.type), ("in_force", str(reaction.in_force))]
        pairs += [("note", note) for note in notes]
        return DiagnosticStatus(
            level=_LEVELS[bool(notes) + bool(reaction.in_force or reaction.lifted)],
            name=f"{node.lstrip('/')}: reaction {reaction.name}",
            hardware_id=node,
            message="; ".join([_describe(reaction), *notes]),
            values=[KeyValue(key=key, value=value) for key, value in pairs],
        )

    def _log(self) -> None:
        for reaction in self._engine.policy.reactions:
            if (text := reaction.describe()) != self._told[reaction.name]:
                self._told[reaction.name] = text
                self._node.get_logger().info(f"{reaction.name}: {_describe(reaction)}")

    def _on_override(self, request: Any, response: Any) -> Any:
        if not self.active:
            response.message = "the monitor is not active"
            return response
        lifted = self._engine.policy.override(request.data)
        times = ", ".join(f"{name} for {seconds:g} s" for name, seconds in lifted.items())
        response.success = bool(lifted) or not request.data
        response.message = f"lifted {times}" if lifted else "no reaction is lifted"
        self._node.get_logger().warning(f"override: {response.message}")
        return response


def _describe(reaction: Reaction) -> str:
    return reaction.describe() + (" (dry run)" if reaction.config.dry_run else "")
