"""What sensors declare of themselves beside how they behave, the IMU's compass included."""

import cmath
import math
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from psa_ros.inputs.intake import Intake
from psa_ros.monitor.measurement import Measurement, Stamped
from psa_ros.monitor.report import Report
from psa_ros.monitor.vehicle.assessor import Vehicle
from psa_ros.offline.bag_replay import BagReplay
from psa_ros.offline.replay import absolute

_KNOWN_HEADING = 0.1**2


@dataclass
class Claims:
    """Sums of deviations by axis, with their counts, so that recordings add up."""

    sums: Counter[tuple[str, str]] = field(default_factory=Counter)
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, kind: str, axis: str, value: float) -> None:
        """Count a value of one kind: "declared", "noise" or "period"."""
        self.sums[kind, axis] += value  # type: ignore[assignment]
        self.counts[kind, axis] += 1

    def mean(self, kind: str, axis: str) -> float | None:
        """Return the mean, or None where there was no such value."""
        return self.sums[kind, axis] / count if (count := self.counts[kind, axis]) else None

    def __add__(self, other: "Claims") -> "Claims":
        return Claims(self.sums + other.sums, self.counts + other.counts)


@dataclass(frozen=True)
class Compass:
    """An IMU's heading, in radians: its range about the gyro's, and its offset from the track."""

    wander: float
    declared: float | None
    offset: float | None


class Listener:
    """Hears the sensors beside the engine, with each IMU's heading switched on."""

    def __init__(self, replay: BagReplay) -> None:
        config = replay.config
        channels = {
            name: replace(c, axes=("yaw", "yaw_rate")) if c.type.endswith("/Imu") else c
            for name, c in config.channels.items()
            if c.role == "sensor" and not c.field and not c.type.endswith("/LaserScan")
        }
        self.claims = {name: Claims() for name in channels}
        self._headings: dict[str, list[tuple[float, float, float]]] = {
            name: [] for name, c in channels.items() if c.type.endswith("/Imu")
        }
        self._offsets = dict.fromkeys(self._headings, 0j)
        self._followed = -math.inf
        for subscription in Intake(replace(config, channels=channels), self).subscriptions:
            replay.topics.setdefault(absolute(subscription.topic), []).append(subscription)

    def add(self, channel: str, observation: Stamped, received: float) -> None:
        """Take a measurement."""
        if isinstance(observation, Measurement):
            for axis, variance in observation.variances.items():
                self.claims[channel].add("declared", axis, math.sqrt(variance))
            values = observation.values
            if channel in self._headings and "yaw" in values and "yaw_rate" in values:
                self._headings[channel].append(
                    (observation.stamp, values["yaw"], values["yaw_rate"])
                )

    def note(self, channel: str, key: str, text: str) -> None:
        """The engine has the notes."""

    def inform(self, channel: str, context: object) -> None:
        """Only lasers have context."""

    def expect_reset(self, received: float) -> None:
        """A reset changes no claim."""

    def follow(self, report: Report, vehicle: Vehicle) -> None:
        """Once a second of motion, note each sensor's noise and the compass against the track."""
        if not report.moving or 0.0 <= report.stamp - self._followed < 1.0:
            return
        self._followed = report.stamp
        for name, motion in vehicle.motions.items():
            for axis, noise in motion.noise.items() if name in self.claims else ():
                self.claims[name].add("noise", axis, noise)
                self.claims[name].add("period", axis, motion.tracks[axis].period)
        for name, locator in vehicle.locators.items():
            check, pose = locator.check, locator.pose(True)
            if name in self.claims and len(check.fixes) > 1 and not check.alarm:
                step = check.model.leg(check.fixes[-2], check.fixes[-1])
                self.claims[name].add("noise", "x", abs(step.error) / math.sqrt(math.pi / 2.0))
            # Only a receiver's frame points east, as a compass should.
            if (
                pose
                and not pose.frame
                and check.anchor
                and check.anchor.heading_variance < _KNOWN_HEADING
            ):
                for imu, headings in self._headings.items():
                    self._offsets[imu] += (
                        cmath.rect(1.0, headings[-1][1] - pose.yaw) if headings else 0
                    )

    def compasses(self) -> dict[str, Compass]:
        """Return what each compass did beyond a steady drift, which may be the gyro's bias."""
        found = {}
        for name, rows in self._headings.items():
            if len(rows) > 100 and np.ptp((table := np.array(rows))[:, 1]):
                time, yaw, rate = table.T - [[rows[0][0]], [0.0], [0.0]]
                gap = np.unwrap(yaw) - np.cumsum(
                    rate * np.clip(np.diff(time, prepend=0.0), 0.0, 1.0)
                )
                low, high = np.quantile(
                    gap - np.polyval(np.polyfit(time, gap, 1), time), [0.005, 0.995]
                )
                offset = cmath.phase(self._offsets[name]) if self._offsets[name] else None
                found[name] = Compass(
                    float(high - low), self.claims[name].mean("declared", "yaw"), offset
                )
        return found
