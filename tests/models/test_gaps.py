"""Missing landmarks: they are filled as well as the others allow, and do not bend the model."""

import tracemalloc

import numpy as np
import pytest
from sklearn.base import clone

from pdmlib import MLPPDM, LinearPDM, PolynomialPDM, datasets


def with_holes(shapes, share, seed=0):
    hidden = np.random.default_rng(seed).random(shapes.shape[:2]) < share
    return np.where(hidden[..., None], np.nan, shapes)


def regression(train, test, hidden):
    """Plain Gaussian regression of some landmarks on the others, in a shared frame."""
    seen = [np.delete(x, hidden, axis=1).reshape(len(x), -1) for x in (train, test)]
    known, new = (np.c_[x, np.ones(len(x))] for x in seen)
    weights = np.linalg.lstsq(known, train[:, hidden].reshape(len(train), -1))[0]
    return (new @ weights).reshape(len(test), len(hidden), -1)


@pytest.fixture(scope="module")
def wings():
    return datasets.mosquito_wings().shapes


@pytest.mark.parametrize("model", [LinearPDM(2), PolynomialPDM(2), MLPPDM(2)], ids=str)
def test_few_modes_fill_as_well_as_gaussian_regression(model):
    rng = np.random.default_rng(0)
    spreads = 1 / np.arange(1, 21) ** 1.5
    shapes = ((rng.normal(size=(700, 20)) * spreads) @ rng.normal(size=(20, 20))).reshape(-1, 10, 2)
    train, test, hidden = shapes[:500], shapes[500:], [2, 7]
    cut = test.copy()
    cut[:, hidden] = np.nan
    model = clone(model).set_params(align=False).fit(train)
    ours, theirs = model.reconstruct(cut)[:, hidden], regression(train, test, hidden)
    assert np.abs(ours - test[:, hidden]).mean() < 1.1 * np.abs(theirs - test[:, hidden]).mean()
    np.testing.assert_array_equal(model.fill(cut)[:, hidden], ours)
    np.testing.assert_array_equal(*(np.delete(x, hidden, axis=1) for x in (model.fill(cut), test)))


def test_a_hidden_marker_does_not_spoil_the_dancers_others(field_data):
    dance = datasets.dancer().shapes
    model, dance = LinearPDM().fit(dance), dance[~np.isnan(dance).any(axis=(1, 2))]
    cut, faint = dance.copy(), np.r_[1e-3, np.ones(15)]
    cut[:, 0] = np.nan

    def errors(fits):
        return np.linalg.norm(fits - dance, axis=2)[:, 1:].mean(axis=1)

    whole = errors(model.reconstruct(dance))
    assert np.all(errors(model.reconstruct(cut)) < 1.02 * whole)
    assert np.all(errors(model.closest(cut, legal=False).shape) < 1.2 * whole)
    assert np.all(errors(model.constrain(dance, faint)) < 1.2 * errors(model.constrain(dance)))


@pytest.mark.parametrize("model", [LinearPDM(), LinearPDM(5), PolynomialPDM(3)], ids=str)
def test_shares_claimed_from_gappy_wings_are_true(wings, model):
    model = clone(model).fit(with_holes(wings, 0.3))
    assert model.explained_variance_ratio_.sum() == pytest.approx(model.score(wings), abs=0.03)


@pytest.mark.parametrize("n_modes", [2, 5, 10])
def test_gaps_do_not_flatter_held_out_shapes(wings, n_modes):
    model, test = LinearPDM(n_modes).fit(wings[::2]), np.tile(wings[1::2], (5, 1, 1))
    whole, gappy = (np.divide(*model.unexplained(x)) for x in (test, with_holes(test, 0.3)))
    assert gappy == pytest.approx(whole, rel=0.12)


def test_filling_is_linear_in_the_landmarks():
    rng = np.random.default_rng(0)
    shapes = rng.normal(size=(30, 3)) @ rng.normal(0, 0.05, (3, 9000)) + rng.normal(size=9000)
    shapes = rng.normal(shapes, 0.001).reshape(30, 3000, 3)
    cut = with_holes(shapes, 0.1)
    tracemalloc.start()
    model = LinearPDM(3).fit(cut)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * shapes.nbytes
    assert np.abs(model.fill(cut) - shapes).max() < 0.02


def test_a_point_of_little_weight_does_not_fill_a_gap(wings):
    model, spoilt, weights = LinearPDM().fit(wings), wings[:9].copy(), np.ones(18)
    spoilt[:, 3], weights[3], weights[4] = spoilt[:, 12], 1e-6, 0
    np.testing.assert_allclose(
        *(model.constrain(x, weights) for x in (spoilt, wings[:9])), atol=1e-3
    )


@pytest.mark.parametrize("known", [2, 3])
@pytest.mark.parametrize("model", [LinearPDM(1.0), PolynomialPDM(2)], ids=str)
def test_very_few_points_still_give_a_shape_of_the_right_size(wings, model, known):
    cut = np.full_like(wings, np.nan)
    cut[:, 0 : 4 * known : 4] = wings[:, 0 : 4 * known : 4]
    assert np.abs(clone(model).fit(wings).fill(cut) - wings).mean() < 0.1 * wings[0].std(0).max()


@pytest.mark.parametrize("model", [LinearPDM(4), PolynomialPDM(2), MLPPDM(2)], ids=str)
def test_shapes_much_noisier_than_the_training_shapes_are_filled_calmly(model):
    clean = datasets.make_tadpoles(200, noise=0).shapes
    cut = np.random.default_rng(0).normal(clean[150:], 0.1)
    cut[:, 19:25] = np.nan
    errors = np.linalg.norm(clone(model).fit(clean[:150]).fill(cut) - clean[150:], axis=2)
    assert errors[:, 19:25].mean() < 0.2
