"""The explorers' Python side: traits in, coordinates out, and the output that they leave."""

import base64
import io
import json
import re

import nbformat
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.interpolate import RegularGridInterpolator
from sklearn.exceptions import NotFittedError

import pdmlib
from pdmlib import datasets, widgets
from pdmlib.datasets import synthetic
from pdmlib.presentation import report
from pdmlib.presentation.report.chapters import FIELD_TRIALS
from pdmlib.widgets import frames, offline

LABEL = '<b>&"$\\x$ 漢'
TADPOLES, WATCHES = datasets.make_tadpoles(60), datasets.make_watches()
LINEAR = pdmlib.LinearPDM(3, align=False).fit(TADPOLES.shapes)


def unpack(packed):
    codes = np.frombuffer(base64.b64decode(packed["packed"]), "<u2").reshape(packed["shape"])
    return np.where(codes == frames.MISSING, np.nan, packed["low"] + packed["step"] * codes)


def look_up(table, values):
    """What a page makes of a table, worked out by SciPy."""
    shape = unpack(table["rest"])
    for grid in table["grids"]:
        moves, sliders = unpack(grid["moves"]), grid["sliders"]
        axes = [np.linspace(*table["limits"][i], len(moves)) for i in sliders]
        shape = shape + RegularGridInterpolator(axes, moves)(np.take(values, sliders))[0]
    return shape


@pytest.fixture(scope="module")
def seeds():
    return datasets.make_seeds(6)


@pytest.fixture(scope="module")
def asm(seeds):
    return pdmlib.ActiveShapeModel().fit(seeds.images[1:], seeds.shapes[1:], seeds.parts)


@pytest.fixture(scope="module")
def sorter(seeds):
    return pdmlib.FitClassifier(pdmlib.Outline(), calibrate=False).fit(seeds.images, seeds.labels)


