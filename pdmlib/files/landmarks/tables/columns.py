"""What a table's column names mean."""

import re
from collections import Counter
from collections.abc import Iterable

from ...folders import natural_order
from ..text import only_numbered, quote, repeats

# Where the axis letter sits: last but for a number (x1, X.1, LM1_x, 1x), or first (x_nose).
STYLES = (re.compile(r"(.*)([xyz])([\W_]*\d*)", re.I), re.compile(r"()([xyz])(.*)", re.I))
UNIT = re.compile(r"\s*[(\[][^()\[\]\d]*[)\]]$")
# Columns that are numbered but name no axis: MorphoJ's first, then the defaults of R and others.
FAMILIES = ("raw.?coord", "proc.?coord", r"\D*coord[a-z]*", "v|x|var|col|column|")
LIKELIHOODS = ("likelihood", "confidence", "conf", "probability", "prob", "visibility")
EXTRA = re.compile(r"\W?_?((im(age|g).?)?size|site|resolution|offset|gps|utm|b?box)\W?_?")

# Best first, in lower case and without punctuation or a final "id", "name" or "number".
ANIMAL_NAMES = ("specimen", "spec", "individual", "ind", "sample", "subject", "shape")
FRAME_NAMES = ("frame", "fnum")
SURE_NAMES = (*ANIMAL_NAMES, "file", "image", "img", "photo", "frame", "track", "animal")
SPECIMEN_NAMES = ("id", *ANIMAL_NAMES, "name", "file", "image", "img", "photo", "frame", "label")
LANDMARK_NAMES = ("landmark", "lm", "point|pt|coord", "bodypart|keypoint|node|vertex|marker|joint")

Key = tuple[str, str, int]  # a heading's text before the axis, its text after it, and its repeat
Points = dict[Key, dict[str, int]]  # each point's columns, by axis


def find_points(header: list[str]) -> tuple[Points, dict[int, str]]:
    """The columns that name an axis, by landmark, in the style that pairs the most; their names."""
    readings = []
    for style in STYLES:
        points: Points = {}
        names, seen = {}, Counter[tuple[str, ...]]()
        for column, heading in enumerate(header):
            if len(heading) < 200 and (match := style.fullmatch(UNIT.sub("", heading.strip()))):
                before, axis, after = key = tuple(map(str.lower, match.groups()))
                points.setdefault((before, after, seen[key]), {})[axis] = column
                names[column] = (match[1] + match[3]).strip("_.: -")
                seen[key] += 1
        readings.append((points, names))
    return max(readings, key=lambda reading: sum(map(_paired, reading[0].values())))


def names_axes(header: list[str]) -> bool:
    """Whether a row holds an x heading and its y."""
    return any(map(_paired, find_points(header)[0].values()))


def coordinate_columns(header: list[str], where: str) -> tuple[list[list[int]], list[str]]:
    """Each landmark's columns (its likelihood or -1, then its axes), and each one's name."""
    points, names = find_points(header)
    paired = [key for key, axes in points.items() if _paired(axes)]
    patterns = set(map(_pattern, paired))
    for key, axes in points.items():
        worded = re.fullmatch(r"\D*[_. ]|[_. ]\D*", _pattern(key)) and len(paired) > 1
        if not _paired(axes) and (_pattern(key) in patterns or worded):
            lone = quote(header[min(axes.values())])
            raise ValueError(f"{where} the column {lone} lacks its partner for the other axis.")
    rated = _likelihood_columns(header, paired)
    keys = paired if min(rated.values(), default=0) >= 0 else _landmarks_among(paired)
    flat = [key for key in keys if "z" not in points[key]]
    if 0 < len(flat) < len(keys):
        lone = quote(header[points[flat[0]]["x"]])
        raise ValueError(f"{where} the column {lone} lacks its z column.")
    if only_numbered(map(_pattern, keys)):
        keys.sort(key=lambda key: natural_order(key[0] + key[1]))
    wanted = "xy" if flat else "xyz"
    columns = [[rated[key], *(points[key][axis] for axis in wanted)] for key in keys]
    return columns, [names[points[key]["x"]] for key in keys]


def _landmarks_among(paired: list[Key]) -> list[Key]:
    """Without the x and y of a site or of an image's size."""
    patterns = set(map(_pattern, paired))
    keys = [key for key in paired if not EXTRA.fullmatch(_pattern(key))] or paired
    if patterns == {"", ".0"}:  # R and pandas call a second x "x.1"
        return keys
    if any(re.fullmatch(r"[\W_]*0", pattern) for pattern in patterns):  # x1, y1, ...
        return [key for key in keys if "0" in _pattern(key)]
    if "" in patterns and len(patterns) > 1:  # plain x and y, beside one pair or two, or many
        are_plain = len(paired) < 4
        return [key for key in keys if (_pattern(key) == "") == are_plain]
    return keys


def _likelihood_columns(header: list[str], keys: list[Key]) -> dict[Key, int]:
    """For each point, the column that has a word such as "score" in place of the axis, or -1."""
    lower = [heading.strip().lower() for heading in header]
    headings = zip(lower, repeats(lower), strict=True)
    columns = {heading: column for column, heading in enumerate(headings)}
    is_tracked = len(keys) > 1 or named_columns(header, FRAME_NAMES)
    words = (*LIKELIHOODS, "score") if is_tracked else LIKELIHOODS  # else it may be anything

    def column_of(before: str, after: str, repeat: int) -> int:
        return max(columns.get((before + word + after, repeat), -1) for word in words)

    return {key: column_of(*key) for key in keys}


def numbered_columns(header: list[str]) -> list[int]:
    """Columns such as ProcCoord1, ProcCoord2, ..., in the order of their numbers."""
    for family in FAMILIES:
        pattern = re.compile(rf"(?:{family})[\W_]*(\d{{1,9}})", re.IGNORECASE)
        matches = ((pattern.fullmatch(name.strip()[:200]), c) for c, name in enumerate(header))
        found = sorted((int(match[1]), column) for match, column in matches if match)
        numbers = [number for number, _ in found]
        if len(found) > 1 and any(numbers == [*range(n, n + len(found))] for n in (0, 1)):
            return [column for _, column in found]
    return []


def named_columns(header: list[str], names: tuple, among: Iterable[int] | None = None) -> list[int]:
    """The columns that answer to one of `names`, best first."""
    columns = range(len(header)) if among is None else among
    plain = {column: re.sub(r"[\W_]", "", header[column].lower()) for column in columns}
    ending = "s?(id|name|no|nr|num|number|index|idx|path)?"
    return [c for name in names for c in plain if re.fullmatch(f"({name}){ending}", plain[c])]


def _paired(axes: dict[str, int]) -> bool:
    return "x" in axes and "y" in axes


def _pattern(key: Key) -> str:
    return re.sub(r"\d+", "0", key[0] + key[1])
