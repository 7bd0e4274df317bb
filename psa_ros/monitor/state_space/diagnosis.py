"""From a rejected fit to its cause and size."""

import math

import numpy as np

from psa_ros.modelfit.fit_result import FitResult
from psa_ros.monitor.assessor import Finding
from psa_ros.monitor.report import Cause, FaultSize
from psa_ros.proficiency.checks import Array

_GROSS_SCATTER = 10.0
_UNITS = {
    **dict.fromkeys(("x", "y", "z", "range"), " m"),
    **dict.fromkeys(("vx", "vy", "vz"), " m/s"),
    "yaw": " rad",
    "yaw_rate": " rad/s",
    "ax": " m/s^2",
}


def diagnose(
    axes: tuple[str, ...],
    innovations: Array,
    result: FitResult,
    spreads: list[float],
    tolerances: list[float],
    *,
    jump: int,
    gross: bool,
    rough: bool,
    compared: bool,
) -> Finding:
    """Name the fault. It is ambiguous unless the channel's own data gives it away.

    Args:
        axes: The columns of ``innovations``, whose newest row is last.
        result: The fit test's newest.
        spreads: The predicted deviation of each axis.
        tolerances: The error on each axis that is severe, or 0.
        jump: The length of a run of outliers that began at a stroke, or 0.
        gross: Whether the newest innovation is severe by itself.
        rough: Whether the signal has become noisier, whatever any prediction says.
        compared: Whether another sensor holds the prediction. If none does, a lasting offset can
            only be a trend that the prediction lags.
    """
    window = innovations[-max(result.window, 8 if rough else 1) :]
    scatter, offset = window.std(axis=0) / spreads, np.abs(window.mean(axis=0)) / spreads
    rejected_scale = len(window) > 4 and jump < 4 and result.part == "scale"
    if (rough or rejected_scale) and scatter.max() > offset.max():
        index = int(scatter.argmax())
        size, margin = float(window[:, index].std()), 1.96 / math.sqrt(2.0 * len(window))
        return Finding(
            Cause.NOISE,
            f"scatters by {_amount(size, axes[index])}, {scatter[index]:.1f} times the usual",
            severe=size > (tolerances[index] or _GROSS_SCATTER * spreads[index]),
            ambiguous=not rough,
            size=FaultSize(axes[index], size, size * math.exp(-margin), size * math.exp(margin)),
        )
    recent = innovations[-min(jump or result.window, 8) :]
    index = int((np.abs(recent.mean(axis=0)) / spreads).argmax())
    # The prediction's own error does not average out.
    size, margin = float(recent[:, index].mean()), 1.96 * spreads[index]
    earlier = abs(window[: (len(window) + 1) // 2, index].mean())
    if jump:
        cause, verb = Cause.JUMP, "jumped by"
    elif not compared or result.part == "correlation" or abs(size) > 1.3 * earlier:
        cause, verb = Cause.DRIFT, "has drifted by"
    else:
        cause, verb = Cause.BIAS, "is off by"
    return Finding(
        cause,
        f"{verb} {_amount(size, axes[index])}",
        severe=gross or 0.0 < tolerances[index] < abs(size) - margin,
        ambiguous=not jump,
        size=FaultSize(axes[index], size, size - margin, size + margin),
    )


def _amount(size: float, axis: str) -> str:
    return f"{size:.3g}" + ("" if axis == "value" else f"{_UNITS.get(axis, '')} in {axis}")
