import numpy as np
import pytest

from pdmlib import LinearPDM, PolynomialPDM
from pdmlib.datasets import make_tadpoles, make_watches

TADPOLES = make_tadpoles().shapes


def test_two_quadratic_modes_explain_tadpoles():
    model = PolynomialPDM(0.95, align=False).fit(TADPOLES)
    np.testing.assert_allclose(model.explained_variance_ratio_.cumsum(), [0.84, 0.994], atol=0.01)


@pytest.mark.parametrize("degree", [2, 4, 6])
def test_no_degree_follows_a_whole_turn(degree):
    assert PolynomialPDM(0.99, degree, align=False).fit(make_watches().shapes).n_modes_ == 2


def test_degree_one_is_the_linear_model():
    straight, linear = PolynomialPDM(3, degree=1).fit(TADPOLES), LinearPDM(3).fit(TADPOLES)
    np.testing.assert_allclose(straight.transform(TADPOLES), linear.params_, atol=1e-6)


def test_a_parabola_is_recovered_exactly():
    def shapes(x):
        return np.stack([np.c_[x, 0.2 * x**2], np.c_[0 * x, 0 * x + 1]], axis=1)

    model = PolynomialPDM(0.999, degree=3, align=False).fit(shapes(np.linspace(-1, 1, 9)))
    fresh = shapes(np.array([-0.9, 0.1, 1.2]))
    assert model.n_modes_ == 1
    np.testing.assert_allclose(model.reconstruct(fresh), fresh, atol=1e-6)


def test_projection_beats_replaying_the_papers_steps():
    model = PolynomialPDM(2, align=False).fit(TADPOLES)
    np.testing.assert_allclose(model.encode(TADPOLES), model.params_, atol=1e-9)
    replayed, projected = (
        np.sum((model.inverse_transform(encode(TADPOLES)) - TADPOLES) ** 2)
        for encode in (model.encode, model.transform)
    )
    assert projected < replayed


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"degree": 0}, "degree"), ({"degree": 9}, "Too few shapes"), ({"n_modes": 0}, "n_modes")],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        PolynomialPDM(**settings).fit(TADPOLES[:8])
