"""From a prediction to the numbers that are published."""

import math
from collections.abc import Sequence

import numpy as np

from psa_ros.monitor.report import Scores
from psa_ros.proficiency.checks import Array
from psa_ros.proficiency.prediction import Gaussian, Prediction

_LARGEST = 1e100

Rows = list[list[float]]


def make_scores(
    prediction: Prediction,
    noise: Array,
    axes: tuple[str, ...],
    innovation: Sequence[float],
    kl_divergence: float,
    p_value: float,
    alarm_ratio: float,
    detectable_bias: Sequence[float],
    degrees: float | None = None,
) -> Scores:
    """Score one observation. ``noise`` is the sensor's covariance, and ``degrees`` its tails'.

    ``innovation`` and ``detectable_bias`` are plain floats, one for each axis.
    """
    dim = len(axes)
    covariance = prediction.covariance.tolist()
    spread = tuple([math.sqrt(abs(covariance[axis][axis])) for axis in range(dim)])
    if isinstance(prediction, Gaussian):
        information, variance = _invert(covariance)
        proficiency, bound = 1.0 / variance, spread
    else:
        matrix = prediction.information
        information = tuple(matrix.ravel().tolist())
        inverse, proficiency = _invert(matrix.tolist())
        bound = tuple([math.sqrt(abs(entry)) for entry in inverse[:: dim + 1]])
    efficiency = proficiency * _invert(noise.tolist())[1]
    if degrees is not None:
        efficiency *= (1.0 - 2.0 / degrees) * (1.0 + 2.0 / (degrees + dim))
    vectors = tuple(innovation), spread, bound, tuple(detectable_bias), information
    numbers = proficiency, min(efficiency, 1.0), kl_divergence, p_value, alarm_ratio
    if math.isfinite(sum(map(sum, vectors)) + sum(numbers)):
        return Scores(axes, *vectors, *numbers)
    return Scores(axes, *map(_finite, vectors), *_finite(numbers))  # type: ignore[arg-type]


def _finite(values: Sequence[float]) -> tuple[float, ...]:
    return tuple(np.nan_to_num(values, nan=0.0, posinf=_LARGEST, neginf=-_LARGEST).tolist())


def _invert(rows: Rows) -> tuple[tuple[float, ...], float]:
    """Return a covariance's inverse, row-major, and det^(1/d). Floats beat numpy up to 3 axes."""
    dim = len(rows)
    if dim == 1:
        det = rows[0][0]
        if det > 0.0:
            return (1.0 / det,), det
    elif dim == 2:
        (a, b), (_, d) = rows
        det = a * d - b * b
        if det > 0.0:
            return (d / det, -b / det, -b / det, a / det), math.sqrt(det)
    elif dim == 3:
        (a, b, c), (_, d, e), (_, _, f) = rows
        xx, xy, xz = d * f - e * e, c * e - b * f, b * e - c * d
        det = a * xx + b * xy + c * xz
        if det > 0.0:
            xx, xy, xz = xx / det, xy / det, xz / det
            yy, yz, zz = (a * f - c * c) / det, (b * c - a * e) / det, (a * d - b * b) / det
            return (xx, xy, xz, xy, yy, yz, xz, yz, zz), math.pow(det, 1.0 / 3.0)
    normal = Gaussian.trusted(np.zeros(dim), np.array(rows))
    mean_gain = float(np.log(normal.whitener.diagonal()).mean())
    return tuple(normal.information.ravel().tolist()), math.exp(-2.0 * mean_gain)
