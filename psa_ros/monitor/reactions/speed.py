"""Shares Nav2's speed limit topic, on which the last message wins and never expires."""

import math
from typing import NamedTuple

from psa_ros.monitor.config.reactions import ReactionConfig

_REPEAT = 0.25
"""Seconds between messages: a controller may restart, or forget its limit."""
_ECHO = 0.5
"""Seconds after our last limit in which another's message may have crossed it."""


class Limit(NamedTuple):
    """The fields of nav2_msgs/SpeedLimit. A value of 0 means no limit."""

    percentage: bool
    value: float


NO_LIMIT = Limit(False, 0.0)


class SpeedArbiter:
    """Sends the slower of our limit and the last that another sent, and that one on release."""

    def __init__(self) -> None:
        self._theirs = NO_LIMIT
        self._sent: Limit | None = None
        self._heard = False
        self._sent_at = self._wanted_at = -math.inf

    def hear(self, limit: Limit) -> None:
        """Take a message of another publisher."""
        self._theirs = limit if 0.0 < limit.value < math.inf else NO_LIMIT
        self._heard = True

    def step(self, now: float, wanted: ReactionConfig | None) -> Limit | None:
        """Return what to publish, if anything. ``now`` must never go back."""
        heard, self._heard = self._heard, False
        if wanted:
            limit, self._wanted_at = self._slower(wanted), now
            if not heard and limit == self._sent and now - self._sent_at < _REPEAT:
                return None
            self._sent, self._sent_at = limit, now
            return limit
        if self._sent or (heard and now - self._wanted_at < _ECHO):
            self._sent = None
            return self._theirs
        return None

    def _slower(self, wanted: ReactionConfig) -> Limit:
        theirs, share = self._theirs, wanted.percent / 100.0
        if theirs.value and not (theirs.percentage or wanted.max_speed):
            # Below both, as their limit is at most the full speed, which we do not know.
            return Limit(False, share * theirs.value)
        ours = wanted.percent if theirs.percentage else share * wanted.max_speed
        return theirs if 0.0 < theirs.value < ours else Limit(True, wanted.percent)
