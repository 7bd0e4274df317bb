"""What a parameter file does not say of its sensors, and what stands in for each channel."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from psa_ros.errors import UserError
from psa_ros.filters.models import Model
from psa_ros.inputs.axes import POSE_AXES
from psa_ros.monitor.config.calibration import CalibrationConfig
from psa_ros.monitor.config.channel import ChannelConfig
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.state_space.loading import load_model
from psa_ros.offline.forecast.sources import Level, Output, Scanner
from psa_ros.sim.laser import Laser
from psa_ros.sim.sensors import (
    BASE,
    Beacon,
    Estimator,
    Gnss,
    Imu,
    PoseSensor,
    Positioning,
    Sensor,
    Wheels,
)

_BEACON_RING = 25.0
"""Metres from the start to beacons whose places only TF knows."""


@dataclass(frozen=True)
class Given:
    """What the user says of channels, by their names."""

    rate: Mapping[str, float] = field(default_factory=dict)
    noise: Mapping[str, float] = field(default_factory=dict)
    accuracy: Mapping[str, float] = field(default_factory=dict)


def is_laser(channel: ChannelConfig) -> bool:
    """Whether a channel is judged against a map."""
    return channel.type.endswith("/LaserScan") and not channel.field


def stand_ins(config: Config, given: Given, laser: Laser | None, start: complex) -> list[Sensor]:
    """Return a simulated sensor for each channel: typical, unless it is calibrated or given."""
    for option, values in vars(given).items():
        if unknown := values.keys() - config.channels.keys():
            names = ", ".join(config.channels)
            raise UserError(f"--{option}: {min(unknown)} is no channel; there are {names}")
    model = load_model(config) if config.filter.model in ("linear", "custom") else None
    sensors = []
    for name, channel in config.channels.items():
        sensor: Any = _typical(config, name, model, laser, start)
        if isinstance(sensor, Positioning):
            sensor = _placed(sensor, channel.calibration.get("position"), given.accuracy.get(name))
        elif name in given.accuracy:
            raise UserError(f"--accuracy: {name} gives no position")
        scale = given.noise.get(name, sample_noise(sensor)) / sample_noise(sensor)
        changes = {part: scale * size for part, size in _noises(sensor).items()}
        if accuracy := given.accuracy.get(name):
            changes["wander"] = math.sqrt(max(accuracy**2 - changes["noise"] ** 2, 0.0))
        sensors.append(replace(sensor, rate=given.rate.get(name, sensor.rate), **changes))
    return sensors


def sample_noise(sensor: Sensor) -> float:
    """Return the deviation of one sample, driving straight at 1 m/s."""
    return sum(_noises(sensor).values())


def _noises(sensor: Sensor) -> dict[str, float]:
    return {
        key: size for key, size in vars(sensor).items() if key in ("noise", "slip", "vibration")
    }


def _typical(
    config: Config, name: str, model: Model | None, laser: Laser | None, start: complex
) -> Sensor:
    channel = config.channels[name]
    kind = channel.type.rpartition("/")[2]
    named: dict[str, Any] = {"name": name, "topic": f"/{name}"}
    if laser and is_laser(channel):
        return Scanner(**named, laser=laser, noise=0.015)
    if model and model.observes(name):
        return Output(**named, model=model, noise=1.0, rate=1.0 / (model.period or 0.1))
    if channel.field:
        return Level(**named, noise=math.sqrt(channel.scalar.noise) or 1.0)
    if kind == "Range":
        ranges = [n for n, c in config.channels.items() if c.type == channel.type and not c.field]
        place = start + cmath.rect(_BEACON_RING, math.tau * ranges.index(name) / len(ranges))
        x, y, z = channel.beacon or (place.real, place.imag, 0.0)
        noise = channel.calibration.get("range", CalibrationConfig()).noise or Beacon.noise
        return Beacon(**named, position=(x, y, z), noise=noise)
    if kind == "Odometry" and channel.role == "estimator":
        return Estimator(**named)
    if kind.startswith("Pose") or (kind == "Odometry" and set(channel.axes) & set(POSE_AXES)):
        return PoseSensor(**named)
    if kind == "NavSatFix":
        return Gnss(**named)
    if kind == "Imu":
        return Imu(**named, bias=0.0 if "yaw" in channel.axes else Imu.bias)
    # Skid steering is the one gain that is far enough from 1 to change the figures.
    turns = (block.gain for key, block in channel.calibration.items() if key.startswith("yaw_rate"))
    return Wheels(**named, yaw_gain=next(turns, None) or 1.0)


def _placed(sensor: Positioning, block: CalibrationConfig | None, accuracy: float | None) -> Sensor:
    """A calibration's noise is that between two fixes, and its wander that of one second."""
    if block and block.noise is not None:
        sensor = replace(sensor, noise=block.noise / math.sqrt(2.0))
    if block and block.wander is not None:
        # A large scatter excuses a large error, so none is assumed beyond the typical.
        wander = block.wander * math.sqrt(sensor.wander_time / 2.0)
        sensor = replace(sensor, wander=min(wander, sensor.wander))
    return replace(sensor, noise=min(sensor.noise, accuracy / 2.0)) if accuracy else sensor


def rewired(config: Config, sensors: list[Sensor]) -> Config:
    """Return the configuration for the stand-ins, which have none of the real sensors' offsets.

    What a calibration gives stays given, so the monitor is as sure of it as on the robot.
    """
    yaw_gains = {sensor.name: getattr(sensor, "yaw_gain", 1.0) for sensor in sensors}
    biases = {sensor.name: getattr(sensor, "bias", 0.0) for sensor in sensors}

    def levelled(name: str, key: str, block: CalibrationConfig) -> CalibrationConfig:
        axis, _, witness = key.partition("_vs_")
        exact = {"gain": 1.0, "bias": 0.0, "veer": 0.0, "delay": 0.0}
        if axis.startswith("yaw") and witness in biases:
            gain = yaw_gains[name] / yaw_gains[witness]
            exact.update(gain=gain, bias=biases[name] - gain * biases[witness])
        return replace(block, **{k: v for k, v in exact.items() if getattr(block, k) is not None})

    channels = {
        name: replace(
            channel,
            topic=f"/{name}",
            calibration={key: levelled(name, key, b) for key, b in channel.calibration.items()},
        )
        for name, channel in config.channels.items()
    }
    return replace(config, channels=channels, base_frame=BASE, reactions={})
