"""Measures of a shape model's quality, and tests: will a linear model do, and do groups differ?"""

from .dependence import Dependence, dependence_test
from .groups import GroupTest, group_test
from .quality import Curve, compactness, generalisation, specificity

__all__ = [
    "Curve",
    "Dependence",
    "GroupTest",
    "compactness",
    "dependence_test",
    "generalisation",
    "group_test",
    "specificity",
]
