"""From the recordings' statistics to one model, whose terms must earn their place."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from psa_ros.modelfit import RegressionStatistics, evolve
from psa_ros.monitor.vehicle.learning import SensorModel
from psa_ros.offline.calibration.survey import Sums

_PRICE = 0.25
"""Nats that a term must gain on held-out data."""
_SHOWN = 0.7
"""A term was shown by the drive if its spread shrank to this share of the prior's."""


@dataclass(frozen=True)
class Fitted:
    """A model's values. A term that the drive did not show is left out, to be learned later."""

    values: dict[str, float]
    needed: dict[str, float]
    """The terms that predict held-out data better, with their standard errors."""
    covered: float
    rest_bias: float | None


def fit(parts: Sequence[Sums]) -> Fitted:
    """Merge recordings, search for the structure by held-out inaccuracy, and fit it to all."""
    blank = parts[0].blank
    names = [term.name for term in blank.terms]
    folds = [reduce(add, (part.folds[index] for part in parts)) for index in (0, 1)]

    def fitted(structure: frozenset[str], statistics: RegressionStatistics) -> SensorModel:
        model = copy.copy(blank)
        model.terms = [t if t.name in structure else t._replace(spread=1e-6) for t in blank.terms]
        model.fit_mean(statistics)
        return model

    def distance(structure: frozenset[str]) -> float:
        # Rows are scaled to unit variance, so this is N times the inaccuracy, less a constant.
        return _PRICE * len(structure) + sum(
            held_out.count * held_out.mean_square(fitted(structure, seen).coefficients) / 2.0
            for seen, held_out in (folds, folds[::-1])
            if held_out.count
        )

    def offspring(structure: frozenset[str]) -> Iterator[frozenset[str]]:
        return (structure ^ {name} for name in names)

    structure, _ = evolve([frozenset[str]()], offspring, distance)[0]
    model, free = (fitted(s, folds[0] + folds[1]) for s in (structure, frozenset(names)))
    rows = [part.rows for part in parts]
    model.variances = np.average([part.variances for part in parts], 0, rows).tolist()
    model.tails = min(part.tails for part in parts)
    values = model.values()
    for term, spread in zip(blank.terms, free.spreads, strict=True):
        if term.name not in structure:
            values[term.name] = term.prior
            if spread > _SHOWN * term.spread:
                del values[term.name]
    biases = [part.rest_bias for part in parts if part.rest_bias is not None]
    rest_bias = sum(biases) / len(biases) if biases else None
    # In motion a bias cannot be told from the ground's doing, so only one seen at rest is kept.
    values.pop("bias", None)
    if rest_bias is not None:
        values["bias"] = rest_bias * values.get("gain", 1.0)
    return Fitted(
        {name: float(f"{value:.4g}") for name, value in values.items()},
        {
            name: spread
            for name, spread in zip(names, model.spreads, strict=True)
            if name in structure
        },
        sum(part.covered for part in parts) / sum(rows),
        rest_bias,
    )
