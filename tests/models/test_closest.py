"""What all three models share: the closest-shape solve, legality, invariance and bad input."""

import copy
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import least_squares, lsq_linear
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import pdmlib
from pdmlib import MLPPDM, LinearPDM, PolynomialPDM
from pdmlib.datasets import make_tadpoles, make_watches, tadpole
from pdmlib.widgets.pull_explorer import pulled

TRAIN = make_tadpoles(120, random_state=1).shapes
FRESH = make_tadpoles(30, random_state=2).shapes
TIP = slice(19, 25)
MODELS = [LinearPDM(4), PolynomialPDM(2), MLPPDM(2)]


def moved(shapes, angle=1.0, scale=3.0):
    turn = Rotation.from_euler("z", angle).as_matrix()[:2, :2]
    return scale * (shapes @ turn + [2, -1])


@pytest.fixture(scope="module", params=[(m, a) for m in MODELS for a in (False, True)], ids=str)
def model(request):
    return clone(request.param[0]).set_params(align=request.param[1]).fit(TRAIN)


@pytest.fixture(params=MODELS, ids=str)
def unfitted(request):
    return clone(request.param)


def test_a_models_own_shapes_come_back(model):
    params = model.params_[:20]
    shapes = model.inverse_transform(params)
    np.testing.assert_allclose(model.transform(shapes), params, atol=1e-4)
    shapes = moved(shapes) if model.align else shapes
    np.testing.assert_allclose(model.reconstruct(shapes), shapes, atol=1e-3)
    cut = shapes.copy()
    cut[:, TIP] = np.nan
    np.testing.assert_allclose(model.reconstruct(cut), shapes, atol=0.1)


def test_training_scores_agree(model):
    assert model.score(TRAIN) == pytest.approx(model.explained_variance_ratio_.sum(), abs=3e-3)
    assert 0.97 < model.score(FRESH) < 1
    assert 0.5 < model.score(FRESH[:1]) < 1


def test_legal_shapes_are_left_alone_and_wild_ones_tamed(model):
    legal = np.concatenate([model.sample(30), model.sweep(0), model.sweep(1)])
    np.testing.assert_allclose(model.constrain(legal), legal, atol=2e-3)
    tame = model.constrain(tadpole([-4, 4, 0], [1, 3, 4]))
    params = model.transform(tame)
    np.testing.assert_allclose(np.clip(params, *model.limits_.T), params, atol=1e-3)
    np.testing.assert_allclose(model.constrain(tame), tame, atol=1e-3)


def test_a_weighted_fit_is_the_true_minimum(model):
    weights = np.random.default_rng(0).uniform(0.01, 1, 30)
    target = moved(FRESH[0]) if model.align else FRESH[0]
    found = model.closest(target[None], weights[None], legal=False)

    def residual(x):
        shape = model.inverse_transform(x[None, 4:])[0]
        shape = shape @ [[x[0], x[1]], [-x[1], x[0]]] + x[2:4] if model.align else shape
        return (np.sqrt(weights)[:, None] * (shape - target)).ravel()

    pose = (
        [*found.pose.scale * found.pose.rotation[0, 0], *found.pose.offset[0]]
        if model.align
        else [0] * 4
    )
    best = least_squares(residual, np.r_[pose, found.params[0]])
    assert weights @ ((found.shape[0] - target) ** 2).sum(1) == pytest.approx(2 * best.cost, 1e-3)


def test_weight_zero_is_a_missing_landmark(model):
    spoilt, cut, weights = FRESH.copy(), FRESH.copy(), np.full(30, 7.0)
    spoilt[:, TIP], cut[:, TIP], weights[TIP] = 99, np.nan, 0
    np.testing.assert_allclose(model.constrain(spoilt, weights), model.constrain(cut), atol=1e-8)


def test_an_answer_does_not_depend_on_the_batch(model):
    mixed = FRESH.copy()
    mixed[::2, TIP] = np.nan
    alone = [model.reconstruct(shape[None])[0] for shape in mixed[:4]]
    np.testing.assert_allclose(model.reconstruct(mixed)[:4], alone, atol=1e-4)
    many = np.tile(FRESH, (70, 1, 1))
    np.testing.assert_allclose(model.reconstruct(many)[-30:], model.reconstruct(FRESH), atol=1e-6)


def test_noise_pulls_towards_the_mean(model):
    free, pulled = (model.closest(FRESH, noise=noise).params for noise in (0, 10))
    assert np.abs(pulled).mean() < 0.7 * np.abs(free).mean()


