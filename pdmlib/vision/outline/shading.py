"""Ground that no formula fits: what can be reached from the border without crossing an edge."""

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from skimage.morphology import convex_hull_image

from .ground import LIGHTNESS, OUTLIER, as_planes, colour_distance, fit_ground, subtract_ground

# Set on drawn trays and on the photographs of single plant seeds.
EDGE = 0.06  # of the steepest slopes: what is gentler is shading
AGREES = 0.1  # of the highest contrasts: a patch this near the ground's colour is ground
LINE = 9  # samples: enough to step over a ruled line and its blur
SHEET = 0.15  # of the picture: the least that a sheet or a dish covers
LEAST_ON_SHEET = 5  # objects: with fewer, it may be a plate with holes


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

    ruled = (areas > 100).sum() > 20  # then a line may run along the border
    quadratic = fit_ground(as_planes(_filled(smooth, patches > 0) if ruled else smooth), OUTLIER)
    distance = subtract_ground(as_planes(smooth), quadratic, LIGHTNESS)
    near = AGREES * np.quantile(distance, 0.999)
    for patch in np.flatnonzero((areas > SHEET * patches.size) & ~is_ground):
        is_ground[patch] = patch > 0 and _is_sheet(patches == patch, smooth, near)
    is_ground[0] = False

    if areas[is_ground].sum() < 0.4 * patches.size:
        votes = np.bincount(patches[(distance <= near) & (patches > 0)], minlength=count + 1)
        is_ground |= votes > areas / 2
    regions = _across_lines(patches, smooth, near)
    is_ground = np.isin(regions, regions[is_ground])
    known = is_ground[patches] if is_ground.any() else distance <= np.median(distance)
    return _filled(smooth, known), known


def _across_lines(patches: np.ndarray, pixels: np.ndarray, near: float) -> np.ndarray:
    """A number for each patch, shared by those of one colour that only a ruled line parts."""
    count = patches.max() + 1
    links = coo_array((count, count))
    for numbers, colours in (patches, pixels), (patches.T, pixels.swapaxes(0, 1)):
        here, there = numbers[:-LINE], numbers[LINE:]
        apart = (here != there) & (here > 0) & (there > 0)
        steps = colour_distance((colours[:-LINE][apart] - colours[LINE:][apart])[None])[0]
        votes = np.where(steps < near / 2, 1, -1)
        links += coo_array((votes, (here[apart], there[apart])), shape=(count, count))
    return connected_components(links > 3, directed=False)[1]


def _is_sheet(patch: np.ndarray, pixels: np.ndarray, near: float) -> bool:
    """True if a plain patch (h, w) is convex, and several things of other colours lie on it."""
    whole = ndimage.binary_fill_holes(patch)
    holes, count = ndimage.label(whole & ~patch)
    if count < LEAST_ON_SHEET:
        return False
    unlike = colour_distance(pixels - np.median(pixels[patch], axis=0)) > 2 * near
    n_objects = (np.bincount(holes[unlike])[1:] >= 9).sum()
    return bool(n_objects >= LEAST_ON_SHEET and whole.sum() > 0.93 * convex_hull_image(whole).sum())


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
