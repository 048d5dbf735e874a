import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit

import pdmlib
from pdmlib import MLPPDM, LinearPDM, datasets
from pdmlib.datasets import hand_error, make_tadpoles, make_watches, make_worms
from pdmlib.models.perceptron import delta
from pdmlib.models.perceptron.equations import Equations, Training
from pdmlib.models.perceptron.network import Network, spread_neurons
from pdmlib.models.perceptron.training import begin, refine, train

WATCHES = make_watches(300, random_state=99).shapes
TADPOLES = make_tadpoles(300, random_state=99).shapes


def fit(shapes, **settings):
    return MLPPDM(align=False, **settings).fit(shapes)


def as_points(plane):
    return np.stack([plane.real, plane.imag], axis=-1)


def arm(rng, n, reaches):
    """A chain of links, of three points each, whose joints swing by `reaches` each way."""
    headings = rng.uniform(np.negative(reaches), reaches, (n, len(reaches))).cumsum(axis=1)
    return as_points(np.repeat(np.exp(1j * headings) / 3, 3, axis=1).cumsum(axis=1))


def four_bar(rng, n):
    """A crank and rocker with a coupler point: a loop that is not an ellipse."""
    crank = np.exp(2j * np.pi * rng.random(n))
    span = np.abs(3 - crank)
    coupler = 3.2 * (3 - crank) / span * np.exp(1j * np.arccos((5.4 + span**2) / (6.4 * span)))
    return as_points(np.c_[0 * crank, crank, crank + coupler, crank + (0.5 + 0.6j) * coupler])


@pytest.mark.parametrize("seed", range(3))
def test_thirty_watches_have_one_true_mode(seed):
    model = fit(make_watches(30, random_state=seed).shapes)
    assert model.n_modes_ == 1
    assert model.score(WATCHES) > 0.995
    assert hand_error(model.sweep(0, 100)) < 0.02
    assert hand_error(model.constrain(0.5 * WATCHES)) < 0.02


@pytest.mark.parametrize("seed", range(3))
def test_ten_watches_are_enough_for_a_loop(seed):
    model = fit(make_watches(10, random_state=seed).shapes, n_modes=1, cyclic=True)
    assert model.score(WATCHES) > 0.99
    assert hand_error(model.sweep(0, 100)) < 0.02
    np.testing.assert_allclose(*model.inverse_transform(model.limits_.T), atol=1e-9)


@pytest.mark.parametrize("noise", [0.0, 0.02, 0.06])
def test_tadpoles_have_two_uncorrelated_modes(noise):
    shapes = make_tadpoles(noise=noise).shapes
    model = fit(shapes)
    params = model.transform(shapes)
    assert model.n_modes_ == 2
    assert model.score(TADPOLES) > 0.993
    np.testing.assert_allclose(params.mean(axis=0), 0, atol=1e-4)
    np.testing.assert_allclose(np.cov(params.T), np.diag(model.explained_variance_), atol=1e-3)
    np.testing.assert_allclose(model.encode(shapes), params, atol=0.3)
    assert (
        np.ptp(datasets.head_size(model.sweep(0)))
        < 0.2
        < np.ptp(datasets.head_size(model.sweep(1)))
    )


def test_a_missing_tail_tip_is_filled_in():
    cut = TADPOLES.copy()
    cut[:, 19:25] = np.nan
    errors = np.linalg.norm(fit(make_tadpoles().shapes).reconstruct(cut) - TADPOLES, axis=2)
    assert errors[:, 19:25].mean() < 0.04


@pytest.mark.parametrize(
    ("reaches", "cyclic"),
    [([2.4, 2], False), ([np.pi, 1], False), ([np.pi, 1], True), ([1, 1.2, 1.2], False)],
)
def test_an_arm_has_a_mode_for_each_joint(reaches, cyclic):
    rng = np.random.default_rng(0)
    model = fit(rng.normal(arm(rng, 250, reaches), 0.01), cyclic=cyclic)
    assert model.n_modes_ == len(reaches)
    assert model.score(arm(rng, 100, reaches)) > 0.998
    links = np.linalg.norm(np.diff(model.sample(100), axis=1), axis=2)
    assert np.abs(3 * links - 1).mean() < 0.01


