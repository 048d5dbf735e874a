import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pdmlib import Part
from pdmlib.shapes.paths import edge_lengths, normals, points_along, resample, signed_area

BOX = np.array([[0.0, 0], [3, 0], [3, 1], [0, 1]])
RING = (Part("box", (0, 1, 2, 3), closed=True),)


def test_a_closed_path_is_cut_into_equal_arcs():
    expected = [[0, 0], [1, 0], [2, 0], [3, 0], [3, 1], [2, 1], [1, 1], [0, 1]]
    assert_allclose(resample(BOX, 8, closed=True), expected)


def test_an_open_path_keeps_its_ends_and_may_repeat_a_point():
    assert_allclose(resample(BOX[[0, 1, 1, 2, 3]], 3), [[0, 0], [3, 0.5], [0, 1]])


@given(st.floats(-6, 6), st.floats(-3, 3))
def test_resampling_follows_units_and_turns_in_any_batch(power, angle):
    move = 10**power * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    plain, moved = resample(np.array([[BOX, BOX @ move]]), 11, closed=True)[0]
    assert_allclose(moved, plain @ move, atol=1e-9 * 10**power)


def test_points_along_edges_and_their_lengths():
    assert_allclose(points_along(BOX, RING, 2)[1], [[3, 0.25], [3, 0.75]])
    assert_allclose(edge_lengths(BOX[None], RING), [[3, 1, 3, 1]])


def test_normals_point_out_of_a_circle_with_or_without_parts():
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    for parts in (Part("ring", tuple(range(12)), closed=True),), ():
        assert_allclose(normals(5 * circle[None] + 2, parts)[0], circle, atol=1e-12)


def test_the_ends_of_an_open_path_follow_their_one_edge():
    assert_allclose(normals(BOX, (Part("open", (0, 1, 2, 3)),))[[0, 3]], [[0, -1], [0, 1]])


def test_area_changes_sign_with_direction():
    assert_allclose(signed_area(np.array([BOX + 7, BOX[::-1]])), [3, -3])
