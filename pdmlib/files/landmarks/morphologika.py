"""Morphologika: sections such as [rawpoints], with comments after an apostrophe."""

import re
from pathlib import Path

from .landmarks import Landmarks, joins
from .text import place, read_count, split_lines, to_points

SECTION = re.compile(r"\[\s*(\w+)\s*\]\s*(.*)")


def read_morphologika(path: Path, text: str, n_dims: int | None) -> Landmarks:
    """Read a Morphologika file; its labels and groups become columns, and its wireframe parts."""
    sections: dict[str, dict[int, str]] = {}  # each one's lines, by their numbers
    section: dict[int, str] = {}
    for number, line in enumerate(split_lines(text), start=1):
        if match := SECTION.fullmatch(line):
            section, line = sections.setdefault(match[1].lower(), {}), match[2]
        if line := re.split(r"(?:^|\s)'", line, maxsplit=1)[0].strip():
            section[number] = line

    def lines(name: str) -> list[str]:
        return list(sections.get(name, {}).values())

    n_shapes, n_landmarks, stated_dims = (
        read_count("".join(lines(name)[:1]), f"{path}: [{name}]")
        for name in ("individuals", "landmarks", "dimensions")
    )
    rows, numbers = lines("rawpoints"), list(sections.get("rawpoints", {}))
    if len(rows) != n_shapes * n_landmarks or not rows:
        raise ValueError(
            f"{path} announces {n_shapes} individuals of {n_landmarks} landmarks, "
            f"but [rawpoints] has {len(rows)} lines."
        )
    ids = lines("names") or [str(n + 1) if n_shapes > 1 else path.stem for n in range(n_shapes)]
    if len(ids) != n_shapes:
        raise ValueError(f"{path} announces {n_shapes} individuals, but has {len(ids)} [names].")
    points = to_points(rows, lambda row: place(path, numbers[row], ids[row // n_landmarks]))
    if points.shape[1] != stated_dims:
        raise ValueError(f"{path} announces {stated_dims} dimensions, but has {points.shape[1]}.")

    found = Landmarks(points.reshape(n_shapes, n_landmarks, -1), ids, ["morphologika"] * n_shapes)
    labels, values = _cells(lines("labels"), None), _cells(lines("labelvalues"), None)
    if len(values) != len(labels) * n_shapes:  # they may hold spaces
        labels, values = _cells(lines("labels"), "\t"), _cells(lines("labelvalues"), "\t")
    if len(values) == len(labels) * n_shapes:
        found.metadata = {label: values[n :: len(labels)] for n, label in enumerate(labels)}
    else:
        found.notes.append(f"{path}: [labelvalues] does not fit [labels], and is left out.")
    groups = re.findall(r"(\S.{0,200}?)\s+(\d{1,9})(?:\s|$)", " ".join(lines("groups")), re.ASCII)
    if sum(int(count) for _, count in groups) == n_shapes:
        found.metadata["groups"] = [name for name, count in groups for _ in range(int(count))]
    elif groups:
        found.notes.append(f"{path}: [groups] does not add up to {n_shapes}, and is left out.")
    if len(lines("images")) == n_shapes:
        found.metadata["image"] = lines("images")
    ends = [re.findall(r"[0-9]{1,9}", line)[-2:] for line in lines("wireframe")]
    found.parts = joins([[int(end) - 1 for end in pair] for pair in ends], n_landmarks)
    return found


def _cells(lines: list[str], separator: str | None) -> list[str]:
    return [cell.strip() for line in lines for cell in line.split(separator)]
