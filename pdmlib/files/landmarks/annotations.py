"""The formats of computer vision: PTS and ASF for one shape, dlib's XML and COCO for many."""

import re
from collections import Counter
from itertools import groupby
from pathlib import PureWindowsPath
from statistics import mode
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from ...shapes.parts import Part
from .landmarks import Landmarks, joins
from .points import check_count, check_unique, format_points, to_numbers, to_points
from .text import NoLandmarksError, Source, check_room, in_number_order, listed, quote, repeats

PTS_COUNT = re.compile(r"n_points\s*:\s*\S*|\d+", re.IGNORECASE)
PTS_LABEL = re.compile(r"^[A-Za-z]+\d\S*\s+")  # such as S000 or C001-003
PTS_SETTING = re.compile(r"\w+\s*:.*|[{}]")  # a line that holds no point
ASF_WIDTH = 7  # path, type, x, y, point, the point before, the point after; later ones are ignored
UNPLACED = ["NA", "NA", "0"]


class Animal(NamedTuple):
    """One of the animals on an image: its landmarks' names, and x, y and visibility for each."""

    image: str
    group: str
    names: tuple[str, ...]
    cells: list[str]


def read_pts(source: Source) -> Landmarks:
    """Read one shape, in iBUG's braces or as the labelled rows of Landmark Editor."""
    lines, name = source.lines(), source.path.stem
    counts = [n for n, line in lines.items() if PTS_COUNT.fullmatch(line)]
    where = source.at(min(counts, default=1), name)
    if not counts:
        raise ValueError(f'{where} has no "n_points:" line, so this is not a PTS file.')
    if "{" in lines.values() and "}" not in lines.values():
        raise ValueError(f"{source.at(max(lines), name)} is cut off before its closing }}.")
    stop = next((n for n, line in lines.items() if line == "}"), max(lines) + 1)
    if counts[-1] > stop:
        raise ValueError(f"{where} is not alone in the file. Keep one shape in each PTS file.")
    body = [n for n in lines if counts[0] < n < stop and not PTS_SETTING.fullmatch(lines[n])]
    check_count(lines[counts[0]].rpartition(":")[2].strip(), len(body), where)
    rows = [PTS_LABEL.sub("", lines[n]) for n in body]
    return Landmarks(to_points(rows, lambda row: source.at(body[row], name))[None], [name])


def format_pts(found: Landmarks) -> str:
    """The text of a PTS file."""
    shapes = found.shapes
    if len(shapes) != 1:
        raise ValueError(
            f"A PTS file holds one shape, not {len(shapes)}. Write a file for each, or use TPS."
        )
    return f"version: 1\nn_points: {shapes.shape[1]}\n{{\n{format_points(shapes[0])}\n}}\n"


