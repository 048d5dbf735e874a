"""Landmarks on images that carry a rotation tag, which some labelling tools ignore.

Such landmarks lie on the image as it is stored. Which reading is right shows in the picture: under
the right landmarks, it looks like the other pictures do under theirs.
"""

from pathlib import Path

import numpy as np
from scipy import ndimage

from .images import TURNS, read_image
from .landmarks import Landmarks
from .landmarks.text import listed

Size = tuple[int, int]
N_UNTAGGED = 30  # images without a tag that are looked at, to learn the look from
N_SAMPLES = 600
BLUR = 0.08  # radii of the shape
MARGIN = 0.15  # of correlation, by which the stored reading must beat the upright one


def lies_on(shape: np.ndarray, size: Size) -> bool:
    """Whether most landmarks are inside an image (height, width), and are not fractions of it."""
    known = shape[~np.isnan(shape[:, 0])]
    inside = ((known > -1) & (known < size[::-1])).all(axis=1)
    return bool(inside.mean() >= 0.5 and np.abs(known).max() > 1)


def place_upright(
    found: Landmarks, headers: dict[Path, tuple[Size, int]], notes: list[str]
) -> dict[Path, np.ndarray]:
    """Each specimen in pixels of its upright image. `headers` has each image's size and tag."""
    readings = {}  # as given, and as if labelled on the stored image
    for row, (path, (size, tag)) in enumerate(headers.items()):
        swap, *flips = TURNS.get(tag, TURNS[1])
        specimen = found.take([row])
        stored = specimen.in_pixels([size[::-1] if swap else size])[0][:, :: -1 if swap else 1]
        turned = np.where(flips, np.subtract(size[::-1], 1) - stored, stored)
        readings[path] = np.array([specimen.in_pixels([size])[0], turned])
    tagged = [path for path, (_, tag) in headers.items() if tag in TURNS and tag != 1]
    wrong = _labelled_as_stored(readings, tagged) if tagged else []
    if wrong:
        names = listed(path.name for path in wrong)
        notes.append(f"Put right the landmarks that ignored their image's rotation tag: {names}.")
    return {path: both[int(path in wrong)] for path, both in readings.items()}


def _labelled_as_stored(readings: dict[Path, np.ndarray], tagged: list[Path]) -> list[Path]:
    untagged = [path for path in readings if path not in tagged][:N_UNTAGGED]
    looks = np.array([_looks(path, readings[path]) for path in (*tagged, *untagged)])
    rows = np.arange(len(looks))

    def settle(stored: np.ndarray) -> tuple[float, np.ndarray]:
        """Let each image take the reading that is more like the rest; and how alike they are."""
        for _ in range(3):
            chosen = looks[rows, stored.astype(int)]
            rest = _unit(chosen.sum(axis=0) - chosen)
            likeness = np.einsum("nrs,ns->nr", looks, rest) - (0, MARGIN)
            stored = likeness[:, 1] > likeness[:, 0]
        return likeness.max(axis=1).sum(), stored

    starts = (np.zeros(len(looks), dtype=bool), rows < len(tagged))
    _, stored = max(map(settle, starts), key=lambda result: result[0])
    return [path for path, wrong in zip(tagged, stored, strict=False) if wrong]


def _looks(path: Path, shapes: np.ndarray) -> np.ndarray:
    """The grey levels (2, N_SAMPLES) in and round two shapes, as unit vectors."""
    from ..shapes.sizes import radius
    from ..vision.images import grey

    rng = np.random.default_rng(0)
    corners = rng.integers(shapes.shape[1], size=(N_SAMPLES, 3))
    weights = 1.6 * rng.dirichlet([0.5] * 3, N_SAMPLES) - 0.2  # they sum to 1, and reach outside
    points = np.einsum("sc,rscd->rsd", weights, shapes[:, corners])
    factor = max(BLUR * float(radius(shapes[0])), 1)
    try:
        image = ndimage.gaussian_filter(grey(read_image(path, "grey"), factor), 1)
    except ValueError:  # it is named when it is read to learn from
        return np.zeros((2, N_SAMPLES))
    places = np.moveaxis((np.nan_to_num(points) + 0.5) / factor - 0.5, 2, 0)[::-1]
    levels = np.ma.array(ndimage.map_coordinates(image, places, order=1, mode="nearest"))
    levels[np.isnan(points[..., 0])] = np.ma.masked
    return _unit((levels - levels.mean(axis=1, keepdims=True)).filled(0))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)
