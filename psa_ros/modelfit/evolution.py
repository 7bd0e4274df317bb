"""Evolutionary modelling (Kulhavý): build models step by step; only the nearest survive."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from psa_ros.modelfit.checks import whole, within

Structure = TypeVar("Structure", bound=Hashable)


def evolve(
    seeds: Iterable[Structure],
    offspring: Callable[[Structure], Iterable[Structure]],
    distance: Callable[[Structure], float],
    *,
    margin: float = math.inf,
    population: int = 4,
    generations: int = 20,
) -> list[tuple[Structure, float]]:
    """Return the surviving structures with their distances, nearest first.

    Each generation adds the `offspring` of the survivors, then keeps at most `population`
    structures within `margin` of the nearest. It ends when nothing new is bred. `distance` is
    called once for each structure, and returns infinity for one that cannot be fitted. It should
    use held-out data or charge for size, since a larger model always fits its own data better.
    The older structure wins a tie.
    """
    whole("population", population)
    if margin != math.inf:
        within("margin", margin, 0, math.inf, closed=True)
    scores: dict[Structure, float] = {}
    survivors: list[tuple[Structure, float]] = []
    for _ in range(whole("generations", generations, 0) + 1):
        brood = (child for parent, _ in survivors for child in offspring(parent))
        new = [s for s in dict.fromkeys(brood if scores else seeds) if s not in scores]
        if not new:
            break
        for structure in new:
            scores[structure] = float(distance(structure))
            if not scores[structure] > -math.inf:
                raise ValueError(f"distance is {scores[structure]} for {structure!r}")
        ranked = sorted(scores.items(), key=lambda item: item[1])[:population]
        survivors = [(s, d) for s, d in ranked if d < math.inf and d <= ranked[0][1] + margin]
    if not survivors:
        raise ValueError("seeds must hold a structure with a finite distance")
    return survivors
