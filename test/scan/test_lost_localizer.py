"""The verdict on a map localizer."""

import math
from dataclasses import replace

import numpy as np
import pytest

from psa_ros.inputs.decoding import decoder
from psa_ros.monitor.config.channel import ChannelConfig
from psa_ros.monitor.report import Cause, State
from psa_ros.monitor.scan import localizer_of
from psa_ros.monitor.scan.planar import between, compose
from psa_ros.offline.bags import open_bag
from psa_ros.offline.channels import examine_bag
from psa_ros.offline.replay import replay
from psa_ros.sim.laser import building, crowd, map_message, move_furniture
from psa_ros.sim.localizer import cloud_bytes
from psa_ros.sim.messages import PoseWithCovarianceStamped


def shifted(poses, x, y=0.0, yaw=0.0):
    return [(pose[0] + x, pose[1] + y, pose[2] + yaw) for pose in poses]


def without(events, *topics):
    return [event for event in events if event[1] not in topics]


def test_an_error_within_half_the_tolerance_is_ok_and_measured(office):
    tour = office.tour[:60]
    reports = office.watch(office.events(tour, shifted(tour, 0.3, -0.3, 0.24)))
    assert office.states(reports) == {"OK"}
    laser = office.channel(reports[-1])
    assert laser.scores.innovation == pytest.approx((-0.3, 0.3, -0.24), abs=0.1)
    assert 0.0 < laser.scores.efficiency < 1.0 and laser.scores.kl_divergence < 0.05
    assert laser.unchecked == () and (laser.beams.fit == 1).mean() > 0.9
    assert reports[-1].moving and reports[-1].pose.frame == "map"


@pytest.mark.parametrize("error", [(1.1, 0, 0), (0, -1.1, 0), (0, 0, 0.55), (0, 0, math.pi)])
def test_a_wrong_initial_pose_fails_within_two_seconds(office, error):
    tour = office.tour[30:50]
    reports = office.watch(office.events(tour, shifted(tour, *error)))
    assert office.states(reports, 2.0) == {"FAILED"}
    assert (reports[-1].cause, reports[-1].suspects) == (Cause.LOST, ("amcl",))
    assert office.channel(reports[-1]).scores.alarm_ratio == 1.0


def test_a_drifting_localizer_fails_with_the_size_of_its_error(office):
    tour = office.tour[:60]
    believed = [(x + 0.03 * index, y, yaw) for index, (x, y, yaw) in enumerate(tour)]
    reports = office.watch(office.events(tour, believed))
    assert "FAILED" not in office.states(reports, end=3.3)
    assert office.states(reports, 8.0) == {"FAILED"}
    fault = office.channel(reports[-1], "amcl").fault
    assert fault.axis == "x" and fault.low < 1.7 < fault.high < fault.low + 0.5


def test_a_parked_robot_that_is_carried_off_fails_until_it_is_found(office):
    home, away = office.tour[40], office.tour[400]
    events = office.events([home] * 15 + [away] * 45, [home] * 35 + [away] * 25, [home] * 60)
    reports = office.watch(events)
    assert office.states(reports, end=3.0) == {"OK"}
    assert office.states(reports, 4.0, 7.0) == {"FAILED"}
    assert office.states(reports, 10.0) == {"OK"}
    assert not any(report.moving for report in reports)


def test_a_wrong_new_initial_pose_is_not_excused(office):
    home = [office.tour[40]] * 15
    events = office.events(home * 2, home + shifted(home, 2.0), home * 2)
    time, _, pose = [event for event in events if event[1] == "/amcl_pose"][-1]
    events.append((time, "/initialpose", PoseWithCovarianceStamped(pose.header, pose.pose)))
    reports = office.watch(sorted(events, key=lambda event: event[0]))
    assert office.states(reports, end=3.0) == {"OK"}
    assert office.states(reports, 4.0) == {"FAILED"}


