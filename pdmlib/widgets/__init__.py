"""Explorers for Jupyter. Make a call the last line of a cell to show one."""

from .classifier_explorer import ClassifierExplorer as classifier
from .generators_explorer import GeneratorExplorer as generators
from .modes_explorer import ModeExplorer as modes
from .pull_explorer import PullExplorer as pull
from .search_explorer import SearchExplorer as search
from .sensitivity_explorer import SensitivityExplorer as sensitivity

__all__ = ["classifier", "generators", "modes", "pull", "search", "sensitivity"]
