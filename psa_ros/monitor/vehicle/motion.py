"""A channel that gives velocities: its tracks, and what its own samples say of it."""

import cmath
import math

from psa_ros.monitor.config.channel import ChannelConfig
from psa_ros.monitor.measurement import Measurement
from psa_ros.monitor.report import Cause
from psa_ros.monitor.vehicle.check import Alarm, fault_size
from psa_ros.monitor.vehicle.track import Rank, Track

RATES = ("vx", "vy", "yaw_rate", "ax")
_BLOCK = 1.0
_WHITE = math.sqrt(12.0 / math.pi)
"""The mean absolute second difference of unit white noise."""
_LOUDER, _HARMLESS = 8.0, 0.04
"""Noise is a fault at so many times the learned level, and above this much in m/s or rad/s."""
_STANDING = 0.005
_FROZEN_TIME, _FROZEN_SAMPLES = 1.0, 8


class Motion:
    """Keeps a track for each axis, and watches their noise and whether they still change."""

    def __init__(self, channel: str, config: ChannelConfig, learning_time: float) -> None:
        self.channel = channel
        self.estimator = config.role == "estimator"
        self.gyro = config.type.endswith("/Imu")
        self.tracks: dict[str, Track] = {}
        self.variances: dict[str, float] = {}
        self.noise: dict[str, float] = {}
        """The deviation of one sample, as the last second shows it."""
        self._usual: dict[str, float] = {}
        self._to_learn, self._weight = learning_time, _BLOCK / learning_time
        self._changes = self._repeats = 0
        self.restart()

    def restart(self) -> None:
        """Forget the past, but not the learned noise."""
        for track in self.tracks.values():
            track.restart()
        self.alarm: Alarm | None = None
        self.loudness = 0.0
        """The noise over its learned level, on the axis where that is highest."""
        self._values: dict[str, float] = {}
        self._changed = self._newest = self._block = -math.inf
        self._run = self._loud_blocks = 0

    def observe(self, measurement: Measurement) -> bool:
        """Take a message. Return whether it has an axis that none before had."""
        stamp, values, tracks = measurement.stamp, measurement.values, self.tracks
        known = len(tracks)
        for axis, value in values.items():
            track = tracks.get(axis)
            if track is None:
                if axis != "yaw" and axis not in RATES:
                    continue
                track = tracks[axis] = Track(self.channel, axis, self._rank(axis))
            if axis == "yaw":
                track.add_angle(stamp, value)
            else:
                track.add_rate(stamp, value)
        if "x" in values and "vx" not in values and not self.estimator:
            self._add_pose(stamp, values)
        if values == self._values:
            self._run += 1
        else:
            if self._run and self._astir():
                self._repeats += self._run
            self._changes += 1
            self._values, self._changed, self._run = values, stamp, 0
        self._newest, self.variances = stamp, measurement.variances
        return len(tracks) > known

    def _add_pose(self, stamp: float, values: dict[str, float]) -> None:
        """A pose with a heading tells the way driven, which serves where there are no wheels."""
        last = self._values
        if {"x", "y", "yaw"} <= values.keys() & last.keys():
            step = complex(values["x"] - last["x"], values["y"] - last["y"])
            ahead = (step * cmath.rect(1.0, -values["yaw"])).real
            if "vx" not in self.tracks:
                self.tracks["vx"] = Track(self.channel, "vx", Rank.POSE)
            self.tracks["vx"].add_step(stamp, ahead)

    def drop_lost_axes(self) -> bool:
        """Forget the axes that its messages no longer have. Return whether there were any."""
        lost = [a for a, t in self.tracks.items() if self._newest - t.newest > 0.5 + 3.0 * t.period]
        for axis in lost:
            del self.tracks[axis]
            self.noise.pop(axis, None)
        return bool(lost)

    def _rank(self, axis: str) -> Rank:
        if self.estimator:
            return Rank.ESTIMATOR
        return Rank.POSE if axis == "yaw" else Rank.GYRO if self.gyro else Rank.ODOMETRY

    @property
    def learned(self) -> bool:
        """Whether the channel has been watched for the learning time."""
        return self._to_learn <= 0.0

    @property
    def stuck(self) -> bool:
        """Whether a sensor that hardly ever repeats itself has done so for a while."""
        if self._run < _FROZEN_SAMPLES or self._newest - self._changed < _FROZEN_TIME:
            return False
        lively = self._changes > max(50, 4 * self._repeats)
        return lively and self._astir()

    def _astir(self) -> bool:
        """Standing wheels repeat themselves, and so do gyros with a dead band."""
        return max(map(abs, self._values.values()), default=0.0) > _STANDING

    def _surely_frozen(self) -> bool:
        """Encoders count in steps, so wheels must have shown that they never hold a value."""
        if not self.stuck or self.gyro:
            return self.stuck
        lively = self.learned and self._changes > 50 * self._repeats and "x" not in self._values
        return lively and self._newest - self._changed > 2.0 * _FROZEN_TIME

    def advance(self, moving: bool, others: list["Motion"]) -> None:
        """Judge the channel's own samples."""
        if self._surely_frozen():
            parties = (self.channel,)
            self.alarm = Alarm(
                Cause.FROZEN, parties, self._changed, None, self.channel, severe=True
            )
        elif self.alarm and self.alarm.cause is Cause.FROZEN:
            self.alarm = None
        elif self._newest - self._block >= _BLOCK:
            self._block = self._newest
            self._judge_noise(moving, others)

    def _judge_noise(self, moving: bool, others: list["Motion"]) -> None:
        for axis, track in self.tracks.items():
            if track.samples >= 4:
                self.noise[axis] = track.noise = track.roughness / track.samples / _WHITE
                track.roughness, track.samples = 0.0, 0
        if not self.learned:
            if moving:
                self._to_learn -= _BLOCK
                for axis, noise in self.noise.items():
                    self._usual[axis] = self._usual.get(axis, 0.0) + noise * self._weight
            return
        louder = {a: noise / (self._usual.get(a, 1.0) + 1e-3) for a, noise in self.noise.items()}
        self.loudness = max(louder.values(), default=0.0)
        shaken = louder.pop("ax", 0.0)
        if self.estimator or not louder:
            return
        axis = max(louder, key=louder.__getitem__)
        # Rough ground shakes every sensor, and a bad one shakes alone.
        shaken = max([shaken, *(o.loudness for o in others if o is not self and not o.estimator)])
        loud = louder[axis] > max(_LOUDER, 2.0 * shaken) and self.noise[axis] > _HARMLESS
        self._loud_blocks = self._loud_blocks + 1 if loud else 0
        self.alarm = None
        if self._loud_blocks >= 3:
            noise, count = self.noise[axis], _BLOCK / self.tracks[axis].period
            size = fault_size(axis, noise, noise / math.sqrt(max(count, 4.0)))
            self.alarm = Alarm(Cause.NOISE, (self.channel,), self._newest, size, self.channel)
