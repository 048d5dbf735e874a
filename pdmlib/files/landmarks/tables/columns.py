"""What a table's column names mean."""

import re
from collections import Counter

from ...folders import natural_order
from ..text import quote

# Where the axis letter sits: last but for a number (x1, X.1, LM1_x, 1x), or first (x_nose).
STYLES = (re.compile(r"(.*)([xyz])([\W_]*\d*)"), re.compile(r"()([xyz])(.*)"))
UNIT = re.compile(r"\s*[(\[][^()\[\]\d]*[)\]]$")
# Columns that are numbered but name no axis: MorphoJ's first, then the defaults of R and others.
FAMILIES = ("raw.?coord", "proc.?coord", r"\D*coord[a-z]*", "v|x|var|col|column|")

# Best first, in lower case and without punctuation or a final "id", "name" or "number".
SPECIMEN_NAMES = (
    *("id", "specimen", "spec", "individual", "ind", "sample", "subject", "shape", "name"),
    *("file", "image", "img", "photo", "frame", "label"),
)
LANDMARK_NAMES = (
    *("landmark", "lm", "point", "pt", "coord", "bodypart", "keypoint", "node", "vertex"),
    *("marker", "joint"),
)

Points = dict[tuple[str, int], dict[str, int]]  # (landmark, its repeat) -> axis -> column


def find_points(header: list[str]) -> Points:
    """Group the columns that name an axis by landmark, in the style that pairs the most."""
    readings = []
    for style in STYLES:
        points: Points = {}
        seen: Counter[tuple[str, str]] = Counter()
        for column, name in enumerate(header):
            if len(name) < 200 and (match := style.fullmatch(UNIT.sub("", name.strip().lower()))):
                key, axis = match[1] + match[3], match[2]
                points.setdefault((key, seen[key, axis]), {})[axis] = column
                seen[key, axis] += 1
        readings.append(points)
    best = max(readings, key=lambda points: sum(map(_paired, points.values())))
    return best if any(map(_paired, best.values())) else {}


def coordinate_columns(header: list[str], where: str) -> tuple[list[list[int]], list[str]]:
    """The columns [n_landmarks][n_dims] of a header that names axes, and each landmark's name."""
    points = find_points(header)
    paired = {key: axes for key, axes in points.items() if _paired(axes)}
    patterns = {_pattern(name) for name, _ in paired}
    for (name, _), axes in points.items():
        worded = re.fullmatch(r"\D*[_. ]|[_. ]\D*", name) and len(paired) > 1
        if not _paired(axes) and (_pattern(name) in patterns or worded):
            lone = quote(header[min(axes.values())])
            raise ValueError(f"{where} the column {lone} lacks its partner for the other axis.")
    # Beside x1 or LM1_x, a pair with no number is a site or a size. Beside plain x and y, any
    # other pair is an extra. But R and pandas call a second x "x.1".
    numbered = any(re.fullmatch(r"(lm|landmark)?[\W_]*0[\W_]*", p) for p in patterns)
    if (numbered or "" in patterns) and patterns != {"", ".0"}:
        wanted = r"\d" if any("0" in pattern for pattern in patterns) else "^$"
        paired = {key: axes for key, axes in paired.items() if re.search(wanted, key[0])}
    flat = [axes for axes in paired.values() if "z" not in axes]
    if 0 < len(flat) < len(paired):
        raise ValueError(f"{where} the column {quote(header[flat[0]['x']])} lacks its z column.")
    keys = list(paired)
    if len({_pattern(name) for name, _ in keys}) == 1:
        keys.sort(key=lambda key: natural_order(key[0]))
    columns = [[paired[key][axis] for axis in ("xy" if flat else "xyz")] for key in keys]
    return columns, [name.strip("_. -") for name, _ in keys]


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


def named_column(header: list[str], columns: list[int], names: tuple[str, ...]) -> int | None:
    """The one of `columns` that best answers to one of `names`."""
    plain = {column: re.sub(r"[\W_]", "", header[column].lower()) for column in columns}
    for name in names:
        for column in columns:
            if re.fullmatch(f"{name}s?(id|name|no|nr|num|number|index|idx|path)?", plain[column]):
                return column
    return None


def in_number_order(names: list[str]) -> list[str]:
    """Names that differ only in a number, sorted by it; any others as they come."""
    return sorted(names, key=natural_order) if len(set(map(_pattern, names))) == 1 else names


def _paired(axes: dict[str, int]) -> bool:
    return "x" in axes and "y" in axes


def _pattern(name: str) -> str:
    return re.sub(r"\d+", "0", name)
