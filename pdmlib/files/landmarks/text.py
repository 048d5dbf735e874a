"""What the formats share: limits, errors that say where, and rows of numbers."""

import itertools
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from ..folders import natural_order

MAX_BYTES = 500_000_000  # about 200,000 faces of 68 points at full precision
MAX_LANDMARKS = 1_000_000  # a dense surface scan has a tenth of this
MAX_POINTS = MAX_BYTES // 10  # in all specimens, counting those that a file leaves unlisted

ENCODINGS = ["utf-8", "cp1252"]
NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
MISSING = frozenset(["", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", ".", "?", "-"])

Locate = Callable[[int], str]  # from a row's index to words that say where it is


class NoLandmarksError(ValueError):
    """The file is not a damaged landmark file but something else, such as a list of groups."""


def place(path: Path, line: int, specimen: str | None = None) -> str:
    """The start of an error message; lines count from 1."""
    return f"{path}, line {line}:" + ("" if specimen is None else f" specimen {quote(specimen)}")


def quote(text: str) -> str:
    """A user's text as it should appear in a message: short, and on one line."""
    shown = "".join(c if c.isprintable() else " " for c in text.strip()[:80])
    return f'"{shown}..."' if len(text.strip()) > 80 else f'"{shown}"'


def listed(texts: Iterable[str], most: int = 8) -> str:
    """Some of a user's texts for a message, with a count of the rest."""
    texts = list(texts)
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quote, texts[:most])) + more


def check_size(path: Path, n_bytes: int) -> None:
    """Refuse a file over the limit before reading it."""
    if n_bytes > MAX_BYTES:
        raise ValueError(
            f"{path} holds {n_bytes / 1e6:,.0f} MB; the limit is {MAX_BYTES / 1e6:,.0f} MB. "
            "Split it into several files."
        )


def read_text(path: Path) -> str:
    """The text of a file in UTF-8, Windows-1252, or UTF-16 with its byte-order mark."""
    from bs4 import UnicodeDammit

    text = UnicodeDammit(path.read_bytes() or b" ", user_encodings=ENCODINGS).unicode_markup
    if not text or text.isspace():
        raise NoLandmarksError(f"{path} is empty.")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(f"{place(path, line)} this is not text. Save the file as UTF-8 text.")
    return text


@contextmanager
def json_document(path: Path, text: str, kind: str) -> Iterator[Any]:
    """Give a JSON file's content to a block, and blame the file if that is not as it expects."""
    try:
        document = json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        raise ValueError(f"{place(path, error.lineno)} the JSON is damaged: {error.msg}.") from None
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply to be {kind}.") from None
    try:
        yield document
    except KeyError as error:
        raise ValueError(f"{path} lacks the entry {quote(str(error.args[0]))} of {kind}.") from None
    except (AttributeError, IndexError, OverflowError, TypeError):
        raise ValueError(f"{path} has an entry of a type that {kind} does not have.") from None


def split_lines(text: str) -> list[str]:
    """Lines without their surrounding space, whichever system ended them."""
    return list(map(str.strip, text.replace("\r\n", "\n").replace("\r", "\n").split("\n")))


def read_count(text: str, where: str) -> int:
    """The number of points that a header announces. Nothing is ever allocated from it."""
    if not (text.isascii() and text.isdigit()):
        raise ValueError(f"{where} has {quote(text)} where a number of points should be.")
    if len(text) > 20 or int(text) > MAX_LANDMARKS:
        raise ValueError(f"{where} claims {text[:20]} landmarks; the limit is {MAX_LANDMARKS:,}.")
    return int(text)


def split_row(row: str) -> list[str]:
    """The values on a line. In "1,5 2,5" commas are decimal; in "1,5" or "1, 5" they separate."""
    row = row.replace(";", " ").strip()
    decimal = len(row.split()) > 1 and not re.search(r",\s", row)
    return (row if decimal else row.replace(",", " ")).split()


def to_numbers(cells: Sequence[str], locate: Locate) -> np.ndarray:
    """Cells as floats (n_cells,), with either decimal mark, and NaN for a word such as NA."""
    values = np.empty(len(cells))
    for index, cell in enumerate(cells):
        try:
            values[index] = float(cell.replace(",", ".").replace("−", "-").replace("_", "?"))
        except ValueError:
            if cell.strip().lower() not in MISSING:
                problem = f"has {quote(cell)} where a number should be"
                raise ValueError(f"{locate(index)} {problem}. Write NA if it is missing.") from None
            values[index] = np.nan
    for index in np.flatnonzero(np.isinf(values)).tolist():
        raise ValueError(f"{locate(index)} has the infinite coordinate {quote(cells[index])}.")
    return values


def to_points(rows: Sequence[str], locate: Locate) -> np.ndarray:
    """Lines of 2 or 3 coordinates as points (n_rows, n_dims)."""
    try:  # NumPy knows no decimal commas or NA, and cannot say which specimen is at fault
        points = np.loadtxt(rows, ndmin=2, comments=None)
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


def missing_points(n_shapes: int, n_landmarks: int, n_dims: int, where: str) -> np.ndarray:
    """Shapes full of NaN, to be filled in by name, unless the names are too many to be shared."""
    if n_shapes * n_landmarks > MAX_POINTS:
        raise ValueError(
            f"{where} {n_shapes:,} specimens with {n_landmarks:,} landmark names among them "
            f"exceed the limit of {MAX_POINTS:,} points. Give a landmark the same name in each."
        )
    return np.full((n_shapes, n_landmarks, n_dims), np.nan)


def repeats(keys: Iterable[object]) -> list[int]:
    """How many times each key has come before."""
    counters: dict = defaultdict(itertools.count)
    return [next(counters[key]) for key in keys]


def ids_from_images(images: list[str]) -> list[str]:
    """Each image's name, with a count where it shows several animals."""
    totals, ids = Counter(images), []
    for name, repeat in zip(images, repeats(images), strict=True):
        stem = PureWindowsPath(name).stem
        ids.append(f"{stem} {repeat + 1}" if totals[name] > 1 else stem)
    return ids


def check_unique(names: Sequence[str], where: str) -> None:
    """Refuse a specimen that names a landmark twice."""
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise ValueError(f"{where} has the landmark {quote(name)} twice.")


def in_number_order(names: Iterable[str]) -> list[str]:
    """Names that differ only in a number, sorted by it; any others as they come."""
    names = list(names)
    return sorted(names, key=natural_order) if only_numbered(names) else names


def only_numbered(names: Iterable[str]) -> bool:
    """Whether names differ only in their numbers, as LM1 and LM2 do."""
    return len({re.sub(r"\d+", "0", name) for name in names}) == 1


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


def format_points(shape: np.ndarray) -> str:
    """A point to a line, exactly, and without exponents, which some readers reject."""
    text = "\n".join(" ".join(map(repr, point)) for point in shape.tolist())
    if "e" in text:
        text = re.sub(r"\S+e\S+", lambda m: np.format_float_positional(float(m[0]), trim="0"), text)
    return text.replace("nan", "NaN")
