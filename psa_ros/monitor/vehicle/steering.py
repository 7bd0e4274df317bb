"""How a source of turn errs, as a position sensor's track shows it: a steady drift and a gain."""

from typing import NamedTuple

from psa_ros.monitor.vehicle.track import Rank, Track

_DRIFT_TIME = 15.0
"""An unknown drift counts as noise that lasts so many seconds."""
_DRIFT_WANDER = 2e-9
_MOST_DRIFT, _GAINS = 0.02, (-0.6, 0.6)


class Steering(NamedTuple):
    """true turn = (1 + gain) * turn + drift * time. A value, so that it can be taken back."""

    each_second: float
    each_radian: float
    """The heading's variance that is gathered however well the two are known."""
    drift_variance: float = 0.0
    gain_variance: float = 0.0
    covariance: float = 0.0
    drift: float = 0.0
    gain: float = 0.0

    def noise(self, seconds: float, turn: float, sweep: float) -> tuple[float, float]:
        """Return the heading's variance from a time, and from a turn that ends a longer sweep."""
        in_time = (self.each_second + _DRIFT_TIME * self.drift_variance) * seconds
        # A wrong gain errs alike all through a sweep, so its variance grows as the square.
        return in_time, (self.each_radian + 4.0 * self.gain_variance * (0.5 + sweep)) * turn

    def learn(self, correction: float, variance: float, seconds: float, turn: float) -> "Steering":
        """Take the angle by which the path had to be turned after so long and so much turning."""
        turn /= 1.0 + self.gain
        drift_variance = self.drift_variance + _DRIFT_WANDER * seconds
        by_drift = drift_variance * seconds + self.covariance * turn
        by_gain = self.covariance * seconds + self.gain_variance * turn
        total = by_drift * seconds + by_gain * turn + variance
        total += self.each_second * seconds + self.each_radian * abs(turn)
        drift, gain = (
            self.drift + by_drift * correction / total,
            self.gain + by_gain * correction / total,
        )
        return self._replace(
            drift_variance=drift_variance - by_drift * by_drift / total,
            gain_variance=self.gain_variance - by_gain * by_gain / total,
            covariance=self.covariance - by_drift * by_gain / total,
            drift=min(max(drift, -_MOST_DRIFT), _MOST_DRIFT),
            gain=min(max(gain, _GAINS[0]), _GAINS[1]),
        )


BLIND = Steering(0.25, 0.0)


def unlearned(source: Track) -> Steering:
    """Return what is expected of a source. Skid-steered wheels may overstate a turn by far."""
    if source.rank is Rank.GYRO:
        return Steering(5e-6, 0.02**2, 0.004**2, 0.02**2)
    skids = source.rank is Rank.ODOMETRY and source.gain == 1.0
    return Steering(2e-4, 0.15**2, 0.008**2, 0.35**2 if skids else 0.05**2)