def test_field_case_a_crowd_and_moved_furniture_are_no_faults(office):
    """ros-navigation/navigation2#4774"""
    rng, tour = np.random.default_rng(1), office.tour[:150]
    older = move_furniture(office.grid, 0.1, rng)
    assert (older.cells != office.grid.cells).any()
    events = office.events(
        tour,
        shifted(tour, 0.2, 0.2, 0.1),
        grid=older,
        sweep=lambda index, ranges: crowd(ranges, office.laser.bearings, 0.4 * (index > 20), rng),
    )
    reports = office.watch(events)
    assert office.states(reports) == {"OK"}
    assert (office.channel(reports[-1]).beams.fit == 0).mean() > 0.1


def test_field_case_tf_alone_serves(office):
    """SteveMacenski/slam_toolbox#170, introlab/rtabmap_ros#489"""
    tour = office.tour[:40]
    events = office.events(tour, tour[:20] + shifted(tour[20:], 2.0))
    reports = office.watch(without(events, "/amcl_pose"))
    assert office.states(reports, end=4.0) == {"OK"}
    assert office.states(reports, 5.0) == {"FAILED"}
    assert (reports[-1].cause, reports[-1].suspects) == (Cause.LOST, ("laser",))


def test_field_case_unmapped_space_is_no_evidence(corridor):
    """SteveMacenski/slam_toolbox#170, introlab/rtabmap_ros#489"""
    cells = corridor.grid.cells.copy()
    cells[:, 600:] = -1
    path = [(-5.0 + 0.3 * index, 0.0, 0.0) for index in range(70)]
    reports = corridor.watch(corridor.events(path, grid=replace(corridor.grid, cells=cells)))
    assert corridor.states(reports) == {"OK", "UNKNOWN"}
    assert reports[-1].state is State.UNKNOWN
    assert corridor.channel(reports[-1]).scores is None


def test_a_door_that_the_map_has_closed_is_no_fault(office):
    cells, path = office.grid.cells.copy(), office.tour[:80]
    door = round((path[0][0] - office.grid.origin[0]) / 0.05)
    rows = (cells[:, door - 12] == 100) & (cells[:, door + 12] == 100) & (cells[:, door] == 0)
    assert rows.any()
    cells[rows, door - 12 : door + 12] = 100
    reports = office.watch(office.events(path, grid=replace(office.grid, cells=cells)))
    assert office.states(reports) == {"OK"}


@pytest.mark.parametrize("follows_wheels", [True, False])
def test_field_case_wheels_spin_against_a_wall(corridor, follows_wheels):
    """UbiquityRobotics/magni_robot#202"""
    wheels = [(27.6 + 0.08 * index, 0.0, 0.0) for index in range(55)]
    truth = [(min(x, 29.6), y, yaw) for x, y, yaw in wheels]
    reports = corridor.watch(corridor.events(truth, wheels if follows_wheels else truth, wheels))
    assert corridor.states(reports, end=5.0) == {"OK"}
    assert corridor.states(reports, 9.0) == {"FAILED" if follows_wheels else "DEGRADED"}
    assert "wheels slip" in corridor.channel(reports[-1]).detail


def test_a_corridor_leaves_its_length_unchecked(corridor):
    path = [(0.1 * index, 0.0, 0.0) for index in range(30)]
    reports = corridor.watch(corridor.events(path, shifted(path, 2.0)))
    laser = corridor.channel(reports[-1])
    assert corridor.states(reports) == {"OK"} and laser.unchecked == ("x",)
    assert laser.scores.detectable_bias[0] > 10.0 > 1.0 > laser.scores.detectable_bias[1]


