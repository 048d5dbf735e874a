"""Landmarks on images that carry a rotation tag, which some labelling tools ignore.

Such landmarks lie on the image as it is stored. Which reading is right shows in the picture: the
right landmarks lie on edges, and under them it looks like the other pictures do under theirs.
"""

from pathlib import Path

import numpy as np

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
    readings = {}  # as given, and as if labelled on the stored image
    for row, (path, (size, tag)) in enumerate(headers.items()):
        swap, *flips = TURNS[tag]
        specimen = found.take([row])
        stored = specimen.in_pixels([size[::-1] if swap else size])[0][:, :: -1 if swap else 1]
        turned = np.where(flips, np.subtract(size[::-1], 1) - stored, stored)
        readings[path] = np.array([specimen.in_pixels([size])[0], turned])
    tagged = [path for path, (_, tag) in headers.items() if tag != 1]
    untagged = [path for path, (_, tag) in headers.items() if tag == 1][:N_UNTAGGED]
    unlike = _labelled_as_stored(readings, tagged, untagged) if tagged else set()
    fits = {path: [lies_on(shape, headers[path][0]) for shape in readings[path]] for path in tagged}
    wrong = [path for path in tagged if fits[path][1] and (path in unlike or not fits[path][0])]
    if wrong:
        names = listed(path.name for path in wrong)
        notes.append(f"Put right the landmarks that ignored their image's rotation tag: {names}.")
    upright = {path: both[0] for path, both in readings.items()}
    return upright | {path: readings[path][1] for path in wrong}


def _labelled_as_stored(
    readings: dict[Path, np.ndarray], tagged: list[Path], untagged: list[Path]
) -> set[Path]:
    measured = [_looks(path, readings[path]) for path in (*tagged, *untagged)]
    looks, edges = map(np.array, zip(*measured, strict=True))
    upright_edges, stored_edges = edges[: len(tagged)].mean(axis=0)
    upright_agree, stored_agree = (looks.mean(axis=0) ** 2).sum(axis=1)
    sharper = stored_edges > EDGE_RATIO * upright_edges and len(untagged) < 3 <= len(tagged)
    all_stored = stored_agree > upright_agree + (-MARGIN / 3 if sharper else MARGIN)
    stored = np.full(len(looks), all_stored)
    for _ in range(3 if len(looks) > 2 else 0):  # each takes the reading more like the others'
        chosen = np.where(stored[:, None], looks[:, 1], looks[:, 0])
        likeness = np.einsum("nrs,ns->nr", looks, _unit(chosen.sum(axis=0) - chosen))
        gain = likeness[:, 1] - likeness[:, 0]
        stored = np.where(np.abs(gain) > MARGIN, gain > 0, stored)
    return {path for path, wrong in zip(tagged, stored, strict=False) if wrong}


def _looks(path: Path, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For two shapes: unit vectors of the grey levels in and round each, and its edge strength."""
    from scipy import ndimage

    from ..shapes.sizes import radius
    from ..vision.images import grey

    factor = max(BLUR * float(radius(shapes[0])), 1)
    try:
        image = grey(read_image(path, "grey"), factor)
    except ValueError:  # it is named when it is read to learn from
        return np.zeros((2, N_SAMPLES)), np.zeros(2)

    def sample(array: np.ndarray, points: np.ndarray, mode: str) -> np.ma.MaskedArray:
        places = np.moveaxis((np.nan_to_num(points) + 0.5) / factor - 0.5, 2, 0)[::-1]
        values = ndimage.map_coordinates(array, places, order=1, mode=mode)
        return np.ma.array(values, mask=np.isnan(points[..., 0]))

    rng = np.random.default_rng(0)
    corners = rng.integers(shapes.shape[1], size=(N_SAMPLES, 3))
    weights = 1.6 * rng.dirichlet([0.5] * 3, N_SAMPLES) - 0.2  # they sum to 1, and reach outside
    points = np.einsum("sc,rscd->rsd", weights, shapes[:, corners])
    levels = sample(ndimage.gaussian_filter(image, 2), points, "nearest")
    edges = sample(ndimage.gaussian_filter(np.hypot(*np.gradient(image)), 1), shapes, "constant")
    return _unit((levels - levels.mean(axis=1, keepdims=True)).filled(0)), edges.mean(axis=1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)
