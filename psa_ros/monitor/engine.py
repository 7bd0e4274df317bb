"""The one engine behind the node and replay: measurements in, a report each cycle out."""

import math

from psa_ros.monitor.assembly import build_assessors, odometry_channel
from psa_ros.monitor.channel import Channel
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.feed import TRANSPORT, Feed
from psa_ros.monitor.measurement import Stamped
from psa_ros.monitor.ordering import Merge
from psa_ros.monitor.report import Cause, Report, State
from psa_ros.monitor.verdict import UNBOUNDED, Judge

_CLOCK_JUMP = 30.0
"""Seconds between two cycles after which the past no longer bears on the present."""
_OVERLOAD_MEMORY = 2.0


class Engine:
    """Scores and judges the configured channels. Times are seconds on the caller's clock."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.assessors = build_assessors(config)
        owners = {name: assessor for assessor in self.assessors for name in assessor.evidence}
        self._feeds = {
            name: Feed(channel, config.reorder_window) for name, channel in config.channels.items()
        }
        self._channels = {
            name: Channel(name, channel, self._feeds[name], owners[name], config.probation)
            for name, channel in config.channels.items()
        }
        self._odometry = odometry_channel(config)
        self._followers = [a for a in self.assessors if a.follows_odometry]
        self._now: float | None = None
        self._begin()

    def _begin(self) -> None:
        self._judge = Judge(self.config, list(self._channels.values()))
        self._merges = {
            assessor: Merge(
                self.config.reorder_window, (self._feeds[name].queue for name in assessor.evidence)
            )
            for assessor in self.assessors
            if assessor.one_order
        }
        self._overloaded = self._heard = -math.inf

    def reset(self) -> None:
        """Forget all data and verdicts, but not what was learned about the sensors."""
        for channel in self._channels.values():
            channel.feed.restart()
            channel.restart()
        for assessor in self.assessors:
            assessor.restart()
        self._now = None
        self._begin()

    def add(self, channel: str, observation: Stamped, received: float) -> None:
        """Take one message of a channel."""
        self._follow_clock(received)
        self._heard = received
        self._feeds[channel].add(observation, received, self._feeds.values())

    def inform(self, channel: str, context: object) -> None:
        """Hand a channel's assessor what is no observation, such as a map."""
        self._channels[channel].assessor.inform(channel, context)

    def expect_reset(self, now: float) -> None:
        """Learn that someone has set the pose on purpose."""
        for assessor in self.assessors:
            assessor.expect_reset(now)

    def note(self, channel: str, key: str, text: str) -> None:
        """Record what is wrong with a channel's set-up. An empty text withdraws the note."""
        self._feeds[channel].note(key, text)

    def explain(self, channel: str, text: str) -> None:
        """Record what the middleware knows against a channel, such as a missing publisher."""
        self.note(channel, TRANSPORT, text)

    def drop(self, channel: str, count: int) -> None:
        """Count messages that were lost because the monitor could not keep up."""
        self._feeds[channel].dropped += count
        if count:
            self._overloaded = math.inf  # It is dated at the next step, however late that comes.

    def step(self, now: float, *, clock_stopped: bool = False) -> Report:
        """Score what has arrived, and judge every channel and the robot."""
        self._follow_clock(now)
        self._now = now
        self._deliver(now)
        own_fault = None
        skews = [feed.skew for feed in self._feeds.values() if feed.heard is not None]
        reference = sorted(skews)[len(skews) // 2] if skews and all(skews) else 0.0
        deliveries = {
            name: feed.check(now, reference, self._heard) for name, feed in self._feeds.items()
        }
        self._overloaded = min(self._overloaded, now)
        if now - self._overloaded < _OVERLOAD_MEMORY:
            own_fault = State.DEGRADED, Cause.OVERLOAD, "the monitor cannot keep up"
            deliveries = {
                name: None if found and (found.cause is Cause.CLOCK or not found.severe) else found
                for name, found in deliveries.items()
            }
        if clock_stopped:
            own_fault = State.FAILED, Cause.CLOCK, "the clock has stopped"
        excluded = {name for name, found in deliveries.items() if found and found.severe}
        for assessor in self.assessors:
            assessor.assess(now, excluded)
        reports = tuple(c.judge(now, deliveries[name]) for name, c in self._channels.items())
        error = max((assessor.pose_error for assessor in self.assessors), default=0.0)
        report = self._judge.judge(now, reports, min(error, UNBOUNDED), own_fault)
        report.pose = next((a.pose for a in self.assessors if a.pose), None)
        report.moving = any(assessor.moving for assessor in self.assessors)
        return report

    def _follow_clock(self, now: float) -> None:
        if self._now is not None and not -1.0 < now - self._now < _CLOCK_JUMP:
            self.reset()

    def _deliver(self, now: float) -> None:
        for name, channel in self._channels.items():
            merge = self._merges.get(channel.assessor)
            for observation in channel.feed.queue.release(now):
                if name == self._odometry:
                    for follower in self._followers:
                        follower.inform(name, observation)
                if merge is None:
                    channel.assessor.observe(name, observation)
                elif not merge.push(name, observation, now):
                    channel.feed.late += 1
        for assessor, merge in self._merges.items():
            for name, observation in merge.release(now):
                assessor.observe(name, observation)
