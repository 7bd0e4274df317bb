"""Subscriptions, stamps, fields, frames, decoding, and any content at all."""

import math
import random
from dataclasses import fields, is_dataclass

import numpy as np
import pytest
from input_rig import Rig, distance, fix, imu, odometry, pose, static, twist
from pytest import approx
from rosbags.typesys import Stores, get_typestore

from psa_ros.errors import UserError
from psa_ros.inputs.decoding import decoder
from psa_ros.inputs.frames import Frames
from psa_ros.monitor.measurement import Measurement
from psa_ros.sim import messages as m

POSE = "geometry_msgs/PoseWithCovarianceStamped"
WILD = [math.nan, math.inf, -math.inf, 1e308, -1e308, 1e154, 5e-324, 0.0, -1.0]


def test_reset_topics_are_heard_only_where_there_is_a_pose():
    assert [s.topic for s in Rig("sensor_msgs/Imu").intake.subscriptions] == ["/tf_static", "it"]
    rig = Rig(POSE)
    rig.feed(pose(), topic="initialpose", received=7.0)
    assert (rig.resets, rig.added) == ([7.0], [])
    assert [s.channel for s in rig.intake.subscriptions if not s.optional] == ["it"]


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("nav_msgs/Odometery", {}, "type: .* nav_msgs/msg/Odometry$"),
        ("sensor_msgs/Imu", {"role": "estimator"}, "role: "),
        ("sensor_msgs/Imu", {"axes": ["vx"]}, "axes: vx is not among"),
        ("nav_msgs/Odometry", {"axes": ["x", "vx"]}, "axes: .* a channel each"),
        ("sensor_msgs/Range", {"beacon": [1.0]}, "beacon: "),
        ("sensor_msgs/Imu", {"field": "__class__"}, "field: "),
    ],
)
def test_a_channel_that_cannot_work_is_refused_by_its_key(kind, settings, message):
    with pytest.raises(UserError, match=f"^channels.it.{message}"):
        Rig(kind, **settings)


def test_a_missing_or_zero_stamp_is_the_time_of_arrival():
    bare = Rig("std_msgs/Float32", field="data")
    assert bare.feed(m.message_class("std_msgs/Float32")(2.0), received=9.0).stamp == 9.0
    rig = Rig(POSE)
    assert rig.feed(pose(0.0), received=9.0).stamp == 9.0
    assert ("stamp" in bare.notes, "stamp" in rig.notes) == (False, True)


def test_amcls_latched_pose_is_taken_once_beside_a_volatile_subscription():
    rig = Rig(POSE, {"channels.it.topic": "amcl_pose"}, role="estimator")
    latched, own = (s for s in rig.intake.subscriptions if s.topic == "amcl_pose")
    assert (latched.latched, own.latched, own.channel) == (True, False, "it")
    for subscription, stamp in [(latched, 1), (latched, 2), (own, 1), (own, 2), (latched, 3)]:
        rig.intake.feed(subscription, pose(stamp), 9.0)
    assert [seen.stamp for seen in rig.added] == [1.0, 2.0]


def test_a_field_is_found_by_its_path():
    message = imu(variances=[1.0, 2.0, 3.0])
    for path, value in [("angular_velocity.z", 0.2), ("orientation_covariance[4]", 2.0)]:
        assert repr(Rig("sensor_msgs/Imu", field=path).feed(message).values["value"]) == repr(value)
    for path in ["voltage", "orientation_covariance[9]", "header.frame_id", "orientation[0]"]:
        assert path in Rig("sensor_msgs/Imu", field=path).feed(message).reason


def test_frames_are_joined_through_their_tree():
    frames = Frames()
    frames.add(static("/mast", (1.0, 0.0, 0.0), "/base_link", yaw=math.pi / 2))
    frames.add(static("laser", (1.0, 0.0, 2.0), "mast"))
    frames.add(static("imu", (0.0, 1.0, 0.0)))
    frames.add(static("base_link", parent="laser"))
    frames.add(static("lost", (math.nan, 0.0, 0.0)))
    assert frames.lookup("/imu", "laser") @ [1, 0, 0, 1] == approx([1, 1, 2, 1])
    assert frames.root("laser") == "base_link"
    assert frames.lookup("base_link", "lost") is None


def test_a_range_decodes_with_and_without_its_variance():
    kind, humble = "sensor_msgs/msg/Range", get_typestore(Stores.ROS2_HUMBLE)
    old, new = (bytes(store.serialize_cdr(distance(), kind)) for store in (humble, m.TYPES))
    decode, rig = decoder(kind), Rig("sensor_msgs/Range", beacon=[0, 0, 0])
    variances = [rig.feed(decode(raw)).variances.get("range") for raw in (old, old, new, old)]
    assert variances == [None, None, 0.25, None]
    with pytest.raises(ValueError, match=kind):
        decode(new[:10])
    assert decoder("my_msgs/msg/Thing") is None


def spoil(message, rng):
    for field in fields(message):
        value = getattr(message, field.name)
        if is_dataclass(value):
            spoil(value, rng)
        elif isinstance(value, float) and rng.random() < 0.15:
            setattr(message, field.name, rng.choice(WILD))
        elif isinstance(value, np.ndarray) and rng.random() < 0.3:
            value[rng.choice([0, rng.randrange(len(value)), -1])] = rng.choice(WILD)
    return message


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("kind", "settings", "build"),
    [
        ("nav_msgs/Odometry", {}, lambda t: odometry(t, 1.0, 0.1, child="imu_link")),
        ("nav_msgs/Odometry", {}, lambda t: odometry(t, 1.0, 0.1, child="")),
        ("nav_msgs/Odometry", {}, lambda t: odometry(t, at=t + 0j)),
        ("nav_msgs/Odometry", {"role": "estimator"}, lambda t: odometry(t, 1.0, variances=0.1)),
        ("geometry_msgs/TwistStamped", {}, lambda t: twist(t, 1.0, 0.1)),
        ("sensor_msgs/Imu", {"axes": ["yaw", "yaw_rate", "ax"]}, imu),
        ("sensor_msgs/Imu", {}, lambda t: imu(t, frame="loose")),
        ("sensor_msgs/Imu", {"field": "angular_velocity.z"}, imu),
        ("sensor_msgs/NavSatFix", {}, fix),
        ("sensor_msgs/Range", {"beacon": [0, 0, 0]}, distance),
        (POSE, {}, pose),
    ],
)
def test_no_content_raises_or_passes_as_anything_but_finite_and_all_recover(kind, settings, build):
    rig, rng = Rig(kind, **settings).place("imu_link", (0.1, 0.2, 0.3), yaw=0.3), random.Random(1)
    rig.feed(*(spoil(build(rng.choice([1.0, 1.1, 0.0, 2e9])), rng) for _ in range(500)))
    assert rig.feed(None).garbage
    assert rig.feed(None, topic="/tf_static") is None
    usable = [seen for seen in rig.added if isinstance(seen, Measurement)]
    assert 0 < len(usable) < 500
    for seen in usable:
        assert all(abs(value) < 1e30 for value in seen.values.values())
        assert all(0.0 < variance < 1e30 for variance in seen.variances.values())
    assert isinstance(rig.feed(*(build(3.0 + 0.1 * n) for n in range(5))), Measurement)
