"""Flat parameters to a ``Config`` and back, for the node and for every command."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import MISSING, Field, dataclass, fields, is_dataclass
from difflib import get_close_matches
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from psa_ros.errors import UserError
from psa_ros.monitor.config.schema import MAX_CHANNELS, Config

ANY_NAME = "<name>"
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")
_TOKEN = re.compile(r"(?!.*__)[A-Za-z][A-Za-z0-9_]{0,63}")
_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Entry:
    """One field of a block: a value, a nested block, or a mapping of named blocks."""

    field: Field[Any]
    kind: Any
    """The value's or the block's type, without ``| None``."""
    named: bool

    @property
    def block(self) -> bool:
        return is_dataclass(self.kind)

    @property
    def default(self) -> Any:
        factory = self.field.default_factory
        return self.field.default if factory is MISSING else factory()


@cache
def _entries(block: type) -> dict[str, Entry]:
    hints = get_type_hints(block)
    entries = {}
    for field in fields(block):
        kind = hints[field.name]
        if isinstance(kind, UnionType):
            kind = next(option for option in get_args(kind) if option is not NoneType)
        named = get_origin(kind) is Mapping
        entries[field.name] = Entry(field, get_args(kind)[1] if named else kind, named)
    return entries


def settings(block: type = Config, prefix: str = "") -> Iterator[tuple[str, Entry]]:
    """Every parameter under its dotted key, with ``<name>`` for the name of a block."""
    for name, entry in _entries(block).items():
        if entry.block:
            infix = f"{ANY_NAME}." if entry.named else ""
            yield from settings(entry.kind, f"{prefix}{name}.{infix}")
        else:
            yield prefix + name, entry


def read_only_keys(keys: Iterable[str]) -> list[str]:
    """Those of ``keys`` that name a class or a path, and so must not change after start."""
    patterns = [
        re.escape(key).replace(ANY_NAME, "[^.]+")
        for key, entry in settings()
        if entry.field.metadata.get("read_only")
    ]
    return [key for key in keys if any(re.fullmatch(pattern, key) for pattern in patterns)]


def build_config(flat: Mapping[str, object]) -> Config:
    """Validate parameters under dotted keys. A mistake raises a UserError that names its key."""
    ours = {key: value for key, value in flat.items() if key.split(".")[0] not in _ROS_OWN}
    if misspelt := [key for key in ours if "" in key.split(".")]:
        raise UserError(f"{misspelt[0]}: a key cannot have an empty part")
    channels = {key.split(".")[1] for key in ours if key.startswith("channels.")}
    if len(channels) > MAX_CHANNELS:
        raise UserError(f"channels: {len(channels)} is more than the limit of {MAX_CHANNELS}")
    config: Config = _build(Config, ours, "")
    for name, reaction in config.reactions.items():
        if reaction.channel and reaction.channel not in config.channels:
            raise UserError(
                f"reactions.{name}.channel: there is no channel {reaction.channel!r}; "
                f"the nearest is {nearest(reaction.channel, config.channels or ['none'])}"
            )
    return config


def flatten(config: Any, prefix: str = "") -> dict[str, object]:
    """The inverse of ``build_config``: all values that are not the default, lists as lists."""
    flat: dict[str, object] = {}
    for name, entry in _entries(config.__class__).items():
        value = getattr(config, name)
        if value == entry.default:
            continue
        if entry.named:
            for label, block in value.items():
                flat |= flatten(block, f"{prefix}{name}.{label}.")
        elif entry.block:
            flat |= flatten(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = list(value) if isinstance(value, tuple) else value
    return flat


def nearest(word: str, valid: Iterable[str]) -> str:
    """The valid word that looks most like ``word``."""
    return get_close_matches(word[:200], list(valid), n=1, cutoff=0.0)[0]


def _groups(flat: Mapping[str, object]) -> dict[str, dict[str, object]]:
    """Split keys at their first dot. A key with none has its value under the empty key."""
    groups: dict[str, dict[str, object]] = {}
    for key, value in flat.items():
        head, _, rest = key.partition(".")
        groups.setdefault(head, {})[rest] = value
    return groups


def _build(block: type, flat: Mapping[str, object], prefix: str) -> Any:
    if "" in flat:
        raise UserError(f"{prefix[:-1]}: expected a block of parameters, not {flat['']!r}")
    entries = _entries(block)
    values: dict[str, object] = {}
    for name, group in _groups(flat).items():
        key, entry = prefix + name, entries.get(name)
        if entry is None or (not entry.block and set(group) != {""}):
            raise _unknown(block, prefix, f"{name}.{max(group)}".rstrip("."))
        if entry.named:
            values[name] = _named_blocks(entry.kind, group, key)
        elif entry.block:
            values[name] = _build(entry.kind, group, f"{key}.")
        else:
            values[name] = _value(entry, group[""], key)
    for name, entry in entries.items():
        if entry.default is MISSING and values.get(name, "") == "":
            raise UserError(f"{prefix}{name}: this parameter is required")
    try:
        return block(**values)
    except ValueError as error:
        raise UserError(f"{prefix}{error}") from error


def _unknown(block: type, prefix: str, key: str) -> UserError:
    name = [*key.split("."), ANY_NAME][1]
    valid = [known.replace(ANY_NAME, name) for known, _ in settings(block)]
    hint = f"; the nearest is {prefix}{nearest(key, valid)}" if valid else ""
    return UserError(f"{prefix}{key}: unknown parameter{hint}")


def _named_blocks(block: type, flat: Mapping[str, object], key: str) -> dict[str, Any]:
    if "" in flat:
        raise UserError(f"{key}: expected named blocks, as in {key}.{ANY_NAME}, not {flat['']!r}")
    blocks = {}
    for name, group in _groups(flat).items():
        if not _TOKEN.fullmatch(name):
            raise UserError(
                f"{key}.{name}: a name must fit in a topic: a letter, then up to 63 letters, "
                "digits or single underscores"
            )
        blocks[name] = _build(block, group, f"{key}.{name}.")
    return blocks


def _value(entry: Entry, value: object, key: str) -> object:
    limits = entry.field.metadata
    if get_origin(entry.kind) is not tuple:
        return _scalar(entry.kind, value, limits, key)
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise UserError(f"{key}: expected a list in brackets, not {value!r}")
    # ROS cannot load [], so [""] is the customary empty list.
    kind = get_args(entry.kind)[0]
    items = list(value)
    return () if items == [""] else tuple(_scalar(kind, item, limits, key) for item in items)


def _scalar(kind: type, value: Any, limits: Mapping[str, Any], key: str) -> object:
    if kind in (int, float) and not isinstance(value, bool):
        value = _number(kind, value)
    if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
        hint = "; put it in quotes" if kind is str else ""
        raise UserError(f"{key}: expected {_WORDS[kind]}, not {value!r}{hint}")
    choices, low, high = limits.get("choices"), limits.get("low"), limits.get("high")
    if choices and value not in choices:
        raise UserError(
            f"{key}: {value!r} is not one of {', '.join(choices)}; "
            f"the nearest is {nearest(str(value), choices)}"
        )
    if low is not None and value < low:
        raise UserError(f"{key}: {value} is below the limit of {low}")
    if high is not None and value > high:
        raise UserError(f"{key}: {value} is above the limit of {high}")
    return value


def _number(kind: type, value: Any) -> object:
    """Read 1 as 1.0, 1e3 as 1000 and "1e-3", which PyYAML leaves as text, as a number."""
    if kind is int and isinstance(value, int):
        return value
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return value
    if not math.isfinite(number):
        return str(value)
    return int(number) if kind is int and number.is_integer() else number
