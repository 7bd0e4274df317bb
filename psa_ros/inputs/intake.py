"""The way from topics to the engine, the same live and offline."""

from functools import partial
from typing import Any

from psa_ros.errors import UserError
from psa_ros.inputs.axes import POSE_AXES, AxesConverter
from psa_ros.inputs.beacon import BeaconInput
from psa_ros.inputs.converter import Converter, Shared, Sink, Subscription
from psa_ros.inputs.estimator import EstimatorInput
from psa_ros.inputs.field import FieldInput
from psa_ros.inputs.gnss import GnssInput
from psa_ros.inputs.imu import ImuInput
from psa_ros.inputs.odometry import OdometryInput
from psa_ros.inputs.pose import PoseInput
from psa_ros.inputs.scan import ScanInput
from psa_ros.inputs.twist import TwistInput
from psa_ros.monitor.config.channel import ChannelConfig
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.config.validate import nearest
from psa_ros.monitor.measurement import Stamped, Unusable

__all__ = ["CONVERTERS", "Intake", "Subscription"]

ODOMETRY = "nav_msgs/msg/Odometry"
POSE_WITH_COVARIANCE = "geometry_msgs/msg/PoseWithCovarianceStamped"
LASER_SCAN = "sensor_msgs/msg/LaserScan"
TF = "tf2_msgs/msg/TFMessage"

CONVERTERS: dict[str, type[Converter]] = {
    ODOMETRY: OdometryInput,
    "sensor_msgs/msg/Imu": ImuInput,
    "sensor_msgs/msg/NavSatFix": GnssInput,
    "geometry_msgs/msg/PoseStamped": PoseInput,
    POSE_WITH_COVARIANCE: PoseInput,
    "geometry_msgs/msg/TwistStamped": TwistInput,
    "geometry_msgs/msg/TwistWithCovarianceStamped": TwistInput,
    "sensor_msgs/msg/Range": BeaconInput,
    LASER_SCAN: ScanInput,
}
"""The message types that a channel takes with no ``field``."""

_MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class Intake:
    """Feeds an engine. Whoever has the messages listens to ``subscriptions`` and calls ``feed``.

    A channel that cannot be converted as configured raises a UserError here, and no message does.
    """

    def __init__(self, config: Config, engine: Sink) -> None:
        self._engine = engine
        shared = Shared(config, engine)
        self.frames = shared.frames
        converters = [_converter(name, shared) for name in config.channels]
        # Context comes first, so that messages taken in this order find it in place.
        self.subscriptions = [
            Subscription("/tf_static", TF, self._add_frames, True, True, optional=True)
        ]
        if any(isinstance(c, PoseInput | EstimatorInput | ScanInput) for c in converters):
            self.subscriptions += [
                Subscription(topic, POSE_WITH_COVARIANCE, self._expect_reset, optional=True)
                for topic in config.reset_topics
            ]
        for converter in converters:
            self.subscriptions += converter.subscriptions()
        for converter in converters:
            channel = converter.channel
            self.subscriptions.append(
                Subscription(
                    channel.topic,
                    channel.type,
                    partial(self._observe, converter),
                    reliable=channel.reliability == "reliable",
                    channel=converter.name,
                )
            )

    def feed(self, subscription: Subscription, message: Any, received: float) -> None:
        """Take one message, or None for one that could not be decoded."""
        if subscription.channel is not None:
            subscription.handle(message, received)
            return
        try:
            subscription.handle(message, received)
        except _MALFORMED:
            # Context that cannot be read is as none, and the channel that needs it says so.
            return

    def _observe(self, converter: Converter, message: Any, received: float) -> None:
        observation: Stamped | None
        try:
            observation = converter.convert(message, converter.stamp(message, received))
        except _MALFORMED:
            observation = Unusable(received, f"sends what is no valid {converter.channel.type}")
        if observation is not None:
            self._engine.add(converter.name, observation, received)

    def _add_frames(self, message: Any, received: float) -> None:
        self.frames.add(message)

    def _expect_reset(self, message: Any, received: float) -> None:
        self._engine.expect_reset(received)


def _converter(name: str, shared: Shared) -> Converter:
    channel = shared.config.channels[name]
    kind = _kind(channel, f"channels.{name}")
    offered = kind.offered if issubclass(kind, AxesConverter) else ()
    if extra := [axis for axis in channel.axes if axis not in offered]:
        hint = ""
        if channel.type == ODOMETRY and channel.role == "sensor":
            hint = "; its pose and its twist need a channel each"
        raise UserError(
            f"channels.{name}.axes: {extra[0]} is not among this channel's axes "
            f"({', '.join(offered) or 'none'}){hint}"
        )
    return kind(name, shared)


def _kind(channel: ChannelConfig, key: str) -> type[Converter]:
    if channel.field:
        return FieldInput
    if channel.type not in CONVERTERS:
        raise UserError(
            f"{key}.type: {channel.type} needs a `field` to monitor; "
            f"the nearest type that needs none is {nearest(channel.type, CONVERTERS)}"
        )
    kind = CONVERTERS[channel.type]
    if channel.role == "estimator":
        if kind not in (OdometryInput, PoseInput):
            raise UserError(f"{key}.role: an estimator must give a pose or an Odometry")
        return EstimatorInput
    if kind is OdometryInput and set(channel.axes) & set(POSE_AXES):
        return PoseInput
    return kind
