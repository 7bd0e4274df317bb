"""Particle clouds as arrays. As objects, 2,000 particles take longer to decode than to use."""

import math
import struct
from dataclasses import dataclass
from functools import partial

import numpy as np

from psa_ros.inputs.frames import frame_name
from psa_ros.monitor.scan.grid import Floats
from psa_ros.monitor.scan.observation import Cloud

MAX_PARTICLES = 1_000_000
_USED = 500
_ENCAPSULATION = 4


@dataclass(slots=True)
class Particles:
    """A ParticleCloud or a PoseArray."""

    stamp: float
    frame: str
    table: Floats
    """A row for each particle: position, quaternion and, where there is one, weight."""


def decode_particles(raw: bytes, columns: int) -> Particles:
    """Read the CDR of a header and a sequence of ``columns`` doubles each, with no copy."""
    order = "<" if raw[1:2] == b"\x01" else ">"
    try:
        seconds, nanoseconds, length = struct.unpack_from(f"{order}iII", raw, _ENCAPSULATION)
        start = _ENCAPSULATION + 12
        end = start + length + -length % 4
        (count,) = struct.unpack_from(f"{order}I", raw, end)
    except struct.error as error:
        raise ValueError("not a particle cloud") from error
    # Doubles are aligned from the end of the encapsulation header.
    offset = end + 4 + (end % 8 if count else 0)
    table = np.frombuffer(raw, f"{order}f8", count * columns, offset).reshape(count, columns)
    frame = bytes(raw[start : start + length - 1]).decode(errors="replace")
    return Particles(seconds + 1e-9 * nanoseconds, frame_name(frame), table)


CLOUD_DECODERS = {
    "nav2_msgs/msg/ParticleCloud": partial(decode_particles, columns=8),
    "geometry_msgs/msg/PoseArray": partial(decode_particles, columns=7),
}


def to_cloud(particles: Particles) -> Cloud:
    """Some hundreds of the usable particles. Raise ValueError, with a phrase, if none will do."""
    count = len(particles.table)
    if count > MAX_PARTICLES:
        raise ValueError(f"has {count} particles, past the limit of {MAX_PARTICLES}")
    table = particles.table[:: max(1, math.ceil(count / _USED))]
    usable = np.abs(table) < 1e8
    if not usable.all():
        table = table[usable.all(axis=1)]
    weights = np.maximum(table[:, 7], 0.0) if table.shape[1] > 7 else np.ones(len(table))
    if not weights.any():
        raise ValueError("has no usable particle")
    poses = np.column_stack([table[:, :2], 2.0 * np.arctan2(table[:, 5], table[:, 6])])
    return Cloud(particles.stamp, particles.frame, poses, weights / weights.sum())
