"""Raw CDR to message objects, with rosbags: several times quicker than rclpy's own decoding."""

from collections.abc import Callable
from functools import cache
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from psa_ros.inputs.overlay import overlaid
from psa_ros.inputs.scan_cloud import CLOUD_DECODERS

Decoder = Callable[[bytes], Any]

_store = cache(get_typestore)


def decoder(type_name: str, *, read_only: bool = False) -> Decoder | None:
    """The decoder of a standard message type, or None. It raises ValueError on bad bytes.

    ``read_only`` is quicker still, for messages that are not copied, changed or sent on.
    """
    if type_name in CLOUD_DECODERS:
        return CLOUD_DECODERS[type_name]
    if type_name not in _store(Stores.ROS2_JAZZY).fielddefs:
        return None
    # A few types, such as Range, grew after Humble. Only a message's length tells them apart.
    order = [Stores.ROS2_JAZZY, Stores.ROS2_HUMBLE]
    usual = _store(order[0]).deserialize_cdr

    def decode(raw: bytes) -> Any:
        nonlocal usual
        try:
            return usual(raw, type_name)
        except SerdeError as error:
            other = _store(order[1]).deserialize_cdr
            try:
                message = other(raw, type_name)
            except (SerdeError, KeyError):
                raise ValueError(f"not a valid {type_name}") from error
            order.reverse()
            usual = other
            return message

    if read_only:
        return overlaid(decode, lambda: _store(order[0]).fielddefs, type_name)
    return decode
