"""Run chapters through papermill, side by side."""

import os
import sys
from dataclasses import replace
from typing import Any

import papermill
from joblib import Parallel, cpu_count, delayed
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from tqdm import tqdm

from ... import datasets
from .chapters import FIELD_TRIALS, Chapter


class ChapterError(ValueError):
    """A cell of a chapter raised an error."""

    def __init__(self, chapter: str, cell: int, kind: str, cause: str) -> None:
        super().__init__(f"Chapter {chapter}, cell {cell}: {kind}: {cause}")
        self.kind, self.cause = kind, cause


class _ThisPython(AsyncKernelManager):
    """Start this interpreter, whatever kernels the user has, with one thread for each kernel."""

    def _kernel_spec_manager_default(self) -> KernelSpecManager:
        return KernelSpecManager(kernel_dirs=[])

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        env = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        options["extra_arguments"] = [*options.get("extra_arguments", ()), "--log-level=ERROR"]
        await super().start_kernel(**options, env=env)


def with_data(chapters: list[Chapter]) -> list[Chapter]:
    """Fetch the book's data. If the field trials' cannot be had, their chapter gets a notice."""
    datasets.fetch_main()
    try:
        if any(chapter.name == FIELD_TRIALS for chapter in chapters):
            datasets.fetch_field()
    except datasets.DataUnavailable as error:
        print(f"{FIELD_TRIALS} keeps its stored results. {error}", file=sys.stderr)
        notice = (
            "This chapter shows its stored results: its data could not be fetched for this run."
        )
        return [
            replace(c, changes={}, notice=notice) if c.name == FIELD_TRIALS else c for c in chapters
        ]
    return chapters


def run(chapters: list[Chapter]) -> list[Chapter]:
    """Execute the chapters, except those with a notice, one for each core at a time."""
    alone = len(chapters) == 1
    # Never on the main thread, where papermill would take over Ctrl-C.
    workers = Parallel(max(cpu_count(), 2), prefer="threads", return_as="generator_unordered")
    slow_first = sorted(chapters, key=lambda chapter: chapter.name != FIELD_TRIALS)
    done = workers(delayed(_execute)(chapter, show_cells=alone) for chapter in slow_first)
    progress = tqdm(done, "Chapters", len(chapters), unit="chapter", disable=alone)
    return sorted(progress, key=lambda chapter: chapter.name)


def _execute(chapter: Chapter, show_cells: bool) -> Chapter:
    if chapter.notice:
        return chapter
    try:
        notebook = papermill.execute_notebook(
            chapter.notebook,
            None,
            chapter.changes,
            kernel_name="python3",
            language="python",
            progress_bar=show_cells and {"desc": chapter.name, "leave": False, "disable": None},
            request_save_on_cell_execute=False,
            shutdown_kernel="immediate",
            kernel_manager_class=_ThisPython,
        )
    except papermill.PapermillExecutionError as error:
        cell = error.exec_count - bool(chapter.changes)  # papermill adds a cell for the changes
        raise ChapterError(chapter.name, cell, error.ename, error.evalue) from None
    notebook.cells = [c for c in notebook.cells if "injected-parameters" not in c.metadata.tags]
    _raise_hidden_errors(chapter.name, notebook)
    for cell in notebook.cells:  # the word that Numba is compiling is for the terminal alone
        for output in [*cell.get("outputs", ())]:
            if output.get("text", "").startswith("pdmlib is compiling"):
                cell.outputs.remove(output)
    return replace(chapter, notebook=notebook)


def _raise_hidden_errors(name: str, notebook: Any) -> None:
    """papermill lets an error in a widget's callback pass, though the cell shows it."""
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for number, cell in enumerate(code, start=1):
        for output in cell.outputs:
            if output.output_type == "error":
                raise ChapterError(name, number, output.ename, output.evalue)
