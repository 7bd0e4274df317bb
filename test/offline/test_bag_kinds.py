import shutil
import sqlite3

import pytest
from bag_kit import drive, read
from rosbags import rosbag1
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from psa_ros.errors import UserError
from psa_ros.offline.bags import open_bag
from psa_ros.sim.messages import TYPES
from psa_ros.sim.recording import write_bag

MCAP, SQLITE = StoragePlugin.MCAP, StoragePlugin.SQLITE3


@pytest.fixture(scope="module")
def expected():
    return [
        (round(t * 1e9), n, bytes(TYPES.serialize_cdr(m, m.__msgtype__))) for t, n, m in drive()
    ]


def record(path, plugin=MCAP, compression=CompressionMode.NONE, events=None):
    """Write a bag, and return its storage file."""
    writer = Writer(path, version=9, storage_plugin=plugin)
    writer.set_compression(compression, CompressionFormat.ZSTD)
    write_bag(path, events or drive(), writer)
    return next(file for file in path.iterdir() if file.name != "metadata.yaml")


def record_ros1(path, compression=None):
    noetic, connections = get_typestore(Stores.ROS1_NOETIC), {}
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 20_000
    if compression:
        writer.set_compression(compression)
    with writer:
        for time, topic, message in drive()[1:]:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic[1:], kind, typestore=noetic)
            raw = TYPES.cdr_to_ros1(TYPES.serialize_cdr(message, kind), kind)
            writer.write(connections[topic], round(time * 1e9), raw)
    return path


def cut(file, share=0.7):
    data = file.read_bytes()
    file.write_bytes(data[: int(len(data) * share)])


@pytest.mark.parametrize(
    ("plugin", "compression"),
    [(MCAP, mode) for mode in CompressionMode]
    + [(SQLITE, mode) for mode in CompressionMode if mode != CompressionMode.STORAGE],
)
def test_every_storage_reads_as_a_folder_and_as_a_bare_file(
    tmp_path, expected, plugin, compression
):
    folder = tmp_path / "école 50% #1?"
    file = record(tmp_path / "bag", plugin, compression)
    file.parent.rename(folder)
    assert read(folder) == (expected, [])
    assert read((folder / file.name).rename(tmp_path / f"été #2 {file.name}")) == (expected, [])


@pytest.mark.parametrize("compression", [None, *rosbag1.Writer.CompressionFormat])
def test_a_ros1_bag_gives_cdr_and_absolute_topics(tmp_path, expected, compression):
    assert read(record_ros1(tmp_path / "old.bag", compression)) == (expected[1:], [])


def test_a_split_bag_without_metadata_is_read_in_order(tmp_path, expected):
    (folder := tmp_path / "split").mkdir()
    for number, events in ((9, drive()[:200]), (10, drive()[200:])):
        record(tmp_path / str(number), events=events).rename(folder / f"split_{number}.mcap")
    records, notes = read(folder)
    assert records == expected and "metadata.yaml" in notes[0]


def test_a_missing_file_of_a_split_bag_is_told(tmp_path, expected):
    record(tmp_path / "bag")
    metadata = tmp_path / "bag" / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("  - bag.mcap", "  - bag.mcap\n  - gone.mcap"))
    assert read(tmp_path / "bag") == (expected, ["gone.mcap is missing from the bag."])


def test_a_humble_bag_without_definitions_decodes_all_but_its_custom_types(tmp_path):
    file = record(tmp_path / "bag", SQLITE)
    with sqlite3.connect(file) as database:
        database.execute("DROP TABLE message_definitions")
        database.execute("UPDATE schema SET schema_version = 3")
        database.execute("UPDATE topics SET type = 'acme/msg/Fix' WHERE name = '/gps/fix'")
    with open_bag(file) as bag:
        assert next(bag.messages(["/odom"], fast=False))[2].child_frame_id == "base_link"
        with pytest.raises(UserError, match="acme/msg/Fix"):
            next(bag.messages(["/gps/fix"]))


