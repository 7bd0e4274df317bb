"""Kulhavý's data examples: an evolutionary search for the structure of a model, on a CSV file.

    density  a mixture for one column, such as the eruptions of Old Faithful
    season   lags and periods for one column, such as monthly birth rates
    system   a polynomial model of an output given an input, such as a hydraulic actuator's

Each parameter is charged log(N) / 2N nats, so that a larger model has to earn its place.
"""

import argparse
import textwrap
from itertools import combinations_with_replacement

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import find_peaks
from scipy.special import logsumexp, softmax

from psa_ros.modelfit import EmpiricalDensity, LeastDistance, Nodes, RegressionStatistics, evolve


def charge(parameters, count):
    return parameters * np.log(count) / (2 * count)


def log_components(y, mixtures):
    weight, mean, width = np.moveaxis(np.array(mixtures), -1, 0)[..., None]
    return np.log(weight / width / np.sqrt(2 * np.pi)) - ((y - mean) / width) ** 2 / 2


def log_mixture(y, mixtures):
    return logsumexp(log_components(y, mixtures), axis=-2)


def splits(y, mixture):
    """Yield the mixture with each component in turn split in two, refined by EM."""
    for i, (w, m, s) in enumerate(mixture):
        child = [*mixture[:i], *mixture[i + 1 :], (w / 2, m - s, s / 2), (w / 2, m + s, s / 2)]
        for _ in range(50):
            shares = softmax(log_components(y, child), axis=0) + 1e-12
            count = shares.sum(axis=1)
            mean = shares @ y / count
            width = np.sqrt((shares * (y - mean[:, None]) ** 2).sum(axis=1) / count)
            child = np.column_stack([count / len(y), mean, np.maximum(width, y.std() / 20)])
        yield tuple(map(tuple, child))


def density(figure, y):
    def cosines(points):
        return np.cos(np.pi * np.outer((points - y.min()) / np.ptp(y), np.arange(1, 9)))

    nodes = Nodes.quadrature([(y.min() - 4 * y.std(), y.max() + 4 * y.std())], order=600)
    distance = LeastDistance(log_mixture, cosines, nodes)
    mean = EmpiricalDensity(y).mean(cosines)
    single = ((1.0, y.mean(), y.std()),)
    survivors = evolve(
        [single],
        lambda mixture: splits(y, mixture),
        lambda mixture: distance(mean, [mixture])[0] + charge(3 * len(mixture), len(y)),
    )
    best = survivors[0][0]
    x = np.linspace(y.min() - y.std() / 2, y.max() + y.std() / 2, 400)
    curve = np.exp(log_mixture(x, best))
    print("modes:", *(f"{mode:.3g}" for mode in x[find_peaks(curve)[0]]))
    axes = figure.subplots()
    axes.hist(y, 30, density=True, color="0.8", label="data")
    for name, mixture in (("one normal", single), (f"survivor, {len(best)} components", best)):
        label = f"{name}: D = {distance(mean, [mixture])[0]:.3f}"
        axes.plot(x, np.exp(log_mixture(x, mixture)), label=label)
    axes.set(xlabel="value", ylabel="density")
    axes.legend()


def search(terms, y):
    """Pick terms on the first half of y. Return them, and their errors on the second half."""
    regressors = np.column_stack([np.ones(len(y)), *terms.values()])
    owners = [name for name, term in terms.items() for _ in np.atleast_2d(term.T)]
    half = len(y) // 2
    seen, unseen = RegressionStatistics(len(owners) + 1), RegressionStatistics(len(owners) + 1)
    seen.add(regressors[:half], y[:half])
    unseen.add(regressors[half:], y[half:])

    def columns(names):
        return [0] + [i + 1 for i, owner in enumerate(owners) if owner in names]

    def distance(names):
        part = seen.select(columns(names))
        return part.inaccuracy(part.fit()) + charge(part.size, half)

    best = evolve([frozenset()], lambda names: [names ^ {name} for name in terms], distance)[0][0]
    kept = columns(best)
    fit = seen.select(kept).fit()
    errors = (y - regressors[:, kept] @ fit.coefficients)[half:]
    return [name for name in terms if name in best], errors, unseen.select(kept).inaccuracy(fit)


def compare(figure, y, simple, more, names):
    """Search without and with `more` terms, and show both on the held-out half."""
    left, right = figure.subplots(1, 2)
    held_out = y[len(y) // 2 :]
    left.plot(held_out[:100], "k.", label="data")
    for name, terms in zip(names, (simple, simple | more), strict=True):
        kept, errors, inaccuracy = search(terms, y)
        score = f"{name}: held-out inaccuracy {inaccuracy:.3f}, RMS {np.mean(errors**2) ** 0.5:.4f}"
        print(score, "from", ", ".join(kept))
        left.plot((held_out - errors)[:100], linewidth=1, label=name)
        right.plot(np.cumsum(errors**2), label=score)
    left.set(xlabel="held-out sample", ylabel="one-step prediction")
    right.set(xlabel="held-out sample", ylabel="summed squared error")
    right.set_title(textwrap.fill(f"survivor: {', '.join(kept)}", 60), fontsize="medium")
    left.legend()
    right.legend(fontsize="small")


def lags(name, series):
    return {f"{name}{lag}": series[4 - lag : -lag] for lag in range(1, 5)}


def season(figure, y):
    phase = 2 * np.pi * np.arange(4, len(y))
    waves = {f"period {p}": np.c_[np.sin(phase / p), np.cos(phase / p)] for p in range(3, 37)}
    compare(figure, y[4:], lags("y", y), waves, ("lags", "lags and periods"))


def system(figure, u, y):
    linear = lags("y", y) | lags("u", u)
    pairs = combinations_with_replacement(linear, 2)
    products = {f"{a}×{b}": linear[a] * linear[b] for a, b in pairs}
    compare(figure, y[4:], linear, products, ("linear", "non-linear"))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    examples = {"density": density, "season": season, "system": system}
    parser.add_argument("example", choices=examples)
    parser.add_argument("csv", help="a file with a header row")
    parser.add_argument("output", help="the figure to write")
    parser.add_argument("--columns", nargs="+", help="by default the last; for system, input first")
    args = parser.parse_args()
    wanted = 2 if args.example == "system" else 1
    try:
        table = np.genfromtxt(args.csv, delimiter=",", names=True, encoding="utf-8")
        series = [table[name] for name in args.columns or table.dtype.names[-wanted:]]
    except (OSError, ValueError, IndexError) as error:
        parser.error(f"{args.csv}: {' '.join(str(error).split())}")
    if len(series) != wanted or table.size < 50 or not all(np.std(s) > 0 for s in series):
        parser.error(f"{args.csv}: needs {wanted} varying column(s) of 50 or more numbers, no gaps")
    figure = Figure(figsize=(10, 4.5), constrained_layout=True)
    examples[args.example](figure, *series)
    figure.savefig(args.output)


if __name__ == "__main__":
    main()
