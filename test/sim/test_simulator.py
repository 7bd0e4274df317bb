import math
from dataclasses import replace
from itertools import pairwise
from random import Random

import numpy as np
import pytest
from pymap3d import geodetic2enu
from scipy.spatial.transform import Rotation
from scipy.stats import kurtosis

from psa_ros.sim.geography import displace
from psa_ros.sim.messages import TYPES, seconds
from psa_ros.sim.noise import unit_noise
from psa_ros.sim.robot import CAR, FIELD, INDOOR
from psa_ros.sim.sensors import Beacon, Estimator, Gnss, GroundTruth, Imu, PoseSensor, Rtk, Wheels
from psa_ros.sim.simulator import Simulator

BEACON = Beacon(name="mast", topic="/range", position=(5.0, -3.0, 2.0))
EVERYTHING = [Wheels(), Imu(), Gnss(), PoseSensor(), Estimator(), BEACON, GroundTruth()]


def wire(events, only=None):
    return [
        (time, topic, bytes(TYPES.serialize_cdr(message, message.__msgtype__)))
        for time, topic, message in events
        if only in (None, topic)
    ]


def beside_truth(sensor, duration=120, **options):
    """Pairs of a sensor's message and the truth at its stamp."""
    sensor = replace(sensor, jitter=0.0)
    events = list(Simulator([sensor, GroundTruth(rate=50)], start=0.0, **options).run(duration))
    truths = [m for _, topic, m in events if topic == "/ground_truth"]
    times = [seconds(m) for m in truths]
    messages = [m for _, topic, m in events if topic == sensor.topic][1:-2]

    def truth(get):
        return np.interp([seconds(m) for m in messages], times, [get(m) for m in truths])

    return messages, truth


def test_a_seed_repeats_and_another_differs():
    first, again, other = (wire(Simulator(EVERYTHING, seed=seed).run(3)) for seed in (1, 1, 2))
    assert first == again != other


def test_a_sensor_is_unchanged_by_the_others():
    alone, together = (Simulator(sensors).run(5) for sensors in ([Imu()], EVERYTHING))
    assert wire(alone, "/imu/data") == wire(together, "/imu/data")


def test_small_steps_give_the_same_messages_as_a_run():
    simulator = Simulator()
    stepped = [event for _ in range(256) for event in simulator.step(1 / 64)]
    assert wire(stepped) == wire(Simulator().run(4))


def test_messages_arrive_in_order_at_their_rates():
    events = list(Simulator(EVERYTHING).run(20))
    assert all(a[0] <= b[0] for a, b in pairwise(events))
    for sensor in EVERYTHING:
        mine = [message for _, topic, message in events if topic == sensor.topic]
        assert len(mine) == pytest.approx(20 * sensor.rate, abs=2)
        assert mine[0].__msgtype__ == sensor.type


def test_it_follows_commands_round_a_circle_and_stops_dead():
    simulator = Simulator([], pose=(0.0, 0.0, 0.0))
    simulator.step(5, (1.0, 0.5))
    before = simulator.truth
    simulator.step(math.tau, (1.0, 0.5))
    assert math.dist(before[1:3], simulator.truth[1:3]) == pytest.approx(4.0, abs=1e-3)
    simulator.step(3, (0.0, 0.0))
    assert simulator.truth.speed == simulator.truth.yaw_rate == 0.0


@pytest.mark.parametrize("vehicle", [INDOOR, FIELD, CAR])
def test_a_route_has_stops_straights_and_turns_within_the_limits(vehicle):
    simulator, states = Simulator([], vehicle), []
    for _ in range(1800):
        simulator.step(0.5)
        states.append(simulator.truth[4:6])
    speed, turn = np.abs(states).T
    assert 0.95 * vehicle.speed < speed.max() <= vehicle.speed
    assert (speed * turn).max() < 1.3 * vehicle.lateral_acceleration
    for share in ((speed == 0) & (turn == 0), (speed > 0) & (turn == 0), turn > 0.05):
        assert share.mean() > 0.05


