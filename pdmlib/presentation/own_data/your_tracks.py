"""The housekeeping of the chapter on a user's tracks: what goes in, and what is written out."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ... import datasets
from ...files.landmarks import Landmarks, write_landmarks
from ...files.landmarks.mending import write_mended
from ...files.landmarks.writing import save_table
from ...files.results import results_folder
from ...models.repair import MIN_ROWS, REASONS, Repair
from ...plots.style import FAINT, PALETTE
from ...shapes.parts import Parts, plain_parts
from ...shapes.sizes import radius
from .your_shapes import read_quietly, time_order

REASON_COLOURS = dict(zip(REASONS[1:], (PALETTE[i] for i in (0, 1, 3, 4)), strict=True))


def load_tracks(path: str, n_dims: int | None = None) -> Landmarks:
    """A file's rows, each track in order of time. No path gives a damaged synthetic tadpole."""
    found = read_quietly(path, n_dims) if path else _damaged_tadpole()
    if len(found.ids) < MIN_ROWS:
        raise ValueError(
            f"{path}: repair learns from the file itself, and needs at least {MIN_ROWS} frames "
            f"or specimens; {len(found.ids)} found. For a file to a specimen, give the folder."
        )
    return found.take(time_order(found))


def _damaged_tadpole() -> Landmarks:
    swim = datasets.swim_tadpole()
    shapes = datasets.with_gaps(datasets.with_jumps(swim.shapes, 8, 130), 12, 110)
    shapes[300:320, [5, 9]] = shapes[300:320, [9, 5]]
    frames = np.arange(len(swim))
    ids = list(map(str, frames))
    formats = ["table"] * len(ids)
    tracks = [""] * len(ids)
    return Landmarks(shapes, ids, formats, parts=swim.parts, frames=frames, tracks=tracks)


def landmark_names(found: Landmarks) -> list[str]:
    """The file's names, or numbers from 1."""
    return found.names or [f"landmark {n + 1}" for n in range(found.shapes.shape[1])]


def track_names(found: Landmarks) -> list[str]:
    """Each row's track; "" if there is only one."""
    return found.tracks if found.tracks and len(set(found.tracks)) > 1 else [""] * len(found.ids)


def row_names(found: Landmarks) -> list[str]:
    """What to call each row: its frame and any track, or its id."""
    if found.frames is None:
        return found.ids
    rows = zip(track_names(found), found.frames, strict=True)
    return [f"{track}{', ' * bool(track)}frame {frame}" for track, frame in rows]


def joins(found: Landmarks, mended: Repair) -> Parts:
    """The file's own paths through the landmarks, or what is plainly an outline."""
    whole = mended.shapes[~np.isnan(mended.shapes).any(axis=(1, 2))][:200]
    whole = whole[radius(whole) > 0]
    return found.parts or (plain_parts(whole) if len(whole) and whole.shape[1] > 2 else ())


def tally(found: Landmarks, mended: Repair) -> pd.DataFrame:
    """How many points of each landmark were changed, by reason. Empty rows and columns go."""
    counts = {reason: (mended.reasons == reason).sum(axis=0) for reason in REASONS[1:]}
    counts = {"gap filled": counts.pop("missing"), **counts}
    counts["left missing"] = np.isnan(mended.shapes).any(axis=2).sum(axis=0)
    table = pd.DataFrame(counts, landmark_names(found))
    return table.loc[table.any(axis=1), table.any(axis=0)]


def misses(answers: dict[str, np.ndarray], truth: np.ndarray, hidden: np.ndarray) -> pd.DataFrame:
    """A row for each hidden point: its landmark, and each answer's distance from the truth."""
    errors = {name: np.linalg.norm((a - truth)[hidden], axis=1) for name, a in answers.items()}
    return pd.DataFrame(errors | {"landmark": np.nonzero(hidden)[1]})


def summary(trials: pd.DataFrame, size: float, used_time: bool) -> pd.DataFrame:
    """The `misses` for each length of `gap`, as text."""
    gaps = trials.groupby("gap")
    columns = {
        "mean error": gaps["repair"].mean(),
        "19 in 20 are within": gaps["repair"].quantile(0.95),
    }
    if used_time:
        columns["a straight line's mean error"] = gaps["straight line"].mean()
    table = pd.DataFrame(columns).map(
        lambda error: f"{error:.3g}\N{NO-BREAK SPACE}({error / size:.1%})"
    )
    table.insert(0, "points tried", gaps.size())
    table.index = [f"{gap}-frame gaps" if used_time else "hidden points" for gap in table.index]
    return table