def test_an_open_arc_is_not_closed_across_its_gap():
    rng = np.random.default_rng(0)
    for _ in range(5):
        tips = fit(rng.normal(arm(rng, 40, [2.6]), 0.01)).sweep(0, 100)[:, -1]
        assert np.abs(np.arctan2(tips[:, 1], tips[:, 0])).max() < 2.65


@pytest.mark.parametrize("cyclic", [False, True])
def test_a_loop_need_not_be_an_ellipse(cyclic):
    rng = np.random.default_rng(0)
    model = fit(rng.normal(four_bar(rng, 40), 0.01), cyclic=cyclic)
    assert model.n_modes_ == 1
    assert model.score(four_bar(rng, 200)) > 0.999
    paces = np.linalg.norm(np.diff(model.sweep(0, 50), axis=0), axis=(1, 2))
    assert paces.std() < 0.1 * paces.mean()


@pytest.mark.parametrize("n_modes", [1, "auto"])
def test_gaussian_shapes_give_the_linear_model_and_lose_their_neurons(n_modes):
    rng = np.random.default_rng(0)
    shapes = rng.normal(rng.normal(size=(60, 3)) @ rng.normal(size=(3, 20)), 0.05).reshape(
        -1, 10, 2
    )
    model = fit(shapes, n_modes=n_modes)
    assert (model.n_modes_, model.n_neurons_) == (3 if n_modes == "auto" else 1, 1)
    linear = LinearPDM(model.n_modes_, align=False).fit(shapes)
    np.testing.assert_allclose(model.params_, linear.params_, atol=0.02)


def test_a_winding_curve_gets_sharper_neurons():
    def cams(turn):
        lobes = 0.3 * np.cos(3 * turn)
        return as_points(np.c_[0 * turn, np.exp(1j * turn) * (1 + lobes), 2 + lobes])

    rng = np.random.default_rng(0)
    model = fit(rng.normal(cams(rng.uniform(0, 2 * np.pi, 70)), 0.01))
    assert model.n_modes_ == 1
    assert model.score(cams(np.linspace(0, 2 * np.pi, 100))) > 0.998


def test_the_delta_rule_takes_automatic_sizes():
    model = fit(TADPOLES[:60], solver="delta", max_iter=2000)
    assert model.n_modes_ == 2
    assert model.score(TADPOLES) > 0.95


def test_copies_of_shapes_add_no_modes():
    assert fit(np.repeat(TADPOLES[:60], 3, axis=0)).n_modes_ == 2


def test_copies_of_shapes_leave_the_shapes_between_them_legal():
    model = fit(np.repeat(TADPOLES[:40], 10, axis=0))
    moved = np.abs(model.constrain(TADPOLES) - model.reconstruct(TADPOLES)).max(axis=(1, 2))
    assert np.median(moved) < 1e-3


@pytest.mark.parametrize("seed", range(1010, 1014))
def test_the_coarse_fit_to_ten_shapes_adds_no_modes(seed):
    assert fit(make_tadpoles(10, random_state=seed).shapes).n_modes_ == 2
    assert fit(make_watches(10, random_state=seed).shapes).n_modes_ == 1


def test_large_sets():
    assert fit(make_watches(601).shapes).n_modes_ == 1
    model = fit(make_worms(3000).shapes, n_modes=4)
    assert model.score(make_worms(300, random_state=1).shapes) > 0.988


def test_a_few_hundred_worms_are_not_left_folded():
    model = fit(make_worms(350, random_state=3).shapes, n_modes=4)
    assert model.score(make_worms(300, random_state=1).shapes) > 0.988


def test_the_first_order_stage_learns_from_the_rest():
    rng = np.random.default_rng(0)
    codes = rng.uniform(-1.7, 1.7, (3000, 1))
    exact = np.c_[codes, np.sin(2 * codes), np.cos(2 * codes)] / 1.4
    targets = rng.normal(exact, 0.05)
    hidden = spread_neurons(codes, 8, False, rng)
    state = train(begin(hidden, codes[:200], targets[:200], False), targets[:200], 30)
    before, after = (
        s._replace(codes=s.network.project(exact, s.codes)).error(exact)
        for s in (state, refine(state, targets))
    )
    assert after < 0.7 * before


def test_two_modes_of_real_hands_beat_two_linear_ones(field_data):
    hands = datasets.hands().shapes
    left = np.zeros(2)
    for fold in range(8):
        test = np.arange(40) % 8 == fold
        for i, model in enumerate([MLPPDM(2), LinearPDM(2)]):
            left[i] += np.sum((model.fit(hands[~test]).reconstruct(hands[test]) - hands[test]) ** 2)
    assert left[0] < 0.95 * left[1]


