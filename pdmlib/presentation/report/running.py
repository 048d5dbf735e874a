"""Run chapters through papermill, side by side."""

import sys
from dataclasses import replace

import papermill
from joblib import Parallel, cpu_count, delayed
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from tqdm import tqdm

from ... import datasets
from .chapters import FIELD_TRIALS, Chapter, tagged

STORED = "This chapter shows its stored results: its data could not be fetched for this run."
# What bypasses `sys.stderr`, such as the word that Numba is compiling, is for the terminal alone.
KERNEL_OPTIONS = ("--log-level=ERROR", "--IPKernelApp.capture_fd_output=False")


class ChapterError(ValueError):
    """A cell of a chapter raised an error."""

    def __init__(self, chapter: str, cell: int, kind: str, cause: str) -> None:
        super().__init__(f"Chapter {chapter}, cell {cell}: {kind}: {cause}")
        self.kind = kind
        self.cause = cause


class _ThisPython(AsyncKernelManager):
    """Start this interpreter, whatever kernels the user has, with one thread for each kernel."""

    kernel_spec = KernelSpec(
        argv=[sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"],
        env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )


def with_data(chapter: Chapter) -> Chapter:
    """The chapter; or if it is the field trials and their data cannot be had, with a notice."""
    try:
        if chapter.name == FIELD_TRIALS:
            datasets.fetch_field()
    except datasets.DataUnavailable as error:
        print(f"{FIELD_TRIALS} keeps its stored results. {error}", file=sys.stderr)
        return replace(chapter, changes={}, notice=STORED)
    return chapter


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
            coalesce_streams=True,  # however the kernel happened to cut up what was printed
            shutdown_kernel="immediate",
            kernel_manager_class=_ThisPython,
            extra_arguments=list(KERNEL_OPTIONS),
        )
    except papermill.PapermillExecutionError as error:
        cell = error.exec_count - bool(chapter.changes)  # papermill adds a cell for the changes
        raise ChapterError(chapter.name, cell, error.ename, error.evalue) from None
    notebook.cells = [cell for cell in notebook.cells if not tagged(cell, "injected-parameters")]
    return replace(chapter, notebook=notebook)
