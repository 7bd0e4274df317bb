"""Arguments and options that several commands share."""

import math
from pathlib import Path
from typing import Any

import click


class Number(click.FloatRange):
    """A finite number: click's own range lets NaN through."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Return the number, or fail with the option's name."""
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


PATH = click.Path(path_type=Path)
SECONDS = Number(min=0.0)

bag = click.argument("bag", type=PATH)
bags = click.argument("bags", metavar="BAG...", type=PATH, nargs=-1, required=True)
config = click.option(
    "--config",
    "config_path",
    type=PATH,
    metavar="FILE",
    help="A parameter file. By default, the channels that `psa init` would choose.",
)
start = click.option(
    "--start", type=SECONDS, default=0.0, metavar="S", help="Seconds from the bag's start."
)
end = click.option(
    "--end", type=SECONDS, metavar="S", help="Seconds from the bag's start; by default, its end."
)
jobs = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Bags to work on at once; by default, one for each core.",
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, which must see the files."
)
