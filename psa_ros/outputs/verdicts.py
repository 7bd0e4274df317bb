"""A report as each channel's scores, the status and the diagnostics."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.report import ChannelReport, FaultSize, Report, Scores
from psa_ros.outputs import Classes, split_time

STATUS = "psa_ros/msg/Status"
PROFICIENCY = "psa_ros/msg/ProficiencyStamped"
DIAGNOSTICS = "diagnostic_msgs/msg/DiagnosticArray"

_NO_SCORES = Scores((), (), (), (), (), (), 0.0, 0.0, 0.0, 0.0, 0.0)
_NO_FAULT = FaultSize("", 0.0, 0.0, 0.0)
_LEVELS = ("STALE", "OK", "WARN", "ERROR")
"""By state."""


class Verdicts:
    """Fills messages that it reuses, so each must be sent before the next is asked for.

    Every number is cast: rclpy sends an int or a float32 in a float64 field as garbage.
    ``floats`` makes what the classes take for a float64[].
    """

    def __init__(
        self, config: Config, classes: Classes, floats: Callable[[Sequence[float]], Any]
    ) -> None:
        self._floats = floats
        self._header = header = classes("std_msgs/msg/Header")(frame_id=config.base_frame)
        self._status = classes(STATUS)(header=header)
        self._channels = {
            name: classes(PROFICIENCY)(header=header, channel=name) for name in config.channels
        }
        self._diagnostics = classes(DIAGNOSTICS)(header=header)
        self._entry_class = classes("diagnostic_msgs/msg/DiagnosticStatus")
        self._pair_class = classes("diagnostic_msgs/msg/KeyValue")

    def stamp(self, seconds: float) -> None:
        """Set the time of all messages."""
        stamp = self._header.stamp
        stamp.sec, stamp.nanosec = split_time(seconds)

    def status(self, report: Report) -> Any:
        """Return the Status."""
        message = self._status
        message.state, message.cause = int(report.state), int(report.cause)
        message.suspects = list(report.suspects)
        message.ambiguous, message.learning = bool(report.ambiguous), bool(report.learning)
        message.pose_error = float(report.pose_error)
        message.message = report.message
        return message

    def channel(self, channel: ChannelReport) -> Any:
        """Return a channel's ProficiencyStamped."""
        message, floats = self._channels[channel.name], self._floats
        message.state, message.cause = int(channel.state), int(channel.cause)
        message.detail = channel.detail
        message.valid = channel.scores is not None
        message.learning, message.probation = bool(channel.learning), bool(channel.probation)
        message.age = float(channel.age)
        message.unchecked = list(channel.unchecked)
        message.received, message.late = channel.received, channel.late
        message.invalid, message.dropped = channel.invalid, channel.dropped

        scores = channel.scores or _NO_SCORES
        message.proficiency = float(scores.proficiency)
        message.efficiency = float(scores.efficiency)
        message.kl_divergence = float(scores.kl_divergence)
        message.p_value, message.alarm_ratio = float(scores.p_value), float(scores.alarm_ratio)
        message.axes = list(scores.axes)
        message.innovation = floats(scores.innovation)
        message.bound, message.spread = floats(scores.bound), floats(scores.spread)
        message.detectable_bias = floats(scores.detectable_bias)
        message.information = floats(scores.information)

        fault = channel.fault or _NO_FAULT
        message.fault_axis, message.fault_size = fault.axis, float(fault.size)
        message.fault_size_low, message.fault_size_high = float(fault.low), float(fault.high)
        return message

    def diagnostics(self, report: Report, node: str, complaints: Mapping[str, str]) -> Any:
        """Return the DiagnosticArray. A complaint about publishers is a warning at least."""
        notes = [text for key, text in complaints.items() if key not in self._channels]
        robot = {"suspects": ", ".join(report.suspects), "pose_error": f"{report.pose_error:.3g}"}
        entries = [self._entry(node, "localization", report, report.message, notes, robot)]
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
            part = f"channel {channel.name}"
            entries.append(self._entry(node, part, channel, channel.detail, channel.notes, values))
        complained = bool(notes), *(channel.name in complaints for channel in report.channels)
        for entry, troubled in zip(entries, complained, strict=True):
            if troubled and entry.level == entry.OK:
                entry.level = entry.WARN
        self._diagnostics.status = entries
        return self._diagnostics

    def _entry(
        self,
        node: str,
        part: str,
        verdict: Report | ChannelReport,
        text: str,
        notes: Sequence[str],
        values: Mapping[str, object],
    ) -> Any:
        pairs = [
            *(("state", verdict.state.name), ("cause", verdict.cause.name)),
            ("learning", verdict.learning),
            *values.items(),
            *(("note", note) for note in notes),
        ]
        return self._entry_class(
            level=getattr(self._entry_class, _LEVELS[verdict.state]),
            name=f"{node.lstrip('/')}: {part}",
            hardware_id=node,
            message="; ".join([text or "OK", *(note for note in notes if note not in text)]),
            values=[self._pair_class(key=key, value=str(value)) for key, value in pairs],
        )
