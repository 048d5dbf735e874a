"""Save and load estimators: one `.npz` file of plain arrays and a JSON description, no pickle."""

import json
import os
import zipfile
import zlib
from dataclasses import is_dataclass
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from .atomic import replacing

FORMAT = 1
LAYERS = ("pdmlib.shapes.", "pdmlib.models.", "pdmlib.vision.")  # whose classes a file may name
CONTAINERS = {"list": list, "tuple": tuple}


def save(model: BaseEstimator, path: str | os.PathLike[str]) -> None:
    """Write an estimator to exactly `path`, whole or not at all."""
    if not (isinstance(model, BaseEstimator) and _is_ours(type(model))):
        raise ValueError(f"Only pdmlib's estimators can be saved, not a {type(model).__name__}.")
    arrays: dict[str, Any] = {}
    description = json.dumps({"format": FORMAT, "model": _describe(model, arrays)})
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, pdmlib=np.frombuffer(description.encode(), np.uint8), **arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that `save` wrote. Nothing in the file is run."""
    with open(path, "rb") as file:  # noqa: PTH123
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            description = json.loads(archive["pdmlib"].tobytes())
            if description["format"] <= FORMAT:
                return _rebuild(description["model"], dict(archive))
        except (
            *(ValueError, LookupError, TypeError, AttributeError, ImportError, RuntimeError),
            *(OSError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error),
        ) as error:
            raise ValueError(f"{path} is cut off, damaged or not a pdmlib model.") from error
    raise ValueError(
        f"{path} was saved in format {description['format']} by a newer version of pdmlib; "
        f"this one reads up to format {FORMAT}. Upgrade pdmlib to open it."
    )


def _is_ours(kind: Any) -> bool:
    holds_only_data = is_dataclass(kind) or issubclass(kind, BaseEstimator | tuple)
    return holds_only_data and kind.__module__.startswith(LAYERS)


def _describe(value: Any, arrays: dict[str, Any]) -> Any:
    """JSON for `value`: itself if it is plain, else [kind, content]. Arrays go in `arrays`."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "OT":
        return ["objects", _describe(value.tolist(), arrays)]
    if isinstance(value, np.ndarray | np.generic):
        name = next((k for k, seen in arrays.items() if seen is value), str(len(arrays)))
        arrays[name] = value
        return ["array" if isinstance(value, np.ndarray) else "scalar", name]
    if value is None or isinstance(value, bool | int | float | str):
        return value
    kind = type(value)
    if kind in CONTAINERS.values():
        return [kind.__name__, [_describe(item, arrays) for item in value]]
    if kind is dict:
        return ["dict", _describe(list(value.items()), arrays)]
    if not _is_ours(kind):
        raise ValueError(f"This model holds a {kind.__name__}, which a model file cannot.")
    fields = value._asdict() if hasattr(value, "_asdict") else vars(value)
    content = {name: _describe(field, arrays) for name, field in fields.items()}
    return [f"{kind.__module__}:{kind.__name__}", content]


def _rebuild(description: Any, arrays: dict[str, np.ndarray]) -> Any:
    if not isinstance(description, list):
        return description
    name, content = description
    match name:
        case "array":
            return arrays[content]
        case "scalar":
            return arrays[content][()]
        case "objects":
            return np.array(_rebuild(content, arrays), dtype=object)
        case "dict":
            return dict(_rebuild(content, arrays))
        case "list" | "tuple":
            return CONTAINERS[name](_rebuild(item, arrays) for item in content)
    module, _, class_name = name.partition(":")
    if not module.startswith(LAYERS) or not _is_ours(
        kind := vars(import_module(module))[class_name]
    ):
        raise ValueError(f"{name} is not one of pdmlib's classes.")
    fields = {field: _rebuild(item, arrays) for field, item in content.items()}
    if issubclass(kind, tuple):
        return kind(**fields)
    value = object.__new__(kind)
    vars(value).update(fields)
    return value
