"""``psa forecast``: what a set of sensors can do, before driving."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from psa_ros.cli import options
from psa_ros.cli.progress import progress
from psa_ros.errors import UserError


def _by_channel(name: str, unit: str, low: float, high: float, doc: str) -> Callable[[Any], Any]:
    def parse(
        context: click.Context, option: click.Parameter, given: list[str]
    ) -> dict[str, float]:
        values = {}
        for pair in given:
            channel, equals, value = pair.partition("=")
            if not equals:
                raise click.BadParameter(f"{pair!r} is not of the form NAME={unit}.")
            values[channel.strip()] = options.Number(low, high).convert(value, option, context)
        return values

    return click.option(name, multiple=True, metavar=f"NAME={unit}", callback=parse, help=doc)


def _path(*names: str, metavar: str, doc: str, required: bool = False) -> Callable[[Any], Any]:
    return click.option(*names, type=options.PATH, metavar=metavar, help=doc, required=required)


def _number(
    *names: str, low: float, high: float, unit: str, doc: str, default: float | None = None
) -> Callable[[Any], Any]:
    kind = options.Number(low, high)
    return click.option(
        *names, type=kind, metavar=unit, help=doc, default=default, show_default=True
    )


@click.command("forecast")
@_path("--config", "config_path", metavar="FILE", doc="A parameter file.", required=True)
@_path("-o", "--output", metavar="DIR", doc="Also write tables, JSON and figures here.")
@_by_channel("--rate", "HZ", 0.2, 1000.0, "A channel's messages a second.")
@_by_channel("--noise", "SD", 1e-9, 1e9, "The deviation of one sample, in the channel's unit.")
@_by_channel("--accuracy", "M", 1e-3, 100.0, "A position's whole error, as its driver declares it.")
@_number("--speed", low=0.05, high=40.0, unit="M/S", doc="By default 1, or 0.5 with a laser.")
@_path("--route", "route_path", metavar="CSV", doc="Waypoints to drive: columns x and y in metres.")
@_path("--map", "map_path", metavar="YAML", doc="A map_server map; by default `scan.map_file`.")
@_number("--field-of-view", low=10.0, high=360.0, unit="DEG", doc="The laser's.", default=360.0)
@_number("--range", "range_max", low=0.5, high=300.0, unit="M", doc="The laser's.", default=12.0)
@_number("--duration", low=10.0, high=1800.0, unit="S", doc="Of a run; 3 learning times if unset.")
@_number("--horizon", low=5.0, high=1800.0, unit="S", doc="To follow a loss for.", default=120.0)
@click.option(
    "--runs", type=click.IntRange(1, 100), default=8, show_default=True, help="Runs to average."
)
def command(
    config_path: Path,
    output: Path | None,
    rate: dict[str, float],
    noise: dict[str, float],
    accuracy: dict[str, float],
    field_of_view: float,
    **settings: Any,
) -> None:
    """Forecast each channel's proficiency, its smallest detectable fault and what its loss does.

    With a map, also tell where a laser fixes the position, and where a route is weakest.
    """
    from psa_ros.inputs.parameters import load_config
    from psa_ros.offline.atomic import protect
    from psa_ros.offline.forecast.files import FILES, write
    from psa_ros.offline.forecast.plan import Plan, forecast
    from psa_ros.offline.forecast.sensors import Given
    from psa_ros.offline.forecast.wording import text

    plan = Plan(
        config=load_config(config_path),
        given=Given(rate, noise, accuracy),
        field_of_view=math.radians(field_of_view),
        **settings,
    )
    if not plan.config.channels:
        raise UserError(f"{config_path}: no channels to forecast")
    if output:
        protect([config_path, plan.map_file, plan.route_path], [output / name for name in FILES])
    with progress("forecast") as show:
        result = forecast(plan, show)
        lines = text(result)
    click.echo("\n".join(lines))
    if output:
        click.echo(f"\nIn {output}: {', '.join(write(result, output))}")
