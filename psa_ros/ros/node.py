"""The lifecycle node, and the loop that runs it in one thread."""

import gc
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.lifecycle import LifecycleNode
from rclpy.lifecycle import TransitionCallbackReturn as Outcome
from std_srvs.srv import Trigger

from psa_ros.errors import UserError
from psa_ros.ros.cycle import Cycle
from psa_ros.ros.parameters import declare, is_fixed, read_config
from psa_ros.ros.session import Session, connect

_SERVICE_PERIOD = 0.24
"""A look at the services costs as much as twenty messages, so it is not taken every cycle."""
_ATTENTIVE = 1.0
"""Seconds after a request for which it is, as requests come in runs."""
_REQUESTS_AT_ONCE = 16


class MonitorNode(LifecycleNode):
    """Parameters are read at configure. Subscriptions exist only while active."""

    def __init__(self) -> None:
        super().__init__("psa", allow_undeclared_parameters=True)
        self.cycle: Cycle | None = None
        self.active = self.finalized = False
        self.failure = ""
        """Why the last transition failed."""
        declare(self)
        self.add_on_set_parameters_callback(self._on_set)
        self.create_service(Trigger, "~/reset", self._on_reset)
        service = next(s for s in self.services if s.srv_type is ChangeState)
        self._change_state, service.callback = service.callback, self._on_change_state

    def on_configure(self, state: Any) -> Any:
        """Validate the parameters, and make the engine and the publishers."""

        def configure() -> None:
            gc.collect()  # The last engine and its maps, which refer to each other.
            self.cycle = Cycle(self, read_config(self))

        return self._attempt(configure)

    def on_activate(self, state: Any) -> Any:
        """Subscribe and begin the cycles."""

        def activate() -> None:
            assert self.cycle
            LifecycleNode.on_activate(self, state)
            self.cycle.start()
            self.active = True

        return self._attempt(activate, otherwise=Outcome.ERROR)

    def on_deactivate(self, state: Any) -> Any:
        """Say that there is no verdict any more, and unsubscribe."""

        def deactivate() -> None:
            self._halt()
            LifecycleNode.on_deactivate(self, state)

        return self._attempt(deactivate, otherwise=Outcome.ERROR)

    def on_cleanup(self, state: Any) -> Any:
        """Forget everything."""
        return self._attempt(self._release, otherwise=Outcome.ERROR)

    def on_error(self, state: Any) -> Any:
        """Return to unconfigured, from which a manager can try again."""
        outcome = self._attempt(self._release)
        self.finalized = outcome != Outcome.SUCCESS
        return outcome

    def on_shutdown(self, state: Any) -> Any:
        """Release everything, from any state."""
        self.finalized = True
        return self._attempt(self._release)

    def _halt(self) -> None:
        active, self.active = self.active, False
        if active and self.cycle:
            self.cycle.stop()

    def _release(self) -> None:
        self._halt()
        cycle, self.cycle = self.cycle, None
        if cycle:
            cycle.close()

    def _attempt(self, action: Callable[[], None], otherwise: Any = Outcome.FAILURE) -> Any:
        """Run a transition. rclpy would swallow its exception without a word."""
        try:
            action()
        except UserError as error:
            self.failure = str(error)
            self.get_logger().error(self.failure)
            return otherwise
        except Exception as error:
            self.failure = repr(error)
            self.get_logger().error(traceback.format_exc())
            return Outcome.ERROR
        return Outcome.SUCCESS

    def _on_change_state(self, request: Any, response: Any) -> Any:
        try:
            return self._change_state(request, response)
        except Exception as error:  # Before Kilted, an invalid transition ends the process.
            self.get_logger().error(f"refused a transition: {error}")
            response.success = False
            return response

    def _on_set(self, parameters: list[Any]) -> SetParametersResult:
        reason = ""
        if fixed := [parameter.name for parameter in parameters if is_fixed(parameter.name)]:
            reason = f"{fixed[0]} names code or a file, so it is read-only after the start"
        elif self.cycle:
            reason = "parameters are read at configure: deactivate and clean up first"
        return SetParametersResult(successful=not reason, reason=reason)

    def _on_reset(self, _: Any, response: Any) -> Any:
        if self.active and self.cycle:
            self.cycle.reset()
            self.get_logger().info("reset by request")
        response.success = self.active
        response.message = "forgot all verdicts" if self.active else "the monitor is not active"
        return response


def run(arguments: Sequence[str]) -> None:
    """Run the node until Ctrl-C or SIGTERM. Under autostart, a failed start raises UserError."""
    with connect(arguments) as session:
        node = MonitorNode()
        try:
            if node.get_parameter("autostart").value is not False:
                for transition in node.trigger_configure, node.trigger_activate:
                    if transition() != Outcome.SUCCESS:
                        raise UserError(node.failure)
            _spin(node, session)
        finally:
            if not node.finalized:
                node.trigger_shutdown()
            node.destroy_node()


def _spin(node: MonitorNode, session: Session) -> None:
    """Cycle on the steady clock, so that the heartbeat outlives a stopped /clock.

    A timer would do the same through the executor's wait set, which costs more than the cycle.
    """
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    # A full collection over all imported modules would take longer than a cycle.
    gc.freeze()
    due = serve_at = served = time.monotonic()
    while session.running:
        if not (node.active and node.cycle):
            if _serve(node, executor, 0.1):
                served = time.monotonic()
            due = time.monotonic()
            continue
        node.cycle.run()
        now = time.monotonic()
        due = max(due + node.cycle.period, now)
        if now >= serve_at or now < served + _ATTENTIVE:
            serve_at = now + _SERVICE_PERIOD
            if _serve(node, executor):
                served = now
        if node.active:
            time.sleep(max(0.0, due - time.monotonic()))


def _serve(node: MonitorNode, executor: SingleThreadedExecutor, patience: float = 0.0) -> int:
    """Answer the requests that are waiting, and count them. ``spin_once`` cannot tell how many."""
    for count in range(_REQUESTS_AT_ONCE):
        try:
            task, _, _ = executor.wait_for_ready_callbacks(timeout_sec=0 if count else patience)
        except TimeoutException:
            return count
        try:
            task()
            task.result()
        except Exception as error:  # rclpy's own services raise, as on a parameter of no type.
            node.get_logger().error(f"ignored a request: {error!r}", throttle_duration_sec=1.0)
    return _REQUESTS_AT_ONCE
