"""Measures of a shape model's quality, and a test of whether a linear model will do."""

from pdmlib.models.dependence import Dependence, dependence_test
from pdmlib.models.quality import Curve, compactness, generalisation, specificity

__all__ = [
    "Curve",
    "Dependence",
    "compactness",
    "dependence_test",
    "generalisation",
    "specificity",
]
