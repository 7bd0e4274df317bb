"""Accuracy and speed of particle_information, against the paper's Monte Carlo on the particles.

Each cloud has 1,000 particles in rotated, mixed units. Its modes differ along one axis only, so
the truth is a one-dimensional integral. A ratio is det(J)^(1/d) over the truth's.
"""

import itertools
import time

import numpy as np

from psa_ros.proficiency import particle_information

PARTICLES = 1000
DRAWS = 2000
SPREADS = (1, 3, 10, 30)
SHAPES = {
    # Weight, place and width of each mode, in cloud spreads.
    "one mode": [(1.0, 0.0, 1.0)],
    "two, far apart": [(0.5, 0.0, 1.0), (0.5, 20.0, 1.0)],
    "two, overlapping": [(0.5, 0.0, 1.0), (0.5, 4.0, 1.0)],
    "two, unequal": [(0.8, 0.0, 1.0), (0.2, 6.0, 0.3)],
}
WEIGHTINGS = ("even", "uneven", "duplicates")


def line_truth(modes, spread):
    """Return J of the modes plus unit noise, by the trapezoidal rule."""
    weights, places, widths = np.array(modes).T[:, :, None]
    variances = (spread * widths) ** 2 + 1.0
    grid, step = np.linspace(-10 * spread, (places.max() + 10) * spread, 4001, retstep=True)
    offsets = grid - spread * places
    parts = weights * np.exp(-0.5 * offsets**2 / variances) / np.sqrt(2 * np.pi * variances)
    return ((parts * offsets / variances).sum(axis=0) ** 2 / parts.sum(axis=0)).sum() * step


def make_cloud(rng, dim, spread, modes, weighting="even"):
    """Return particles, weights, the noise covariance and the true J."""
    shares, places, widths = np.array(modes).T
    mode = rng.choice(len(modes), PARTICLES, p=shares)
    spreads = np.append(spread, rng.uniform(1, spread, dim - 1))
    points = rng.standard_normal((PARTICLES, dim))
    points[:, 0] = places[mode] + widths[mode] * points[:, 0]
    weights = np.ones(PARTICLES) if weighting == "even" else rng.exponential(size=PARTICLES)
    weights /= weights.sum()
    if weighting == "duplicates":
        points = points[rng.choice(PARTICLES, PARTICLES, p=weights)]
        weights = np.full(PARTICLES, 1 / PARTICLES)
    truth = np.diag([line_truth(modes, spread), *1 / (spreads[1:] ** 2 + 1)])
    turn = np.linalg.qr(rng.standard_normal((dim, dim)))[0]
    mixing = 10 ** rng.uniform(-3, 3, (dim, 1)) * (np.eye(dim) + 0.4 * turn)
    unmixing = np.linalg.inv(mixing)
    return points * spreads @ mixing.T, weights, mixing @ mixing.T, unmixing.T @ truth @ unmixing


def paper_monte_carlo(predicted, weights, noise, rng):
    """Return the mean squared score of the particles' mixture, over draws from it (10)."""
    white = np.linalg.inv(np.linalg.cholesky(noise))
    centres = (predicted - weights @ predicted) @ white.T
    draws = centres[rng.choice(len(centres), DRAWS, p=weights)]
    draws += rng.standard_normal(draws.shape)
    logs = draws @ centres.T + (np.log(weights) - 0.5 * (centres**2).sum(axis=1))
    # The floor spares exp its slow path for tiny results.
    shares = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -100.0))
    scores = (shares @ centres / shares.sum(axis=1, keepdims=True) - draws) @ white
    return scores.T @ scores / DRAWS


def ratio(information, truth):
    """Return the estimated proficiency over the true one."""
    return (np.linalg.det(information) / np.linalg.det(truth)) ** (1 / len(truth))


def _timed(estimator, clouds, rng):
    start = time.process_time()
    results = [estimator(*cloud[:3], rng=rng) for cloud in clouds]
    seconds = (time.process_time() - start) / len(clouds)
    return seconds, np.array([ratio(j, c[3]) for j, c in zip(results, clouds, strict=True)])


def main():
    rng = np.random.default_rng(0)
    print(
        "| Axes | Cloud | Medians | Highest | Error | Paper's error | Paper's highest "
        "| Time, ms | Paper's, ms | Speed-up |\n" + "|---" * 10 + "|"
    )
    for dim, (name, modes) in itertools.product((1, 2, 3), SHAPES.items()):
        cases = list(itertools.product(SPREADS, WEIGHTINGS))
        clouds = [make_cloud(rng, dim, s, modes, w) for _ in range(25) for s, w in cases]
        ours, ratios = _timed(particle_information, clouds, rng)
        theirs, paper = _timed(paper_monte_carlo, clouds[: 3 * len(cases)], rng)
        medians = np.median(ratios.reshape(-1, len(cases)), axis=0)
        print(
            f"| {dim} | {name} | {medians.min():.2f} to {medians.max():.2f} | {ratios.max():.2f} "
            f"| {np.median(abs(ratios - 1)):.1%} | {np.median(abs(paper - 1)):.1%} "
            f"| {paper.max():.3g} | {ours * 1e3:.2f} | {theirs * 1e3:.0f} | {theirs / ours:.0f} |"
        )


if __name__ == "__main__":
    main()
