"""Model fit by the least K-L distance, after Kulhavý's recursive Bayesian estimation."""

from psa_ros.modelfit.evolution import evolve
from psa_ros.modelfit.fit_result import FitResult
from psa_ros.modelfit.fit_test import FitTest
from psa_ros.modelfit.location import location_interval
from psa_ros.modelfit.regression import RegressionFit, RegressionStatistics

__all__ = [
    "FitResult",
    "FitTest",
    "RegressionFit",
    "RegressionStatistics",
    "evolve",
    "location_interval",
]
