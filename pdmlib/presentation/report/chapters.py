"""Choose chapters and their parameters, and read what a chapter has produced."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import nbformat

from ...bundled import bundled
from ...files.atomic import replacing

FIELD_TRIALS = "11_field_trials"  # the one chapter whose data no package index carries


@dataclass(frozen=True)
class Chapter:
    """A notebook, the parameters that differ from its own, and why it was not run, if so."""

    path: Path
    notebook: Any
    changes: dict[str, Any]
    notice: str = ""

    @property
    def name(self) -> str:
        """Such as `04_perceptron`."""
        return self.path.stem

    @property
    def number(self) -> str:
        """Such as `04`."""
        return self.name.partition("_")[0]

    @property
    def title(self) -> str:
        """The notebook's first heading."""
        return self.notebook.cells[0].source.partition("\n")[0].lstrip("# ")

    @property
    def parameters(self) -> dict[str, Any]:
        """The values in the cell tagged `parameters`, with the changes."""
        cells = [cell for cell in self.notebook.cells if tagged(cell, "parameters")]
        lines: list[Any] = [line for cell in cells for line in ast.parse(cell.source).body]
        return {line.targets[0].id: ast.literal_eval(line.value) for line in lines} | self.changes

    @property
    def claims(self) -> list[dict[str, Any]]:
        """Each claim that the chapter checked."""
        return [claim for _, claims in self.marked("claims") for claim in claims]

    def marked(self, kind: str) -> Iterator[tuple[Any, Any]]:
        """Each output that is a `figure`, an `announcement` or `claims`, with its description."""
        for cell in self.notebook.cells:
            for output in cell.get("outputs", ()):
                marks = output.get("metadata", {}).get("pdmlib", {})
                if kind in marks:
                    yield output, marks[kind]


def tagged(cell: Any, tag: str) -> bool:
    """Whether a notebook's cell has this tag."""
    return tag in cell.metadata.get("tags", ())


def write_notebook(notebook: Any, path: Path) -> None:
    """Write a notebook whole or not at all."""
    with replacing(path) as draft:
        nbformat.write(notebook, draft)


def choose(names: Sequence[str] = (), parameters: dict[str, Any] | None = None) -> list[Chapter]:
    """The chapters with these numbers or names (by default all), each with its own parameters."""
    paths = sorted(bundled("notebooks").glob("[0-9]*.ipynb"))
    chosen = sorted({_find(name, paths) for name in names}) or paths
    chapters = [Chapter(path, nbformat.read(path, as_version=4), {}) for path in chosen]
    known = sorted({name for chapter in chapters for name in chapter.parameters})
    for name, value in (parameters or {}).items():
        if name not in known:
            raise ValueError(f'No chosen chapter has a parameter "{name}". {_hint(name, known)}')
        for chapter in chapters:
            if name in chapter.parameters:
                chapter.changes[name] = _like(chapter.parameters[name], value, name)
    return chapters


def _find(name: str, paths: list[Path]) -> Path:
    for path in paths:
        if Path(name).stem.zfill(2) in (path.stem, *path.stem.split("_", 1)):
            return path
    raise ValueError(f'There is no chapter "{name}". {_hint(name, [p.stem for p in paths])}')


def _hint(word: str, choices: list[str]) -> str:
    near = get_close_matches(word, choices, n=1)
    return f'Did you mean "{near[0]}"?' if near else f"Choose from: {', '.join(choices)}."


def _like(default: Any, value: Any, name: str) -> Any:
    """Read typed text as a Python value, unless the parameter itself is text or has no default."""
    if not isinstance(value, str) or isinstance(default, str | None):
        return value
    try:
        return ast.literal_eval(value)
    except (SyntaxError, ValueError):
        raise ValueError(f'{name} takes a value such as {default!r}, not "{value}".') from None
