"""Folders of results, in which we replace what we wrote and nothing else.

A hidden record in the folder lists each of our files with its checksum, so a file that the user
has changed since is theirs. Folders of the first release have no record, and go by their content.
"""

import hashlib
import json
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Literal

from .atomic import draft_folder, replacing

RECORD = ".pdmlib-results.json"
RUN = "run"  # the kind of files that make sense only together, so that a new run replaces them all
PAGE_MARK = re.compile(rb'<h2 id="this-run">Versions and parameters</h2>\s*<p>Python \S+ pdmlib ')
PIXELS_PER_METRE = 5906  # 150 to an inch
SCORES_HEADER = re.compile(rb"[^\n]*\bid\b[^\n]*centroid_size\"?,\"?b1\b")

Record = dict[str, list[str]]  # a file's path in the folder -> its kind, then its checksums


@contextmanager
def results_folder(out: str | os.PathLike[str], kind: str = RUN) -> Iterator[Path]:
    """Give a draft folder, whose files move into `out` if the block ends without error.

    They may replace only our own unchanged files of the same `kind`. Of the default kind, the last
    run's other files are removed; of any other kind, such as "predictions", they stay.
    """
    out = Path(out).expanduser()
    with draft_folder(out) as draft:
        yield draft
        files = (path for path in draft.rglob("*") if path.is_file() and path.name != RECORD)
        new = {path.relative_to(draft).as_posix(): [kind, _checksum(path)] for path in files}
        check_free(out, new, kind)
        old = {name: entry for name, entry in _record(out).items() if (out / name).is_file()}
        stale = [name for name in old.keys() - new if kind == RUN and _is_ours(out, name, RUN)]
        # Were we stopped half way, a file would be ours whether it was the old or the new one.
        _write_record(out, old | {name: new[name] + old.get(name, [])[1:] for name in new})
        for name in stale:
            _remove(out, name)
        for name in new:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).replace(out / name)
        _write_record(out, {name: old[name] for name in old.keys() - stale} | new)


def check_free(out: str | os.PathLike[str], names: Iterable[str], kind: str = RUN) -> None:
    """Refuse to write these files if one of them would replace something that is not ours."""
    out = Path(out).expanduser()
    for name in sorted(names):
        if os.path.lexists(out / name) and not _is_ours(out, name, kind):
            raise in_the_way(out / name)


def in_the_way(path: Path) -> ValueError:
    """The error for a file that we must not replace."""
    return ValueError(
        f"{path} would be replaced, and this command did not write it as it is now. "
        "Move it, or send the results elsewhere."
    )


def is_result(path: str | os.PathLike[str]) -> bool:
    """Whether we wrote this file as a result, so that a folder's reader must pass it over."""
    path = Path(path).absolute()
    return _is_unrecorded_plot(path) or any(
        path.relative_to(folder).as_posix() in _record(folder) for folder in path.parents[:2]
    )


def page_kind(path: Path) -> Literal["book", "result"] | None:
    """Whether a file is our book, our report on a user's data, or neither."""
    page = path.read_bytes() if path.is_file() else b""
    if not PAGE_MARK.search(page):
        return None
    return "book" if b'<h2 id="references">' in page else "result"


def _is_unrecorded_plot(path: Path) -> bool:
    """Whether `predict --plot` drew this before there were records: by name, maker and density."""
    head = _start(path, 200) if re.search(r"-fit(-\d+)?\.png$", path.name) else b""
    return b"Software\0Matplotlib" in head and b"pHYs" + PIXELS_PER_METRE.to_bytes(4) in head


def _is_ours(out: Path, name: str, kind: str) -> bool:
    if name not in _record(out):
        return _is_unrecorded_plot(out / name)
    recorded_kind, *checksums = _record(out)[name]
    return recorded_kind == kind and (out / name).is_file() and _checksum(out / name) in checksums


def _record(folder: Path) -> Record:
    for mark in RECORD, "scores.csv", "report.html":
        if (path := folder / mark).is_file():
            status = path.stat()
            version = status.st_ino, status.st_ctime_ns, folder.stat().st_mtime_ns
            return _read_record(path, version)
    return {}


@lru_cache(maxsize=8)
def _read_record(mark: Path, version: tuple[int, ...]) -> Record:
    """Cached by `version`, since a folder's reader asks once for each file."""
    if mark.name != RECORD:
        return {path.name: [RUN, _checksum(path)] for path in _unrecorded(mark.parent)}
    try:
        record = dict(json.loads(mark.read_bytes()))
    except (ValueError, TypeError):
        raise ValueError(f"{mark} is damaged. Delete it.") from None
    inside = (name for name in record if not Path(name).anchor and ".." not in Path(name).parts)
    return {name: record[name] for name in inside}


def _unrecorded(folder: Path) -> Iterator[Path]:
    """The results of a run that left no record."""
    report = folder / "report.html"
    reported = page_kind(report) == "result"
    if reported:
        yield report
    for prefix in "", "nonlinear_":
        scores, model = folder / f"{prefix}scores.csv", folder / f"{prefix}model.npz"
        header = _start(scores)
        scored = bool(SCORES_HEADER.match(header))
        if scored:
            yield scores
        if zipfile.is_zipfile(model) and (scored or (reported and not prefix)):
            yield model
        aligned = folder / "aligned.csv"
        ids_and_groups = header.partition(b"centroid_size")[0].removesuffix(b"suspect,")
        if scored and not prefix and _start(aligned).startswith(ids_and_groups + b"x1"):
            yield aligned


def _start(path: Path, n_bytes: int = 100_000) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(n_bytes)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _remove(out: Path, name: str) -> None:
    (out / name).unlink()
    folder = (out / name).parent
    if folder != out and not any(folder.iterdir()):
        folder.rmdir()


def _write_record(out: Path, record: Record) -> None:
    with replacing(out / RECORD) as draft:
        draft.write_text(json.dumps(record, indent=1, sort_keys=True), encoding="utf-8")
