"""Routes as people save them, and what a forecast takes from a calibration and a map."""

import math
from dataclasses import replace

import numpy as np
import pytest

from psa_ros.errors import UserError
from psa_ros.monitor.config.calibration import CalibrationConfig
from psa_ros.monitor.report import State
from psa_ros.monitor.scan.grid import OccupancyMap
from psa_ros.offline.forecast.localizability import UNFIXED, Sight, profile, survey
from psa_ros.offline.forecast.plan import Plan, forecast
from psa_ros.offline.forecast.route import read_route
from psa_ros.sim.simulator import Simulator


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2\n-3,4.25",
        "\ufeffx,y\r\n1.5,2\r\n1.5,2\r\n\r\n-3,4.25\r\n",
        "Morning round\n\nY [m];X [m];;\n2;1,5;;\n;;;\n4,25;-3;;\n",
        "# x y yaw\n1.5  2 0\n# the door\n  -3 4.25 0\n",
        'name,pose.position.x,pose.position.y\n"dock, left",1.5,2\n,"-3",4.25\n',
        "1,5\t2\n\N{MINUS SIGN}3\t4,25\n",
    ],
)
def test_a_route_reads_alike_however_it_was_saved(tmp_path, text):
    (tmp_path / "r.csv").write_bytes(text.encode())
    assert read_route(tmp_path / "r.csv") == [1.5 + 2j, -3 + 4.25j]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "two or more"),
        ("1,2\n1,2\n", "two or more"),
        ("0,1,2\n1,3,4\n", "line 1: 3 columns; name x and y"),
        ("x,y\n1,5,2,5\n", "line 2: 4 cells under 2"),
        ("lat,lon\n48,11\n48.1,11\n", "line 1: no columns are named x and y"),
        ("x,y\n1,2\n3,\n", "line 3"),
        ("x,y\n1,2\n3,nan\n", "line 3"),
        ("x,y\n1,2\n#DIV/0!,3\n4,5\n", "line 3"),
        ("x\0,\0y\0", "not UTF-8"),
        pytest.param("1,2\n" * 1_300_000, "larger than", id="huge"),
    ],
)
def test_a_doubtful_route_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "r.csv").write_text(text)
    with pytest.raises(UserError, match=f"r.csv: .*{cause}"):
        read_route(tmp_path / "r.csv")


def calibrated(noise, slip):
    config = Simulator().config(learning_time=5.0, rate=10.0)
    usual = {"wander": 0.05, "lag": 0.1, "scrub": 0.2}
    skid = CalibrationConfig(gain=1.7, bias=0.02, delay=0.3, noise=0.005, **usual)
    place = CalibrationConfig(gain=0.9, noise=noise, slip=slip, jitter=0.01, steer=1.0, **usual)
    blocks = {"wheels": {"yaw_rate_vs_imu": skid}, "imu": {}, "gps": {"position": place}}
    channels = {name: replace(c, calibration=blocks[name]) for name, c in config.channels.items()}
    plan = Plan(config=replace(config, channels=channels), runs=1, duration=20.0, horizon=25.0)
    return forecast(plan).rehearsal


def test_a_calibration_sets_the_figures_and_its_offsets_raise_no_alarm():
    good, bad = calibrated(noise=0.05, slip=0.005), calibrated(noise=0.5, slip=0.2)
    assert good.state is bad.state is State.OK
    assert not any(outlook.troubled or outlook.learned_after for outlook in good.outlooks)
    assert bad.outlooks[2].axes[0].smallest_fault > 4 * good.outlooks[2].axes[0].smallest_fault
    assert bad.losses[2].holds < good.losses[2].holds


def room(origin=(0.0, 0.0, 0.0)):
    cells = np.full((44, 44), 100, np.int8)
    cells[2:-2, 2:-2] = 0
    return OccupancyMap("map", 0.1, origin, cells)


def test_the_middle_of_a_square_room_has_the_bound_of_half_the_beams_on_each_axis():
    found = survey(Sight(room(), math.tau, 12.0, 0.2)).deviations
    assert found[7, 7] == pytest.approx(0.2 / math.sqrt(96 / 2), rel=0.1)


def test_a_narrow_laser_that_faces_one_wall_leaves_the_way_along_it_open():
    turned = room((10.0, 0.0, math.pi / 6))
    route = [10 + complex(x, 2.2) * np.exp(1j * math.pi / 6) for x in (1.0, 3.0)]
    assert profile(Sight(turned, math.tau, 12.0, 0.05), route).weakest.deviation < 0.05
    weakest = profile(Sight(turned, math.radians(40), 12.0, 0.05), route).weakest
    assert weakest.deviation == UNFIXED
    assert math.degrees(weakest.direction) == pytest.approx(120, abs=3)
