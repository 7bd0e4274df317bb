"""The parameters under ``filter``."""

from dataclasses import dataclass

from psa_ros.monitor.config.setting import setting


@dataclass(frozen=True)
class LinearConfig:
    """A linear model. Each matrix is a flat list, row after row."""

    dynamics: tuple[float, ...] = setting(
        (), doc="A in dx/dt = A x, or with a `period`, in x' = A x."
    )
    process_noise: tuple[float, ...] = setting(
        (), doc="The covariance that the state gains in a second, or with a `period`, in a step."
    )
    period: float = setting(
        0.0,
        doc="Seconds in a step of a discrete model; 0 for continuous time.",
        low=0.0,
        high=600.0,
    )
    observation: tuple[float, ...] = setting((), doc="H in y = H x, with a row for each output.")
    outputs: tuple[str, ...] = setting(
        ("value",), doc="What each row predicts: an axis of any channel, or `channel.axis`."
    )
    observation_noise: tuple[float, ...] = setting(
        (), doc="The variance of each output; 0 or none learns it.", low=0.0
    )
    mean: tuple[float, ...] = setting(
        (), doc="The state at the first observation; by default, whatever that shows."
    )
    covariance: tuple[float, ...] = setting((), doc="Its covariance; by default, 1e6 I.")


@dataclass(frozen=True)
class FilterConfig:
    """The filter and the model that predict each observation."""

    type: str = setting("ekf", doc="The filter.", choices=("kalman", "ekf", "ukf", "particle"))
    model: str = setting(
        "planar",
        doc="The motion model.",
        choices=("planar", "constant_velocity", "linear", "custom"),
    )
    drive: str = setting(
        "differential",
        doc="How a planar vehicle steers.",
        choices=("differential", "skid", "ackermann", "holonomic"),
    )
    particles: int = setting(1000, doc="Particles of a particle filter.", low=50, high=1_000_000)
    seed: int = setting(0, doc="Seed of all random draws, so that a replay repeats.", low=0)
    acceleration: float = setting(
        3.0,
        doc="For `constant_velocity`: the m/s by which the velocity may change in a second.",
        low=0.01,
        high=1000.0,
    )
    linear: LinearConfig = LinearConfig()
    model_class: str = setting(
        "", doc="For `custom`: a subclass of `Model`, as `package.module:Class`.", read_only=True
    )
