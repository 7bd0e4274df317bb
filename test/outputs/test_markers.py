"""What the markers show, after a trip through CDR, and that rviz would accept them."""

import cmath
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_typestore

from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.report import Beams, Cause, ChannelReport, Pose, Report, Scores, State
from psa_ros.offline.export import message_class, message_types
from psa_ros.outputs.markers import MARKER_ARRAY, Painter
from psa_ros.outputs.scene import COLOURS

HUMBLE = get_typestore(Stores.ROS2_HUMBLE)
Marker = HUMBLE.types["visualization_msgs/msg/Marker"]


def scores(innovation, covariance, axes=("x", "y")):
    spread = tuple(np.sqrt(np.diag(covariance)).tolist())
    information = tuple(np.linalg.inv(covariance).ravel().tolist())
    return Scores(axes, innovation, spread, spread, spread, information, 1.0, 1.0, 0.0, 1.0, 0.0)


def channel(name="gps", state=State.OK, **fields):
    return ChannelReport(name, name, state, **fields)


def report(*channels, state=State.OK, cause=Cause.NONE, pose=None, stamp=100.0):
    return Report(stamp, state, cause, "", channels, pose=pose, moving=True)


def paint(*reports, **config):
    painter = Painter(Config(**config), message_class)
    for each in reports:
        painter.due(each)
    raw = message_types().serialize_cdr(painter.paint(reports[-1]), MARKER_ARRAY)
    return HUMBLE.deserialize_cdr(raw, MARKER_ARRAY).markers


def pick(markers, group, kind):
    return [m for m in markers if m.ns == group and m.type == kind]


def place(marker):
    return complex(marker.pose.position.x, marker.pose.position.y)


def points(marker):
    turn = complex(marker.pose.orientation.w, marker.pose.orientation.z) ** 2
    return [place(marker) + turn * complex(p.x, p.y) for p in marker.points]


def state_of(colour):
    rgb = pytest.approx((colour.r, colour.g, colour.b))
    return next(state for state, known in COLOURS.items() if known[:3] == rgb)


@pytest.mark.parametrize("state", State)
def test_the_state_shows_over_a_robot_with_no_pose(state):
    wheels = channel("wheels", State.FAILED, cause=Cause.SILENT)
    markers = paint(report(wheels, state=state, cause=Cause.SILENT), base_frame="chassis")
    assert {marker.header.frame_id for marker in markers} == {"chassis"}
    assert [m.text for m in markers if m.text] == [f"{state.name}\nsilent", "wheels\nsilent"]
    assert state_of(pick(markers, "state", Marker.CYLINDER)[0].color) is state
    assert state_of(pick(markers, "dials/wheels", Marker.CYLINDER)[0].color) is State.FAILED
    assert not pick(markers, "dials/wheels", Marker.SPHERE)


@pytest.mark.parametrize(("sigmas", "radii"), [(0.0, 0.0), (1.5, 0.5), (-3.0, 1.0), (1e9, 1.6)])
def test_a_dial_measures_the_worst_axis_in_its_own_spread(sigmas, radii):
    own = scores((0.0, 0.0, 0.01 * sigmas), np.diag([4.0, 1.0, 1e-4]), ("vx", "vy", "yaw_rate"))
    markers = paint(report(channel("wheels", scores=own)))
    (disc,), (dot,) = (pick(markers, "dials/wheels", k) for k in (Marker.CYLINDER, Marker.SPHERE))
    assert abs(place(dot) - place(disc)) == pytest.approx(radii * disc.scale.x / 2.0)


def test_a_position_shows_its_three_sigma_ellipse_and_its_fix_to_scale():
    covariance = np.array([[4.0, 1.5, 0.1], [1.5, 1.0, 0.0], [0.1, 0.0, 0.05]])
    fix = channel(scores=scores((25.0, -3.0, 0.0), covariance, ("x", "y", "yaw")))
    markers = paint(report(fix, pose=Pose("map", 10.0, 20.0, 1.0)))
    outline, line = pick(markers, "positions/gps", Marker.LINE_STRIP)
    offsets = np.array([(p.real - 10.0, p.imag - 20.0) for p in points(outline)])
    distances = np.einsum("ni,ij,nj->n", offsets, np.linalg.inv(covariance[:2, :2]), offsets)
    assert distances == pytest.approx(9.0)
    assert outline.header.frame_id == "map"
    assert points(line) == pytest.approx([10 + 20j, 35 + 17j])
    assert place(pick(markers, "positions/gps", Marker.SPHERE)[0]) == pytest.approx(35 + 17j)
    assert pick(markers, "positions/gps", Marker.TEXT_VIEW_FACING)[0].text == "gps"


