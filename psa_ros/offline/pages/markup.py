"""HTML in which every text is escaped unless ``tag`` made it."""

from collections.abc import Iterable, Mapping
from html import escape
from importlib.resources import files

from psa_ros.offline.wording import percent

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


class Html(str):
    """Markup, as opposed to text."""

    __slots__ = ()


Content = str | Iterable["Content"]


def tag(name: str, *content: Content, **attributes: object) -> Html:
    """Build an element. ``name`` may end in classes: ``div.card.wide``."""
    element, *classes = name.split(".")
    if classes:
        attributes = {"class": " ".join(classes), **attributes}
    written = "".join(f' {k.replace("_", "-")}="{escape(str(v))}"' for k, v in attributes.items())
    return Html(f"<{element}{written}>{_join(content)}</{element}>")


def _join(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Html) else escape(content)
    return "".join(map(_join, content))


def page(title: str, *body: Content) -> str:
    """Return a whole document that loads nothing."""
    style, script = (
        files("psa_ros.offline.pages").joinpath(name).read_text(encoding="utf-8")
        for name in ("page.css", "page.js")
    )
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{tag('title', title)}<style>{style}</style>{tag('main', *body)}"
        f"<script>{script}</script></html>\n"
    )


def section(title: str, hint: str, *content: Content) -> Html:
    """Build a titled part of a page, with a line on how to read it."""
    return tag("section", tag("h2", title), tag("p.hint", hint) if hint else "", *content)


def chip(state: str) -> Html:
    """Show a state by name and colour."""
    return tag(f"span.chip.{state}", state)


def share_bar(seconds: Mapping[str, float]) -> Html:
    """Show the time spent in each state."""
    total = sum(seconds.values())
    return tag(
        "div.shares",
        (
            tag(f"i.{state}", style=f"flex:{part:.3f}", title=f"{state} {percent(part / total)}")
            for state, part in seconds.items()
            if part > 0
        ),
    )


def table(heads: Iterable[str], rows: Iterable[Iterable[Content]]) -> Html:
    """Build a table that scrolls sideways on a small screen."""
    body = (tag("tr", (tag("td", cell) for cell in row)) for row in rows)
    return tag("div.scroll", tag("table", tag("tr", (tag("th", head) for head in heads)), body))