@pytest.mark.parametrize("cyclic", [False, True])
def test_eliminating_the_codes_gives_the_full_gauss_newton_equations(cyclic):
    rng = np.random.default_rng(0)
    q = 3 + cyclic
    network = Network(rng.normal(size=(3, q)), rng.normal(size=(4, q + 3)), cyclic)
    codes, targets, p = rng.normal(size=(9, 2)), rng.normal(size=(9, 4)), network.weights.size
    jacobian = approx_fprime(
        np.zeros(p + codes.size),
        lambda x: network.moved(x[:p])(codes + x[p:].reshape(9, 2)).ravel(),
    )
    by_weights, by_codes = jacobian[:, :p], jacobian[:, p:]
    by_weights -= by_codes @ np.linalg.lstsq(by_codes, by_weights)[0]
    system = Equations(Training(network, codes, np.zeros(4), 0.0), targets)
    np.testing.assert_allclose(np.triu(system.hessian - by_weights.T @ by_weights), 0, atol=1e-2)
    np.testing.assert_allclose(system.gradient, system.residual.ravel() @ by_weights, atol=1e-2)


def test_the_delta_rule_is_the_papers():
    scores = LinearPDM(3, align=False).fit(WATCHES[:8]).params_
    encoder, decoder, _ = delta.train_delta(scores, 1, 4, 5, np.random.default_rng(0))

    factor, sizes = np.sqrt(0.15 / scores.var(axis=0).sum()), [3, 4, 1, 4, 3]
    drawn = np.random.default_rng(0).uniform(-0.5, 0.5, (4, 4, 5))
    weights = [drawn[i, : sizes[i + 1], : sizes[i] + 1] for i in range(4)]
    changes = [0.0] * 4

    def signals(q):
        layers = [q]
        for i, w in enumerate(weights):
            total = w @ np.append(layers[-1], 1)
            layers.append(total if i % 2 else expit(total))
        return layers

    for q in np.tile(factor * scores + 0.5, (5, 1)):
        layers = signals(q)
        error = q - layers[4]
        for i, gain in [(3, 0.01), (2, 0.02), (1, 0.04), (0, 0.08)]:
            changes[i] = 0.9 * changes[i] + gain * np.outer(error, np.append(layers[i], 1))
            error = error @ weights[i][:, :-1] * (layers[i] * (1 - layers[i]) if i % 2 else 1)
            weights[i] += changes[i]
    expected = [(signals(factor * row + 0.5)[4] - 0.5) / factor for row in scores]
    np.testing.assert_allclose(decoder(encoder(scores)), expected, atol=1e-10)


@pytest.mark.parametrize(
    ("shapes", "n_modes", "epochs", "share"),
    [(make_watches(20).shapes, 1, 20_000, 0.99), (TADPOLES[:200], 2, 2000, 0.95)],
)
def test_the_papers_results(shapes, n_modes, epochs, share):
    model = fit(shapes, n_modes=n_modes, n_neurons=6, n_inputs=3, solver="delta", max_iter=epochs)
    assert share < model.score(shapes) < 0.999
    assert (model.n_inputs_, model.n_neurons_, model.n_iter_) == (3, 6, epochs)
    assert model.loss_curve_[-1] < 1 - share
    assert np.abs(model.limits_).max() < 10


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_modes": 0.95}, 'n_modes must be "auto" or a whole number'),
        ({"n_neurons": 0}, "n_neurons"),
        ({"n_modes": 3, "n_inputs": 2}, "need at least 3"),
        ({"solver": "adam"}, "solver"),
        ({"cyclic": "auto"}, "True or False"),
        ({"cyclic": True, "solver": "delta"}, "no loop"),
        ({"max_iter": 0}, "max_iter"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        fit(WATCHES[:20], **settings)


def test_one_winding_mode_is_encoded_better_than_by_the_mean():
    heads = datasets.trilobites().shapes
    heads = pdmlib.align(heads[~np.isnan(heads).any(axis=(1, 2))])
    model = fit(heads, n_modes=1)
    error = np.sum((model.inverse_transform(model.encode(heads)) - heads) ** 2)
    assert error < 0.5 * np.sum((heads - model.mean_) ** 2)
