"""The XML of dlib's imglab and ml-morph: images, each with boxes, each with named parts."""

from pathlib import Path
from xml.etree import ElementTree

from .landmarks import Landmarks
from .text import (
    NoLandmarksError,
    check_unique,
    ids_from_images,
    in_number_order,
    missing_points,
    quote,
    to_numbers,
)


def read_dlib(path: Path, text: str, n_dims: int | None) -> Landmarks:
    """Read each box that has parts as a specimen."""
    if "<dataset" not in text:
        raise NoLandmarksError(f"{path} is not dlib's XML, which is the only XML that we read.")
    if "<!ENTITY" in text:  # entities can swell a small file far past the limit
        raise ValueError(f"{path} declares XML entities, which dlib's files do not. Remove them.")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, ValueError) as error:
        raise ValueError(f"{path}: the XML is damaged: {error}.") from None
    found = [(i, box) for i in root.iterfind("images/image") for box in i.iterfind("box[part]")]
    boxes = {box: image.get("file", "") for image, box in found if box.get("ignore") != "1"}
    if not boxes:
        raise NoLandmarksError(f"{path} has no box with parts.")
    ids = ids_from_images(list(boxes.values()))
    names = in_number_order(
        dict.fromkeys(_name(part) for box in boxes for part in box.iter("part"))
    )
    position = {name: index for index, name in enumerate(names)}
    shapes = missing_points(len(boxes), len(names), 2, f"{path}:")
    for shape, name, box in zip(shapes, ids, boxes, strict=True):
        where, parts = f"{path}: specimen {quote(name)}", list(box.iter("part"))
        check_unique(list(map(_name, parts)), where)
        cells = [part.get(axis, f"no {axis}") for part in parts for axis in "xy"]
        points = to_numbers(cells, lambda _: where)  # noqa: B023 (called at once)
        shape[[position[_name(part)] for part in parts]] = points.reshape(-1, 2)
    metadata = {"image": list(boxes.values())}
    if any(labels := [box.findtext("label", "").strip() for box in boxes]):
        metadata["label"] = labels
    return Landmarks(shapes, ids, ["dlib"] * len(ids), metadata, names=names)


def _name(part: ElementTree.Element) -> str:
    return part.get("name", "").strip()
