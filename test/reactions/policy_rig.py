"""Drives the policy with made-up reports."""

from psa_ros.monitor.config.validate import build_config
from psa_ros.monitor.reactions.policy import Policy
from psa_ros.monitor.report import Cause, ChannelReport, Report, State

UNKNOWN, OK, DEGRADED, FAILED = State
CYCLE = 0.05
CHANNELS = {
    "wheels": {"topic": "odom", "type": "nav_msgs/msg/Odometry"},
    "gps": {"topic": "gps/fix", "type": "sensor_msgs/msg/NavSatFix"},
}


def configure(**reactions):
    blocks = {"channels": CHANNELS, "reactions": reactions}
    return build_config(
        {
            f"{block}.{name}.{key}": value
            for block, named in blocks.items()
            for name, settings in named.items()
            for key, value in settings.items()
        }
    )


class Rig:
    """A policy that has had a healthy start, unless it is ``fresh``."""

    def __init__(self, fresh=False, **reactions):
        self.policy, self.now, self.history = Policy(configure(**reactions)), 1000.0, []
        self.odometry, self.answering, self.calls = None, True, []
        if not fresh:
            self.run(3.0, OK)

    def run(self, seconds, state, cause=Cause.JUMP, gps=None, **fields):
        """Report one verdict for a while, and return the last commands."""
        cause = cause if state > OK else Cause.NONE
        self.history = []
        for _ in range(max(1, round(seconds / CYCLE))):
            self.now += CYCLE
            channels = (
                ChannelReport("wheels", "odom", OK),
                ChannelReport("gps", "gps/fix", state if gps is None else gps, cause),
            )
            report = Report(self.now, state, cause, "", channels, **fields)
            self.history.append(commands := self.policy.step(report, self.odometry))
            for call in commands.calls if self.answering else ():
                call.sent = call.answered = True
                self.calls.append(call)
        return commands

    def locks(self, *arguments, **fields):
        """The lock in each cycle of a ``run``."""
        self.run(*arguments, **fields)
        return [commands.locks["psa/lock"] for commands in self.history]

    def called(self):
        calls, self.calls = self.calls, []
        return [(call.service.name, call.argument) for call in calls]