@pytest.mark.parametrize(("error", "state"), [(0.2, "OK"), (2.0, "FAILED")])
@pytest.mark.parametrize("source", ["cloud", "wheels", "map to base"])
def test_any_form_of_belief_is_judged(office, source, error, state):
    tour = office.tour[:30]
    believed, rng = shifted(tour, error), np.random.default_rng(0)
    events = office.events(tour, believed, [between((5.0, 3.0, 1.0), pose) for pose in tour])
    if source == "wheels":
        events = without(events, "/tf")
        config = office.config(events)
        wheels = ChannelConfig("/odom", "nav_msgs/msg/Odometry")
        config = replace(config, channels={**config.channels, "wheels": wheels})
    else:
        if source == "map to base":
            events = office.events(tour, odometry=believed)
        events = without(events, "/amcl_pose")
        events = [e for e in events if e[1] != "/tf" or e[2].transforms[0].child_frame_id != "odom"]
        config = office.config(events, cloud_topic="/cloud", map_frame="map")
        for index, pose in enumerate(believed if source == "cloud" else ()):
            poses = np.vstack([rng.normal(pose, 0.1, (70, 3)), rng.normal((9, 9, 0), 0.1, (30, 3))])
            cloud = decoder("nav2_msgs/msg/ParticleCloud")(cloud_bytes(100 + 0.2 * index, poses))
            events.append((100 + 0.2 * index, "/cloud", cloud))
        for _, topic, message in events if source == "map to base" else ():
            if topic == "/tf":
                message.transforms[0].header.frame_id = "map"
    reports = office.watch(sorted(events, key=lambda event: event[0]), config)
    assert office.states(reports, 2.0) == {state}


def test_odometry_that_is_always_late_still_places_the_scans(office):
    tour = office.tour[:40]
    events = without(office.events(tour, shifted(tour, 2.0)), "/amcl_pose")
    late = [(time + 0.7 * (topic == "/tf"), topic, message) for time, topic, message in events]
    assert office.watch(sorted(late, key=lambda event: event[0]))[-1].cause is Cause.LOST


def test_a_replaced_map_is_the_one_that_counts(office):
    events = office.events(office.tour[:70])
    events.append((103.0, "/map", map_message(103.0, building(8).grid)))
    events.append((107.0, "/map", map_message(107.0, office.grid)))
    reports = office.watch(sorted(events, key=lambda event: event[0]))
    assert office.states(reports, end=3.0) == office.states(reports, 11.0) == {"OK"}
    assert office.states(reports, 5.0, 7.0) == {"FAILED"}


def test_a_rotated_map_origin_changes_nothing(office):
    turn, tour = (3.0, -2.0, 0.7), office.tour[:20]
    grid = replace(office.grid, origin=compose(turn, office.grid.origin))
    reports = office.watch(office.events(tour, [compose(turn, p) for p in tour], grid=grid))
    assert office.states(reports) == {"OK"} and reports[-1].pose_error < 0.1


def test_a_localizer_belongs_to_one_laser(office):
    config = office.config(office.events(office.tour[:2]))
    config = replace(config, channels={**config.channels, "rear": config.channels["laser"]})
    assert [localizer_of(config, name) for name in ("laser", "rear")] == ["amcl", None]


@pytest.mark.parametrize(("name", "lost"), [("healthy", math.inf), ("kidnapped", 43.98)])
def test_the_real_amcl(data, name, lost):
    with open_bag(data / "estimators" / f"amcl_tb4_{name}") as bag:
        reports = replay(examine_bag(bag).config, bag.messages(bag.topics, end=50.0))
        states = [(report.stamp - bag.start, report.state) for report in reports]
    assert {state for time, state in states if 4.0 < time < lost} == {State.OK}
    assert all(state is State.FAILED for time, state in states if time > lost + 2.0)
    assert states[-1][0] > 45.0


def test_a_silent_laser_leaves_the_pose_to_the_wheels_for_a_while(office):
    events = list(office.events(office.tour[:220], office.tour[:220]))
    quiet = events[0][0] + 3.0
    config = office.config(events)
    wheels = ChannelConfig("/odom", "nav_msgs/msg/Odometry")
    config = replace(config, channels={**config.channels, "wheels": wheels})
    reports = office.watch([e for e in events if e[1] != "/scan" or e[0] < quiet], config)
    assert office.states(reports, 4.5, 6.0) == {"DEGRADED"}
    assert (reports[-1].state, reports[-1].cause) == (State.FAILED, Cause.SILENT)
