"""Landmarks on images that carry a rotation tag, which some labelling tools ignore.

Such landmarks lie on the image as it is stored. Which reading is right shows in the picture: the
right landmarks lie on edges, and under them it looks like the other pictures do under theirs.
"""

from pathlib import Path

import numpy as np

from ..shapes.sizes import radius
from .images import TURNS, read_image
from .landmarks import Landmarks
from .landmarks.text import listed

Size = tuple[int, int]
N_UNTAGGED = 30  # images without a tag that are looked at, to learn the look from
N_SAMPLES = 600
# These three were set on 16 pictures each of hands, fly wings and two sets of mice.
BLUR = 0.04  # radii of the shape
EDGE_RATIO = 1.2  # by which the edges under the stored reading must beat the upright one's
MARGIN = 0.15  # of correlation, by which an image must disagree with that


def lies_on(shape: np.ndarray, size: Size) -> bool:
    """Whether most landmarks are inside an image (height, width), and are not fractions of it."""
    known = shape[~np.isnan(shape[:, 0])]
    inside = ((known > -1) & (known < size[::-1])).all(axis=1)
    return bool(inside.mean() >= 0.5 and np.abs(known).max() > 1)


def place_upright(
    found: Landmarks, headers: dict[Path, tuple[Size, int]], notes: list[str]
) -> dict[Path, np.ndarray]:
    """Each specimen in pixels of its upright image. `headers` has each image's size and tag."""
    readings = {}
    for row, (path, (size, tag)) in enumerate(headers.items()):
        readings[path] = _readings(found.take([row]), size, tag)
    tagged = [path for path, (_, tag) in headers.items() if tag != 1]
    untagged = [path for path, (_, tag) in headers.items() if tag == 1][:N_UNTAGGED]
    looks_stored = _look_stored(readings, tagged, untagged) if tagged else []
    shapes = {path: as_given for path, (as_given, _) in readings.items()}
    wrong = []
    for path, is_likelier in zip(tagged, looks_stored, strict=True):
        (as_given, as_stored), (size, _) = readings[path], headers[path]
        if lies_on(as_stored, size) and (is_likelier or not lies_on(as_given, size)):
            shapes[path] = as_stored
            wrong.append(path.name)
    if wrong:
        names = listed(wrong)
        notes.append(f"Put right the landmarks that ignored their image's rotation tag: {names}.")
    return shapes


def _readings(specimen: Landmarks, size: Size, tag: int) -> np.ndarray:
    """A shape on its upright image (2, n_landmarks, 2): as given, and if labelled as stored."""
    swap, *flips = TURNS[tag]
    order = -1 if swap else 1
    stored = specimen.in_pixels([size[::order]])[0, :, ::order]
    far_corner = np.flip(size) - 1
    return np.array([specimen.in_pixels([size])[0], np.where(flips, far_corner - stored, stored)])


def _look_stored(readings: dict, tagged: list[Path], untagged: list[Path]) -> list[bool]:
    """For each tagged image, whether the picture speaks for the stored reading."""
    measured = [_looks(path, readings[path]) for path in (*tagged, *untagged)]
    looks, edges = map(np.array, zip(*measured, strict=True))
    upright_agree, stored_agree = (looks.mean(axis=0) ** 2).sum(axis=1)
    upright_edges, stored_edges = edges[: len(tagged)].mean(axis=0)
    # If nearly all are tagged, they may agree under either reading, and the edges must decide.
    is_sharper = len(untagged) < 3 <= len(tagged) and stored_edges > EDGE_RATIO * upright_edges
    margin = -MARGIN / 3 if is_sharper else MARGIN
    stored = np.full(len(looks), stored_agree > upright_agree + margin)
    for _ in range(3 if len(looks) > 2 else 0):  # each takes the reading more like the others'
        chosen = np.where(stored[:, None], looks[:, 1], looks[:, 0])
        others = _unit(chosen.sum(axis=0) - chosen)
        gain = np.vecdot(looks[:, 1] - looks[:, 0], others)
        stored = np.where(np.abs(gain) > MARGIN, gain > 0, stored)
    return stored[: len(tagged)].tolist()


def _looks(path: Path, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For two shapes: unit vectors of the grey levels in and round each, and its edge strength."""
    from scipy import ndimage

    from ..vision.images import grey

    factor = max(BLUR * float(radius(shapes[0])), 1)
    try:
        image = grey(read_image(path, "grey"), factor)
    except ValueError:  # it is named when it is read to learn from
        return np.zeros((2, N_SAMPLES)), np.zeros(2)

    def sample(array: np.ndarray, points: np.ndarray, mode: str) -> np.ma.MaskedArray:
        x, y = np.moveaxis((np.nan_to_num(points) + 0.5) / factor - 0.5, 2, 0)
        values = ndimage.map_coordinates(array, [y, x], order=1, mode=mode)
        return np.ma.array(values, mask=np.isnan(points[..., 0]))

    rng = np.random.default_rng(0)
    corners = rng.integers(shapes.shape[1], size=(N_SAMPLES, 3))
    weights = 1.6 * rng.dirichlet([0.5] * 3, N_SAMPLES) - 0.2  # they sum to 1, and reach outside
    points = np.einsum("sc,rscd->rsd", weights, shapes[:, corners])
    levels = sample(ndimage.gaussian_filter(image, 2), points, "nearest")
    levels -= levels.mean(axis=1, keepdims=True)
    steepness = ndimage.gaussian_filter(np.hypot(*np.gradient(image)), 1)
    return _unit(levels.filled(0)), sample(steepness, shapes, "constant").mean(axis=1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)
