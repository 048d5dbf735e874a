"""Leaves, trays and strangers: `Outline` beside DINOv2's features with logistic regression."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pdmlib import FitClassifier, Outline, datasets
from pdmlib.datasets.trays import Tray
from pdmlib.vision.finding import Found

from .harness import DINOV2, ENVIRONMENTS, Row, duration, peer_python, seconds
from .seeds import held_out_answers, row_splits

PEER = Path(__file__).parent / "peers" / "outlines_dinov2.py"


def run() -> Iterator[Row]:
    yield from leaves()
    rice = datasets.rice_grains()
    yield from grains(rice)
    train, test = datasets.class_split(rice, 16)
    sorter = FitClassifier(Outline()).fit(train.images, train.labels)
    yield from real_trays(sorter)
    yield from composed_trays(sorter, test)
    yield from pairs(sorter, test)
    yield from strangers(rice)
    yield from large_tray(sorter, test)


def dinov2(name: str, data: datasets.Dataset) -> tuple[np.ndarray, float]:
    """Each picture's features, which are cached, and the seconds that one picture takes."""
    cached = ENVIRONMENTS / f"dinov2-{name}.npy"
    with TemporaryDirectory() as folder:
        pictures, timing = Path(folder) / "pictures.npz", Path(folder) / "seconds"
        np.savez(pictures, *data.images[: 10 if cached.exists() else None])
        subprocess.run([peer_python(*DINOV2), PEER, pictures, cached, timing], check=True)
        return np.load(cached), float(timing.read_text())


def compared(
    task: str,
    evidence: Outline,
    data: datasets.Dataset,
    features: np.ndarray,
    splits: list,
    must: float,
) -> Row:
    truth = np.concatenate([data.labels[test] for _, test in splits])
    peer = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    answers = [peer.fit(features[a], data.labels[a]).predict(features[b]) for a, b in splits]
    theirs = np.mean(np.concatenate(answers) == truth)
    ours = np.mean(np.concatenate(held_out_answers(evidence, data, splits)) == truth)
    return Row(task, f"{ours:.1%}", f"DINOv2 {theirs:.1%}", f"{must}%", bool(100 * ours >= must))


def leaves() -> Iterator[Row]:
    data = datasets.leaves()
    features, theirs = dinov2("leaves", data)
    for n_train, must in (2, 90), (5, 96):
        splits = row_splits(data, n_train, 5, n_draws=2)
        task = f"99 leaf species, {n_train} examples"
        yield compared(task, Outline(), data, features, splits, must)
    train, test = datasets.class_split(data, 5, 5)
    sorter = FitClassifier(Outline()).fit(train.images, train.labels)
    ours = seconds(lambda: sorter.predict(test.images)) / len(test)
    text = f"{duration(ours)}, {theirs / ours:.0f}x"
    yield Row("a leaf, from pixels", text, f"DINOv2 {duration(theirs)}", "15x", theirs >= 15 * ours)


def grains(rice: datasets.Dataset) -> Iterator[Row]:
    """The network sees colour and size in both rows."""
    features, _ = dinov2("rice", rice)
    splits = row_splits(rice, 16, None, n_draws=20)
    yield compared("rice by outline, 16 examples", Outline(), rice, features, splits, 92)
    yield compared("the same with size", Outline(size=True), rice, features, splits, 96.5)


def real_trays(sorter: FitClassifier) -> Iterator[Row]:
    flax, _, rice = datasets.scenes().images
    counts = [len(sorter.find(tray)) for tray in (flax, rice)]
    text = "{} and {}".format(*counts)
    yield Row("seeds counted in two phone photographs", text, "", "40 and 41", counts == [40, 41])


def right(found: list[Found], tray: Tray) -> np.ndarray:
    """For each true object, whether the nearest one that was found has its label."""
    centres = np.array([one.centre for one in found])
    nearest = np.linalg.norm(tray.centres[:, None] - centres, axis=2).argmin(axis=1)
    return np.array([one.label for one in found])[nearest] == tray.labels


