"""What only an estimator can get wrong: motion that no wheeled robot makes, and false claims."""

import math
from collections import deque
from collections.abc import Iterable, Set

from psa_ros.monitor.assessor import Finding
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.measurement import Measurement
from psa_ros.monitor.report import Cause, FaultSize
from psa_ros.monitor.vehicle.check import Alarm, fault_size
from psa_ros.monitor.vehicle.locator import Locator
from psa_ros.monitor.vehicle.position import PositionCheck
from psa_ros.monitor.vehicle.rates import GATHERING

_STEP = 0.5
_SIDESLIP, _LEVER, _SLOPE = 0.05, 1.0, 0.7
"""A robot slides by a share of its way and by metres in a radian's turn, and climbs so steeply."""
_CLAIM_STEPS, _CLAIM_MARGIN = 4, 3.0
ORPHANED = Finding(Cause.SILENT, "keeps publishing with its inputs dead", severe=True)


def follows(
    estimator: Locator, wheels: str, alarms: Iterable[Alarm], sensors: Set[str]
) -> Finding | None:
    """Find an estimator that has kept to spinning wheels while a position sensor has left them."""
    for alarm in alarms:
        if alarm.size and alarm.size.axis == "position" and alarm.parties[0] in sensors:
            leg = estimator.check.since(max(alarm.onset, estimator.check.tested - GATHERING))
            if leg and not estimator.alarm and abs(leg.error) < alarm.size.size / 3.0:
                return Finding(Cause.DRIFT, f"follows {wheels}", severe=True, needs_motion=True)
    return None


class EstimatorCheck:
    """Watches one estimator's own output. Growing covariance alone is never a fault."""

    def __init__(self, config: Config) -> None:
        self._tolerance = config.tolerance.position
        self._holonomic = config.filter.drive == "holonomic"
        self.restart()

    def restart(self) -> None:
        """Forget the past."""
        self.finding: Finding | None = None
        self._time = self._claimed = math.inf
        self._sums = [0.0] * 4
        self._history: deque[tuple[float, ...]] = deque(maxlen=round(GATHERING / _STEP) + 1)
        self._height = self._missed = self._allowed = 0.0

    def observe(self, measurement: Measurement) -> None:
        """Take an output."""
        get, sums = measurement.values.get, self._sums
        dt, self._time = measurement.stamp - self._time, measurement.stamp
        if 0.0 < dt < 1.0:
            sums[0] += get("vy", 0.0) * dt
            sums[1] += get("vz", 0.0) * dt
            sums[2] += abs(get("vx", 0.0)) * dt
            sums[3] += abs(get("yaw_rate", 0.0)) * dt
        self._height = get("z", 0.0)
        variances = measurement.variances
        self._claimed = variances.get("x", math.inf) + variances.get("y", math.inf)

    def advance(self, position: PositionCheck) -> None:
        """Judge the last seconds, given the estimator's check against dead reckoning."""
        history = self._history
        if self._time == math.inf or (history and self._time - history[-1][0] < _STEP):
            return
        history.append((self._time, *self._sums, self._height, position.reckoner.path))
        self.finding = self._impossible_motion() or self._false_claim(position)

    def _impossible_motion(self) -> Finding | None:
        newest, oldest = self._history[-1], self._history[0]
        span, slid, rose, driven, turned, climbed, path = (
            new - old for new, old in zip(newest, oldest, strict=True)
        )
        way = max(driven, path)
        moves = [("vz", "moves off the ground", rose, _SIDESLIP * way)]
        if way or not climbed or path:
            moves.append(("vz", "climbs or sinks", climbed, _SLOPE * way + 2.0 * self._tolerance))
        if not self._holonomic:
            moves.append(("vy", "slides sideways", slid, _SIDESLIP * way + _LEVER * turned))
        axis, verb, amount, allowed = max(moves, key=lambda move: abs(move[2]) - move[3])
        excess = abs(amount) - allowed
        if excess < self._tolerance * (0.25 if self.finding else 0.5):
            return None
        size = fault_size(axis, amount / span, allowed / span / 2.0)
        detail = f"{verb} by {abs(amount):.1f} m in {span:.0f} s"
        return Finding(Cause.DRIFT, detail, severe=excess > self._tolerance, size=size)

    def _false_claim(self, position: PositionCheck) -> Finding | None:
        """Two poses that are each as good as claimed cannot be further from the way driven."""
        fixes = position.fixes
        if len(fixes) <= _CLAIM_STEPS or self._claimed == math.inf:
            return None
        leg = position.model.leg(fixes[-1 - _CLAIM_STEPS], fixes[-1])
        missed = min(max(abs(leg.error) - leg.slack.real, 0.0), 3.0 * self._tolerance)
        self._missed += 0.1 * (missed * missed - self._missed)
        self._allowed += 0.1 * (2.0 * self._claimed + leg.reckoning - self._allowed)
        error = math.sqrt(self._missed / 2.0)
        if self._missed < _CLAIM_MARGIN**2 * self._allowed or error < self._tolerance / 5.0:
            return None
        detail = f"claims {math.sqrt(self._claimed):.2g} m but is about {error:.2g} m off"
        size = FaultSize("position", error, 0.7 * error, 1.6 * error)
        return Finding(Cause.OVERCONFIDENT, detail, size=size)
