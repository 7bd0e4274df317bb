"""Write a stream of messages as a rosbag2 folder."""

from collections.abc import Iterable
from pathlib import Path

from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer

from psa_ros.sim.messages import TYPES, Event

_UNSET = QosTime(0, 0)
LATCHED = Qos(
    QosHistory.KEEP_LAST,
    1,
    QosReliability.RELIABLE,
    QosDurability.TRANSIENT_LOCAL,
    _UNSET,
    _UNSET,
    QosLiveliness.AUTOMATIC,
    _UNSET,
    avoid_ros_namespace_conventions=False,
)


def mcap_writer(path: Path) -> Writer:
    """Return a writer of a new MCAP folder, in the newest layout that Humble also plays."""
    return Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)


def write_bag(path: Path, stream: Iterable[Event], writer: Writer | None = None) -> Path:
    """Write rosbags-typed standard messages to a new folder, and return its path."""
    connections = {}
    with writer or mcap_writer(path) as bag:
        for time, topic, message in stream:
            kind = message.__msgtype__
            if topic not in connections:
                qos = [LATCHED] if topic in ("/tf_static", "/map") else []
                connections[topic] = bag.add_connection(
                    topic, kind, typestore=TYPES, offered_qos_profiles=qos
                )
            bag.write(connections[topic], round(time * 1e9), TYPES.serialize_cdr(message, kind))
    return path
