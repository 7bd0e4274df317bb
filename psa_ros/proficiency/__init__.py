"""Proficiency after Djurić and Closas: the Fisher information of a predictive distribution."""

from psa_ros.proficiency.apriori import a_priori_information, constant_proficiency
from psa_ros.proficiency.autoregression import Autoregression
from psa_ros.proficiency.mixture import Mixture
from psa_ros.proficiency.montecarlo import (
    Estimate,
    direct_information,
    importance_information,
    markov_information,
)
from psa_ros.proficiency.particles import particle_information
from psa_ros.proficiency.prediction import Gaussian, Laplace, Prediction, StudentT

__all__ = [
    "Autoregression",
    "Estimate",
    "Gaussian",
    "Laplace",
    "Mixture",
    "Prediction",
    "StudentT",
    "a_priori_information",
    "constant_proficiency",
    "direct_information",
    "importance_information",
    "markov_information",
    "particle_information",
]
