"""Tags, and rows of the table that converts format 1."""

import numpy as np

from .rows import New, Old

TAGS = {
    "looks": "pdmlib.vision.strokes.appearance:Looks",
    "strokes": "pdmlib:Strokes",
    "stroke tuning": "pdmlib.vision.strokes.evidence:Tuning",
    "probes": "pdmlib.vision.strokes.matching:Probes",
}

STROKE_TUNING = {
    "blur": 0.85,
    "stiffness": 1 / 15,
    "start_shift": 0.8,
    "start_growth": 0.1,
    "dilations": (0.6, 1.1, 2.2),
    "always_fitted": 3,
    "close_call": 0.5,
    "fitted_look": 6.4,
    "unfitted_look": 2.2,
    "unusual_look": 2.0,
}

FORMAT_1 = {
    "pdmlib.vision.strokes.appearance:Looks": Old("looks"),
    "pdmlib.vision.strokes.evidence:Strokes": Old(
        "strokes",
        added={
            "tuning_": New("stroke tuning", STROKE_TUNING),
            "gap_": 0.15,
            "weights_": np.array([1.8, 0.9, 3.0, 0.24]),  # these three came only with appearance
            "bending_": [],
            "fitted_": None,
        },
    ),
    "pdmlib.vision.strokes.matching:Probes": Old("probes"),
}
