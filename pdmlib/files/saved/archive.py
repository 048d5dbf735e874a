"""Save and load estimators: one `.npz` file of plain arrays and a JSON description, no pickle."""

import json
import os
import zipfile
import zlib
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from ..atomic import replacing
from .conversions import convert
from .tags import MissingFieldError, tag_of

FORMAT = 3
CONTAINERS = {"list": list, "tuple": tuple}
RANDOM = {"RandomState": np.random.RandomState, "Generator": np.random.Generator}
BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


def save(model: BaseEstimator, path: str | os.PathLike[str]) -> None:
    """Write an estimator to exactly `path`, whole or not at all."""
    if not (isinstance(model, BaseEstimator) and tag_of(type(model))):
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
            version = description["format"]
            if version <= FORMAT:
                return _rebuild(description["model"], dict(archive), version)
        except MissingFieldError as error:
            raise ValueError(f"{path} is damaged: {error}. Train the model again.") from None
        except (
            *(ValueError, LookupError, TypeError, AttributeError, RuntimeError),
            *(OSError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error),
        ) as error:
            raise ValueError(f"{path} is cut off, damaged or not a pdmlib model.") from error
    raise ValueError(
        f"{path} was saved in format {version} by a newer version of pdmlib; "
        f"this one reads up to format {FORMAT}. Upgrade pdmlib to open it."
    )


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
    if kind is np.random.RandomState:
        return ["RandomState", _describe(value.get_state(legacy=False), arrays)]
    if kind is np.random.Generator:
        return ["Generator", _describe(value.bit_generator.state, arrays)]
    if not (tag := tag_of(kind)):
        raise ValueError(f"This model holds a {kind.__name__}, which a model file cannot.")
    fields = value._asdict() if isinstance(value, tuple) else vars(value)  # type: ignore[attr-defined]
    return [tag, {name: _describe(field, arrays) for name, field in fields.items()}]


def _rebuild(description: Any, arrays: dict[str, np.ndarray], version: int) -> Any:
    if not isinstance(description, list):
        return description
    name, content = description
    match name:
        case "array":
            return arrays[content]
        case "scalar":
            return arrays[content][()]
        case "objects":
            return np.array(_rebuild(content, arrays, version), dtype=object)
        case "dict":
            return dict(_rebuild(content, arrays, version))
        case "list" | "tuple":
            return CONTAINERS[name](_rebuild(item, arrays, version) for item in content)
        case "RandomState" | "Generator":
            return _random(name, _rebuild(content, arrays, version))
    fields = {field: _rebuild(item, arrays, version) for field, item in content.items()}
    return convert(name, fields, version)


def _random(kind: str, state: dict[str, Any]) -> Any:
    """A source of random numbers that goes on where the saved one stood."""
    if state["bit_generator"] not in BIT_GENERATORS:
        raise ValueError("This is not one of NumPy's generators.")
    bits = getattr(np.random, state["bit_generator"])()
    bits.state = state
    return RANDOM[kind](bits)
