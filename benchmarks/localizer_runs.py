"""Recorded and generated runs of a map localizer, and faults made from them."""

import math
import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from psa_ros.inputs.discovery import SAMPLES, discover
from psa_ros.inputs.frames import Frames
from psa_ros.inputs.occupancy import map_from_message
from psa_ros.inputs.pose import heading
from psa_ros.monitor.scan.belief import Trail
from psa_ros.monitor.scan.grid import OccupancyMap
from psa_ros.monitor.scan.planar import between, compose
from psa_ros.offline.bags import open_bag
from psa_ros.offline.channels import examine_bag
from psa_ros.offline.replay import replay
from psa_ros.sim.laser import Laser, building, crowd, drive, map_message, move_furniture
from psa_ros.sim.localizer import Moment, localizer_stream
from psa_ros.sim.messages import header, seconds

DATA = Path(os.environ.get("PSA_DATA") or Path(__file__).parents[2] / "shared" / "data")
BEFORE, DURING, AFTER = 3.0, 3.0, 4.0
"""Seconds of a spliced case: healthy, lost, and found again."""


@dataclass
class Run:
    """A drive as the monitor gets it, and scan by scan with the true pose."""

    name: str
    config: object
    events: list
    grid: OccupancyMap
    mount: tuple
    moments: list
    truth: list


def planar(place, rotation):
    return place.x, place.y, heading(rotation)


def recorded(folder):
    """Read a bag of AMCL with its ground truth. The believed pose is TF's at each scan."""
    with open_bag(folder) as bag:
        config, events = examine_bag(bag).config, list(bag.messages(bag.topics))
    frames, odometry, correction, scans, truth = Frames(), [], None, [], {}
    for _, topic, message in events:
        if topic == "/tf_static":
            frames.add(message)
        elif topic == "/map":
            grid = map_from_message(message)
        elif topic == "/ground_truth":
            truth[seconds(message)] = planar(message.pose.position, message.pose.orientation)
        elif topic == "/scan" and correction:
            scans.append((message, correction))
        for link in message.transforms if topic == "/tf" else ():
            pose = planar(link.transform.translation, link.transform.rotation)
            if link.child_frame_id == "odom":
                correction = pose
            elif link.header.frame_id == "odom":
                odometry.append((seconds(link), pose))
    trail, moments = Trail(), []
    odometry.sort(reverse=True)
    for scan, correction in scans:
        while odometry and odometry[-1][0] < seconds(scan) + 2.0:
            trail.add(*odometry.pop())
        pose = trail.at(seconds(scan))
        moments.append(Moment(scan, pose, compose(correction, pose)))
    matrix = frames.lookup(config.base_frame, scans[0][0].header.frame_id)
    mount = matrix[0, 3], matrix[1, 3], math.atan2(matrix[1, 0], matrix[0, 0])
    true = [truth[seconds(moment.scan)] for moment in moments]
    return Run(folder.name, config, events, grid, mount, moments, true)


def generated(seed):
    """Tour an office with odometry that drifts, and a localizer up to 0.4 m and 0.2 rad off."""
    rng, office = np.random.default_rng(seed), building(seed)
    laser = Laser(office.grid, field_of_view=(math.pi, 1.5 * math.pi, math.tau)[seed % 3])
    truth = drive(office.route, 0.1, 0.15)[:600]
    odometry, moments, phases = (0.0, 0.0, 0.0), [], rng.uniform(0.0, math.tau, 3)
    for index, pose in enumerate(truth):
        step = between(truth[max(index - 1, 0)], pose) * rng.normal(1.02, 0.05, 3)
        odometry = compose(odometry, step.tolist())
        error = np.sin(index / np.array([31, 43, 23]) + phases) * (0.28, 0.28, 0.2)
        scan = laser.message(100.0 + 0.2 * index, laser.ranges(pose, rng))
        moments.append(Moment(scan, odometry, compose(pose, error.tolist())))
    events = list(localizer_stream(office.grid, moments))
    return Run("generated", discovered(events), events, office.grid, (0, 0, 0), moments, truth)


def discovered(events):
    """The configuration that ``psa init`` gives for these events."""
    samples = {}
    for _, topic, message in events[: 5 * SAMPLES]:
        samples.setdefault(topic, []).append(message)
    return discover({topic: found[0].__msgtype__ for topic, found in samples.items()}, samples)


def verdicts(config, events):
    """The time and the robot's state of each cycle."""
    return np.array([(report.stamp, report.state) for report in replay(config, events)]).T


def disturbed(run, people, furniture, seed=0):
    """The run's events with a crowd that regroups every 2 s, and a map of other furniture."""
    for time, topic, message in run.events:
        if topic == "/scan" and people:
            bearings = message.angle_min + message.angle_increment * np.arange(len(message.ranges))
            rng = np.random.default_rng([seed, int(time) // 2])
            ranges = crowd(message.ranges.astype(float), bearings, people, rng)
            message = replace(message, ranges=ranges.astype(np.float32))
        elif topic == "/map" and furniture:
            older = move_furniture(run.grid, furniture, np.random.default_rng(seed))
            message = map_message(time, older)
        yield time, topic, message


def spliced(run, kind, parked, rng):
    """Return the events of one case, and the times at which it is lost and found again.

    A ``kidnapped`` robot goes on elsewhere in the run with continuous odometry. One that starts
    ``near`` believes itself 1.5 to 3 m off, and one that starts ``elsewhere`` at another place of
    the run. While lost, the localizer follows the odometry.
    """
    period = float(np.median(np.diff([seconds(moment.scan) for moment in run.moments])))
    before, during, after = (round(span / period) for span in (BEFORE, DURING, AFTER))
    before *= kind == "kidnapped"
    while True:
        here, there = rng.integers(before, len(run.moments) - during - after, 2).tolist()
        if math.dist(run.truth[here][:2], run.truth[there][:2]) > 1.5:
            break
    start, goal = run.moments[here], run.moments[there]
    wrong = start.believed
    if kind == "near":
        way, distance = rng.uniform(0.0, math.tau), rng.uniform(1.5, 3.0)
        wrong = compose(run.truth[there], (distance * math.cos(way), distance * math.sin(way), 0))
    moments = [start if parked else run.moments[here - before + i] for i in range(before)]
    for index in range(during + after):
        moment = goal if parked else run.moments[there + index]
        step = between(goal.odometry, moment.odometry)
        believed = compose(wrong, step) if index < during else moment.believed
        moments.append(Moment(moment.scan, compose(start.odometry, step), believed))
    times = [100.0 + period * index for index in range(len(moments))]
    moments = [
        replace(moment, scan=replace(moment.scan, header=header(time, "laser")))
        for time, moment in zip(times, moments, strict=True)
    ]
    events = list(localizer_stream(run.grid, moments, run.mount))
    return events, times[before], times[before + during]
