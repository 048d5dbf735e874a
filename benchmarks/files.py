"""Landmark files, image files, and the commands through the real command line."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import pdmlib
from pdmlib import datasets
from pdmlib.files.images import read_image
from pdmlib.metrics.suspects import find_suspects

from .harness import Row, cost, duration, in_turn, peer_python, seconds

KTCH = """
import sys, time
from ktch.io import read_tps
start = time.perf_counter()
records = read_tps(sys.argv[1])
print(time.perf_counter() - start)
import numpy
numpy.save(sys.argv[2], [record.to_numpy() for record in records])
"""
# A child's peak memory would count this process's own, so a small process starts it.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit)
"""


def run() -> Iterator[Row]:
    """Every row, on synthetic data unless it says otherwise."""
    with TemporaryDirectory() as folder:
        yield from landmark_files(Path(folder))
        yield from commands(Path(folder))


def specimens(n_shapes: int, n_landmarks: int) -> np.ndarray:
    """Shapes with three modes and some noise, in pixels, to the five decimals of tpsDig."""
    rng = np.random.default_rng(1)
    modes = rng.normal(size=(4, n_landmarks, 2))
    shapes = 200 * modes[0] + np.tensordot(rng.normal(0, 10, (n_shapes, 3)), modes[1:], 1)
    return (1000 + shapes + rng.normal(size=shapes.shape)).round(5)


def landmark_files(folder: Path) -> Iterator[Row]:
    python = peer_python("ktch", "ktch==0.11.1")
    for n_landmarks in (8, 68):
        shapes, path = specimens(20_000, n_landmarks), folder / f"{n_landmarks}.tps"
        pdmlib.write_landmarks(path, shapes)
        ours = seconds(partial(pdmlib.read_landmarks, path), 3)
        theirs = float(subprocess.check_output([python, "-c", KTCH, path, folder / "ktch.npy"]))
        same = np.array_equal(np.load(folder / "ktch.npy"), shapes)
        yield Row(
            f"Read TPS, 20,000 shapes x {n_landmarks}",
            f"{duration(ours)} ({theirs / ours:.1f}x)",
            f"ktch {duration(theirs)}",
            "2x ktch, which reads our file exactly",
            same and theirs >= 2 * ours,
        )
    for n_shapes in (1_000, 10_000):
        shapes, size = specimens(n_shapes, 18), f"{n_shapes:,} shapes x 18"
        for name in ("TPS", "CSV"):
            path = folder / f"small.{name}"
            write = partial(pdmlib.write_landmarks, path, shapes)
            yield Row(f"Write {name}, {size}", cost(write, 1))
            yield Row(f"Read {name}, {size}", cost(partial(pdmlib.read_landmarks, path), 2))
        yield Row(f"Find suspects, {size}", cost(partial(find_suspects, shapes), 1))


def command(*words: object) -> tuple[float, str]:
    """The seconds that one run of `pdmlib` takes, and those with its peak memory, as text."""
    line, peaks = [sys.executable, "-c", PEAK, sys.executable, "-m", "pdmlib", *map(str, words)], []
    taken = seconds(lambda: peaks.append(int(subprocess.check_output(line))), 1)
    return taken, f"{duration(taken)}, {peaks[0] / 1e6:.0f} MB"


def commands(folder: Path) -> Iterator[Row]:
    pdmlib.write_landmarks(folder / "wings.tps", datasets.mosquito_wings().shapes[:40])
    time, text = command("model", folder / "wings.tps", "--out", folder / "out")
    yield Row("`pdmlib model`, 40 real wings", text, "", "5 s", time <= 5)
    for n_shapes in (200, 20_000):
        pdmlib.write_landmarks(folder / "shapes.tps", specimens(n_shapes, 18))
        _, text = command("model", folder / "shapes.tps", "--out", folder / "out")
        yield Row(f"`pdmlib model`, {n_shapes:,} shapes x 18", text)

    for n_frames in (2000, 20_000):
        damaged = datasets.with_gaps(datasets.swim_tadpole(n_frames).shapes, 5, 20)
        pdmlib.write_landmarks(folder / "track.csv", damaged)
        _, text = command("repair", folder / "track.csv", "--out", folder / "out")
        yield Row(f"`pdmlib repair`, {n_frames:,} frames x 10", text)

    for n_images in (10, 100):
        drawn, images = datasets.draw_watches(n_images), folder / f"{n_images} watches"
        paths = [images / f"{number}.png" for number in range(n_images)]
        for path, image, shape in zip(paths, drawn.images, drawn.shapes, strict=True):
            pdmlib.write_landmarks(path.with_suffix(".pts"), [shape], images=[image])
            Image.fromarray(image).save(path)
        _, text = command("train", images, "--kind", "landmarks", "--out", folder / "out")
        yield Row(f"`pdmlib train --kind landmarks`, {n_images} images", text)

    for per_class in (5, 50):
        seeds, images = datasets.make_seeds(per_class, random_state=1), folder / f"{per_class} each"
        for number, (image, label) in enumerate(zip(seeds.images, seeds.labels, strict=True)):
            (images / label).mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(images / label / f"{number}.png")
        _, text = command("train", images, "--kind", "outline", "--out", folder / "out")
        yield Row(f"`pdmlib train --kind outline`, {len(seeds)} images", text)

    model, one = folder / "out" / "model.npz", next(images.rglob("*.png"))
    predict = [sys.executable, "-m", "pdmlib", "predict", model, one]
    imports = [sys.executable, "-c", "import sklearn.svm, skimage.feature"]
    ours, theirs = in_turn(predict, imports)
    yield Row(
        "`pdmlib predict`, one image",
        f"{duration(ours)} ({ours / theirs:.2f}x)",
        f"importing sklearn.svm and skimage.feature {duration(theirs)}",
        "within 1.5x",
        bool(ours <= 1.5 * theirs),
    )
    for repeats in (1, 10):
        _, text = command("predict", model, *[images] * repeats)
        yield Row(f"`pdmlib predict`, {repeats * len(seeds):,} images", text)
    yield photograph(folder / "photo.jpg", seeds.images[0], pdmlib.load(model))


def photograph(path: Path, seed: np.ndarray, model: pdmlib.FitClassifier) -> Row:
    large = Image.new("RGB", (4000, 3000), (int(seed[0, 0]),) * 3)
    large.paste(Image.fromarray(seed).resize((3000, 3000)), (500, 0))
    grain = np.random.default_rng(1).integers(0, 8, (3000, 4000, 3), np.uint8)
    Image.fromarray(np.minimum(np.asarray(large), 247) + grain).save(path, quality=90)
    decode = seconds(lambda: np.asarray(Image.open(path)))
    ours = seconds(lambda: model.predict([read_image(path)]))
    return Row(
        "Read and classify a 12-megapixel JPEG",
        f"{duration(ours)} ({ours / decode:.1f}x)",
        f"decoding it {duration(decode)}",
        "little longer than decoding: within 2x",
        ours <= 2 * decode,
    )
