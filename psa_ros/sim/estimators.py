"""The simulated robot's own estimators, which see only its messages, faults and all."""

import cmath
import math
from typing import Any

import numpy as np
import pymap3d
from scipy import ndimage

from psa_ros.monitor.reactions.commands import Seed
from psa_ros.monitor.report import Pose
from psa_ros.monitor.scan.grid import OCCUPIED_FROM, Floats, OccupancyMap
from psa_ros.monitor.scan.planar import Planar, between, compose, wrap
from psa_ros.sim import messages as msg

_PARTICLES, _SEARCH_PARTICLES, _BEAM_STRIDE = 500, 20_000, 4
_UPDATE_DISTANCE, _UPDATE_ANGLE = 0.25, 0.2
_ALPHA, _SIGMA_HIT = 0.2, 0.2


class Ekf:
    """Stands for robot_localization as it ships: wheel speed, gyro and GNSS, with no rejection."""

    def __init__(self, pose: Planar, origin: tuple[float, float]) -> None:
        self._position, self._yaw, self._origin = complex(*pose[:2]), pose[2], origin
        self._covariance = np.diag([0.01, 0.01, 1e-3])
        self._fixed_at, self._speed, self._yaw_rate, self._unfixed = self._position, 0.0, 0.0, 0.0

    @property
    def pose(self) -> Planar:
        """The estimate."""
        return self._position.real, self._position.imag, self._yaw

    def advance(self, seconds: float) -> None:
        """Drive on with the last velocities."""
        turn = self._yaw_rate * seconds
        self._position += cmath.rect(self._speed * seconds, self._yaw + turn / 2.0)
        self._yaw += turn
        self._unfixed += seconds

    def hear(self, message: Any) -> None:
        """Take an Odometry, an Imu or a NavSatFix, of the simulator's types or ROS's."""
        if hasattr(message, "twist"):
            self._speed = message.twist.twist.linear.x
        elif hasattr(message, "angular_velocity"):
            self._yaw_rate = message.angular_velocity.z
        elif hasattr(message, "latitude"):
            fix = pymap3d.geodetic2enu(message.latitude, message.longitude, 0.0, *self._origin, 0.0)
            self._correct(complex(*fix[:2]), message.position_covariance[0])

    def _correct(self, fix: complex, variance: float) -> None:
        way, motion = self._position - self._fixed_at, np.eye(3)
        motion[:2, 2] = -way.imag, way.real
        prior = motion @ self._covariance @ motion.T + np.diag([0.05, 0.05, 1e-4]) * self._unfixed
        # A fix is a little old by the time it is fused.
        noise = (variance + 0.01) * np.eye(2)
        gain = prior[:, :2] @ np.linalg.inv(prior[:2, :2] + noise)
        error = fix - self._position
        x, y, yaw = (gain @ (error.real, error.imag)).tolist()
        self._position, self._yaw = self._position + complex(x, y), self._yaw + yaw
        self._covariance = prior - gain @ prior[:2]
        self._fixed_at, self._unfixed = self._position, 0.0


