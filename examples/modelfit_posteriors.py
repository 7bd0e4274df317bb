"""Kulhavý's heavy-tailed location and autoregression: the approximate posterior and the exact.

The exact posterior needs every sample. The approximate one needs six running means.
"""

import argparse

import numpy as np
from matplotlib.figure import Figure
from scipy.special import softmax

from psa_ros.modelfit import GridStatistic, LeastDistance, Nodes, approximate_posterior

SAMPLES = 100


def cauchy(errors):
    return -np.log(np.pi * (1 + errors**2))


def location(y, theta):
    return cauchy(y - theta[:, None])


def autoregression(points, theta):
    y, z = points.T
    return cauchy(y - theta[:, None] * z)


def compare(axes, title, model, data, grid, nodes):
    statistic = GridStatistic(model, grid)
    statistic.update(data)
    theta = np.linspace(grid[0], grid[-1], 121)
    distances = LeastDistance(model, statistic, nodes)(statistic.mean, theta)
    approximate = approximate_posterior(distances, statistic.count)
    exact = softmax(model(data, theta).sum(axis=1))
    print(f"{title}: total variation {np.abs(approximate - exact).sum() / 2:.3f}")

    top, bottom = axes
    top.plot(theta, exact / (theta[1] - theta[0]), label="exact")
    top.plot(theta, approximate / (theta[1] - theta[0]), "--", label="approximate")
    top.set(title=title, ylabel="posterior density")
    top.legend()
    bottom.plot(theta, np.log(exact / exact[60]))
    bottom.plot(theta, np.log(approximate / approximate[60]), "--")
    profile = statistic.log_likelihood
    bottom.plot(grid, profile - profile[3], "ko", label="grid: the two agree")
    bottom.set(xlabel="θ", ylabel="log posterior, 0 at the centre")
    bottom.legend()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="the figure to write")
    output = parser.parse_args().output
    rng = np.random.default_rng(0)
    figure = Figure(figsize=(10, 6), constrained_layout=True)
    left, right = figure.subplots(2, 2, sharex="col").T

    data = 0.3 + rng.standard_cauchy(SAMPLES)
    nodes = Nodes.quadrature([(-np.inf, np.inf)])
    compare(left, "y = θ + Cauchy noise", location, data, np.linspace(-2, 2, 7), nodes)

    y = [0.0]
    for noise in rng.standard_cauchy(SAMPLES):
        y.append(0.6 * y[-1] + noise)
    data = np.column_stack([y[1:], y[:-1]])
    # No model describes z, so its range must be given. The nodes follow the ridge y ≈ θz.
    reach = np.abs(y).max()
    nodes = Nodes.quadrature([(-np.inf, np.inf), (-reach, reach)], order=120, scale=reach / 10)
    nodes.points[:, 0] += 0.6 * nodes.points[:, 1]
    grid = np.linspace(0.45, 0.75, 7)
    compare(right, "y = θ × last y + Cauchy noise", autoregression, data, grid, nodes)
    figure.savefig(output)


if __name__ == "__main__":
    main()
