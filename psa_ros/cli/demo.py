"""``psa demo``: a simulated robot and the real node, as separate processes over DDS."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from psa_ros.cli import options
from psa_ros.cli.watch import show

if TYPE_CHECKING:
    from psa_ros.ros.watcher import View

_OVERTIME = 30.0
"""The robot outlasts the show, so that its end is not shown as a fault."""


@click.command()
@click.option(
    "--duration",
    type=options.Number(min=1.0, max=86_400.0),
    default=50.0,
    show_default=True,
    metavar="S",
    help="Seconds of driving.",
)
def command(duration: float) -> None:
    """Watch the monitor catch faults and stop a simulated robot. Nothing leaves this host."""
    from psa_ros.ros import demo
    from psa_ros.ros.session import connect, private_network, tool_node
    from psa_ros.ros.watcher import watch

    os.environ.update(private_network())
    # Two demos may share a domain by chance, but never a namespace.
    namespace = f"/psa_demo_{os.getpid()}"
    arguments = [*demo.ros_arguments(namespace), "--log-level", "error"]
    for sensor in demo.SENSORS:
        arguments += ["-p", f"channels.{sensor.name}.topic:={sensor.topic.lstrip('/')}"]
        arguments += ["-p", f"channels.{sensor.name}.type:={sensor.type}"]
    for name, settings in demo.REACTIONS.items():
        for key, value in settings.items():
            arguments += ["-p", f"reactions.{name}.{key}:={value}"]
    click.echo("A simulated robot drives a route on its own estimate, and obeys these reactions:")
    for name, settings in demo.REACTIONS.items():
        subject = settings.get("channel", "the robot")
        click.echo(
            f"  {name}: {settings['type']} when {subject} is {settings.get('when', 'failed')}"
        )
    click.echo(f"It drives for {duration:g} s. From its first message:")
    for story, (fault, *_) in demo.FAULTS.items():
        if fault.start < duration:
            click.echo(f"  at {fault.start:g} s {story}, for {fault.duration:g} s")
    with (
        connect() as session,
        tool_node("watch") as node,
        _child("psa_ros", "monitor", *arguments) as monitor,
        _child(demo.__name__, namespace, str(duration + _OVERTIME)) as robot,
    ):
        show(_driving(watch(node, session, f"{namespace}/psa"), duration, monitor, robot))
        if session.running and (monitor.poll(), robot.poll()) != (None, None):
            raise RuntimeError("a process of the demo ended early")


def _driving(
    views: Iterator["View"], duration: float, *processes: subprocess.Popen[bytes]
) -> Iterator["View"]:
    """Yield ``duration`` seconds of views, so that the times shown are those of the faults."""
    end = None
    for view in views:
        if any(process.poll() is not None for process in processes):
            return
        if end is None and any(channel.received for channel in view.channels.values()):
            end = time.monotonic() + duration
        if end is not None:
            if time.monotonic() > end:
                return
            yield view


@contextmanager
def _child(module: str, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([sys.executable, "-m", module, *arguments]) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(5.0)
            except subprocess.TimeoutExpired:
                process.kill()
