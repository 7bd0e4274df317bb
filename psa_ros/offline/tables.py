"""The CSV files of a replay."""

import csv
import io
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from psa_ros.monitor.report import Report
from psa_ros.offline.history import Change
from psa_ros.offline.replay import absolute

_SCORE_COLUMNS = (
    "time,channel,topic,state,proficiency,kl_divergence,efficiency,p_value,alarm_ratio,learning,"
    "axes,innovation,spread,bound,detectable_bias\n"
)


def write_events(path: Path, changes: Iterable[Change]) -> None:
    """Write a row for each change of state or cause."""
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("time,channel,topic,state,cause,detail\n")
        for c in changes:
            texts = _cells(c.channel, c.topic, c.state.name, c.cause.name, c.detail)
            file.write(f"{c.time:.3f},{texts}\n")


class ScoreTable:
    """Writes a row for each channel that a cycle scored. Values by axis share a cell."""

    def __init__(self, file: TextIO) -> None:
        self._write = file.write
        self._write(_SCORE_COLUMNS)

    def add(self, time: float, report: Report) -> None:
        """Write the rows of one cycle."""
        for channel in report.channels:
            s = channel.scores
            if s is not None and channel.scored:
                self._write(
                    _row(channel.name, channel.topic, s.axes)
                    % (
                        *(time, channel.state.name, s.proficiency, s.kl_divergence, s.efficiency),
                        *(s.p_value, s.alarm_ratio, channel.learning),
                        *(*s.innovation, *s.spread, *s.bound, *s.detectable_bias),
                    )
                )


@lru_cache(maxsize=1024)
def _row(name: str, topic: str, axes: tuple[str, ...]) -> str:
    """Return a channel's row as a format: one formatting call is far quicker than csv's."""
    names = _cells(name, absolute(topic)).replace("%", "%%")
    axis_names = _cells(" ".join(axes)).replace("%", "%%")
    by_axis = ("," + " ".join(["%.4g"] * len(axes))) * 4
    return f"%.3f,{names},%s,%.6g,%.6g,%.4g,%.4g,%.4g,%d,{axis_names}{by_axis}\n"


def _cells(*texts: str) -> str:
    """Quote texts, and keep a spreadsheet from running any as a formula."""
    line = io.StringIO()
    safe = ("'" + t if t.lstrip().startswith(("=", "+", "-", "@")) else t for t in texts)
    csv.writer(line).writerow(safe)
    return line.getvalue().removesuffix("\r\n")
