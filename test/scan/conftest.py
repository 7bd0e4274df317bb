"""A robot with a laser and a localizer, seen through discovery, the intake and the engine."""

from dataclasses import replace

import numpy as np
import pytest

from psa_ros.inputs.discovery import discover
from psa_ros.offline.replay import replay
from psa_ros.sim.laser import Laser, building, drive
from psa_ros.sim.localizer import Moment, localizer_stream


class Scene:
    """Scans come at 5 Hz from time 100 on."""

    def __init__(self, grid, route=()):
        self.grid, self.laser = grid, Laser(grid, beams=180)
        self.tour = drive(route, 0.1, 0.15)

    def events(self, truth, believed=None, odometry=None, *, grid=None, sweep=None, **stream):
        """``sweep(index, ranges)`` changes what the laser reads."""
        rng, moments = np.random.default_rng(0), []
        for index, pose in enumerate(truth):
            ranges = self.laser.ranges(pose, rng)
            scan = self.laser.message(100 + 0.2 * index, sweep(index, ranges) if sweep else ranges)
            moments.append(Moment(scan, (odometry or truth)[index], (believed or truth)[index]))
        return list(localizer_stream(grid or self.grid, moments, **stream))

    @staticmethod
    def config(events, **scan):
        """The laser and the localizer as discovered. The wheels are left to their own tests."""
        samples = {}
        for _, topic, message in events:
            samples.setdefault(topic, []).append(message)
        samples.pop("/odom", None)
        config = discover({topic: m[0].__msgtype__ for topic, m in samples.items()}, samples)
        laser = config.channels["laser"]
        laser = replace(laser, scan=replace(laser.scan, **scan))
        return replace(config, channels={**config.channels, "laser": laser})

    def watch(self, events, config=None):
        return list(replay(config or self.config(events), events))

    @staticmethod
    def states(reports, start=1.0, end=1e9):
        return {report.state.name for report in reports if start <= report.stamp - 100 <= end}

    @staticmethod
    def channel(report, name="laser"):
        return next(channel for channel in report.channels if channel.name == name)


@pytest.fixture(scope="session")
def office():
    generated = building(7)
    return Scene(generated.grid, generated.route)


@pytest.fixture(scope="session")
def corridor(office):
    """Two bare walls at y = -1 and y = 1, from x = -30 to an end wall at x = 30."""
    cells = np.full((60, 1210), -1, np.int8)
    cells[8:52, :1202], cells[10:50, :1200] = 100, 0
    return Scene(replace(office.grid, cells=cells, origin=(-30.0, -1.5, 0.0)))
