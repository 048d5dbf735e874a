"""Outlines: real rice and plant seeds against Fourier descriptors, and `predict` at scale."""

import io
from collections.abc import Iterator
from copy import copy

import numpy as np
from PIL import Image
from sklearn.model_selection import LeaveOneOut

from pdmlib import FitClassifier, Outline, datasets
from pdmlib.presentation.baselines.seeds import fourier_lda, traced

from .baselines import thresholded
from .harness import Row, cost, duration, measure, seconds

SETTINGS = {"paper's setting": Outline.paper(), "shape": Outline(), "with size": Outline(size=True)}
TARGETS = {"rice": (74, 89, 96), "plant seeds": (None, 85, 97.5)}
HARMONICS = (3, 5, 7, 10, 16)  # the peer gets whichever does best on the test images


def run() -> Iterator[Row]:
    rice = datasets.rice_grains()
    splits = row_splits(rice, 16, None, n_draws=20)
    yield from accuracy("rice", "16 per class, 20 splits", rice, splits)
    plants = datasets.plant_seeds()
    yield from accuracy(
        "plant seeds", "leave one out", plants, list(LeaveOneOut().split(plants.labels))
    )
    yield from speed(rice, plants.images[20])
    yield from scale()


def row_splits(data: datasets.Dataset, n_train: int, n_test: int | None, n_draws: int) -> list:
    """The rows to train on and to test on, in each draw of `class_split`."""
    rows = datasets.Dataset(labels=data.labels, conditions=np.arange(len(data)))
    draws = [datasets.class_split(rows, n_train, n_test, draw=draw) for draw in range(n_draws)]
    return [(train.conditions, test.conditions) for train, test in draws]


def held_out_answers(evidence: Outline, data: datasets.Dataset, splits: list) -> list[np.ndarray]:
    """Each split's answers, as from a new fit, but without tracing its training pictures again."""
    whole = FitClassifier(evidence, calibrate=False).fit(data.images, data.labels)
    codes, fold, answers = whole.classes_.searchsorted(data.labels), copy(whole), []
    for train, test in splits:
        images = data[train].images
        fold.evidence_ = whole.evidence_.refit(images, codes[train], None, None, None, train)
        answers.append(fold.predict(data[test].images))
    return answers


def accuracy(name: str, protocol: str, data: datasets.Dataset, splits: list) -> Iterator[Row]:
    """Standard errors are binomial, over the set's images: more splits add no new ones."""
    outlines, truth = traced(data.images), np.concatenate([data.labels[t] for _, t in splits])

    def summary(predicted: list[np.ndarray]) -> tuple[float, float]:
        share = np.mean(np.concatenate(predicted) == truth)
        return 100 * share, 100 * np.sqrt(share * (1 - share) / len(data))

    def fourier(size: bool, harmonics: int) -> tuple[float, float]:
        lda = fourier_lda(size, harmonics)
        return summary(
            [lda.fit(outlines[a], data.labels[a]).predict(outlines[b]) for a, b in splits]
        )

    peers = {size: max(fourier(size, n) for n in HARMONICS) for size in (False, True)}
    for (setting, evidence), target in zip(SETTINGS.items(), TARGETS[name], strict=True):
        ours, error = summary(held_out_answers(evidence, data, splits))
        yield Row(
            f"{name}, {setting} ({protocol})",
            f"{ours:.1f} ± {error:.1f}%",
            "Fourier and LDA {:.1f} ± {:.1f}%".format(*peers[evidence.size]),
            f"{target}%" if target else "",
            bool(ours + error >= target) if target else None,
        )


def speed(rice: datasets.Dataset, photograph: np.ndarray) -> Iterator[Row]:
    train, test = datasets.class_split(rice, 16)
    classifier = FitClassifier(Outline()).fit(train.images, train.labels)
    peer = fourier_lda().fit(thresholded(train.images), train.labels)
    ours = seconds(lambda: classifier.predict(test.images)) / len(test)
    theirs = seconds(lambda: peer.predict(thresholded(test.images))) / len(test)
    yield Row(
        "a rice grain, from pixels",
        f"{duration(ours)}, {theirs / ours:.1f}x",
        f"Otsu, Fourier and LDA {duration(theirs)}",
        "2x",
        theirs >= 2 * ours,
    )
    jpeg = io.BytesIO()
    Image.fromarray(photograph).resize((4000, 3000)).save(jpeg, "jpeg", quality=90)
    large = np.asarray(Image.open(jpeg))
    ours = seconds(lambda: classifier.predict([large]))
    decoding = seconds(lambda: np.asarray(Image.open(jpeg)))
    peer_text = f"decoding it {duration(decoding)}"
    yield Row("a 12-megapixel photograph", duration(ours), peer_text, "less", ours < decoding)


def scale() -> Iterator[Row]:
    seeds = datasets.make_seeds(167, rotate=True, random_state=11)[:1000]
    classifier = FitClassifier(Outline())
    for data in seeds, seeds[::10]:
        fitting = cost(lambda data=data: classifier.fit(data.images, data.labels), repeats=1)
        yield Row(f"`fit`, calibrated, on {len(data):,} synthetic seeds", fitting)
    yield Row("`explain`, six classes", cost(lambda: classifier.explain(seeds.images[0])))

    many = np.tile(seeds.images, (10, 1, 1))
    short, small = measure(lambda: classifier.predict(seeds.images))
    long, large = measure(lambda: classifier.predict(many), repeats=1)
    yield Row("`predict` on 1,000 images", f"{duration(short)}, {small / 1e6:.1f} MB")
    yield Row(
        "`predict` on 10,000 images",
        f"{duration(long)}, {large / 1e6:.1f} MB",
        target="linear in time, flat in memory",
        met=long < 12 * short and large < 1.5 * small,
    )
    classifier.set_params(n_jobs=2)
    cold = seconds(lambda: classifier.predict(many), repeats=1)
    warm = seconds(lambda: classifier.predict(many), repeats=1)
    yield Row(
        "the same with `n_jobs=2`",
        f"{long / warm:.2f}x ({long / cold:.2f}x on the call that starts the workers)",
        target="1.7x",
        met=long >= 1.7 * warm,
    )
