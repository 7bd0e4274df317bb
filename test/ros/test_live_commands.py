import csv
import math
import re
import time

import pytest
from dds_harness import ROBOT, serialised, tick, until

from psa_ros.offline.replay import replay
from psa_ros.sim.faults import Fault
from psa_ros.sim.recording import write_bag
from psa_ros.sim.simulator import Simulator

RATE = 16.0
"""Its period is exact in binary, so both sides cut the cycles at the same instants."""
START = 1000.0
FROM_ROOT = {name: {**channel, "topic": "/" + channel["topic"]} for name, channel in ROBOT.items()}


def test_live_and_replay_give_the_same_numbers(network):
    fault = Fault("jump", "/gps/fix", start=4.0, size=30.0)
    simulator = Simulator(faults=[fault], start=START, parked=0.5)
    cycles = [(START + (n + 1) / RATE, simulator.step(1 / RATE)) for n in range(int(6 * RATE))]

    monitor = network.monitor(channels=ROBOT, rate=RATE, use_sim_time=True)
    status, heard = network.status(), {name: network.channel(name) for name in ROBOT}
    clock = network.advertise("clock", "rosgraph_msgs/msg/Clock")
    publishers = {
        f"/{c['topic']}": network.advertise(c["topic"], c["type"]) for c in ROBOT.values()
    }
    publishers["/tf_static"] = network.advertise(
        "tf_static", "tf2_msgs/msg/TFMessage", latched=True
    )
    until(lambda: all(p.get_subscription_count() for p in [clock, *publishers.values()]))
    until(lambda: all(messages() for messages in heard.values()))

    network.diagnostics().next(lambda m: not any("publishes" in s.message for s in m.status))

    def seconds(message):
        return message.header.stamp.sec + message.header.stamp.nanosec / 1e9

    for now, events in [(START, []), *cycles]:
        for _, topic, message in events:
            publishers[topic].publish(serialised(message))
        time.sleep(0.02)  # DDS keeps no order between topics, and the tick must come last.
        clock.publish(tick(now))
        until(lambda now=now: status() and seconds(status()[-1]) == now)

    # Under sim time a message is received at its cycle's tick, so the bag logs it there.
    logged = [(now, *event[1:]) for now, events in cycles for event in events]
    bag = write_bag(network.folder / "bag", [(START, "/tf_static", logged[0][2]), *logged])
    assert (
        network.psa("replay", bag, "--config", monitor.config, "-o", "out").finish(patience=90) == 0
    )
    with (network.folder / "out" / "proficiency.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if float(row["time"]) <= 6.0]

    live = {(m.channel, seconds(m)): m for messages in heard.values() for m in messages()}
    assert {row["channel"] for row in rows} == set(ROBOT)
    assert {row["state"] for row in rows} >= {"OK", "FAILED"}
    for row in rows:
        message = live[row["channel"], START + round(float(row["time"]) * RATE) / RATE]
        assert message.state == getattr(message, row["state"]), row
        for score in "proficiency", "kl_divergence":
            assert getattr(message, score) == pytest.approx(float(row[score]), rel=1e-5), row


def played(network, bag, *options):
    """Play a bag into a monitor, and return each channel's messages."""
    monitor = network.monitor(channels=FROM_ROOT, use_sim_time=True, shared=True)
    heard = {name: network.channel(name) for name in FROM_ROOT}
    until(lambda: all(messages() for messages in heard.values()))
    play = network.psa("play", bag, *options)
    until(lambda: [messages() for messages in heard.values()] and not play.alive, patience=60)
    assert play.finish() == 0
    assert "Traceback" not in monitor.output
    assert "imu: has no static transform" not in monitor.output
    for name, messages in heard.items():
        for score in "proficiency", "kl_divergence":
            values = {getattr(message, score) for message in messages() if message.valid}
            assert len(values) > 5, (name, score)
            assert all(map(math.isfinite, values))
    return heard


def test_every_played_message_is_used_even_at_four_times_the_speed(network):
    simulator = Simulator(parked=0.5)
    events = list(simulator.run(12.0))
    *_, replayed = replay(simulator.config(), events)
    used = {channel.name: channel.received for channel in replayed.channels}
    bag = write_bag(network.folder / "bag", events)
    for name, messages in played(network, bag, "--rate", 4).items():
        sent = used[name]
        last = messages.next(lambda m, sent=sent: m.received >= sent, patience=5.0)
        assert (last.received, last.late, last.dropped, last.state) == (sent, 0, 0, last.OK)


def test_a_real_robot_with_its_imu_on_its_side_is_scored(network, data):
    bag = data / "recordings" / "husky_parking_lot"
    for messages in played(network, bag, "--rate", 5, "--end", 30).values():
        assert all(message.state != message.FAILED for message in messages())


def test_the_demo_shows_a_channel_fail_and_recover(network):
    demo = network.psa("demo", "--duration", 20)
    assert demo.finish(patience=90) == 0
    states = " ".join(re.findall(r"s  gps +([A-Z]+)", demo.output))
    assert re.search("OK.*FAILED.*OK", states)
    assert "\x1b" not in demo.output
