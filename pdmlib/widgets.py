"""Explorers for Jupyter. Make a call the last line of a cell to show one."""

from .presentation.widgets.classifier import ClassifierExplorer as classifier
from .presentation.widgets.generators import GeneratorExplorer as generators
from .presentation.widgets.modes import ModeExplorer as modes
from .presentation.widgets.pull import PullExplorer as pull
from .presentation.widgets.search import SearchExplorer as search
from .presentation.widgets.sensitivity import SensitivityExplorer as sensitivity

__all__ = ["classifier", "generators", "modes", "pull", "search", "sensitivity"]
