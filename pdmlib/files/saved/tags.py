"""The classes that a model file may hold, by tags that never change, and the fields they need.

When a class moves or is renamed, change its address here. Its tag stays, so saved files still open.
"""

from inspect import get_annotations, signature
from pkgutil import resolve_name
from typing import Any

TAGS = {
    "part": "pdmlib:Part",
    "procrustes": "pdmlib:Procrustes",
    "linear-model": "pdmlib:LinearPDM",
    "perceptron-model": "pdmlib:MLPPDM",
    "network": "pdmlib.models.perceptron.network:Network",
    "polynomial-model": "pdmlib:PolynomialPDM",
    "region": "pdmlib.models.region:Region",
    "residual": "pdmlib.models.residual:Residual",
    "active-shape-model": "pdmlib:ActiveShapeModel",
    "generic-model-classifier": "pdmlib:GenericModelClassifier",
    "judge": "pdmlib.vision.patches.cascade:Judge",
    "point-stage": "pdmlib.vision.patches.cascade:PointStage",
    "whole-stage": "pdmlib.vision.patches.cascade:WholeStage",
    "patches": "pdmlib:Patches",
    "patches-settings": "pdmlib.vision.patches.settings:Settings",
    "descriptor": "pdmlib.vision.gradients:Descriptor",
    "places": "pdmlib.vision.patches.scenes:Places",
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
    "calibration": "pdmlib.vision.calibration:Calibration",
    "fit-classifier": "pdmlib:FitClassifier",
    "outline": "pdmlib:Outline",
    "outline-tuning": "pdmlib.vision.outline.evidence:Tuning",
    "solids": "pdmlib.vision.outline.solids:Solids",
    "margins": "pdmlib.vision.outline.margins:Margins",
    "gaussians": "pdmlib.vision.outline.statistics:Gaussians",
    "looks": "pdmlib.vision.strokes.appearance:Looks",
    "strokes": "pdmlib:Strokes",
    "strokes-tuning": "pdmlib.vision.strokes.evidence:Tuning",
    "ink": "pdmlib.vision.strokes.ink:Ink",
    "pen": "pdmlib.vision.strokes.frame:Pen",
    "probes": "pdmlib.vision.strokes.matching:Probes",
}

Fields = dict[str, Any]


class MissingFieldError(ValueError):
    """A saved object lacks something that its class needs."""


def tag_of(kind: type) -> str | None:
    """The tag of exactly this class, if it has one."""
    for tag, address in TAGS.items():
        # The name first, so that saving one model does not import all the others.
        if address.endswith(f":{kind.__name__}") and resolve_name(address) is kind:
            return tag
    return None


def build(tag: str, fields: Fields) -> Any:
    """The object that has this tag and these fields, if none is missing."""
    kind = resolve_name(TAGS[tag])
    needed = list(signature(kind).parameters)
    if is_fitted(fields):
        needed += learned_fields(kind)
    for name in needed:
        if name not in fields:
            raise MissingFieldError(f'its "{tag}" lacks the field "{name}"')
    if issubclass(kind, tuple):
        return kind(**fields)
    value = object.__new__(kind)
    vars(value).update(fields)
    return value


def learned_fields(kind: type) -> list[str]:
    """What `fit` leaves in an estimator, as its class and their bases declare it."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("pdmlib.")]
    return [name for base in ours for name in get_annotations(base) if name.endswith("_")]


def is_fitted(fields: Fields) -> bool:
    """Whether an estimator has learned anything. One that is another's setting has not."""
    return any(name.endswith("_") for name in fields)
