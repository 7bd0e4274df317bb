"""report.html: one bag's findings, then the evidence."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timezone
from pathlib import Path

from psa_ros.monitor.scan.grid import OccupancyMap
from psa_ros.offline.history import BINS, History
from psa_ros.offline.pages import charts, track
from psa_ros.offline.pages.markup import Content, Html, chip, page, section, share_bar, table, tag
from psa_ros.offline.summary import ChannelSummary, Finding, Summary, by_kind
from psa_ros.offline.wording import amount, counted, length, percent, tally

_SHOWN = 2
_FOLDED = 40
_YEAR_2000 = 946_684_800
_STATES = {
    "OK": "can be trusted",
    "DEGRADED": "suspect, but within tolerance",
    "FAILED": "cannot be trusted",
    "UNKNOWN": "no data, or nothing to compare",
}


def render(summary: Summary, history: History, floor: OccupancyMap | None) -> str:
    """Return the page."""
    name = Path(summary.bag).name or summary.bag
    facts = [length(summary.duration), counted(len(summary.channels), "channel")]
    if summary.start > _YEAR_2000:
        facts.insert(
            0, f"{datetime.fromtimestamp(summary.start, timezone.utc):%d %b %Y, %H:%M} UTC"
        )
    legend = tag("p.legend", (tag("span", chip(s), meaning) for s, meaning in _STATES.items()))
    verdict = summary.robot.verdict
    return page(
        f"{name}: psa replay",
        tag(
            "header", tag("p.hint", "psa replay"), tag("h1", name), tag("p.hint", " · ".join(facts))
        ),
        tag(f"div.verdict.{verdict}", chip(verdict), tag("p", summary.headline)),
        (tag("p.warning", note) for note in summary.recording),
        section("Findings", "", _findings(summary), _sensors(summary)),
        tag(
            "div",
            section("Track", "", tag("div.card", track.draw(history.track, floor), legend)),
            section(
                "States",
                "Point at any chart to see where the robot was then.",
                tag("div.card", charts.states(history)),
            ),
            section(
                "Scores",
                "Proficiency is how well a sensor could be predicted if its model is right. The "
                "K-L score is how badly the model fits. An innovation is a reading minus its "
                "prediction; it should stay in the grey band of three standard deviations.",
                _scores(history),
            ),
            data_span=history.bin_seconds * BINS,
        ),
        section("Set-up", "", _bullets(summary.setup, "Nothing wrong was found.")),
        section(
            "Not checked",
            "",
            _bullets(summary.unchecked, "Every channel was checked against another."),
            _unused(summary),
        ),
    )


def _findings(summary: Summary) -> Html:
    items = []
    for group in by_kind(summary.findings):
        shown = _SHOWN if len(group) > 2 * _SHOWN else len(group)
        items += [_finding(found) for found in sorted(group[:shown], key=lambda f: f.time)]
        if rest := group[shown:]:
            first, total = rest[0], length(sum(found.end - found.time for found in rest))
            title = f"More for {first.channel}: {tally(f.cause for f in rest)}; {total} in all"
            listed = [_finding(found) for found in sorted(rest[:_FOLDED], key=lambda f: f.time)]
            if len(rest) > _FOLDED:
                listed.append(tag("li.hint", "The rest are in events.csv."))
            items.append(tag("li.more", tag("details", tag("summary", title), tag("ul", listed))))
    return tag("ul.card.findings", items) if items else Html()


def _finding(found: Finding) -> Html:
    size = ""
    if fault := found.fault:
        low, high = amount(fault.low, fault.axis), amount(fault.high, fault.axis)
        size = tag("small", f"In {fault.axis}: {low} to {high} (95%).")
    return tag("li", chip(found.state), tag("span", found.sentence, size), data_time=found.time)


def _sensors(summary: Summary) -> Html:
    def row(name: str, channel: ChannelSummary) -> list[Content]:
        health = channel.health
        smallest = [f"{axis} {amount(v, axis)}" for axis, v in channel.detectable_bias.items()]
        return [
            (tag("b", name), tag("small", channel.topic)),
            channel.type.rpartition("/")[2],
            f"{channel.rate:.3g} Hz",
            share_bar(health.seconds),
            f"{health.episodes:,} ({percent(health.trouble)})" if health.episodes else "none",
            ", ".join(smallest) or "not cross-checked",
        ]

    heads = (
        "Channel",
        "Type",
        "Rate",
        "Time in each state",
        "Faults",
        "Smallest bias it would show",
    )
    return tag("div.card", table(heads, (row(*item) for item in summary.channels.items())))


def _scores(history: History) -> Iterator[Html]:
    for channel in history.channels:
        title = tag("h3", channel.name, tag("small", channel.topic))
        scored = charts.scores(channel, history) if channel.scored else ()
        yield tag("div.card", title, scored or tag("p.hint", "Nothing was scored."))


def _bullets(lines: Sequence[str], otherwise: str) -> Html:
    return tag("ul.card.notes", [tag("li", line) for line in lines] or tag("li.hint", otherwise))


def _unused(summary: Summary) -> Html:
    if not summary.unused_topics:
        return Html()
    title = tag("summary", f"{counted(len(summary.unused_topics), 'topic')} not read")
    return tag("details.card", title, table(("Topic", "Type"), summary.unused_topics.items()))
