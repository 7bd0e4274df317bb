"""The ``psa`` command. A subcommand is imported only when it runs, so help is instant."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from psa_ros.errors import UserError

COMMANDS = {
    "demo": "Watch the monitor catch faults on a simulated robot.",
    "replay": "Judge recordings and write a report, with no ROS.",
    "init": "Write a parameter file from a bag or the live graph.",
    "monitor": "Run the node.",
    "watch": "Show a live table of a running node's channels.",
    "calibrate": "Fit the sensor models to healthy driving.",
    "forecast": "Tell what a set of sensors can do, before driving.",
    "inject": "Copy a bag with a fault added, to rehearse reactions.",
    "play": "Publish a bag's topics and /clock.",
}
USER_ERROR = 2
INTERRUPTED = 130


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"psa_ros.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(
    cls=_LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="psa-ros")
@click.pass_context
def psa(context: click.Context) -> None:
    """Tell when a robot's localization cannot be trusted, and which sensor is to blame."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run ``psa`` and exit: 0 when done, 2 after a user's mistake, told in one line."""
    # Our matrices are tiny: more threads only spin. This must precede the import of numpy.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    try:
        sys.exit(psa.main(arguments, prog_name="psa", standalone_mode=False) or 0)
    except click.ClickException as error:
        _refuse(error.format_message())
    except UserError as error:
        _refuse(str(error))
    except click.Abort:
        sys.exit(INTERRUPTED)


def _refuse(reason: str) -> NoReturn:
    click.echo("psa: " + " ".join(line.strip() for line in reason.splitlines()), err=True)
    sys.exit(USER_ERROR)
