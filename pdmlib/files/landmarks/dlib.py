"""The XML of dlib's imglab and ml-morph: images, each with boxes, each with named parts."""

from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree

from .landmarks import Landmarks
from .text import (
    NoLandmarksError,
    check_unique,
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
    specimens = []
    for image in root.iterfind("images/image"):
        file = image.get("file", "")
        boxes = [box for box in image.iterfind("box[part]") if box.get("ignore") != "1"]
        for number, box in enumerate(boxes, start=1):
            name = PureWindowsPath(file).stem + (f" {number}" if len(boxes) > 1 else "")
            specimens.append((name, file, box))
    if not specimens:
        raise NoLandmarksError(f"{path} has no box with parts.")
    parts = [box.findall("part") for _, _, box in specimens]
    names = in_number_order(dict.fromkeys(_name(part) for own in parts for part in own))
    position = {name: index for index, name in enumerate(names)}
    shapes = missing_points(len(specimens), len(names), 2, f"{path}:")
    for shape, (name, _, _), own in zip(shapes, specimens, parts, strict=True):
        where = f"{path}: specimen {quote(name)}"
        check_unique([_name(part) for part in own], where)
        cells = [part.get(axis, f"no {axis}") for part in own for axis in "xy"]
        points = to_numbers(cells, lambda _, where=where: where)  # type: ignore[misc]
        shape[[position[_name(part)] for part in own]] = points.reshape(-1, 2)
    ids, files, boxes = map(list, zip(*specimens, strict=True))
    metadata = {"image": files}
    if any(labels := [box.findtext("label", "").strip() for box in boxes]):
        metadata["label"] = labels
    return Landmarks(shapes, ids, ["dlib"] * len(ids), metadata, names=names)


def _name(part: ElementTree.Element) -> str:
    return part.get("name", "").strip()
