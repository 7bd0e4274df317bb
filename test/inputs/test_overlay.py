"""Fields read in place are those that the full decoder gives."""

from dataclasses import fields, is_dataclass
from random import Random

import numpy as np
import pytest
from input_rig import Rig, distance, fix, imu, odometry, pose, static, twist
from rosbags.typesys import Stores, get_typestore

from psa_ros.inputs.decoding import decoder
from psa_ros.inputs.overlay import MAX_LAYOUTS
from psa_ros.sim import messages as m

BUILDERS = [odometry, imu, fix, pose, twist, distance]


def cdr(message, store=m.TYPES, **options):
    return bytes(store.serialize_cdr(message, message.__msgtype__, **options))


def scrambled(message, random):
    for field in fields(message):
        value = getattr(message, field.name)
        if is_dataclass(value):
            scrambled(value, random)
        elif isinstance(value, float):
            setattr(message, field.name, random.uniform(-1.0, 1.0))
        elif isinstance(value, np.ndarray):
            value[:] = [random.random() for _ in value]
    return message


def assert_same(view, message):
    for name, _ in m.TYPES.fielddefs[message.__msgtype__][1]:
        value = getattr(message, name)
        if is_dataclass(value):
            assert_same(getattr(view, name), value)
        else:
            assert np.array_equal(getattr(view, name), value), name


@pytest.mark.parametrize("build", BUILDERS)
def test_every_field_is_read_whatever_the_names_and_the_byte_order(build):
    kind, random, views = build().__msgtype__, Random(0), 0
    quick, full = decoder(kind, read_only=True), decoder(kind)
    for index in range(12 * MAX_LAYOUTS):
        message = scrambled(build(1.0 + index / 7), random)
        message.header.frame_id = random.choice(["", "a", "b", "odom", "é", "lidar", "base_link"])
        if hasattr(message, "child_frame_id"):
            message.child_frame_id = random.choice(["base", "bass", "base_footprint"])
        raw = cdr(message, little_endian=index % 10 != 9)
        assert_same(view := quick(raw), full(raw))
        views += not is_dataclass(view)
    assert views > MAX_LAYOUTS


@pytest.mark.parametrize(
    ("build", "settings"),
    [
        (lambda t: odometry(t, 1.0, 0.1, variances=0.1), {}),
        (lambda t: odometry(t, 1.0, 0.1, t + 1j, variances=0.1), {"role": "estimator"}),
        (lambda t: odometry(t, 1.0, variances=0.1), {"field": "twist.covariance[7]"}),
        (lambda t: imu(t, variances=0.1), {"axes": ["yaw_rate", "ax", "yaw"]}),
        (lambda t: fix(t, 45.0 + 1e-6 * t), {}),
        (lambda t: pose(t, t + 2j, 0.3, 0.1), {}),
        (distance, {"beacon": [0, 0, 0]}),
    ],
)
def test_the_engine_gets_the_same_measurements(build, settings):
    kind = build(1.0).__msgtype__
    quick, full = (Rig(kind.replace("/msg", ""), **settings) for _ in range(2))
    raws = [cdr(build(float(t))) for t in range(1, 6)]
    assert quick.feed(*map(decoder(kind, read_only=True), raws)).values
    full.feed(*map(decoder(kind), raws))
    assert quick.added == full.added


def test_a_message_that_is_cut_short_or_too_long_is_refused():
    decode, raw = decoder("sensor_msgs/msg/Imu", read_only=True), cdr(imu())
    decode(raw)
    for bad in raw[:-1], raw[:10], b"", raw + bytes(8), b"\7\7" + raw[2:]:
        with pytest.raises(ValueError, match="Imu"):
            decode(bad)


def test_an_older_definition_and_a_type_with_sequences_are_still_read():
    decode = decoder("sensor_msgs/msg/Range", read_only=True)
    old, new = cdr(distance(), get_typestore(Stores.ROS2_HUMBLE)), cdr(distance())
    variances = [getattr(decode(raw), "variance", None) for raw in (old, old, new, new, old)]
    assert variances == [None, None, 0.25, 0.25, None]
    decode = decoder("tf2_msgs/msg/TFMessage", read_only=True)
    assert [decode(cdr(static(c))).transforms[0].child_frame_id for c in "aab"] == [*"aab"]
