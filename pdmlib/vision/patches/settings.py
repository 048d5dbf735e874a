"""The numbers that steer a search with `Patches`. A trained model keeps its own."""

from typing import NamedTuple

from ..gradients import Descriptor


class Settings(NamedTuple):
    """Lengths are in radii, and a perfect score is 1.

    Tuned on ORL's training people, hands and drawn objects; the last four on wings and mice.
    """

    descriptor: Descriptor = Descriptor(plain_beyond=True)  # or a tight crop would be smeared
    detail: float = 36  # pixels to a radius; larger objects are shrunk to this
    slack: float = 1.3  # sizes are searched this far beyond those seen in training
    usual_slack: float = 1.1  # and this far in the usual place
    narrowest: float = 1.2  # range of sizes, just over the step from one template to the next
    vast: float = 60  # in a frame this many radii wide, the object is taken to fill
    speck: float = 1 / 16  # at least this share of it
    sure: float = 0.55  # a start that scores this in the usual place ends the scan
    n_peaks: int = 3  # places that a scan keeps for each template and level
    peak_gap: int = 2  # cells round such a place in which no other is kept
    max_fits: int = 16  # that go on together in one image
    lags: tuple = (0.25, 0.25, 0.15)  # before each whole stage, how far a fit may lag the best
    capture: float = 0.35  # two starts with no landmark this far apart are the same start
    distinct: float = 0.25  # and likewise for two fits
    supple_repeats: tuple = (1, 3, 2, 2, 2)  # of each stage, for an object that bends a lot
    noise: float = 0.05  # s.d. of a target's error, which decides how far the model trusts it
    near_margin: float = 2.0  # of the image that is read round a given start
    nearby: float = 0.7  # how far from that start to look
    near_size: float = 1.6  # and by what factor in size
    pin_lever: float = 0.5  # pins that are closer together than this say little of the pose
    reflected: float = 0.5  # a shape is a mirror image if reflecting leaves this share of misfit
    turned: float = 0.03  # by how much a fit at an unusual angle or size must be better
    mirrored: float = 0.1  # and a fit to the mirror image
