"""Synthetic disguises, painted on the faces of `orl_faces` or `yale_faces`.

Sizes are in units of the distance between the outer eye corners, and the paint turns with the
line between them. The landmarks only place the paint: a classifier never sees them.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..shapes.paths import as_complex

EYE_CORNERS = (56, 72)  # the outer ones, among the 144 landmarks
UNDER_NOSE = 99

LENS_HALF_AXES = (0.29, 0.21)
LENS_OFFSET = 0.33
LENS_GREY = 15
BAR_HALF_HEIGHT = 0.04
STRIPE_HEIGHT = 0.1
STRIPE_GREYS = (170, 70)


def eye_distance(shapes: np.ndarray) -> np.ndarray:
    """Distance (n_faces,) between the outer eye corners of shapes (n_faces, 144, 2)."""
    left, right = EYE_CORNERS
    return np.linalg.norm(shapes[..., right, :] - shapes[..., left, :], axis=-1)


def paint_sunglasses(images: Sequence[np.ndarray], shapes: np.ndarray) -> list[np.ndarray]:
    """Copies of grey uint8 images with two near-black ellipses and a bar over the eyes."""
    half_width, half_height = LENS_HALF_AXES
    painted = []
    for image, across, down in _faces(images, shapes, origin=EYE_CORNERS):
        lenses = np.hypot((abs(across) - LENS_OFFSET) / half_width, down / half_height) <= 1
        bar = (abs(across) <= LENS_OFFSET) & (abs(down) <= BAR_HALF_HEIGHT)
        painted.append(np.where(lenses | bar, LENS_GREY, image))
    return painted


def paint_scarf(images: Sequence[np.ndarray], shapes: np.ndarray) -> list[np.ndarray]:
    """Copies of grey uint8 images with stripes over everything below the nose."""
    painted = []
    for image, _, down in _faces(images, shapes, origin=(UNDER_NOSE,)):
        stripes = np.where(down // STRIPE_HEIGHT % 2, *STRIPE_GREYS).astype(np.uint8)
        painted.append(np.where(down > 0, stripes, image))
    return painted


def _faces(
    images: Sequence[np.ndarray], shapes: np.ndarray, origin: tuple[int, ...]
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Each image, and how far its pixels lie across and down from the mean of `origin`."""
    if np.shape(shapes) != (len(images), 144, 2):
        raise ValueError(
            f"shapes must be ({len(images)}, 144, 2), the landmarks that orl_faces or yale_faces "
            f"gives for each image, not {np.shape(shapes)}."
        )
    for number, (image, points) in enumerate(zip(images, as_complex(shapes), strict=True)):
        if image.ndim != 2 or image.dtype != np.uint8:
            raise ValueError(f"Image {number} must be grey and uint8 to be painted; convert it.")
        left, right = points[list(EYE_CORNERS)]
        y, x = np.indices(image.shape)
        pixels = (x + 1j * y - points[list(origin)].mean()) / (right - left)
        yield image, pixels.real, pixels.imag
