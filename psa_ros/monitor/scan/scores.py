"""A scan as one observation of the pose, as precise as its beams allow."""

import math

import numpy as np

from psa_ros.monitor.config.schema import Tolerance
from psa_ros.monitor.report import FaultSize, Scores
from psa_ros.monitor.scan.beams import Fit
from psa_ros.monitor.scan.grid import SurfaceField
from psa_ros.monitor.scan.information import pose_information
from psa_ros.monitor.scan.planar import Planar, wrap
from psa_ros.monitor.scan.witness import TOLERATED, Witness
from psa_ros.monitor.scoring import make_scores
from psa_ros.proficiency.prediction import Gaussian

AXES = ("x", "y", "yaw")
_BLIND = np.diag([30.0**-2, 30.0**-2, math.pi**-2])
"""What is known of a direction that no beam fixes: it lies within a laser's reach."""
_LATTICE_TURN = 0.02


class Fix:
    """Where a scan puts the robot, against where the localizer does."""

    def __init__(self, field: SurfaceField, fit: Fit, claim: Planar, tolerance: Tolerance) -> None:
        self.pose = x, y, yaw = field.to_map(fit.pose)
        information = pose_information(field, fit)
        self._noise = np.linalg.inv(information + _BLIND).astype(float, copy=False)
        step = x - claim[0], y - claim[1], wrap(yaw - claim[2])
        self.innovation: list[float] = (self._noise @ (information @ step)).tolist()
        """The step from the claim, less its part along a direction that the scan cannot fix."""
        self.distance = math.hypot(*self.innovation[:2])
        self._deviations: list[float] = np.sqrt(self._noise.diagonal()).tolist()
        self._limits = tolerance.position, tolerance.position, tolerance.heading
        self._claim, self._cell = claim, field.resolution

    @property
    def unchecked(self) -> tuple[str, ...]:
        """The axes that it cannot fix. A corridor that is a little askew fixes the one across."""
        x, y, yaw = self._deviations
        loose = max(1.0, 0.5 * x, 0.5 * y)
        return ("x",) * (x > loose) + ("y",) * (y > loose) + ("yaw",) * (yaw > 0.5)

    @property
    def sees_ahead(self) -> bool:
        """Whether driving forward would show in the scan."""
        ahead = np.array([math.cos(self.pose[2]), math.sin(self.pose[2]), 0.0])
        return float(ahead @ self._noise @ ahead) < 0.5 * self._noise[:2, :2].trace() or (
            max(self._deviations[:2]) < 1.0
        )

    def scores(self, variances: Planar, divergence: float, witness: Witness) -> Scores:
        """``variances`` are the localizer's own, which widen the prediction."""
        prediction = Gaussian.trusted(np.array(self._claim), self._noise + np.diag(variances))
        pairs = zip(self._limits, self._deviations, strict=True)
        detectable = [TOLERATED * limit + 3.0 * deviation for limit, deviation in pairs]
        test = divergence, math.exp(-witness.doubt), witness.doubt / witness.threshold
        return make_scores(prediction, self._noise, AXES, self.innovation, *test, detectable)

    def error(self) -> FaultSize:
        """The localizer's error on the axis that is furthest past its tolerance."""
        axis = max(range(3), key=lambda i: abs(self.innovation[i]) / self._limits[i])
        size = -self.innovation[axis]
        half = 2.0 * self._deviations[axis] + (2.0 * self._cell if axis < 2 else _LATTICE_TURN)
        return FaultSize(AXES[axis], size, size - half, size + half)
