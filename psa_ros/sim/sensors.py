"""Simulated sensors. Each is a description; ``start`` gives the function that samples it.

Noises are standard deviations in SI units. The defaults are as untidy as real robots are.
"""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar

from psa_ros.sim import messages as msg
from psa_ros.sim.geography import displace
from psa_ros.sim.noise import Draw, quantise, unit_noise, wander
from psa_ros.sim.robot import Truth

Sampler = Callable[[Truth, float], Any]
"""From the true state and the stamp to the message."""

GRAVITY = 9.80665
BASE = "base_link"


@dataclass(frozen=True, kw_only=True)
class Sensor:
    """What all sensors share. ``name`` is that of the channel which watches it."""

    type: ClassVar[str]
    role: ClassVar[str] = "sensor"
    """A channel's role, or "" for a topic that is not to be watched."""

    name: str
    topic: str
    rate: float
    latency: float = 0.005
    """Mean seconds from stamp to receipt."""
    lag: float = 0.0
    """Seconds by which the stamp is later than the moment measured."""
    jitter: float = 0.001
    """Of the stamp, in seconds."""
    tails: float = 5.0
    """Degrees of freedom of the noise; infinite for a Gaussian."""
    correlation: float = 0.0
    """Of one sample's noise with the next."""
    declared: float = 1.0
    """The declared deviation as a multiple of the nominal one; 0 declares nothing."""

    def start(self, random: Random) -> Sampler:
        """Return a function to call once for each sample, in order."""
        raise NotImplementedError

    def mounting(self, stamp: float) -> list[Any]:
        """Return the sensor's static transforms."""
        return []

    def _noise(self, random: Random) -> Draw:
        return unit_noise(random, self.tails, self.correlation)


@dataclass(frozen=True, kw_only=True)
class Wheels(Sensor):
    """Wheel odometry: exactly zero when parked, and worst when turning or accelerating."""

    type = "nav_msgs/msg/Odometry"
    name: str = "wheels"
    topic: str = "/odom"
    rate: float = 20.0
    correlation: float = 0.5
    declared: float = 0.0
    noise: float = 0.005
    slip: float = 0.01
    """Noise added for each unit of speed, yaw rate or acceleration."""
    gain: float = 1.0
    yaw_gain: float = 1.0
    """A skid-steer's wheels overstate the yaw rate, by up to 1.7."""
    quantum: float = 0.001

    def start(self, random: Random) -> Sampler:
        """Return the sampler. Its pose is the integral of its twist."""
        along, around = self._noise(random), self._noise(random)
        declared = msg.covariance(*[self.declared * self.noise] * 6)
        position, yaw, dt = 0j, 0.0, 1.0 / self.rate

        def sample(truth: Truth, stamp: float) -> Any:
            nonlocal position, yaw
            speed = yaw_rate = 0.0
            if truth.speed or truth.yaw_rate:
                pace, turning = abs(truth.speed), abs(truth.yaw_rate)
                sliding = pace + turning + 2 * abs(truth.acceleration)
                scrubbing = min(pace, 1.0) + 5 * turning + 2 * abs(truth.yaw_acceleration)
                speed = self.gain * truth.speed + (self.noise + self.slip * sliding) * along()
                yaw_rate = self.gain * self.yaw_gain * truth.yaw_rate
                yaw_rate += (self.noise + self.slip * scrubbing) * around()
                speed, yaw_rate = quantise(speed, self.quantum), quantise(yaw_rate, self.quantum)
                position += cmath.rect(speed * dt, yaw + yaw_rate * dt / 2)
                yaw += yaw_rate * dt
            return msg.Odometry(
                msg.header(stamp, "odom"),
                BASE,
                msg.PoseWithCovariance(msg.pose(position, yaw), declared),
                msg.TwistWithCovariance(msg.twist(speed, yaw_rate), declared),
            )

        return sample


