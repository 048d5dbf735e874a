import numpy as np
import pytest
from matplotlib.colors import same_color
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError

from pdmlib import MLPPDM, LinearPDM, datasets, metrics, plots

TADPOLES = datasets.make_tadpoles(30)
MODEL = LinearPDM(3, align=False).fit(TADPOLES.shapes)
AWKWARD = r"_$\nonsense{$ <b>"


@pytest.fixture
def ax():
    """Axes whose figure must render once the test is over."""
    figure = Figure(figsize=(3, 2), dpi=30)
    yield figure.subplots()
    figure.draw_without_rendering()


def drawn(ax):
    """The landmarks of each shape on the axes, about their own centre."""
    points = np.array([line.get_xydata() for line in ax.lines])
    return points - points.mean(axis=1, keepdims=True)


def centred(shapes):
    return shapes - shapes.mean(axis=1, keepdims=True)


def test_shapes_are_drawn_where_they_lie(ax):
    watches = datasets.make_watches(2)
    assert plots.shapes(watches.shapes[0], watches.parts, y_down=True, ax=ax) is ax
    assert_allclose(ax.lines[0].get_xydata(), watches.shapes[0])
    assert len(ax.collections[0].get_segments()[0]) == 2 * (11 + 4 + 2)
    assert (ax.get_aspect(), ax.yaxis_inverted()) == (1, True)


def test_a_gallery_keeps_scale_and_never_overlaps(ax):
    plots.gallery(TADPOLES.shapes[:5], labels=[AWKWARD] * 5, columns=3, y_down=True, ax=ax)
    assert_allclose(drawn(ax), centred(TADPOLES.shapes[:5]) * [1, -1], atol=1e-9)
    first, second, _, below, _ = (line.get_xydata() for line in ax.lines)
    assert first[:, 0].max() < second[:, 0].min()
    assert below[:, 1].max() < first[:, 1].min()
    assert [text.get_text() for text in ax.texts] == [AWKWARD] * 5


@pytest.mark.parametrize(("sd", "reach"), [(None, 3), (2, 2)])
def test_modes_show_the_models_own_shapes(ax, sd, reach):
    plots.modes(MODEL, TADPOLES.parts, n=3, sd=sd, ax=ax)
    ends = MODEL.inverse_transform(np.diag(reach * np.sqrt(MODEL.explained_variance_)))
    assert_allclose(drawn(ax)[2::3], centred(ends), atol=1e-9)
    assert same_color(ax.lines[0].get_color(), plots.COLOURS["linear"])


def test_a_solid_shape_has_three_views_and_may_have_gaps(ax):
    solid = np.random.default_rng(0).normal(size=(8, 3))
    plots.shapes(solid, ax=ax)
    views = ax.lines[0].get_xydata().reshape(3, 8, 2)
    expected = np.array([solid[:, plane] for plane in ([0, 1], [2, 1], [0, 2])])
    assert_allclose(centred(views), centred(expected))
    gappy = np.array([solid, solid])
    gappy[0, 2] = np.nan
    plots.rows({AWKWARD: gappy}, headings=[AWKWARD], ax=ax)
    assert np.isfinite(ax.get_xlim()).all()


@pytest.mark.parametrize("n_dims", [2, 3])
def test_a_shear_shears_the_grid(ax, n_dims):
    source = np.random.default_rng(0).normal(size=(12, n_dims))
    source[1] = source[0]
    target = source.copy()
    target[:, 0] += 0.5 * source[:, 1]
    plots.deformation(source, target, ax=ax)
    x, y = np.diff(ax.collections[0].get_segments()[-1], axis=0).T
    assert_allclose(x / y, 0.5, atol=1e-4)


def test_a_scattergram_separates_groups_and_keeps_their_names(ax):
    groups = np.where(np.arange(30) < 10, AWKWARD, "007")
    plots.scattergram(MODEL, (0, 2), groups=groups, ax=ax)
    assert_allclose(ax.collections[1].get_offsets(), MODEL.params_[:10, [0, 2]])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["007", AWKWARD]
    assert ax.get_ylabel() == "$b_{3}$ (6.7%)"


def test_the_network_has_the_models_layers(ax):
    plots.network(MLPPDM(n_modes=2, n_neurons=4, n_inputs=3).fit(TADPOLES.shapes), ax=ax)
    links, *layers = ax.collections
    assert [len(layer.get_offsets()) for layer in layers] == [3, 4, 2, 4, 3]
    assert len(links.get_segments()) == 2 * (12 + 8)


def test_curves_and_spreads_show_their_values(ax):
    curve = metrics.generalisation(MODEL, TADPOLES.shapes, 3)
    plots.curves({"linear": curve, AWKWARD: curve}, AWKWARD, log=True, ax=ax)
    assert_allclose(ax.lines[0].get_ydata(), curve.values)
    plots.spread([AWKWARD, 6], {"perceptron": [[0.1, 0.2, 0.9], [0.3, 0.4, 0.5]]}, ax=ax)
    assert len(ax.lines[-2].get_ydata()) == 6
    assert_allclose(ax.lines[-1].get_ydata(), [0.2, 0.4])


def test_bad_input_is_named(ax):
    with pytest.raises(NotFittedError):
        plots.modes(LinearPDM(), ax=ax)
    with pytest.raises(ValueError, match="from 0 to 2"):
        plots.scattergram(MODEL, (0, 3), ax=ax)
    with pytest.raises(ValueError, match="1 labels for 30"):
        plots.gallery(TADPOLES.shapes, labels=["a"], ax=ax)
