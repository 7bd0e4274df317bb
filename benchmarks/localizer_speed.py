"""What a scan costs, from raw bytes to the report, and how soon a large map is ready."""

import time
from dataclasses import replace

import numpy as np

from benchmarks.localizer_runs import discovered
from psa_ros.inputs.decoding import decoder
from psa_ros.monitor.report import State
from psa_ros.monitor.scan.planar import compose
from psa_ros.offline.replay import Replay
from psa_ros.sim.laser import Laser, building, crowd, drive
from psa_ros.sim.localizer import Moment, cloud_bytes, localizer_stream
from psa_ros.sim.messages import TYPES

CLOUD = "nav2_msgs/msg/ParticleCloud"


def cycles(grid, moments, rng):
    """The processor milliseconds and the report of each scan's cycle, with a cloud in each."""
    events = [event for event in localizer_stream(grid, moments) if event[1] != "/odom"]
    # With no pose topic the cloud is read in full, which is the dearest way.
    config = discovered([event for event in events if event[1] != "/amcl_pose"])
    ((name, laser),) = config.channels.items()
    laser = replace(laser, scan=replace(laser.scan, cloud_topic="/cloud"))
    run, batches = Replay(replace(config, channels={name: laser})), {}
    for stamp, topic, message in events:
        raw = bytes(TYPES.serialize_cdr(message, message.__msgtype__))
        batches.setdefault(stamp, []).append((topic, decoder(message.__msgtype__), raw))
    costs, reports = [], []
    for (stamp, batch), moment in zip(batches.items(), moments, strict=True):
        particles = rng.normal(moment.believed, 0.1, (2000, 3))
        batch.append(("/cloud", decoder(CLOUD), cloud_bytes(stamp, particles)))
        start = time.process_time()
        run.feed((stamp, topic, decode(raw)) for topic, decode, raw in batch if topic in run.topics)
        reports.append(run.engine.step(stamp))
        costs.append(1e3 * (time.process_time() - start))
    return np.array(costs), reports


def main():
    rng, office = np.random.default_rng(0), building(0)
    laser, poses = Laser(office.grid, beams=720), drive(office.route, 0.05, 0.08)[:300]
    sweeps = [laser.ranges(pose, rng) for pose in poses]

    def moments(people, error):
        for index, (pose, ranges) in enumerate(zip(poses, sweeps, strict=True)):
            scan = laser.message(100.0 + 0.1 * index, crowd(ranges, laser.bearings, people, rng))
            yield Moment(scan, pose, compose(error, pose))

    print("A scan of 720 beams, TF and 2,000 particles, decoded and scored, in ms of CPU\n")
    print("| Localizer | Mean | Median | 99th percentile |\n|---|---|---|---|")
    right = (0.1, 0.1, 0.0)
    for name, people, error in (
        ("Healthy", 0.0, right),
        ("Healthy, in a crowd", 0.4, right),
        ("Lost", 0.0, (2.0, 0.5, 0.0)),
    ):
        costs = cycles(office.grid, list(moments(people, error)), rng)[0][10:]
        median, worst = np.percentile(costs, [50, 99])
        print(f"| {name} | {costs.mean():.2f} | {median:.2f} | {worst:.2f} |")

    x, y, _ = office.grid.origin
    height, width = (size * office.grid.resolution for size in office.grid.cells.shape)
    cells = np.tile(office.grid.cells, (10, 8))[:4000, :4000]
    large = replace(office.grid, cells=cells, origin=(x - 4 * width, y - 5 * height, 0.0))
    costs, reports = cycles(large, list(moments(0.0, right))[:100], rng)
    ready = next(index for index, report in enumerate(reports) if report.state is State.OK)
    print("\n| Map | First OK | CPU until then | Longest cycle |\n|---|---|---|---|")
    spent = costs[: ready + 1].sum()
    print(f"| 4,000 by 4,000 | scan {ready + 1} | {spent:.0f} ms | {costs.max():.0f} ms |")


if __name__ == "__main__":
    main()
