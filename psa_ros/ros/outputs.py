"""A report as messages: each channel's scores, the status and the diagnostics."""

from array import array
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.lifecycle import LifecycleNode
from std_msgs.msg import Header

from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.report import ChannelReport, FaultSize, Report, Scores, State
from psa_ros.msg import ProficiencyStamped, Status
from psa_ros.ros.tap import Unattended

_NO_SCORES = Scores((), (), (), (), (), (), 0.0, 0.0, 0.0, 0.0, 0.0)
_NO_FAULT = FaultSize("", 0.0, 0.0, 0.0)
_LEVELS = {
    State.UNKNOWN: DiagnosticStatus.STALE,
    State.OK: DiagnosticStatus.OK,
    State.DEGRADED: DiagnosticStatus.WARN,
    State.FAILED: DiagnosticStatus.ERROR,
}


class Outputs:
    """The node's publishers. Messages are reused, and none is built while nobody listens.

    Every number is cast: rclpy sends an int or a float32 in a float64 field as garbage.
    """

    def __init__(self, node: LifecycleNode, config: Config) -> None:
        self._node = node
        self._publishers: list[Any] = []
        self._header = Header(frame_id=config.base_frame)
        self._status = self._advertise(Status, "~/status"), Status(header=self._header)
        self._diagnostics = self._advertise(DiagnosticArray, "/diagnostics")
        self._channels = {
            name: (
                self._advertise(ProficiencyStamped, f"~/proficiency/{name}"),
                ProficiencyStamped(header=self._header, channel=name),
            )
            for name in config.channels
        }

    def _advertise(self, kind: Any, topic: str) -> Any:
        publisher = self._node.create_lifecycle_publisher(
            kind, topic, 10, callback_group=Unattended()
        )
        self._publishers.append(publisher)
        return publisher

    def close(self) -> None:
        """Withdraw the publishers."""
        while self._publishers:
            self._node.destroy_lifecycle_publisher(self._publishers.pop())

    def publish(self, report: Report) -> None:
        """Send one cycle's scores, and then its verdict."""
        stamp = self._header.stamp
        stamp.sec, stamp.nanosec = divmod(round(report.stamp * 1e6) * 1000, 10**9)
        for channel in report.channels:
            publisher, message = self._channels[channel.name]
            if publisher.get_subscription_count():
                _fill_channel(message, channel)
                publisher.publish(message)
        publisher, message = self._status
        if publisher.get_subscription_count():
            _fill_status(message, report)
            publisher.publish(message)

    def diagnose(self, report: Report, complaints: dict[str, str]) -> None:
        """Send the report as diagnostics. A complaint about publishers is a warning at least."""
        if not self._diagnostics.get_subscription_count():
            return
        name = self._node.get_fully_qualified_name()
        notes = [text for key, text in complaints.items() if key not in self._channels]
        robot = {"suspects": ", ".join(report.suspects), "pose_error": f"{report.pose_error:.3g}"}
        entries = [_entry(f"{name}: localization", name, report, report.message, notes, robot)]
        for channel in report.channels:
            scores = channel.scores or _NO_SCORES
            values = {
                "topic": channel.topic,
                "proficiency": f"{scores.proficiency:.4g}",
                "kl_divergence": f"{scores.kl_divergence:.4g}",
                "alarm_ratio": f"{scores.alarm_ratio:.3g}",
                "age": f"{channel.age:.2f}",
                "received": channel.received,
                "late": channel.late,
                "invalid": channel.invalid,
                "dropped": channel.dropped,
            }
            title = f"{name}: channel {channel.name}"
            entries.append(_entry(title, name, channel, channel.detail, channel.notes, values))
        complained = bool(notes), *(channel.name in complaints for channel in report.channels)
        for entry, troubled in zip(entries, complained, strict=True):
            if troubled and entry.level == DiagnosticStatus.OK:
                entry.level = DiagnosticStatus.WARN
        self._diagnostics.publish(DiagnosticArray(header=self._header, status=entries))


def _entry(
    title: str, node: str, verdict: Report | ChannelReport, text: str, notes: Any, values: Any
) -> DiagnosticStatus:
    pairs = [
        *(("state", verdict.state.name), ("cause", verdict.cause.name)),
        ("learning", verdict.learning),
        *values.items(),
        *(("note", note) for note in notes),
    ]
    return DiagnosticStatus(
        level=_LEVELS[verdict.state],
        name=title,
        hardware_id=node,
        message="; ".join([text or "OK", *(note for note in notes if note not in text)]),
        values=[KeyValue(key=key, value=str(value)) for key, value in pairs],
    )


def _fill_status(message: Status, report: Report) -> None:
    message.state, message.cause = int(report.state), int(report.cause)
    message.suspects = list(report.suspects)
    message.ambiguous, message.learning = bool(report.ambiguous), bool(report.learning)
    message.pose_error = float(report.pose_error)
    message.message = report.message


def _fill_channel(message: ProficiencyStamped, channel: ChannelReport) -> None:
    message.state, message.cause = int(channel.state), int(channel.cause)
    message.detail = channel.detail
    message.valid = channel.scores is not None
    message.learning, message.probation = bool(channel.learning), bool(channel.probation)
    message.age = float(channel.age)
    message.unchecked = list(channel.unchecked)
    message.received, message.late = channel.received, channel.late
    message.invalid, message.dropped = channel.invalid, channel.dropped

    scores = channel.scores or _NO_SCORES
    message.proficiency, message.efficiency = float(scores.proficiency), float(scores.efficiency)
    message.kl_divergence = float(scores.kl_divergence)
    message.p_value, message.alarm_ratio = float(scores.p_value), float(scores.alarm_ratio)
    message.axes = list(scores.axes)
    message.innovation = array("d", scores.innovation)
    message.bound, message.spread = array("d", scores.bound), array("d", scores.spread)
    message.detectable_bias = array("d", scores.detectable_bias)
    message.information = array("d", scores.information)

    fault = channel.fault or _NO_FAULT
    message.fault_axis, message.fault_size = fault.axis, float(fault.size)
    message.fault_size_low, message.fault_size_high = float(fault.low), float(fault.high)
