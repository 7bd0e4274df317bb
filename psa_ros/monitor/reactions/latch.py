"""When a reaction holds, and what it takes to release it."""

import math

from psa_ros.monitor.config.reactions import ReactionConfig
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.report import Cause, ChannelReport, Report, State

PROOF_DRIVE = 3.0
"""Seconds of driving with a good verdict that clear a fault which shows only in motion."""
NEW_EPISODE = 120.0
"""Seconds of driving after a release from which a fault is a new one, and not the old one back."""
_RELAPSE = 30.0
_SHORTEST_SETTLING = 1.0
_LONGEST_CYCLE = 1.0
"""A longer gap between two reports is a stall, and no evidence."""

DELIVERY = frozenset((Cause.SILENT, Cause.INVALID, Cause.CLOCK, Cause.OVERLOAD, Cause.UNCHECKED))
"""Causes that say that data is lacking, and nothing of where the robot is."""
_SEEN_AFRESH = DELIVERY | {Cause.LOST}
"""Causes that a monitor with no past finds again. An offset it would take for the truth."""
_HIDDEN_AT_REST = frozenset((Cause.BIAS, Cause.DRIFT, Cause.NOISE, Cause.FROZEN))


def clock_stopped(report: Report, elapsed: float) -> bool:
    """Whether time stands still, and with it every channel's state."""
    return not elapsed and report.state is State.FAILED and report.cause is Cause.CLOCK


class Latch:
    """Closes on one bad verdict. Opens on fresh good evidence, or for the operator."""

    def __init__(self, reaction: ReactionConfig, config: Config) -> None:
        self._level = State[reaction.when.upper()]
        self._channel = list(config.channels).index(reaction.channel) if reaction.channel else None
        self._gate = reaction.type == "gate"
        self._settling = max(config.probation, _SHORTEST_SETTLING)
        self.bad = False
        """Whether this cycle's verdict sets the reaction off."""
        self.cause = Cause.NONE
        self.unsure = True
        """There is no verdict, or none that has lasted since there was none."""
        self._good = 0.0
        self.release()

    def release(self) -> None:
        """Let go, as the operator asks, and forget earlier faults."""
        self._open()
        self.driven = math.inf
        """Seconds of driving since the last release."""

    def _open(self) -> None:
        self.held = self.needs_motion = False
        self.forgotten = False
        """The monitor has restarted and cannot see the fault any more, so the operator decides."""
        self._needs_past = False
        self.driven = self._good_drive = 0.0

    def interrupt(self) -> None:
        """Learn that the monitor has forgotten its past."""
        self.unsure, self._good, self._good_drive = True, 0.0, 0.0
        self.forgotten = self._needs_past

    def update(self, report: Report, elapsed: float, *, may_open: bool = True) -> None:
        """Take a verdict, ``elapsed`` seconds after the last."""
        verdict = report if self._channel is None else report.channels[self._channel]
        self.bad, self.cause = self._sets_off(verdict, report), verdict.cause
        if self.bad:
            self._close(report)
            return
        if verdict.state is State.UNKNOWN or clock_stopped(report, elapsed):
            self.unsure, self._good, self._good_drive = True, 0.0, 0.0
            return
        elapsed = min(elapsed, _LONGEST_CYCLE)
        driving = elapsed if report.moving else 0.0
        self._good += elapsed
        self._good_drive += driving
        settled = self._good >= self._settling
        self.unsure = self.unsure and not settled
        if not self.held:
            self.driven += driving
            return
        # On the way to OK the engine has had its own probation.
        good = (settled or verdict.state is State.OK) and not (self.unsure or self.forgotten)
        if may_open and good and (self._good_drive >= PROOF_DRIVE or not self.needs_motion):
            self._open()

    def _sets_off(self, verdict: Report | ChannelReport, report: Report) -> bool:
        # One of two that disagree is DEGRADED at worst, however far apart they are.
        disputed = self._gate and report.ambiguous and report.state is State.FAILED
        return verdict.state >= (State.DEGRADED if disputed else self._level)

    def _close(self, report: Report) -> None:
        # A fault that went at rest and is back so soon needs motion, whatever the engine says.
        relapse = not self.held and self.driven < _RELAPSE and self.cause in _HIDDEN_AT_REST
        self.needs_motion |= report.needs_motion or (relapse and report.moving)
        causes = {self.cause}
        if self._channel is None:
            causes.update(each.cause for each in report.channels if each.state is State.FAILED)
        self._needs_past |= not causes <= _SEEN_AFRESH
        self.held, self._good, self._good_drive = True, 0.0, 0.0

    @property
    def waits_for(self) -> str:
        """What would end the hold, as a phrase."""
        if self.forgotten:
            return "the operator, as the monitor has restarted since the fault"
        if self.needs_motion:
            return "the operator or a drive, as the fault shows only in motion"
        return "a good verdict" if self.held else "a verdict"
