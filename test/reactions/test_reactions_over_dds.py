import signal

import pytest
from dds_harness import WHEELS, Network, until
from live_rig import Live

from psa_ros.monitor.reactions.commands import Seed
from psa_ros.monitor.report import Pose
from psa_ros.ros.interfaces import interface
from psa_ros.ros.tap import drain, profile, tap
from psa_ros.sim.faults import Fault
from psa_ros.sim.navigation import TELEOP
from psa_ros.sim.rovers import FieldRover, OfficeRover

BOOL, LIMIT = "std_msgs/msg/Bool", "nav2_msgs/msg/SpeedLimit"
SET_BOOL, TRIGGER = "std_srvs/srv/SetBool", "std_srvs/srv/Trigger"
HALT = {"type": "stop"}
ON_GPS = {"channel": "gps"}


def blackout(seconds):
    return [Fault("dropout", topic, 7.0, seconds) for topic in ("/odom", "/imu/data", "/gps/fix")]


def spoof(seconds=1e3):
    return [Fault("jump", "/gps/fix", 7.0, seconds, size=40.0)]


def failed(status):
    return status.state == status.FAILED


def released(status):
    return not status.reactions


def test_a_stop_closes_with_the_verdict_halts_the_robot_and_opens_on_recovery(network):
    halt = {**HALT, "cmd_vel_topic": "stamped"}
    live = Live(network, FieldRover(faults=blackout(4.0)), plain=HALT, stamped=halt)
    lock = live.listen("psa/lock", BOOL)
    zeros = live.listen("stamped", "geometry_msgs/msg/TwistStamped")
    live.connect("psa/lock", "stamped", "cmd_vel_stop")
    assert lock.next().data, "there is no verdict yet"
    live.drive(7.0)
    assert live.rover.truth.speed > 0.2
    stopped_zeros = len(zeros())

    assert live.drive_until(failed).reactions == ["plain", "stamped"]
    until(lambda: lock()[-1].data and len(zeros()) > stopped_zeros)
    live.drive(2.5)
    assert live.rover.truth.speed == 0.0
    assert zeros()[-1].twist == interface("geometry_msgs/msg/Twist")()

    live.drive_until(released)
    live.drive_until(lambda _: live.rover.truth.speed > 0.5)


def test_a_gross_fault_closes_the_lock_in_the_cycle_of_its_verdict(network):
    live = Live(network, FieldRover(faults=spoof()), halt={**HALT, **ON_GPS})
    kinds = {"psa/lock": BOOL, "psa/status": "psa_ros/msg/Status"}
    lock, status = (tap(network.node, interface(k), t, profile(4000)) for t, k in kinds.items())
    live.connect("psa/lock").drive(6.5)
    drain(lock), drain(status)
    live.drive(1.5)
    closed = next(info["source_timestamp"] for message, info in drain(lock) if message.data)
    verdicts = [info["source_timestamp"] for message, info in drain(status) if message.suspects]
    assert closed < verdicts[0], "the lock goes out ahead of the status of its own cycle"


def test_a_killed_monitor_stops_the_robot_and_a_person_can_still_drive(network):
    live = Live(network, FieldRover(), halt=HALT).connect("psa/lock")
    rover = live.rover
    live.drive_until(lambda _: rover.truth.speed > 1.0)
    live.monitor.kill()
    live.drive(4.0)
    assert rover.truth.speed == 0.0
    for _ in range(20):
        rover.mux.command(rover.truth.time, TELEOP, (0.5, 0.0))
        live.step()
    assert rover.truth.speed > 0.4


def test_only_the_operator_releases_a_hold_across_deactivation_and_a_clock_jump(network):
    halt = {**HALT, **ON_GPS, "override_time": 2.0}
    live = Live(network, FieldRover(faults=spoof()), halt=halt)
    lock = live.listen("psa/lock", BOOL)
    live.connect("psa/lock").drive(8.0)
    held_from = len(lock())
    assert network.transition("deactivate")
    assert not network.call("psa/override", SET_BOOL, data=True).success
    assert network.transition("activate")
    assert live.drive(4.0)[-1].state == live.status()[-1].OK
    live.offset = -100.0
    assert live.drive(4.0)[-1].reactions == ["halt"]
    live.diagnosis("halt", "waiting for the operator")
    assert all(message.data for message in lock()[held_from:])

    assert network.call("psa/override", SET_BOOL, data=True).message == "lifted halt for 2 s"
    assert not live.drive(1.0)[-1].reactions
    assert not lock()[-1].data
    assert live.drive(1.5)[-1].reactions == ["halt"]

    assert network.call("psa/reset", TRIGGER).success
    live.drive_until(released)
    until(lambda: not lock()[-1].data)
    assert live.monitor.finish(signal.SIGTERM) == 0
    until(lambda: lock()[-1].data)


