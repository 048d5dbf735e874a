"""Copies and neighbouring frames are not new examples, and must not change what a model learns."""

import numpy as np
import pytest

from pdmlib import MLPPDM, LinearPDM, PolynomialPDM, datasets
from pdmlib.datasets import make_tadpoles, tadpole

RECORDINGS = ["swimming_fish", "running_mouse", "dancer"]


@pytest.mark.parametrize("kind", [PolynomialPDM, MLPPDM])
def test_wings_digitised_twice_give_the_model_of_the_wings_alone(kind):
    wings, rng = datasets.mosquito_wings().shapes, np.random.default_rng(0)
    click = 0.003 * wings.std(axis=1).mean()
    twice = rng.permutation(rng.normal(np.tile(wings[:40], (2, 1, 1)), click))
    alone, model = kind().fit(wings[:40]), kind().fit(twice)
    assert abs(model.n_modes_ - alone.n_modes_) <= 1
    assert model.score(wings[40:]) == pytest.approx(alone.score(wings[40:]), abs=0.04)
    np.testing.assert_allclose(model.params_.std(axis=0)[0], alone.params_.std(axis=0)[0], rtol=0.2)
    assert len(model.params_) == 80


@pytest.mark.parametrize("n_frames", [100, 600])
@pytest.mark.parametrize("align", [False, True])
@pytest.mark.parametrize("kind", [PolynomialPDM, MLPPDM])
def test_many_frames_of_one_tadpole_do_not_shrink_the_legal_region(kind, align, n_frames):
    drawn, fresh = make_tadpoles(30).shapes, make_tadpoles(100, random_state=1).shapes
    still = np.random.default_rng(0).normal(drawn[[7] * n_frames], 0.005)
    alone, crowded = (
        np.abs(kind(align=align).fit(shapes).constrain(fresh) - fresh).mean()
        for shapes in (drawn, np.concatenate([drawn, still]))
    )
    assert crowded < 1.15 * alone


def test_mirror_images_are_learned():
    x, bends = np.linspace(-1, 1, 9), np.random.default_rng(0).uniform(0.2, 0.6, 20)
    bent = np.stack(np.broadcast_arrays(x, np.outer(bends, x**2)), axis=2)
    both = np.concatenate([bent, bent * [1, -1]])
    np.testing.assert_allclose(MLPPDM().fit(both).constrain(both), both, atol=0.01)


@pytest.mark.parametrize("n_frames", [30, 300])
def test_a_filmed_crank_still_has_one_mode(n_frames):
    angle = np.linspace(0, 5.5, n_frames)
    tips = np.outer(np.exp(1j * angle), [0, 0.5, 1])
    frames = np.random.default_rng(0).normal(np.stack([tips.real, tips.imag], axis=2), 0.005)
    model = MLPPDM(align=False).fit(frames)
    assert model.n_modes_ == 1
    np.testing.assert_allclose(np.linalg.norm(model.sweep(0, 50)[:, 2], axis=1), 1, atol=0.03)


def test_a_filmed_tadpole_has_its_two_modes():
    time = np.linspace(0, 60, 900)
    frames = tadpole(np.sin(time), 1.5 + 0.5 * np.sin(0.37 * time))
    model = MLPPDM(align=False).fit(np.random.default_rng(0).normal(frames, 0.01))
    assert model.n_modes_ == 2
    assert model.score(frames) > 0.995


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recordings_modes_do_not_depend_on_the_seed(field_data, name):
    shapes, align = getattr(datasets, name)().shapes, name != "running_mouse"
    shapes = shapes[~np.isnan(shapes).any(axis=(1, 2))]
    models = [MLPPDM(align=align, random_state=seed).fit(shapes) for seed in range(3)]
    assert len({model.n_modes_ for model in models}) == 1
    assert np.corrcoef([model.params_[:, 0] for model in models]).min() > 0.9


def test_a_block_of_the_dance_is_described_as_well_as_by_a_linear_model(field_data):
    dance = datasets.dancer().shapes
    train, test = dance[:1200], dance[1200:]
    model = MLPPDM().fit(train)
    assert model.unexplained(test)[0] < LinearPDM(model.n_modes_).fit(train).unexplained(test)[0]