def trace(found: Landmarks, mended: Repair, span: int = 100) -> Figure:
    """The most changed landmark's coordinates, in `span` rows either side of its largest change."""
    landmark = mended.changed.sum(axis=0).argmax()
    before, after = found.shapes[:, landmark], mended.shapes[:, landmark]
    changed = mended.changed[:, landmark]
    middle = (np.nan_to_num(np.abs(after - before)).max(axis=1) + changed).argmax()
    tracks = np.array(track_names(found))
    near = abs(np.arange(len(tracks)) - middle) <= span
    rows = np.flatnonzero(near & (tracks == tracks[middle]))
    times = rows + 1 if found.frames is None else found.frames[rows]
    figure, _ = plt.subplots(before.shape[1], sharex=True, figsize=(7.5, 4))
    axes = figure.axes
    for ax, name, old, new in zip(axes, "xyz", before[rows].T, after[rows].T, strict=False):
        ax.plot(times, old, ".-", color=FAINT, ms=4, label="as it came")
        for reason, colour in REASON_COLOURS.items():
            chosen = mended.reasons[rows, landmark] == reason
            if chosen.any():
                ax.plot(times[chosen], new[chosen], ".", color=colour, label=f"mended ({reason})")
        ax.set_ylabel(name)
    axes[0].set_title(f"{landmark_names(found)[landmark]} {tracks[middle]}", parse_math=False)
    axes[-1].set_xlabel("row" if found.frames is None else "frame")
    handles, labels = axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=4, fontsize=8)
    return figure


def mended_name(found: Landmarks) -> str:
    """A table keeps its kind, and so does a TPS file in pixels. All else becomes a CSV file."""
    if found.cells is not None:
        return f"mended{Path(found.files[0]).suffix.lower()}"
    return "mended.tps" if set(found.formats) == {"tps"} and found.scales is None else "mended.csv"


def write_results(out: str, found: Landmarks, mended: Repair) -> None:
    """Write the mended landmarks, and a row of changes.csv for each point that changed."""
    columns = {}
    if found.frames is not None:
        columns = {"frame": [str(frame) for frame in found.frames]}
    if any(track_names(found)):
        columns["track"] = track_names(found)
    with results_folder(out) as draft:
        path = draft / mended_name(found)
        if found.cells is not None:
            write_mended(path, found, mended.shapes, _new_likelihood(found, mended))
        elif path.suffix == ".tps":
            images = found.metadata.get("image")
            write_landmarks(path, mended.shapes, found.ids, image_names=images)
        else:
            groups = found.metadata | columns
            write_landmarks(path, mended.shapes, found.ids, metadata=groups, names=found.names)
        _write_changes(draft / "changes.csv", found, mended, columns)


def _new_likelihood(found: Landmarks, mended: Repair) -> np.ndarray | None:
    """A mended point gets a likelihood that is usual in the file, so that no filter drops it."""
    if found.likelihood is None or not (found.likelihood > 0).any():
        return None
    usual = np.quantile(found.likelihood[found.likelihood > 0], 0.75, method="lower")
    return np.where(mended.changed, usual * ~np.isnan(mended.shapes[..., 0]), found.likelihood)


def _write_changes(
    path: Path, found: Landmarks, mended: Repair, columns: dict[str, list[str]]
) -> None:
    rows, landmarks = points = np.nonzero(mended.changed)
    names = landmark_names(found)
    axes = "xyz"[: found.shapes.shape[2]]
    texts = {heading: [cells[row] for row in rows] for heading, cells in columns.items()}
    texts |= {"landmark": [names[n] for n in landmarks], "reason": list(mended.reasons[points])}
    headings = [*(f"{when}_{axis}" for when in ("old", "new") for axis in axes), "expected_error"]
    numbers = np.column_stack([found.shapes[points], mended.shapes[points], mended.error[points]])
    save_table(path, [found.ids[row] for row in rows], texts, headings, numbers)
