"""An Intake with a recorder in the engine's place, and messages that a test can edit."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from psa_ros.inputs.intake import Intake
from psa_ros.monitor.config.validate import build_config
from psa_ros.sim import messages as m

G = 9.81


class Rig:
    """One channel, named ``it``, on the topic of that name."""

    def __init__(self, kind, others=None, **settings):
        settings |= {"topic": "it", "type": kind.replace("/", "/msg/")}
        flat = {f"channels.it.{key}": value for key, value in settings.items()}
        self.notes, self.resets, self.added = {}, [], []
        self.intake = Intake(build_config(flat | (others or {})), self)

    def add(self, channel, observation, received):
        self.added.append(observation)

    def note(self, channel, key, text):
        assert bool(text) != (key in self.notes), "a note is given once, and withdrawn once"
        self.notes[key] = text
        if not text:
            del self.notes[key]

    def expect_reset(self, received):
        self.resets.append(received)

    def feed(self, *messages, topic="it", received=100.0):
        """Return what the last message gave, if anything."""
        (subscription,) = (s for s in self.intake.subscriptions if s.topic == topic)
        for message in messages:
            before = len(self.added)
            self.intake.feed(subscription, message, received)
        return self.added[-1] if len(self.added) > before else None

    def place(self, *args, **kwargs):
        self.feed(static(*args, **kwargs), topic="/tf_static")
        return self


def quaternion(roll=0.0, pitch=0.0, yaw=0.0):
    return m.Quaternion(*Rotation.from_euler("xyz", [roll, pitch, yaw]).as_quat().tolist())


def static(child, at=(0.0, 0.0, 0.0), parent="base_link", **angles):
    return m.TFMessage([m.transform(0.0, parent, child, at, quaternion(**angles))])


def diagonal(variances, size=6):
    return np.diag(np.full(size, variances, float)).ravel()


def pose(t=1.0, at=0j, yaw=0.0, variances=0.0):
    body = m.PoseWithCovariance(m.pose(at, yaw), diagonal(variances))
    return m.PoseWithCovarianceStamped(m.header(t, "map"), body)


def odometry(t=1.0, speed=0.0, rate=0.0, at=0j, yaw=0.0, variances=0.0, child="base_link"):
    twist = m.TwistWithCovariance(m.twist(speed, rate), diagonal(variances))
    return m.Odometry(m.header(t, "odom"), child, pose(t, at, yaw, variances).pose, twist)


def twist(t=1.0, speed=0.0, rate=0.0, frame="base_link"):
    return m.message_class("geometry_msgs/TwistStamped")(m.header(t, frame), m.twist(speed, rate))


def circle(steps, speed=2.0, rate=0.5):
    """Times, places and headings along an arc that crosses a heading of pi."""
    for step in range(steps):
        yaw = 2.9 + rate * 0.1 * step
        yield 1.0 + 0.1 * step, speed / rate * complex(math.sin(yaw), -math.cos(yaw)), yaw


def imu(t=1.0, rates=(0.0, 0.0, 0.2), force=(0.5, 0.0, G), frame="imu_link", variances=0.0):
    c = [diagonal(variances, 3) for _ in range(3)]
    vectors = m.Vector3(*rates), c[1], m.Vector3(*force), c[2]
    return m.Imu(m.header(t, frame), quaternion(), c[0], *vectors)


def fix(t=1.0, latitude=45.0, longitude=7.0, altitude=300.0, status=0, variance=4.0, frame="gps"):
    place = latitude, longitude, altitude
    return m.NavSatFix(
        m.header(t, frame), m.NavSatStatus(status, 1), *place, diagonal(variance, 3), 2
    )


def distance(t=1.0, value=10.0, frame="anchor"):
    return m.Range(m.header(t, frame), 0, 0.0, 0.1, 50.0, value, 0.25)
