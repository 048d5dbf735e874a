"""Tags, and rows of the table that converts format 1."""

from math import inf

from .rows import New, Old

TAGS = {
    "active-shape-model": "pdmlib:ActiveShapeModel",
    "generic-model-classifier": "pdmlib:GenericModelClassifier",
    "judge": "pdmlib.vision.patches.cascade:Judge",
    "point-stage": "pdmlib.vision.patches.cascade:PointStage",
    "whole-stage": "pdmlib.vision.patches.cascade:WholeStage",
    "patches": "pdmlib:Patches",
    "patches-settings": "pdmlib.vision.patches.settings:Settings",
    "detector": "pdmlib.vision.patches.detector:Detector",
    "loose": "pdmlib.vision.patches.loose:Loose",
    "spread": "pdmlib.vision.patches.loose:Spread",
    "tree": "pdmlib.vision.patches.loose:Tree",
    "precise": "pdmlib.vision.patches.precise:Precise",
    "templates": "pdmlib.vision.patches.templates:Templates",
    "profiles": "pdmlib:Profiles",
    "profiles-settings": "pdmlib.vision.profiles.evidence:Settings",
    "lattice": "pdmlib.vision.profiles.likeness:Lattice",
    "likeness": "pdmlib.vision.profiles.likeness:Likeness",
    "sites": "pdmlib.vision.sites:Sites",
}

PATCHES_SETTINGS = {
    **{"detail": 36, "plain_beyond": False, "slack": 1.3, "vast": 60, "speck": 1 / 16},
    **{"sure": 0.55, "lags": (0.25, 0.25, 0.15), "capture": 0.35, "distinct": 0.25, "noise": 0.05},
    **{"nearby": 0.7, "near_size": 1.6, "turned": inf, "mirrored": inf},
}
PROFILES_SETTINGS = {
    **{"spacing": 1 / 28, "reach": 3, "rounds": 4, "noise": 1.0, "cap": 2.0},
    **{"rays": 3, "ray_spacing": 0.04, "shortlist": 5},
}

FORMAT_1 = {
    "pdmlib.vision.asm:ActiveShapeModel": Old(
        "active-shape-model", added={"calibrate": True, "cost_limit_": None}
    ),
    "pdmlib.vision.generic:GenericModelClassifier": Old(
        "generic-model-classifier", added={"cell_": 0.11, "side_": 4}
    ),
    "pdmlib.vision.patches.cascade:Judge": Old("judge"),
    "pdmlib.vision.patches.cascade:PointStage": Old("point-stage"),
    "pdmlib.vision.patches.cascade:WholeStage": Old("whole-stage"),
    "pdmlib.vision.patches.evidence:Patches": Old(
        "patches",
        added={
            "settings_": New("patches-settings", PATCHES_SETTINGS),
            "good_cost_": inf,
            **dict.fromkeys(["turned_", "loose_", "precise_"]),
        },
    ),
    "pdmlib.vision.patches.templates:Templates": Old("templates"),
    "pdmlib.vision.profiles.evidence:Profiles": Old(
        "profiles",
        added={"settings_": New("profiles-settings", PROFILES_SETTINGS), "lattice_": None},
    ),
    "pdmlib.vision.profiles.likeness:Lattice": Old("lattice"),
    "pdmlib.vision.profiles.likeness:Likeness": Old("likeness"),
    "pdmlib.vision.sites:Sites": Old("sites"),
}
