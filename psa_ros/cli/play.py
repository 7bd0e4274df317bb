"""``psa play``: a bag on the network, where rosbag2 is not installed."""

from pathlib import Path

import click

from psa_ros.cli import options
from psa_ros.errors import UserError


@click.command()
@options.bag
@click.option(
    "--rate",
    type=options.Number(min=0.01, max=1000.0),
    default=1.0,
    metavar="R",
    help="Times faster than it was recorded.",
)
@options.end
def command(bag: Path, rate: float, end: float | None) -> None:
    """Publish a bag's topics and /clock. Give the monitor use_sim_time.

    Every topic goes out, recorded velocity commands too, so keep real robots off the domain.
    """
    from psa_ros.offline.bags import open_bag
    from psa_ros.ros.player import Player
    from psa_ros.ros.session import connect, tool_node

    with open_bag(bag) as recording, connect() as session, tool_node("play") as node:
        player = Player(node, session)
        for topic in recording.topics.values():
            try:
                player.advertise(topic.name, topic.type, latched=topic.latched)
            except UserError as error:
                click.echo(f"Leaving out {topic.name}: {error}", err=True)
        if not player.publishers:
            raise UserError(f"{bag}: none of its topics can be published")
        player.await_listener()
        sent = player.play(recording.records(player.publishers, end), rate)
        for note in recording.notes:
            click.echo(note, err=True)
        click.echo(f"Played {sent} messages on {len(player.publishers)} topics.")