@pytest.mark.parametrize(
    "make",
    [
        lambda path: record(path),
        lambda path: record(path, MCAP, CompressionMode.STORAGE, drive(40)),
        lambda path: record(path, MCAP, CompressionMode.FILE),
        lambda path: record(path, SQLITE),
        lambda path: record_ros1(path.with_suffix(".bag")),
        lambda path: record_ros1(path.with_suffix(".bag"), rosbag1.Writer.CompressionFormat.LZ4),
    ],
)
def test_a_file_cut_short_gives_its_beginning_and_says_so(tmp_path, make):
    file = make(tmp_path / "bag")
    whole, _ = read(file)
    cut(file)
    records, notes = read(file)
    assert len(whole) / 3 < len(records) < len(whole) and records == whole[: len(records)]
    assert len(notes) == 1 and "cut short" in notes[0]


def test_an_mcap_file_with_no_index_is_read_whole(tmp_path, expected):
    file = record(tmp_path / "bag")
    data = file.read_bytes()
    file.write_bytes(data[:-28] + bytes(20) + data[-8:])
    assert read(file) == (expected, [])


def test_a_tail_of_zeros_ends_a_file(tmp_path, expected):
    file = record(tmp_path / "bag")
    file.write_bytes(file.read_bytes()[:-200] + bytes(5000))
    records, notes = read(file)
    assert records == expected and "cut short" in notes[0]


def test_reading_goes_on_after_a_damaged_chunk(tmp_path):
    file = record(tmp_path / "bag", MCAP, CompressionMode.STORAGE, drive(170))
    whole, _ = read(file)
    data = file.read_bytes()
    second = data.index(b"\x28\xb5\x2f\xfd", len(data) // 4)
    file.write_bytes(data[:second] + bytes(4) + data[second + 4 :])
    records, notes = read(file)
    assert records[0] == whole[0] and records[-1] == whole[-1] and set(records) < set(whole)
    assert len(records) == len(set(records)) and "damaged" in notes[0]


def test_messages_left_in_a_journal_are_read_and_the_bag_is_untouched(tmp_path, expected):
    file = record(tmp_path / "bag", SQLITE)
    database = sqlite3.connect(file, isolation_level=None)
    database.execute("PRAGMA journal_mode = WAL")
    last = "SELECT topic_id, timestamp + 1, data FROM messages ORDER BY id DESC LIMIT 1"
    database.execute(f"INSERT INTO messages (topic_id, timestamp, data) {last}")
    crashed = shutil.copytree(file.parent, tmp_path / "crashed")
    database.close()
    before = {f.name: f.read_bytes() for f in crashed.iterdir()}
    assert len(read(crashed)[0]) == len(expected) + 1
    assert {f.name: f.read_bytes() for f in crashed.iterdir()} == before


def test_only_chosen_topics_are_decoded_and_damaged_messages_are_counted(tmp_path):
    file = record(tmp_path / "bag", SQLITE)
    with sqlite3.connect(file) as database:
        odom = "(SELECT id FROM topics WHERE name = '/odom')"
        database.execute(f"UPDATE messages SET data = x'00010000ff' WHERE topic_id = {odom}")
    with open_bag(file) as bag:
        assert all(message for _, _, message in bag.messages(["/gps/fix"])) and not bag.notes
        assert {message for _, _, message in bag.messages(["/odom"])} == {None}
        assert bag.notes == [f"{bag.topics['/odom'].count} messages on /odom could not be decoded."]


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "a.mcap.zstd", "a.txt"])
@pytest.mark.parametrize("content", [b"", b"not a bag" * 100])
def test_what_is_no_bag_is_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=name):
        read(tmp_path / name)


def test_a_folder_of_unrelated_bags_is_not_taken_for_one(tmp_path):
    for name in ("monday", "tuesday"):
        record(tmp_path / name).rename(tmp_path / f"{name}.mcap")
    with pytest.raises(UserError, match="several bags"):
        read(tmp_path)
