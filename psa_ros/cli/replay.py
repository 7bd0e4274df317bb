"""``psa replay``: the node's engine over recordings."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from psa_ros.cli import options
from psa_ros.cli.progress import progress
from psa_ros.cli.terminal import printable
from psa_ros.errors import UserError

if TYPE_CHECKING:
    from psa_ros.offline.summary import Summary

_GATES = {
    "failed": {"FAILED"},
    "degraded": {"FAILED", "DEGRADED"},
    "unknown": {"FAILED", "DEGRADED", "UNKNOWN"},
}
_PRINTED_KINDS = 8


@click.command("replay")
@options.bags
@options.config
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="DIR", help="Where to write."
)
@click.option(
    "--fail-on",
    type=click.Choice(list(_GATES), case_sensitive=False),
    help="Exit with 1 if the robot was ever FAILED; or also DEGRADED; or also mostly UNKNOWN.",
)
@click.option(
    "--mcap",
    is_flag=True,
    help="Also write replay.mcap: the node's topics and markers, for rviz or Foxglove.",
)
@options.jobs
@options.scheduler
def command(
    bags: tuple[Path, ...],
    config_path: Path | None,
    output: Path,
    fail_on: str | None,
    mcap: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Judge recordings as the node would have, with no ROS.

    Writes report.html, summary.json, events.csv and proficiency.csv. Of several bags, each gets
    a folder, and index.html ranks them.
    """
    from psa_ros.inputs.parameters import load_config
    from psa_ros.offline.analysis import Analysis
    from psa_ros.offline.atomic import protect
    from psa_ros.offline.batch import INDEX_FILES, folder_names, write_index
    from psa_ros.offline.fleet import Failure, map_bags

    config = load_config(config_path) if config_path else None
    single = len(bags) == 1
    paths = [Path(os.path.abspath(bag)) for bag in bags]
    names = [""] if single else folder_names(paths)
    folders = [output.absolute() / name for name in names]
    work = [Analysis(*pair, config, mcap) for pair in zip(paths, folders, strict=True)]
    written = [file for job in work for file in job.files]
    protect([*bags, config_path], written + [output / name for name in INDEX_FILES if not single])
    with progress(paths[0].name if single else f"{len(bags)} bags") as show:
        if single and not scheduler:
            results: list[Summary | Failure] = [work[0].run(show)]
        else:
            results = map_bags(Analysis.run, work, jobs=jobs, scheduler=scheduler, progress=show)
    summaries = [result for result in results if not isinstance(result, Failure)]
    if not single:
        for name, summary in write_index(output, dict(zip(names, results, strict=True))).items():
            click.echo(f"{summary.robot.verdict:8}  {name}: {summary.headline}")
        click.echo(f"Index: {output / 'index.html'}")
    elif summaries:
        _tell(summaries[0])
        click.echo(f"Report: {output / 'report.html'}")
    if failures := [result.reason for result in results if isinstance(result, Failure)]:
        others = f" (and {len(failures) - 1} more bags; see the index)" * (len(failures) > 1)
        raise UserError(failures[0] + others)
    if fail_on and any(summary.robot.verdict in _GATES[fail_on] for summary in summaries):
        sys.exit(1)


def _tell(summary: "Summary") -> None:
    from psa_ros.offline.summary import by_kind

    kinds = by_kind(summary.findings)[:_PRINTED_KINDS]
    found = [k[0].sentence + f" ({len(k) - 1} more of the kind)" * (len(k) > 1) for k in kinds]
    click.echo(summary.headline)
    for line in (*summary.recording, *found):
        click.echo("  " + printable(line))
