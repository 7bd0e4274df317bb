"""Why a cloud's proficiency is not that of its particles with the noise added to each."""

import argparse

import numpy as np
from matplotlib.figure import Figure

from psa_ros.proficiency import Mixture, particle_information

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("output", help="the figure's file, such as particles.png")
output = parser.parse_args().output

COUNT = 60
rng, noise, weights = np.random.default_rng(0), np.eye(1), np.ones(COUNT)
spreads = np.geomspace(0.3, 100, 12)
clouds = [rng.normal(0, spread, (COUNT, 1)) for spread in spreads]

figure = Figure(figsize=(7, 4.5), layout="constrained")
axes = figure.subplots()
axes.loglog(spreads, 1 / (1 + spreads**2), color="black", label="truth")
ours = [particle_information(cloud, weights, noise).item() for cloud in clouds]
axes.loglog(spreads, ours, "o", label="particle_information")
spiky = [Mixture(weights, cloud, [noise] * COUNT).proficiency for cloud in clouds]
axes.loglog(spreads, spiky, "x", label="the particles' own mixture")
axes.set(xlabel=f"spread of {COUNT} particles, in noise deviations", ylabel="proficiency")
axes.legend()
figure.savefig(output)
