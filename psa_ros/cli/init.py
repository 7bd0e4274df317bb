"""``psa init``: a commented parameter file from a bag, the live graph or a stack's own files."""

from collections.abc import Collection, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from psa_ros.cli import options
from psa_ros.errors import UserError

if TYPE_CHECKING:
    from psa_ros.inputs.discovery import Discovery
    from psa_ros.inputs.stacks import Stack
    from psa_ros.monitor.config.channel import ChannelConfig

_EPILOGUE = """
    # These defaults say what counts as a fault:
    # false_alarms_per_hour: {config.false_alarms_per_hour}
    # tolerance: {{position: {config.tolerance.position}, heading: {config.tolerance.heading}}}

    # With no reactions, the monitor changes nothing on the robot. To stop it through twist_mux:
    # reactions:
    #   halt: {{type: stop, when: failed, lock_topic: psa/lock, cmd_vel_topic: cmd_vel_stop}}
"""
_USES = {
    "Odometry": "Speed and yaw rate, from its twist.",
    "Imu": "Yaw rate and forward acceleration. Add `yaw` to `axes` only for a good compass.",
    "NavSatFix": "Position, on a local plane.",
    "LaserScan": "Scans, checked against the map at the localizer's pose.",
    "Range": "The distance to a beacon, which /tf_static places.",
    "PoseStamped": "A pose. If a filter made it from the other channels, add `role: estimator`.",
    "TwistStamped": "Speed and yaw rate.",
}


@click.command()
@click.argument("bag", type=options.PATH, required=False)
@click.option(
    "-o", "--output", type=options.PATH, metavar="FILE", required=True, help="The file to write."
)
@click.option(
    "--from",
    "stack_files",
    type=options.PATH,
    metavar="FILE",
    multiple=True,
    help="Take topics, axes and frames from this robot_localization, Nav2 or slam_toolbox "
    "parameter file. Repeat it for several.",
)
@click.option(
    "--listen",
    type=options.Number(min=0.1, max=600.0),
    metavar="S",
    help="Seconds to listen to the running robot: 4 by default, or not at all with --from.",
)
def command(
    bag: Path | None, output: Path, stack_files: tuple[Path, ...], listen: float | None
) -> None:
    """Write a parameter file for the robot in BAG, or for the one that is running now."""
    from psa_ros.inputs.discovery import examine
    from psa_ros.inputs.stacks import read_stack
    from psa_ros.offline.atomic import protect, write_text

    if bag and listen is not None:
        raise UserError("--listen is for a running robot, and cannot go with a bag")
    protect([bag, *stack_files], [output])
    stack = read_stack(stack_files)
    if bag:
        source, (topics, found) = str(bag), _from_bag(bag, stack)
    elif stack_files and listen is None:
        source, topics = ", ".join(map(str, stack_files)), stack.topics
        found = examine(topics, {}, stack)
    else:
        source, (topics, found) = "the running robot", _from_graph(listen, stack)
    remarks = [f"Left out: {name} {reason}." for name, reason in found.left_out.items()]
    remarks += [f"Not found: {name}, which is fused." for name in stack.axes if name not in topics]
    if topics is stack.topics:
        remarks.append("Check the topics: a launch file may remap them or add a namespace.")
    write_text(output, _text(found, source, output, remarks))
    width = max(map(len, found.config.channels))
    for name, channel in found.config.channels.items():
        role = ", an estimator" if channel.role == "estimator" else ""
        click.echo(f"{name:{width}}  {channel.topic} ({channel.type}{role})")
    click.echo("\n".join([*remarks, f"Wrote {output}."]))


def _from_bag(path: Path, stack: "Stack") -> tuple[Collection[str], "Discovery"]:
    from psa_ros.offline.bags import open_bag
    from psa_ros.offline.channels import examine_bag

    with open_bag(path) as bag:
        return bag.topics, examine_bag(bag, stack)


def _from_graph(listen: float | None, stack: "Stack") -> tuple[Collection[str], "Discovery"]:
    if find_spec("rclpy") is None:
        raise UserError("a running robot needs ROS 2, which is not sourced here; or give a BAG")
    from psa_ros.inputs.discovery import examine
    from psa_ros.ros.survey import survey

    topics, samples = survey(4.0 if listen is None else listen)
    return topics, examine(topics, samples, stack)


def _text(found: "Discovery", source: str, output: Path, remarks: Sequence[str]) -> str:
    from psa_ros.inputs.parameters import format_config

    header = [
        f"Written by `psa init` from {source}.",
        f"Live: psa monitor --ros-args --params-file {output.name}",
        f"Offline: psa replay BAG --config {output.name} -o DIR",
        *([""] if remarks else []),
        *remarks,
    ]
    comments = {f"channels.{name}": _use(c) for name, c in found.config.channels.items()}
    comments["filter.drive"] = "One of differential, skid, ackermann and holonomic."
    text = format_config(found.config, comments, "\n".join(header))
    return text + _EPILOGUE.format(config=found.config)


def _use(channel: "ChannelConfig") -> str:
    if channel.role == "estimator":
        return "An estimator: it is judged against the sensors, and is never a witness."
    if channel.axes:
        return "Only the listed axes are used."
    return _USES.get(channel.type.rpartition("/")[2].replace("WithCovariance", ""), "")
