import cmath
import math
from itertools import pairwise

import numpy as np
import pytest
from pymap3d import geodetic2enu
from scipy.spatial.transform import Rotation

from psa_ros.errors import UserError
from psa_ros.sim import messages as msg
from psa_ros.sim.faults import KINDS, Fault, inject
from psa_ros.sim.sensors import Beacon, Estimator, Gnss, Imu, PoseSensor, Wheels
from psa_ros.sim.simulator import Simulator

SENSORS = [
    Wheels(jitter=0.0),
    Imu(roll=math.pi / 2, jitter=0.0),
    Gnss(),
    PoseSensor(),
    Estimator(),
    Beacon(name="mast", topic="/range", position=(5.0, -3.0, 2.0)),
]


@pytest.fixture(scope="module")
def drive():
    simulator = Simulator(SENSORS, start=0.0)
    return simulator.step(3, (1.0, 0.0)) + simulator.step(7, (1.0, 0.4))


def on(events, topic):
    return [message for _, name, message in events if name == topic]


def both(drive, *arguments, **options):
    fault = Fault(*arguments, **options)
    return on(drive, fault.topic), on(inject(drive, [fault]), fault.topic)


def wire(events):
    return [(t, n, bytes(msg.TYPES.serialize_cdr(m, m.__msgtype__))) for t, n, m in events]


def rotation(q):
    return Rotation.from_quat([q.x, q.y, q.z, q.w])


def position(message):
    return complex(message.pose.pose.position.x, message.pose.pose.position.y)


def offsets(fixes, moved):
    pairs = zip(fixes, moved, strict=True)
    places = np.array([(b.latitude, b.longitude, a.latitude, a.longitude) for a, b in pairs]).T
    east, north, _ = geodetic2enu(*places[:2], 0.0, *places[2:], 0.0)
    return east + 1j * north


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("topic", [sensor.topic for sensor in SENSORS])
def test_a_fault_changes_its_topic_from_its_start_and_never_the_input(drive, kind, topic):
    short = [event for event in drive if event[0] < 2.5]
    before = wire(short)
    after = wire(inject(short, [Fault(kind, topic, 1.0, 1.2, size=1.3)]))
    assert wire(short) == before != after
    assert all(a[0] <= b[0] for a, b in pairwise(after))
    untouched = [[e for e in events if e[1] != topic or e[0] < 1.0] for events in (before, after)]
    assert untouched[0] == untouched[1]


def test_a_gnss_jump_has_its_size_direction_and_end(drive):
    moved = offsets(*both(drive, "jump", "/gps/fix", 2.0, 4.0, size=5.0, direction=1.0))
    assert moved[abs(moved) > 1e-6] == pytest.approx([cmath.rect(5.0, 1.0)] * 20, abs=1e-4)


def test_a_gnss_drift_grows_at_its_rate(drive):
    moved = offsets(*both(drive, "drift", "/gps/fix", 2.0, size=0.5))
    assert moved[-1] - moved[-21] == pytest.approx(2.0, abs=0.1)


def test_noise_is_seeded_and_of_its_size(drive):
    runs = [offsets(*both(drive, "noise", "/gps/fix", 0.0, size=2.0, seed=s)) for s in (0, 0, 1)]
    assert list(runs[0]) == list(runs[1]) != list(runs[2])
    assert (runs[0].real.std(), runs[0].imag.std()) == pytest.approx((2.0, 2.0), rel=0.3)


@pytest.mark.parametrize(
    ("kind", "size", "axis"),
    [
        ("gain", 1.3, ""),
        ("gain", 1.3, "vx"),
        ("bias", 0.2, ""),
        ("bias", 0.2, "vy"),
        ("bias", 0.1, "yaw_rate"),
        ("noise", 0.3, ""),
        ("drift", 0.05, "vx"),
        ("drift", 0.3, ""),
    ],
)
def test_odometry_pose_stays_the_integral_of_its_twist(drive, kind, size, axis):
    healthy, faulty = both(drive, kind, "/odom", 2.0, 8.0 if kind == "drift" else 5.0, size, axis)
    here = 0j
    yaw = rotation(faulty[0].pose.pose.orientation).as_rotvec()[2]
    for twist in (message.twist.twist for message in faulty[1:]):
        velocity = complex(twist.linear.x, twist.linear.y)
        here += 0.05 * velocity * cmath.rect(1.0, yaw + 0.025 * twist.angular.z)
        yaw += 0.05 * twist.angular.z
    assert position(faulty[-1]) - position(faulty[0]) == pytest.approx(here, abs=0.03)
    assert abs(position(faulty[-1]) - position(healthy[-1])) > 0.05


