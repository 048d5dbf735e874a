"""Smooth bending: neighbours on an object move nearly together. Points are (n, 2)."""

import numpy as np

from ..models.linear import LinearPDM

UNEQUAL = np.diag([1, 0.99])  # of x and y: rounding error would choose between two equal modes


def bell(first: np.ndarray, second: np.ndarray, width: float) -> np.ndarray:
    """A Gaussian of the distance between each of n points and each of m others, (n, m)."""
    return np.exp(-np.square(first[:, None] - second).sum(axis=2) / (2 * width**2))


def warp_weights(
    landmarks: np.ndarray, sites: np.ndarray, width: float, slack: float, shift: float = 0.0
) -> np.ndarray:
    """Weights (n_sites, n) that spread the moves of landmarks smoothly to other sites.

    A move carries about `width` far. `slack` keeps a site from following the jitter of one
    landmark, and `shift` lets far sites follow a move that all the landmarks share.
    """
    among = bell(landmarks, landmarks, width) + shift + slack * np.eye(len(landmarks))
    return np.linalg.solve(among, bell(landmarks, sites, width) + shift).T


def smooth_model(
    mean: np.ndarray, covariance: np.ndarray, bends: np.ndarray, n_modes: float, align: bool = True
) -> LinearPDM:
    """A model that also allows smooth bends, since a few examples never show every way to bend.

    `covariance` (2 n, 2 n) is the examples' own. `bends` (n, n), such as a `bell`, is that of the
    bends along either axis. With `align`, shifting and turning are left to the pose.
    """
    covariance = covariance + np.kron(bends, UNEQUAL)
    if align:
        x, y = (mean / np.linalg.norm(mean)).T
        shifts = np.tile(np.eye(2), len(mean)) / np.sqrt(len(mean))
        pose = np.vstack([np.c_[-y, x].ravel(), shifts])
        covariance -= pose.T @ (pose @ covariance)
        covariance -= (covariance @ pose.T) @ pose
    return LinearPDM.from_moments(mean, covariance, n_modes, align)
