"""Bring an object of an older format up to date, one format at a time."""

from typing import Any

from .changes import New, Old
from .format1 import FORMAT_1
from .format2 import FORMAT_2
from .tags import Fields, build, is_fitted

TABLES = {1: FORMAT_1, 2: FORMAT_2}


def convert(name: str, old: Fields, version: int) -> Any:
    """Today's object for one of the format `version`, whose own fields are converted already."""
    if version not in TABLES:
        return build(name, old)
    tag, renamed, added = TABLES[version].get(name, Old(name))
    fields = {new: value for field, value in old.items() if (new := renamed.get(field, field))}
    for field, source in added.items():
        if field not in fields and (is_fitted(old) or not field.endswith("_")):
            fields[field] = _made(source(old) if callable(source) else source, version + 1)
    return convert(tag, fields, version + 1)


def _made(value: Any, version: int) -> Any:
    if not isinstance(value, New):
        return value
    fields = {name: _made(field, version) for name, field in value.fields.items()}
    return convert(value.tag, fields, version)
