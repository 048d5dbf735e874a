"""The training and test sets that the chapters and the benchmarks share."""

import numpy as np

from .dataset import Dataset

Split = tuple[Dataset, Dataset]

_LEAST_POOL = 25 + 60  # the most characters of a rare class that one draw needs
_POOL = 30  # images from which a locator's training images are taken
_YALE_TRAIN = ("normal", "happy", "sad", "sleepy", "surprised", "wink")
_YALE_TEST = ("glasses", "centerlight", "leftlight", "rightlight")


def class_split(
    data: Dataset, n_train: int = 16, n_test: int | None = None, *, draw: int = 0
) -> Split:
    """`n_train` random examples of each class, and up to `n_test` others (None: all the rest).

    Within one `draw`, a smaller training set is part of a larger one.
    """
    train, test = [], []
    for members in _shuffled_classes(data, seed=[1, draw]):
        if not 0 < n_train < len(members):
            raise ValueError(
                f'Class "{data.labels[members[0]]}" has {len(members)} examples, so n_train must '
                f"be from 1 to {len(members) - 1}, not {n_train}."
            )
        train.append(members[:n_train])
        test.append(members[n_train:][::-1][:n_test])
    return data[np.concatenate(train)], data[np.concatenate(test)]


def character_split(
    data: Dataset, n_train: int = 25, n_test: int = 60, *, draw: int = 0, validation: bool = False
) -> Split:
    """One draw of the character protocol. For MNIST, it takes `n_test=200`.

    Half of each class (85, if that is more) is kept for these draws. With `validation=True` the
    draw is from the others, on which settings may be chosen; there a rare class gives at most
    half of its images for training, and the rest for testing.
    """
    classes = _shuffled_classes(data, seed=[0])
    pools = [np.split(members, [max(_LEAST_POOL, len(members) // 2)]) for members in classes]
    if not validation:
        kept = data[np.concatenate([pool for pool, _ in pools])]
        return class_split(kept, n_train, n_test, draw=draw)
    rng = np.random.default_rng(draw)
    train, test = [], []
    for _, rest in pools:
        first, second = np.split(rng.permutation(rest), [min(n_train, len(rest) // 2)])
        train.append(first)
        test.append(second[::-1][:n_test])
    return data[np.concatenate(train)], data[np.concatenate(test)]


def orl_identity_split(faces: Dataset) -> Split:
    """Images 1 to 5 of every person train, and 6 to 10 test."""
    return faces[faces.conditions <= 5], faces[faces.conditions > 5]


def orl_location_split(faces: Dataset) -> Split:
    """People 1 to 20 train, and 21 to 40 test."""
    return faces[faces.labels <= 20], faces[faces.labels > 20]


def yale_split(faces: Dataset) -> Split:
    """Expressions train; glasses and lightings test, less any copy of a training image."""
    train = faces[np.isin(faces.conditions, _YALE_TRAIN)]
    test = faces[np.isin(faces.conditions, _YALE_TEST)]
    seen = {image.tobytes() for image in train.images}
    return train, test[np.array([image.tobytes() not in seen for image in test.images])]


def hands_split(hands: Dataset) -> Split:
    """The first 30 hands train, and the last 10 test."""
    return hands[:30], hands[30:]


def location_split(data: Dataset, n_train: int = 30, *, draw: int = 0) -> Split:
    """The first `n_train` of a random pool of 30 images, and up to 60 others.

    The pool's three images with the fewest hidden landmarks come first.
    """
    if not 0 < n_train <= _POOL < len(data):
        raise ValueError(
            f"location_split needs over {_POOL} images and n_train from 1 to {_POOL}, "
            f"not {len(data)} and {n_train}."
        )
    pool, others = np.split(np.random.default_rng(draw).permutation(len(data)), [_POOL])
    hidden = np.isnan(data.shapes[pool]).sum(axis=(1, 2))
    fullest = np.argsort(hidden, kind="stable")[:3]
    pool = np.concatenate([pool[fullest], np.delete(pool, fullest)])
    return data[pool[:n_train]], data[others[:60]]


def _shuffled_classes(data: Dataset, seed: list[int]) -> list[np.ndarray]:
    rng = np.random.default_rng(seed)
    return [rng.permutation(np.flatnonzero(data.labels == c)) for c in np.unique(data.labels)]
