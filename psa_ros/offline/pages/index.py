"""index.html: a fleet's robots and sensors, ranked by trouble."""

from collections import Counter
from collections.abc import Mapping
from urllib.parse import quote

from psa_ros.offline.pages.markup import Content, Html, chip, page, section, share_bar, table, tag
from psa_ros.offline.summary import Summary
from psa_ros.offline.wording import counted, length, percent, tally

_SENSORS = 200


def render(summaries: Mapping[str, Summary], failures: Mapping[str, str]) -> str:
    """Return the page. ``summaries`` are ranked, and keyed by the folders of their reports."""
    verdicts = Counter(summary.robot.verdict for summary in summaries.values())
    worst = next((s for s in ("FAILED", "DEGRADED", "UNKNOWN", "OK") if verdicts[s]), "UNKNOWN")
    counts = [f"{number} {verdict}" for verdict, number in verdicts.items()]
    counts += [f"{len(failures)} not read"] * bool(failures)
    title = counted(len(summaries) + len(failures), "bag")
    driven = length(sum(summary.duration for summary in summaries.values()))
    robots = (
        [
            _link(name),
            chip(summary.robot.verdict),
            share_bar(summary.robot.seconds),
            tag("span.whole", length(summary.duration)),
            (summary.headline, [tag("small", note) for note in summary.recording]),
        ]
        for name, summary in summaries.items()
    )
    return page(
        f"{title}: psa replay",
        tag(
            "header",
            tag("p.hint", "psa replay"),
            tag("h1", title),
            tag("p.hint", f"{driven} in all"),
        ),
        tag(f"div.verdict.{worst}", chip(worst), tag("p", f"At their worst: {', '.join(counts)}.")),
        (tag("p.warning", reason) for reason in failures.values()),
        section(
            "Robots",
            "By the share of time FAILED, then DEGRADED.",
            tag("div.card", table(("Bag", "Worst", "Time in each state", "Length", ""), robots)),
        ),
        section("Sensors", "Those that had a fault, ranked likewise.", _sensors(summaries)),
    )


def _link(name: str) -> Html:
    return tag("a", name, href=f"./{quote(name)}/report.html")


def _sensors(summaries: Mapping[str, Summary]) -> Html:
    troubled = [
        (bag, name, channel)
        for bag, summary in summaries.items()
        for name, channel in summary.channels.items()
        if channel.health.episodes
    ]
    rows: list[list[Content]] = []
    for bag, name, channel in sorted(troubled, key=lambda row: row[2].health.rank)[:_SENSORS]:
        found = (
            f for f in summaries[bag].findings if (f.channel, f.topic) == (name, channel.topic)
        )
        rows.append(
            [
                (tag("b", name), tag("small", channel.topic)),
                _link(bag),
                share_bar(channel.health.seconds),
                percent(channel.health.trouble),
                tally(finding.cause for finding in found),
            ]
        )
    heads = ("Channel", "Bag", "Time in each state", "In trouble", "Causes")
    return tag("div.card", table(heads, rows) if rows else tag("p.hint", "None."))
