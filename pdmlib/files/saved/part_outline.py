"""Tags, and rows of the table that converts format 1."""

from .rows import New, Old

TAGS = {
    "calibration": "pdmlib.vision.calibration:Calibration",
    "fit-classifier": "pdmlib:FitClassifier",
    "outline": "pdmlib:Outline",
    "outline-tuning": "pdmlib.vision.outline.evidence:Tuning",
    "margins": "pdmlib.vision.outline.margins:Margins",
    "gaussians": "pdmlib.vision.outline.statistics:Gaussians",
}

OUTLINE_TUNING = New(
    "outline-tuning",
    {
        "detail": 1,
        "starts": 4,
        "strides": (0.08, 0.08, 0.05, 0.05, 0.03, 0.03, 0.015, 0.015),
        "tail": 20,
        "waves_weight": 0.5,
        "size_weight": 1.0,
        "shortlist": (3, 8),
        "hopeless": 30,
    },
)

FORMAT_1 = {
    "pdmlib.vision.calibration:Calibration": Old(
        "calibration", {"doubt": "reserve"}, {"usual": 0.0, "limit": None, "tail": 1e9}
    ),
    "pdmlib.vision.classifier:FitClassifier": Old("fit-classifier"),
    "pdmlib.vision.outline.evidence:Outline": Old(
        "outline",
        {"roughness_": "waves_"},
        {
            "tuning_": OUTLINE_TUNING,
            "fine_rings_": None,
            "margins_": None,
            "rival_limit_": 0.15,
            "whole_": True,
        },
    ),
    "pdmlib.vision.outline.statistics:Gaussians": Old("gaussians"),
}
