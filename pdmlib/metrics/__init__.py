"""Measures of a shape model's quality, and a test of whether a linear model will do."""

from .dependence import Dependence, dependence_test
from .quality import Curve, compactness, generalisation, specificity

__all__ = [
    "Curve",
    "Dependence",
    "compactness",
    "dependence_test",
    "generalisation",
    "specificity",
]
