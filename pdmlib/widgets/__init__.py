"""Explorers for Jupyter. Make a call the last line of a cell to show one."""

from importlib import import_module
from typing import Any

# Each explorer's class, in the module NAME_explorer. It is loaded on first use.
_CLASSES = {
    "classifier": "ClassifierExplorer",
    "generators": "GeneratorExplorer",
    "label": "LabelExplorer",
    "modes": "ModeExplorer",
    "pull": "PullExplorer",
    "repair": "RepairExplorer",
    "search": "SearchExplorer",
    "sensitivity": "SensitivityExplorer",
}
__all__ = list(_CLASSES)


def __getattr__(name: str) -> Any:
    if name not in _CLASSES:
        raise AttributeError(f"There is no explorer {name!r}. Choose from: {', '.join(__all__)}.")
    return getattr(import_module(f".{name}_explorer", __name__), _CLASSES[name])


def __dir__() -> list[str]:
    return __all__
