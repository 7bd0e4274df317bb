"""The node's subscriptions: drained once a cycle, and thinned only when it cannot keep up."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import Any

from rclpy.node import Node

from psa_ros.errors import UserError
from psa_ros.inputs.decoding import decoder
from psa_ros.inputs.intake import Intake, Subscription
from psa_ros.monitor.engine import Engine
from psa_ros.monitor.reactions.engine import ReactingEngine
from psa_ros.ros.graph import complaint
from psa_ros.ros.interfaces import interface
from psa_ros.ros.tap import Taken, drain, profile, tap

_QUEUED_CYCLES = 4.0
_FASTEST_SENSOR = 1000.0
_SHALLOWEST = 400
_DUTY = 0.8
"""The share of a cycle that its messages may take, so that the heartbeat stays on time."""
_REMEMBERED = 9
_STALL = 1.0
"""Seconds of work in one cycle that not even a new map explains."""
_RELIEF = 0.97
"""The cost falls slowly: messages after a gap wait to be ordered, so their work comes late."""


@dataclass(slots=True)
class _Source:
    wanted: Subscription
    subscription: Any
    decode: Callable[[bytes], Any] | None
    """None where rclpy decodes."""
    sequence: int | None = None


class Inbox:
    """Carries messages from the middleware to the engine."""

    def __init__(self, node: Node, intake: Intake, engine: Engine) -> None:
        self._node, self._intake, self._engine = node, intake, engine
        self._depth = max(_SHALLOWEST, int(_QUEUED_CYCLES * _FASTEST_SENSOR / engine.config.rate))
        self._gated = engine.gated if isinstance(engine, ReactingEngine) else set()
        self._sources: list[_Source] = []
        self._costs: deque[float] = deque([0.0] * _REMEMBERED, _REMEMBERED)
        self._cost = 0.0
        self._fed = 0
        self._before = 0.0
        self._missing: dict[str, str] = {}
        self._types = []
        for wanted in intake.subscriptions:
            key = f"channels.{wanted.channel}" if wanted.channel else wanted.topic
            try:
                node.resolve_topic_name(wanted.topic)
            except Exception as error:  # rclpy does not export the type that it raises.
                raise UserError(f"{key}: {wanted.topic!r} is no valid topic name") from error
            try:
                kind, decode = interface(wanted.type), decoder(wanted.type, read_only=True)
                self._types.append((wanted, kind, decode))
            except UserError as error:
                if not wanted.optional:
                    raise UserError(f"{key}: {error}") from error
                name = node.resolve_topic_name(wanted.topic)
                self._missing[name] = f"{name} is not read: {error}"

    def open(self) -> None:
        """Subscribe."""
        for wanted, kind, decode in self._types:
            qos = profile(self._depth, reliable=wanted.reliable, latched=wanted.latched)
            subscription = tap(self._node, kind, wanted.topic, qos, raw=decode is not None)
            self._sources.append(_Source(wanted, subscription, decode))

    def close(self) -> None:
        """Unsubscribe."""
        while self._sources:
            self._node.destroy_subscription(self._sources.pop().subscription)

    def deliver(self, now: float, *, simulated: bool) -> None:
        """Feed the engine all that has arrived, or the newest of it under overload."""
        batches = [(source, drain(source.subscription)) for source in self._sources]
        share = self._share([len(batch) for source, batch in batches if source.wanted.channel])
        before, self._before, self._fed = min(self._before, now), now, 0
        feed = self._intake.feed
        for source, batch in batches:
            if not batch:
                continue
            wanted, decode = source.wanted, source.decode
            if wanted.channel:
                if lost := self._overflow(source, batch) + max(0, len(batch) - share):
                    self._engine.drop(wanted.channel, lost)
                    del batch[:-share]
                self._fed += len(batch)
            gated = wanted.channel in self._gated
            for taken, delivery in batch:
                try:
                    message = decode(taken) if decode else taken
                except ValueError:
                    message = None
                # The middleware's time of receipt is the system's, and 0 where it has none.
                received = now if simulated else delivery["received_timestamp"] / 1e9 or now
                received = min(max(received, before), now)
                feed(wanted, message, received)
                if gated and wanted.channel and isinstance(self._engine, ReactingEngine):
                    self._engine.offer(wanted.channel, taken, received)

    def account(self, seconds: float) -> None:
        """Learn the processor time that the last cycle took.

        A long cycle counts as several: two of them set the median, and one alone only in a stall.
        """
        stalled = seconds > _STALL
        if self._fed or stalled:
            weight = min(math.ceil(seconds * self._engine.config.rate), _REMEMBERED // 2)
            self._costs.extend([seconds / max(self._fed, 1)] * (_REMEMBERED if stalled else weight))
            self._cost = max(median(self._costs), _RELIEF * self._cost)

    def _share(self, counts: list[int]) -> int:
        """The most that one channel may deliver now. The busiest channels give way first."""
        quota = _DUTY / self._engine.config.rate / self._cost if self._cost else math.inf
        for index, count in enumerate(sorted(counts)):
            if count > (fair := quota / (len(counts) - index)):
                return max(1, int(fair))
            quota -= count
        return self._depth

    def _overflow(self, source: _Source, batch: list[Taken]) -> int:
        """How many messages a full queue has lost. Other gaps are the network's, not ours."""
        previous = source.sequence
        source.sequence = latest = batch[-1][1].get("publication_sequence_number")
        if len(batch) < self._depth:
            return 0
        return max(1, latest - previous - len(batch)) if latest and previous else 1

    def inspect(self) -> dict[str, str]:
        """Tell the engine what is wrong with publishers, and return it by channel or by topic."""
        complaints = dict(self._missing)
        for source in self._sources:
            wanted, subscription = source.wanted, source.subscription
            if wanted.optional and not self._node.count_publishers(subscription.topic_name):
                continue
            text = complaint(self._node, subscription, wanted.type, sole=bool(wanted.channel))
            if wanted.channel:
                self._engine.explain(wanted.channel, text)
            if text:
                complaints[wanted.channel or subscription.topic_name] = text
        return complaints