def test_wheels_are_exact_when_parked_skid_in_turns_and_are_quantised():
    messages, truth = beside_truth(Wheels(yaw_gain=1.7, quantum=0.01), parked=10)
    measured = np.array([m.twist.twist.angular.z for m in messages])
    actual = truth(lambda m: m.twist.twist.angular.z)
    assert not measured[:150].any()
    assert measured @ actual / (actual @ actual) == pytest.approx(1.7, abs=0.03)
    assert np.allclose(measured * 100, np.round(measured * 100))
    error = measured - 1.7 * actual
    assert error[abs(actual) > 0.3].std() > 1.5 * error[abs(actual) < 0.01].std()
    assert not messages[0].twist.covariance.any()


def test_an_imu_on_its_side_agrees_with_its_transform():
    imu = Imu(roll=math.pi / 2, bias=0.01)
    messages, truth = beside_truth(imu, 60)
    q = imu.mounting(0.0)[0].transform.rotation
    mount = Rotation.from_quat([q.x, q.y, q.z, q.w])
    spin = mount.apply([[v.x, v.y, v.z] for v in (m.angular_velocity for m in messages)])
    force = mount.apply([[v.x, v.y, v.z] for v in (m.linear_acceleration for m in messages)])
    error = spin[:, 2] - truth(lambda m: m.twist.twist.angular.z)
    assert error.mean() == pytest.approx(0.01, abs=0.002) and error.std() < 0.02
    assert force[:, 2].mean() == pytest.approx(9.81, abs=0.05)
    q = messages[-1].orientation
    base = Rotation.from_quat([q.x, q.y, q.z, q.w]) * mount.inv()
    assert base.apply([0, 0, 1]) == pytest.approx([0, 0, 1])


@pytest.mark.parametrize(("receiver", "low", "high"), [(Gnss(), 0.2, 2.0), (Rtk(), 0.005, 0.04)])
def test_gnss_error_is_of_the_size_described(receiver, low, high):
    messages, truth = beside_truth(receiver)
    fixes = np.array([(m.latitude, m.longitude) for m in messages]).T
    east = geodetic2enu(*fixes, 0.0, *receiver.origin, 0.0)[0]
    error = east - truth(lambda m: m.pose.pose.position.x)
    assert low < np.sqrt(np.mean(error**2)) < high
    assert np.diff(error).std() < 2.2 * receiver.noise


def test_a_lagging_sensor_tells_the_past():
    messages, truth = beside_truth(PoseSensor(lag=0.3, noise=0.0, wander=0.0, rate=10), 30)
    measured = np.array([m.pose.pose.position.x for m in messages])
    actual = truth(lambda m: m.pose.pose.position.x)
    assert measured[3:-4] == pytest.approx(actual[:-7], abs=1e-3)


def test_a_beacon_gives_the_slant_range():
    messages, truth = beside_truth(replace(BEACON, noise=0.0, gain=1.07), 20)
    x, y = (truth(lambda m, a=axis: getattr(m.pose.pose.position, a)) for axis in "xy")
    slant = np.sqrt((x - 5) ** 2 + (y + 3) ** 2 + 4)
    assert [m.range for m in messages] == pytest.approx(1.07 * slant, abs=1e-3)


def test_noise_has_unit_variance_heavy_tails_and_memory():
    draw = unit_noise(Random(0), tails=5.0, correlation=0.5)
    samples = np.array([draw() for _ in range(40_000)])
    assert samples.std() == pytest.approx(1.0, abs=0.03)
    assert np.corrcoef(samples[1:], samples[:-1])[0, 1] == pytest.approx(0.5, abs=0.02)
    assert kurtosis(samples) > 1.5


@pytest.mark.parametrize("place", [(48.0, 11.0), (-34.0, 179.999), (0.0, 0.0), (78.0, -15.0)])
def test_metres_become_degrees_as_in_a_geodesy_library(place):
    east, north, _ = geodetic2enu(*displace(*place, 800 - 600j), 0.0, *place, 0.0)
    assert (east, north) == pytest.approx((800, -600), abs=1e-3)
