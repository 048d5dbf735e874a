"""Planted digitising mistakes are found and named, and honest shapes are left alone."""

import numpy as np
import pytest

from pdmlib import datasets
from pdmlib.metrics.sides import find_mirrored
from pdmlib.metrics.suspects import find_suspects


def specimens(n_shapes=40, n_dims=2):
    rng = np.random.default_rng(0)
    shapes = rng.normal(size=(9, n_dims)) + 0.03 * rng.normal(size=(n_shapes, 9, n_dims))
    return shapes * rng.uniform(1, 3, (n_shapes, 1, 1)) + rng.normal(size=(n_shapes, 1, n_dims))


@pytest.mark.parametrize(("n_dims", "unit"), [(2, 1e-6), (3, 1e6)])
def test_each_mistake_is_named(n_dims, unit):
    shapes = specimens(n_dims=n_dims)
    shapes[5, 1] = shapes[20, 3] = np.nan
    assert find_suspects(shapes * unit) == []
    shapes[5, :, 1] *= -1
    shapes[11, [2, 7]] = shapes[11, [7, 2]]
    shapes[30, 4] += 3
    before = shapes.copy()
    found = {
        suspect.row: (suspect.kind, suspect.landmarks) for suspect in find_suspects(shapes * unit)
    }
    assert found == {5: ("mirrored", ()), 11: ("swapped", (2, 7)), 30: ("outlier", (4,))}
    np.testing.assert_array_equal(shapes, before)


def test_a_third_may_share_one_mistake():
    shapes = specimens(30)
    shapes[:10, :, 0] *= -1
    assert {(s.row, s.kind) for s in find_suspects(shapes)} == {(n, "mirrored") for n in range(10)}


def test_a_mirrored_shape_is_found_among_shapes_that_bend_both_ways():
    shapes = datasets.make_tadpoles(100).shapes.copy()
    shapes[7, :, 1] *= -1
    assert [(s.row, s.kind) for s in find_suspects(shapes) if s.kind != "outlier"] == [
        (7, "mirrored")
    ]


def test_few_or_identical_shapes_are_no_trouble():
    assert find_suspects(specimens(3)) == []
    assert find_suspects(np.repeat(specimens(1), 6, axis=0)) == []


def test_one_slip_among_many_landmarks_is_found():
    rng = np.random.default_rng(0)
    shapes = rng.normal(size=(200, 2)) + 0.03 * rng.normal(size=(30, 200, 2))
    shapes[4, 17] += 0.5
    assert [(s.row, s.kind, s.landmarks) for s in find_suspects(shapes)] == [(4, "outlier", (17,))]


def test_a_nearly_flat_shape_is_found_the_other_side_up():
    rng = np.random.default_rng(0)
    shapes = rng.normal(size=(200, 3)) * (1, 1, 0.025) + 0.03 * rng.normal(size=(30, 200, 3))
    assert find_suspects(shapes) == []
    shapes[4, :, 0] *= -1
    assert [(s.row, s.kind) for s in find_suspects(shapes)] == [(4, "mirrored")]


def test_honest_worms_are_not_called_mirrored():
    assert find_suspects(datasets.make_worms(100).shapes) == []


@pytest.mark.parametrize("n_dims", [2, 3])
def test_exactly_half_may_be_mirrored(n_dims):
    shapes = specimens(30, n_dims)
    shapes[1::2, :, 1] *= -1
    shapes[4, 2] = np.nan
    assert find_mirrored(shapes).tolist() == [False, True] * 15
    found = {(suspect.row, suspect.kind) for suspect in find_suspects(shapes)}
    assert found == {(row, "mirrored") for row in range(1, 30, 2)}


@pytest.mark.parametrize("n_frames", [100, 600])
def test_a_crowd_of_near_identical_frames_accuses_nobody(n_frames):
    tadpoles = datasets.draw_tadpoles(30).shapes
    frames = tadpoles[0] + np.random.default_rng(0).normal(0, 0.1, (n_frames, 30, 2))
    assert find_suspects(np.r_[tadpoles, frames]) == []


def test_a_dancer_who_lacks_a_marker_is_not_accused(field_data):
    dance = datasets.dancer().shapes
    assert not [suspect for suspect in find_suspects(dance) if np.isnan(dance[suspect.row]).any()]
