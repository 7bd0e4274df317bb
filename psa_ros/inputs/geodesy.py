"""Latitude and longitude to metres east and north of one origin."""

import math
from dataclasses import dataclass

REACH = 20_000.0
"""Metres from its origin within which a tangent plane is true to 5 parts in a million."""
AGREEMENT = 1000.0
MAX_PATCHES = 16
_EQUATOR, _FLATTENING = 6_378_137.0, 1.0 / 298.257223563
_SQUARED_ECCENTRICITY = _FLATTENING * (2.0 - _FLATTENING)


def _meridian(latitude: float) -> tuple[float, float, float, float]:
    """The sine and cosine of a latitude, and its distances from WGS 84's axis and equator."""
    sin, cos = math.sin(math.radians(latitude)), math.cos(math.radians(latitude))
    radius = _EQUATOR / math.sqrt(1.0 - _SQUARED_ECCENTRICITY * sin * sin)
    return sin, cos, radius * cos, radius * (1.0 - _SQUARED_ECCENTRICITY) * sin


@dataclass(slots=True)
class _Patch:
    latitude: float
    longitude: float
    east: float = 0.0
    north: float = 0.0
    uses: int = 0

    def offset(self, latitude: float, longitude: float) -> tuple[float, float, float]:
        """Metres east and north of this patch's origin, and the straight distance from it."""
        sin, cos, own_out, own_up = _meridian(self.latitude)
        _, _, out, up = _meridian(latitude)
        turn = math.radians(longitude - self.longitude)
        east, out, up = out * math.sin(turn), out * math.cos(turn) - own_out, up - own_up
        return east, cos * up - sin * out, math.hypot(east, out, up)


class LocalPlane:
    """The plane that all receivers of a robot share.

    The origin is the first fix that another one confirms, so a lone wild fix is never it. Fixes
    out of its reach get a tangent plane of their own, joined on where they lie. Metres thus stay
    true after a long drive or a wrong start, and a wild fix moves nothing.
    """

    def __init__(self) -> None:
        self._candidates: list[_Patch] = []
        self._patches: list[_Patch] = []
        self._altitude: float | None = None

    def project(self, latitude: float, longitude: float) -> tuple[float, float] | None:
        """East and north in metres, or None until there is an origin."""
        if not self._patches:
            near = (c for c in self._candidates if c.offset(latitude, longitude)[2] < AGREEMENT)
            origin = next(near, None)
            if origin is None:
                self._candidates = [*self._candidates[-MAX_PATCHES:], _Patch(latitude, longitude)]
                return None
            self._patches.append(origin)
        for index, patch in enumerate(self._patches):
            east, north, distance = patch.offset(latitude, longitude)
            if distance < REACH:
                patch.uses += 1
                self._patches.insert(0, self._patches.pop(index))
                return patch.east + east, patch.north + north
        return self._extend(latitude, longitude)

    def height(self, altitude: float) -> float:
        """Metres above the first altitude given."""
        if self._altitude is None:
            self._altitude = altitude
        return altitude - self._altitude

    def _extend(self, latitude: float, longitude: float) -> tuple[float, float]:
        patch = min(self._patches, key=lambda p: p.offset(latitude, longitude)[2])
        east, north, distance = patch.offset(latitude, longitude)
        # By bearing and distance, since the far side of the globe projects back onto the origin.
        bearing = math.atan2(north, east)
        east = patch.east + distance * math.cos(bearing)
        north = patch.north + distance * math.sin(bearing)
        if len(self._patches) == MAX_PATCHES:
            self._patches.remove(min(self._patches, key=lambda p: p.uses))
        self._patches.insert(0, _Patch(latitude, longitude, east, north))
        return east, north
