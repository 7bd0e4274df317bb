"""Copy a bag with a fault on one topic."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rosbags.interfaces import Connection
from rosbags.rosbag2 import Writer

from psa_ros.errors import UserError
from psa_ros.offline.atomic import staged
from psa_ros.offline.bags import Bag, Topic
from psa_ros.offline.replay import Event, absolute
from psa_ros.sim.faults import Fault, inject
from psa_ros.sim.recording import LATCHED, mcap_writer

_NO_HASH = "RIHS01_" + "0" * 64


def copy_with_fault(
    bag: Bag, fault: Fault, output: Path, progress: Callable[[float], None] = lambda fraction: None
) -> int:
    """Write a new MCAP folder, and return how many messages fell within the fault.

    Every other topic keeps its bytes and its log times.
    """
    name = absolute(fault.topic)
    if name not in bag.topics:
        raise UserError(f"{bag.path} has no topic {name}; it has {', '.join(sorted(bag.topics))}")
    if output.exists():
        raise UserError(f"{output}: exists already, and a bag is never overwritten")
    if output.suffix in (".bag", ".db3"):
        raise UserError(f"{output}: the copy is an MCAP file or folder; name it so")
    if fault.start > bag.duration:
        raise UserError(
            f"--start {fault.start:g} is past the end of {bag.path} ({bag.duration:.1f} s)"
        )
    topic, hits = bag.topics[name], 0
    edits = fault.kind != "dropout" and (fault.kind != "delay" or fault.restamp)
    decode = bag.decoder(name, fast=False) if edits else bytes

    # Times count from the bag's start here, where floats still hold every nanosecond.
    def source() -> Iterator[Event]:
        nonlocal hits
        for index, (logged, source_topic, raw) in enumerate(bag.records()):
            time = (logged - bag.start_ns) / 1e9
            if not index % 1000:
                progress(time / (bag.duration or 1.0))
            if source_topic == name:
                hits += fault.start <= time < fault.start + fault.duration
                if (message := decode(raw)) is not None:
                    yield time, name, message
            else:
                yield time, source_topic, raw

    with staged(output.parent) as stage:
        bare = output.suffix == ".mcap"
        folder = stage / (output.stem if bare else output.name)
        with mcap_writer(folder) as writer:
            connections = {key: copy_connection(writer, value) for key, value in bag.topics.items()}
            for time, key, data in inject(source(), [fault], origin=0.0):
                if key == name and edits and topic.types:
                    data = topic.types.serialize_cdr(data, topic.type)
                writer.write(connections[key], bag.start_ns + round(time * 1e9), data)
        if not hits:
            raise UserError(f"{name} has no message in that span of {bag.path}")
        if bare:
            (folder / output.name).replace(stage / output.name)
            (folder / "metadata.yaml").unlink()
            folder.rmdir()
    return hits


def copy_connection(writer: Writer, topic: Topic) -> Connection:
    """Add a recorded topic to a new bag, with its definition and its QoS."""
    definition: dict[str, Any] = {"typestore": topic.types}
    if topic.types is None:
        definition = {"msgdef": topic.definition.data, "rihs01": _NO_HASH}
    qos = topic.qos or [LATCHED] * topic.latched
    return writer.add_connection(topic.name, topic.type, offered_qos_profiles=qos, **definition)
