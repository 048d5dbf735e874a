"""Repeats and frames are grouped, and different things that look alike are not."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import rotate

from pdmlib import datasets
from pdmlib.shapes.kinship import Kinship, kinship
from pdmlib.shapes.sizes import radius
from pdmlib.vision.kinship import image_kinship


@pytest.fixture(scope="module")
def wings():
    return datasets.mosquito_wings().shapes


def clicked(shapes, error, seed=0):
    """The same specimens digitised again, each point off by a share of the radius."""
    noise = np.random.default_rng(seed).normal(0, error / np.sqrt(2), shapes.shape)
    return shapes + noise * radius(shapes)[:, None, None]


def same_sets(found, truth):
    return ((found[:, None] == found) == (truth[:, None] == truth)).all()


@pytest.mark.parametrize("error", [0, 0.002, 0.005])
def test_repeats_are_found_in_any_order_pose_and_side(wings, error):
    again = clicked(wings[:40], error)[..., ::-1] * 3 + 7
    order = np.random.default_rng(0).permutation(80)
    kin = kinship(np.r_[wings[:40], again][order], ids=["1"] * 80)
    assert same_sets(kin.copies, order % 40) and not kin.frames
    assert "80 rows are repeats or near copies, in 40 sets" in kin.note


def test_repeats_may_lack_different_landmarks(wings):
    twice = clicked(np.r_[wings[:40], wings[:40]], 0.002)
    twice[np.arange(0, 80, 3), np.arange(27) % 18] = np.nan
    assert same_sets(kinship(twice).copies, np.arange(80) % 40)


def test_ids_count_only_where_the_shapes_bear_them_out(wings):
    ids = np.arange(80) % 40
    assert same_sets(kinship(clicked(wings[ids], 0.025), ids).copies, ids)
    assert len(kinship(wings[:80], ids).distinct) == 80


def test_a_crowd_of_near_identical_frames_counts_once():
    tadpoles = datasets.draw_tadpoles(30).shapes
    kin = kinship(np.r_[tadpoles, clicked(tadpoles[[0] * 600], 0.003)])
    assert kin.distinct.tolist() == list(range(30))


def test_things_that_merely_look_alike_stay_apart(wings):
    species = clicked(np.repeat(wings[:10], 12, axis=0), 0.01)  # and sorted, yet not frames
    blunders = clicked(wings[[0] * 200], 0.01)
    blunders[range(12), range(12)] += 0.5
    watches = [datasets.make_watches(30, random_state=seed).shapes for seed in range(10)]
    for shapes in wings, species, blunders, *watches:
        kin = kinship(shapes)
        assert len(kin.independent) == len(shapes) and kin.note == ""


def test_without_alignment_a_turn_is_another_shape():
    turns = np.exp(1j * np.random.default_rng(0).uniform(0, 6, (9, 1))) * [0, 1, 1 + 2j]
    shapes = np.stack([turns.real, turns.imag], axis=2)
    assert len(kinship(shapes).distinct) == 1
    assert len(kinship(shapes, align=False).distinct) == 9


def test_frames_are_held_out_in_stretches(wings):
    walk = wings[0] + np.random.default_rng(0).normal(0, 0.002, (400, 18, 2)).cumsum(axis=0)
    fold = kinship(walk).folds(4)
    assert (np.diff(fold) >= 0).all() and np.bincount(fold).min() > 60
    order = np.random.default_rng(0).permutation(400)
    assert not kinship(walk[order]).frames
    assert (kinship(walk[order], order=order.argsort()).folds(4) == fold[order]).all()


@given(st.lists(st.integers(0, 11), min_size=2, max_size=40), st.integers(2, 5), st.booleans())
def test_folds_keep_groups_whole_and_spread_each_label(groups, n_folds, frames):
    groups = np.array(groups)
    fold = Kinship(groups, groups, frames).folds(n_folds, labels=groups % 2)
    assert set(fold) == set(range(min(n_folds, len(set(groups)))))
    assert all(len(set(fold[groups == group])) == 1 for group in groups)
    for label in 0, 1:
        own = groups % 2 == label
        assert len(set(fold[own])) == min(n_folds, len(set(groups[own])))


def test_copied_images_are_found_turned_and_mirrored():
    seeds = datasets.make_seeds(4).images
    assert image_kinship(seeds).note == ""
    copies = [*seeds, *np.rot90(seeds, axes=(1, 2)), *seeds[:, ::-1]]
    assert same_sets(image_kinship(copies).copies, np.arange(72) % 24)


def test_real_grains_stay_apart_but_not_their_turns(field_data):
    grains = datasets.rice_grains().images
    assert image_kinship(grains).note == ""
    turned = [rotate(grain, angle, order=1) for grain in grains[:30] for angle in (0, 37, 200)]
    assert same_sets(image_kinship(turned).copies, np.arange(90) // 3)
