"""What a table's headings mean."""

import re
from collections import Counter
from collections.abc import Iterable

from ...folders import natural_order
from ..text import only_numbered, quote

# Best first, in lower case and without punctuation or a final "id", "name" or "number".
ANIMAL = ("specimen", "spec", "individual", "ind", "sample", "subject", "shape")
FRAME = ("frame", "fnum")
SPECIMEN = ("id", *ANIMAL, "name", "file", "image", "img", "photo", "frame", "label")
SURELY_SPECIMEN = (*ANIMAL, "file", "image", "img", "photo", "frame", "track", "animal")
LANDMARK = ("landmark", "lm", "point|pt|coord", "bodypart|keypoint|node|vertex|marker|joint")
TRACK = ("file", "video", "session", "trial", "track", "animal", *ANIMAL, "id", "name")

AXIS = "x|y|z|likelihood|confidence|conf|probability|prob|visibility|score"
# Where the axis sits: last but for a number (x1, X.1, LM1_x, 1x), or first (x_nose).
STYLES = (re.compile(rf"(?i)(.*?)({AXIS})([\W_]*\d*)"), re.compile(rf"(?i)()({AXIS})(.*)"))
UNIT = re.compile(r"\s*[(\[][^()\[\]\d]*[)\]]$")
NO_LANDMARK = re.compile(r"\W?_?((im(age|g).?)?size|site|resolution|offset|gps|utm|b?box)\W?_?")
# Columns that are numbered but name no axis: MorphoJ's first, then the defaults of R and others.
FAMILIES = ("raw.?coord", "proc.?coord", r"\D*coord[a-z]*", "v|x|var|col|column|")


class Point:
    """The columns whose headings differ only in their axis, or in a word for a likelihood."""

    def __init__(self, stem: str) -> None:
        self.name = stem.strip("_.: -")
        self.pattern = re.sub(r"\d+", "0", stem.lower())
        self.axes: dict[str, int] = {}
        self.likelihood = -1

    @property
    def is_paired(self) -> bool:
        return "x" in self.axes and "y" in self.axes

    @property
    def columns(self) -> list[int]:
        """Those of its likelihood or -1, x, y and perhaps z."""
        return [self.likelihood, *(self.axes[axis] for axis in sorted(self.axes))]


def is_called(heading: str, *names: str) -> bool:
    """Whether a heading answers to one of `names`."""
    ending = "s?(id|name|no|nr|num|number|index|idx|path)?"
    return bool(re.fullmatch(f"({'|'.join(names)}){ending}", re.sub(r"[\W_]", "", heading.lower())))


def names_axes(header: list[str]) -> bool:
    """Whether a row holds an x heading and its y."""
    return any(point.is_paired for point in _points(header))


def landmark_columns(header: list[str], where: str) -> list[Point]:
    """The header's landmarks, each with all its axes."""
    points = _points(header)
    paired = [point for point in points if point.is_paired]
    patterns = {point.pattern for point in paired}
    for point in points:
        worded = re.fullmatch(r"\D*[_. ]|[_. ]\D*", point.pattern) and len(paired) > 1
        if not point.is_paired and (point.pattern in patterns or worded):
            lone = quote(header[min(point.axes.values())])
            raise ValueError(f"{where} the column {lone} lacks its partner for the other axis.")
    is_tracked = all(point.likelihood >= 0 for point in paired)
    landmarks = paired if is_tracked else _without_others(paired)
    flat = [point for point in landmarks if "z" not in point.axes]
    if 0 < len(flat) < len(landmarks):
        lone = quote(header[flat[0].axes["x"]])
        raise ValueError(f"{where} the column {lone} lacks its z column.")
    if only_numbered(point.pattern for point in landmarks):
        landmarks.sort(key=lambda point: natural_order(point.name))
    return landmarks


def _points(header: list[str]) -> list[Point]:
    """The columns that name an axis, by landmark, in the style that pairs the most."""
    readings = []
    for style in STYLES:
        points: dict[tuple, Point] = {}
        seen = Counter[tuple]()  # x, y, x, y are two landmarks
        for column, heading in enumerate(header):
            if len(heading) < 200 and (match := style.fullmatch(UNIT.sub("", heading.strip()))):
                before, axis, after = key = tuple(map(str.lower, match.groups()))
                point = points.setdefault((before, after, seen[key]), Point(match[1] + match[3]))
                seen[key] += 1
                if axis in "xyz":
                    point.axes[axis] = column
                elif axis != "score" or point.likelihood < 0:
                    point.likelihood = column
        with_axes = [point for point in points.values() if point.axes]
        readings.append(sorted(with_axes, key=lambda point: min(point.axes.values())))
    return max(readings, key=lambda points: sum(point.is_paired for point in points))


def _without_others(points: list[Point]) -> list[Point]:
    """Without the x and y of a site or of an image's size."""
    patterns = {point.pattern for point in points}
    kept = [point for point in points if not NO_LANDMARK.fullmatch(point.pattern)] or points
    if patterns == {"", ".0"}:  # R and pandas call a second x "x.1"
        return kept
    if any(re.fullmatch(r"[\W_]*0", pattern) for pattern in patterns):  # x1, y1, ...
        return [point for point in kept if "0" in point.pattern]
    if "" in patterns and len(patterns) > 1:  # plain x and y, beside one pair or two, or many
        are_plain = len(points) < 4
        return [point for point in kept if (point.pattern == "") == are_plain]
    return kept


def numbered_columns(header: list[str]) -> list[int]:
    """Columns such as ProcCoord1, ProcCoord2, ..., in the order of their numbers."""
    for family in FAMILIES:
        pattern = re.compile(rf"(?:{family})[\W_]*(\d{{1,9}})", re.IGNORECASE)
        matches = [pattern.fullmatch(heading.strip()[:200]) for heading in header]
        numbers = {column: int(match[1]) for column, match in enumerate(matches) if match}
        if len(numbers) > 1 and is_count(map(str, sorted(numbers.values()))):
            return sorted(numbers, key=numbers.__getitem__)
    return []


def is_count(texts: Iterable[str]) -> bool:
    """Whether texts just count, from 0 or from 1."""
    texts = list(texts)
    return any(texts == [str(first + n) for n in range(len(texts))] for first in (0, 1))
