"""The peers' shared filter: an odometry-driven EKF with constant noise, fitted to the healthy run.

Speed and yaw rate each have a Kalman filter, and drive one on x, y and yaw that fuses positions.
"""

import cmath
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.optimize import minimize

from benchmarks.verdicts.runs import TICK, Run
from psa_ros.monitor.measurement import Measurement

_FITTED_FIXES = 4000
_FLOOR = 1e-6


@dataclass(frozen=True)
class Model:
    """What a careful user would calibrate. Noises are variances, and walks variances a second."""

    skid_gain: float = 1.0
    gyro_bias: float = 0.0
    speed_noise: float = 1.0
    wheel_rate_noise: float = 1.0
    gyro_noise: float = 1.0
    speed_walk: float = 1.0
    rate_walk: float = 1.0
    first_yaw: float = 0.0
    speed_gain: float = 1.0
    delay: float = 0.0
    position_noise: float = 1e-2
    yaw_noise: float = 1e-4
    position_walk: float = 1e-3
    slip: float = 1e-3
    """Variance of position for each metre driven."""
    yaw_walk: float = 1e-4


class Innovation(NamedTuple):
    """Of one message: its NIS, its worst axis in deviations, and the log determinant of S."""

    nis: float
    worst: float
    log_det: float = 0.0


class Reckoned(NamedTuple):
    """A pose from the wheels and the gyro alone."""

    stamp: float
    place: complex = 0j
    yaw: float = 0.0
    speed: float = 0.0
    rate: float = 0.0

    def at(self, stamp: float) -> "Reckoned":
        dt = stamp - self.stamp
        step = cmath.rect(self.speed * dt, self.yaw + self.rate * dt / 2)
        return Reckoned(stamp, self.place + step, self.yaw + self.rate * dt, self.speed, self.rate)


class Walk:
    """The Kalman filter of one random walk."""

    def __init__(self, walk: float) -> None:
        self.mean, self.variance, self._walk = 0.0, 1.0, walk

    def predict(self, dt: float) -> None:
        self.variance += self._walk * dt

    def update(self, value: float, noise: float) -> float:
        """Fuse a value, and return its NIS."""
        innovation, total = value - self.mean, self.variance + noise
        self.mean += self.variance / total * innovation
        self.variance *= noise / total
        return innovation**2 / total


class Odometer:
    """Fuses the wheels and the gyro, and integrates them."""

    def __init__(self, model: Model, start: float) -> None:
        self._model = model
        self._speed, self._rate = Walk(model.speed_walk), Walk(model.rate_walk)
        self.now = Reckoned(start)

    def update(self, measurement: Measurement) -> Innovation:
        model, values, speed, rate = self._model, measurement.values, self._speed, self._rate
        dt = max(0.0, measurement.stamp - self.now.stamp)
        speed.predict(dt)
        rate.predict(dt)
        parts = [0.0]
        if "vx" in values:
            parts.append(speed.update(values["vx"], model.speed_noise))
        if "vx" in values and "yaw_rate" in values:
            parts.append(rate.update(values["yaw_rate"] / model.skid_gain, model.wheel_rate_noise))
        elif "yaw_rate" in values:
            parts.append(rate.update(values["yaw_rate"] - model.gyro_bias, model.gyro_noise))
        self.now = Reckoned(*self.now.at(self.now.stamp + dt)[:3], speed.mean, rate.mean)
        return Innovation(sum(parts), math.sqrt(max(parts)))


class PoseFilter:
    """The EKF on x, y and yaw. It drops a fix whose NIS is above ``gate``."""

    def __init__(self, model: Model, fix: Measurement, now: Reckoned, gate: float = math.inf):
        self._model, self._gate, self._last = model, gate, now
        self.yaw = model.first_yaw + now.yaw
        self.place = _place(fix) - complex(*fix.lever) * cmath.rect(1.0, self.yaw)
        self.covariance = (model.position_noise, 0.0, 0.0, model.position_noise, 0.0, 0.01)
        """The upper triangle, by rows."""

    def predicted(self, now: Reckoned) -> tuple[complex, float, tuple[float, ...]]:
        """Return the place, yaw and covariance after the motion since the last fix."""
        model, last = self._model, self._last
        step = (now.place - last.place) * cmath.rect(model.speed_gain, self.yaw - last.yaw)
        dt, a, b = max(0.0, now.stamp - last.stamp), -step.imag, step.real
        spread = model.position_walk * dt + model.slip * abs(step)
        xx, xy, xt, yy, yt, tt = self.covariance
        covariance = (
            xx + 2 * a * xt + a * a * tt + spread,
            xy + a * yt + b * xt + a * b * tt,
            xt + a * tt,
            yy + 2 * b * yt + b * b * tt + spread,
            yt + b * tt,
            tt + model.yaw_walk * dt,
        )
        return self.place + step, self.yaw + now.yaw - last.yaw, covariance

    def update(self, fix: Measurement, now: Reckoned) -> Innovation:
        """Fuse a fix one axis after another, which gives the same NIS as all at once."""
        model = self._model
        self.place, self.yaw, self.covariance = self.predicted(now)
        self._last = now
        lever = complex(*fix.lever) * cmath.rect(1.0, self.yaw)
        # Where the sensor was when it measured, seen from the newest odometry.
        early = fix.stamp - model.delay - now.stamp
        back = cmath.rect(model.speed_gain * now.speed * early, self.yaw + now.rate * early / 2)
        arm = lever * cmath.rect(1.0, now.rate * early) + back
        error = _place(fix) - self.place - arm
        rows = [
            (error.real, 1.0, 0.0, -arm.imag, model.position_noise),
            (error.imag, 0.0, 1.0, arm.real, model.position_noise),
        ]
        if "yaw" in fix.values:
            turn = math.remainder(fix.values["yaw"] - self.yaw - now.rate * early, math.tau)
            rows.append((turn, 0.0, 0.0, 1.0, model.yaw_noise))
        nis = worst = log_det = dx = dy = dyaw = 0.0
        covariance = self.covariance
        for innovation, a, b, c, noise in rows:
            worst = max(worst, innovation**2 / (_project(self.covariance, a, b, c)[3] + noise))
            u, v, w, total = _project(covariance, a, b, c)
            total += noise
            left = innovation - a * dx - b * dy - c * dyaw
            nis, log_det = nis + left**2 / total, log_det + math.log(total)
            dx, dy, dyaw = dx + u * left / total, dy + v * left / total, dyaw + w * left / total
            gained = (u * u, u * v, u * w, v * v, v * w, w * w)
            covariance = tuple([p - g / total for p, g in zip(covariance, gained, strict=True)])
        if nis <= self._gate:
            self.place += complex(dx, dy)
            self.yaw += dyaw
            self.covariance = covariance
        return Innovation(nis, math.sqrt(worst), log_det)


