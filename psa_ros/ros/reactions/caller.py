"""A service client that never waits, and tries again while its server is missing or silent."""

import math
from typing import Any

from rclpy.node import Node

from psa_ros.monitor.reactions.commands import Call, Seed, Service
from psa_ros.ros.interfaces import interface

_PATIENCE, _MOST_PATIENCE = 1.0, 30.0
"""Seconds to wait for an answer. They double, so that a slow server is not buried in requests."""
_CANCEL_REJECTED = 1


class Caller:
    """One service. The node's executor takes the answers."""

    def __init__(self, node: Node, service: Service) -> None:
        self._node = node
        self._name = node.resolve_service_name(service.name)
        self._client = node.create_client(interface(service.type), service.name)
        self._pending: dict[Call, tuple[Any, float]] = {}
        self._patience = _PATIENCE
        self._failure = ""

    def close(self) -> None:
        """Withdraw the client."""
        self._node.destroy_client(self._client)

    def send(self, call: Call, now: float, stamp: Any) -> None:
        """Make the request, unless it is under way or nobody would hear it."""
        if call in self._pending or call.answered:
            return
        if not self._client.service_is_ready():
            call.stuck = True
            return
        request = self._client.srv_type.Request()
        if isinstance(call.argument, Seed):
            _fill_seed(request.pose, call.argument, stamp)
        elif call.argument is not None:
            request.data = call.argument
        self._pending[call] = self._client.call_async(request), now + self._patience
        call.sent = True

    def poll(self, now: float) -> None:
        """Note the answers that have come, and give up on those that are overdue."""
        for call, (future, deadline) in list(self._pending.items()):
            if future.done():
                call.answered, self._patience = True, _PATIENCE
                self._failure = _refusal(future.result())
            elif now > deadline:
                self._client.remove_pending_request(future)
                call.stuck, self._patience = True, min(2.0 * self._patience, _MOST_PATIENCE)
                self._failure = "does not answer"
            else:
                continue
            del self._pending[call]

    def complaint(self) -> str:
        """Say what is wrong with the server, or return ""."""
        failure = self._failure if self._client.service_is_ready() else "has no server"
        return failure and f"{self._name} {failure}"


def _refusal(response: Any) -> str:
    """A refusal is an answer, so it is shown and not retried."""
    if getattr(response, "return_code", None) == _CANCEL_REJECTED:
        return "refused to cancel"
    return "" if getattr(response, "success", True) else f"refused: {response.message}"


def _fill_seed(message: Any, seed: Seed, stamp: Any) -> None:
    message.header.frame_id, message.header.stamp = seed.pose.frame, stamp
    pose, covariance = message.pose.pose, message.pose.covariance
    pose.position.x, pose.position.y = float(seed.pose.x), float(seed.pose.y)
    half = seed.pose.yaw / 2.0
    pose.orientation.z, pose.orientation.w = math.sin(half), math.cos(half)
    covariance[0] = covariance[7] = seed.position**2
    covariance[35] = seed.heading**2
