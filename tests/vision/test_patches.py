"""The pieces of the default evidence, against known answers."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, map_coordinates

from pdmlib import datasets
from pdmlib.vision.gradients import Descriptor, describe
from pdmlib.vision.images import grey
from pdmlib.vision.patches.cascade import Judge
from pdmlib.vision.patches.examples import cut_out
from pdmlib.vision.patches.scan import leaders, scan
from pdmlib.vision.patches.settings import Settings
from pdmlib.vision.patches.templates import fold
from pdmlib.vision.sites import Sites, normalised

FIRST = np.arange(1)
TEXTURE = gaussian_filter(np.random.default_rng(0).normal(size=(96, 96)), 2).astype(np.float32)


def patch(image, centre, axis):
    return describe(Descriptor().maps([image]), FIRST, np.array([[centre]]), np.array([[axis]]), 3)[
        0, 0
    ]


@pytest.mark.parametrize("direction", range(8))
def test_a_ramp_fills_one_direction(direction):
    turn = np.exp(1j * np.pi / 4 * direction)
    ramp = (np.add.outer(1j * np.arange(40), np.arange(40)) / turn).real
    for axis, expected in (3 + 0j, direction), (3 * turn, 0):
        cells = patch(ramp, 20 + 20j, axis).reshape(9, 8)
        np.testing.assert_allclose(cells / cells.max(), np.eye(8)[[expected] * 9], atol=0.01)


def test_a_patch_turns_with_the_image():
    turned = patch(np.rot90(TEXTURE, -1), 95 - 50 + 40j, 3j)
    np.testing.assert_allclose(turned, patch(TEXTURE, 40 + 50j, 3 + 0j), atol=1e-3)


def test_a_patch_grows_with_the_image():
    large = map_coordinates(TEXTURE, (np.indices((192, 192)) + 0.5) / 2 - 0.5, mode="nearest")
    grown = patch(large, 80.5 + 100.5j, 8.4 + 0j)
    assert np.corrcoef(grown, patch(TEXTURE, 40 + 50j, 4.2 + 0j))[0, 1] > 0.99


@pytest.mark.parametrize("factor", [1.0, 1.7, 2.0, 5.3])
def test_shrinking_keeps_a_point_in_place(factor):
    y, x = np.indices((120, 150))
    small = grey(np.exp(-((x - 61) ** 2 + (y - 48) ** 2) / 100), factor)
    centre = (np.indices(small.shape) * small).sum(axis=(1, 2)) / small.sum()
    np.testing.assert_allclose((centre + 0.5) * factor - 0.5, [48, 61], atol=0.03 * factor)


def test_a_cut_out_of_a_photograph_reads_two_samples_across_each_pixel():
    """Saved models rely on this density, and the saved examples are too small to notice it."""
    photograph = np.random.default_rng(0).uniform(size=(240, 240))
    shape = 120 + 120j + 60 * np.array([1, 1j, -1, -1j])
    crop = cut_out(photograph, shape, margin=1, detail=5)
    np.testing.assert_array_equal(crop.picture, grey(photograph[::6, ::6], 2))


@pytest.mark.parametrize("plain_beyond", [False, True])
def test_a_template_scores_as_its_judge_does(plain_beyond):
    rng, maps = np.random.default_rng(0), Descriptor(plain_beyond).maps([TEXTURE])
    shape = normalised(rng.normal(size=(1, 6)) + 1j * rng.normal(size=(1, 6)))
    sites = Sites(shape[0], np.arange(6), np.zeros(6, complex), np.arange(6), np.ones(6, complex))
    judge = rng.normal(size=6 * 72)
    templates = fold(sites, shape * np.exp(0.5j), Judge(0.4, judge, 2.0), maps.pitch)
    bounds = np.array([[[8.0, 20], [0, 96], [0, 96]]])
    _, shapes, (best,) = scan(maps, FIRST, templates, bounds, Settings(max_fits=1))
    patches = sites.read(maps, FIRST, shapes, sites.axes(shapes), 0.4)
    assert best == pytest.approx(patches[0] @ judge + 2.0, abs=1e-3)


def test_leaders_drop_laggards_and_copies():
    shapes = np.array([0, 0.01, 5, 9, 0, 5])[:, None] + np.array([1, 1j, -1, -1j])
    scores = np.array([0.8, 0.9, 0.7, 0.1, 0.1, 0.2], dtype=np.float32)
    scene = np.array([0, 0, 0, 0, 1, 1])
    assert leaders(scene, shapes, scores, 0.3, 0.25, most=16).tolist() == [1, 2, 5, 4]
    assert leaders(scene, shapes, scores, 0.3, 0.25, most=1).tolist() == [1, 5]


def test_drawn_landmarks_lie_on_the_ink():
    watches = datasets.draw_watches(3, noise=0)
    for image, shape in zip(watches.images, watches.shapes, strict=True):
        assert map_coordinates(image, shape[[27, 28]].mean(axis=0)[::-1, None], order=1) < 90
    late = datasets.synthetic.minutes_shown(watches.shapes) - 60 * watches.params[:, 0]
    np.testing.assert_allclose(late, 0, atol=1e-6)
    moved = datasets.scatter(datasets.draw_tadpoles(3, noise=0, clutter=0))
    assert moved.images.shape == (3, 320, 320)
    for image, shape in zip(moved.images, moved.shapes, strict=True):
        assert map_coordinates(image, shape[:13].mean(axis=0)[::-1, None], order=1) < 100
