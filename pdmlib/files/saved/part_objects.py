"""Tags and conversions."""

from .conversions import FORMAT_2, New, Old
from .tags import TAGS

TAGS.update(
    {
        "solids": "pdmlib.vision.outline.solids:Solids",
        "ink": "pdmlib.vision.strokes.ink:Ink",
        "pen": "pdmlib.vision.strokes.frame:Pen",
    }
)
PARTING = {"suspect": 0.7, "clearly": 0.3, "nearly": 3.0, "most_cuts": 4}


def _solids(old: dict) -> New:
    settings = {
        "overview": 128,
        "least_thinning": 4,
        "small": 2.0,
        "close_up": 320 * old["tuning_"].detail,
        "margin": 0.05 if old["automatic_"] else 1.0,
        "rival_limit": old["rival_limit_"],
        "whole": old["whole_"],
        "levels": (0.12, 0.22, 0.36, 0.55, 0.78),
        "rival_levels": (0.22, 0.36),
        "outermost": 0.3,
        "outlier": 3.0,
        "lightness": 0.5,
        "least": 3.5,
        "one_colour": 0.9,
        "reach": 3,
        "finest_stride": 0.7,
        "finest_wave": 0.16,
    }
    return New("solids", settings | PARTING)


def _ink(old: dict) -> New:
    settings = {
        "overview": 400,
        "least_thinning": 1,
        "small": 1 / 3,
        "close_up": 400,
        "margin": 0.25,
        "rival_limit": 0.0,
        "whole": True,
        "lightness": old["lightness_"],
        "gap": old["gap_"],
        "compact": 0.0,
    }
    return New("ink", settings | PARTING)


def _pen(old: dict) -> New:
    settings = {"tolerance": 1.35, "thinnest": 1.6, "narrowest": 0.3, "solid": 0.55}
    return New("pen", {"usual": old["pen_"], **settings})


FORMAT_2.update(
    {
        "outline": Old("outline", {"rival_limit_": None, "whole_": None}, {"finder_": _solids}),
        "margins": Old("margins", added={"chord": 2.0, "blur": 0.5}),
        "strokes": Old(
            "strokes",
            {"lightness_": None, "gap_": None, "pen_": None},
            {"finder_": _ink, "pen_": _pen},
        ),
        "strokes-tuning": Old("strokes-tuning", added={"crossing": 10.0, "least_look": 0.01}),
    }
)