@pytest.fixture(scope="module")
def makers(asm, sorter, seeds, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    Image.fromarray(seeds.images[0]).save(folder / "seed.png")
    holed = datasets.with_gaps(datasets.swim_tadpole(3000).shapes)  # too long to store whole
    return {
        "modes": lambda: widgets.modes({LABEL: LINEAR}, groups=[LABEL, "b"] * 30),
        "generators": widgets.generators,
        "search": lambda: widgets.search(asm, seeds.images[0]),
        "sensitivity": lambda: widgets.sensitivity({(LABEL, 1): LINEAR}),
        "label": lambda: widgets.label(folder),
        "repair": lambda: widgets.repair(holed, pdmlib.repair(holed), names=[LABEL] * 10),
        "pull": lambda: widgets.pull({LABEL: LINEAR}),
        "classifier": lambda: widgets.classifier(sorter, seeds.images, seeds.labels),
    }


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("kind", widgets.__all__)
def test_one_output_holds_the_view_a_still_and_the_same_state_every_time(makers, kind):
    data, _ = makers[kind]()._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in data
    assert data["text/plain"] == f"<pdmlib explorer: {kind}>"
    still = Image.open(io.BytesIO(base64.b64decode(data["image/png"]))).convert("HSV")
    assert (np.asarray(still)[: -still.height // 8, :, 2] < 200).mean() > 0.003
    about = data[offline.MIME]
    assert about["kind"] == kind and about["alt"]
    assert (about["state"] is None) == (kind == "label")
    assert len(json.dumps(about, allow_nan=False)) < 301_000
    assert about["state"] == makers[kind]().offline_state()


@given(st.integers(-6, 6), st.sampled_from([2, 3]))
def test_packing_keeps_points_in_any_units(power, n_dims):
    points = 10.0**power * (500 + np.random.default_rng(0).normal(size=(4, 5, n_dims)))
    points[1, 2] = np.nan
    np.testing.assert_allclose(
        unpack(frames.pack(points)), points, rtol=0, atol=10.0 ** (power - 4)
    )


def test_a_slider_is_in_standard_deviations_and_stops_at_three():
    explorer = widgets.modes(LINEAR)
    explorer.values = np.array([9, -1.5])
    assert explorer.values == [3, -1.5, 0]
    moves = (np.sqrt(LINEAR.explained_variance_) * [3, -1.5, 0]) @ LINEAR.components_
    np.testing.assert_allclose(explorer.shapes[0], LINEAR.mean_ + moves.reshape(-1, 2))
    np.testing.assert_allclose(unpack(explorer.frame["shapes"][0]), explorer.shapes[0], atol=1e-4)


def test_on_one_control_the_linear_hand_shrinks_while_the_perceptrons_turns():
    models = [pdmlib.LinearPDM(2, align=False), pdmlib.MLPPDM(1, align=False)]
    explorer = widgets.modes([model.fit(WATCHES.shapes) for model in models], WATCHES.parts)
    lengths = []
    for value in np.linspace(-3, 3, 13):
        explorer.values = [value]
        lengths.append(synthetic.minute_hand_length(np.array(explorer.shapes)))
    linear, network = np.ptp(lengths, axis=0)
    assert linear > 1 and network < 0.1


@pytest.mark.parametrize("model", [pdmlib.LinearPDM(3), pdmlib.PolynomialPDM(2), pdmlib.MLPPDM(2)])
def test_stored_tables_give_the_live_shapes(model):
    explorer = widgets.modes(model.fit(TADPOLES.shapes))
    (table,) = explorer.scene["tables"]
    assert table["exact"]
    for values in np.random.default_rng(1).uniform(
        *np.transpose(table["limits"]), (10, model.n_modes_)
    ):
        explorer.values = values
        (shape,) = explorer.shapes
        np.testing.assert_allclose(look_up(table, values), shape, atol=0.004 * np.ptp(shape))


def test_a_table_too_large_to_be_joint_is_exact_along_each_slider_and_says_so():
    def shapes(values):
        return np.sin(values.sum(axis=1))[:, None, None] * np.eye(2) + np.eye(2)

    table = frames.tabulate(shapes, np.tile([-1.0, 1], (6, 1)), np.zeros(6), budget=4000)
    assert not table["exact"]
    for values in 0.7 * np.eye(6):
        np.testing.assert_allclose(look_up(table, values), shapes(values[None])[0], atol=0.01)


@pytest.mark.parametrize(("n_modes", "n_dims", "n_sliders"), [(1, 2, 6), (40, 3, 6), (40, 2, 40)])
def test_a_users_own_model_of_thousands_of_shapes(n_modes, n_dims, n_sliders):
    shapes = 1e6 * np.random.default_rng(0).normal(size=(3000, 25, n_dims))
    model = pdmlib.LinearPDM(n_modes, align=False).fit(shapes)
    explorer = widgets.modes(model, groups=np.arange(3000) % 25, n_sliders=n_sliders)
    assert len(explorer.values) == min(n_modes, n_sliders)
    assert len(explorer.scene["figures"][0]["views"]) == (3 if n_dims == 3 else 1)
    assert explorer.scene["legend"][-1][0] == "all others"
    assert explorer._repr_mimebundle_()[0][offline.MIME]["state"] is not None


def test_a_mesh_too_large_to_store_leaves_only_its_still():
    model = pdmlib.LinearPDM(3).fit(np.random.default_rng(0).normal(size=(5, 4000, 3)))
    assert widgets.modes(model).offline_state() is None


@pytest.mark.parametrize("y_down", [False, True])
def test_the_view_is_square_holds_the_training_shapes_and_is_the_right_way_up(y_down):
    (view,) = widgets.modes(LINEAR, y_down=y_down).scene["figures"][0]["views"]
    left, right, top, bottom = view["box"]
    assert bottom - top == pytest.approx((right - left) * (1 if y_down else -1))
    shares = (TADPOLES.shapes - [left, top]) / [right - left, bottom - top]
    assert shares.min() > 0 and shares.max() < 1 and np.ptp(shares) > 0.6
    ends = (LINEAR.sweep(0) - [left, top]) / [right - left, bottom - top]
    assert ends.min() > 0 and ends.max() < 1


def test_generators_show_the_true_shapes():
    tadpole, watch = widgets.generators("tadpole"), widgets.generators("watch")
    tadpole.values, watch.values = [-1.5, 0.7], [45]
    np.testing.assert_allclose(tadpole.shapes[0], synthetic.tadpole(-1.5, 0.7))
    np.testing.assert_allclose(watch.shapes[0][synthetic.MINUTE_TIP], [-0.85, 0], atol=1e-12)


@pytest.mark.parametrize("units", [1e-6, 1, 1e6])
def test_two_pins_bring_back_a_whole_tadpole(units):
    wanted = units * synthetic.tadpole(1.2, 0.8)
    explorer = widgets.pull(pdmlib.MLPPDM(2, align=False).fit(units * TADPOLES.shapes))
    explorer.pins = {i: wanted[i] for i in (6, synthetic.TAIL_TIP)}
    np.testing.assert_allclose(explorer.shapes[0], wanted, atol=0.06 * units)


def test_a_pull_too_far_leaves_the_shape_legal():
    explorer = widgets.pull(LINEAR)
    explorer.pins = {synthetic.TAIL_TIP: (3, 50)}
    deviations = LINEAR.transform(explorer.shapes) / np.sqrt(LINEAR.explained_variance_)
    assert np.abs(deviations).max() == pytest.approx(3)


def test_a_search_starts_where_it_is_moved_to(asm, seeds):
    explorer = widgets.search(asm, seeds.images[0], truth=seeds.shapes[0])
    start = explorer.shapes[0] + [4, -3]
    explorer.offset = (4, -3)
    np.testing.assert_allclose(explorer.shapes[0], start, atol=1e-3)
    explorer.step = len(explorer.fit.history) - 1
    np.testing.assert_allclose(explorer.shapes[0], asm.search(seeds.images[0], start).shape)
    error = np.linalg.norm(explorer.shapes[0] - seeds.shapes[0], axis=1).mean()
    assert explorer.frame["distances"][-1] == pytest.approx(error, abs=0.01)
    assert explorer.frame["verdict"].startswith("Converges")


def test_a_search_is_judged_by_the_models_check_and_not_by_a_bare_cost(asm, seeds, monkeypatch):
    for limit, words in (np.inf, "does not doubt"), (-np.inf, "model doubts"), (None, "takes"):
        monkeypatch.setattr(asm, "cost_limit_", limit)
        verdict = widgets.search(asm, seeds.images[0]).frame["verdict"]
        assert words in verdict and "cost" not in verdict


def test_a_start_moved_off_the_image_is_explained_and_not_an_error(asm, seeds, monkeypatch):
    def refuse(image, start):
        raise ValueError("The start lies outside the image.")

    explorer = widgets.search(asm, seeds.images[0])
    monkeypatch.setattr(asm, "search", refuse)
    explorer.offset = (1000, 1000)
    assert "off the image" in explorer.frame["verdict"]
    assert explorer._repr_mimebundle_()[0][offline.MIME]["state"]


def test_sensitivity_shows_the_chosen_model_and_allows_gaps():
    small = pdmlib.LinearPDM(1, align=False).fit(TADPOLES.shapes[:10])
    explorer = widgets.sensitivity({(4, 10): small, (6, 60): LINEAR}, test=TADPOLES.shapes)
    explorer.choice, explorer.position = [1, 1], 0.25
    assert explorer.key == (6, 60)
    np.testing.assert_allclose(explorer.shapes, [LINEAR.sweep(k, 5)[1] for k in range(3)])
    assert f"{LINEAR.score(TADPOLES.shapes):.1%} of that of fresh" in explorer.frame["verdict"]
    explorer.choice = [0, 1]
    assert explorer.shapes == []


def test_a_cell_of_the_confusion_matrix_lists_its_images(sorter, seeds):
    labels, predicted = np.array(["a", "b", "b"] * 12), np.array(["a", "a", "b"] * 12)
    explorer = widgets.classifier(sorter, seeds.images, labels, predicted)
    assert explorer.scene["confusion"]["cells"] == [[0, 0, 12], [1, 0, 12], [1, 1, 12]]
    explorer.page = 1
    assert len(explorer.gallery["items"]) == 6
    explorer.cell = ("b", "a")
    assert [item["index"] for item in explorer.gallery["items"]] == list(range(1, 36, 3))
    best = next(iter(sorter.explain(seeds.images[1]).values()))
    np.testing.assert_allclose(explorer.shapes[0], best.shape)


def test_a_large_confusion_matrix_keeps_the_mistakes(sorter, seeds):
    labels = np.arange(100)
    explorer = widgets.classifier(sorter, [seeds.images[0]] * 100, labels, np.minimum(labels, 98))
    assert explorer.scene["confusion"]["classes"] == [*map(str, range(38)), "98", "99"]


def test_a_drawing_that_cannot_be_fitted_is_explained_and_not_an_error(sorter, seeds):
    explorer = widgets.classifier(sorter, seeds.images, seeds.labels, seeds.labels)
    explorer.strokes = [[(5, 5), (6, 6)]]  # off the pad
    assert explorer.shapes == [] and "blank" in explorer.frame["verdict"]
    explorer.index = 3
    assert explorer.strokes == [] and len(explorer.shapes) == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: widgets.modes(TADPOLES.shapes), "fitted shape model"),
        (lambda: widgets.modes([]), "no models"),
        (lambda: widgets.modes([LINEAR, pdmlib.LinearPDM().fit(WATCHES.shapes)]), "same landmarks"),
        (lambda: widgets.modes(LINEAR, groups=["a"]), "each of the 60"),
        (lambda: widgets.modes(LINEAR, n_sliders=0), "n_sliders"),
        (lambda: widgets.pull([LINEAR, pdmlib.LinearPDM().fit(TADPOLES.shapes)]), "frames"),
        (lambda: widgets.generators("frog"), "tadpole"),
        (lambda: widgets.search(LINEAR, np.eye(9)), "ActiveShapeModel"),
        (lambda: widgets.classifier(LINEAR, [np.eye(9)], [0]), "FitClassifier"),
        (lambda: widgets.sensitivity({4: LINEAR}), "names="),
        (lambda: setattr(widgets.modes(LINEAR), "values", [0] * 4), "only 3 sliders"),
        (lambda: setattr(widgets.modes(LINEAR), "values", [np.nan]), "numbers"),
        (lambda: setattr(widgets.modes(LINEAR), "values", None), "numbers"),
        (lambda: setattr(widgets.pull(LINEAR), "pins", None), "pins must be"),
        (lambda: setattr(widgets.modes(LINEAR), "pair", [0, 3]), "from 0 to 2"),
        (lambda: setattr(widgets.pull(LINEAR), "pins", {30: (0, 0)}), "from 0 to 29"),
        (lambda: setattr(widgets.pull(LINEAR), "pins", {1: (0, 0, 0)}), "2 coordinates"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_refused_value_is_not_kept_even_among_other_changes():
    explorer = widgets.modes(LINEAR)
    with pytest.raises(ValueError, match="from 0 to 2"), explorer.hold_trait_notifications():
        explorer.pair = [0, 3]
    assert explorer.pair == [0, 1]


def test_an_unfitted_model_is_refused():
    with pytest.raises(NotFittedError):
        widgets.modes(pdmlib.LinearPDM())


def test_the_assets_can_be_inlined_and_reach_for_nothing():
    script, style = offline.assets()
    assert not re.search(r"^import |</script|innerHTML|fetch\(", script, re.MULTILINE)
    assert not re.search(r"@import|url\(|</style", style)


@pytest.mark.parametrize("name", ["04_perceptron", FIELD_TRIALS])
def test_only_the_chapter_that_may_not_run_keeps_its_frames(name, tmp_path):
    output = nbformat.v4.new_output("display_data", {offline.MIME: {"state": {"frames": []}}})
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=[output])])
    report.store_notebook(report.Chapter(path := tmp_path / f"{name}.ipynb", notebook, {}))
    [stored] = nbformat.read(path, 4).cells[0].outputs
    assert bool(stored.data[offline.MIME]["state"]) == (name == FIELD_TRIALS)
