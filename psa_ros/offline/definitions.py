"""Message definitions: a bag's own where it has them, or else the standard ones."""

from contextlib import suppress
from functools import cache

from rosbags.interfaces import MessageDefinition, MessageDefinitionFormat
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

_IDL_SEPARATOR = "=" * 80 + "\nIDL: "
_FROM_ROS2 = (
    "builtin_interfaces/msg/Time",
    "builtin_interfaces/msg/Duration",
    "std_msgs/msg/Header",
)
"""ROS 1 has no definition of time, and its header has a field that CDR leaves out."""


@cache
def _standard() -> Typestore:
    """Return Humble's types, since later distributions store definitions in their bags."""
    return get_typestore(Stores.ROS2_HUMBLE)


@cache
def types_for(name: str, definition: MessageDefinition) -> Typestore | None:
    """Return a store that can decode the type ``name`` from CDR, or None if nothing defines it.

    Each type has its own store, so that one broken definition spoils no other topic.
    """
    if definition.data:
        with suppress(Exception):  # The parser fails in many ways on a text it does not know.
            return _parse(name, definition)
    return _standard() if name in _standard().types else None


def _parse(name: str, definition: MessageDefinition) -> Typestore:
    if definition.format == MessageDefinitionFormat.MSG:
        types = get_types_from_msg(definition.data, name)
    else:
        types = {}
        for section in definition.data.split(_IDL_SEPARATOR)[1:]:
            types.update(get_types_from_idl(section.partition("\n")[2]))
    store = get_typestore(Stores.EMPTY)
    store.register(types | {key: _standard().fielddefs[key] for key in _FROM_ROS2})
    store.get_msgdef(name)
    return store
