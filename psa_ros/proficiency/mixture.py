"""Mixtures of Gaussians or Student-t distributions."""

import math
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, stdtr

from psa_ros.proficiency.checks import Array, covariance_matrix, finite, probabilities
from psa_ros.proficiency.linalg import moments, whitener
from psa_ros.proficiency.prediction import Prediction, normal_quantile, student_conditionals


class Mixture(Prediction):
    """k Gaussians, with weights (k,), means (k, d) and covariances (k, d, d).

    J is blind to separate modes: two tight hypotheses far apart have the J of one. Read ``spread``
    beside it.
    """

    def __init__(self, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike) -> None:
        self.means = finite("means", means, None, None)
        count, dim = self.means.shape
        self.weights = probabilities("weights", weights, count)
        self.covariances = finite("covariances", covariances, count, dim, dim)
        for covariance in self.covariances:
            covariance_matrix("covariances", covariance, dim)
        self.mean, scatter = moments(self.means, self.weights)
        self.covariance = scatter + np.tensordot(self.weights, self.covariances, 1)

    @cached_property
    def information(self) -> Array:
        return mixture_information(self.weights, self.means, self.covariances, 4096)

    def standardize_innovation(self, innovation: Array) -> Array:
        whiteners = np.array([whitener(covariance) for covariance in self.covariances])
        white = np.einsum("kij,kj->ki", whiteners, innovation + self.mean - self.means)
        return mixture_transform(self.weights, white, whiteners.diagonal(axis1=1, axis2=2))


@lru_cache(maxsize=32)
def normal_nodes(dim: int, count: int) -> tuple[Array, Array]:
    """Return nodes in columns, and weights, for a mean over N(0, I). Quadratics are exact."""
    if dim == 1:
        nodes = np.linspace(-6.0, 6.0, count // 8 + 1)[None]
        weights = np.exp(-0.5 * nodes[0] ** 2)
    else:
        # Multiples of the powers of the generalised golden ratio fill a cube evenly.
        ratio = 2.0
        for _ in range(60):
            ratio = math.pow(1.0 + ratio, 1.0 / (dim + 1))
        multiples = np.arange(1, max(count // 2, 8 * dim) + 1)
        half = ndtri((0.5 + np.outer(ratio ** -np.arange(1.0, dim + 1), multiples)) % 1.0)
        nodes = np.hstack((half, -half))
        weights = np.ones(nodes.shape[1])
    weights /= weights.sum()
    return whitener(moments(nodes.T, weights)[1]).dot(nodes), weights


def mixture_information(weights: Array, means: Array, covariances: Array, nodes: int) -> Array:
    """Return J of a Gaussian mixture by cubature. It is exact where the components are apart.

    The mixture's score s is the posterior mean of the components' scores s_k, so J is the sum of
    w_k E_k[s_k s']. Unlike E[s s'], this needs no nodes of a wide component inside a narrow one.
    """
    unit, node_weights = normal_nodes(means.shape[1], nodes)
    roots = np.linalg.cholesky(covariances)
    whiteners = np.linalg.inv(roots)
    transposed = whiteners.transpose(0, 2, 1)
    gains = np.log(whiteners.diagonal(axis1=1, axis2=2)).sum(axis=1)
    heights = (np.log(np.maximum(weights, 1e-300)) + gains)[:, None]
    total: Array = np.zeros_like(covariances[0])
    for own, weight in enumerate(weights):
        white = whiteners @ (roots[own].dot(unit) + (means[own] - means)[:, :, None])
        logs = heights - 0.5 * np.einsum("kdn,kdn->kn", white, white)
        shares = np.exp(logs - logs.max(axis=0))
        shares *= node_weights / shares.sum(axis=0)
        scores = transposed @ white
        total += weight * scores[own].dot(np.einsum("kn,kdn->nd", shares, scores))
    return 0.5 * (total + total.T)


def mixture_transform(
    weights: Array, white: Array, gains: Array, degrees: float | None = None
) -> Array:
    """Return z by Rosenblatt's transform: each axis's probability, given the axes before it.

    Args:
        weights: Of the k components.
        white: The observation as each component whitens it, (k, d).
        gains: The diagonals of the components' triangular whiteners, (k, d).
        degrees: For Student-t components, which are whitened by their scale matrices.
    """
    if degrees is None:
        log_density = np.log(gains) - 0.5 * white * white
        tail = ndtr(-np.abs(white))
    else:
        given, scale = student_conditionals(white, degrees)
        white = white / scale
        log_density = np.log(gains / scale) - 0.5 * (given + 1.0) * np.log1p(white * white / given)
        tail = stdtr(given, -np.abs(white))
    logs = np.empty_like(white)
    logs[:] = np.log(np.maximum(weights, 1e-300))[:, None]
    logs[:, 1:] += log_density[:, :-1].cumsum(axis=1)
    shares = np.exp(logs - logs.max(axis=0))
    below = np.einsum("kd,kd->d", shares, np.where(white < 0.0, tail, 1.0 - tail))
    beyond = np.einsum("kd,kd->d", shares, np.where(white < 0.0, 1.0 - tail, tail))
    return normal_quantile(below / (below + beyond), beyond / (below + beyond))
