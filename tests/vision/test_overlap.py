import numpy as np
from pytest import approx

from pdmlib import Part
from pdmlib.vision.overlap import explained, support

ELL = np.array([[[0.0, 0], [6, 0], [6, 2]]])
PARTS = (Part("stroke", (0, 1, 2)),)
BASE = np.c_[np.linspace(0, 6, 61), np.zeros(61)]


def test_support_is_the_share_of_length_on_the_evidence():
    assert support(ELL, PARTS, BASE[None], 0.2) == approx([6 / 8])
    assert support(ELL, PARTS, BASE[None], 2.0) == approx([1])


def test_a_model_can_be_supported_and_yet_explain_half():
    evidence = np.r_[BASE, BASE + 20, np.full((9, 2), np.nan)][None]
    line = (Part("stroke", (0, 1)),)
    assert support(ELL, line, evidence, 1.0) == approx([1])
    assert explained(ELL, line, evidence, 1.0) == approx([0.5])