class Amcl:
    """Stands for AMCL as it ships: a particle filter on a likelihood field, with no recovery.

    Like AMCL, it reads a scan and gives a pose only after it has moved or been asked to.
    """

    def __init__(self, grid: OccupancyMap, pose: Planar, rng: np.random.Generator) -> None:
        self._grid, self._rng = grid, rng
        distance = ndimage.distance_transform_edt(grid.cells < OCCUPIED_FROM) * grid.resolution
        self._field = (0.5 * np.exp(-0.5 * (distance / _SIGMA_HIT) ** 2) + 0.04) ** 3
        self._odometry = self._updated_at = (0.0, 0.0, 0.0)
        self._estimate = pose
        self.reseed(Seed(Pose(grid.frame, *pose), 0.1, 0.05))

    @property
    def pose(self) -> Planar:
        """The last estimate, carried on by odometry, as TF gives it."""
        return compose(self._estimate, between(self._updated_at, self._odometry))

    def hear(self, message: Any) -> None:
        """Take the wheels' Odometry."""
        place, turn = message.pose.pose.position, message.pose.pose.orientation
        self._odometry = place.x, place.y, 2.0 * math.atan2(turn.z, turn.w)

    def reseed(self, seed: Seed) -> None:
        """``set_initial_pose``, which ignores a pose in another frame."""
        if seed.pose.frame != self._grid.frame:
            return
        pose = seed.pose.x, seed.pose.y, seed.pose.yaw
        deviations = seed.position, seed.position, seed.heading
        x, y, yaw = self._rng.normal(pose, deviations, (_PARTICLES, 3)).T
        self._start(x + 1j * y, yaw)
        self._estimate = pose

    def scatter(self) -> None:
        """``reinitialize_global_localization``."""
        row, column = self._rng.choice(np.argwhere(self._grid.cells == 0), _SEARCH_PARTICLES).T
        places = complex(*self._grid.origin[:2]) + (column + 1j * row) * self._grid.resolution
        self._estimate = self.pose
        self._start(places, self._rng.uniform(-math.pi, math.pi, len(places)))

    def force_update(self) -> None:
        """``request_nomotion_update``."""
        self._forced = True

    def _start(self, places: Any, yaws: Floats) -> None:
        self._places, self._yaws = places, yaws
        self._updated_at, self._forced = self._odometry, True

    def scan(self, stamp: float, points: Floats) -> Any:
        """Take a scan's returns, rows of x and y. Return ``amcl_pose``, or None if not updated."""
        x, y, turn = between(self._updated_at, self._odometry)
        if not (self._forced or math.hypot(x, y) > _UPDATE_DISTANCE or abs(turn) > _UPDATE_ANGLE):
            return None
        self._updated_at, self._forced = self._odometry, False
        rng, grid, count = self._rng, self._grid, len(self._yaws)
        along, veer, spin = rng.normal(0.0, _ALPHA * math.hypot(x, y, turn), (3, count))
        self._places += (complex(x, y) + along) * np.exp(1j * (self._yaws + veer))
        self._yaws = self._yaws + turn + spin
        ends = np.exp(1j * self._yaws)[:, None] * (points[::_BEAM_STRIDE] @ (1.0, 1j))
        ends = (ends + self._places[:, None] - complex(*grid.origin[:2])) / grid.resolution
        cells = ends.imag.astype(int), ends.real.astype(int)
        fit = self._field.take(np.ravel_multi_index(cells, self._field.shape, mode="clip"))
        weights = np.cumsum((1.0 + fit.sum(axis=1)) ** 3)
        kept = max(_PARTICLES, count * 3 // 4)
        chosen = weights.searchsorted((np.arange(kept) + rng.random()) / kept * weights[-1])
        self._places, self._yaws = self._places[chosen], self._yaws[chosen]
        return self._publish(stamp)

    def _publish(self, stamp: float) -> Any:
        """The mean of the heaviest cluster, with the whole cloud's covariance."""
        places, headings = self._places, np.exp(1j * self._yaws)
        sample = places[:: len(places) // 100]
        near = np.abs(places - sample[(np.abs(sample[:, None] - sample) < 0.5).sum(1).argmax()]) < 1
        place, yaw = complex(places[near].mean()), wrap(cmath.phase(headings[near].mean()))
        self._estimate = place.real, place.imag, yaw
        spread = np.angle(headings * cmath.rect(1.0, -yaw)).std()
        covariance = msg.covariance(places.real.std(), places.imag.std(), 0.0, 0.0, 0.0, spread)
        return msg.PoseWithCovarianceStamped(
            msg.header(stamp, self._grid.frame),
            msg.PoseWithCovariance(msg.pose(place, yaw), covariance),
        )
