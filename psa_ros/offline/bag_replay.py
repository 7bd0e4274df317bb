"""The replay of a bag: its channels, its clock, and what it lacks."""

from collections.abc import Iterator
from itertools import chain, islice

from psa_ros.errors import UserError
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.report import Report
from psa_ros.offline.bags import Bag
from psa_ros.offline.channels import examine_bag
from psa_ros.offline.replay import Replay, absolute
from psa_ros.offline.timebase import CLOCK_TOPIC, first_stamps, latencies, own_clock


class BagReplay(Replay):
    """A replay of a bag, which must hold the configured topics. With no configuration, `init`'s."""

    def __init__(self, bag: Bag, config: Config | None = None) -> None:
        self.bag = bag
        self.left_out: dict[str, str] = {}
        if config is None:
            found = examine_bag(bag)
            config, self.left_out = found.config, found.left_out
        self.config = config
        super().__init__(self.config)
        self.notes: list[str] = []
        watched = {absolute(channel.topic) for channel in self.config.channels.values()}
        if not watched & bag.topics.keys():
            raise UserError(
                f"{bag.path}: holds none of the configured topics ({', '.join(sorted(watched))}); "
                f"it has {', '.join(sorted(bag.topics))}"
            )
        for name, channel in self.config.channels.items():
            topic = bag.topics.get(absolute(channel.topic))
            if topic is None:
                self.notes.append(f"The bag has no {absolute(channel.topic)}, the topic of {name}.")
            elif topic.type != channel.type:
                raise UserError(
                    f"channels.{name}.type is {channel.type}, "
                    f"but {topic.name} is {topic.type} in {bag.path}"
                )
        stamps = first_stamps(bag, watched)
        self._clock = own_clock(stamps, watched)
        if self._clock:
            self.notes.append("The stamps keep another clock than the log, and were followed.")
        self.setup = [] if self._clock else latencies(stamps)
        self.used = bag.topics.keys() & {*self.topics, *([CLOCK_TOPIC] if self._clock else [])}

    def reports(self, end: float | None = None) -> Iterator[tuple[float, Report]]:
        """Yield each cycle's seconds from the bag's start, and its report."""
        bag = self.bag
        last = bag.duration if end is None else min(end, bag.duration)
        messages = bag.messages(self.used, end)
        # Decoding in bursts keeps the engine's code in the processor's cache: a tenth faster.
        bursts = iter(lambda: list(islice(messages, 256)), [])
        stream = chain(
            [(bag.start, "", None)], chain.from_iterable(bursts), [(bag.start + last, "", None)]
        )
        for report in self.run(stream, self._clock):
            yield self.time - bag.start, report