def test_a_wheel_gain_scales_speed_and_yaw_rate(drive):
    healthy, faulty = (m[-1].twist.twist for m in both(drive, "gain", "/odom", 2.0, size=1.3))
    assert faulty.linear.x == pytest.approx(1.3 * healthy.linear.x)
    assert faulty.angular.z == pytest.approx(1.3 * healthy.angular.z)


@pytest.mark.parametrize("gravity", [True, False])
def test_a_gyro_bias_is_about_the_vertical_and_turns_the_orientation(gravity):
    events = Simulator([SENSORS[1]], start=0.0).step(8, (1.0, 0.4))
    if not gravity:
        for imu in on(events, "/imu/data"):
            imu.linear_acceleration = msg.Vector3(0.0, 0.0, 0.0)
    healthy, faulty = both(events, "bias", "/imu/data", 2.0, 4.0, size=0.06)
    a, b = healthy[200].angular_velocity, faulty[200].angular_velocity
    assert (b.x - a.x, b.y - a.y, b.z - a.z) == pytest.approx((0.0, 0.06, 0.0))
    turn = rotation(faulty[-1].orientation) * rotation(healthy[-1].orientation).inv()
    assert turn.as_rotvec() == pytest.approx([0.0, 0.0, 0.24], abs=0.002)


def test_a_frozen_sensor_repeats_its_values_under_fresh_stamps(drive):
    healthy, faulty = both(drive, "freeze", "/gps/fix", 4.0)
    assert len({fix.latitude for fix in faulty[-25:]}) == 1
    assert [msg.seconds(fix) for fix in faulty] == [msg.seconds(fix) for fix in healthy]


def test_a_dropout_removes_exactly_its_span(drive):
    kept = [t for t, n, _ in inject(drive, [Fault("dropout", "odom", 2.0, 3.0)]) if n == "/odom"]
    assert kept == [t for t, n, _ in drive if n == "/odom" and not 2.0 <= t < 5.0]


@pytest.mark.parametrize("restamp", [False, True])
def test_a_delay_holds_messages_back_and_loses_none(drive, restamp):
    fault = Fault("delay", "/pose", 2.0, size=0.7, restamp=restamp)
    before, after = ([e for e in s if e[1] == "/pose"] for s in (drive, inject(drive, [fault])))
    assert len(after) == len(before)
    assert after[-1][0] - before[-1][0] == pytest.approx(0.7)
    assert msg.seconds(after[-1][2]) - msg.seconds(before[-1][2]) == pytest.approx(0.7 * restamp)


def test_any_numeric_field_takes_a_fault_by_its_path():
    effort = np.array([1.0, 2.0, 3.0])
    effort.flags.writeable = False
    joints = msg.message_class("sensor_msgs/JointState")(msg.header(1, ""), [], [], [], effort)
    fault = Fault("gain", "/joints", 0.0, size=2.0, axis="effort[1]")
    [(_, _, faulty)] = inject([(0.0, "/joints", joints)], [fault])
    assert list(faulty.effort) == [1.0, 4.0, 3.0]


@pytest.mark.parametrize("axis", ["vx", "header.frame_id", "status"])
def test_a_wrong_axis_is_refused_with_the_choices(drive, axis):
    with pytest.raises(UserError, match=f"/gps/fix has no axis {axis}.*position"):
        both(drive, "bias", "/gps/fix", 1.0, size=1.0, axis=axis)


def test_the_simulator_applies_the_same_faults():
    faults = [Fault("jump", "/gps/fix", 1.0, size=3.0), Fault("delay", "/odom", 1.0, 1.0, 0.2)]
    assert wire(Simulator(faults=faults).run(3)) == wire(inject(Simulator().run(3), faults))
