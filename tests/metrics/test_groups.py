import numpy as np
import pytest

import pdmlib
from pdmlib import datasets
from pdmlib.metrics import group_test
from pdmlib.shapes.sizes import centroid_size

HALVES = np.arange(40) % 2


@pytest.fixture(scope="module")
def wings():
    return datasets.mosquito_wings().shapes[:40]


def p_value(shapes, groups, **settings):
    return group_test(shapes, groups, n_permutations=99, **settings).p_value


def test_it_gives_geomorphs_shares(shared):
    found = pdmlib.read_landmarks(shared / "formats" / "more" / "plethodon.csv")
    result = group_test(found.shapes, found.metadata["species"], size=True)
    assert result.size_r_squared == pytest.approx(0.04516, abs=5e-5)
    assert result.r_squared == pytest.approx(0.13648, abs=5e-5)
    assert result.p_value <= 0.005
    by_size = group_test(found.shapes, np.log(centroid_size(found.shapes)))
    assert by_size.r_squared == pytest.approx(0.04516, abs=5e-5)


def test_the_share_is_between_over_total_on_all_coordinates(wings):
    aligned = pdmlib.align(wings) - pdmlib.align(wings).mean(axis=0)
    between = sum(20 * np.sum(aligned[half == HALVES].mean(axis=0) ** 2) for half in (0, 1))
    assert group_test(wings, HALVES).r_squared == pytest.approx(between / np.sum(aligned**2))


@pytest.mark.parametrize("n_repeats", [1, 3])
def test_random_groups_are_seldom_flagged(wings, n_repeats):
    rng = np.random.default_rng(0)
    shapes = np.repeat(wings, n_repeats, axis=0)
    shapes += rng.normal(0, 0.001, shapes.shape)
    groupings = [np.repeat(rng.permutation(HALVES), n_repeats) for _ in range(150)]
    assert 0.01 <= np.mean([p_value(shapes, groups) <= 0.05 for groups in groupings]) <= 0.08


def test_a_difference_that_size_explains_goes_with_size(wings):
    logs = 0.5 * HALVES + np.random.default_rng(0).normal(0, 0.2, 40)
    shapes = pdmlib.align(wings)
    shapes[:, 3, 1] += 0.3 * logs
    shapes *= (np.exp(logs) / centroid_size(shapes))[:, None, None]
    assert p_value(shapes, HALVES) == 0.01
    assert p_value(shapes, HALVES, size=True) > 0.1


def test_a_small_difference_within_each_specimen_is_found(wings):
    again = wings + np.random.default_rng(0).normal(0, 0.001, wings.shape)
    again[:, 0, 0] += 0.002
    assert p_value(np.r_[wings, again], ["first"] * 40 + ["second"] * 40) == 0.01


def test_missing_labels_and_landmarks_are_borne(wings):
    labels = ["", None, np.nan, *HALVES[3:].astype(str)]
    expected = group_test(wings[3:], HALVES[3:]).r_squared
    assert group_test(wings, labels).r_squared == pytest.approx(expected)
    gappy = wings.copy()
    gappy[5, 2] = np.nan
    assert group_test(gappy, labels).r_squared == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(
    ("groups", "message"),
    [([1, 2], "each of the 40"), (["a"] * 40, "two or more"), (range(40), "more shapes than")],
)
def test_bad_groups_are_named(wings, groups, message):
    with pytest.raises(ValueError, match=message):
        group_test(wings, groups)
