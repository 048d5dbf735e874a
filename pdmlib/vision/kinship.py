"""Which images belong together: copies, also turned or mirrored, and neighbouring frames."""

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

from ..shapes.copies import find_copies
from ..shapes.kinship import Kinship, kinship, merged, with_frames
from .images import Images, each, grey

# Chosen on turned copies of rice, leaves, digits and faces. Lengths are in s.d. of the content.
THUMBNAIL = 96  # pixels: larger images are shrunk to between this and twice this
RINGS = np.linspace(0.3, 2.7, 9)[:, None] * np.exp(2j * np.pi * np.arange(48) / 48)
RING_BLUR = 0.25  # finer detail is changed by resampling
RING_WAVES = 12  # round each ring
COPY_SCATTER = 0.1  # the most, of signatures of length 1


def image_kinship(images: Images, shapes: np.ndarray | None = None) -> Kinship:
    """The kinship of images, by their pixels and, if they have any, by their landmarks."""
    signatures = np.array(each(_signature, images))
    copies = find_copies(signatures, COPY_SCATTER)
    if shapes is not None:
        copies = merged(copies, kinship(shapes).copies)
        by_landmarks = with_frames(shapes.reshape(len(shapes), -1), copies)
        if by_landmarks.frames:
            return by_landmarks
    return with_frames(signatures, copies)


def _signature(image: np.ndarray) -> np.ndarray:
    """How strong the waves are round rings about the content, which no turn or mirror changes."""
    pixels = grey(image, max(min(np.shape(image)[:2]) // THUMBNAIL, 1))
    ground = np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]))
    content = np.abs(pixels - ground)
    mass = content**2 / np.sum(content**2)
    y, x = (np.arange(length) for length in mass.shape)
    rows, columns = mass.sum(axis=1), mass.sum(axis=0)
    centre = np.array([rows @ y, columns @ x])
    y, x = y - centre[0], x - centre[1]
    across = y @ mass @ x
    variances, axes = np.linalg.eigh([[rows @ y**2, across], [across, columns @ x**2]])
    spread = np.sqrt(variances + 0.25)
    points = np.stack([RINGS.real, RINGS.imag], axis=-1) * spread @ axes.T + centre
    smooth = gaussian_filter(content, RING_BLUR * spread[0], mode="constant", truncate=2.5)
    rings = map_coordinates(smooth, np.moveaxis(points, -1, 0), order=1)
    waves = np.abs(np.fft.rfft(rings)[:, :RING_WAVES]).ravel()
    return np.append(waves / (np.linalg.norm(waves) or 1), 0.3 * np.log(spread[1] / spread[0]))