def fit(run: Run, stiff: bool = False) -> Model:
    """Fit the rates by their moments, and then the pose filter by its likelihood.

    The likeliest filter follows each fix closely, and so hides a slow fault. A ``stiff`` one
    trusts odometry to 3 cm over a metre or a second, and the heading to 0.01 rad over a second,
    and puts the rest down to the fixes' noise.
    """
    model = _fit_rates(run)
    odometer, fixes = Odometer(model, run.start), []
    for _, _, measurement in run.measurements:
        if "x" in measurement.values:
            fixes.append((measurement, odometer.now))
        else:
            odometer.update(measurement)
    if not (fixes := fixes[:_FITTED_FIXES]):
        return model
    seen, reckoned = np.array([(_place(fix), now.place) for fix, now in fixes]).T
    first = slice(int(np.argmax(abs(reckoned - reckoned[0]) > 10.0)) or None)
    first_yaw = np.angle(np.vdot(reckoned[first] - reckoned[first].mean(), seen[first]))
    if "yaw" in fixes[0][0].values:
        first_yaw = fixes[0][0].values["yaw"] - fixes[0][1].yaw
    variances = "position_noise", "yaw_noise", "position_walk", "slip", "yaw_walk"

    def varied(point: np.ndarray) -> Model:
        gain, delay, *logs = point.tolist()
        noises = {n: getattr(model, n) * 10**log for n, log in zip(variances, logs, strict=True)}
        motion = {"speed_gain": 1.0 + 0.05 * gain, "delay": 0.1 * delay}
        return replace(model, first_yaw=float(first_yaw), **motion, **noises)

    def surprise(point: np.ndarray) -> float:
        pose = PoseFilter(varied(point), *fixes[0])
        scores = [pose.update(*fix) for fix in fixes[1:]]
        return sum(score.nis + score.log_det for score in scores) / len(scores)

    free, process = (-4.0, 4.0), (-4.0, 0.0 if stiff else 4.0)
    bounds = [free] * 4 + [process] * 3
    limits = {"bounds": bounds, "options": {"ftol": 1e-4, "eps": 1e-5}}
    return varied(minimize(surprise, np.zeros(7), method="L-BFGS-B", **limits).x)


def _fit_rates(run: Run) -> Model:
    speed, rate, _ = run.motion
    times, speeds, wheel_rates = run.series(run.giving("vx")[0], "vx", "yaw_rate")
    gyro_times, gyro = run.series(run.giving("ax")[0], "yaw_rate")
    beside, second = np.interp(times, gyro_times, gyro), round(1.0 / np.median(np.diff(times)))
    slope, bias = np.polyfit(*(uniform_filter1d(v, second) for v in (wheel_rates, beside)), 1)
    parked = uniform_filter1d(abs(speeds) + abs(wheel_rates), 2 * second) < 1e-4
    bias = np.median(beside[parked]) if parked.sum() > second else bias
    lag = round(0.5 / TICK)
    fitted = {
        "speed_noise": np.var(np.diff(speeds)) / 2,
        "wheel_rate_noise": np.mean((slope * wheel_rates + bias - beside) ** 2),
        "gyro_noise": np.var(np.diff(gyro)) / 2,
        "speed_walk": np.var(speed[lag:] - speed[:-lag]) / 0.5,
        "rate_walk": np.var(rate[lag:] - rate[:-lag]) / 0.5,
    }
    noises = {name: max(float(value), _FLOOR) for name, value in fitted.items()}
    return Model(skid_gain=1.0 / float(slope), gyro_bias=float(bias), **noises)


def _place(fix: Measurement) -> complex:
    return complex(fix.values["x"], fix.values["y"])


def _project(p: tuple[float, ...], a: float, b: float, c: float) -> tuple[float, ...]:
    """Return P h and then h'P h, for the row h = (a, b, c)."""
    xx, xy, xt, yy, yt, tt = p
    u, v, w = a * xx + b * xy + c * xt, a * xy + b * yy + c * yt, a * xt + b * yt + c * tt
    return u, v, w, a * u + b * v + c * w
