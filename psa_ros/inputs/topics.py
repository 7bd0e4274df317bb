"""What a topic's name, type and first messages say about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from psa_ros.inputs.frames import frame_name
from psa_ros.inputs.pose import unwrap
from psa_ros.inputs.twist import vectors

TRUTH = {"truth", "groundtruth", "gt", "true", "gazebo", "p3d"}
COMMANDS = {"cmd", "command", "commands", "setpoint", "desired", "reference", "target", "teleop"}
GOALS = {"goal", "waypoint", "carrot", "lookahead", "plan", "dock", "staging", "home"}
ESTIMATES = {"filtered", "ekf", "ukf", "amcl", "fused", "fusion", "localization", "slam", "beluga"}
SATELLITES = {"gps", "gnss", "navsat", "fix", "ublox"}
WHEELS = {"wheel", "wheels", "controller", "encoder", "encoders", "drive", "diff", "platform"}
_OPTICAL = {"camera", "visual", "stereo", "zed", "vio", "lidar", "laser", "icp", "kiss", "rtabmap"}
WORLD_FRAMES = {"map", "odom", "world", "earth", "utm", "enu", "ned"}
_FILLERS = {"odom", "odometry", "odometer", "data", "raw", "fix", "range", "sensors", "stamped"}
_FILLERS |= {"with", "covariance", "cov", "filtered", "unfiltered", "base"}


@dataclass(frozen=True)
class Topic:
    """A topic under its absolute name, with some of its messages or none."""

    name: str
    type: str
    samples: Sequence[Any] = ()

    @property
    def kind(self) -> str:
        """The type without its package."""
        return self.type.rpartition("/")[2]

    @property
    def leaf(self) -> str:
        return self.name.rpartition("/")[2]

    @cached_property
    def words(self) -> list[str]:
        return re.findall(r"[a-z0-9]+", self.name.lower())

    def says(self, words: set[str]) -> bool:
        """Whether the name holds one of ``words``, with or without a number after it."""
        return any(word in words or word.rstrip("0123456789") in words for word in self.words)

    @property
    def frame(self) -> str:
        return frame_name(self.samples[-1].header.frame_id) if self.samples else ""

    @property
    def child_frame(self) -> str:
        return frame_name(getattr(self.samples[-1], "child_frame_id", "")) if self.samples else ""

    @property
    def sets_pose(self) -> bool:
        return self.kind == "PoseWithCovarianceStamped" and self.leaf in (
            "initialpose",
            "initial_pose",
            "initialpose3d",
            "set_pose",
        )

    @property
    def is_wheels(self) -> bool:
        plain = self.says(WHEELS) or set(self.words) <= _FILLERS or self.leaf == "odom"
        other = self.says(ESTIMATES | SATELLITES | _OPTICAL)
        return self.kind == "Odometry" and plain and not other

    @cached_property
    def readings(self) -> set[tuple[float, ...]]:
        """The distinct vectors in its samples, by which a copy is known."""
        found: set[tuple[float, ...]] = set()
        for message in self.samples:
            if self.kind == "Imu":
                w, a = message.angular_velocity, message.linear_acceleration
                found |= {(w.x, w.y, w.z), (a.x, a.y, a.z)}
            if self.kind == "NavSatFix":
                found.add((message.latitude, message.longitude))
            if hasattr(message, "pose"):
                p = unwrap(message.pose, "pose")[0].position
                found.add((p.x, p.y))
            if hasattr(message, "twist"):
                v, w = vectors(unwrap(message.twist, "twist")[0])
                found.add((v[0], w[2]))
        return {vector for vector in found if any(vector)}

    def copies(self, other: "Topic") -> bool:
        """Whether both come from one device, so that neither is a witness for the other."""
        if self.kind == other.kind and self.kind in ("Imu", "LaserScan", "NavSatFix"):
            if self.frame and self.frame == other.frame and "base" not in self.frame:
                same_folder = self.name.rpartition("/")[0] == other.name.rpartition("/")[0]
                if same_folder or self.kind == "LaserScan":
                    return True
            if self.name.startswith(f"{other.name}_") and self.says({"raw", "filtered"}):
                return True
        # Coarse encoders agree by chance, so a few shared values prove nothing.
        shared = len(self.readings & other.readings)
        return shared >= 10 and shared >= 0.3 * min(len(self.readings), len(other.readings))

    def short_names(self, estimator: bool) -> list[str]:
        """Names for its channel, the most natural first."""
        usual = {"Imu": "imu", "NavSatFix": "gps", "LaserScan": "laser"}.get(self.kind, "")
        telling = [w for w in self.words if w not in _FILLERS and w not in ("pose", "twist")]
        if estimator:
            known = [word for word in ("amcl", "ukf", "ekf", "slam") if word in self.words]
            usual = known[0] if known else "ekf" if self.kind == "Odometry" else "localizer"
        elif self.is_wheels:
            usual = "wheels"
        elif not usual and not telling:
            usual = self.words[-1] if self.words else "sensor"
        others = [word for word in telling if word not in (usual, "scan")]
        names = [[usual], [usual, *others[-2:]]] if usual else [telling[-2:], telling]
        tokens = ("_".join(words)[:48].strip("_") for words in [*names, self.words or [usual]])
        return [token if token[0].isalpha() else f"s{token}" for token in tokens]