def read_asf(source: Source) -> Landmarks:
    """Read one shape of the AAM-API or the IMM data sets, with its paths and its image."""
    lines, name = source.lines(comments=("#",)) or {1: ""}, source.path.stem
    first, *body = lines
    metadata = {}
    if body and lines[body[-1]][-1].isalpha():  # the name of the image comes last
        metadata["image"] = [lines[body.pop()]]
    check_count(lines[first], len(body), source.at(first, name))
    cells = []
    for number in body:
        row = lines[number].split()
        if len(row) < ASF_WIDTH:
            problem = f"has a point with {len(row)} values; ASF gives each {ASF_WIDTH}"
            raise ValueError(f"{source.at(number, name)} {problem}.")
        cells += row[:ASF_WIDTH]
    table = to_numbers(cells, lambda cell: source.at(body[cell // ASF_WIDTH], name))
    paths, _, x, y, points, _, following = table.reshape(-1, ASF_WIDTH).T
    parts = []
    for _, indices in groupby(range(len(body)), key=paths.__getitem__):
        run = tuple(indices)
        closed = len(run) > 2 and following[run[-1]] == points[run[0]]
        parts.append(Part(f"path {paths[run[0]]:g}", run, bool(closed)))
    return Landmarks(np.column_stack([x, y])[None], [name], metadata=metadata, parts=tuple(parts))


def read_dlib(source: Source) -> Landmarks:
    """Read the XML of dlib's imglab and ml-morph. Each box that has parts is a specimen."""
    path, text = source.path, source.text
    if "<dataset" not in text:
        raise NoLandmarksError(f"{path} is not dlib's XML, which is the only XML that we read.")
    if "<!ENTITY" in text:  # entities can swell a small file far past the limit
        raise ValueError(f"{path} declares XML entities, which dlib's files do not. Remove them.")
    try:
        images = ElementTree.fromstring(text.lstrip()).findall("images/image")
    except (ElementTree.ParseError, ValueError) as error:
        raise ValueError(f"{path}: the XML is damaged: {error}.") from None
    files = {box: image.get("file", "") for image in images for box in image.iterfind("box[part]")}
    boxes = [box for box in files if box.get("ignore") != "1"]
    if not boxes:
        raise NoLandmarksError(f"{path} has no box with parts.")
    animals = []
    for box in boxes:
        parts = box.findall("part")
        names = tuple(part.get("name", "").strip() for part in parts)
        cells = [cell for p in parts for cell in (p.get("x", "no x"), p.get("y", "no y"), "1")]
        animals.append(Animal(files[box], box.findtext("label", "").strip(), names, cells))
    all_names = in_number_order(name for animal in animals for name in animal.names)
    return _by_name(source, animals, all_names, "label")


def read_coco(source: Source) -> Landmarks:
    """Read COCO's JSON. Each annotation that has a keypoint is a specimen."""
    path = source.path
    if '"annotations"' not in source.text or '"keypoints"' not in source.text:
        raise NoLandmarksError(f"{path} holds neither COCO keypoints nor 3D Slicer's markups.")
    animals = []
    skeletons: dict[tuple[str, ...], list] = {}  # by the names that they join
    with source.json("COCO keypoints") as document:
        files = {image["id"]: str(image["file_name"]) for image in document["images"]}
        categories = {category["id"]: category for category in document.get("categories", [])}
        for annotation in document["annotations"]:
            values, image = annotation.get("keypoints", []), annotation.get("image_id")
            if not any(values[2::3]):
                continue
            if image not in files:
                raise ValueError(f"{path} has keypoints on the unlisted image {quote(str(image))}.")
            category = categories.get(annotation.get("category_id"), {})
            names = tuple(map(str, category.get("keypoints", [])))
            if not 0 < len(set(names)) == len(names):  # then they go by their order
                names = tuple(str(n + 1) for n in range(len(values) // 3))
            group = str(category.get("name", ""))
            animals.append(Animal(files[image], group, names, list(map(str, values))))
            skeletons.setdefault(names, category.get("skeleton", []))
        if not animals:
            raise NoLandmarksError(f"{path} has no annotation with keypoints.")
        names = mode(animal.names for animal in animals)
        pairs = [[int(end) for end in pair if np.isfinite(end)] for pair in skeletons[names]]
    wanted = set(names)
    alike = [animal for animal in animals if set(animal.names) == wanted]
    if others := sorted({animal.group for animal in animals if set(animal.names) != wanted}):
        source.notes.append(f"{path}: left out, for their other keypoints: {listed(others)}.")
    found = _by_name(source, alike, list(names), "category")
    first = 0 if any(0 in pair for pair in pairs) else 1
    found.parts = joins(pairs, first, found.shapes.shape[1])
    return found


def _by_name(source: Source, animals: list[Animal], names: list[str], heading: str) -> Landmarks:
    """The animals as specimens, with their landmarks in the order of `names`."""
    check_room(len(animals), len(names), source.path)
    images = [animal.image for animal in animals]
    totals, ids = Counter(images), []
    for image, repeat in zip(images, repeats(images), strict=True):
        stem = PureWindowsPath(image).stem
        ids.append(f"{stem} {repeat + 1}" if totals[image] > 1 else stem)

    def at(row: int) -> str:
        return f"{source.path}: specimen {quote(ids[row])}"

    cells = []
    for row, (_, _, own, values) in enumerate(animals):
        if len(values) != 3 * len(own):
            raise ValueError(f"{at(row)} has {len(values)} keypoint values, not {3 * len(own)}.")
        if list(own) == names:
            cells += values
        else:
            check_unique(own, at(row))
            points = {name: values[3 * n : 3 * n + 3] for n, name in enumerate(own)}
            cells += [cell for name in names for cell in points.get(name, UNPLACED)]
    numbers = to_numbers(cells, lambda cell: at(cell // (3 * len(names))))
    numbers = numbers.reshape(len(ids), len(names), 3)
    shapes = np.where(numbers[..., 2:] > 0, numbers[..., :2], np.nan)
    found = Landmarks(shapes, ids, metadata={"image": images}, names=names)
    if any(groups := [animal.group for animal in animals]):
        found.metadata[heading] = groups
    return found
