"""The constants of a search with `Patches`. A trained model keeps its own. Lengths are in radii."""

from typing import NamedTuple

from .templates import CAPTURE


class Settings(NamedTuple):
    """Tuned on ORL's training people, hands and drawn objects; the last two on wings and mice."""

    detail: float = 36  # pixels to a radius; larger objects are shrunk to this
    plain_beyond: bool = True  # see `Pyramids`; a tight crop would otherwise smear its object
    slack: float = 1.3  # sizes are searched this far beyond those seen in training
    vast: float = 60  # in a frame this many radii wide, the object is taken to fill
    speck: float = 1 / 16  # at least this share of it
    sure: float = 0.55  # a start that scores this in the usual place ends the scan; 1 is perfect
    lags: tuple = (0.25, 0.25, 0.15)  # before each whole stage, how far a fit may lag the best
    capture: float = CAPTURE  # two starts with no landmark this far apart are the same start
    distinct: float = 0.25  # and likewise for two fits
    noise: float = 0.05  # s.d. of a target's error, which decides how far the model trusts it
    nearby: float = 0.7  # how far from a given start to look
    near_size: float = 1.6  # and by what factor in size
    turned: float = 0.03  # by how much a fit at an unusual angle or size must be better
    mirrored: float = 0.1  # and a fit to the mirror image
