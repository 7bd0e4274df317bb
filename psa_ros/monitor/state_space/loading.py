"""From parameters to a linear model or a user's own."""

import math
from pkgutil import resolve_name

import numpy as np

from psa_ros.errors import UserError
from psa_ros.filters.models import Linear, Model
from psa_ros.monitor.config.channel import AXES
from psa_ros.monitor.config.schema import Config
from psa_ros.proficiency.checks import Array, above, covariance_matrix, finite

MAX_STATES = 24


def load_model(config: Config) -> Model:
    """Return the model of ``filter.model: linear`` or ``custom``, or raise UserError."""
    if config.filter.model == "custom":
        return _custom(config)
    try:
        return _linear(config)
    except ValueError as error:
        raise UserError(f"filter.linear.{error}") from error


def _linear(config: Config) -> Linear:
    linear = config.filter.linear
    size, rows = math.isqrt(len(linear.dynamics)), len(linear.outputs)
    if not 0 < size <= MAX_STATES or size * size != len(linear.dynamics):
        raise ValueError(f"dynamics must be a square matrix of 1 to {MAX_STATES} rows")
    for output in linear.outputs:
        channel, _, axis = output.rpartition(".")
        if axis not in (*AXES, "range", "value") or channel not in ("", *config.channels):
            raise ValueError(f"outputs has {output!r}, which is no `axis` or `channel.axis`")
    if not rows or len(set(linear.outputs)) != rows:
        raise ValueError("outputs must name each row once")

    def flat(name: str, *shape: int) -> Array:
        values = getattr(linear, name)
        if len(values) != math.prod(shape):
            raise ValueError(f"{name} must have {math.prod(shape)} numbers, not {len(values)}")
        return np.array(values, dtype=float).reshape(shape)

    def square(name: str) -> Array:
        return covariance_matrix(name, flat(name, size, size), size, singular=True)

    return Linear(
        flat("dynamics", size, size),
        square("process_noise"),
        flat("observation", rows, size),
        linear.outputs,
        mean=flat("mean", size) if linear.mean else None,
        covariance=square("covariance") if linear.covariance else None,
        variances=flat("observation_noise", rows).tolist() if linear.observation_noise else (),
        period=linear.period,
    )


def _custom(config: Config) -> Model:
    """Build the class and try each method once, so that a mistake shows before the robot moves."""
    name = config.filter.model_class
    try:
        kind = resolve_name(name)
        if not (isinstance(kind, type) and issubclass(kind, Model)):
            raise TypeError("it is no subclass of psa_ros.filters.models.Model")
        model = kind()
        model.mean = finite("mean", model.mean, None)
        size = len(model.mean)
        model.covariance = covariance_matrix("covariance", model.covariance, size, singular=True)
        states = np.tile(model.mean, (size + 1, 1))
        step = model.transition(model.period or 0.1)
        finite("the transition's result", step.apply(states), size + 1, size)
        covariance_matrix("the transition's noise", step.noise, size, singular=True)
        for channel in config.channels:
            observed = model.observes(channel)
            for variance in filter(None, observed.values()):
                above(f"the noise of {channel}", variance)
            if observed:
                sensor = model.sensor(channel, tuple(observed), np.eye(len(observed)))
                finite(f"the result for {channel}", sensor.apply(states), size + 1, len(observed))
    except Exception as error:
        reason = " ".join(f"{type(error).__name__}: {error}".split())
        raise UserError(f"filter.model_class: {name!r} does not work: {reason}") from error
    return model
