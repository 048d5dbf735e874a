"""Tags, and rows of the table that converts format 1."""

from .rows import Old

TAGS = {
    "active-shape-model": "pdmlib:ActiveShapeModel",
    "generic-model-classifier": "pdmlib:GenericModelClassifier",
    "judge": "pdmlib.vision.patches.cascade:Judge",
    "point-stage": "pdmlib.vision.patches.cascade:PointStage",
    "whole-stage": "pdmlib.vision.patches.cascade:WholeStage",
    "patches": "pdmlib:Patches",
    "templates": "pdmlib.vision.patches.templates:Templates",
    "profiles": "pdmlib:Profiles",
    "lattice": "pdmlib.vision.profiles.likeness:Lattice",
    "likeness": "pdmlib.vision.profiles.likeness:Likeness",
    "sites": "pdmlib.vision.sites:Sites",
}

FORMAT_1 = {
    "pdmlib.vision.asm:ActiveShapeModel": Old("active-shape-model"),
    "pdmlib.vision.generic:GenericModelClassifier": Old("generic-model-classifier"),
    "pdmlib.vision.patches.cascade:Judge": Old("judge"),
    "pdmlib.vision.patches.cascade:PointStage": Old("point-stage"),
    "pdmlib.vision.patches.cascade:WholeStage": Old("whole-stage"),
    "pdmlib.vision.patches.evidence:Patches": Old("patches"),
    "pdmlib.vision.patches.templates:Templates": Old("templates"),
    "pdmlib.vision.profiles.evidence:Profiles": Old("profiles"),
    "pdmlib.vision.profiles.likeness:Lattice": Old("lattice"),
    "pdmlib.vision.profiles.likeness:Likeness": Old("likeness"),
    "pdmlib.vision.sites:Sites": Old("sites"),
}
