"""`psa forecast` against simulated robots that it has not seen, and against their truth.

The robots have gains, lags and noise of their own. The forecast knows each one's rates and
declared accuracy, and either nothing more or what `psa calibrate` finds in a drive elsewhere.
Rows marked "truth" are against what really happens; the others against what the monitor publishes.
A bold figure is more than 10% off.
"""

import argparse
import math
import tempfile
from collections import defaultdict
from dataclasses import replace
from itertools import islice, tee
from pathlib import Path
from statistics import fmean, median

import numpy as np
from scipy.spatial import cKDTree

from benchmarks.verdicts.output import table
from psa_ros.monitor.engine import Engine
from psa_ros.monitor.report import State
from psa_ros.monitor.scan.beams import View
from psa_ros.monitor.scan.grid import OCCUPIED_FROM, SurfaceField
from psa_ros.monitor.scan.observation import Scan
from psa_ros.offline.calibration.merge import merge
from psa_ros.offline.calibration.survey import Recording
from psa_ros.offline.forecast.drive import SIDE_TIME, Mission, drive, square
from psa_ros.offline.forecast.localizability import UNFIXED, Sight
from psa_ros.offline.forecast.plan import Plan, forecast
from psa_ros.offline.forecast.rehearsal import fork, locators
from psa_ros.offline.forecast.route import along
from psa_ros.offline.forecast.sensors import Given, sample_noise
from psa_ros.sim.laser import Laser, building
from psa_ros.sim.recording import write_bag
from psa_ros.sim.sensors import Gnss, Imu, Rtk, Wheels
from psa_ros.sim.simulator import Simulator

_WHEELS, _IMU = Wheels(topic="/wheels"), Imu(topic="/imu")
_SKID = replace(_WHEELS, rate=10.0, gain=1.03, yaw_gain=1.5, noise=0.01, slip=0.02)
_GYRO = replace(_IMU, rate=30.0, bias=-0.004, vibration=0.015)
ROBOTS = {
    "typical, not calibrated": (1.0, False, (_WHEELS, _IMU, Gnss(topic="/gps"))),
    "RTK skid-steer, calibrated": (1.5, True, (_SKID, _GYRO, Rtk(topic="/gps", lag=0.05))),
    "noisy GNSS, calibrated": (
        0.7,
        True,
        (_WHEELS, _GYRO, Gnss(topic="/gps", rate=2.0, noise=0.15, wander=1.0, lag=0.1)),
    ),
}
DURATION, HORIZON, FIRST_SEED = 90.0, 150.0, 1000


def calibration(sensors):
    """Return what `psa calibrate` makes of a random drive."""
    with tempfile.TemporaryDirectory() as folder:
        bag = write_bag(Path(folder) / "bag", Simulator(sensors, seed=500).run(240.0))
        return merge([Recording(bag, Simulator(sensors).config(), 0.0, None).survey()]).config


def is_found(mission, engine, cycles, channel, offsets):
    """Whether offsets on a channel's axes raise any alarm in these cycles."""
    twin = fork(mission, engine)
    for cycle in cycles:
        arrivals = []
        for name, seen, received in cycle.arrivals:
            if name == channel:
                moved = {axis: v + offsets.get(axis, 0.0) for axis, v in seen.values.items()}
                seen = replace(seen, values=moved)
            arrivals.append((name, seen, received))
        if cycle._replace(arrivals=arrivals).play(twin).state > State.OK:
            return True
    return False


def least_found(mission, engine, cycles, channel, way, guess):
    """Bisect for the smallest fault that is found, to within 2% of a guess."""
    low, high = 0.0, 2.56 * guess
    for _ in range(6):
        size = (low + high) / 2.0
        found = is_found(mission, engine, cycles, channel, {a: size * u for a, u in way.items()})
        low, high = (low, size) if found else (size, high)
    return (low + high) / 2.0


