"""Scans, clouds and maps as drivers and files give them."""

import math
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from psa_ros.errors import UserError
from psa_ros.inputs.decoding import decoder
from psa_ros.inputs.occupancy import load_map
from psa_ros.inputs.scan import MAX_BEAMS
from psa_ros.inputs.scan_cloud import MAX_PARTICLES, Particles, to_cloud
from psa_ros.monitor.report import Cause, State
from psa_ros.monitor.scan.grid import SurfaceField
from psa_ros.monitor.scan.information import expected_information
from psa_ros.monitor.scan.planar import compose
from psa_ros.offline.bags import open_bag
from psa_ros.sim import messages as m

YAML = "image: map.pgm\nresolution: 0.05\norigin: [-1, -10, 0]\nnegate: 0\n"
THRESHOLDS = "occupied_thresh: 0.65\nfree_thresh: 0.196\n"


def messages(events, topic):
    return [message for _, name, message in events if name == topic]


def test_a_laser_mounted_backwards_and_off_centre(office):
    mount, tour = (-0.3, 0.1, math.pi), office.tour[:20]
    events = office.events([compose(pose, mount) for pose in tour], tour, tour, mount=mount)
    reports = office.watch(events)
    assert office.states(reports) == {"OK"} and reports[-1].pose_error < 0.1


@pytest.mark.parametrize("topic", ["/tf_static", "/tf"])
def test_a_laser_mounted_upside_down(office, topic):
    events = office.events(office.tour[:25], sweep=lambda _, ranges: np.roll(ranges[::-1], 1))
    config = office.config(events)
    assert office.watch(events)[-1].state is State.FAILED
    (mount,) = messages(events, "/tf_static")
    mount.transforms[0].transform.rotation = m.Quaternion(1.0, 0.0, 0.0, 0.0)
    events = [event for event in events if event[1] != "/tf_static"]
    events = sorted([(100.0, topic, mount), (100.3, topic, mount), *events], key=lambda e: e[0])
    assert office.states(office.watch(events, config), 1.5) == {"OK"}


def test_invalid_ranges_are_left_out(office):
    def spoil(_, ranges):
        for first, value in enumerate((math.nan, math.inf, -math.inf, 0.0, -1.0, 1e38)):
            ranges[first::8] = value
        return ranges

    assert office.states(office.watch(office.events(office.tour[:20], sweep=spoil))) == {"OK"}


@pytest.mark.parametrize("value", [math.nan, 0.0, math.inf])
def test_no_valid_beam_is_never_a_perfect_score(office, value):
    events = office.events(office.tour[:50])
    for scan in messages(events, "/scan")[10:]:
        scan.ranges[:] = value
    reports = office.watch(events)
    assert office.states(reports, end=1.9) == {"OK"} and "OK" not in office.states(reports, 4.5)
    assert office.channel(reports[-1]).scores is None


@pytest.mark.parametrize(("topics", "lack"), [({"/map"}, "map"), ({"/tf", "/amcl_pose"}, "pose")])
def test_what_is_missing_is_named(office, topics, lack):
    events = office.events(office.tour[:35])
    reports = office.watch([e for e in events if e[1] not in topics], office.config(events))
    assert "OK" not in office.states(reports, 0.0)
    assert f"has no {lack}" in office.channel(reports[-1]).detail


@pytest.mark.parametrize("seed", range(4))
def test_garbage_never_raises_and_is_outlived(office, seed):
    rng, events = np.random.default_rng(seed), office.events(office.tour[:70])
    config = office.config(events)
    wild = [math.nan, math.inf, -math.inf, 1e308, -1e7, 0.0, 1e-30]
    fields = ["angle_min", "angle_increment", "time_increment", "range_min", "range_max"]
    for time, topic, message in events:
        value = wild[rng.integers(len(wild))]
        if not 102.0 < time < 108.0 or rng.random() < 0.5:
            continue
        if topic == "/scan":
            setattr(message, fields[rng.integers(len(fields))], value)
            message.ranges = message.ranges[: rng.choice([0, 1, 9, 180, 180])]
        elif topic == "/tf":
            link = message.transforms[0]
            part = link.transform.translation if rng.random() < 0.7 else link.transform.rotation
            part.x = value
            link.header.stamp.sec += int(rng.choice([0, 0, -50, 10**9]))
    reports = office.watch(events, config)
    for scores in filter(None, (office.channel(report).scores for report in reports)):
        numbers = [*scores.information, *scores.innovation, *scores.spread, scores.kl_divergence]
        assert np.isfinite(numbers).all()
    assert office.states(reports, 2.0, 8.0) != {"OK"} and office.states(reports, 12.0) == {"OK"}


def test_too_many_beams_are_refused(office):
    events = office.events(office.tour[:5])
    for scan in messages(events, "/scan"):
        scan.ranges = np.ones(MAX_BEAMS + 1, np.float32)
    laser = office.channel(office.watch(events)[-1])
    assert laser.cause is Cause.INVALID and str(MAX_BEAMS) in laser.detail


@pytest.mark.parametrize(
    ("field", "value", "phrase"),
    [("width", 10**9, "limits"), ("width", 7, "not 7 by"), ("resolution", math.nan, "cells of")],
)
def test_a_bad_map_is_refused_and_the_old_one_kept(office, field, value, phrase):
    events = office.events(office.tour[:15])
    (good,) = messages(events, "/map")
    events.insert(
        20, (events[20][0], "/map", replace(good, info=replace(good.info, **{field: value})))
    )
    last = office.watch(events)[-1]
    assert last.state is State.OK and phrase in " ".join(office.channel(last).notes)


