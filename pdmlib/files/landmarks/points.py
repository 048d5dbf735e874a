"""Points to and from text, and the checks that specimens have the same ones."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from .text import MAX_LANDMARKS, quote

NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
MISSING = frozenset(["", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", ".", "?", "-"])

Locate = Callable[[int], str]  # from a row's index to words that say where it is


def split_row(row: str) -> list[str]:
    """The values on a line. In "1,5 2,5" commas are decimal; in "1,5" or "1, 5" they separate."""
    row = row.replace(";", " ").strip()
    decimal = len(row.split()) > 1 and not re.search(r",\s", row)
    return (row if decimal else row.replace(",", " ")).split()


def read_count(text: str, where: str) -> int:
    """The number of points that a header announces. Nothing is ever allocated from it."""
    if not (text.isascii() and text.isdigit()):
        raise ValueError(f"{where} has {quote(text)} where a number of points should be.")
    if len(text) > 20 or int(text) > MAX_LANDMARKS:
        raise ValueError(f"{where} claims {text[:20]} landmarks; the limit is {MAX_LANDMARKS:,}.")
    return int(text)


def check_count(announced: str, n_lines: int, where: str) -> None:
    """Refuse a header that is not followed by as many points as it announces."""
    if read_count(announced, where) != n_lines:
        raise ValueError(f"{where} announces {announced} points, but {n_lines} lines follow.")


def check_equal(counts: Sequence[int], locate: Locate, what: str = "landmarks") -> None:
    """Refuse specimens that differ in size, naming the first that is unlike most."""
    usual, n_usual = Counter(counts).most_common(1)[0]
    for index, count in enumerate(counts):
        if count != usual:
            others = "1 other has" if n_usual == 1 else f"{n_usual} others have"
            raise ValueError(
                f"{locate(index)} has {count} {what}, but {others} {usual}. "
                "Every specimen needs the same points; write a missing one as NA."
            )


def check_unique(names: Iterable[str], where: str) -> None:
    """Refuse a specimen that names a landmark twice."""
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{where} has the landmark {quote(name)} twice.")


def to_numbers(cells: Sequence[str], locate: Locate) -> np.ndarray:
    """Cells as floats (n_cells,), with either decimal mark, and NaN for a word such as NA."""
    values = np.full(len(cells), np.nan)
    for index, cell in enumerate(cells):
        try:
            values[index] = float(cell.replace(",", ".").replace("−", "-").replace("_", "?"))
        except ValueError:
            if cell.strip().lower() not in MISSING:
                problem = f"has {quote(cell)} where a number should be"
                raise ValueError(f"{locate(index)} {problem}. Write NA if it is missing.") from None
    if np.isinf(values).any():
        index = int(np.isinf(values).argmax())
        raise ValueError(f"{locate(index)} has the infinite coordinate {quote(cells[index])}.")
    return values


def to_points(rows: Sequence[str], locate: Locate) -> np.ndarray:
    """Lines of 2 or 3 coordinates as points (n_rows, n_dims)."""
    try:  # NumPy knows no decimal commas or NA, and cannot say which specimen is at fault
        points = np.loadtxt(rows, ndmin=2, comments=None) if rows else np.empty((0, 2))
        if len(points) == len(rows) and points.shape[1] in (2, 3) and not np.isinf(points).any():
            return points
    except ValueError:
        pass
    cells = [split_row(row) for row in rows]
    widths = Counter(map(len, cells))
    n_dims = 3 if widths[3] > widths[2] else 2
    for index, row in enumerate(cells):
        if len(row) != n_dims:
            problem = f"has {quote(rows[index])} where {n_dims} coordinates should be"
            raise ValueError(f"{locate(index)} {problem}.")
    flat = [cell for row in cells for cell in row]
    return to_numbers(flat, lambda index: locate(index // n_dims)).reshape(-1, n_dims)


def format_points(shape: np.ndarray) -> str:
    """A point to a line, exactly, and without exponents, which some readers reject."""
    text = "\n".join(" ".join(map(repr, point)) for point in shape.tolist())
    if "e" in text:
        text = re.sub(r"\S+e\S+", lambda m: np.format_float_positional(float(m[0]), trim="0"), text)
    return text.replace("nan", "NaN")
