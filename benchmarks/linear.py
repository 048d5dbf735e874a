"""Procrustes, PCA and the linear model, beside ktch, menpofit and bare NumPy."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge

import pdmlib
from pdmlib import datasets
from pdmlib.shapes.procrustes import similarity
from pdmlib.shapes.sizes import radius

from .harness import Row, cost, duration, measure, peer_python, seconds

# Each peer aligns the shapes with scaling and finds ten modes, and prints its best time.
TIMED = """
import sys, timeit, numpy as np
shapes = np.load(sys.argv[1])
{setup}
print(min(timeit.repeat(lambda: {work}, number=1, repeat=3 if len(shapes) < 5000 else 1)))
"""
PEERS = {
    "ktch": (
        ["ktch==0.11.1"],
        "from ktch.landmark import GeneralizedProcrustesAnalysis as GPA\n"
        "from sklearn.decomposition import PCA",
        "PCA(10).fit(GPA().fit_transform(shapes.reshape(len(shapes), -1)))",
    ),
    "menpofit": (
        ["menpo==0.11.1", "menpofit==0.7.1", "setuptools", "scipy<1.14", "numpy<2"],
        "from menpo.shape import PointCloud\nfrom menpofit.modelinstance import PDM\n"
        "clouds = [PointCloud(shape) for shape in shapes]",
        "PDM(clouds, max_n_components=10)",
    ),
}


def digitised(n_shapes: int, n_landmarks: int, n_dims: int = 2) -> np.ndarray:
    """Synthetic shapes with ten modes and noise, each in a pose of its own."""
    rng = np.random.default_rng(n_shapes)
    modes = rng.normal(size=(10, n_landmarks * n_dims)) * 0.1 / np.arange(1, 11)[:, None]
    shapes = (rng.normal(size=(n_shapes, 10)) @ modes).reshape(n_shapes, n_landmarks, n_dims)
    shapes += rng.normal(size=shapes.shape[1:]) + 0.01 * rng.normal(size=shapes.shape)
    turns = np.linalg.qr(rng.normal(size=(n_shapes, n_dims, n_dims)))[0]
    turns[:, 0] *= np.linalg.det(turns)[:, None]
    sizes = rng.uniform(0.5, 2, (n_shapes, 1, 1))
    return sizes * shapes @ turns + rng.normal(size=(n_shapes, 1, n_dims))


def peer_seconds(name: str, shapes: np.ndarray) -> float:
    """How long a peer takes, in its own environment."""
    requirements, setup, work = PEERS[name]
    with tempfile.TemporaryDirectory() as folder:
        np.save(file := Path(folder, "shapes.npy"), shapes)
        script = TIMED.format(setup=setup, work=work)
        command = [peer_python(name, *requirements), "-W", "ignore", "-c", script, file]
        return float(subprocess.check_output(command))


def fitting(shapes: np.ndarray) -> Iterator[Row]:
    """Procrustes and PCA beside the peers."""
    ours, peak = measure(lambda: pdmlib.LinearPDM(10).fit(shapes), repeats=20)
    peers = {name: peer_seconds(name, shapes) for name in PEERS}
    ratio, memory = min(peers.values()) / ours, peak / shapes.nbytes
    yield Row(
        f"Procrustes and PCA, {len(shapes):,} x 68",
        f"{duration(ours)} ({ratio:.0f}x), memory {memory:.1f}x the input",
        ", ".join(f"{name} {duration(time)}" for name, time in peers.items()),
        "80x; memory under 5x",
        ratio >= 80 and memory < 5,
    )


def beside(task: str, work, name: str, bare) -> Row:
    """Work that should take at most twice as long as its bare linear algebra."""
    (ours, peak), theirs = measure(work), seconds(bare)
    result = f"{duration(ours)} ({ours / theirs:.2f} of the peer's time), {peak / 1e6:.0f} MB"
    return Row(task, result, f"{name} {duration(theirs)}", "within 2x", ours <= 2 * theirs)


def features(shapes: np.ndarray) -> Iterator[Row]:
    """Time and memory of the rest of the linear model."""
    model, gappy = pdmlib.LinearPDM(10).fit(shapes), shapes.copy()
    gappy[::5, 10:16] = np.nan
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.npz")
        for task, work in {
            "`align`": lambda: pdmlib.align(shapes),
            "`fit`, a fifth with gaps": lambda: pdmlib.LinearPDM(10).fit(gappy),
            "`reconstruct`, a fifth with gaps": lambda: model.reconstruct(gappy),
            "`constrain`": lambda: model.constrain(shapes),
            "`sample`": lambda: model.sample(len(shapes)),
            "`save` and `load`": lambda: (pdmlib.save(model, file), pdmlib.load(file)),
        }.items():
            yield Row(f"{task}, {len(shapes):,} x 68", cost(work))


def with_holes(shapes: np.ndarray, share: float, seed: int = 0) -> np.ndarray:
    """The shapes with a random share of their landmarks missing."""
    hidden = np.random.default_rng(seed).random(shapes.shape[:2]) < share
    return np.where(hidden[..., None], np.nan, shapes)


def regression(train: np.ndarray, test: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """Hidden landmarks by Gaussian regression on the others, in a frame that those give."""
    seen = np.setdiff1d(np.arange(train.shape[1]), hidden)
    mean = pdmlib.Procrustes().fit(train[:, seen]).mean_
    poses = [similarity(mean, shapes[:, seen]) for shapes in (train, test)]
    train, test = poses[0].undo(train), poses[1].undo(test)
    known, new = (shapes[:, seen].reshape(len(shapes), -1) for shapes in (train, test))
    ridge = Ridge(1e-3 * len(known) * known.var(axis=0).mean())
    ridge.fit(known, train[:, hidden].reshape(len(train), -1))
    return poses[1].apply(ridge.predict(new).reshape(len(test), len(hidden), -1))


def hiding(name: str, shapes: np.ndarray) -> Row:
    """Two random landmarks are hidden, eight times over, in each held-out quarter of the rows."""
    shapes = shapes[~np.isnan(shapes).any(axis=(1, 2))]
    quarter, rng, errors = np.arange(len(shapes)) * 4 // len(shapes), np.random.default_rng(1), []
    for k in range(4):
        train, test = shapes[quarter != k], shapes[quarter == k]
        model = pdmlib.LinearPDM().fit(train)
        for _ in range(8):
            hidden, cut = rng.choice(shapes.shape[1], 2, replace=False), test.copy()
            cut[:, hidden] = np.nan
            guesses = np.array([model.reconstruct(cut)[:, hidden], regression(train, test, hidden)])
            distances = np.linalg.norm(guesses - test[:, hidden], axis=3).mean(axis=2)
            errors.append((distances / radius(test)).mean(axis=1))
    ours, peer = np.mean(errors, axis=0)
    task, theirs = f"{name}: error of hidden landmarks, in radii", f"Gaussian regression {peer:.2%}"
    return Row(task, f"{ours:.2%}", theirs, "within 5% of it, or better", ours <= 1.05 * peer)


def gaps() -> Iterator[Row]:
    """Filling in real landmarks, and training on shapes that lack many."""
    wings = datasets.mosquito_wings().shapes
    yield hiding("mosquito wings", wings)
    yield hiding("trilobites", datasets.trilobites().shapes)
    try:
        yield hiding("hands", datasets.hands().shapes)
        yield hiding("fish", datasets.swimming_fish().shapes)
        yield hiding("dance", datasets.dancer().shapes)
    except datasets.DataUnavailable:
        yield Row("hands and recordings", "not run: the data could not be had")

    fits = [pdmlib.LinearPDM().fit(with_holes(wings, 0.3, seed)) for seed in range(10, 20)]
    claimed = np.array([fit.explained_variance_ratio_.sum() for fit in fits])
    true = np.array([fit.score(wings) for fit in fits])
    worst = np.abs(claimed - true).max()
    ours = f"{claimed.mean():.1%} claimed, {true.mean():.1%} true; at worst {worst:.1%} apart"
    yield Row(
        "mosquito wings with 30% missing, ten draws", ours, "", "within 3 points", worst < 0.03
    )

    few, many = (with_holes(digitised(200, n, 3), 0.1) for n in (500, 2000))
    small, large = (seconds(partial(pdmlib.LinearPDM(10).fit, shapes), 1) for shapes in (few, many))
    task, peer = "`fit` with a tenth missing, 200 x 2,000 in 3-D", f"200 x 500: {duration(small)}"
    yield Row(task, duration(large), peer, "linear", large <= 5 * small)


def run() -> Iterator[Row]:
    """Every row of this area."""
    for n_shapes in 2000, 20_000:
        yield from fitting(digitised(n_shapes, 68))

    yield from gaps()

    dense = digitised(200, 20_000, 3)
    yield beside(
        "Procrustes and PCA, 200 x 20,000 in 3-D",
        lambda: pdmlib.LinearPDM(10).fit(dense),
        "economy SVD",
        lambda: np.linalg.svd(dense.reshape(200, -1), full_matrices=False),
    )

    shapes = pdmlib.align(digitised(100_000, 68))
    model = pdmlib.LinearPDM(10, align=False).fit(shapes)
    flat, params, modes = shapes.reshape(len(shapes), -1), model.params_, model.components_
    for task, work, bare in (
        ("transform", lambda: model.transform(shapes), lambda: flat @ modes.T),
        ("inverse_transform", lambda: model.inverse_transform(params), lambda: params @ modes),
    ):
        yield beside(f"`{task}`, 100,000 x 68, `align=False`", work, "matrix product", bare)

    for n_shapes in 2000, 20_000:
        yield from features(digitised(n_shapes, 68))
