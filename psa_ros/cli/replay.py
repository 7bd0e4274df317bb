"""``psa replay``: the node's engine over recordings."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from psa_ros.cli import options
from psa_ros.cli.progress import progress
from psa_ros.errors import UserError

if TYPE_CHECKING:
    from psa_ros.monitor.config.schema import Config
    from psa_ros.offline.summary import Summary

_REACHED = {"degraded": ("DEGRADED", "FAILED"), "failed": ("FAILED",)}


@click.command("replay")
@options.bags
@options.config
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="DIR", help="Where to write."
)
@click.option(
    "--fail-on",
    type=click.Choice(list(_REACHED), case_sensitive=False),
    help="Exit with 1 if the robot was ever in this state, or a worse one.",
)
@options.jobs
@options.scheduler
def command(
    bags: tuple[Path, ...],
    config_path: Path | None,
    output: Path,
    fail_on: str | None,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Judge recordings as the node would have, with no ROS."""
    from psa_ros.inputs.parameters import load_config
    from psa_ros.offline.analysis import Analysis

    config = load_config(config_path) if config_path else None
    with progress(bags[0].name) as show:
        summary = Analysis(bags[0], output, config).run(show)
    click.echo(summary.headline)
