"""Frames and tracks, in the table of any tracker."""

import re
from pathlib import Path

import numpy as np

from .landmarks import Landmarks
from .tables.columns import ANIMAL_NAMES, FRAME_NAMES, named_columns
from .text import repeats

TRACK_NAMES = ("file", "video", "session", "trial", "track", "animal", *ANIMAL_NAMES, "id", "name")


def add_tracks(found: Landmarks, path: Path, id_heading: str) -> None:
    """If a column numbers the frames, set `frames` and `tracks`, and make the ids tell them."""
    columns = {id_heading: found.ids} | found.metadata
    header, cells = list(columns), list(columns.values())
    frame = next(iter(named_columns(header, FRAME_NAMES)), None)
    if frame is None or not all(re.fullmatch(r"[0-9]{1,15}([.,]0*)?", c) for c in cells[frame]):
        return
    frames = [int(float(cell.replace(",", "."))) for cell in cells[frame]]
    keys = named_columns(header, TRACK_NAMES)
    keys = [key for key in keys if 1 < len(set(cells[key])) < len(frames)]
    animals = [" ".join(cells[key][row] for key in keys) for row in range(len(frames))]
    copies = repeats(zip(animals, frames, strict=True))  # animals that nobody told apart
    animals = [f"{a} ({n + 1})" if n else a for a, n in zip(animals, copies, strict=True)]
    found.frames = np.array(frames)
    found.tracks = [f"{path.name} {animal.strip()}".strip() for animal in animals]
    if frame == 0 or len(set(found.ids)) < len(frames):
        found.ids = [f"{n} {a.strip()}".strip() for n, a in zip(frames, animals, strict=True)]
        found.metadata = {name: own for name, own in columns.items() if name != header[frame]}
    if header[frame] == "frame_idx":
        found.formats = ["sleap"] * len(frames)
