"""NTS, the matrix format of NTSYSpc, and the DTA files that copy it."""

import re
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path

import numpy as np

from .dimensions import split_points
from .landmarks import Landmarks
from .text import MAX_LANDMARKS, NUMBER, NoLandmarksError, place, split_lines, split_row, to_numbers

# Matrix type 1; rows and columns, each with where its labels are; whether a code means "missing".
HEADER = re.compile(
    r"1\s+(\d{1,18})([LBE]?)\s+(\d{1,18})([LBE]?)\s+([01])\b(.*)", re.IGNORECASE | re.ASCII
)
DIM = re.compile(r"dim\s*=\s*([23])\b", re.IGNORECASE)
RUN_TOGETHER = re.compile(r"(\.\d+)(?=-\d*\.\d)")  # fixed-width columns: 0.29976-0.01921


def read_nts(path: Path, text: str, n_dims: int | None) -> Landmarks:
    """Read an NTS file: a specimen to a row, or one specimen with a landmark to a row."""
    numbered = enumerate(split_lines(text), start=1)
    lines = [(n, line) for n, line in numbered if line and line[0] not in "\"'"] or [(1, "")]
    (first, header), body = lines[0], lines[1:]
    where = place(path, first)
    if not (match := HEADER.fullmatch(header)):
        raise ValueError(f'{where} an NTS header such as "1 30 24 0 DIM=2" should be here.')
    n_rows, labels, n_columns = int(match[1]), match[2].upper(), int(match[3])
    if n_columns == 1:  # such as the centroid sizes that tpsRelw saves
        raise NoLandmarksError(f"{where} this is one column of values, not landmarks.")
    single = n_columns in (2, 3)
    if not 0 < (n_rows if single else n_columns // 3) <= MAX_LANDMARKS or not n_rows:
        claim = f"the header claims {n_rows} rows of {n_columns} values"
        raise ValueError(f"{where} {claim}; a specimen may have 1 to {MAX_LANDMARKS:,} landmarks.")

    rows = [split_row(RUN_TOGETHER.sub(r"\1 ", line)) for _, line in body]
    lead = n_rows * (labels == "L") + n_columns * bool(match[4])  # labels before the matrix
    stride = n_columns + (labels in ("B", "E"))
    if labels == "L" and sum(map(len, rows[n_rows:])) == lead + n_rows * (stride - 1):
        rows[:n_rows] = [[line] for _, line in body[:n_rows]]  # a label to a line may hold spaces
    words = [word for row in rows for word in row]
    ends = list(accumulate(map(len, rows)))
    first_label = {"L": 0, "B": lead, "E": lead + n_columns}.get(labels, len(words))
    names = words[first_label :: 1 if labels == "L" else stride][:n_rows]

    def locate(word: int) -> str:
        row = min(max(word - lead, 0) // stride, n_rows - 1)
        name = path.stem if single else names[row] if row < len(names) else str(row + 1)
        return place(path, body[bisect_right(ends, word)][0] if word >= 0 else first, name)

    if len(words) != lead + n_rows * stride:
        raise ValueError(
            f"{locate(_first_slip(rows, lead, stride, n_rows))} does not fit the header, which "
            f"announces {n_rows} rows of {n_columns} values: with labels, that is "
            f"{lead + n_rows * stride} items, and the file has {len(words)}."
        )
    cells = lead + (labels == "B") + np.add.outer(stride * np.arange(n_rows), np.arange(n_columns))
    order = cells.ravel().tolist()
    values = to_numbers([words[w] for w in order], lambda i: locate(order[i])).reshape(cells.shape)
    code = NUMBER.search(DIM.sub("", match[6]))
    if match[5] == "1" and code:
        values[values == to_numbers([code[0]], lambda _: where)] = np.nan

    if single:
        return Landmarks(values[None], [path.stem], ["nts"], names=names or None)
    widths = {len(row) for row, end in zip(rows, ends, strict=True) if end > lead} - {1}
    if stated := DIM.search(match[6]):
        n_dims = int(stated[1])
    elif n_dims is None and widths in ({2}, {3}):  # a point to a line
        n_dims = widths.pop()
    ids = names or [str(row + 1) for row in range(n_rows)]
    return Landmarks(split_points(values, n_dims, where), ids, ["nts"] * n_rows)


def _first_slip(rows: list[list[str]], lead: int, stride: int, n_rows: int) -> int:
    """The last word of the first specimen that does not end with a line, where the fault is."""
    ends = set(accumulate(map(len, rows)))
    total = max(ends, default=0)
    stops = range(lead + stride, min(total, lead + n_rows * stride) + 1, stride)
    return next((stop for stop in stops if stop not in ends), total) - 1
