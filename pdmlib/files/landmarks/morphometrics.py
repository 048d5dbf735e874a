"""The text formats of NTSYSpc, Morphologika and StereoMorph."""

import re
from bisect import bisect_right
from collections import defaultdict
from itertools import accumulate

import numpy as np

from .dimensions import split_points
from .landmarks import Landmarks, joins
from .points import NUMBER, check_unique, read_count, split_row, to_numbers, to_points
from .text import MAX_LANDMARKS, Lines, NoLandmarksError, Source

# Matrix type 1; rows and columns, each with where its labels are; whether a code means "missing".
NTS_HEADER = re.compile(r"(?ai)1\s+(\d{1,18})([LBE]?)\s+(\d{1,18})([LBE]?)\s+([01])\b(.*)")
NTS_DIM = re.compile(r"dim\s*=\s*([23])\b", re.IGNORECASE)
RUN_TOGETHER = re.compile(r"(\.\d+)(?=-\d*\.\d)")  # fixed-width columns: 0.29976-0.01921
SECTION = re.compile(r"\[\s*(\w+)\s*\]\s*(.*)")  # of Morphologika
TAG = re.compile(r"<(/?)([^\s>]+)[^>]*>([^<]*)(</)?")  # of StereoMorph
UNITS = (".pixel", "", ".scaled")  # its tags' endings, best first; a 3-D reconstruction has none


def read_nts(source: Source) -> Landmarks:
    """Read NTS or DTA: a specimen to a row, or one specimen with a landmark to a row."""
    lines = source.lines(comments=('"', "'")) or {1: ""}
    where = source.at(min(lines))
    header = NTS_HEADER.fullmatch(lines.pop(min(lines)))
    if not header:
        raise ValueError(f'{where} an NTS header such as "1 30 24 0 DIM=2" should be here.')
    n_rows, n_columns, options = int(header[1]), int(header[3]), header[6]
    if n_columns == 1:  # such as the centroid sizes that tpsRelw saves
        raise NoLandmarksError(f"{where} this is one column of values, not landmarks.")
    n_landmarks = n_rows if n_columns in (2, 3) else n_columns // 3
    if not (n_rows and 0 < n_landmarks <= MAX_LANDMARKS):
        claim = f"the header claims {n_rows} rows of {n_columns} values"
        raise ValueError(f"{where} {claim}; a specimen may have 1 to {MAX_LANDMARKS:,} landmarks.")
    labels, values, widths = _matrix(source, header, lines)
    code = NUMBER.search(NTS_DIM.sub("", options))
    if header[5] == "1" and code:
        values[values == to_numbers([code[0]], lambda _: where)] = np.nan
    if n_columns in (2, 3):
        return Landmarks(values[None], [source.path.stem], names=labels or None)
    n_dims = source.n_dims
    if stated := NTS_DIM.search(options):
        n_dims = int(stated[1])
    elif n_dims is None and widths in ({2}, {3}):  # a point to a line
        n_dims = widths.pop()
    ids = labels or [str(row + 1) for row in range(n_rows)]
    return Landmarks(split_points(values, n_dims, where), ids)


