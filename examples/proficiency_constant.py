"""Figures 1 and 2 of Djurić and Closas: the proficiency of a constant in unit noise."""

import argparse

import numpy as np
from matplotlib.figure import Figure

from psa_ros.proficiency import constant_proficiency

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("output", help="the figure's file, such as constant.png")
output = parser.parse_args().output

figure = Figure(figsize=(10, 4), layout="constrained")
by_prior, by_samples = figure.subplots(1, 2, sharey=True)

priors = np.linspace(0, 10, 200)
for samples in (2, 3, 10):
    proficiency = [constant_proficiency(samples, prior, 1.0) for prior in priors]
    by_prior.plot(priors, proficiency, label=f"n = {samples}")
by_prior.set(title="Figure 1", xlabel="prior variance of the constant", ylabel="proficiency")

counts = range(2, 101)
by_samples.plot(counts, [constant_proficiency(n, 10.0, 1.0) for n in counts], ".-")
by_samples.set(title="Figure 2: prior variance 10", xlabel="samples, n")

for axes in (by_prior, by_samples):
    axes.axhline(1.0, color="grey", linestyle="--", label="limit: 1 / noise variance")
by_prior.legend(loc="center right", bbox_to_anchor=(1, 0.58))
figure.savefig(output)