def test_models_survive_saving_and_pickling(model, tmp_path):
    pdmlib.save(model, tmp_path / "model.pdm")
    for twin in pdmlib.load(tmp_path / "model.pdm"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(twin.constrain(FRESH), model.constrain(FRESH))


def test_linear_limits_are_three_deviations_and_part_of_the_solve():
    model = LinearPDM(4, align=False).fit(TRAIN)
    np.testing.assert_allclose(model.limits_[:, 1], 3 * model.params_.std(axis=0, ddof=1))
    target, weights = tadpole(4, 3), np.linspace(0.01, 1, 30)
    root = np.sqrt(np.repeat(weights, 2))
    goal = root * (target - model.mean_).ravel()
    best = lsq_linear((model.components_ * root).T, goal, model.limits_.T, "bvls").x
    found = model.constrain([target], weights)
    np.testing.assert_allclose(found, model.inverse_transform([best]), atol=1e-5)


def test_the_linear_model_needs_three_modes_for_tadpoles_and_two_for_watches():
    assert LinearPDM(0.95, align=False).fit(make_tadpoles().shapes).n_modes_ == 3
    assert LinearPDM(0.99, align=False).fit(make_watches().shapes).n_modes_ == 2


@pytest.mark.parametrize("kind", [PolynomialPDM, MLPPDM])
@pytest.mark.parametrize("cloud", ["ring", "L"])
def test_curved_models_keep_out_of_empty_places(kind, cloud):
    rng = np.random.default_rng(0)
    points = rng.uniform(-1, 1, (900, 2))
    radius = np.linalg.norm(points, axis=1)
    points = points[(radius > 0.7) & (radius < 1) if cloud == "ring" else points.min(1) < -0.5]

    def shapes_at(tips):
        return np.stack([0 * tips, 0 * tips + 3, tips], axis=1)

    model = kind(2, align=False).fit(rng.normal(shapes_at(points), 0.002))
    wild = shapes_at(rng.uniform(-1.5, 1.5, (200, 2)))
    for shapes in model.sample(500), model.sweep(0, 30), model.sweep(1, 30), model.constrain(wild):
        assert cdist(shapes[:, 2], points).min(axis=1).max() < 0.35
    moves = np.linalg.norm(model.constrain(wild) - wild, axis=(1, 2))
    assert np.all(moves < cdist(wild[:, 2], points).min(axis=1) + 0.05)
    np.testing.assert_allclose(model.sample(2000)[:, 2].std(axis=0), points.std(axis=0), rtol=0.1)


def test_transform_reaches_a_quarter_of_the_range_beyond_the_training_shapes():
    model = PolynomialPDM(1, degree=1, align=False).fit(tadpole(0, np.linspace(1, 2, 20)))
    ends = tadpole(0, [0.1, 9])
    np.testing.assert_allclose(model.reconstruct(ends), tadpole(0, [0.75, 2.25]), atol=1e-6)
    np.testing.assert_allclose(model.constrain(ends), tadpole(0, [1, 2]), atol=1e-6)


@pytest.mark.parametrize("align", [False, True])
def test_training_shapes_may_all_have_gaps(unfitted, align):
    gappy = TRAIN.copy()
    gappy[np.random.default_rng(0).random(TRAIN.shape[:2]) < 0.2] = np.nan
    before = gappy.copy()
    whole = clone(unfitted.set_params(align=align)).fit(TRAIN)
    assert unfitted.fit(gappy).score(FRESH) > whole.score(FRESH) - 0.002
    assert np.abs(unfitted.reconstruct(gappy) - TRAIN).mean() < 0.03
    np.testing.assert_array_equal(gappy, before)


def test_three_dimensions_in_any_pose(unfitted):
    solid = np.dstack([TRAIN, np.cos(np.arange(30)) + 0 * TRAIN[..., 0]])
    posed = solid @ Rotation.random(len(solid), 0).as_matrix() + 5
    cut = posed[100:].copy()
    cut[:, TIP] = np.nan
    assert np.abs(unfitted.fit(posed[:100]).reconstruct(cut) - posed[100:]).mean() < 0.03


@settings(max_examples=4)
@given(st.floats(-3, 3), st.integers(-6, 6), st.booleans(), st.permutations(range(40)))
@pytest.mark.parametrize("kind", MODELS, ids=str)
def test_order_pose_and_units_change_nothing(kind, angle, exponent, align, order):
    scale, shapes = 10.0**exponent, TRAIN[:40]
    first = clone(kind).set_params(align=align).fit(shapes)
    second = clone(first).fit(moved(shapes, angle, scale)[order])
    expected = moved(first.constrain(FRESH), angle, scale)
    found = second.constrain(moved(FRESH, angle, scale))
    np.testing.assert_allclose(found, expected, atol=1e-3 * scale)


def test_cross_validation(unfitted):
    assert cross_val_score(unfitted, TRAIN, cv=2).min() > 0.95


def test_bad_training_sets(unfitted):
    infinite = TRAIN.copy()
    infinite[3, 4] = np.inf
    for shapes, message in [
        (TRAIN[0], "n_shapes, n_landmarks, n_dims"),
        (TRAIN[:1], "Too few shapes"),
        (TRAIN[[0] * 9], "identical"),
        (infinite, "Shape 3, landmark 4 is infinite"),
    ]:
        with pytest.raises(ValueError, match=message):
            unfitted.fit(shapes)
    for call in unfitted.sample, unfitted.sweep, lambda: unfitted.transform(TRAIN):
        with pytest.raises(NotFittedError):
            call()


def test_bad_questions(model):
    for call, message in [
        (lambda: model.transform(FRESH[:, :9]), "9 landmarks"),
        (lambda: model.transform(FRESH * [1, np.inf]), "infinite"),
        (lambda: model.inverse_transform(np.zeros((2, 9))), "Parameters must be"),
        (lambda: model.constrain(FRESH, np.ones(7)), "one per landmark"),
        (lambda: model.constrain(FRESH, -np.ones(30)), "not negative"),
        (lambda: model.constrain(FRESH, np.zeros(30)), "no known landmark with weight"),
        (lambda: model.sweep(9), "no mode 9"),
        (lambda: model.sample(0), "at least 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    if model.align:
        with pytest.raises(ValueError, match="Shape 0 has no size"):
            model.reconstruct(0 * FRESH)


def test_a_refused_fit_leaves_the_model_as_it_was(model):
    again, expected = copy.deepcopy(model), model.constrain(FRESH)
    with pytest.raises(ValueError, match="identical"):
        again.fit(make_watches(1).shapes[[0] * 9])
    np.testing.assert_array_equal(again.constrain(FRESH), expected)
    again = clone(model).set_params(n_modes=-1)
    with pytest.raises(ValueError, match="n_modes"):
        again.fit(TRAIN)
    with pytest.raises(NotFittedError):
        again.sample()


def test_a_pipeline_can_give_a_table(unfitted):
    cut = FRESH.copy()
    cut[::2, TIP] = np.nan
    pipeline = make_pipeline(unfitted).set_output(transform="pandas").fit(TRAIN)
    table = pipeline.transform(cut)
    assert list(table)[:2] == ["mode0", "mode1"]
    np.testing.assert_array_equal(
        table, clone(unfitted).set_output(transform="default").fit(TRAIN).transform(cut)
    )
    assert pipeline.score(cut) > 0.95


def test_a_random_state_object_will_do():
    first, second = (MLPPDM(random_state=np.random.RandomState(3)).fit(TRAIN) for _ in range(2))
    assert first.n_modes_ == 2
    np.testing.assert_array_equal(*(m.sample(3, np.random.RandomState(1)) for m in (first, second)))


@pytest.mark.parametrize("align", [False, True])
def test_the_manuals_own_model_takes_gaps_and_pins(align):
    manual = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    names = {}
    exec(
        next(b for b in re.findall(r"```python\n(.*?)```", manual, re.S) if "SplinePDM" in b), names
    )
    cut = TRAIN.copy()
    cut[::3, TIP] = np.nan
    model = names["SplinePDM"](align).fit(cut)
    assert np.abs(model.reconstruct(cut) - TRAIN)[::3, TIP].mean() < 0.15
    pin = model.sweep()[2, 22]
    np.testing.assert_allclose(pulled(model, {22: pin})[22], pin, atol=0.1 * np.abs(pin).max())


@pytest.mark.parametrize("kind", [PolynomialPDM, MLPPDM])
def test_constraining_twice_is_constraining_once(kind):
    wings = pdmlib.datasets.mosquito_wings().shapes
    model, size = kind().fit(wings), wings.std(axis=1).mean()
    once = model.constrain(np.random.default_rng(0).normal(wings, 0.2 * size))
    np.testing.assert_allclose(model.constrain(once), once, atol=1e-5 * size)
