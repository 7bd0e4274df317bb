"""``psa inject``: a copy of a bag with a fault."""

import math
from pathlib import Path

import click

from psa_ros.cli import options
from psa_ros.cli.progress import progress
from psa_ros.errors import UserError

_SIZES = {
    "jump": "a step",
    "bias": "an offset",
    "drift": "the offset gained each second",
    "noise": "a standard deviation",
    "gain": "a factor, such as 1.3 for wheels that read 30% long",
    "freeze": "",
    "dropout": "",
    "delay": "seconds",
}
_LARGEST = 1e9


@click.command("inject")
@options.bag
@click.option("--topic", required=True, help="The topic that gets the fault.")
@click.option("--fault", "kind", type=click.Choice(list(_SIZES)), required=True)
@click.option(
    "--size",
    type=options.Number(-_LARGEST, _LARGEST),
    help="; ".join(f"{kind}: {size}" for kind, size in _SIZES.items() if size) + ". SI units.",
)
@options.start
@click.option(
    "--duration", type=options.SECONDS, metavar="S", help="How long it lasts; by default, for good."
)
@click.option(
    "--axis",
    default="",
    help="position, yaw, vx, vy, yaw_rate, or a field's path such as effort[2]. "
    "By default, what the sensor chiefly measures.",
)
@click.option(
    "--direction",
    type=options.Number(-math.tau, math.tau),
    default=0.0,
    metavar="RAD",
    help="Of an offset in position, anticlockwise from x or east.",
)
@click.option("--restamp", is_flag=True, help="A delay moves the stamps too: old data looks new.")
@click.option("--seed", type=int, default=0, help="Of the noise.")
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    required=True,
    metavar="BAG",
    help="A new rosbag2 folder, or a new .mcap file.",
)
def command(
    bag: Path,
    topic: str,
    kind: str,
    size: float | None,
    start: float,
    duration: float | None,
    axis: str,
    direction: float,
    restamp: bool,
    seed: int,
    output: Path,
) -> None:
    """Copy a bag with a fault added, to rehearse reactions.

    \b
    psa inject drive --topic /gps/fix --fault jump --size 5 --start 60 --duration 10 -o jumped
    """
    from psa_ros.offline.bags import open_bag
    from psa_ros.offline.injection import copy_with_fault
    from psa_ros.sim.faults import Fault

    if (size is None) == bool(_SIZES[kind]):
        raise UserError(f"--size: {kind} needs {_SIZES[kind] or 'none'}")
    lasting = math.inf if duration is None else duration
    fault = Fault(kind, topic, start, lasting, size or 0.0, axis, direction, restamp, seed)
    with progress(bag.name) as show, open_bag(bag) as source:
        hits = copy_with_fault(source, fault, output, show)
    for note in source.notes:
        click.echo(note, err=True)
    click.echo(f"Wrote {output}: {kind} on {hits} messages of {topic} from {start:g} s.")