def trial(mission, seed, phase):
    """Return what one run shows. Faults begin at a ``phase`` along a side of the square."""
    rng, rate = np.random.default_rng(seed), mission.config.rate
    engine, cycles, scores = Engine(mission.config), drive(mission, seed), defaultdict(list)
    for cycle in islice(cycles, round((DURATION + phase * SIDE_TIME) * rate)):
        for channel in cycle.play(engine).channels:
            if channel.scored and DURATION * 2 / 3 <= cycle.time < DURATION:
                scores[channel.name].append(channel.scores)
    found = {}
    for name, seen in scores.items():
        found[f"{name} proficiency"] = fmean(s.proficiency for s in seen)
        found[f"{name} smallest fault"] = median(s.detectable_bias[0] for s in seen)
    squares = [s.innovation[0] ** 2 for s in scores["gps"]]
    found["truth: RMS error of the predicted fix"] = math.sqrt(fmean(squares))

    cycles, ahead = tee(cycles)
    ahead, angle = list(islice(ahead, round(20.0 * rate))), rng.uniform(0.0, math.tau)
    sign, fixes = math.copysign(1.0, math.sin(angle)), 2.0 / mission.sensors[2].rate
    for name, way, seconds in (
        ("gps", {"x": math.cos(angle), "y": math.sin(angle)}, fixes),
        ("wheels", {"vx": sign}, 20.0),
        ("imu", {"yaw_rate": sign}, 12.0),
    ):
        guess, within = found[f"{name} smallest fault"], ahead[: round(seconds * rate)]
        least = least_found(mission, engine, within, name, way, guess)
        found[f"truth: least {name} fault found"] = least
    return found | outage(mission, engine, cycles, cycle)


def outage(mission, engine, cycles, last):
    """Time the verdict and the true error of dead reckoning, counted from the last fix's."""
    locator, failed, crossed, then = locators(engine)["gps"], math.inf, math.inf, math.nan
    allowed, first = mission.config.tolerance.position + locator.check.scatter, None
    for cycle in islice(cycles, round(HORIZON * mission.config.rate)):
        report, elapsed = cycle.play(engine, without="gps"), cycle.time - last.time
        locator.error(cycle.truth.time, False, False, False)
        pose, truth = locator.pose(False), cycle.truth
        truth = truth.at(min(locator.check.reckoner.time, truth.time))
        error = complex(pose.x - truth.x, pose.y - truth.y)
        first = error if elapsed < 0.6 else first
        if abs(error - first) > allowed:
            crossed = min(crossed, elapsed)
        if report.state is State.FAILED and failed == math.inf:
            failed, then = elapsed, abs(error - first) / allowed
        if max(failed, crossed) < math.inf:
            break
    return {
        "seconds without gps until FAILED": failed,
        "truth: seconds until the error passes": crossed,
        "error at FAILED": then,
    }


def figures(rehearsal):
    """Return what a forecast says of each thing that a trial measures."""
    said = {}
    for outlook in rehearsal.outlooks:
        said[f"{outlook.name} proficiency"] = outlook.proficiency
        said[f"{outlook.name} smallest fault"] = outlook.axes[0].smallest_fault
    said["seconds without gps until FAILED"] = holds = rehearsal.losses[2].holds
    said["truth: RMS error of the predicted fix"] = rehearsal.outlooks[2].axes[0].bound
    for outlook in rehearsal.outlooks:
        said[f"truth: least {outlook.name} fault found"] = outlook.axes[0].smallest_fault
    return said | {"truth: seconds until the error passes": holds}


def compared(expected, found):
    if found == math.inf:
        return f"{expected:.3g} (**short**)"
    off = f"{expected / found - 1.0:+.0%}"
    return f"{expected:.3g} ({off if abs(expected / found - 1.0) <= 0.1 else f'**{off}**'})"


def vehicle_tables(name, runs):
    speed, calibrated, sensors = ROBOTS[name]
    config = calibration(sensors) if calibrated else Simulator(sensors).config()
    given = Given({s.name: s.rate for s in sensors}, accuracy={"gps": sensors[2].claimed})
    told = {"Forecast": given}
    if calibrated:
        told["With --noise"] = replace(given, noise={s.name: sample_noise(s) for s in sensors})
    plans = [Plan(config=config, given=each, speed=speed) for each in told.values()]
    said = [figures(forecast(plan).rehearsal) for plan in plans]
    mission = Mission(config, sensors, square(speed), speed)
    trials = [trial(mission, FIRST_SEED + run, (run + 0.5) / runs) for run in range(runs)]
    rows = []
    for key, expected in said[0].items():
        found = (fmean if "proficiency" in key else median)(t[key] for t in trials)
        sign = -1.0 if "seconds" in key else 1.0
        safe = f"{sum(sign * t[key] <= sign * expected for t in trials)} of {runs}"
        against = (compared(each[key], found) for each in said)
        rows.append((key, f"{found:.3g}", *against, safe * key.startswith("truth")))
    table((name, f"Simulated, {runs} runs", *told, "Runs no worse than forecast"), rows)
    share = math.sqrt(np.nanmean([t["error at FAILED"] ** 2 for t in trials]))
    print(f"At FAILED the true RMS error was {share:.0%} of the bound; 50% would be exact.\n")


