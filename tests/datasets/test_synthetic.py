import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pdmlib import datasets

GENERATORS = [datasets.make_tadpoles, datasets.make_watches, datasets.make_worms]


def test_a_straight_tadpole_has_the_stated_landmarks():
    shape = datasets.tadpole(bend=0, size=1.5)
    assert_allclose(np.linalg.norm(shape[:13], axis=1), 1.5)
    assert_allclose(shape[[6, 21]], [[-1.5, 0], [3.5, 0]], atol=1e-12)
    assert_allclose(shape[[13, 29]], [[1 + 2.5 / 9, -2 / 3], [1 + 2.5 / 9, 2 / 3]])


def test_the_tail_bends_along_an_arc_and_keeps_its_length():
    assert_allclose(datasets.tadpole(np.pi / 2)[21], [1 + 5 / np.pi, 5 / np.pi])
    shapes = datasets.tadpole(np.linspace(-2, 2, 7), 0.7)
    assert_allclose(datasets.tail_length(shapes), 2.5 * 8 / 9, rtol=0.003)
    assert_allclose(datasets.head_size(shapes), 0.7)


def test_a_watch_turns_clockwise():
    hour, minute, centre = datasets.watch(0.25)[26:]
    assert_allclose([minute, centre], [[0.85, 0], [0, 0]], atol=1e-12)
    assert_allclose(hour, 0.55 * np.array([np.sin(np.pi / 24), np.cos(np.pi / 24)]))


@pytest.mark.parametrize("pose", [np.eye(2), [[0, 3], [-3, 0]], [[1, 0], [0, -1]]])
def test_minutes_are_read_in_any_pose(pose):
    times = np.linspace(0.01, 0.99, 9)
    assert_allclose(datasets.minutes_shown(datasets.watch(times) @ pose + 7), 60 * times)


def test_hand_error_is_the_worst_relative_error():
    watches = datasets.watch([0.1, 0.6])
    watches[1, 27] *= 0.7
    assert datasets.hand_error(watches) == pytest.approx(0.3)
    assert_allclose(datasets.hour_hand_length(watches), 0.55)


@pytest.mark.parametrize(
    ("make", "shares"),
    [
        (datasets.make_tadpoles, {1: 0.77, 2: 0.93, 3: 0.995}),
        (datasets.make_watches, {1: 0.5, 2: 0.995}),
        (datasets.make_worms, {4: 0.865, 10: 0.99}),
    ],
)
def test_variance_lies_where_it_should(make, shares):
    variances = np.linalg.eigvalsh(np.cov(make(4000).shapes.reshape(4000, -1).T))[::-1]
    for count, share in shares.items():
        left = variances[count:].sum() / variances.sum()
        assert left == pytest.approx(1 - share, rel=0.1)


@pytest.mark.parametrize(
    ("make", "exact", "noise"),
    [
        (datasets.make_tadpoles, lambda params: datasets.tadpole(*params.T), 0.02),
        (datasets.make_watches, lambda params: datasets.watch(params[:, 0]), 0.004),
        (datasets.make_worms, datasets.worm, 0.002),
    ],
)
def test_shapes_are_their_true_parameters_plus_noise(make, exact, noise):
    data, clean = make(200), make(200, noise=0)
    assert np.std(data.shapes - exact(data.params)) == pytest.approx(noise, rel=0.03)
    assert_allclose(clean.shapes, exact(data.params))


@pytest.mark.parametrize("make", GENERATORS)
def test_the_seed_fixes_the_shapes(make):
    assert_array_equal(make(5).shapes, make(5).shapes)
    assert not np.allclose(make(5).shapes, make(5, random_state=1).shapes)


@pytest.mark.parametrize("make", GENERATORS)
@pytest.mark.parametrize("bad", [{"n_shapes": 0}, {"n_shapes": 2.5}, {"noise": -1}])
def test_bad_settings_are_named(make, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        make(**bad)


def test_a_subset_keeps_examples_together():
    data = datasets.Dataset(images=[np.zeros(1), np.ones(2), np.ones(3)], labels=np.arange(3))
    chosen = data[data.labels > 0]
    assert (len(chosen), [len(image) for image in chosen.images]) == (2, [2, 3])
    assert chosen.labels.tolist() == [1, 2]
    with pytest.raises(TypeError, match=r"images\[1\]"):
        data[1]


def test_damage_falls_where_the_protocol_says():
    shapes = np.tile(datasets.tadpole(0, 1), (50, 1, 1))
    hidden = np.isnan(datasets.with_gaps(shapes)).all(axis=2).sum(axis=1)
    assert hidden.tolist() == [0] * 10 + ([2] * 5 + [0] * 15) * 2
    moved = np.linalg.norm(datasets.with_jumps(shapes) - shapes, axis=2)
    assert np.nonzero(moved)[0].tolist() == [10, 30]
    assert np.allclose(moved[moved > 0], np.sqrt(shapes[0].var(axis=0).sum()))
