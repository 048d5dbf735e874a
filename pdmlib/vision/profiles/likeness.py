"""How alike two fitted objects look, in a way that survives a disguise.

Appearance is read at a lattice of sites that follows the fit. At each site, a class is known by
the direction in which it departs from the average of all classes. A covered site departs in a
direction of its own, and so favours nobody.
"""

from typing import NamedTuple

import numpy as np

from ...shapes.parts import Parts
from ...shapes.paths import as_complex, as_points
from ...shapes.procrustes import align
from ..bending import warp_weights
from ..pooling import pooled_moments, whitening
from ..sites import normalised

# Tuned by cross-validation in ORL's training images.
OVERHANG = 0.35  # radii of lattice beyond the landmarks, which may be few or lie in a line
WARP_WIDTH = 0.5  # radii; see `warp_weights`
WARP_SLACK = 0.1
LIKENESS_RIDGE = 0.3  # a few images of each class say little about a hundred features


class Lattice(NamedTuple):
    """Sites spread evenly over an object, however few its landmarks. Shapes here are complex."""

    mean: np.ndarray  # (n,), centred, of radius 1
    blend: np.ndarray  # (n, n_sites): shape @ blend gives the sites
    nearest: np.ndarray  # (n_sites,), the landmark next to each

    def place(self, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For shapes (B, n): the sites, and an x axis one radius long at each, (B, n_sites)."""
        sites = shapes @ self.blend
        return sites, np.outer(shapes @ self.mean.conj() / len(self.mean), np.ones(sites.shape[1]))


def lattice(shapes: np.ndarray, pitch: float) -> Lattice:
    """Sites `pitch` radii apart, over the convex hull of the mean of shapes (N, n, 2)."""
    mean = normalised(as_complex(align(shapes).mean(axis=0)))
    half = int((np.abs(mean).max() + OVERHANG) / pitch)
    steps = pitch * np.arange(-half, half + 1)
    grid = (steps + 1j * steps[:, None]).ravel()
    compass = np.exp(1j * np.radians(np.arange(0, 360, 10)))
    extents = np.outer(mean, compass).real.max(axis=0) + OVERHANG
    sites = grid[(np.outer(grid, compass).real <= extents).all(axis=1)]

    def posed(points: np.ndarray) -> np.ndarray:
        return (1 + np.outer(mean.conj(), points)) / len(mean)

    # A site moves with the pose, and then with a smooth interpolation of what the pose leaves.
    bend = warp_weights(as_points(mean), as_points(sites), WARP_WIDTH, WARP_SLACK).T
    blend = posed(sites) + (np.eye(len(mean)) - posed(mean)) @ bend
    return Lattice(mean, blend, np.abs(mean[:, None] - sites).argmin(axis=0))


class Likeness(NamedTuple):
    """What each class looks like at each of P sites, by D features."""

    average: np.ndarray  # (P, 1, D), of all classes
    whiten: np.ndarray  # (P, D, D): makes the variation within a class equal in all directions
    classes: np.ndarray  # (P, n_classes, D), unit vectors

    def costs(self, features: np.ndarray, which: slice = slice(None)) -> np.ndarray:
        """For features (B, P, D), each site's share (P, B, n_classes) of each class's cost.

        The shares add up to 0 for a perfect match, and to about 1 for an unrelated object. A site
        that is much stranger than the others in its image is probably covered, and counts less.
        """
        seen = (features.swapaxes(0, 1) - self.average) @ self.whiten
        strangeness = np.vecdot(seen, seen) + np.float32(1e-12)
        trust = 1 / (1 + (strangeness / np.median(strangeness, axis=0)) ** 2)
        cosines = (seen / np.sqrt(strangeness)[..., None]) @ self.classes[:, which].mT
        return (1 - np.maximum(cosines, 0) ** 2) * (trust / trust.sum(axis=0))[..., None]


def learn_likeness(features: np.ndarray, labels: np.ndarray) -> Likeness:
    """Learn from features (N, P, D) and their labels (N,), which run from 0."""
    by_site = features.swapaxes(0, 1)
    means, covariance = pooled_moments(by_site, labels)
    average, whiten = means.mean(axis=1, keepdims=True), whitening(covariance, LIKENESS_RIDGE)
    usual = np.square((by_site - average) @ whiten).mean(axis=(1, 2), keepdims=True)
    whiten /= np.sqrt(usual + 1e-12)  # so that no site is stranger than another in training
    classes = (means - average) @ whiten
    classes /= np.linalg.norm(classes, axis=2, keepdims=True) + 1e-12
    return Likeness(average, whiten, classes)


def part_members(parts: Parts, n_landmarks: int) -> dict[str, np.ndarray]:
    """For each part's name, its landmarks as booleans. Each landmark belongs to just one."""
    names = ["other points"] * n_landmarks
    for part in reversed(parts):
        for index in part.indices:
            names[index] = part.name
    return {name: np.array(names) == name for name in dict.fromkeys(names)}


def terms_by_part(costs: np.ndarray, parts: Parts, sites: Lattice) -> dict[str, np.ndarray]:
    """Share out costs (n_sites, B) among the parts nearest to the sites."""
    members = part_members(parts, len(sites.mean))
    return {name: own[sites.nearest] @ costs for name, own in members.items()}
