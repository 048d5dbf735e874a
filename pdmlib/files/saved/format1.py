"""Format 1 named classes by their modules and kept no settings. One table converts it."""

from typing import Any

from . import part_locator, part_models, part_outline, part_strokes
from .rows import New, Old
from .tags import Fields, build, is_fitted

FORMAT_1 = {
    "pdmlib.shapes.parts:Part": Old("part"),
    "pdmlib.shapes.procrustes:Procrustes": Old("procrustes"),
    **part_models.FORMAT_1,
    **part_locator.FORMAT_1,
    **part_outline.FORMAT_1,
    **part_strokes.FORMAT_1,
}


def convert(address: str, old: Fields) -> Any:
    """Today's object for one of format 1, whose own fields are converted already."""
    tag, renamed, added = FORMAT_1[address]
    fields = {new: value for name, value in old.items() if (new := renamed.get(name, name))}
    for name, source in added.items():
        if name not in fields and (is_fitted(old) or not name.endswith("_")):
            fields[name] = _made(source(old) if callable(source) else source)
    return build(tag, fields)


def _made(value: Any) -> Any:
    if isinstance(value, New):
        return build(value.tag, {name: _made(field) for name, field in value.fields.items()})
    return value
