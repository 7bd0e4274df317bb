"""Model fit by the least K-L distance, after Kulhavý's recursive Bayesian estimation."""

from psa_ros.modelfit.distance import LeastDistance, TiltedModel
from psa_ros.modelfit.distance_map import DistanceMap
from psa_ros.modelfit.empirical import EmpiricalDensity, InaccuracySplit, split_inaccuracy
from psa_ros.modelfit.evolution import evolve
from psa_ros.modelfit.exponential import (
    BERNOULLI,
    EXPONENTIAL,
    POISSON,
    ExponentialFamily,
    normal_distance,
)
from psa_ros.modelfit.fit_result import FitResult
from psa_ros.modelfit.fit_test import FitTest
from psa_ros.modelfit.location import location_interval
from psa_ros.modelfit.nodes import Nodes
from psa_ros.modelfit.posterior import GridStatistic, approximate_posterior, posterior_interval
from psa_ros.modelfit.regression import RegressionFit, RegressionStatistics

__all__ = [
    "BERNOULLI",
    "EXPONENTIAL",
    "POISSON",
    "DistanceMap",
    "EmpiricalDensity",
    "ExponentialFamily",
    "FitResult",
    "FitTest",
    "GridStatistic",
    "InaccuracySplit",
    "LeastDistance",
    "Nodes",
    "RegressionFit",
    "RegressionStatistics",
    "TiltedModel",
    "approximate_posterior",
    "evolve",
    "location_interval",
    "normal_distance",
    "posterior_interval",
    "split_inaccuracy",
]
