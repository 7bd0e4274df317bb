import sqlite3

import pytest
from bag_kit import drive, psa, read, refusal
from pymap3d import geodetic2enu
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import Writer

from psa_ros.offline.bags import open_bag
from psa_ros.sim.recording import write_bag

JUMP = ["--topic", "gps/fix", "--fault", "jump", "--size", 5, "--start", 4, "--duration", 2]


@pytest.fixture
def bag(tmp_path):
    return write_bag(tmp_path / "bag", drive(), Writer(tmp_path / "bag", version=9))


@pytest.mark.parametrize("name", ["copy", "copy.mcap"])
def test_only_the_faulted_messages_differ(tmp_path, bag, name):
    assert psa("inject", bag, *JUMP, "-o", tmp_path / name).code == 0
    assert {path.name for path in tmp_path.iterdir()} == {"bag", name}
    pairs = zip(read(bag)[0], read(tmp_path / name)[0], strict=True)
    changed = [(before, after) for before, after in pairs if before != after]
    assert len(changed) == 10 and all(a[:2] == b[:2] for a, b in changed)
    with AnyReader([tmp_path / name]) as reader:
        a, b = (reader.deserialize(r[2], "sensor_msgs/msg/NavSatFix") for r in changed[0])
    moved = geodetic2enu(b.latitude, b.longitude, 0, a.latitude, a.longitude, 0)
    assert moved == pytest.approx((5, 0, 0), abs=1e-3)
    with open_bag(tmp_path / name) as copy:
        assert copy.topics["/tf_static"].latched


def test_a_type_with_no_definition_is_copied_and_can_drop_out(tmp_path, bag):
    with sqlite3.connect(bag / "bag.db3") as database:
        database.execute("UPDATE topics SET type = 'acme/msg/Wheels' WHERE name = '/odom'")
    options = ["--topic", "/odom", "--fault", "dropout", "--start", 4, "--duration", 2]
    assert psa("inject", bag, *options, "-o", tmp_path / "copy").code == 0
    before, after = read(bag)[0], read(tmp_path / "copy")[0]
    assert len(before) - len(after) == 20 and set(after) < set(before)


def test_a_ros1_bag_becomes_a_ros2_bag(data, tmp_path):
    options = ["--topic", "/imu/data", "--fault", "bias", "--size", 0.1]
    source = data / "odd" / "jackal_simulated.bag"
    assert psa("inject", source, *options, "-o", tmp_path / "copy").code == 0
    with open_bag(source) as old, open_bag(tmp_path / "copy") as new:
        a, b = (next(one.messages(["/imu/data"]))[2].angular_velocity for one in (old, new))
    assert b.z - a.z == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--topic", "/nope"], "/gps/fix"),
        (["--start", 99], "--start"),
        (["--duration", 0], "no message"),
        (["--size", "nan"], "--size"),
        (["--fault", "freeze"], "--size"),
        (["--fault", "noise", "--size", -1], "negative"),
        (["--axis", "vx"], "vx"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(tmp_path, bag, options, named):
    assert named in refusal("inject", bag, *JUMP, *options, "-o", tmp_path / "copy")
    assert list(tmp_path.iterdir()) == [bag]


def test_a_bag_is_never_overwritten(bag):
    before = read(bag)
    assert "exists" in refusal("inject", bag, *JUMP, "-o", bag)
    assert read(bag) == before
