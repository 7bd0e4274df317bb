"""Replay many bags, each into a folder of its own, and rank them."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import count
from pathlib import Path

from psa_ros.offline.atomic import staged
from psa_ros.offline.fleet import Failure
from psa_ros.offline.pages import index
from psa_ros.offline.summary import Summary

INDEX_FILES = ("index.html", "summary.json")


def folder_names(bags: Sequence[Path]) -> list[str]:
    """Name a folder for each bag: as the bag, or after its parent too where names repeat."""
    stems = [bag.name if bag.is_dir() else bag.stem for bag in bags]
    repeats = Counter(stems)
    taken = set(INDEX_FILES)
    names = []
    for bag, stem in zip(bags, stems, strict=True):
        name = plain = (f"{bag.parent.name}_{stem}" if repeats[stem] > 1 else stem) or "bag"
        numbers = count(2)
        while name.casefold() in taken:
            name = f"{plain}_{next(numbers)}"
        taken.add(name.casefold())
        names.append(name)
    return names


def write_index(output: Path, results: Mapping[str, Summary | Failure]) -> dict[str, Summary]:
    """Write the fleet's page and summary, and return the summaries, most troubled first."""
    done = [(name, result) for name, result in results.items() if isinstance(result, Summary)]
    ranked = dict(sorted(done, key=lambda item: item[1].robot.rank))
    failures = {name: r.reason for name, r in results.items() if isinstance(r, Failure)}
    bags = [
        {"folder": name, "bag": s.bag, "headline": s.headline, "robot": asdict(s.robot)}
        for name, s in ranked.items()
    ]
    with staged(output) as stage:
        text = json.dumps({"bags": bags, "failures": failures}, indent=1) + "\n"
        (stage / "summary.json").write_text(text, encoding="utf-8")
        page = index.render(ranked, failures)
        (stage / "index.html").write_text(page, encoding="utf-8", errors="replace")
    return ranked
