import signal

from dds_harness import ODOMETRY, WHEELS, odometry, tick, until

CLOCK = "rosgraph_msgs/msg/Clock"


def test_field_case_each_silent_input_is_named_with_its_reason(network):
    """ros2/rosbag2#1527"""
    channels = {name: {"topic": name, "type": ODOMETRY} for name in ("absent", "wrong", "twice")}
    channels["picky"] = {"topic": "picky", "type": ODOMETRY, "reliability": "reliable"}
    network.advertise("wrong", "sensor_msgs/msg/Imu")
    network.advertise("picky", ODOMETRY, reliable=False)
    twice = network.advertise("twice", ODOMETRY), network.advertise("twice", ODOMETRY)
    heard = {name: network.channel(name) for name in channels}
    diagnostics = network.diagnostics()
    network.monitor(channels=channels)
    heard["absent"].next()

    def says(name, words):
        until(lambda: heard[name]() and words in heard[name]()[-1].detail, patience=5.0)
        return heard[name]()[-1].state == heard[name]()[-1].UNKNOWN

    assert says("absent", f"nothing publishes {network.namespace}/absent")
    assert says("wrong", f"as sensor_msgs/msg/Imu, not {ODOMETRY}")
    assert says("picky", "incompatible QoS")
    diagnostics.next(
        lambda m: any("has 2 publishers" in s.message and s.level == s.WARN for s in m.status[1:]),
        patience=5.0,
        meanwhile=lambda: twice[0].publish(odometry()),
    )

    watch = network.psa("watch", "--node", f"{network.namespace}/psa")
    for words in "nothing publishes", "not nav_msgs", "incompatible QoS", "2 publishers":
        until(lambda words=words: words in watch.output)
    assert watch.finish(signal.SIGINT) == 0


def test_a_publisher_that_restarts_is_silent_and_then_trusted_again(network):
    network.monitor("-r", "odom:=base/odom", channels=WHEELS, probation=0.2)
    wheels = network.channel("wheels")
    for _ in range(2):
        odom = network.advertise("base/odom", ODOMETRY, reliable=False)
        goal = (wheels()[-1].received if wheels() else 0) + 30
        wheels.next(
            lambda m, goal=goal: m.state == m.OK and m.received > goal,
            meanwhile=lambda odom=odom: odom.publish(odometry()),
        )
        network.node.destroy_publisher(odom)
        silent = wheels.next(lambda m: "nothing publishes" in m.detail, patience=5.0)
        wheels.next(lambda m: (m.state, m.cause) == (m.FAILED, m.CAUSE_SILENT), patience=5.0)
        assert "base/odom" in silent.detail
    assert network.call("psa/reset", "std_srvs/srv/Trigger").success
    wheels.next(lambda m: m.state == m.UNKNOWN, patience=5.0)


def test_any_field_of_a_type_with_no_fast_decoder_is_monitored(network):
    kind = "nav2_msgs/msg/SpeedLimit"
    network.monitor(channels={"limit": {"topic": "limit", "type": kind, "field": "speed_limit"}})
    publisher, limit = network.advertise("limit", kind), network.channel("limit")

    def send(value):
        return lambda: publisher.publish(publisher.msg_type(speed_limit=value))

    limit.next(lambda m: m.state == m.OK, meanwhile=send(1.5))
    failed = limit.next(lambda m: m.state == m.FAILED, meanwhile=send(float("nan")))
    assert failed.cause == failed.CAUSE_INVALID


def test_the_heartbeat_names_a_clock_that_is_missing_or_stops_and_follows_a_loop(network):
    network.monitor(channels=WHEELS, use_sim_time=True)
    status, clock = network.status(), network.advertise("clock", CLOCK)
    first = status.next()
    assert (first.state, first.cause) == (first.UNKNOWN, first.CAUSE_CLOCK)
    assert "/clock" in first.message

    status.next(lambda m: m.header.stamp.sec == 500, meanwhile=lambda: clock.publish(tick(500.0)))
    stopped = status.next(lambda m: m.state == m.FAILED, patience=5.0)
    assert stopped.cause == stopped.CAUSE_CLOCK
    assert status.next().header.stamp.sec == 500

    looped = status.next(
        lambda m: m.header.stamp.sec == 100, meanwhile=lambda: clock.publish(tick(100.0))
    )
    assert (looped.state, looped.cause != looped.CAUSE_CLOCK) == (looped.UNKNOWN, True)
