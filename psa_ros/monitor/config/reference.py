"""The parameter reference: ``python -m psa_ros.monitor.config.reference > docs/parameters.md``."""

import json
from dataclasses import MISSING
from typing import get_args

from psa_ros.monitor.config.schema import MAX_CHANNELS
from psa_ros.monitor.config.validate import Entry, settings

_TYPES = {bool: "bool", int: "integer", float: "number", str: "text"}
_INTRODUCTION = f"""\
# Parameters

<!-- Generated: python -m psa_ros.monitor.config.reference > docs/parameters.md -->

One ROS parameter file serves the node and every command. `psa init` writes one from a bag, from
a running robot, or from a robot_localization or Nav2 parameter file. This much is complete:

```yaml
/**:
  ros__parameters:
    channels:
      wheels: {{topic: odom, type: nav_msgs/msg/Odometry}}
      imu: {{topic: imu/data, type: sensor_msgs/msg/Imu}}
      ekf: {{topic: odometry/filtered, type: nav_msgs/msg/Odometry, role: estimator}}
```

- An unknown key is an error that names the nearest valid one.
- `<name>` is yours to choose: a letter, then letters, digits or single underscores. There can be
  up to {MAX_CHANNELS} channels.
- ROS reads a bare `y` as true, so quote axes: `["x", "y"]`.
- ROS takes no list that mixes `1` and `0.5`, no nested list and no alias. For an empty list, write
  `[""]`. The offline commands refuse what ROS would.
- A read-only parameter names a class or a file, and cannot be set while the node runs.
"""


def reference() -> str:
    """The Markdown page, with a table for each block."""
    blocks: dict[str, list[str]] = {"": []}
    for key, entry in settings():
        block, _, name = key.rpartition(".")
        cells = f"`{name}`", _type(entry), _default(entry), _meaning(entry)
        row = " | ".join(cell.replace("|", "\\|") for cell in cells)
        blocks.setdefault(block, []).append(f"| {row} |\n")
    return _INTRODUCTION + "".join(
        f"\n## {f'`{block}`' if block else 'The robot'}\n\n"
        f"| Parameter | Type | Default | Meaning |\n|---|---|---|---|\n{''.join(rows)}"
        for block, rows in blocks.items()
    )


def _type(entry: Entry) -> str:
    return _TYPES.get(entry.kind) or f"{_TYPES[get_args(entry.kind)[0]]} list"


def _default(entry: Entry) -> str:
    if entry.default is MISSING:
        return "required"
    return "none" if entry.default in (None, "", ()) else f"`{json.dumps(entry.default)}`"


def _meaning(entry: Entry) -> str:
    limits = entry.field.metadata
    sentences = [limits["doc"]]
    low, high = limits["low"], limits["high"]
    if limits["choices"]:
        sentences.append(f"Choices: {', '.join(f'`{c}`' for c in limits['choices'])}.")
    if low is not None and high is not None:
        sentences.append(f"From {low:.10g} to {high:.10g}.")
    elif low is not None or high is not None:
        sentences.append(f"At least {low:.10g}." if high is None else f"At most {high:.10g}.")
    if limits["read_only"]:
        sentences.append("Read-only.")
    return " ".join(sentences)


if __name__ == "__main__":
    print(reference(), end="")
