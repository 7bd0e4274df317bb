"""Maps, from nav_msgs/OccupancyGrid or from map_server's YAML file and image."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

from psa_ros.errors import UserError
from psa_ros.inputs.frames import frame_name
from psa_ros.inputs.parameters import yaml_file
from psa_ros.inputs.pose import heading
from psa_ros.monitor.scan.grid import OccupancyMap

MAX_CELLS = 150_000_000
"""600 m square at 5 cm."""
_FINEST, _COARSEST = 0.001, 1.0


def map_from_message(message: Any) -> OccupancyMap:
    """Raise ValueError, with a phrase on what is wrong, for a map that cannot be used."""
    info, place = message.info, message.info.origin.position
    # Many publishers leave the quaternion at zero, which Nav2 takes for no rotation.
    origin = place.x, place.y, heading(info.origin.orientation) or 0.0
    _check(info.width, info.height, info.resolution, origin)
    if len(message.data) != info.width * info.height:
        raise ValueError(f"has {len(message.data)} cells, not {info.width} by {info.height}")
    cells = np.asarray(message.data, np.int8).reshape(info.height, info.width)
    if cells.max() == 1:  # The message's definition says 1 for occupied, where Nav2 says 100.
        cells = np.where(cells == 1, np.int8(100), cells)
    frame = frame_name(message.header.frame_id) or "map"
    return OccupancyMap(frame, float(info.resolution), origin, cells)


def load_map(path: str | Path, frame: str = "map") -> OccupancyMap:
    """Read a map as map_server does. Raise UserError, naming the file, if it is none."""
    with yaml_file(path) as content:
        keys = yaml.safe_load(content)
        try:
            resolution = float(keys["resolution"])
            x, y, yaw = map(float, keys["origin"])
            image = Path(path).parent / keys["image"]
            shades, opaque = _read_image(image, resolution, (x, y, yaw))
            cells = _occupancy(keys).take(shades)
        except KeyError as error:
            raise UserError(f"the map has no key {error}") from error
        except (TypeError, ValueError) as error:
            raise UserError(f"not a usable map: {error}") from error
    if opaque is not None:
        cells[~opaque] = -1
    return OccupancyMap(frame_name(frame), resolution, (x, y, yaw), cells[::-1])


def _check(width: int, height: int, resolution: float, origin: tuple[float, ...]) -> None:
    if not 0 < width * height <= MAX_CELLS:
        raise ValueError(f"has {width} by {height} cells; the limits are 1 and {MAX_CELLS}")
    if not _FINEST <= resolution <= _COARSEST:
        raise ValueError(f"has cells of {resolution:g} m, not of {_FINEST} to {_COARSEST} m")
    if not math.hypot(*origin) < 1e8:
        raise ValueError("has an impossible origin")


def _read_image(
    path: Path, resolution: float, origin: tuple[float, ...]
) -> tuple[NDArray[np.uint8], NDArray[np.bool_] | None]:
    from PIL import Image

    try:
        with Image.open(path) as image:
            _check(image.width, image.height, resolution, origin)
            if image.mode.startswith("I"):
                return (np.asarray(image) >> 8).astype(np.uint8), None
            opaque = np.asarray(image.getchannel("A")) == 255 if "A" in image.mode else None
            return np.asarray(image.convert("L")), opaque
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def _occupancy(keys: Any) -> NDArray[np.int8]:
    """The cell for each shade of grey."""
    shades, mode = np.arange(256), str(keys.get("mode", "trinary")).lower()
    if mode == "raw":
        return np.where(shades <= 100, shades, -1).astype(np.int8)
    if mode not in ("trinary", "scale"):
        raise ValueError(f"mode {mode} is not trinary, scale or raw")
    darkness = shades / 255 if int(keys.get("negate", 0)) else 1 - shades / 255
    cells = np.full(256, -1 if mode == "trinary" else 50, np.int8)
    cells[darkness < float(keys["free_thresh"])] = 0
    cells[darkness > float(keys["occupied_thresh"])] = 100
    return cells
