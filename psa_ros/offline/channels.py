"""Choose a bag's channels, as ``psa init`` does."""

from typing import Any

from psa_ros.errors import UserError
from psa_ros.inputs.discovery import SAMPLES, Discovery, examine, wanted
from psa_ros.inputs.stacks import Stack
from psa_ros.offline.bags import Bag

_ENOUGH = 120.0
"""Seconds after which a few samples of each topic will do, so that a slow one costs little."""


def sample(bag: Bag) -> dict[str, list[Any]]:
    """Return the first messages of each topic that could matter to the choice."""
    names = wanted({name: topic.type for name, topic in bag.topics.items()})
    samples: dict[str, list[Any]] = {name: [] for name in names}
    decoders = {name: bag.decoder(name) for name in names}
    missing = {name: min(SAMPLES, bag.topics[name].count) for name in names}
    unseen = set(names)
    for time, name, raw in bag.records(names):
        unseen.discard(name)
        if name in missing:
            missing[name] -= 1
            if not missing[name]:
                del missing[name]
            if (message := decoders[name](raw)) is not None:
                samples[name].append(message)
        if not missing or (not unseen and time / 1e9 > bag.start + _ENOUGH):
            break
    return samples


def examine_bag(bag: Bag, stack: Stack | None = None) -> Discovery:
    """Return a configuration for the bag, and why any topic was left out."""
    types = {name: topic.type for name, topic in bag.topics.items()}
    try:
        return examine(types, sample(bag), stack or Stack())
    except UserError as error:
        raise UserError(f"{bag.path}: {error}") from error
