"""``psa monitor``: the node."""

from pathlib import Path

import click

from psa_ros.cli import options
from psa_ros.errors import UserError


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--config", "path", type=options.PATH, metavar="FILE", help="A parameter file.")
@click.argument("arguments", metavar="[--ros-args ...]", nargs=-1, type=click.UNPROCESSED)
def command(path: Path | None, arguments: tuple[str, ...]) -> None:
    """Run the node, as `ros2 run psa_ros monitor` does.

    --config FILE is short for --ros-args --params-file FILE.
    """
    if arguments and arguments[0] != "--ros-args":
        raise UserError(f"{arguments[0]}: arguments for ROS must follow --ros-args")
    from psa_ros.ros.node import run

    run([*(("--ros-args", "--params-file", str(path)) if path else ()), *arguments])
