"""A priori proficiency: what a model can predict, before any data is seen."""

from collections.abc import Callable, Iterable

import numpy as np

from psa_ros.proficiency.checks import above, finite
from psa_ros.proficiency.montecarlo import Estimate, mean_estimate
from psa_ros.proficiency.prediction import Prediction


def constant_proficiency(samples: int, prior_variance: float, noise_variance: float) -> float:
    """Return the proficiency at the n-th sample of a constant in noise, equations (17) to (20).

    ``prior_variance`` is that of the constant. It may be infinite, as in (18).
    """
    above("samples", samples, 1, or_equal=True)
    above("noise_variance", noise_variance)
    if prior_variance == np.inf:
        return (samples - 1) / (samples * noise_variance)
    above("prior_variance", prior_variance, or_equal=True)
    known = noise_variance + (samples - 1) * prior_variance
    return known / (noise_variance * (known + prior_variance))


def a_priori_information(
    history: Callable[[np.random.Generator], Iterable[Prediction]],
    *,
    rng: np.random.Generator,
    runs: int = 200,
) -> Estimate:
    """Return J at each step, (steps, d, d): the mean in-situ J over simulated histories.

    ``history`` draws one run from the model, and yields the prediction before each observation.
    """
    above("runs", runs, 1)
    samples = [[prediction.information for prediction in history(rng)] for _ in range(runs)]
    return mean_estimate(finite("history", samples, runs, None, None, None))
