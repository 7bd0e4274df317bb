"""ROS parameter files, read as ROS reads them and written so that PyYAML agrees.

The two parsers type values differently: to ROS ``1e-3`` is a number and ``y`` is true. So only
the structure comes from PyYAML, and values are typed by the rules of rcl_yaml_param_parser.
"""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from psa_ros.errors import UserError
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.config.validate import build_config, flatten

MAX_FILE_BYTES = 4_000_000
SECTION = "ros__parameters"
_BOOLEANS = {
    spelling: value
    for value, words in ((True, "y yes true on"), (False, "n no false off"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_FLOAT = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|\.?inf|infinity|\.?nan)", re.I | re.A)


def load_config(path: str | Path, node_name: str = "psa") -> Config:
    """Read and validate the node's parameters.

    A plain ``node_name`` matches in any namespace, and a full one only in its own. A node that
    was renamed is found as the only one with channels.
    """
    nodes = read_nodes(path)
    names = [name for name in nodes if _addresses(name, node_name)]
    monitors = [n for n in nodes if any(key.startswith("channels.") for key in nodes[n])]
    if not set(names) & set(monitors):
        names += monitors
    if not names:
        raise UserError(f"{path}: no parameters for /** or {node_name}, only {', '.join(nodes)}")
    if len(exact := [name for name in names if "*" not in name]) > 1:
        raise UserError(f"{path}: parameters for several monitors ({', '.join(exact)}); keep one")
    try:
        return build_config({key: value for name in names for key, value in nodes[name].items()})
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def read_nodes(path: str | Path) -> dict[str, dict[str, object]]:
    """Each node's parameters under dotted keys, by the node's full name or pattern."""
    nodes: dict[str, dict[str, object]] = {}
    with yaml_file(path) as data:
        for name, section in _sections(yaml.compose(data, _Loader), ""):
            nodes.setdefault(name, {}).update(_parameters(section, ""))
        if not nodes:
            raise UserError(f"holds no {SECTION}")
    return nodes


@contextmanager
def yaml_file(path: str | Path) -> Iterator[bytes]:
    """Give a file's content to parse. What goes wrong becomes a UserError that names the file."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise UserError(f"larger than {MAX_FILE_BYTES} bytes, so it is no parameter file")
        yield data
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        # Copied from a web page, these look like spaces, and the parser trips a line later.
        hint = " (the file has non-breaking spaces)" if "\u00a0".encode() in data else ""
        raise UserError(f"{path}: line {line}: {error.problem}{hint}") from error
    except yaml.YAMLError as error:
        raise UserError(f"{path}: not UTF-8 text: {str(error).splitlines()[0]}") from error
    except RecursionError as error:
        raise UserError(f"{path}: nested too deeply") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def format_config(
    config: Config, comments: Mapping[str, str] | None = None, header: str = ""
) -> str:
    """The text of a parameter file with all that is not default.

    ``comments`` go above the keys or blocks that they name, such as ``channels.imu``.
    """
    lines = [*_comment(header, ""), "/**:", f"  {SECTION}:"]
    written = set()
    for key, value in (flatten(config) or {"autostart": config.autostart}).items():
        parts = key.split(".")
        for depth, part in enumerate(parts):
            path, indent = ".".join(parts[: depth + 1]), "  " * (depth + 2)
            if path not in written:
                written.add(path)
                name = part if isinstance(yaml.safe_load(part), str) else _literal(part)
                lines += _comment((comments or {}).get(path, ""), indent)
                lines.append(f"{indent}{name}:" + (f" {_literal(value)}" if path == key else ""))
    return "\n".join(lines) + "\n"


class _Loader(yaml.BaseLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.MarkedYAMLError(
                problem="ROS takes no aliases; write the value out", problem_mark=self.get_mark()
            )
        return super().compose_node(parent, index)


def _addresses(pattern: str, node_name: str) -> bool:
    if node_name.startswith("/"):
        expression = re.escape(pattern).replace(r"/\*\*", r"(/\w+)*").replace(r"\*", r"\w+")
        return re.fullmatch(expression, node_name) is not None
    return fnmatchcase(node_name, pattern.rpartition("/")[2])


def _mistake(node: yaml.Node, text: str) -> UserError:
    return UserError(f"line {node.start_mark.line + 1}: {text}")


def _items(node: yaml.Node) -> Iterator[tuple[str, yaml.Node]]:
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode) or not key.value.isprintable():
            raise _mistake(key, "a key must be a plain name")
        yield key.value, value


def _sections(node: yaml.Node | None, name: str) -> Iterator[tuple[str, yaml.Node]]:
    if node is None:
        return
    if not isinstance(node, yaml.MappingNode):
        raise _mistake(node, f"parameters must be under a node's name or /**, then {SECTION}")
    for key, value in _items(node):
        if not re.fullmatch(r"(/(\*\*?|[A-Za-z_]\w*))+/?", f"/{key.lstrip('/')}", re.ASCII):
            raise _mistake(value, f"{key!r} is no valid name of a node")
        if key != SECTION:
            yield from _sections(value, f"{name}/{key.strip('/')}")
        elif name and isinstance(value, yaml.MappingNode):
            yield name, value
        else:
            raise _mistake(value, f"{SECTION} needs a node's name or /** above, and keys below")


def _parameters(node: yaml.Node, prefix: str) -> Iterator[tuple[str, object]]:
    if not node.value:
        raise _mistake(node, f"{prefix[:-1] or SECTION}: ROS cannot load {{}}; leave it out")
    seen = set()
    for name, value in _items(node):
        key = prefix + name
        if name in seen:
            raise _mistake(value, f"{key} is given twice")
        seen.add(name)
        if isinstance(value, yaml.MappingNode):
            yield from _parameters(value, f"{key}.")
        elif isinstance(value, yaml.SequenceNode):
            yield key, _sequence(value, key)
        else:
            yield key, _typed(value, key)


def _sequence(node: yaml.Node, key: str) -> list[object]:
    if not node.value:
        raise _mistake(node, f'{key}: ROS cannot load []; leave it out or write [""]')
    if not all(isinstance(item, yaml.ScalarNode) for item in node.value):
        raise _mistake(node, f"{key}: a ROS list holds only plain values; use named blocks")
    items = [_typed(item, key) for item in node.value]
    kinds = {type(item) for item in items}
    if len(kinds) > 1:
        fix = "write 1.0 for 1" if kinds == {int, float} else "quote each word, as y means true"
        raise _mistake(node, f"{key}: ROS refuses a list of mixed types; {fix}")
    return items


def _typed(node: yaml.Node, key: str) -> object:
    text: str = node.value
    if getattr(node, "style", None) in ("'", '"'):
        return text
    if not text:
        raise _mistake(node, f"{key} has no value")
    if text in _BOOLEANS:
        return _BOOLEANS[text]
    if re.fullmatch(r"[-+]?0[0-7]+", text) and int(text, 8) != int(text):
        raise _mistake(node, f"{key}: ROS reads {text} as octal; drop the leading zero")
    if re.fullmatch(r"[-+]?([0-9]{1,18}|0[xX][0-9a-fA-F]{1,15})", text):
        return int(text, 16 if "x" in text.lower() else 10)
    if _FLOAT.fullmatch(text):
        return float(text.replace(".", "") if text[-1].isalpha() else text)
    return text


def _literal(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_literal(item) for item in value or [''])}]"
    if isinstance(value, float):
        return yaml.safe_dump(float(value)).splitlines()[0]
    return json.dumps(value, ensure_ascii=not str(value).isprintable())


def _comment(text: str, indent: str) -> list[str]:
    printable = ("".join(c if c.isprintable() else " " for c in row) for row in text.splitlines())
    width = 98 - len(indent)
    return [
        f"{indent}# {line}".rstrip()
        for row in printable
        for line in textwrap.wrap(row, width, break_on_hyphens=False) or [""]
    ]
