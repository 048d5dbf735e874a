"""COCO keypoints: JSON lists of images, categories and annotations of x, y and visibility."""

from collections import Counter
from pathlib import Path

import numpy as np

from .landmarks import Landmarks, joins
from .text import (
    NoLandmarksError,
    check_equal,
    ids_from_images,
    json_document,
    listed,
    quote,
    to_numbers,
)


def read_coco(path: Path, text: str, n_dims: int | None) -> Landmarks:
    """Read each annotation that has a keypoint as a specimen."""
    if '"annotations"' not in text or '"keypoints"' not in text:
        raise NoLandmarksError(f"{path} holds neither COCO keypoints nor 3D Slicer's markups.")
    with json_document(path, text, "COCO keypoints") as document:
        files = {image["id"]: str(image["file_name"]) for image in document["images"]}
        categories = {category["id"]: category for category in document.get("categories", [])}
        animals = [a for a in document["annotations"] if any(a.get("keypoints", [])[2::3])]
        if not animals:
            raise NoLandmarksError(f"{path} has no annotation with keypoints.")
        if lost := [a["image_id"] for a in animals if a["image_id"] not in files]:
            raise ValueError(f"{path} has keypoints for the unlisted image {quote(str(lost[0]))}.")
        kinds = [categories.get(animal.get("category_id"), {}) for animal in animals]
        schemes = [tuple(map(str, kind.get("keypoints", []))) for kind in kinds]
        names = Counter(schemes).most_common(1)[0][0]
        kept = [n for n, scheme in enumerate(schemes) if sorted(scheme) == sorted(names)]
        images = [files[animals[n]["image_id"]] for n in kept]
        groups = [str(kinds[n].get("name", "")) for n in kept]
        rows = [[str(value) for value in animals[n]["keypoints"]] for n in kept]
        skeleton = kinds[schemes.index(names)].get("skeleton", [])
        pairs = [[int(end) for end in pair if np.isfinite(end)] for pair in skeleton]
    ids = ids_from_images(images)

    def at(row: int) -> str:
        return f"{path}: specimen {quote(ids[row])}"

    check_equal(list(map(len, rows)), at, "keypoint values")
    width = len(rows[0])
    if width != 3 * (len(names) or width // 3):
        raise ValueError(f"{at(0)} has {width} values, not x, y and v for each named keypoint.")
    values = to_numbers([cell for row in rows for cell in row], lambda cell: at(cell // width))
    points = values.reshape(len(rows), -1, 3)
    for own, n in zip(points, kept, strict=True):
        if schemes[n] != names:
            own[:] = own[[schemes[n].index(name) for name in names]]
    shapes = np.where(points[..., 2:] > 0, points[..., :2], np.nan)
    first = 0 if any(0 in pair for pair in pairs) else 1
    parts = joins([[end - first for end in pair] for pair in pairs], shapes.shape[1])
    metadata = {"image": images, "category": groups} if any(groups) else {"image": images}
    distinct = list(names) if 0 < len(set(names)) == len(names) else None
    found = Landmarks(shapes, ids, ["coco"] * len(ids), metadata, parts, distinct)
    if left := set(range(len(kinds))) - set(kept):
        others = sorted({str(kinds[n].get("name")) for n in left})
        found.notes.append(f"{path}: left out, for their other keypoints: {listed(others)}.")
    return found
