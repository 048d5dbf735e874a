"""Finding objects: each once, in reading order, whatever else is in the picture."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import ndimage

from pdmlib import Outline, datasets
from pdmlib.vision.objects import reading_order
from pdmlib.vision.outline.solids import Solids

Y, X = np.mgrid[:480, :640]
CENTRES = np.array([(x, y + x // 20) for y in (120, 230, 340) for x in (140, 260, 380, 500)])
SEEDS = np.max([np.hypot((X - x) / 26, (Y - y) / 14) < 1 for x, y in CENTRES], axis=0)
NOISE = np.random.default_rng(0).normal(size=X.shape)
INK = np.where(SEEDS, 0.3, 1.0)
RULES = np.where((Y % 50 < 2) & ~SEEDS, 0.4, 1)
GRID = np.where(((Y % 40 < 2) | (X % 40 < 2)) & ~SEEDS, 0.4, 1)
NEAREST = np.min([np.maximum(abs(X - x), abs(Y - y)) for x, y in CENTRES], axis=0)
SHEET = (abs(X - 320) < 270) & (abs(Y - 240) < 200)


def soft(mask, width):
    return ndimage.gaussian_filter(mask.astype(float), width, mode="nearest")


PICTURES = {
    "plain": 220 * INK,
    "light on dark": 20 + 200 * SEEDS,
    "noise": 220 * INK + 8 * NOISE,
    "vignette": (230 - ((X - 300) ** 2 + (Y - 200) ** 2) / 1500) * INK + NOISE,
    "a hand's shadow": 220 * INK * (1 - 0.45 * soft(abs(X - 300) + Y / 3 < 200, 25)) + NOISE,
    "a hard shadow": 220 * INK * (1 - 0.4 * soft(X + Y / 9 < 345, 1)) + NOISE,
    "dust": 220 * INK * ~ndimage.binary_dilation((NOISE > 3.7) & (NEAREST > 40), iterations=2),
    "ruled lines": 220 * INK * RULES + NOISE,
    "graph paper": 220 * INK * GRID + NOISE,
    "ruled lines in a shadow": 220 * INK * RULES * (1 - 0.4 * soft(X + Y / 9 < 345, 1)) + NOISE,
    "printed boxes": 220 * INK * np.where(abs(NEAREST - 42) < 1.5, 0.2, 1) + NOISE,
    "a sheet on a desk": np.where(SHEET, 220 * INK, 50) + NOISE,
    "a round dish": np.where(np.hypot(X - 320, 1.2 * (Y - 245)) < 275, 220 * INK, 120) + NOISE,
    "a desk on one side": np.where(X > 60 - Y / 30, 220 * INK, 50) + NOISE,
    "pale and dark": 220 * np.where(SEEDS & (X > 320), 0.7, INK) + NOISE,
    "lighter and darker": 120 + 90 * SEEDS * np.sign(X - 320),
    "hue alone": np.where(SEEDS[..., None], (160, 120, 80), 120).astype(np.uint8),
    "alpha": np.dstack([NOISE, NOISE, NOISE, SEEDS]),
    "a mask": SEEDS,
    "sixteen bits": (60000 * INK).astype(">u2"),
}


@pytest.mark.parametrize("name", PICTURES)
def test_each_object_is_found_once_in_reading_order(name):
    cutouts = Outline().objects(PICTURES[name])
    assert len(cutouts) == len(CENTRES)
    assert_allclose([cutout.centre for cutout in cutouts], CENTRES, atol=2)
    scenes = Outline().fit([c.image for c in cutouts], np.zeros(len(cutouts), int))
    assert_allclose(np.ptp(scenes.rings_.real, axis=1), 52, atol=4)
    assert_allclose(np.ptp(scenes.rings_.imag, axis=1), 28, atol=4)


@pytest.mark.parametrize("name", ["plain", "graph paper", "printed boxes"])
def test_one_object_is_the_same_case(name):
    (cutout,) = Outline().objects(PICTURES[name][70:185, 85:195])
    assert_allclose(cutout.centre, CENTRES[0] - (85, 70), atol=1.5)


@pytest.mark.parametrize(
    "blank", [0 * X, 200 + 3 * NOISE, 200 - X / 9 + NOISE, 220 * GRID[:90], np.ones((2, 2))]
)
def test_blank_paper_has_no_objects(blank):
    assert Outline().objects(blank) == []


def test_a_ring_and_a_plate_with_holes_are_one_object_each():
    radius = np.hypot(X - 320, Y - 240)
    holes = np.hypot(abs(X - 320) - 70, abs(Y - 240) - 70) < 20
    for mask in (radius < 200) & ~holes, (abs(radius - 150) < 40) | (radius < 60):
        assert len(Outline().objects(mask)) == 1


def test_a_spotted_object_is_no_sheet():
    spots = ndimage.binary_dilation(NOISE > 3.6, iterations=3)
    image = np.where(np.hypot(X - 320, Y - 240) < 200, 80 + 18 * spots, 230) + NOISE
    assert len(Outline().objects(image)) == 1


def test_a_large_thing_on_the_frame_does_not_make_dust_of_the_rest():
    seeds = (np.hypot((X % 80 - 40) / 14, (Y - 240) / 9) < 1) & (X > 240)
    cutouts = Outline().objects(seeds | (np.hypot(X, Y - 240) < 150))
    assert [cutout.cut for cutout in cutouts] == [True] + [False] * 5


def test_a_rival_lies_outside_the_chief_object():
    body = (abs(X - 320) < 150) & (abs(Y - 240) < 60)
    waist = abs(X - 320) < 10
    assert Solids().chief(body * np.where(waist, 0.3, 1)).rival == 0
    assert Solids().chief(body & ~waist).rival == pytest.approx(1, abs=0.1)


def test_the_frame_cuts_an_object_but_a_tight_crop_does_not():
    assert [cutout.cut for cutout in Outline().objects(SEEDS[:190, 140:])] == [
        True,
        False,
        False,
        False,
    ]
    assert [cutout.cut for cutout in Outline().objects(SEEDS[114:141, 115:166])] == [False]


def test_a_large_photograph_gives_places_in_its_own_pixels():
    large = (220 * INK).astype(np.uint8).repeat(6, axis=0).repeat(6, axis=1)
    assert_allclose([c.centre for c in Outline().objects(large)], 6 * CENTRES + 2.5, atol=2)


@settings(max_examples=30)
@given(st.floats(-0.1, 0.1), st.randoms(use_true_random=False))
def test_reading_order_follows_sloping_lines(slope, random):
    corners = np.array([(30 * x, 60 * y + slope * 30 * x) for y in range(3) for x in range(25)])
    shuffled = np.array(random.sample(range(75), 75))
    order = reading_order(np.c_[corners, corners + np.array([20, 30])][shuffled])
    assert shuffled[order].tolist() == list(range(75))


def test_real_trays(field_data):
    flax, _, rice = datasets.scenes().images
    assert [len(Outline().objects(tray)) for tray in (flax, rice)] == [40, 41]
    assert Outline().objects(rice[:200]) == []