def composed_trays(sorter: FitClassifier, test: datasets.Dataset) -> Iterator[Row]:
    alone, rng = sorter.predict(test.images) == test.labels, np.random.default_rng(0)
    counted, on_trays, singly = 0, [], []
    for number in range(100):
        rows = rng.choice(len(test), 12, replace=False)
        tray = datasets.compose_tray(test[rows], random_state=number)
        found = sorter.find(tray.image)
        counted += len(found) == len(rows)
        on_trays.append(right(found, tray))
        singly.append(alone[rows])
    ours, single = np.mean(on_trays), np.mean(singly)
    yield Row(
        "100 composed trays of 12 test grains",
        f"{counted} counted, {ours:.1%} right",
        f"single grains {single:.1%}",
        "all counted, within 2 points",
        bool(counted == 100 and ours >= single - 0.02),
    )


def pairs(sorter: FitClassifier, test: datasets.Dataset) -> Iterator[Row]:
    rng, outcomes = np.random.default_rng(0), []
    for number in range(200):
        two = test[rng.choice(len(test), 2, replace=False)]
        tray = datasets.compose_tray(two, pairs=1, random_state=number)
        found = sorter.find(tray.image)
        split, flagged = len(found) == 2, all(one.doubtful for one in found)
        outcomes.append([split or flagged, split, split and right(found, tray).all()])
    noticed, split, both = np.mean(outcomes, axis=0)
    text = f"{noticed:.1%}; split {split:.1%}; both right {both:.1%}"
    yield Row("200 touching pairs, split or flagged", text, "", "95%", bool(noticed >= 0.95))


def strangers(rice: datasets.Dataset) -> Iterator[Row]:
    """Means over five sorters. The frame cuts a grain at its centre, or up to 25 pixels past it."""
    plants, rng = datasets.plant_seeds(), np.random.default_rng(0)
    rates: dict[str, list] = {"other species": [], "cut grains": [], "true rice": []}
    for draw in range(5):
        train, test = datasets.class_split(rice, 16, draw=draw)
        sorter = FitClassifier(Outline()).fit(train.images, train.labels)
        cut = [image[:, : rng.integers(125, 150)] for image in test.images]
        cut = [image for image in cut if image[:, -1].max() > 100]
        sets = plants[plants.labels != "rice"].images, cut, test.images
        for rate, images in zip(rates.values(), sets, strict=True):
            answers = sorter.answers(images)
            rate.append(
                [answers.doubtful.mean(), np.mean(answers.probabilities.max(axis=1) >= 0.9)]
            )
    for name in "other species", "cut grains":
        doubtful, sure = np.mean(rates[name], axis=0)
        text, met = f"{doubtful:.1%} doubtful, {sure:.1%} at 0.9", doubtful >= 0.95 and sure < 0.05
        yield Row(f"{name}, to a rice sorter", text, "", "95% doubtful, under 5% at 0.9", bool(met))
    doubtful = np.mean(rates["true rice"], axis=0)[0]
    yield Row("true rice", f"{doubtful:.1%} doubtful", "", "at most 5%", bool(doubtful <= 0.05))


def large_tray(sorter: FitClassifier, test: datasets.Dataset) -> Iterator[Row]:
    """A composed tray of 500 grains, shrunk to 12 megapixels; and its top left quarter."""
    whole = Image.fromarray(datasets.compose_tray(test[np.arange(500) % len(test)]).image)
    scale = np.sqrt(12e6 / (whole.width * whole.height))
    image = np.asarray(whole.resize((round(scale * whole.width), round(scale * whole.height))))
    quarter = image[: len(image) // 2, : image.shape[1] // 2]
    many, few = len(sorter.find(image)), len(sorter.find(quarter))
    long, short = seconds(lambda: sorter.find(image)), seconds(lambda: sorter.find(quarter))
    yield Row(
        "a 12-megapixel tray of 500 grains",
        f"{many} found in {duration(long)}; {few} in {duration(short)}",
        target="1 s, linear in objects",
        met=many == 500 and long <= 1 and long / many < 1.5 * short / few,
    )