@dataclass(frozen=True, kw_only=True)
class Imu(Sensor):
    """An IMU that shakes when the robot moves. Its heading is the integral of its gyro."""

    type = "sensor_msgs/msg/Imu"
    name: str = "imu"
    topic: str = "/imu/data"
    rate: float = 50.0
    correlation: float = 0.3
    noise: float = 0.002
    """Of the gyro at rest."""
    vibration: float = 0.008
    """Gyro noise added at 1 m/s; it grows as the root of the speed."""
    bias: float = 0.002
    bias_wander: float = 0.0005
    acceleration_noise: float = 0.03
    """At rest; it grows with the gyro's."""
    quantum: float = 0.0002
    roll: float = 0.0
    """How it is mounted: pi/2 on its side, pi upside down."""

    def mounting(self, stamp: float) -> list[Any]:
        """Return the transform of its frame."""
        rotation = msg.Quaternion(math.sin(self.roll / 2), 0.0, 0.0, math.cos(self.roll / 2))
        return [msg.transform(stamp, BASE, f"{self.name}_link", (0.0, 0.0, 0.2), rotation)]

    def start(self, random: Random) -> Sampler:
        """Return the sampler."""
        spin, shake, rock = self._noise(random), self._noise(random), unit_noise(random)
        bias = wander(random, 300.0 * self.rate)
        attitude = msg.covariance(*[self.declared * 0.05] * 3)
        gyro = msg.covariance(*[self.declared * self.noise] * 3)
        accelerometer = msg.covariance(*[self.declared * self.acceleration_noise] * 3)
        frame, dt, yaw = f"{self.name}_link", 1.0 / self.rate, 0.0
        # A roll turns the base's y-z plane, here y + iz, into the sensor's.
        into_sensor, half_roll = cmath.rect(1.0, -self.roll), cmath.rect(1.0, self.roll / 2)

        def sample(truth: Truth, stamp: float) -> Any:
            nonlocal yaw
            shaking = self.vibration * math.sqrt(abs(truth.speed) + abs(truth.yaw_rate))
            noise, jolt = self.noise + shaking, self.acceleration_noise + 15.0 * shaking
            rate = truth.yaw_rate + self.bias + self.bias_wander * bias() + noise * spin()
            rate = quantise(rate, self.quantum)
            yaw += rate * dt
            first, second = rock(), rock()
            angular = complex(noise * first, rate) * into_sensor
            lateral = truth.speed * truth.yaw_rate + jolt * second
            force = complex(lateral, GRAVITY + jolt * first) * into_sensor
            cos, sin = math.cos(yaw / 2), math.sin(yaw / 2)
            c, s = half_roll.real, half_roll.imag
            return msg.Imu(
                msg.header(stamp, frame),
                msg.Quaternion(cos * s, sin * s, sin * c, cos * c),
                attitude,
                msg.Vector3(noise * second, angular.real, angular.imag),
                gyro,
                msg.Vector3(truth.acceleration + jolt * shake(), force.real, force.imag),
                accelerometer,
            )

        return sample


@dataclass(frozen=True, kw_only=True)
class Positioning(Sensor):
    """A sensor of position, whose error is a quick part plus one that wanders slowly."""

    noise: float
    wander: float = 0.0
    wander_time: float = 60.0
    lever: tuple[float, float] = (0.0, 0.0)

    @property
    def claimed(self) -> float:
        """The deviation that its messages declare."""
        return self.declared * math.hypot(self.noise, self.wander)

    def _locator(self, random: Random) -> Callable[[Truth], complex]:
        east, north = self._noise(random), self._noise(random)
        slow_east, slow_north = (wander(random, self.wander_time * self.rate) for _ in "en")
        lever = complex(*self.lever)
        return lambda truth: (
            complex(truth.x, truth.y)
            + lever * cmath.rect(1.0, truth.yaw)
            + self.noise * complex(east(), north())
            + self.wander * complex(slow_east(), slow_north())
        )


@dataclass(frozen=True, kw_only=True)
class Gnss(Positioning):
    """A plain GNSS receiver. The world's x points east from ``origin``."""

    type = "sensor_msgs/msg/NavSatFix"
    name: str = "gps"
    topic: str = "/gps/fix"
    rate: float = 5.0
    latency: float = 0.05
    noise: float = 0.06
    wander: float = 0.8
    wander_time: float = 120.0
    status: int = 0
    origin: tuple[float, float] = (48.0, 11.0)

    def mounting(self, stamp: float) -> list[Any]:
        """Return the transform of the antenna."""
        at = (*self.lever, 0.5)
        return [msg.transform(stamp, BASE, f"{self.name}_link", at, msg.heading(0.0))]

    def start(self, random: Random) -> Sampler:
        """Return the sampler."""
        locate, frame = self._locator(random), f"{self.name}_link"
        declared = msg.covariance(self.claimed, self.claimed, 2 * self.claimed)
        status, known = msg.NavSatStatus(self.status, 1), 2 if self.declared else 0

        def sample(truth: Truth, stamp: float) -> Any:
            place = displace(*self.origin, locate(truth))
            return msg.NavSatFix(msg.header(stamp, frame), status, *place, 0.5, declared, known)

        return sample


