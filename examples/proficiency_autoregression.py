"""Section 5 of Djurić and Closas: the proficiency of y[t] = a y[t-1] + noise, with a unknown."""

import argparse

import numpy as np
from matplotlib.figure import Figure

from psa_ros.proficiency import Autoregression, a_priori_information

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("output", help="the figure's file, such as autoregression.png")
output = parser.parse_args().output

STEPS = range(1, 61)
PRIOR_VARIANCE = 0.25


def history(rng, coefficient=None):
    """Yield the prediction before each value. By default, a is drawn from its prior."""
    a = rng.normal(0, PRIOR_VARIANCE**0.5) if coefficient is None else coefficient
    model, y = Autoregression(noise_variance=1.0, prior_variance=PRIOR_VARIANCE), 0.0
    for _ in STEPS:
        yield model.expect()
        y = rng.normal(a * y)
        model.update(y)


rng = np.random.default_rng(0)
figure = Figure(figsize=(8, 4.5), layout="constrained")
axes = figure.subplots()
for a, kind in ((0.8, "stable"), (1.2, "explosive: tends to 1 / a²")):
    in_situ = [prediction.proficiency for prediction in history(rng, a)]
    axes.plot(STEPS, in_situ, ".-", label=f"in situ, equation (22), a = {a} ({kind})")
a_priori = a_priori_information(history, rng=rng).information.ravel()
axes.plot(STEPS, a_priori, color="black", label="a priori: the mean over 200 histories")
axes.axhline(1.0, color="grey", linestyle="--", label="limit (23): 1 / noise variance")
axes.set(xlabel="t", ylabel="proficiency", ylim=(0, 1.05))
axes.legend(loc="lower right")
figure.savefig(output)
