"""The explorers' scripts and styles as single texts, for a notebook or a page with no kernel."""

import re
from importlib.resources import files

MIME = "application/vnd.pdmlib.explorer+json"  # of {"kind", "alt", "state"} in a cell's output

_STATIC = files(__package__) / "static"
_SHEETS = ("layout.css", "stage.css", "controls.css", "classifier.css", "label.css", "repair.css")
_MODULES = {path.name for path in _STATIC.iterdir() if path.name.endswith(".js")}


def _joined(*names: str) -> str:
    """Files as one text. Modules then share one scope, so they need not import each other."""
    text = "\n".join((_STATIC / name).read_text(encoding="utf-8") for name in names)
    return re.sub(r"^import .*\n", "", text, flags=re.MULTILINE)


SCRIPT = _joined(*sorted(_MODULES - {"offline.js"}))
STYLES = _joined(*_SHEETS)


def assets() -> tuple[str, str]:
    """The script (one module, for the end of the page) and styles that run stored explorers.

    The script mounts each `<div class="pdm-explorer-mount">` that holds an output's `state` in a
    `<script type="application/json">`, in place of the still `<img>` beside it.
    """
    return SCRIPT + _joined("offline.js"), STYLES
