"""A gyro against a car's speed: a vehicle that steers its wheels cannot turn while it stands."""

import math

from psa_ros.monitor.report import Cause
from psa_ros.monitor.vehicle.check import Alarm, fault_size
from psa_ros.monitor.vehicle.rest import MOST_BIAS, PARKED_BIAS
from psa_ros.monitor.vehicle.track import Track

CREEP = 0.15
"""A turn so slow, in rad/s, under standing wheels is the other sensor's bias."""
_SETTLING, _SPAN = 1.0, 2.0


class StandstillCheck:
    """Serves where the wheels give a speed alone. The first stop shows the gyro's usual bias."""

    def __init__(self, speed: Track, gyro: Track) -> None:
        self.speed, self._gyro = speed, gyro
        self._known = False
        self.restart()

    def restart(self) -> None:
        """Forget the verdict, but not the bias."""
        self.alarm: Alarm | None = None

    def advance(self, moved_at: float, learned: bool) -> None:
        """Judge the last seconds, if the car has stood for them."""
        gyro, speed = self._gyro, self.speed
        end = min(gyro.newest, speed.newest)
        self.alarm, start = None, end - _SPAN
        if not start >= max(moved_at + _SETTLING, gyro.whole_since, speed.whole_since):
            return
        rate = (gyro.at(end) - gyro.at(start)) / _SPAN - gyro.bias
        deviation = gyro.noise * math.sqrt(2.0 * gyro.period / _SPAN)
        tolerated = PARKED_BIAS if self._known else 2.0 * PARKED_BIAS if learned else MOST_BIAS
        if abs(rate) > tolerated + 4.0 * deviation:
            size, parties = fault_size("yaw_rate", rate, deviation), (gyro.channel, speed.channel)
            culprit = gyro.channel if abs(rate) < CREEP else ""
            self.alarm = Alarm(Cause.BIAS, parties, start, size, culprit)
        elif not self._known and start > moved_at + _SETTLING + _SPAN:
            gyro.bias, self._known = gyro.bias + rate, True
