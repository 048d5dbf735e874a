"""The classes that a model file may hold, by tags that never change, and the fields they need.

When a class moves or is renamed, change its address here. Its tag stays, so saved files still open.
"""

from inspect import get_annotations, signature
from pkgutil import resolve_name
from typing import Any

from . import part_locator, part_models, part_outline, part_strokes

TAGS = {
    "part": "pdmlib:Part",
    "procrustes": "pdmlib:Procrustes",
    **part_models.TAGS,
    **part_locator.TAGS,
    **part_outline.TAGS,
    **part_strokes.TAGS,
}

Fields = dict[str, Any]


class MissingFieldError(ValueError):
    """A saved object lacks something that its class needs."""


def tag_of(kind: type) -> str | None:
    """The tag of exactly this class, if it has one."""
    for tag, address in TAGS.items():
        # The name first, so that saving one model does not import all the others.
        if address.endswith(f":{kind.__name__}") and resolve_name(address) is kind:
            return tag
    return None


def build(tag: str, fields: Fields) -> Any:
    """The object that has this tag and these fields, if none is missing."""
    kind = resolve_name(TAGS[tag])
    needed = list(signature(kind).parameters)
    if is_fitted(fields):
        needed += learned_fields(kind)
    for name in needed:
        if name not in fields:
            raise MissingFieldError(f'its "{tag}" lacks the field "{name}"')
    if issubclass(kind, tuple):
        return kind(**fields)
    value = object.__new__(kind)
    vars(value).update(fields)
    return value


def learned_fields(kind: type) -> list[str]:
    """What `fit` leaves in an estimator, as its class and their bases declare it."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("pdmlib.")]
    return [name for base in ours for name in get_annotations(base) if name.endswith("_")]


def is_fitted(fields: Fields) -> bool:
    """Whether an estimator has learned anything. One that is another's setting has not."""
    return any(name.endswith("_") for name in fields)
