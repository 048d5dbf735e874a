"""Landmarks on real wings and mice from 3, 10 and 30 labelled images, beside dlib and DINOv2."""

import subprocess
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
from PIL import Image

from pdmlib import ActiveShapeModel, LinearPDM, datasets
from pdmlib.datasets.dataset import Dataset
from pdmlib.shapes.paths import as_complex, as_points
from pdmlib.shapes.sizes import radius
from pdmlib.vision.asm import Located

from .harness import DINOV2, ENVIRONMENTS, Row, duration, peer_python, seconds

COUNTS, DRAWS = (3, 10, 30), (0, 1)
LOST = 20  # per cent of the radius: a fit with a greater mean error has not found its object
SETS = {
    "fly wings": (datasets.fly_wings, (1.3, 1.1, 1.1)),
    "open field": (datasets.open_field, (17, 6, 5)),
    "mirror mouse": (datasets.mirror_mouse, (np.inf, 11, 7.5)),
}
PEERS = {"dlib": ("dlib", "dlib-bin", "numpy"), "DINOv2": DINOV2}
WIDTHS = {"mirror mouse": 1.0}  # of DINOv2's heat maps, in tokens, where 0.5 is not best in draw 2
MOVED = 3  # per cent of the radius: a labeller moves a point that is further off


class Trial(NamedTuple):
    train: Dataset
    test: Dataset
    asm: ActiveShapeModel
    found: Located


def peer(
    name: str, train: Dataset, test: Dataset, width: float = 0.5, timed: int = 0
) -> tuple[np.ndarray, float]:
    """A peer's landmarks, which are cached, and its best seconds over `timed` images."""
    python, folder = peer_python(*PEERS[name]), ENVIRONMENTS / PEERS[name][0]
    script = Path(__file__).parent / "peers" / f"landmarks_{name.lower()}.py"
    output = (
        folder / f"{joblib.hash((script.read_text(), train.shapes, test.shapes, width, timed))}.npz"
    )
    if timed or not output.exists():
        with tempfile.TemporaryDirectory() as scratch:
            data, filled = (
                Path(scratch, "data.npz"),
                LinearPDM().fit(train.shapes).fill(train.shapes),
            )
            given = {"images": train.images, "shapes": train.shapes, "filled": filled}
            np.savez(data, **given, tests=test.images, truth=test.shapes, width=width, timed=timed)
            subprocess.run([python, script, data, folder / "features", output], check=True)
    with np.load(output) as found:
        return found["shapes"], float(found["seconds"])


