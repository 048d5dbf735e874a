import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter1d
from sklearn.decomposition import PCA
from sklearn.model_selection import KFold, LeaveOneOut

from pdmlib import MLPPDM, LinearPDM, datasets, metrics

LINEAR = LinearPDM(align=False)
TADPOLES = datasets.make_tadpoles(40).shapes
MEASURES = [metrics.compactness, metrics.generalisation, metrics.specificity]


def flagged(params):
    return metrics.dependence_test(params, n_permutations=199).dependent


def test_compactness_is_cumulative_variance():
    expected = PCA(4).fit(TADPOLES.reshape(40, -1)).explained_variance_ratio_.cumsum()
    curve = metrics.compactness(LINEAR, TADPOLES, 4)
    assert_allclose(curve.values, expected)
    assert curve.n_modes.tolist() == [1, 2, 3, 4]


def test_leave_one_out_is_total_error_over_total_variance():
    flat, error, variance = TADPOLES.reshape(40, -1), 0, 0
    for train, test in LeaveOneOut().split(flat):
        pca = PCA(2).fit(flat[train])
        error += np.sum((flat[test] - pca.inverse_transform(pca.transform(flat[test]))) ** 2)
        variance += np.sum((flat[test] - pca.mean_) ** 2)
    curve = metrics.generalisation(LINEAR, TADPOLES, [2], cv=LeaveOneOut())
    assert curve.values[0] == pytest.approx(error / variance)
    assert 0 < curve.errors[0] < curve.values[0] / 2


def test_groups_keep_copies_out_of_training():
    copies = np.repeat(np.random.default_rng(0).normal(size=(8, 30, 2)), 5, axis=0)
    people = np.repeat(list("abcdefgh"), 5)
    leaking = KFold(5, shuffle=True, random_state=0)
    assert metrics.generalisation(LINEAR, copies, [5], cv=leaking).values[0] < 0.6
    alone = metrics.generalisation(LINEAR, copies[::5], [5]).values
    assert_allclose(metrics.generalisation(LINEAR, copies, [5]).values, alone)
    assert metrics.generalisation(LINEAR, copies, [5], groups=people).values[0] > 0.75
    seen, unseen = (metrics.specificity(LINEAR, copies, [5], groups=g) for g in (None, people))
    assert unseen.values[0] > seen.values[0]


def test_the_perceptron_is_more_specific_on_watches():
    watches = datasets.make_watches(60).shapes
    assert metrics.specificity(LINEAR, watches, [2]).values[0] > 0.3
    assert metrics.specificity(MLPPDM(align=False), watches, [1]).values[0] < 0.12


@pytest.mark.parametrize("measure", MEASURES)
def test_curves_ignore_units_and_pose_and_accept_gaps(measure):
    expected = measure(LinearPDM(), TADPOLES, 2).values
    assert_allclose(measure(LinearPDM(), 1e6 * TADPOLES + 3, 2).values, expected, rtol=1e-5)
    gappy = TADPOLES.copy()
    gappy[3, 5] = np.nan
    assert_allclose(measure(LinearPDM(), gappy, 2).values, expected, rtol=0.05)
    assert np.isnan(gappy[3, 5]).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_modes": 0}, "n_modes"),
        ({"n_modes": 0.95}, "n_modes"),
        ({"groups": [1, 2]}, "each of the 40"),
        ({"groups": [1] * 40}, "2 groups"),
    ],
)
def test_bad_curve_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        metrics.generalisation(LINEAR, TADPOLES, **settings)


@pytest.mark.parametrize("make", [datasets.make_tadpoles, datasets.make_watches])
def test_bending_and_turning_are_flagged(make):
    sets = [make(random_state=seed).shapes for seed in range(100, 120)]
    assert all(flagged(LinearPDM(align=False).fit(shapes).params_) for shapes in sets)


@pytest.mark.parametrize("n_shapes", [30, 200])
def test_correlated_gaussians_are_not(n_shapes):
    rng = np.random.default_rng(0)
    sets = rng.normal(size=(50, n_shapes, 3)) @ rng.normal(size=(3, 3))
    assert sum(map(flagged, sets)) <= 3


def test_repeats_and_frames_do_not_pass_for_dependence():
    rng = np.random.default_rng(0)
    repeats = np.repeat(rng.normal(size=(20, 30, 5)), 3, axis=1) + rng.normal(0, 0.01, (20, 90, 5))
    drifts = gaussian_filter1d(rng.normal(size=(20, 600, 3)), 8, axis=1)
    assert sum(map(flagged, repeats)) <= 1 and sum(map(flagged, drifts)) <= 2
    drifts[0, :, 1] = drifts[0, :, 0] ** 2
    assert flagged(drifts[0])


def test_frames_are_held_out_in_blocks_of_time(field_data):
    dance = datasets.dancer().shapes[:1100]
    found, blocked, shuffled = (
        metrics.generalisation(LinearPDM(), dance, [4], cv=cv).values[0]
        for cv in (5, KFold(5), KFold(5, shuffle=True, random_state=0))
    )
    assert found == pytest.approx(blocked, rel=0.1) and found > 1.2 * shuffled


def test_the_dependent_pair_is_named_in_any_units():
    params = np.random.default_rng(0).uniform(-1, 1, (5000, 4))
    params[:, 3] = params[:, 1] ** 2
    result = metrics.dependence_test(params)
    assert (result.pair, result.p_value) == ((1, 3), 0.001)
    assert result.strength > 0.99 > 0.2 > result.strengths[0, 2]
    assert_array_equal(result.null, metrics.dependence_test(params).null)
    assert_allclose(metrics.dependence_test(params * 1e-6).strengths, result.strengths)


def test_one_mode_or_a_constant_is_never_dependent():
    column = np.random.default_rng(0).normal(size=(30, 1))
    assert metrics.dependence_test(column).p_value == 1
    assert metrics.dependence_test(np.hstack([column, 0 * column, 2 * column])).p_value == 1


@pytest.mark.parametrize(
    ("params", "message"),
    [(TADPOLES, "params_"), (np.eye(3), "Too few"), (np.full((9, 2), np.inf), "row 0")],
)
def test_bad_parameters_are_named(params, message):
    with pytest.raises(ValueError, match=message):
        metrics.dependence_test(params)