def match(surface, normals, place, points):
    """Return a scan's offset from the map, by point-to-line ICP from the true pose."""
    shift, turn = 0j, 0.0
    for _ in range(6):
        arms = points * np.exp(1j * turn)
        ends = place + shift + arms
        nearest = surface.query(np.c_[ends.real, ends.imag])[1]
        normal, gap = normals[nearest], surface.data[nearest] @ (1.0, 1j) - ends
        rows = np.c_[normal.real, normal.imag, (arms.conj() * normal).imag]
        x, y, step = np.linalg.lstsq(rows, (gap / normal).real, rcond=None)[0]
        shift, turn = shift + complex(x, y), turn + step
    return shift


def surfaces(grid):
    """Return the occupied cells that face free space, and the way that each faces."""
    free = np.pad(grid.cells == 0, 1).astype(float)
    facing = free[1:-1, 2:] - free[1:-1, :-2] + 1j * (free[2:, 1:-1] - free[:-2, 1:-1])
    edge = (grid.cells >= OCCUPIED_FROM) & (facing != 0)
    centres = (np.argwhere(edge)[:, ::-1] + 0.5) * grid.resolution + grid.origin[:2]
    return cKDTree(centres), facing[edge] / np.abs(facing[edge])


def scatter(grid, place, rng, scans=300, noise=0.05):
    """Return the true deviation, in its worst direction, of an independent scan matcher."""
    surface, normals = surfaces(grid)
    laser = Laser(grid, beams=720, noise=0.0)
    ranges = laser.ranges((place.real, place.imag, 0.0), rng)
    # The returns that the monitor keeps of a scan, each scattered as `scan.range_noise` says.
    exact = View(Scan(0.0, 0.0, ranges, laser.bearings), 1.0, noise).points
    draws = rng.normal(0.0, noise, (scans, len(exact), 2)) @ (1.0, 1j)
    shifts = np.array([match(surface, normals, place, exact + draw) for draw in draws])
    return math.sqrt(np.linalg.eigvalsh(np.cov(shifts.real, shifts.imag))[1])


def laser_table():
    rng, rows = np.random.default_rng(0), []
    for seed in (1, 2, 3):
        office = building(seed)
        sight, field = Sight(office.grid, math.tau, 12.0, 0.05), SurfaceField(office.grid)
        places = along(list(office.route), 4.0)[1].tolist()
        expected = np.array([sight.deviation(field, (p.real, p.imag, 0.0))[0] for p in places])
        found = np.array([scatter(office.grid, place, rng) for place in places])
        ratios = (expected / found)[expected < UNFIXED]
        low, usual, high = np.quantile(ratios, (0.1, 0.5, 0.9)) - 1.0
        close = f"{np.count_nonzero(np.abs(ratios - 1.0) <= 0.1)} of {len(places)}"
        rows.append((seed, f"{usual:+.0%}", f"{low:+.0%} to {high:+.0%}", close))
    table(("Office", "Bound against ICP's scatter", "10th to 90th percentile", "Within 10%"), rows)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.forecast", description=__doc__)
    parser.add_argument("--runs", type=int, default=12)
    parser.add_argument("parts", nargs="*", help="first words of robots, or `laser`")
    options = parser.parse_args()
    wanted = tuple(options.parts or [""])
    for name in ROBOTS:
        if name.startswith(wanted):
            vehicle_tables(name, options.runs)
    if "laser".startswith(wanted):
        laser_table()


if __name__ == "__main__":
    main()