def test_a_world_with_no_frame_is_drawn_as_the_robot_sees_it():
    fix = channel(scores=scores((5.0, 0.0), np.eye(2)))
    northwards = [report(fix, pose=Pose("", 1e3, y, math.pi / 2)) for y in (0.0, 1.0, 2.0)]
    markers = paint(*northwards)
    assert {marker.header.frame_id for marker in markers} == {"base_link"}
    assert points(pick(markers, "trail", Marker.LINE_STRIP)[0]) == pytest.approx([-2, -1, 0])
    assert place(pick(markers, "positions/gps", Marker.SPHERE)[0]) == pytest.approx(-5j)
    (disc,), (dot,) = (pick(markers, "dials/gps", k) for k in (Marker.CYLINDER, Marker.SPHERE))
    assert cmath.phase(place(dot) - place(disc)) == pytest.approx(-math.pi / 2)


def test_a_laser_and_its_localizer_share_one_ellipse():
    shared = scores((0.0, 0.0), np.eye(2))
    both = channel("amcl", State.FAILED, scores=shared), channel("laser", scores=shared)
    markers = paint(report(*both, pose=Pose("map", 0.0, 0.0, 0.0)))
    assert {m.ns for m in markers if m.ns.startswith("positions")} == {"positions/amcl"}


def test_beams_are_coloured_by_fit():
    ends = np.array([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
    beams = Beams("floor", ends, np.array([1, 0, -1], np.int8))
    (marker,) = pick(
        paint(report(channel("laser", beams=beams))), "beams/laser", Marker.SPHERE_LIST
    )
    assert (marker.header.frame_id, points(marker)) == ("floor", [1 + 2j, 3 + 4j, 5 + 6j])
    assert list(map(state_of, marker.colors)) == [State.OK, State.UNKNOWN, State.FAILED]


def drive(count, frame="map", stamp=100.0):
    return [report(pose=Pose(frame, float(x), 0.0, 0.0), stamp=stamp) for x in range(count)]


def trail(*reports):
    return pick(paint(*reports), "trail", Marker.LINE_STRIP)[0]


def test_a_fault_of_one_cycle_stays_on_the_trail():
    reports = drive(4)
    reports[1].state = State.FAILED
    states = [State.OK, State.FAILED, State.OK, State.OK]
    assert list(map(state_of, trail(*reports).colors)) == states


def test_the_trail_is_bounded_and_outlasts_a_long_stop():
    moving = drive(3000)
    fixes = (Pose("map", 2999.0, 0.5 * (cycle % 2), 0.0) for cycle in range(3001))
    drawn = points(trail(*moving, *(replace(report(pose=fix), moving=False) for fix in fixes)))
    assert 100 < len(drawn) < 500
    assert drawn[-2:] == [2998, 2999]


def test_the_trail_joins_no_two_frames_or_runs():
    assert len(trail(*drive(9, "odom"), *drive(3, "map")).points) == 3
    assert len(trail(*drive(9, stamp=100.0), *drive(3, stamp=5.0)).points) == 3


@pytest.mark.parametrize("rate", [1.0, 7.0, 20.0, 200.0])
def test_markers_come_a_few_times_a_second_and_expire_soon_after(rate):
    painter = Painter(Config(rate=rate), message_class)
    period = 20.0 / sum(painter.due(report()) for _ in range(round(20 * rate)))
    assert 0.2 < period < max(0.35, 1.1 / rate)
    for marker in paint(report(channel()), rate=rate):
        assert 3.0 * period < marker.lifetime.sec + 1e-9 * marker.lifetime.nanosec < 5.0 * period


def test_a_change_of_state_is_drawn_at_once():
    painter = Painter(Config(), message_class)
    states = State.OK, State.OK, State.FAILED, State.FAILED
    assert [painter.due(report(state=state)) for state in states] == [True, False, True, False]


NUMBERS = st.sampled_from([0.0, 1e-300, 1.0, -1.0, 1e100, -1e100]) | st.floats(-1e100, 1e100)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(NUMBERS, min_size=8, max_size=8), st.sampled_from([None, "", "map"]))
def test_rviz_accepts_the_markers_of_any_finite_scores(numbers, frame):
    wild = replace(
        scores(tuple(numbers[:2]), np.eye(2)),
        spread=tuple(map(abs, numbers[2:4])),
        information=tuple(numbers[4:]),
    )
    pose = None if frame is None else Pose(frame, 5e5, 5e6, 2.0)
    markers = paint(report(channel("a", scores=wild), channel("b"), pose=pose))
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers)
    for marker in markers:
        assert all(abs(point) < 1e30 for point in (place(marker), *points(marker)))
        assert math.hypot(marker.pose.orientation.z, marker.pose.orientation.w) == pytest.approx(1)
        assert marker.color.a > 0.0 and marker.frame_locked and marker.header.frame_id