def _matrix(source: Source, header: re.Match, lines: Lines) -> tuple[list[str], np.ndarray, set]:
    """The rows' labels, their values, and how many values their lines have. Rows may wrap."""
    n_rows, n_columns = int(header[1]), int(header[3])
    side = header[2].upper()  # labels are Listed first, or at each row's Beginning or End
    lead = n_rows * (side == "L") + n_columns * bool(header[4])  # labels before the matrix
    stride = n_columns + (side in ("B", "E"))
    total = lead + n_rows * stride
    rows = [split_row(RUN_TOGETHER.sub(r"\1 ", line)) for line in lines.values()]
    if side == "L" and sum(map(len, rows[n_rows:])) == total - n_rows:
        rows[:n_rows] = [[line] for line in lines.values()][:n_rows]  # each may hold spaces
    words = [word for row in rows for word in row]
    line_ends = list(accumulate(map(len, rows)))
    by_side = {"L": words, "B": words[lead::stride], "E": words[lead + n_columns :: stride]}
    labels = by_side.get(side, [])[:n_rows]

    def locate(word: int) -> str:
        row = min(max(word - lead, 0) // stride, n_rows - 1)
        name = labels[row] if row < len(labels) else str(row + 1)
        line = list(lines)[bisect_right(line_ends, word)] if words else 1
        return source.at(line, name if n_columns > 3 else source.path.stem)

    if len(words) != total:  # the fault is in the first row that does not end with a line
        row_ends = range(lead + stride, min(len(words), total) + 1, stride)
        slip = min(set(row_ends).difference(line_ends), default=len(words))
        raise ValueError(
            f"{locate(slip - 1)} does not fit the header, which announces {n_rows} rows of "
            f"{n_columns} values: {total} items with the labels, but the file has {len(words)}."
        )
    starts = np.arange(lead + (side == "B"), total, stride)
    cells = np.add.outer(starts, np.arange(n_columns)).ravel().tolist()
    values = to_numbers([words[cell] for cell in cells], lambda index: locate(cells[index]))
    widths = {len(row) for row, end in zip(rows, line_ends, strict=True) if end > lead} - {1}
    return labels, values.reshape(n_rows, n_columns), widths


def read_morphologika(source: Source) -> Landmarks:
    """Read sections such as [rawpoints]. Labels and groups become columns; the wireframe, parts."""
    path = source.path
    sections: dict[str, Lines] = defaultdict(dict)
    section = ""
    for number, line in source.lines().items():
        if match := SECTION.fullmatch(line):
            section, line = match[1].lower(), match[2]
        if line := re.sub(r"(^|\s)'.*", "", line).strip():  # without its comment
            sections[section][number] = line
    lines = defaultdict(list, {name: list(own.values()) for name, own in sections.items()})
    n_shapes, n_landmarks, n_dims = (
        read_count("".join(lines[name][:1]), f"{path}: [{name}]")
        for name in ("individuals", "landmarks", "dimensions")
    )
    rows, numbers = lines["rawpoints"], list(sections["rawpoints"])
    if len(rows) != n_shapes * n_landmarks or not rows:
        raise ValueError(
            f"{path} announces {n_shapes} individuals of {n_landmarks} landmarks, "
            f"but [rawpoints] has {len(rows)} lines."
        )
    ids = lines["names"] or [str(n + 1) if n_shapes > 1 else path.stem for n in range(n_shapes)]
    if len(ids) != n_shapes:
        raise ValueError(f"{path} announces {n_shapes} individuals, but has {len(ids)} [names].")
    points = to_points(rows, lambda row: source.at(numbers[row], ids[row // n_landmarks]))
    if points.shape[1] != n_dims:
        raise ValueError(f"{path} announces {n_dims} dimensions, but has {points.shape[1]}.")
    pairs = [list(map(int, re.findall(r"[0-9]{1,9}", line)[-2:])) for line in lines["wireframe"]]
    found = Landmarks(points.reshape(n_shapes, n_landmarks, n_dims), ids)
    found.metadata = _morphologika_groups(source, lines, n_shapes)
    found.parts = joins(pairs, 1, n_landmarks)
    return found


def _morphologika_groups(source: Source, lines: dict[str, list[str]], n_shapes: int) -> dict:
    columns = {}
    for gap in r"\s+", r" *\t *":  # between tabs, labels may hold spaces
        labels = [cell for line in lines["labels"] for cell in re.split(gap, line)]
        values = [cell for line in lines["labelvalues"] for cell in re.split(gap, line)]
        if len(values) == len(labels) * n_shapes:
            columns = {label: values[n :: len(labels)] for n, label in enumerate(labels)}
            break
    else:
        source.notes.append(f"{source.path}: [labelvalues] does not fit [labels], and is left out.")
    groups = re.findall(r"(\S.{0,200}?)\s+(\d{1,9})(?:\s|$)", " ".join(lines["groups"]), re.ASCII)
    if sum(int(count) for _, count in groups) == n_shapes:
        columns["groups"] = [name for name, count in groups for _ in range(int(count))]
    elif groups:
        source.notes.append(f"{source.path}: [groups] does not fit [individuals], and is left out.")
    if len(lines["images"]) == n_shapes:
        columns["image"] = lines["images"]
    return columns


def read_stereomorph(source: Source) -> Landmarks:
    """Read one specimen's landmarks and curves in pixels, or those of a 3-D reconstruction."""
    blocks = _tagged_blocks(source)
    tags = {key[0] for key in blocks if key}
    units = next((u for u in UNITS if {f"landmarks{u}", f"curves{u}"} & tags), None)
    if units is None:
        raise NoLandmarksError(f"{source.path} has no landmarks.")
    rows = blocks.get((f"landmarks{units}",), {})
    names = [row.partition("\t")[0] for row in rows.values()]
    check_unique(names, str(source.path))
    curves = [_points(source, blocks[k]) for k in sorted(blocks) if k[:-1] == (f"curves{units}",)]
    shape = _points(source, {number: row.split("\t", 1)[-1] for number, row in rows.items()})
    if curves and not rows:
        shape = curves[0][:0]
    for points in (shape, *curves):
        if points.shape[1] != shape.shape[1]:
            raise ValueError(f"{source.path} mixes 2-D and 3-D points.")
        if units == ".scaled":
            points[:, 1] *= -1  # back to the way that the pixels run
    found = Landmarks(shape[None], [source.path.stem], names=names or None)
    found.curves = [curves] if curves else None
    if units == ".pixel" and (scaling := blocks.get(("scaling",))):
        scale = to_numbers([*scaling.values()][:1], lambda _: source.at(min(scaling)))
        found.scales = np.where(scale > 0, scale, np.nan)
    return found


def _points(source: Source, rows: Lines) -> np.ndarray:
    return to_points([*rows.values()], lambda row: source.at([*rows][row], source.path.stem))


def _tagged_blocks(source: Source) -> dict[tuple[str, ...], Lines]:
    """The lines inside <shapes>, by the tags round them. These look like XML, and are not."""
    blocks: dict[tuple[str, ...], Lines] = {}
    inside: tuple[str, ...] = ()
    for number, line in source.lines().items():
        if not (tag := TAG.match(line)):
            blocks.setdefault(inside[1:], {})[number] = line
        elif tag[1]:  # it closes
            inside = inside[:-1]
        elif tag[4]:  # it opens and closes
            blocks[(*inside[1:], tag[2])] = {number: tag[3]}
        else:
            inside = (*inside[:8], tag[2])
    if inside:
        raise ValueError(f"{source.path} is cut off before its closing </shapes>.")
    return blocks