@dataclass(frozen=True, kw_only=True)
class Rtk(Gnss):
    """A GNSS receiver with corrections."""

    rate: float = 10.0
    noise: float = 0.01
    wander: float = 0.015
    wander_time: float = 30.0
    status: int = 2


@dataclass(frozen=True, kw_only=True)
class PoseSensor(Positioning):
    """A pose on a map, as from lidar or motion capture."""

    type = "geometry_msgs/msg/PoseWithCovarianceStamped"
    name: str = "pose"
    topic: str = "/pose"
    rate: float = 10.0
    latency: float = 0.04
    noise: float = 0.02
    wander: float = 0.03
    wander_time: float = 10.0
    yaw_noise: float = 0.005

    def start(self, random: Random) -> Sampler:
        """Return the sampler."""
        measure = self._poser(random)
        return lambda truth, stamp: msg.PoseWithCovarianceStamped(
            msg.header(stamp, "map"), measure(truth)
        )

    def _poser(self, random: Random) -> Callable[[Truth], Any]:
        locate, turn = self._locator(random), self._noise(random)
        declared = msg.covariance(*[self.claimed] * 3, *[self.declared * self.yaw_noise] * 3)
        return lambda truth: msg.PoseWithCovariance(
            msg.pose(locate(truth), truth.yaw + self.yaw_noise * turn()), declared
        )


@dataclass(frozen=True, kw_only=True)
class Estimator(PoseSensor):
    """Stands for a filter's output: the truth with a smooth error. It fuses no other sensor."""

    type = "nav_msgs/msg/Odometry"
    role = "estimator"
    name: str = "ekf"
    topic: str = "/odometry/filtered"
    rate: float = 30.0
    latency: float = 0.01
    correlation: float = 0.9
    noise: float = 0.01
    wander: float = 0.1
    wander_time: float = 30.0
    velocity_noise: float = 0.01

    def start(self, random: Random) -> Sampler:
        """Return the sampler."""
        measure, error, scale = self._poser(random), self._noise(random), self.velocity_noise
        turn = self._noise(random)
        declared = msg.covariance(*[self.declared * scale] * 6)

        def sample(truth: Truth, stamp: float) -> Any:
            twist = msg.twist(truth.speed + scale * error(), truth.yaw_rate + scale * turn())
            velocity = msg.TwistWithCovariance(twist, declared)
            return msg.Odometry(msg.header(stamp, "map"), BASE, measure(truth), velocity)

        return sample


@dataclass(frozen=True, kw_only=True)
class Beacon(Sensor):
    """The range to a radio beacon at ``position`` on the map, whose frame has its name."""

    type = "sensor_msgs/msg/Range"
    rate: float = 2.0
    position: tuple[float, float, float]
    noise: float = 0.1
    gain: float = 1.0

    def mounting(self, stamp: float) -> list[Any]:
        """Return the beacon's place on the map."""
        return [msg.transform(stamp, "map", self.name, self.position, msg.heading(0.0))]

    def start(self, random: Random) -> Sampler:
        """Return the sampler."""
        error, variance = self._noise(random), (self.declared * self.noise) ** 2

        def sample(truth: Truth, stamp: float) -> Any:
            distance = self.gain * math.dist((truth.x, truth.y, 0.0), self.position)
            distance = max(0.0, distance + self.noise * error())
            header = msg.header(stamp, self.name)
            return msg.Range(header, 0, 0.0, 0.0, math.inf, distance, variance)

        return sample


@dataclass(frozen=True, kw_only=True)
class GroundTruth(Sensor):
    """The true pose and twist as a topic, for scoring the monitor. No channel watches it."""

    type = "nav_msgs/msg/Odometry"
    role = ""
    name: str = "ground_truth"
    topic: str = "/ground_truth"
    rate: float = 10.0
    latency: float = 0.0
    jitter: float = 0.0

    def start(self, random: Random) -> Sampler:
        """Return the sampler."""
        exact = msg.covariance(*[0.0] * 6)
        return lambda truth, stamp: msg.Odometry(
            msg.header(stamp, "map"),
            BASE,
            msg.PoseWithCovariance(msg.pose(complex(truth.x, truth.y), truth.yaw), exact),
            msg.TwistWithCovariance(msg.twist(truth.speed, truth.yaw_rate), exact),
        )
