"""What calibration found, in plain words. Each phrase follows a channel's name."""

import math
from collections.abc import Iterator, Mapping

from psa_ros.offline.calibration.claims import Claims, Compass
from psa_ros.offline.calibration.fitting import Fitted

_UNITS = {"x": "m", "range": "m", "vx": "m/s", "vy": "m/s", "yaw_rate": "rad/s"}
_WANDER_TIME = 15.0
"""An EKF takes errors to be white, so it is told what a wandering one gathers in this time."""
_STEADY_COMPASS = math.radians(5.0)


def describe_model(name: str, fitted: Fitted) -> Iterator[str]:
    """Tell the terms that mattered."""
    axis, _, witness = name.partition("_vs_")
    values, needed = fitted.values, fitted.needed
    if "gain" in needed:
        gain, half = values["gain"], 2.0 * needed["gain"]
        off = f"{abs(gain - 1.0):.1%} (± {half:.1%})"
        if axis == "range":
            yield f"reads ranges {off} {'long' if gain > 1.0 else 'short'}"
        elif axis == "position":
            yield f"moves {off} {'further' if gain > 1.0 else 'less far'} than odometry says"
        else:
            what = "speed" if axis == "vx" else "turn"
            yield f"reads {gain:.2f} (± {half:.2f}) times the {what} of {witness}"
    if "delay" in needed:
        verb, delay = "lag" if values["delay"] > 0.0 else "lead", abs(values["delay"])
        yield f"stamps {verb} by {delay * 1000:.0f} ms against {witness or 'odometry'}"
    for term, ways in ("ahead", ("behind", "ahead of")), ("left", ("right of", "left of")):
        if term in needed:
            way = ways[values[term] > 0.0]
            yield f"lies {abs(values[term]):.2f} m {way} where the transforms put it"
    if "veer" in needed:
        yield f"veers from {witness} by {values['veer']:.2g} rad for each metre"
    if fitted.rest_bias and abs(fitted.rest_bias) > 5e-4:
        unit = _UNITS["vx" if axis == "vx" else "yaw_rate"]
        yield f"differs from {witness} at rest by {fitted.rest_bias:.2g} {unit}"
    yield f"has the tails of a Student-t with {values['tails']:g} degrees in its {name} model"
    yield f"has {fitted.covered:.1%} of held-out errors within 3 sigma of its {name} model"


def describe_noise(claims: Claims, models: Mapping[str, Fitted]) -> Iterator[str]:
    """Tell declared against actual noise, and a variance for the user's own EKF."""
    for axis, unit in _UNITS.items():
        noise, declared = claims.mean("noise", axis), claims.mean("declared", axis)
        if axis == "range" and "range" in models:
            noise = models["range"].values["noise"]
        if noise is None:
            continue
        claim = f"declares {declared:.2g} {unit}" if declared else "declares no covariance"
        label = "position" if axis == "x" else axis
        yield f"{claim}, {'steps' if axis == 'x' else 'scatters'} by {noise:.2g} {unit} ({label})"
        variance = noise**2
        if axis == "x" and "position" in models:
            variance += _WANDER_TIME * models["position"].values["wander"] ** 2
        elif against := [m for name, m in models.items() if name.startswith(f"{axis}_vs_")]:
            # A sum that wanders so in a second is as white noise of this variance in each sample.
            wander = min(m.values["wander"] ** 2 + m.values["scrub"] ** 2 / 4.0 for m in against)
            variance += wander / (claims.mean("period", axis) or 1.0)
        yield f"suits an EKF with a variance of {variance:.2g} ({unit})² on {label}"


def describe_compass(compass: Compass) -> str:
    """Tell whether an IMU's heading is worth fusing."""
    text = f"has a compass that wanders by {math.degrees(compass.wander):.0f}° against the gyro"
    if compass.declared:
        text += f" while it declares {math.degrees(compass.declared):.2g}°"
    if compass.offset is not None:
        text += f", and is {abs(math.degrees(compass.offset)):.0f}° off the GNSS track"
    return text + ("; do not fuse its yaw" if compass.wander > _STEADY_COMPASS else "")
