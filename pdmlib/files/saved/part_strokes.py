"""Tags, and rows of the table that converts format 1."""

from .rows import Old

TAGS = {
    "looks": "pdmlib.vision.strokes.appearance:Looks",
    "strokes": "pdmlib:Strokes",
    "probes": "pdmlib.vision.strokes.matching:Probes",
}

FORMAT_1 = {
    "pdmlib.vision.strokes.appearance:Looks": Old("looks"),
    "pdmlib.vision.strokes.evidence:Strokes": Old("strokes"),
    "pdmlib.vision.strokes.matching:Probes": Old("probes"),
}
