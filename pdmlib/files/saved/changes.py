"""How a table says what became of a class, from one format to the next."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Old(NamedTuple):
    """What became of a class in the next format.

    `renamed` gives a field's new name, or None if it is no longer needed. `added` gives each field
    that a file may lack: a plain value, a `New`, or a function of the old fields that gives either.
    A name that ends in "_" is added only to a fitted estimator.
    """

    tag: str
    renamed: Mapping[str, str | None] = {}
    added: Mapping[str, Any] = {}


class New(NamedTuple):
    """An object of the next format, such as the settings that were then constants."""

    tag: str
    fields: Mapping[str, Any]
