"""Replay one bag, and write its files."""

import gc
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from psa_ros.errors import UserError
from psa_ros.inputs.intake import LASER_SCAN
from psa_ros.inputs.occupancy import load_map, map_from_message
from psa_ros.monitor.config.scan import ScanConfig
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.scan.grid import OccupancyMap
from psa_ros.offline.atomic import staged
from psa_ros.offline.bag_replay import BagReplay
from psa_ros.offline.bags import Bag, open_bag
from psa_ros.offline.export import EXPORT_FILE, export
from psa_ros.offline.history import History
from psa_ros.offline.pages.report import render
from psa_ros.offline.replay import absolute
from psa_ros.offline.summary import Summary, summarise
from psa_ros.offline.tables import ScoreTable, write_events

FILES = ("events.csv", "proficiency.csv", "summary.json", "report.html")


@dataclass(frozen=True)
class Analysis:
    """A bag to replay, and the folder for its files."""

    bag: Path
    output: Path
    config: Config | None = None
    mcap: bool = False

    def __str__(self) -> str:
        return str(self.bag)

    @property
    def files(self) -> list[Path]:
        """What it writes."""
        return [self.output / name for name in (*FILES, *[EXPORT_FILE] * self.mcap)]

    def run(self, progress: Callable[[float], None] = lambda fraction: None) -> Summary:
        """Write all of ``files``, or none."""
        with _seldom_collecting(), open_bag(self.bag) as bag:
            replay = BagReplay(bag, self.config)
            history = History(bag.duration)
            with staged(self.output) as stage:
                # A process that is killed cannot tidy up, so the name must not promise too much.
                growing = stage / "unfinished"
                with (
                    growing.open("w", encoding="utf-8", newline="") as file,
                    export(replay, stage) if self.mcap else nullcontext() as record,
                ):
                    table = ScoreTable(file)
                    for cycle, (time, report) in enumerate(replay.reports()):
                        table.add(time, report)
                        history.add(time, report)
                        if record:
                            record(time, report)
                        if not cycle % 200:
                            progress(time / (bag.duration or 1.0))
                growing.rename(stage / "proficiency.csv")
                summary = summarise(replay, history)
                write_events(stage / "events.csv", history.changes())
                (stage / "summary.json").write_text(summary.to_json(), encoding="utf-8")
                html = render(summary, history, _floor(bag, replay.config))
                # A path may hold bytes that are no text.
                (stage / "report.html").write_text(html, encoding="utf-8", errors="replace")
        return summary


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """A replay makes many small objects and few cycles, so the default pace wastes a twentieth."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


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
