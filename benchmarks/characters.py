"""Strokes: EMNIST's 35 classes and MNIST against HOG and the no-fit control; paper; speed."""

import io
from collections.abc import Iterator

import numpy as np
from PIL import Image
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC

from pdmlib import FitClassifier, Strokes, datasets
from pdmlib.presentation.baselines.characters import CELLS, hog_features, hog_svm

from . import pages
from .harness import Row, cost, duration, seconds

DRAWS = range(3)


def run() -> Iterator[Row]:
    characters, digits = datasets.emnist_characters(), datasets.mnist_digits()
    yield from accuracy("35 characters", characters, 60, {25: 92.5, 5: 86.5})
    yield from accuracy("MNIST", digits, 200, {25: 98.0, 5: 96.3})
    train, test = datasets.character_split(characters)
    ranks = ranked(Strokes.paper(), train, test)
    task = "35 characters, the paper's setting (top 3), one draw"
    yield judged(task, ranks == 0, 72.7)._replace(ours=f"{share(ranks == 0)} ({share(ranks < 3)})")
    yield strangers(train, test)
    yield from pages.run_on(digits)
    yield from speed(train, test, characters)


def ranked(evidence: Strokes, train: datasets.Dataset, test: datasets.Dataset) -> np.ndarray:
    """The true class's place among the answers for each test image, from 0."""
    classifier = FitClassifier(evidence, calibrate=False).fit(train.images, train.labels)
    answers = classifier.classes_[classifier.costs(test.images).argsort(axis=1, kind="stable")]
    return (answers == test.labels[:, None]).argmax(axis=1)


def mean_and_error(values: np.ndarray) -> tuple[float, float]:
    """Per cent. Draws (n_draws, n) share images, so the standard error is that of one."""
    return 100 * np.mean(values), 100 * np.std(values) / np.sqrt(np.shape(values)[-1])


def share(values: np.ndarray) -> str:
    return "{:.1f} ± {:.1f}%".format(*mean_and_error(values))


def judged(task: str, correct: np.ndarray, target: float, peer: str = "") -> Row:
    return Row(
        task, share(correct), peer, f"{target}%", bool(sum(mean_and_error(correct)) >= target)
    )


def accuracy(name: str, data: datasets.Dataset, n_test: int, targets: dict) -> Iterator[Row]:
    """Each peer gets whichever cell size does best on the test images."""
    features: dict[tuple[int, bytes], np.ndarray] = {}

    def described(part: datasets.Dataset, cell: int) -> np.ndarray:
        keys = [(cell, image.tobytes()) for image in part.images]
        new = [i for i, key in enumerate(keys) if key not in features]
        features.update(
            zip((keys[i] for i in new), hog_features(part.images[new], cell), strict=True)
        )
        return np.array([features[key] for key in keys])

    for n_train, target in targets.items():
        splits = [datasets.character_split(data, n_train, n_test, draw=draw) for draw in DRAWS]
        ours, control = (
            np.array([ranked(evidence, *split) for split in splits])
            for evidence in (Strokes(), Strokes.no_fit())
        )
        right = [
            [peers(described(a, cell), a.labels, described(b, cell)) == b.labels for a, b in splits]
            for cell in CELLS
        ]
        svm, ridge = (max(np.array(right)[:, :, k], key=np.mean) for k in range(2))
        task = f"{name}, {n_train} per class"
        peer = f"normalised HOG and SVM {share(svm)}; kernel ridge {share(ridge)}"
        yield judged(task, ours == 0, target, peer)
        gain, error = mean_and_error(1.0 * (ours == 0) - (control == 0))
        is_main = (len(np.unique(data.labels)), n_train) == (35, 25)
        yield Row(
            f"{task}: paired gain over the no-fit control",
            f"{gain:+.1f} ± {error:.1f} points",
            f"the control {share(control == 0)}",
            "above 0" if is_main else "",
            bool(gain > 0) if is_main else None,
        )
        if is_main:
            yield judged(f"{task}: top 3", ours < 3, 98.5)


def peers(known: np.ndarray, labels: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    """The answers (2, n) of an SVM and of kernel ridge regression, on one Gaussian kernel."""
    gamma, classes = 1 / (known.shape[1] * known.var()), np.unique(labels)  # as in `hog_svm`
    among, towards = (
        np.exp(-gamma * euclidean_distances(rows, known, squared=True)) for rows in (known, unknown)
    )
    svm = SVC(C=10, kernel="precomputed").fit(among, labels)
    ridge = KernelRidge(0.01, kernel="precomputed").fit(among, 1.0 * (labels[:, None] == classes))
    return np.array([svm.predict(towards), classes[ridge.predict(towards).argmax(axis=1)]])


def strangers(train: datasets.Dataset, test: datasets.Dataset) -> Row:
    """Digits and capitals both come from EMNIST, so that the style of the scan gives no hint."""
    known, is_digit = train[np.char.isdigit(train.labels)], np.char.isdigit(test.labels)
    classifier = FitClassifier(Strokes(), calibrate=False).fit(known.images, known.labels)
    ours = roc_auc_score(is_digit, classifier.score_samples(test.images))
    seen, unseen = hog_features(known.images), hog_features(test.images)
    nearest = roc_auc_score(is_digit, -euclidean_distances(unseen, seen).min(axis=1))
    margins = SVC(C=10).fit(seen, known.labels).decision_function(unseen).max(axis=1)
    peer = f"SVM's margin {roc_auc_score(is_digit, margins):.3f}; nearest HOG {nearest:.3f}"
    return Row(
        "capitals shown to a digit model: area under ROC", f"{ours:.3f}", peer, "0.85", ours >= 0.85
    )


def speed(train: datasets.Dataset, test: datasets.Dataset, data: datasets.Dataset) -> Iterator[Row]:
    classifier = FitClassifier(Strokes())
    for part in train[::10], train:
        fitting = cost(lambda part=part: classifier.fit(part.images, part.labels), repeats=1)
        yield Row(f"`fit`, calibrated, on {len(part)} characters of 35 classes", fitting)
    ours = seconds(lambda: classifier.predict(test.images)) / len(test)
    for cell in CELLS:
        peer = hog_svm(cell).fit(train.images, train.labels)
        theirs = seconds(lambda peer=peer: peer.predict(test.images[::2])) / len(test[::2])
        yield Row(
            "a character, from pixels",
            f"{duration(ours)}, {theirs / ours:.1f}x",
            f"normalised HOG ({cell}-pixel cells) and SVM {duration(theirs)}",
            "2x",
            theirs >= 2 * ours,
        )
    for count in 1000, 10000:
        predicting = cost(lambda count=count: classifier.predict(data.images[:count]), repeats=1)
        yield Row(f"`predict` on {count:,} characters", predicting)
    yield Row("`explain`, 35 classes", cost(lambda: classifier.explain(test.images[0])))

    page, jpeg = Image.new("RGB", (4000, 3000), "ivory"), io.BytesIO()
    page.paste("navy", (1500, 900), Image.fromarray(test.images[500]).resize((900, 900)))
    light = np.linspace(0.6, 1, 4000, dtype=np.float32)[:, None]
    Image.fromarray((np.asarray(page) * light).astype(np.uint8)).save(jpeg, "jpeg", quality=90)
    photograph = np.asarray(Image.open(jpeg))
    yield Row(
        "a character in a synthetic 12-megapixel photograph",
        duration(seconds(lambda: classifier.predict([photograph]))),
        f"decoding it {duration(seconds(lambda: np.asarray(Image.open(jpeg))))}",
    )