def test_a_map_file_serves_as_the_topic_does(office, tmp_path):
    shades = np.select([office.grid.cells < 0, office.grid.cells == 0], [205, 254], 0)
    Image.fromarray(shades[::-1].astype(np.uint8)).save(tmp_path / "map.pgm")
    (tmp_path / "map.yaml").write_text(YAML + THRESHOLDS)
    assert np.array_equal(load_map(tmp_path / "map.yaml").cells, office.grid.cells)
    events = office.events(office.tour[:15])
    config = office.config(events, map_file=str(tmp_path / "map.yaml"))
    assert office.states(office.watch(events[1:], config)) == {"OK"}


@pytest.mark.parametrize(
    ("text", "image", "phrase"),
    [
        (YAML, b"P5 1 1 255 x", "free_thresh"),
        ("- a list", b"", "not a usable map"),
        (YAML + THRESHOLDS, b"no image", "map.pgm"),
        (YAML + THRESHOLDS + "mode: vivid", b"P5 1 1 255 x", "vivid"),
        (YAML + THRESHOLDS, b"P5 90000 90000 255 x", "limit"),
    ],
)
def test_a_bad_map_file_is_a_users_mistake(tmp_path, text, image, phrase):
    (tmp_path / "map.yaml").write_text(text)
    (tmp_path / "map.pgm").write_bytes(image)
    with pytest.raises(UserError, match=f"map.yaml.*{phrase}"):
        load_map(tmp_path / "map.yaml")


@pytest.mark.parametrize("frame", ["", "map", "world", "robot_1/map"])
def test_a_pose_array_is_read_as_the_general_decoder_writes_it(frame):
    kind = "geometry_msgs/msg/PoseArray"
    message = m.TYPES.types[kind](m.header(3.5, frame), [m.pose(1 + 2j, 3.0), m.pose(-4j, -1.0)])
    for little in (True, False):
        raw = bytes(m.TYPES.serialize_cdr(message, kind, little_endian=little))
        cloud = to_cloud(decoder(kind)(raw))
        assert (cloud.stamp, cloud.frame, cloud.weights.tolist()) == (3.5, frame, [0.5, 0.5])
        assert cloud.poses == pytest.approx(np.array([[1, 2, 3], [0, -4, -1]]))
        for cut in (3, 17, len(raw) - 1):
            with pytest.raises(ValueError):
                decoder(kind)(raw[:cut])


def test_a_real_particle_cloud_is_read_as_the_general_decoder_reads_it(data):
    with open_bag(data / "estimators" / "amcl_tb4_healthy") as bag:
        fast, slow = (next(bag.messages(["/particle_cloud"], fast=f))[2] for f in (True, False))
    assert fast.table[:, 1].tolist() == [particle.pose.position.y for particle in slow.particles]
    assert fast.table[:, 7].tolist() == [particle.weight for particle in slow.particles]


@pytest.mark.parametrize(
    ("count", "value", "phrase"),
    [(MAX_PARTICLES + 1, 1.0, "limit"), (5, math.nan, "no usable"), (0, 1.0, "no usable")],
)
def test_an_unusable_cloud_is_refused(count, value, phrase):
    with pytest.raises(ValueError, match=phrase):
        to_cloud(Particles(0.0, "map", np.broadcast_to(value, (count, 8))))


def test_tiles_join_into_the_exact_distance_transform(office):
    solid = np.random.default_rng(0).random((300, 280)) < 0.002
    grid = replace(office.grid, cells=(100 * solid).astype(np.int8), origin=(0.0, 0.0, 0.0))
    field = SurfaceField(grid)
    x, y, _ = field.to_grid((0.025, 0.025, 0.0))
    field.prepare(x, y, 400.0)
    found = field.distance[field.codes(x + np.arange(280.0), y + np.arange(300.0)[:, None])]
    exact = np.minimum(ndimage.distance_transform_edt(~solid), field.reach)
    assert np.abs(found - exact).max() < 0.1


def test_a_fine_map_is_pooled_and_keeps_its_walls(office):
    fine = office.grid.cells.repeat(5, axis=0).repeat(5, axis=1)
    grid = replace(office.grid, cells=fine, resolution=0.01)
    assert office.states(office.watch(office.events(office.tour[:15], grid=grid))) == {"OK"}


def test_expected_information_follows_the_walls_in_sight(corridor):
    field = SurfaceField(corridor.grid)
    middle, end = (expected_information(field, (x, 0.0, 0.4)) for x in (0.0, 28.0))
    # Each of 96 returns measures y with a deviation of 5 cm.
    assert middle[1, 1] == pytest.approx(96 / 0.05**2, rel=0.1)
    assert middle[0, 0] < 1e-3 * middle[1, 1] < 0.1 * end[0, 0]
    assert not expected_information(field, (0.0, 50.0, 0.0)).any()


def test_a_misspelt_localizer_is_a_users_mistake(office):
    events = office.events(office.tour[:2])
    with pytest.raises(UserError, match="localizer: acml is no channel"):
        office.watch(events, office.config(events, localizer="acml"))
