"""One configured monitor: each cycle drains the inputs, steps the engine, reacts and publishes."""

import time
import traceback

from rclpy.lifecycle import LifecycleNode

from psa_ros.inputs.intake import Intake
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.engine import Engine
from psa_ros.monitor.reactions.engine import ReactingEngine
from psa_ros.monitor.report import Cause, ChannelReport, Report, State
from psa_ros.ros.clock import CycleClock
from psa_ros.ros.inbox import Inbox
from psa_ros.ros.markers import Markers
from psa_ros.ros.outputs import Outputs
from psa_ros.ros.reactions.reactor import Reactor

_DIAGNOSTICS_PERIOD = 1.0


class Cycle:
    """Lives from configure to cleanup, so what the engine has learned outlasts deactivation."""

    def __init__(self, node: LifecycleNode, config: Config) -> None:
        self._config = config
        self._log = node.get_logger()
        self._clock = CycleClock(node)
        self.engine = ReactingEngine(config) if config.reactions else Engine(config)
        self._inbox = Inbox(node, Intake(config, self.engine), self.engine)
        self._reactor = (
            Reactor(node, self.engine) if isinstance(self.engine, ReactingEngine) else None
        )
        self._outputs = Outputs(node, config)
        self._markers = Markers(node, config)
        self._report: Report | None = None
        self._diagnose_at = 0.0
        self._logged: set[tuple[str, str]] = set()

    @property
    def period(self) -> float:
        """Real seconds between cycles. A fast simulation gets as many as a robot would."""
        return 1.0 / (self._config.rate * self._clock.pace)

    def start(self) -> None:
        """Begin to listen, with no verdict left from before."""
        self.engine.reset()
        self._clock.restart()
        self._inbox.open()
        self._report = None
        if self._reactor:
            self._reactor.active = True
        # Until discovery has had its time, a publisher that seems missing is not.
        self._diagnose_at = time.monotonic() + _DIAGNOSTICS_PERIOD

    def stop(self) -> None:
        """Stop listening, and leave no OK standing as the last word."""
        self._inbox.close()
        report = self._blank(State.UNKNOWN, Cause.NONE, "The monitor is not active.")
        if self._reactor:
            self._reactor.active = False
            self.engine.reset()
        self._publish(report)
        self._diagnose(report, {})
        self._draw(report)

    def reset(self) -> None:
        """Forget all verdicts and holds, as the operator asks."""
        self.engine.reset()
        self._report = None
        if isinstance(self.engine, ReactingEngine):
            self.engine.policy.release()

    def close(self) -> None:
        """Release everything."""
        self._inbox.close()
        self._outputs.close()
        self._markers.close()
        if self._reactor:
            self._reactor.close()

    def run(self) -> None:
        """Do one cycle. It always ends in a status."""
        began = time.thread_time()
        due = time.monotonic() >= self._diagnose_at
        complaints = self._inbox.inspect() if due else {}
        try:
            report = self._judge()
            self._publish(report)
        except Exception as error:  # A user's model can raise anything.
            self._log.error(traceback.format_exc(), throttle_duration_sec=10.0)
            self.engine.reset()
            report = self._blank(State.FAILED, Cause.INVALID, f"The monitor failed: {error!r}")
            self._publish(report)
        self._inbox.account(time.thread_time() - began)
        self._draw(report)
        last, self._report = self._report, report
        if last is None or (last.state, last.cause) != (report.state, report.cause):
            self._log.info(f"{report.state.name}: {report.message}")
        if due:
            self._diagnose_at = max(self._diagnose_at + _DIAGNOSTICS_PERIOD, time.monotonic())
            self._diagnose(report, complaints)
            notes = {(channel.name, note) for channel in report.channels for note in channel.notes}
            self._warn(notes | set(complaints.items()))

    def _publish(self, report: Report) -> None:
        """The robot is told first, and people after."""
        self._outputs.publish(report, self._reactor.react(report) if self._reactor else ())

    def _diagnose(self, report: Report, complaints: dict[str, str]) -> None:
        self._outputs.diagnose(report, complaints, self._reactor.inspect() if self._reactor else ())

    def _draw(self, report: Report) -> None:
        try:
            self._markers.publish(report)
        except Exception:  # A picture is no reason to stop a robot.
            self._log.error(traceback.format_exc(), throttle_duration_sec=10.0)

    def _judge(self) -> Report:
        clock = self._clock
        if not clock.advance() and not clock.stopped and self._report:
            # Between two ticks of a slow /clock nothing can change but the heartbeat.
            return self._report
        self._inbox.deliver(clock.now, simulated=clock.simulated)
        if not clock.now:
            report = self.engine.step(0.0)
            report.state, report.cause = State.UNKNOWN, Cause.CLOCK
            report.message = "use_sim_time is set, and /clock has not started."
            return report
        return self.engine.step(clock.now, clock_stopped=clock.stopped)

    def _blank(self, state: State, cause: Cause, message: str) -> Report:
        channels = (ChannelReport(name, c.topic) for name, c in self._config.channels.items())
        return Report(self._clock.now, state, cause, message, tuple(channels))

    def _warn(self, notes: set[tuple[str, str]]) -> None:
        for subject, note in sorted(notes - self._logged):
            self._log.warning(f"{subject}: {note}")
        self._logged = notes
