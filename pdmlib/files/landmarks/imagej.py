"""ImageJ's table of results: a point to a row, among measurements that name nothing."""

import re
from collections import Counter

from ..images import SUFFIXES
from .landmarks import Landmarks
from .tables.cells import Table
from .tables.long import read_long

MEASURES = re.compile(
    r"%?Area|Mean|StdDev|Mode|Min|Max|Median|Skew|Kurt|(Raw)?IntDen|Ch|Slice|Count|[XY]M|B[XY]"
    r"|Width|Height|Perim\.|Angle|Length|Major|Minor|Circ\.|AR|Round|Solidity|\w*Feret\w*|M..Thr",
    re.IGNORECASE,
)


def is_imagej(header: list[str]) -> bool:
    """Whether a header is that of Analyze > Measure."""
    own = {name for name in header if MEASURES.fullmatch(name) or name in ("Label", "Counter")}
    unheaded = header[0] == ""  # its row numbers
    unmixed = set(header) <= {*own, "X", "Y"}
    return bool(own and {"X", "XM"} & set(header)) and (unheaded or unmixed or "Mean" in own)


def read_imagej(table: Table, point: list[int], n_dims: int | None) -> Landmarks:
    """Read the results, whose columns `point` are as `read_long` takes them."""
    header = table.header
    ignored = [column for column, name in enumerate(header) if MEASURES.fullmatch(name)]
    owners = _split_labels(table, ignored) if "Label" in header else [""] * len(table.rows)
    if "Slice" in header and len(point) == 3:
        column = header.index("Slice")
        varies = len(set(zip(owners, table.text(column), strict=True))) > len(set(owners))
        if n_dims == 3:
            point = [*point, column]
        elif varies and n_dims == 2:
            header[column] = "frame"
            ignored.remove(column)
        elif varies:
            raise ValueError(
                f"{table.path}: Slice may be z, or tell the specimens apart. Say which with "
                "n_dims (--n-dims on the command line): 3 for z, 2 for specimens."
            )
    found = read_long(table, point, ignored)
    found.formats = ["imagej"] * len(found.ids)
    return found


def _split_labels(table: Table, ignored: list[int]) -> list[str]:
    """Add the columns that labels "image:roi" stand for, and give each row's specimen."""
    column = table.header.index("Label")
    labels = table.text(column)
    images = list(map(_image_in, labels))
    rois = [label.partition(":")[2] for label in labels]
    table.add("image", images)
    if len(set(images)) < len(set(labels)) and min(Counter(labels).values()) > 2:
        table.header[column] = "specimen"  # a ROI with many points
        return labels
    if len(set(images)) < len(labels):
        ignored.append(column)
        if len(set(labels)) == len(labels) and all(roi[:1].isalpha() for roi in rois):
            table.add("landmark", rois)  # ImageJ's own names for ROIs are digits
    return images


def _image_in(label: str) -> str:
    """The window's title, or in a stack of pictures, the slice's."""
    titles = label.split(":")
    return next((title for title in titles[::-1] if title.lower().endswith(SUFFIXES)), titles[0])
