"""Proficiency after Djurić and Closas: the Fisher information of a predictive distribution."""

from psa_ros.proficiency.prediction import Gaussian, Laplace, Prediction, StudentT

__all__ = ["Gaussian", "Laplace", "Prediction", "StudentT"]
