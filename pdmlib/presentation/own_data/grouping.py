"""A user's group columns: how much of shape each explains, and how often shape alone names it."""

from collections import Counter

import numpy as np
import pandas as pd
from sklearn.covariance import oas

from ...files.landmarks import Landmarks
from ...files.landmarks.text import quote
from ...metrics.groups import group_test
from ...models.pca import pca
from ...shapes.copies import renumbered
from ...shapes.kinship import Kinship
from ...shapes.procrustes import align
from ...shapes.sizes import centroid_size

MOST_GROUPS = 100  # in a column that is tested
MOST_MODES = 50  # that shape is named from
SIGNIFICANT = 0.05  # the largest p-value that counts as a difference
HOW_TO_GIVE = (
    "No column sorts the specimens into groups. To compare some, make a table (CSV or xlsx) with "
    "a column of ids, image names or file names, and one for each grouping, such as species. "
    "Then run again with --groups TABLE."
)


def group_columns(found: Landmarks, n_different: int) -> list[str]:
    """The columns with several groups, and on average two or more specimens to each."""
    sizes = {name: Counter(filter(None, cells)) for name, cells in found.metadata.items()}
    return [
        name
        for name, counts in sizes.items()
        if 1 < len(counts) <= min(min(counts.total(), n_different) / 2, MOST_GROUPS)
    ]


def log_sizes(whole: np.ndarray) -> np.ndarray | None:
    """Log centroid sizes; None if they are all the same, as after an earlier alignment."""
    logs = np.log(centroid_size(whole))
    return logs if logs.std() > 0.005 else None


def tests_by_column(found: Landmarks, whole: np.ndarray, kin: Kinship) -> pd.DataFrame:
    """A row for each group column, the strongest first. `whole` has the gaps filled in."""
    sized = log_sizes(whole) is not None
    rows, strengths = {}, {}
    for column in group_columns(found, len(kin.distinct)):
        labels = np.array(found.metadata[column])
        given = labels[labels != ""]
        n_groups = len(set(given))
        plain = group_test(whole, labels, specimens=kin.groups)
        row = {"groups": n_groups, "r_squared": plain.r_squared, "p_value": plain.p_value}
        if sized:
            after = group_test(whole, labels, size=True, specimens=kin.groups)
            row |= {"r_squared_after_size": after.r_squared, "p_value_after_size": after.p_value}
        row["named_by_shape"], row["largest_group"] = naming_rates(whole, labels, kin)
        rows[column] = row
        # Many groups take a large share by chance, so the order goes by the adjusted share.
        strengths[column] = (plain.r_squared - 1) * (len(given) - 1) / (len(given) - n_groups)
    order = sorted(rows, key=strengths.__getitem__, reverse=True)
    return pd.DataFrame([rows[column] for column in order], index=order)


def naming_rates(shapes: np.ndarray, labels: np.ndarray, kin: Kinship) -> tuple[float, float]:
    """How often shape names a held-out specimen's group; and how often the largest group does."""
    rows = np.flatnonzero(labels != "")
    labels, kin = labels[rows], kin.take(rows)
    aligned = align(shapes[rows]).reshape(len(rows), -1)
    scores = pca(aligned - aligned.mean(axis=0), MOST_MODES)[2]
    fold = kin.folds(10, labels)
    named = np.full_like(labels, "")
    counted = np.zeros(len(rows), dtype=bool)  # one row for each specimen in each group
    counted[np.unique(np.c_[kin.copies, renumbered(labels)], axis=0, return_index=True)[1]] = True
    for number in np.unique(fold):
        test = fold == number
        train = counted & ~test
        if len(set(labels[train])) > 1:
            named[test] = _nearest_mean(scores[train], labels[train], scores[test])
    largest = max(Counter(labels[counted]).values()) / counted.sum()
    return float(np.mean((named == labels)[counted])), float(largest)


def _nearest_mean(scores: np.ndarray, labels: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Linear discriminants, with a pooled covariance that is shrunk as far as its size asks."""
    names, numbers, counts = np.unique(labels, return_inverse=True, return_counts=True)
    means = np.array([scores[numbers == k].mean(axis=0) for k in range(len(names))])
    covariance = oas(scores - means[numbers], assume_centered=True)[0]
    weights = np.linalg.lstsq(covariance, means.T)[0]
    return names[np.argmax(new @ weights - np.vecdot(means, weights.T) / 2 + np.log(counts), 1)]


def shown(tests: pd.DataFrame) -> pd.DataFrame:
    """The table of `tests_by_column`, for a reader."""
    headings = {
        "groups": ("groups", "{:.0f}"),
        "r_squared": ("share of variance", "{:.1%}"),
        "p_value": ("p", "{:.3f}"),
        "r_squared_after_size": ("share after size", "{:.1%}"),
        "p_value_after_size": ("p after size", "{:.3f}"),
        "named_by_shape": ("named by shape", "{:.0%}"),
        "largest_group": ("by guessing", "{:.0%}"),
    }
    return pd.DataFrame({headings[c][0]: tests[c].map(headings[c][1].format) for c in tests})


def about_groups(tests: pd.DataFrame) -> str:
    """What the tests found, in words."""
    sentences = []
    for column, test in tests.head(3).iterrows():
        name = quote(column)
        evidence = f"({test.r_squared:.1%} of the variance, p = {test.p_value:.3f})"
        gone_with_size = test.get("p_value_after_size", 0) > SIGNIFICANT
        if test.p_value > SIGNIFICANT:
            sentences.append(f"By {name}, shape differs no more than by chance {evidence}.")
        elif gone_with_size and test.r_squared_after_size < test.r_squared:
            sentences.append(f"Shape differs by {name} {evidence}, but size may explain it.")
        else:
            sentences.append(f"Shape differs by {name} {evidence}.")
    return " ".join(sentences) or HOW_TO_GIVE


def about_table(tests: pd.DataFrame) -> str:
    """How to read the columns of `shown`."""
    after_size = "Shape often changes with size, so the test is repeated with size taken out. "
    return (after_size if "r_squared_after_size" in tests else "") + (
        '"Named by shape" is how often linear discriminants, learned from other specimens, name a '
        'specimen\'s group. "By guessing" is how often naming the largest group is right.'
    )