def misses(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Each point's error, in per cent of the RMS radius; NaN where it is hidden."""
    return 100 * np.linalg.norm(found - truth, axis=2) / radius(truth)[:, None]


def errors(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return np.nanmean(misses(found, truth), axis=1)


def trial(data: Dataset, count: int, draw: int) -> Trial:
    train, test = datasets.location_split(data, count, draw=draw)
    asm = ActiveShapeModel().fit(train.images, train.shapes)
    return Trial(train, test, asm, asm.locate(test.images))


def accuracy(name: str, trials: list[list[Trial]]) -> Row:
    def means(who: str) -> np.ndarray:
        def error(one: Trial) -> float:
            found = one.found.shapes
            if who in PEERS:
                found = peer(who, one.train, one.test, WIDTHS.get(name, 0.5))[0]
            return errors(found, one.test.shapes).mean()

        return np.array([np.mean([error(one) for one in draws]) for draws in trials])

    def text(values: np.ndarray) -> str:
        return " / ".join(f"{value:.3g}" for value in values).replace("inf", "-")

    ours, targets = means("pdmlib"), np.array(SETS[name][1])
    peers = "; ".join(f"{who} {text(means(who))}" for who in PEERS)
    task = f"{name}: error from 3 / 10 / 30 labels, % of RMS radius"
    return Row(task, text(ours), peers, text(targets), bool((ours <= targets).all()))


def slopes(draws: list[Trial]) -> Row:
    """Regress the found scores on the true ones, along the modes of the true test shapes."""

    def measured(truth: np.ndarray, found: np.ndarray) -> list[float]:
        model = LinearPDM(3).fit(truth)
        true, ours = model.transform(truth), model.transform(found)
        return [np.polyfit(true[:, k], ours[:, k], 1)[0] for k in range(3)]

    ours = np.mean([measured(one.test.shapes, one.found.shapes) for one in draws], axis=0)
    theirs = [measured(one.test.shapes, peer("DINOv2", one.train, one.test)[0]) for one in draws]
    task = "wings, 30 labels: slopes on the first three modes"
    texts = [", ".join(f"{value:.2f}" for value in row) for row in (ours, np.mean(theirs, axis=0))]
    return Row(task, texts[0], f"DINOv2 {texts[1]}", "0.8", bool(ours.min() >= 0.8))


def cropped(image: np.ndarray, shape: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
    corners = np.array([shape.min(axis=0), shape.max(axis=0) + 1])
    low, high = (
        np.rint(corners + np.array([[-1], [1]]) * margin * radius(shape)).clip(0).astype(int)
    )
    return image[low[1] : high[1], low[0] : high[0]], shape - low


def turned(image: np.ndarray, shape: np.ndarray, degrees: float) -> tuple[np.ndarray, np.ndarray]:
    """Mirrored, and then turned on a ground of the image's median grey."""
    mirrored, ground = Image.fromarray(image[:, ::-1]), int(np.median(image))
    result = mirrored.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=ground)
    before, after = (complex(*one.size) / 2 - (0.5 + 0.5j) for one in (mirrored, result))
    points = -(as_complex(shape) - before).conj() * np.exp(-1j * np.radians(degrees))
    return np.asarray(result), as_points(points + after)


def changed(draws: list[Trial]) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    plain = np.mean([errors(one.found.shapes, one.test.shapes) for one in draws])
    for name, change in {
        "cropped to 0.1 radii round the landmarks": lambda *pair: cropped(*pair, 0.1),
        "cropped to 0.02 radii": lambda *pair: cropped(*pair, 0.02),
        "mirrored, and turned by any angle": lambda *pair: turned(*pair, rng.uniform(0, 360)),
    }.items():
        each, mirrored = [], []
        for one in draws:
            images, shapes = zip(*map(change, one.test.images, one.test.shapes), strict=True)
            found = one.asm.locate(images)
            each.append(errors(found.shapes, np.array(shapes)))
            mirrored.append(found.mirrored)
        ratio = np.mean(each) / plain
        ours = f"{np.mean(each):.2f} ({ratio:.2f}x); {np.mean(mirrored):.0%} called mirrored"
        yield Row(f"wings, 10 labels, {name}", ours, "", "1.2x", bool(ratio <= 1.2))


def doubt(trials: dict[str, list[list[Trial]]]) -> Iterator[Row]:
    noise = np.random.default_rng(0).integers(256, size=(2, 480, 640), dtype=np.uint8)
    samples = {name: own[0][0].test.images[:2] for name, own in trials.items()}
    samples |= {"noise": noise, "faces": datasets.orl_faces().images[::200]}
    flags: dict[str, list[bool]] = {"good": [], "lost": [], "empty": []}
    for name, own in trials.items():
        others = [image for kind, images in samples.items() if kind != name for image in images]
        for one in (one for draws in own for one in draws):
            lost = errors(one.found.shapes, one.test.shapes) > LOST
            flags["good"].extend(one.found.doubtful[~lost])
            flags["lost"].extend(one.found.doubtful[lost])
            flags["empty"].extend(one.asm.doubtful(others))
    for kind, task, target, meets in (
        ("lost", "lost fits flagged, in all of those", "90%", lambda share: share >= 0.9),
        ("empty", "pictures of other things flagged", "90%", lambda share: share >= 0.9),
        ("good", "good fits flagged", "at most 10%", lambda share: share <= 0.1),
    ):
        share, count = np.mean(flags[kind]), len(flags[kind])
        yield Row(task, f"{share:.0%} of {count}", "", target, bool(meets(share)))


def labeller(wings: Dataset) -> Row:
    """Label the wings in order, training again after 3, 4, 6, 10, 20 and 40 of them."""
    ends, moved = (3, 4, 6, 10, 20, 40, len(wings)), {"pdmlib": [], "DINOv2": []}
    for done, end in pairwise(ends):
        train, test = wings[:done], wings[done:end]
        asm = ActiveShapeModel(calibrate=False).fit(train.images, train.shapes)
        moved["pdmlib"].extend(misses(asm.predict(test.images), test.shapes) > MOVED)
        moved["DINOv2"].extend(misses(peer("DINOv2", train, test)[0], test.shapes) > MOVED)
    ours, theirs = (np.mean(points) for points in moved.values())
    task = "wings: points that a simulated labeller must move, after the first three"
    return Row(task, f"{ours:.1%}", f"DINOv2 {theirs:.1%}", "5%", bool(ours <= 0.05))


def speed(one: Trial, mouse: Trial) -> Iterator[Row]:
    asm, test = one.asm, one.test
    each = seconds(lambda: asm.predict(test.images)) / len(test)
    theirs = peer("DINOv2", one.train[:3], test[:4], timed=4)[1]
    gain = f"DINOv2 {duration(theirs)} ({theirs / each:.0f}x)"
    yield Row("wings: time an image", duration(each), gain, "50x", theirs >= 50 * each)
    each = seconds(lambda: mouse.asm.predict(mouse.test.images[:10])) / 10
    yield Row("mirror mouse: time an image", duration(each))
    for name, some in ("wings", one), ("mirror mouse", mouse):
        taken = seconds(lambda t=some.train: ActiveShapeModel().fit(t.images, t.shapes), 1)
        yield Row(f"{name}: `fit` on 30 images", duration(taken))

    large = np.asarray(Image.fromarray(test.images[0]).resize((3982, 3024)).convert("RGB"))
    fit = asm.search(large)
    for task, work, most in (
        ("a proposal", lambda: asm.search(large), 0.3),
        ("a new search after a pin", lambda: asm.search(large, fit, {3: fit.shape[3] + 40}), 0.1),
    ):
        taken = seconds(work)
        yield Row(f"{task}, on 12 megapixels", duration(taken), "", f"{most} s", taken <= most)


def run() -> Iterator[Row]:
    try:
        data = {name: load() for name, (load, _) in SETS.items()}
    except datasets.DataUnavailable:
        yield Row("wings and mice", "not run: the data cannot be had")
        return
    trials = {}
    for name in SETS:
        trials[name] = [[trial(data[name], count, draw) for draw in DRAWS] for count in COUNTS]
        yield accuracy(name, trials[name])
    yield slopes(trials["fly wings"][2])
    yield from changed(trials["fly wings"][1])
    yield from doubt(trials)
    yield labeller(data["fly wings"])
    yield from speed(trials["fly wings"][2][0], trials["mirror mouse"][2][0])
