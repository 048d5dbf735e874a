"""The labelled images, made ready to learn from: gaps filled, cut out, and mirrored if apt."""

from typing import Any, NamedTuple

import numpy as np

from ...models.base import fill_gaps
from ...models.linear import LinearPDM
from ...shapes.paths import as_complex, as_points
from ...shapes.procrustes import align
from ..gradients import pyramids
from ..images import BadImage, Images, check_image, each, grey
from ..sites import Sites, choose_sites, mirror_order, normalised, radius, smoothness
from .views import MARGIN, N_VIEWS, surroundings

DETAIL = 36  # pixels to a radius; larger objects are shrunk to this
N_COMPARED = 60  # images that decide how patches turn, and whether the object is symmetric
N_MODES, FLEX = 40, 5e-4  # of the default model: its modes, and the variance of smooth bending


class Examples(NamedTuple):
    """Shapes are complex, (count, n)."""

    placed: np.ndarray  # every training shape, in its own image
    frames: np.ndarray  # and that image's width and height
    pictures: list[np.ndarray]  # cut-outs of as many as there will be views
    shapes: np.ndarray  # in those
    sites: Sites
    symmetric: bool


def examples(images: Images, shapes: np.ndarray, rng: np.random.Generator) -> Examples:
    """Check images and their landmarks (n_images, n, 2), and keep only what training needs."""
    if shapes.shape[1] < 3:
        raise ValueError(f"Patches needs at least 3 landmarks, not {shapes.shape[1]}.")
    if np.isnan(shapes).any():
        shapes = fill_gaps(LinearPDM().fit(shapes), shapes)
    if (shapes == shapes[0]).all():
        raise ValueError(f"All {len(shapes)} shapes are identical. Give each image its own.")
    placed = as_complex(shapes)
    frames = np.array(each(lambda image: check_image(image).shape[1::-1], images))
    centres = shapes.mean(axis=1)
    misplaced = (radius(placed) < 2) | ((centres < 0) | (centres > frames)).any(axis=1)
    if misplaced.any():
        cause = "does not hold its landmarks: they lie outside it, or within 2 pixels of one point"
        raise BadImage(int(misplaced.argmax()), f"{cause}. Give them as (x, y), in pixels")

    chosen = rng.permutation(len(placed))[:N_VIEWS].tolist()

    def cut(row: int) -> tuple[np.ndarray, np.ndarray] | None:
        picture, origin, factor = cut_out(images[row], placed[row], 1.5 * MARGIN)
        shape = (placed[row] - origin + (0.5 + 0.5j)) / factor - (0.5 + 0.5j)
        return (picture, shape) if row in chosen else None  # the others are only checked

    cuts: list[Any] = each(cut, range(len(placed)))
    pictures, seen = [cuts[row][0] for row in chosen], np.array([cuts[row][1] for row in chosen])
    mean = normalised(as_complex(align(shapes).mean(axis=0)))
    compared = pyramids(pictures[:N_COMPARED]), seen[:N_COMPARED], mean
    twins = mirror_order(*compared)
    if twins is not None:
        last_columns = np.array([[picture.shape[1] - 1] for picture in pictures])
        pictures += [picture[:, ::-1] for picture in pictures]
        seen = np.r_[seen, last_columns - seen.conj()[:, twins]]
    return Examples(placed, frames, pictures, seen, choose_sites(*compared), twins is not None)


def cut_out(
    image: np.ndarray, shape: np.ndarray, margin: float
) -> tuple[np.ndarray, complex, float]:
    """The grey picture round a shape (n,), where its corner was, and by how much it was shrunk."""
    array = check_image(image)
    corners = np.rint(as_points(np.array(surroundings(shape, margin))))
    (left, top), (right, bottom) = corners.clip(0, array.shape[1::-1]).astype(int)
    if min(right - left, bottom - top) < 2:
        raise ValueError("does not hold the start. Give it as (x, y), in pixels")
    factor = max(float(radius(shape)) / DETAIL, 1)
    try:
        return grey(array[top:bottom, left:right], factor), complex(left, top), factor
    except ValueError as error:
        raise ValueError(f"{error} round the shape") from None


def flexible_model(shapes: np.ndarray) -> LinearPDM:
    """A linear model that can also bend smoothly, since 30 examples never show every way to."""
    aligned = align(as_points(shapes))
    mean, n = aligned.mean(axis=0), shapes.shape[1]
    unit = normalised(as_complex(mean))
    unposed = np.eye(n) - (1 + np.outer(unit, unit.conj())) / n  # removes shift, turn and growth
    waves = FLEX / n * unposed @ smoothness(unit) @ unposed
    bending = np.kron(waves.real, np.eye(2)) + np.kron(waves.imag, [[0, -1], [1, 0]])
    covariance = np.cov(aligned.reshape(len(aligned), -1).T) + bending
    return LinearPDM.from_moments(mean, covariance, min(N_MODES, 2 * n - 4))
