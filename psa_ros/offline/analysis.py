"""Replay one bag, and write its files."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from psa_ros.errors import UserError
from psa_ros.inputs.intake import LASER_SCAN
from psa_ros.inputs.occupancy import load_map, map_from_message
from psa_ros.monitor.config.scan import ScanConfig
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.report import Report
from psa_ros.monitor.scan.grid import OccupancyMap
from psa_ros.offline.atomic import staged
from psa_ros.offline.bags import Bag, open_bag
from psa_ros.offline.channels import examine_bag
from psa_ros.offline.history import History
from psa_ros.offline.pages.report import render
from psa_ros.offline.replay import Replay, absolute
from psa_ros.offline.summary import Summary, summarise
from psa_ros.offline.tables import ScoreTable, write_events
from psa_ros.offline.timebase import CLOCK_TOPIC, own_clock

FILES = ("events.csv", "proficiency.csv", "summary.json", "report.html")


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
        self._clock = own_clock(bag, watched)
        if self._clock:
            self.notes.append("The stamps keep another clock than the log, and were followed.")
        self.used = bag.topics.keys() & {*self.topics, *([CLOCK_TOPIC] if self._clock else [])}

    def unused(self) -> dict[str, str]:
        """Return a phrase on each topic that is not read."""
        others = sorted(self.bag.topics.keys() - self.used)
        return {name: self.left_out.get(name, self.bag.topics[name].type) for name in others}

    def reports(self, end: float | None = None) -> Iterator[tuple[float, Report]]:
        """Yield each cycle's seconds from the bag's start, and its report."""
        bag = self.bag
        last = bag.duration if end is None else min(end, bag.duration)
        stream = chain(
            [(bag.start, "", None)], bag.messages(self.used, end), [(bag.start + last, "", None)]
        )
        for report in self.run(stream, self._clock):
            yield self.time - bag.start, report


@dataclass(frozen=True)
class Analysis:
    """A bag to replay, and the folder for its files."""

    bag: Path
    output: Path
    config: Config | None = None

    def __str__(self) -> str:
        return str(self.bag)

    def run(self, progress: Callable[[float], None] = lambda fraction: None) -> Summary:
        """Write all of FILES, or none."""
        with open_bag(self.bag) as bag:
            replay = BagReplay(bag, self.config)
            history = History(bag.duration)
            with staged(self.output) as stage:
                with (stage / "proficiency.csv").open("w", encoding="utf-8", newline="") as file:
                    table = ScoreTable(file)
                    for cycle, (time, report) in enumerate(replay.reports()):
                        table.add(time, report)
                        history.add(time, report)
                        if not cycle % 200:
                            progress(time / (bag.duration or 1.0))
                history.close()
                summary = summarise(bag, history, replay.unused(), replay.notes)
                write_events(stage / "events.csv", history.changes())
                (stage / "summary.json").write_text(summary.to_json(), encoding="utf-8")
                html = render(summary, history, _floor(bag, replay.config))
                # A path may hold bytes that are no text.
                (stage / "report.html").write_text(html, encoding="utf-8", errors="replace")
        return summary


def _floor(bag: Bag, config: Config) -> OccupancyMap | None:
    """Return the map to draw the track on: a laser's, or else the one on /map."""
    scans = [channel.scan for channel in config.channels.values() if channel.type == LASER_SCAN]
    scan = scans[0] if scans else ScanConfig()
    if scan.map_file:
        return load_map(scan.map_file, scan.map_frame)
    latest = deque(bag.records([absolute(scan.map_topic)]), maxlen=1)
    for _, topic, raw in latest:
        with suppress(AttributeError, ValueError, UserError):
            return map_from_message(bag.decoder(topic)(raw))
    return None