def test_slow_select_call_and_gate_act_and_are_released(network):
    live = Live(
        network,
        rover := FieldRover(faults=spoof(3.0)),
        slow={"type": "slow", "percent": 25.0, **ON_GPS},
        gently={"type": "select", "cautious": "Careful", **ON_GPS},
        light={"type": "call", "service": "light", "service_type": "SetBool", **ON_GPS},
        pause={"type": "call", "service": "pause", "service_type": "Empty", **ON_GPS},
        gate={"type": "gate", "output_topic": "gps/fix_gated", **ON_GPS},
    )
    light = live.serve("light", SET_BOOL, success=True)
    pause = live.serve("pause", "std_srvs/srv/Empty")
    limits, zones = live.listen("speed_limit", LIMIT), network.advertise("speed_limit", LIMIT)
    sent, relayed = (live.listen(t, rover.sensors[2].type) for t in ("gps/fix", "gps/fix_gated"))
    live.connect("gps/fix_gated", "controller_selector")
    until(lambda: zones.get_subscription_count() == 3)
    zones.publish(zones.msg_type(percentage=True, speed_limit=80.0))
    live.drive(6.5)
    assert not (light or pause or limits()[1:])

    live.drive(2.0)
    until(lambda: limits()[2:])
    assert [m.speed_limit for m in limits()[1:3]] == [25.0, 25.0]
    zones.publish(zones.msg_type(percentage=True, speed_limit=10.0))
    live.drive(1.5)
    assert rover.truth.speed < 0.25
    late = live.listen("controller_selector", "std_msgs/msg/String", latched=True)
    assert until(late, meanwhile=live.step)[0].data == "Careful"

    live.drive_until(released)
    until(lambda: len(light) == 2 and late()[-1].data == "FollowPath", meanwhile=live.step)
    live.drive(1.0)
    assert ([request.data for request in light], len(pause)) == ([True, False], 1)
    assert limits()[-1].speed_limit == 10.0
    assert rover.error < 1.0
    originals = {(m.header.stamp.sec, m.header.stamp.nanosec): m for m in sent()}
    assert all(m == originals[m.header.stamp.sec, m.header.stamp.nanosec] for m in relayed())
    assert max(m.longitude for m in relayed()) < max(m.longitude for m in sent()) - 25.0 / 75e3
    assert relayed()[-1] in sent()[-4:]


def test_cancel_ends_the_waypoint_follower_first(network):
    rover, cancelled = FieldRover(faults=spoof()), []
    cancel = rover.navigator.cancel
    rover.navigator.cancel = lambda action: cancelled.append(action) or cancel(action)
    live = Live(network, rover, give_up={"type": "cancel", **ON_GPS}).connect()
    live.drive(7.0)
    until(lambda: len(cancelled) == 3, meanwhile=live.step)
    live.drive(3.0)
    assert cancelled == ["follow_waypoints", "navigate_through_poses", "navigate_to_pose"]
    assert rover.truth.speed == 0.0


def test_a_missing_silent_or_refusing_server_is_shown_and_blocks_nothing(network):
    live = Live(
        network, FieldRover(faults=spoof()), horn={"type": "call", "service": "horn", **ON_GPS}
    )
    entry = live.connect().diagnosis("horn", "horn has no server")
    assert entry.level == entry.WARN
    live.drive_until(lambda status: status.reactions)
    requests = live.serve("horn", TRIGGER, success=False, message="no air")
    entry = live.diagnosis("horn", "horn does not answer", spin=False)
    assert entry.level == entry.ERROR
    assert not requests
    live.diagnosis("horn", "refused: no air")
    assert len(requests) >= 2


def test_a_dry_run_reports_and_touches_nothing(network):
    reactions = {kind: {"type": kind, "dry_run": True, **ON_GPS} for kind in ("stop", "cancel")}
    live = Live(network, FieldRover(faults=spoof()), **reactions).connect()
    assert sorted(live.drive(9.0)[-1].reactions) == ["cancel (dry run)", "stop (dry run)"]
    assert live.rover.navigator.following
    assert not network.node.count_publishers(f"{network.namespace}/psa/lock")


def test_a_lost_localizer_is_reseeded_and_the_robot_drives_on(network):
    rover = OfficeRover(1)
    live = Live(network, rover, halt=HALT, reseed={"type": "relocalize"}).connect("psa/lock")
    live.drive(10.0)
    x, y, yaw = rover.localizer.pose
    rover.localizer.reseed(Seed(Pose("map", x + 2.0, y + 1.0, yaw + 1.0), 0.05, 0.05))
    assert live.drive_until(failed, 3.0).reactions == ["halt", "reseed"]
    live.drive_until(released)
    assert rover.error < 0.5
    live.drive_until(lambda _: rover.truth.speed > 0.3)


def test_two_robots_in_two_namespaces_react_alone(network, tmp_path_factory):
    with Network(tmp_path_factory.mktemp("other")) as other:
        robots = [
            Live(net, FieldRover(faults=faults), halt={**HALT, **ON_GPS})
            for net, faults in ((network, spoof()), (other, []))
        ]
        for robot in robots:
            robot.status.next()
        for robot in robots:
            robot.connect("psa/lock")
        for _ in range(200):
            spoofed, healthy = (robot.step() for robot in robots)
        assert (spoofed.reactions, healthy.reactions) == (["halt"], [])
        assert [robot.rover.truth.speed > 0.5 for robot in robots] == [False, True]


@pytest.mark.parametrize(
    ("reaction", "words"),
    [
        ({"type": "call", "service": "a b"}, "reactions.r: "),
        ({"type": "gate", "channel": "wheels", "output_topic": "odom"}, "would hear itself"),
    ],
)
def test_a_bad_name_is_refused_in_one_line(network, reaction, words):
    monitor = network.monitor(channels=WHEELS, reactions={"r": reaction})
    assert monitor.finish() == 2
    assert words in monitor.output.splitlines()[-1]
    assert "Traceback" not in monitor.output
