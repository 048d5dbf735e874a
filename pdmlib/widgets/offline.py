"""The explorers' scripts and styles as single texts, for a notebook or a page with no kernel."""

import re
from functools import cache
from importlib.resources import files

MIME = "application/vnd.pdmlib.explorer+json"  # of {"kind", "alt", "state"} in a cell's output

_STATIC = files(__package__) / "static"
_STYLES = ("layout.css", "stage.css", "controls.css", "classifier.css", "label.css", "repair.css")
_IMPORT = re.compile(r'^import .* from "\./(.+)";\n', re.MULTILINE)


def assets() -> tuple[str, str]:
    """The script (one module, for the end of the page) and styles that run stored explorers.

    The script mounts each `<div class="pdm-explorer-mount">` that holds an output's `state` in a
    `<script type="application/json">`, in place of the still `<img>` beside it.
    """
    return script("offline.js"), styles()


@cache
def script(entry: str) -> str:
    """The module `entry` and all that it imports, as one module. They share one scope."""
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in sources:
            text = (_STATIC / name).read_text(encoding="utf-8")
            for imported in _IMPORT.findall(text):
                add(imported)
            sources[name] = _IMPORT.sub("", text)

    add(entry)
    return "\n".join(sources.values())


@cache
def styles() -> str:
    """The style sheet of every explorer."""
    return "\n".join((_STATIC / name).read_text(encoding="utf-8") for name in _STYLES)
