"""Tags, and rows of the table that converts format 1."""

from .rows import Old

TAGS = {
    "calibration": "pdmlib.vision.calibration:Calibration",
    "fit-classifier": "pdmlib:FitClassifier",
    "outline": "pdmlib:Outline",
    "margins": "pdmlib.vision.outline.margins:Margins",
    "gaussians": "pdmlib.vision.outline.statistics:Gaussians",
}

FORMAT_1 = {
    "pdmlib.vision.calibration:Calibration": Old(
        "calibration", {"doubt": "reserve"}, {"usual": 0.0, "limit": None}
    ),
    "pdmlib.vision.classifier:FitClassifier": Old("fit-classifier"),
    "pdmlib.vision.outline.evidence:Outline": Old(
        "outline",
        {"roughness_": "waves_"},
        {"detail_": 1, "fine_rings_": None, "margins_": None, "rival_limit_": 0.15, "whole_": True},
    ),
    "pdmlib.vision.outline.statistics:Gaussians": Old("gaussians"),
}
