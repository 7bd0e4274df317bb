"""One channel's state: quick to get worse, and slow to be trusted again."""

import math

from psa_ros.monitor.assessor import Assessor, Finding
from psa_ros.monitor.config.channel import ChannelConfig
from psa_ros.monitor.feed import Feed
from psa_ros.monitor.report import Cause, ChannelReport, Scores, State


class Channel:
    """Joins what the feed and the assessor find into one state with hysteresis."""

    def __init__(
        self, name: str, config: ChannelConfig, feed: Feed, assessor: Assessor, probation: float
    ) -> None:
        self.name, self.config, self.feed, self.assessor = name, config, feed, assessor
        self._probation = probation
        self.restart()

    def restart(self) -> None:
        """Forget every verdict."""
        self.finding: Finding | None = None
        """The fault that stands now."""
        self._last: Finding | None = None
        self._found = self._failed = -math.inf
        self._scores: Scores | None = None

    def judge(self, now: float, delivery: Finding | None) -> ChannelReport:
        """Return this cycle's verdict, given what is wrong with the delivery."""
        feed, evidence = self.feed, self.assessor.evidence[self.name]
        undelivered = delivery is not None and delivery.severe
        scores = None if undelivered else evidence.scores
        finding = delivery if undelivered else evidence.finding or delivery
        if finding is None and scores and scores.proficiency < self.config.min_proficiency:
            finding = Finding(Cause.LOW_PROFICIENCY, "is predicted less well than required")
        self.finding = finding
        if finding:
            self._found = now
            if finding.severe and not finding.ambiguous:
                self._last, self._failed = finding, now
            elif now - self._failed > self._probation / 2:
                self._last = finding

        report = ChannelReport(
            self.name,
            self.config.topic,
            State.OK,
            scores=scores,
            scored=scores is not None and scores is not self._scores,
            age=-1.0 if feed.heard is None else feed.age(now),
            learning=evidence.learning,
            unchecked=evidence.unchecked,
            received=feed.received,
            late=feed.late,
            invalid=feed.invalid,
            dropped=feed.dropped,
            notes=feed.remarks,
            beams=evidence.beams if scores else None,
        )
        self._scores = evidence.scores
        if self._last and now - self._found <= self._probation:
            failed = now - self._failed <= self._probation / 2
            report.state = State.FAILED if failed else State.DEGRADED
            report.cause, report.detail = self._last.cause, self._last.detail
            report.fault, report.probation = self._last.size, finding is None
        elif feed.heard is None:
            report.state = State.UNKNOWN
            report.detail = (
                f"is silent: {feed.transport}" if feed.transport else "has sent nothing yet"
            )
        return report

    @property
    def ambiguous(self) -> bool:
        """Whether the last fault could as well be another channel's."""
        return self._last is not None and self._last.ambiguous
