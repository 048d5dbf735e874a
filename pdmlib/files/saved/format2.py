"""From format 2, which left the settings of image features in the code, to format 3."""

from .changes import New, Old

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


def _descriptor(plain_beyond: bool) -> New:
    fields = {"plain_beyond": plain_beyond, "pitch": 3.0, "faint": 0.15, "spill": 0.17}
    return New("descriptor", fields | {"smallest": 12})


def _places(old: dict) -> New:
    fields = {"radii": old["radii_"], "shares": old["usual_"], "supple": old["supple_"]}
    return New("places", fields)


FORMAT_2 = {
    "patches": Old("patches", dict.fromkeys(["radii_", "usual_", "supple_"]), {"places_": _places}),
    "patches-settings": Old(
        "patches-settings",
        {"plain_beyond": None},
        {
            "descriptor": lambda old: _descriptor(old["plain_beyond"]),
            "usual_slack": 1.1,
            "narrowest": 1.2,
            "reflected": 0.5,
            "n_peaks": 3,
            "peak_gap": 2,
            "max_fits": 16,
            "supple_repeats": (1, 3, 2, 2, 2),
            "near_margin": 2.0,
            "pin_lever": 0.5,
        },
    ),
    "detector": Old("detector", added={"descriptor": _descriptor(False)}),
    "loose": Old("loose", added={"margin": 1.0, "near_home": 0.5}),
    "precise": Old("precise", added={"descriptor": _descriptor(True)}),
    "generic-model-classifier": Old(
        "generic-model-classifier", added={"descriptor_": _descriptor(False)}
    ),
    "profiles-settings": Old("profiles-settings", added={"faint": 0.1}),
    "outline": Old("outline", {"rival_limit_": None, "whole_": None}, {"finder_": _solids}),
    "margins": Old("margins", added={"chord": 2.0, "blur": 0.5}),
    "strokes": Old(
        "strokes",
        {"lightness_": None, "gap_": None, "pen_": None},
        {"finder_": _ink, "pen_": _pen},
    ),
    "strokes-tuning": Old("strokes-tuning", added={"crossing": 10.0, "least_look": 0.01}),
}
