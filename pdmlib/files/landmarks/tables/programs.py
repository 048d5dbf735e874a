"""What programs put in their tables: trackers' frames, DeepLabCut's headings, ImageJ's labels."""

import re
from collections import Counter, defaultdict
from statistics import mode

import numpy as np

from ...images import SUFFIXES
from ..landmarks import Landmarks
from ..text import Source, quote, repeats
from .cells import Column, Table, called
from .headings import FRAME, TRACK
from .sheets import unguard

MEASURES = re.compile(
    r"%?Area|Mean|StdDev|Mode|Min|Max|Median|Skew|Kurt|(Raw)?IntDen|Ch|Slice|Count|[XY]M|B[XY]"
    r"|Width|Height|Perim\.|Angle|Length|Major|Minor|Circ\.|AR|Round|Solidity|\w*Feret\w*|M..Thr",
    re.IGNORECASE,
)
WHOLE_NUMBER = re.compile(r"[0-9]{1,15}([.,]0*)?")


def add_tracks(found: Landmarks, source: Source, id_heading: str) -> None:
    """If a column numbers the frames, set `frames` and `tracks`, and make the ids tell them."""
    cells = {id_heading: found.ids} | found.metadata
    columns = [Column(heading, own) for heading, own in cells.items()]
    frame = next(iter(called(columns, *FRAME)), None)
    if frame is None or not all(map(WHOLE_NUMBER.fullmatch, frame.cells)):
        return
    frames = [int(float(cell.replace(",", "."))) for cell in frame.cells]
    keys = [key for key in called(columns, *TRACK) if 1 < len(set(key.cells)) < len(frames)]
    animals = [" ".join(key.cells[row] for key in keys).strip() for row in range(len(frames))]
    copies = repeats(zip(animals, frames, strict=True))  # animals that nobody told apart
    animals = [f"{a} ({n + 1})".strip() if n else a for a, n in zip(animals, copies, strict=True)]
    found.frames = np.array(frames)
    found.tracks = [f"{source.path.name} {animal}".strip() for animal in animals]
    if frame.heading == id_heading or len(set(found.ids)) < len(frames):
        found.ids = [f"{n} {animal}".strip() for n, animal in zip(frames, animals, strict=True)]
        del cells[frame.heading]
        found.metadata = cells
    if frame.heading == "frame_idx":
        found.formats = ["sleap"] * len(frames)


def read_deeplabcut(table: Table, above: dict[str, list[str]], where: str) -> Landmarks:
    """Read labels or predictions, under the rows `above`. Each animal in a frame is a specimen."""
    coords = [heading.lower() for heading in table.header]
    animals = _animals(coords, above, where)
    bodies = [tuple(body) for animal, body in animals.items() if animal != "single"]
    names = list(mode(bodies) if bodies else animals["single"])
    for animal in [animal for animal, body in animals.items() if set(body) != set(names)]:
        del animals[animal]  # such as "single", which holds the marks of the arena
        table.source.notes.append(f"{where} {quote(animal)} has other body parts, and is left out.")
    # The image's path is one column or three; in predictions it is the frame's number.
    n_parts = coords.index("x")
    frames = ["/".join(filter(None, map(unguard, row[:n_parts]))) for row in table.rows]
    rows = np.arange(len(frames)).repeat(len(animals))[:, None]
    columns = [[[-1, *body[name]] for name in names] for body in animals.values()]
    found = table.specimens(rows, np.tile(columns, (len(frames), 1, 1)), frames)
    found.formats, found.names = ["deeplabcut"] * len(rows), names
    if len(animals) > 1:
        found.metadata["individual"] = list(animals) * len(frames)
        found = found.take(np.flatnonzero(~np.isnan(found.shapes).all(axis=(1, 2))))  # in view
    add_tracks(found, table.source, "frame")
    if len(animals) > 1 and found.frames is None:
        found.metadata["image"] = found.ids
        found.ids = list(map(" ".join, zip(found.ids, found.metadata["individual"], strict=True)))
    return found


def _animals(coords: list[str], above: dict, where: str) -> dict[str, dict[str, list[int]]]:
    """For each animal and each of its body parts, the columns of its likelihood and its axes."""
    padding = [""] * len(coords)  # in a workbook, one merged cell spans several columns
    individuals = Column("", ["", *above.get("individuals", [])[1:], *padding]).filled
    bodyparts = Column("", ["", *above["bodyparts"][1:], *padding]).filled
    wanted = ["likelihood", *("xyz" if "z" in coords else "xy")]
    animals: dict[str, dict[str, list[int]]] = defaultdict(dict)
    for column, coord in enumerate(coords):
        if coord in wanted:
            part = bodyparts[column]
            point = animals[individuals[column]].setdefault(part, [-1] * len(wanted))
            if point[wanted.index(coord)] != -1:
                raise ValueError(f"{where} the body part {quote(part)} comes twice.")
            point[wanted.index(coord)] = column
    if not animals or any(-1 in point[1:] for body in animals.values() for point in body.values()):
        raise ValueError(f"{where} the coords row should hold every axis for each body part.")
    return animals


def is_imagej(header: list[str]) -> bool:
    """Whether a header is that of Analyze > Measure."""
    own = {name for name in header if MEASURES.fullmatch(name) or name in ("Label", "Counter")}
    unheaded = header[0] == ""  # its row numbers
    unmixed = set(header) <= {*own, "X", "Y"}
    return bool(own and {"X", "XM"} & set(header)) and (unheaded or unmixed or "Mean" in own)


def imagej_columns(table: Table, point: list[int]) -> tuple[list[int], list[Column]]:
    """The columns of the point, and the others that may name it, as `read_long` takes them."""
    others = table.others(point)
    by_heading = {column.heading: column for column in others}
    others = [c for c in others if c.heading != "Label" and not MEASURES.fullmatch(c.heading)]
    owners = [""] * len(table.rows)
    if labels := by_heading.get("Label"):
        owners, columns = _split_labels(labels)
        others += columns
    if (slices := by_heading.get("Slice")) and len(point) == 3:
        varies = len(set(zip(owners, slices.text, strict=True))) > len(set(owners))
        if table.source.n_dims == 3:
            point = [*point, slices.index]
        elif varies and table.source.n_dims == 2:
            others.append(Column("frame", slices.cells))
        elif varies:
            raise ValueError(
                f"{table.source.path}: Slice may be z, or tell the specimens apart. Say which with "
                "n_dims (--n-dims on the command line): 3 for z, 2 for specimens."
            )
    return point, others


def _split_labels(column: Column) -> tuple[list[str], list[Column]]:
    """Each row's specimen, and the columns that labels "image:roi" stand for."""
    labels = column.text
    images = Column("image", list(map(_image_in, labels)))
    rois = [label.partition(":")[2] for label in labels]
    if images.is_unique:
        return images.text, [column, images]
    if len(set(images.text)) < len(set(labels)) and min(Counter(labels).values()) > 2:
        return labels, [Column("specimen", labels), images]  # a ROI with many points
    if column.is_unique and all(roi[:1].isalpha() for roi in rois):  # ImageJ's own names are digits
        return images.text, [images, Column("landmark", rois)]
    return images.text, [images]


def _image_in(label: str) -> str:
    """The window's title, or in a stack of pictures, the slice's."""
    titles = label.split(":")
    return next((title for title in titles[::-1] if title.lower().endswith(SUFFIXES)), titles[0])
