"""A satellite receiver's fixes, as metres east, north and up."""

import math
from typing import Any

from psa_ros.inputs.axes import LIMITS, NO_COVARIANCE, AxesConverter, floats
from psa_ros.inputs.converter import AT_BASE, Shared
from psa_ros.monitor.measurement import Measurement, Unusable

NO_FIX = -1
MAX_ALTITUDE = 1e6


class GnssInput(AxesConverter):
    """sensor_msgs/NavSatFix."""

    offered = ("x", "y", "z")

    def __init__(self, name: str, shared: Shared) -> None:
        super().__init__(name, shared)
        # A receiver that admits to being hundreds of metres off still means it.
        self.limits = dict.fromkeys(self.offered, (LIMITS["x"][0], 999_999.0))

    def convert(self, message: Any, stamp: float) -> Measurement | Unusable | None:
        status, latitude, longitude = message.status.status, message.latitude, message.longitude
        if status < 0:
            reason = "has no fix" if status == NO_FIX else "leaves its fix status unknown"
            return Unusable(stamp, reason, garbage=False)
        if latitude == longitude == 0.0:
            return Unusable(stamp, "has no fix: it gives latitude and longitude 0", garbage=False)
        if not (abs(latitude) <= 90.0 and abs(longitude) <= 360.0):
            return Unusable(stamp, f"gives latitude {latitude:.4g} and longitude {longitude:.4g}")
        if abs(message.altitude) > MAX_ALTITUDE:
            return Unusable(stamp, f"gives an altitude of {message.altitude:.3g} m")
        known = message.position_covariance_type != 0
        c = floats(message.position_covariance) if known else NO_COVARIANCE
        if max(c[0], c[4]) >= self.limits["x"][1]:
            return Unusable(stamp, "says that it does not know its position", garbage=False)
        place = self.shared.plane.project(latitude, longitude)
        if place is None:
            return None
        readings = [("x", place[0], c[0]), ("y", place[1], c[4])]
        if not math.isnan(message.altitude):
            readings.append(("z", self.shared.plane.height(message.altitude), c[8]))
        mount = self.mount(message.header.frame_id, stamp) or AT_BASE
        return self.measure(stamp, readings, "", mount.offset[:2])
