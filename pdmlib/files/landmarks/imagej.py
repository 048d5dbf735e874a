"""ImageJ's table of results: a point to a row, among measurements that name nothing."""

import re
from collections import Counter

from .landmarks import Landmarks
from .tables.cells import Table
from .tables.long import read_long

MEASURES = re.compile(
    r"%?Area|Mean|StdDev|Mode|Min|Max|Median|Skew|Kurt|(Raw)?IntDen|Ch|Slice|Count(er)?|[XY]M|B[XY]"
    r"|Width|Height|Perim\.|Angle|Length|Major|Minor|Circ\.|AR|Round|Solidity|\w*Feret\w*|M..Thr",
    re.IGNORECASE,
)


def is_imagej(header: list[str]) -> bool:
    """Whether a header is that of Analyze > Measure."""
    own = [name for name in header if MEASURES.fullmatch(name) or name == "Label"]
    unmixed = header[0] == "" or set(header) <= {*own, "X", "Y"}  # it leaves row numbers unheaded
    return "X" in header and bool(own) and unmixed


def read_imagej(table: Table, point: list[int], n_dims: int | None) -> Landmarks:
    """Read the results, whose columns `point` are as `read_long` takes them."""
    header, images = table.header, [""] * len(table.rows)
    ignored = [column for column, name in enumerate(header) if MEASURES.fullmatch(name)]
    if "Label" in header:  # "image:roi"; a ROI with many points is a specimen of its own
        column = header.index("Label")
        labels = table.text(column)
        images = [label.partition(":")[0] for label in labels]
        if len(set(images)) < len(set(labels)) and min(Counter(labels).values()) > 2:
            header[column] = "specimen"
        elif len(set(images)) < len(labels):
            ignored.append(column)
        header.append("image")
        for row, image in zip(table.rows, images, strict=True):
            row[len(header) - 1 :] = [image]
    if "Slice" in header and len(point) == 3:
        column = header.index("Slice")
        varies = len(set(zip(images, table.text(column), strict=True))) > len(set(images))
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
