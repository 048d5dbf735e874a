"""The report: run chapters, and set them as one HTML page."""

from pathlib import Path

from ...files.atomic import replacing
from .chapters import Chapter, choose
from .page import render
from .run import ChapterError, run, with_data
from .store import check_ours, store_figures, store_notebook

__all__ = [
    "Chapter",
    "ChapterError",
    "check_ours",
    "choose",
    "run",
    "store_figures",
    "store_notebook",
    "with_data",
    "write_page",
]


def write_page(chapters: list[Chapter], path: Path, title: str | None = None) -> None:
    """Write executed chapters as one page. A `title` replaces the book's front matter."""
    html = render(chapters, title)
    with replacing(path) as draft:
        draft.write_text(html, encoding="utf-8")
