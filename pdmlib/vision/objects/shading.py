"""Ground that no formula fits: what can be reached from the border without crossing an edge."""

import numpy as np
from scipy import ndimage

from .ground import fit_ground, subtract_ground

# Set on drawn trays and on the photographs of single plant seeds.
EDGE = 0.06  # of the steepest slopes: what is gentler is shading
AGREES = 0.1  # of the highest contrasts: a patch this near the ground's colour is ground


def shaded_ground(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ground beneath float pixels (h, w, c), with its shadows, and where (h, w) it shows."""
    smooth = ndimage.uniform_filter(pixels, (3, 3, 1))
    slopes = colour_distance(ndimage.morphological_gradient(smooth, (3, 3, 1)))
    quiet, steep = np.quantile(slopes, [0.25, 0.999])
    patches, count = ndimage.label(slopes <= max(3 * quiet, EDGE * steep))
    areas = np.bincount(patches.ravel(), minlength=count + 1)

    # A desk or a hard shadow holds a corner and a long stretch of the frame. An object does not.
    frame = np.concatenate([patches[0], patches[-1], patches[:, 0], patches[:, -1]])
    corners = patches[[0, 0, -1, -1], [0, -1, 0, -1]]
    is_ground = np.zeros(count + 1, bool)
    is_ground[corners] = np.bincount(frame)[corners] > len(frame) / 10

    planes = smooth.transpose(2, 0, 1).copy()
    distance = subtract_ground(planes, fit_ground(planes))
    near = AGREES * np.quantile(distance, 0.999)
    for _ in range(3):  # ruled lines cut the ground into patches, which join a few at a time
        is_ground |= np.bincount(patches.ravel(), distance.ravel() <= near) > areas / 2
        is_ground[0] = False
        known = is_ground[patches] if is_ground.any() else distance <= np.median(distance)
        ground = _filled(smooth, known)
        distance = colour_distance(smooth - ground)
    return ground, known


def colour_distance(differences: np.ndarray) -> np.ndarray:
    """How large differences of colour (h, w, 1 or 3) look, (h, w)."""
    planes = np.array(differences.transpose(2, 0, 1), np.float32, order="C")
    return subtract_ground(planes, np.zeros((len(planes), 6)))


def _filled(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Values (h, w, c), where those not `known` come from ever coarser means of the rest."""
    if known.all():
        return values
    height, width = known.shape
    weighted = np.dstack([values * known[..., None], known])
    weighted = np.pad(weighted, ((0, height % 2), (0, width % 2), (0, 0)))
    sums = weighted[::2, ::2] + weighted[::2, 1::2] + weighted[1::2, ::2] + weighted[1::2, 1::2]
    counts = sums[..., -1:]
    coarse = _filled(sums[..., :-1] / np.maximum(counts, 1), counts[..., 0] > 0)
    fine = coarse.repeat(2, axis=0).repeat(2, axis=1)[:height, :width]
    return np.where(known[..., None], values, ndimage.uniform_filter(fine, (3, 3, 1)))
