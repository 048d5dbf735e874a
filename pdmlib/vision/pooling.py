"""Covariances that can be trusted when each class has only a few examples."""

import numpy as np


def class_means(rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For rows (..., N, D): class means (..., K, D), and each row less its class's mean."""
    members = labels == np.arange(labels.max() + 1)[:, None]
    means = (members / members.sum(axis=1, keepdims=True)).astype(rows.dtype) @ rows
    return means, rows - means[..., labels, :]


def pooled_moments(rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For rows (..., N, D): class means (..., K, D), and one covariance (..., D, D) about them.

    The spread of the means counts as one more example, so one image per class is enough.
    """
    means, within = class_means(rows, labels)
    n_classes = means.shape[-2]
    between = means - means.mean(axis=-2, keepdims=True)
    scatter = within.mT @ within + between.mT @ between / n_classes
    return means, scatter / (len(labels) - n_classes + 1)


def whitening(covariance: np.ndarray, ridge: float) -> np.ndarray:
    """Upper triangular W (..., D, D) such that |x @ W|^2 is the Mahalanobis distance of x.

    First, `ridge` times the mean variance is added to the diagonal.
    """
    variance = np.einsum("...ii->...i", covariance).mean(axis=-1)[..., None, None]
    added = ridge * variance + 1e-8  # features are near 1, but a plain site has no variance
    root = np.linalg.cholesky(covariance + added * np.eye(covariance.shape[-1]))
    return np.ascontiguousarray(np.linalg.inv(root).mT, dtype=np.float32)
