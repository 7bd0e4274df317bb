"""Simulated drives through the real inputs and engine."""

from psa_ros.monitor.report import State
from psa_ros.offline.replay import Replay
from psa_ros.sim.edits import changed
from psa_ros.sim.messages import heading
from psa_ros.sim.robot import FIELD
from psa_ros.sim.sensors import Gnss, Imu, Wheels
from psa_ros.sim.simulator import Simulator

WHEELS, IMU, GPS = Wheels(), Imu(rate=25.0), Gnss()
CRUISE, STOP = (1.5, 0.0), (0.0, 0.0)


class Drive:
    """``go`` advances the robot and returns that stretch's reports."""

    def __init__(self, sensors=(WHEELS, IMU, GPS), vehicle=FIELD, *faults, seed=0, **settings):
        self.simulator = Simulator(sensors, vehicle, seed=seed, faults=faults)
        self.now = self.simulator.start
        self.watch(self.simulator.config(**settings))

    def watch(self, config):
        self.replay = Replay(config)
        self.engine = self.replay.engine

    def go(self, seconds, command=None, edit=None):
        """``edit`` takes each event and returns those to feed in its place."""
        reports = []
        for _ in range(round(seconds * 20)):
            events = self.simulator.step(0.05, command)
            self.replay.feed([new for e in events for new in edit(*e)] if edit else events)
            self.now += 0.05
            reports.append(self.engine.step(self.now))
        return reports

    def learn(self):
        """Weave and then cruise until 50 s, when every model is learned."""
        self.go(4, STOP)
        for turn in (0.0, 0.3, -0.4, 0.1, 0.5, -0.2):
            self.go(6, (1.5, turn))
        last = self.go(10, CRUISE)[-1]
        assert (last.state, last.learning) == (State.OK, False), last.message
        return self


def channel(report, name):
    return next(each for each in report.channels if each.name == name)


def worst(reports, name=None):
    return max((channel(report, name) if name else report).state for report in reports)


def first(reports, name=None, state=State.DEGRADED):
    """Return the seconds until the robot or a channel was at least so bad, and its report."""
    for index, report in enumerate(reports):
        subject = channel(report, name) if name else report
        if subject.state >= state:
            return (index + 1) * 0.05, subject
    raise AssertionError(f"{name or 'the robot'} was never {state.name}")


def on(topic, change):
    """Return an edit that passes one topic's messages through ``change``, or drops them."""

    def edit(time, name, message):
        if name != topic:
            return [(time, name, message)]
        return [(time, name, change(message))] if change else []

    return edit


def speed_alone(message):
    """Make odometry that of a car, which tells no turn."""
    message = changed(message, "twist.twist.angular.z", 0.0)
    return changed(message, "pose.pose.orientation", heading(0.0))
