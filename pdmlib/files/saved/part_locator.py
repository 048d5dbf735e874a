"""Tags and conversions."""

from .conversions import FORMAT_2, New, Old
from .tags import TAGS


def _descriptor(plain_beyond: bool) -> New:
    fields = {"plain_beyond": plain_beyond, "pitch": 3.0, "faint": 0.15, "spill": 0.17}
    return New("descriptor", fields | {"smallest": 12})


def _places(old: dict) -> New:
    fields = {"radii": old["radii_"], "shares": old["usual_"], "supple": old["supple_"]}
    return New("places", fields)


TAGS.update(
    {
        "descriptor": "pdmlib.vision.gradients:Descriptor",
        "places": "pdmlib.vision.patches.scenes:Places",
    }
)
FORMAT_2.update(
    {
        "patches": Old(
            "patches", dict.fromkeys(["radii_", "usual_", "supple_"]), {"places_": _places}
        ),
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
    }
)
