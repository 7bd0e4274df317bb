"""``psa calibrate``: fit the sensors' models to healthy driving."""

from pathlib import Path

import click

from psa_ros.cli import options
from psa_ros.cli.progress import progress
from psa_ros.cli.terminal import printable
from psa_ros.errors import UserError


@click.command("calibrate")
@options.bags
@options.config
@options.start
@options.end
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="FILE", help="The file to write."
)
@options.jobs
@options.scheduler
def command(
    bags: tuple[Path, ...],
    config_path: Path | None,
    start: float,
    end: float | None,
    output: Path,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Fit gains, delays and noise to healthy driving, and write a parameter file."""
    from psa_ros.inputs.parameters import format_config, load_config
    from psa_ros.offline.atomic import protect, write_text
    from psa_ros.offline.calibration.merge import merge
    from psa_ros.offline.calibration.survey import Recording
    from psa_ros.offline.fleet import Failure, map_bags

    if end is not None and end <= start:
        raise UserError(f"--end {end:g} is not after --start {start:g}")
    config = load_config(config_path) if config_path else None
    protect([*bags, config_path], [output])
    work = [Recording(bag.absolute(), config, start, end) for bag in bags]
    with progress(f"{len(bags)} bags") as show:
        results = map_bags(Recording.survey, work, jobs=jobs, scheduler=scheduler, progress=show)
    failures = [result.reason for result in results if isinstance(result, Failure)]
    if surveys := [result for result in results if not isinstance(result, Failure)]:
        calibration = merge(surveys)
        said = {n: [f"{n} {text}." for text in texts] for n, texts in calibration.findings.items()}
        comments = {f"channels.{name}": "\n".join(lines) for name, lines in said.items()}
        header = "\n".join(["Written by psa calibrate.", *calibration.warnings])
        write_text(output, format_config(calibration.config, comments, header))
        for line in (*calibration.warnings, *(line for lines in said.values() for line in lines)):
            click.echo(printable(line))
        click.echo(f"Parameters: {output}")
    if failures:
        raise UserError(failures[0] + f" (and {len(failures) - 1} more bags)" * (len(failures) > 1))
