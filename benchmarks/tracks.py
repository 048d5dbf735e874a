"""Repair of real recordings: gaps, jumps, good points changed, and speed."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from pdmlib import datasets, repair
from pdmlib.presentation.baselines.tracks import mean_error

from .baselines import BASELINES
from .harness import Row, duration, measure

SEEDS = (100, 101, 102)  # none was used to choose settings
Recordings = dict[str, datasets.Dataset]


def gaps(recordings: Recordings) -> Iterator[Row]:
    to_line, to_best = [], []
    for name, data in recordings.items():
        truth, mend = data.shapes, partial(repair, likelihood=data.likelihood)
        for length, every in (5, 20), (30, 120):
            errors = []
            for seed in SEEDS:
                damaged = datasets.with_gaps(truth, length, every, random_state=seed)
                answers = [mend(damaged).shapes, *(f(damaged) for f in BASELINES.values())]
                errors.append([mean_error(a, truth, np.isnan(damaged[..., 0])) for a in answers])
            ours, *peers = np.mean(errors, axis=0)
            to_line.append(ours / peers[0])
            to_best.append(ours / min(peers))
            yield Row(
                f"{name}, gaps of {length} frames",
                f"{ours:.2%}; {to_best[-1]:.2f} of the best peer",
                ", ".join(f"{peer} {e:.2%}" for peer, e in zip(BASELINES, peers, strict=True)),
                "1.1 of the best",
                bool(to_best[-1] <= 1.1),
            )
    line = float(np.exp(np.log(to_line).mean()))
    yield Row("gaps, against a line (geometric mean)", f"{line:.2f}", "", "0.6", line <= 0.6)
    yield Row("gaps, against the best peer (mean)", f"{np.mean(to_best):.2f}")


def jumps(recordings: Recordings) -> Iterator[Row]:
    for name, data in recordings.items():
        truth, mend = data.shapes, partial(repair, likelihood=data.likelihood)
        known = ~np.isnan(truth[..., 0])
        good = [mend(truth).changed[known].mean()]
        for length, every in (1, 20), (10, 60):
            results = []
            for seed in SEEDS:
                damaged = datasets.with_jumps(truth, length, every, random_state=seed)
                moved, mended = known & (damaged != truth).any(axis=2), mend(damaged)
                results.append(
                    [mended.changed[moved].mean(), mean_error(mended.shapes, truth, moved)]
                )
                good.append(mended.changed[known & ~moved].mean())
            found, left = np.mean(results, axis=0)
            ours, met = f"{found:.1%} found; {left:.1%} off", bool(found >= 0.95 and left < 0.1)
            yield Row(f"{name}, {length}-frame jumps", ours, "", "95%; under 10%", met)
        ours = f"{good[0]:.2%} undamaged; at most {max(good[1:]):.2%} with jumps"
        yield Row(f"{name}, other points changed", ours, "", "under 1%", bool(max(good) < 0.01))


def speed(dance: np.ndarray) -> Iterator[Row]:
    for count in 25_000, 100_000:
        long = np.resize(np.concatenate([dance, dance[::-1]]), (count, *dance.shape[1:]))
        long += np.random.default_rng(0).normal(size=long.shape)
        damaged = datasets.with_gaps(datasets.with_jumps(long, 10, 60))
        taken, peak = measure(partial(repair, damaged), 1)
        target, met = ("20 s", taken <= 20) if count == 100_000 else ("", None)
        task = f"{count:,} frames x 16 points in 3-D, with gaps and jumps"
        yield Row(task, f"{duration(taken)}, {peak / 1e6:,.0f} MB", "", target, met)


def run() -> Iterator[Row]:
    try:
        recordings = {
            "fish": datasets.swimming_fish(),
            "mouse": datasets.running_mouse(),
            "dance": datasets.dancer(),
        }
    except datasets.DataUnavailable:
        yield Row("the three recordings", "not run: their data is unavailable")
        return
    yield from gaps(recordings)
    yield from jumps(recordings)
    yield from speed(recordings["dance"].shapes)
