"""A file's text and the limits on it; users' words, in order and in messages."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from ..folders import natural_order

MAX_BYTES = 500_000_000  # about 200,000 faces of 68 points at full precision
MAX_LANDMARKS = 1_000_000  # a dense surface scan has a tenth of this
MAX_POINTS = MAX_BYTES // 10  # in all specimens, counting those that a file leaves unlisted

Lines = dict[int, str]  # by their numbers, which count from 1


class NoLandmarksError(ValueError):
    """The file is not a damaged landmark file but something else, such as a list of groups."""


class Source:
    """A file being read, with the dimensions that the user gave and the notes made so far."""

    def __init__(self, path: Path, n_dims: int | None = None) -> None:
        self.path = path
        self.n_dims = n_dims
        self.notes: list[str] = []
        self.check_size(path.stat().st_size)

    def check_size(self, n_bytes: int) -> None:
        """Refuse a file over the limit before reading it."""
        if n_bytes > MAX_BYTES:
            raise ValueError(
                f"{self.path} holds {n_bytes / 1e6:,.0f} MB; the limit is "
                f"{MAX_BYTES / 1e6:,.0f} MB. Split it into several files."
            )

    @cached_property
    def decoded(self) -> Any:
        """The file as UTF-8, Windows-1252, or UTF-16 with its byte-order mark."""
        from bs4 import UnicodeDammit

        return UnicodeDammit(self.path.read_bytes() or b" ", user_encodings=["utf-8", "cp1252"])

    @cached_property
    def text(self) -> str:
        """The whole text, unless it is empty or binary."""
        text = self.decoded.unicode_markup
        if not text or text.isspace():
            raise NoLandmarksError(f"{self.path} is empty.")
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise ValueError(f"{self.at(line)} this is not text. Save the file as UTF-8 text.")
        return text

    def lines(self, comments: tuple[str, ...] = ()) -> Lines:
        """The lines that hold something, and do not start as `comments` do."""
        numbered = enumerate(split_lines(self.text), start=1)
        return {n: line for n, line in numbered if line and not line.startswith(comments)}

    def at(self, line: int, specimen: str | None = None) -> str:
        """The start of an error message."""
        where = f"{self.path}, line {line}:"
        return where if specimen is None else f"{where} specimen {quote(specimen)}"

    @contextmanager
    def json(self, kind: str) -> Iterator[Any]:
        """Give the JSON's content to a block, and blame the file if that is not as it expects."""
        try:
            yield json.loads(self.text, parse_int=float)
            return
        except json.JSONDecodeError as error:
            problem = f"{self.at(error.lineno)} the JSON is damaged: {error.msg}."
        except RecursionError:
            problem = f"{self.path} is nested too deeply to be {kind}."
        except KeyError as error:
            problem = f"{self.path} lacks the entry {quote(str(error.args[0]))} of {kind}."
        except (AttributeError, IndexError, OverflowError, TypeError):
            problem = f"{self.path} has an entry of a type that {kind} does not have."
        raise ValueError(problem)


def quote(text: str) -> str:
    """A user's text as it should appear in a message: short, and on one line."""
    shown = "".join(c if c.isprintable() else " " for c in text.strip()[:80])
    return f'"{shown}..."' if len(text.strip()) > 80 else f'"{shown}"'


def listed(texts: Iterable[str], most: int = 8) -> str:
    """Some of a user's texts for a message, with a count of the rest."""
    texts = list(texts)
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quote, texts[:most])) + more


def split_lines(text: str) -> list[str]:
    """Lines without their surrounding space, whichever system ended them."""
    return list(map(str.strip, text.replace("\r\n", "\n").replace("\r", "\n").split("\n")))


def check_room(n_shapes: int, n_landmarks: int, where: Path) -> None:
    """Refuse to match landmarks by name if the names are too many to be shared."""
    if n_shapes * n_landmarks > MAX_POINTS:
        raise ValueError(
            f"{where}: {n_shapes:,} specimens with {n_landmarks:,} landmark names among them "
            f"exceed the limit of {MAX_POINTS:,} points. Give a landmark the same name in each."
        )


def repeats(keys: Iterable[object]) -> list[int]:
    """How many times each key has come before."""
    latest: dict[object, int] = {}
    counts = []
    for key in keys:
        latest[key] = count = latest.get(key, -1) + 1
        counts.append(count)
    return counts


def in_number_order(names: Iterable[str]) -> list[str]:
    """The distinct names: sorted by number if they differ in nothing else, or as they come."""
    names = list(dict.fromkeys(names))
    return sorted(names, key=natural_order) if only_numbered(names) else names


def only_numbered(names: Iterable[str]) -> bool:
    """Whether names differ only in their numbers, as LM1 and LM2 do."""
    return len({re.sub(r"\d+", "0", name) for name in names}) == 1
