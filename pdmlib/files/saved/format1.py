"""From format 1, which named classes by their modules and kept no settings, to format 2."""

from math import inf

import numpy as np

from .changes import New, Old


def _even_residual(old: dict) -> New:
    """Format 1 kept the size of what the modes leave, but not its directions."""
    floor = max(old["residual_variance_"], 1e-9 * old["explained_variance_"].sum())
    axes = np.empty((0, old["mean_"].size))
    return New("residual", {"axes": axes, "variances": np.empty(0), "floor": floor})


RESIDUAL = {"residual_": _even_residual}

# What were constants of the code then, and are settings of each model now.

PATCHES_SETTINGS = {
    "detail": 36,
    "plain_beyond": False,
    "slack": 1.3,
    "vast": 60,
    "speck": 1 / 16,
    "sure": 0.55,
    "lags": (0.25, 0.25, 0.15),
    "capture": 0.35,
    "distinct": 0.25,
    "noise": 0.05,
    "nearby": 0.7,
    "near_size": 1.6,
    "turned": inf,
    "mirrored": inf,
}
PROFILES_SETTINGS = {
    "spacing": 1 / 28,
    "reach": 3,
    "rounds": 4,
    "noise": 1.0,
    "cap": 2.0,
    "rays": 3,
    "ray_spacing": 0.04,
    "shortlist": 5,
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
    "pdmlib.shapes.parts:Part": Old("part"),
    "pdmlib.shapes.procrustes:Procrustes": Old("procrustes"),
    "pdmlib.models.linear:LinearPDM": Old("linear-model", added=RESIDUAL),
    "pdmlib.models.perceptron.model:MLPPDM": Old("perceptron-model", added=RESIDUAL),
    "pdmlib.models.perceptron.network:Network": Old("network"),
    "pdmlib.models.polynomial:PolynomialPDM": Old("polynomial-model", added=RESIDUAL),
    "pdmlib.models.region:Region": Old("region", added={"margin": 0.25}),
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
    "pdmlib.vision.strokes.appearance:Looks": Old("looks"),
    "pdmlib.vision.strokes.evidence:Strokes": Old(
        "strokes",
        added={
            "tuning_": New("strokes-tuning", STROKE_TUNING),
            "gap_": 0.15,
            "weights_": np.array([1.8, 0.9, 3.0, 0.24]),  # these three came only with appearance
            "bending_": [],
            "fitted_": None,
        },
    ),
    "pdmlib.vision.strokes.matching:Probes": Old("probes"),
}
