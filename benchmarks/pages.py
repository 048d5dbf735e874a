"""The rows of `characters` on paper: MNIST test digits on synthetic paper, and one photograph."""

from collections.abc import Callable, Iterator

import numpy as np
from PIL import Image
from scipy import ndimage

from pdmlib import FitClassifier, Strokes, datasets

from .harness import Row, duration, seconds

SIDE = 112  # of an enlarged digit
N_PAGES, ROWS, COLUMNS = 10, 4, 10


def run_on(digits: datasets.Dataset) -> Iterator[Row]:
    train, test = datasets.character_split(digits, 25, 50)
    reader = FitClassifier(Strokes()).fit(train.images, train.labels)
    rng = np.random.default_rng(0)
    test = test[rng.permutation(len(test))]
    enlarged = [Image.fromarray(image).resize((SIDE, SIDE)) for image in test.images]
    inks = np.array(enlarged, np.float32) / 255
    yield from single(reader, inks, test.labels, rng)
    yield from whole_pages(reader, inks, test.labels, rng)
    yield touching(reader, inks, test.labels, rng)
    yield from doubt(reader, inks, rng)

    scenes = datasets.scenes()
    photograph = scenes.images[scenes.labels.tolist().index("digits")]
    read = "".join(str(one.label) for one in reader.find(photograph))
    time = duration(seconds(lambda: reader.find(photograph)))
    task = "a photograph of a line of digits (model-labelled)"
    yield Row(task, f"{read}, in {time}", "", "05221859", read == "05221859")


def on_paper(ink: np.ndarray, rng: np.random.Generator, noise: float, shade: float) -> np.ndarray:
    """Dark ink on paper whose light falls by `shade` in a random direction."""
    turn, (y, x) = rng.uniform(0, 2 * np.pi), np.indices(ink.shape)
    along = np.cos(turn) * x + np.sin(turn) * y
    light = 1 - shade * (along - along.min()) / np.ptp(along)
    return np.clip((235 - 205 * ink) * light + rng.normal(0, noise, ink.shape), 0, 255).astype("u1")


def boxed(ink: np.ndarray) -> np.ndarray:
    return np.pad(np.pad(ink, 2, constant_values=1), 6)


def ruled(ink: np.ndarray) -> np.ndarray:
    """With a line that the feet of most digits cross."""
    lines = np.isin(np.arange(len(ink)) % SIDE, (92, 93))
    return np.maximum(ink, 0.7 * lines[:, None])


def single(
    reader: FitClassifier, inks: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> Iterator[Row]:
    clean = reader.score([on_paper(ink, rng, 0, 0) for ink in inks], labels)
    papers: dict[str, Callable] = {
        "noise of 1 grey level": lambda ink: on_paper(ink, rng, 1, 0),
        "noise of 10 grey levels": lambda ink: on_paper(ink, rng, 10, 0),
        "shaded": lambda ink: on_paper(ink, rng, 1, 0.5),
        "boxed": lambda ink: on_paper(boxed(ink), rng, 1, 0),
        "boxed, shaded and noisy": lambda ink: on_paper(boxed(ink), rng, 5, 0.5),
        "ruled, shaded and noisy": lambda ink: on_paper(ruled(ink), rng, 5, 0.5),
    }
    for name, paper in papers.items():
        score = reader.score([paper(ink) for ink in inks], labels)
        task, target = f"{len(inks)} digits on paper: {name}", "within 1.5 points of clean"
        yield Row(task, f"{score:.1%}", f"clean {clean:.1%}", target, score >= clean - 0.015)


def whole_pages(
    reader: FitClassifier, inks: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> Iterator[Row]:
    """Pages are in turn plain, ruled and boxed; all are shaded, noisy and turned by up to 3°."""
    size = ROWS * COLUMNS
    counted = right = 0
    for n in range(N_PAGES):
        cells = [(np.asarray, ruled, boxed)[n % 3](ink) for ink in inks[n * size :][:size]]
        ink = np.block([cells[i : i + COLUMNS] for i in range(0, size, COLUMNS)])
        page = on_paper(ndimage.rotate(np.pad(ink, 40), rng.uniform(-3, 3), order=1), rng, 4, 0.4)
        found = [one.label for one in reader.find(page)]
        counted += len(found) == size
        right += sum(a == b for a, b in zip(found, labels[n * size :], strict=False))
    alone = reader.score(inks[: N_PAGES * size], labels[: N_PAGES * size])
    ours = f"{counted} counted rightly; {right / N_PAGES / size:.1%} of digits right, in order"
    yield Row(f"`find` on {N_PAGES} pages of {size} digits", ours, f"one at a time {alone:.1%}")
    yield Row("`find` on one such page", duration(seconds(lambda: reader.find(page))))


def touching(
    reader: FitClassifier, inks: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> Row:
    right = flagged = 0
    for i in range(0, 200, 2):
        first, second = (np.pad(ink[::2, ::2], ((0, 0), (0, SIDE // 2))) for ink in inks[i : i + 2])
        moved = (np.roll(second, shift, axis=1) for shift in range(SIDE // 2, -1, -1))
        second = next(ink for ink in moved if (first * ink).max() > 0.25)
        found = reader.find(on_paper(np.maximum(first, second), rng, 2, 0.2))
        is_right = [one.label for one in found] == labels[i : i + 2].tolist()
        right += is_right
        flagged += not is_right and any(one.doubtful for one in found)
    return Row("100 pairs of digits that touch", f"{right} parted and right; {flagged} doubtful")


def doubt(reader: FitClassifier, inks: np.ndarray, rng: np.random.Generator) -> Iterator[Row]:
    cases = {
        "blank paper": np.zeros((100, SIDE, SIDE)),
        "lines of five digits": [np.hstack(inks[i : i + 5]) for i in range(0, 500, 5)],
        "digits cut in half by the frame": inks[:100, : SIDE // 2],
        "single digits": inks,
    }
    for name, some in cases.items():
        share = reader.doubtful([on_paper(ink, rng, 4, 0.3) for ink in some]).mean()
        target, met = ("at most 5%", share <= 0.05) if some is inks else ("95%", share >= 0.95)
        yield Row(f"doubtful: {name}", f"{share:.1%}", "", target, bool(met))
