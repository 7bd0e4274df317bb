"""All reactions of one robot."""

from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.reactions.commands import Commands
from psa_ros.monitor.reactions.latch import clock_stopped
from psa_ros.monitor.reactions.reaction import (
    CallService,
    Cancel,
    Gate,
    Moment,
    Reaction,
    Select,
    Slow,
)
from psa_ros.monitor.reactions.relocalize import Relocalize
from psa_ros.monitor.reactions.stop import Stop
from psa_ros.monitor.report import Report
from psa_ros.monitor.scan.planar import Planar

_KINDS: dict[str, type[Reaction]] = {
    "slow": Slow,
    "stop": Stop,
    "cancel": Cancel,
    "relocalize": Relocalize,
    "gate": Gate,
    "select": Select,
    "call": CallService,
}


class Policy:
    """Turns each cycle's report into commands. Its time is that of the reports."""

    def __init__(self, config: Config) -> None:
        self.reactions = [_KINDS[r.type](name, config) for name, r in config.reactions.items()]
        self._stamp: float | None = None

    def step(self, report: Report, odometry: Planar | None = None) -> Commands:
        """Return what is wanted now. ``odometry`` is the base in any fixed frame."""
        last, self._stamp = self._stamp, report.stamp
        elapsed = 0.0 if last is None else max(report.stamp - last, 0.0)
        if clock_stopped(report, elapsed):
            self.override(False)  # It would never end.
        moment, commands = Moment(report, elapsed, odometry), Commands()
        for reaction in self.reactions:
            dry = reaction.config.dry_run
            wanted = Commands() if dry else commands
            reaction.step(moment, wanted)
            for call in wanted.calls if dry else ():
                call.sent = call.answered = True
            if reaction.in_force:
                commands.in_force.append(f"{reaction.name} (dry run)" if dry else reaction.name)
        return commands

    def interrupt(self) -> None:
        """Learn that the engine has restarted, or is about to rest. This releases nothing."""
        self._stamp = None
        for reaction in self.reactions:
            reaction.interrupt()

    def release(self) -> None:
        """Let go of every hold, as the operator asks. A bad verdict closes them again."""
        for reaction in self.reactions:
            reaction.release()

    def override(self, lift: bool) -> dict[str, float]:
        """Lift the reactions that allow it, or end that. Return the seconds that each is lifted."""
        for reaction in self.reactions:
            reaction.lifted = reaction.config.override_time if lift else 0.0
        return {reaction.name: reaction.lifted for reaction in self.reactions if reaction.lifted}
