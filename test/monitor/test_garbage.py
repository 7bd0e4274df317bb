"""Whatever arrives, the engine never raises, says only finite things, and recovers."""

import copy
import math
from dataclasses import astuple, fields, is_dataclass
from random import Random

import numpy as np
import pytest
from drives import CRUISE, IMU, WHEELS, Drive, channel, on

from psa_ros.monitor.config.filter import FilterConfig
from psa_ros.monitor.report import State
from psa_ros.sim.edits import changed
from psa_ros.sim.sensors import Beacon, Estimator, Gnss, PoseSensor

BEACONS = [
    Beacon(name=f"b{index}", topic=f"/b{index}", position=(x, y, 1.0))
    for index, (x, y) in enumerate([(-30, -30), (40, -20), (5, 40)])
]
SENSORS = (WHEELS, IMU, Gnss(), PoseSensor(), Estimator(rate=20.0), *BEACONS)
NASTY = [math.nan, math.inf, -math.inf, 1e308, -1e308, 1e-308, 0.0, -1.0, 90.0, 1e6, -3e3]
STAMPS = [0, 1, 1_699_999_000, 2**31 - 1]


def spoil(part, random, chance):
    for field in fields(part):
        value = getattr(part, field.name)
        if is_dataclass(value):
            spoil(value, random, chance)
        elif random.random() > chance:
            continue
        elif isinstance(value, np.ndarray):
            value = value.copy()
            value[random.randrange(len(value))] = random.choice(NASTY)
            setattr(part, field.name, value)
        elif isinstance(value, float):
            setattr(part, field.name, random.choice(NASTY))
        elif field.name == "sec":
            part.sec = random.choice([*STAMPS, value - 1, value + 1])


def numbers(value):
    if isinstance(value, tuple):
        return [number for item in value for number in numbers(item)]
    return [value] if isinstance(value, float) else []


@pytest.mark.parametrize("seed", range(12))
def test_garbage_never_raises_stays_finite_and_passes(seed):
    random = Random(seed)
    kind = ("ekf", "ukf", "particle")[seed % 3]
    drive = Drive(
        SENSORS, seed=seed, filter=FilterConfig(type=kind, particles=100), learning_time=5
    )
    drive.go(random.choice([0, 2, 9]), CRUISE)
    chance = random.choice([0.003, 0.03, 0.3])

    def edit(time, topic, message):
        if topic == "/tf_static":
            return [(time, topic, message)]
        message = copy.deepcopy(message)
        spoil(message, random, chance)
        return [(time, topic, message)] * random.choice([0, 1, 1, 1, 1, 2])

    reports = drive.go(4, CRUISE, edit)
    assert any(report.state > State.OK for report in reports)
    reports += drive.go(3, CRUISE)
    assert all(math.isfinite(n) for report in reports for n in numbers(astuple(report)))
    later = (drive.go(2, CRUISE)[-1] for _ in range(20))
    assert any(report.state is State.OK for report in later), drive.go(1)[-1].message


@pytest.mark.parametrize("value", [math.nan, math.inf, 1e308])
@pytest.mark.parametrize(
    ("name", "topic", "path"),
    [
        ("wheels", "/odom", "twist.twist.linear.x"),
        ("imu", "/imu/data", "angular_velocity.z"),
        ("gps", "/gps/fix", "latitude"),
        ("pose", "/pose", "pose.pose.orientation.w"),
        ("ekf", "/odometry/filtered", "pose.covariance[7]"),
        ("b0", "/b0", "range"),
    ],
)
def test_a_channel_of_garbage_is_never_ok_and_recovers_by_itself(name, topic, path, value):
    drive = Drive(SENSORS)
    drive.go(3, CRUISE)
    reports = drive.go(3, CRUISE, on(topic, lambda message: changed(message, path, value)))
    assert channel(reports[-1], name).state is State.FAILED and reports[-1].state > State.OK
    assert drive.go(4, CRUISE)[-1].state is State.OK
