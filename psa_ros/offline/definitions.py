"""Message definitions: a bag's own where it has them, or else the standard ones."""

from functools import cache

from rosbags.interfaces import MessageDefinition, MessageDefinitionFormat
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

_HEADER = "std_msgs/msg/Header"
_IDL_SEPARATOR = "=" * 80 + "\nIDL: "


@cache
def standard_types() -> Typestore:
    """Return Humble's types, since later distributions store definitions in their bags."""
    return get_typestore(Stores.ROS2_HUMBLE)


@cache
def types_for(name: str, definition: MessageDefinition) -> Typestore | None:
    """Return a store that can decode the type ``name`` from CDR, or None if nothing defines it.

    Each type has its own store, so that one broken definition spoils no other topic.
    """
    try:
        if definition.format == MessageDefinitionFormat.MSG:
            types = get_types_from_msg(definition.data, name)
        else:
            types = {}
            for section in definition.data.split(_IDL_SEPARATOR)[1:]:
                types.update(get_types_from_idl(section.partition("\n")[2]))
        if definition.data:
            standard = standard_types().fielddefs
            # ROS 1 has no definition of time, and its header has a field that CDR leaves out.
            types.update({key: standard[key] for key in standard if key.startswith("builtin_")})
            types[_HEADER] = standard[_HEADER]
            store = get_typestore(Stores.EMPTY)
            store.register(types)
            store.get_msgdef(name)
            return store
    except Exception:  # The parser fails in many ways on a text that it does not know.
        return standard_types() if name in standard_types().types else None
    return standard_types() if name in standard_types().types else None
