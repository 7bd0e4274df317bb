"""A scan's scores: it is one observation of the pose, as precise as its beams allow."""

import math

import numpy as np

from psa_ros.monitor.config.schema import Tolerance
from psa_ros.monitor.report import Scores
from psa_ros.monitor.scan.grid import Floats
from psa_ros.monitor.scan.planar import Planar, wrap
from psa_ros.monitor.scan.witness import TOLERATED, Witness
from psa_ros.monitor.scoring import make_scores
from psa_ros.proficiency.prediction import Gaussian

AXES = ("x", "y", "yaw")
_BLIND = np.diag([30.0**-2, 30.0**-2, math.pi**-2])
"""What is known of a direction that no beam fixes: it lies within a laser's reach."""
_SIGMAS = 3.0


def score(
    information: Floats,
    matched: Planar,
    claim: Planar,
    variances: Planar,
    divergence: float,
    witness: Witness,
    tolerance: Tolerance,
) -> tuple[Scores, tuple[str, ...]]:
    """Return the scores, and the axes that the scan leaves unchecked.

    ``variances`` are the localizer's own. The innovation is the step from its ``claim`` to the
    ``matched`` pose, less the part along a direction that the scan cannot fix.
    """
    noise = np.linalg.inv(information + _BLIND).astype(float, copy=False)
    step = matched[0] - claim[0], matched[1] - claim[1], wrap(matched[2] - claim[2])
    innovation = (noise @ (information @ step)).tolist()
    limits = tolerance.position, tolerance.position, tolerance.heading
    deviations = np.sqrt(noise.diagonal()).tolist()
    blind = [_SIGMAS * deviation for deviation in deviations]
    # A corridor that is a few degrees askew still fixes the axis across it.
    loose = max(tolerance.position, 0.5 * max(blind[:2]))
    unchecked = tuple(
        axis
        for axis, size, limit in zip(AXES, blind, (loose, loose, 1.0), strict=True)
        if size > limit
    )
    detectable = [TOLERATED * limit + size for limit, size in zip(limits, blind, strict=True)]
    prediction = Gaussian.trusted(np.array(claim), noise + np.diag(variances))
    p_value, ratio = math.exp(-witness.doubt), witness.doubt / witness.threshold
    scores = make_scores(
        prediction, noise, AXES, innovation, divergence, p_value, ratio, detectable
    )
    return scores, unchecked
