"""Move each explorer as a reader would: in JupyterLab, and in a report with the network off."""

import pickle
import re
import sys
import time
from dataclasses import replace
from types import SimpleNamespace

import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect

import pdmlib
from benchmarks.jupyterlab import CHROMIUM, chromium, jupyterlab
from pdmlib import datasets
from pdmlib.datasets import synthetic
from pdmlib.presentation import report
from pdmlib.widgets.pull_explorer import pulled

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="browser tests need `chromium` on the PATH")
PATIENCE = 30  # seconds
expect.set_options(timeout=1000 * PATIENCE)

LABEL = '<b>&"</script>'
EXPLORERS = {
    "modes": "widgets.modes({'linear': w.linear, w.label: w.network}, w.tadpoles.parts)",
    "solid": "widgets.modes(w.solid, groups=[w.label, 'other'] * 20)",
    "generator": "widgets.generators('watch')",
    "search": "widgets.search(w.asm, w.image)",
    "sensitivity": "widgets.sensitivity(w.study, names=(w.label, 'training shapes'))",
    "repair": "widgets.repair(w.damaged, w.mended, names=[w.label] * 10)",
    "pull": "widgets.pull(w.linear, w.tadpoles.parts)",
    "watches": "widgets.modes(w.watches)",
    "classifier": "widgets.classifier(w.classifier, w.digits, w.labels, draw=True)",
}


@pytest.fixture(scope="module")
def world():
    """Fitted models, which the notebooks show and the tests hold them to."""
    tadpoles, seeds = datasets.make_tadpoles(60), datasets.make_seeds(6)
    train, test = datasets.character_split(datasets.mnist_digits(), n_train=5, n_test=4)
    names = np.array([LABEL, *"123456789"])
    labels = names[test.labels]
    labels[np.flatnonzero(test.labels == 1)[:2]] = LABEL  # so that there are sure to be mistakes
    damaged = datasets.with_jumps(datasets.swim_tadpole(100).shapes, 3, 40)
    damaged[70, 2] = np.nan
    return SimpleNamespace(
        label=LABEL,
        damaged=damaged,
        mended=pdmlib.repair(damaged),
        tadpoles=tadpoles,
        linear=pdmlib.LinearPDM(3, align=False).fit(tadpoles.shapes),
        network=pdmlib.MLPPDM(2, align=False).fit(tadpoles.shapes),
        watches=pdmlib.LinearPDM(2, align=False).fit(datasets.make_watches().shapes),
        solid=pdmlib.LinearPDM(8, align=False).fit(
            1e-6 * (1000 + np.random.default_rng(0).normal(size=(40, 9, 3)))
        ),
        study={
            (degree, n): pdmlib.PolynomialPDM(2, degree, align=False).fit(tadpoles.shapes[:n])
            for degree in (2, 3)
            for n in (10, 60)
        },
        asm=pdmlib.ActiveShapeModel().fit(seeds.images[1:], seeds.shapes[1:], seeds.parts),
        image=seeds.images[0],
        classifier=pdmlib.FitClassifier(pdmlib.Strokes()).fit(train.images, names[train.labels]),
        digits=test.images,
        labels=labels,
    )


@pytest.fixture(scope="module")
def cells(world, tmp_path_factory):
    path = tmp_path_factory.mktemp("world") / "world.pickle"
    path.write_bytes(pickle.dumps(world))
    setup = f"import pickle\nfrom pdmlib import widgets\nw = pickle.load(open({str(path)!r}, 'rb'))"
    return [setup, *(f"{name} = {call}\n{name}" for name, call in EXPLORERS.items())]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def complaints_of(page):
    """A list that fills with the page's uncaught errors and console errors."""
    found = []
    # ipywidgets' own extension throws this on opening any notebook without a kernel.
    known = re.compile(r"\(reading 'kernel'\).*jupyterlab-manager", re.DOTALL)
    page.on("pageerror", lambda error: known.search(error.stack) or found.append(error.stack))
    page.on("console", lambda m: found.append(m.text) if m.type == "error" else None)
    return found


@pytest.fixture(scope="module")
def lab(browser, cells, tmp_path_factory):
    with jupyterlab(browser, tmp_path_factory.mktemp("lab")) as lab:
        lab.complaints = complaints_of(lab.page)
        lab.run("explorers.ipynb", cells)
        expect(lab.page.locator(".pdm-explorer")).to_have_count(len(EXPLORERS))
        yield lab


@pytest.fixture(scope="module")
def chapter(cells, tmp_path_factory):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell("# Explorers")])
    notebook.cells += [nbformat.v4.new_code_cell(cell) for cell in cells]
    path = tmp_path_factory.mktemp("report") / "00_explorers.ipynb"
    return report.run([report.Chapter(path, notebook, {})])[0]


@pytest.fixture(scope="module")
def paper(browser, chapter):
    path = chapter.path.with_name("report.html")
    report.write_page([chapter], path, title="Explorers")
    with browser.new_page(offline=True) as page:
        complaints = complaints_of(page)
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or complaints.append(r))
        page.goto(path.as_uri())
        yield SimpleNamespace(page=page, complaints=complaints, kernel_errors=list)


@pytest.fixture(params=["lab", "paper"])
def place(request):
    """Either host. No test may leave an error in its console or in its kernel."""
    host = request.getfixturevalue(request.param)
    yield host
    complaints, host.complaints[:] = list(host.complaints), []
    assert complaints + host.kernel_errors() == []


live_only = pytest.mark.parametrize("place", ["lab"], indirect=True)
stored_only = pytest.mark.parametrize("place", ["paper"], indirect=True)


def find(place, name):
    return place.page.locator(".pdm-explorer").nth(list(EXPLORERS).index(name))


def stages(explorer):
    return explorer.locator(".pdm-stage:has(.pdm-landmarks)")


def charts(explorer):
    return explorer.locator(".pdm-chart")


def eventually(holds):
    """Whether `holds()` comes true before our patience ends."""
    deadline = time.monotonic() + PATIENCE
    while not (held := holds()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return held


def corners(stage):
    """The coordinates of a picture's top left and bottom right."""
    return np.array(stage.get_attribute("data-box").split(","), float).reshape(2, 2).T


def assert_shows(stage, points, layer="landmarks"):
    """Wait until a layer's dots lie at these coordinates, to within a screen pixel."""
    first, last = corners(stage)
    size = np.array(stage.locator("svg").get_attribute("viewBox").split()[2:], float)

    def error():
        dots = re.findall(r"M(\S+) (\S+?)h", stage.locator(f".pdm-{layer}").get_attribute("d"))
        expected = size * (points - first) / (last - first)
        return np.abs(np.array(dots, float) - expected).max() / size[0]

    assert eventually(lambda: error() < 0.003), f"off by {error():.1%} of the width"


def drag(stage, *points):
    """Press at the first of these coordinates, and let go at the last."""
    stage.scroll_into_view_if_needed()
    first, last = corners(stage)
    box, mouse = stage.bounding_box(), stage.page.mouse
    for i, point in enumerate(points):
        across, down = (point - first) / (last - first)
        mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=3)
        if i == 0:
            mouse.down()
    mouse.up()


def press(element, *keys):
    for key in keys:
        element.press(key)


def click(explorer, name):
    explorer.get_by_role("button", name=name, exact=True).click()


def at(model, *deviations):
    params = np.zeros(model.n_modes_)
    params[: len(deviations)] = deviations[: model.n_modes_]
    params = np.clip(params * np.sqrt(model.explained_variance_), *model.limits_.T)
    return model.inverse_transform([params])[0]


def test_one_bank_of_sliders_moves_every_model_and_its_dot(place, world):
    explorer = find(place, "modes")
    click(explorer, "Reset")
    explorer.get_by_role("slider", name="mode 1").fill("1.15")
    press(explorer.get_by_role("slider", name="mode 2"), *["ArrowLeft"] * 10)
    for i, model in enumerate([world.linear, world.network]):
        assert_shows(stages(explorer).nth(i), at(model, 1.15, -0.5))
        assert_shows(charts(explorer).nth(i), [[1.15, -0.5]], "handle")

    explorer.get_by_role("slider", name="mode 1").press("End")
    assert_shows(stages(explorer).nth(1), at(world.network, 3, -0.5))
    expect(explorer).to_contain_text("end of mode 1")


def test_the_linear_hand_stays_in_its_panel_with_both_sliders_at_their_ends(place):
    explorer = find(place, "watches")
    stage = stages(explorer)

    def room():
        """The least distance from the shape to a side of its panel, as a share of the panel."""
        panel, shape = stage.bounding_box(), stage.locator(".pdm-landmarks").bounding_box()
        before = np.array([shape[axis] - panel[axis] for axis in "xy"])
        after = [panel[side] - shape[side] for side in ("width", "height")] - before
        return min(*before, *after) / panel["width"]

    for keys in ("End", "End"), ("End", "Home"), ("Home", "Home"), ("Home", "End"):
        for slider, key in zip(explorer.get_by_role("slider").all(), keys, strict=True):
            slider.press(key)
        assert -0.03 < room() < 0.1  # the box of a path takes in its pen's corners
    click(explorer, "Reset")
    expect(stage.locator("svg")).to_have_attribute("viewBox", "0 0 1000 1000")


def test_dragging_the_dot_moves_the_sliders_and_the_shape(place, world):
    explorer = find(place, "modes")
    click(explorer, "Reset")
    drag(charts(explorer).first, (0, 0), (-2, 1))
    press(charts(explorer).first, *["ArrowUp"] * 5)
    values = [float(explorer.get_by_role("slider").nth(i).input_value()) for i in (0, 1)]
    assert values == pytest.approx([-2, 1.5], abs=0.051)
    exact = [
        float(text[:-5].replace("−", "-"))
        for text in explorer.locator(".pdm-value").all_inner_texts()
    ]
    assert_shows(stages(explorer).first, at(world.linear, *exact))


def test_scrubbing_a_repair_shows_each_frame_before_and_after(place, world):
    explorer, after = find(place, "repair"), world.mended.shapes
    explorer.get_by_role("slider", name="row").fill("51")
    centre, changed = after[51].mean(axis=0), world.mended.changed[51]
    assert_shows(stages(explorer).nth(1), after[51] - centre)
    assert_shows(stages(explorer).nth(1), after[51, changed] - centre, "mends")
    assert_shows(stages(explorer).nth(0), world.damaged[51, changed] - centre, "faults")
    click(explorer, "Next change")
    expect(explorer).to_contain_text(f"row 70: {LABEL} (missing).")
    expect(explorer.get_by_text("70", exact=True)).to_be_visible()
    assert_shows(stages(explorer).first, np.delete(after[70], 2, axis=0) - after[70].mean(axis=0))


def test_play_moves_the_shape_until_reset(place, world):
    explorer = find(place, "modes")
    click(explorer, "Reset")
    assert_shows(stages(explorer).first, world.linear.mean_)
    outline = explorer.locator(".pdm-outline").first
    at_rest = outline.get_attribute("d")
    click(explorer, "Play")
    expect(outline).not_to_have_attribute("d", at_rest)
    click(explorer, "Reset")
    assert_shows(stages(explorer).first, world.linear.mean_)
    expect(explorer.get_by_role("button", name="Play")).to_be_visible()


def test_a_tiny_solid_shows_three_projections_and_any_pair_of_modes(place, world):
    explorer = find(place, "solid")
    explorer.get_by_role("slider", name="mode 4").fill("2")
    for i, axes in enumerate([[0, 1], [0, 2], [2, 1]]):
        assert_shows(stages(explorer).nth(i), at(world.solid, 0, 0, 0, 2)[:, axes])
    explorer.get_by_role("combobox", name="up").select_option("mode 4")
    assert_shows(charts(explorer), [[0, 2]], "handle")


def test_the_watch_shows_the_time_set(place):
    explorer = find(place, "generator")
    explorer.get_by_role("slider").fill("47")
    assert_shows(stages(explorer), synthetic.watch(47 / 60))


def test_a_search_can_be_scrubbed_and_its_start_moved(place, world):
    explorer, history = find(place, "search"), world.asm.search(world.image).history
    scrubber = explorer.get_by_role("slider", name="iteration")
    scrubber.press("ArrowRight")
    assert_shows(stages(explorer), history[1].shape)
    assert_shows(stages(explorer), history[2].targets, "targets")

    mover = explorer.get_by_role("slider", name="start, across")
    mover.press("End")
    start = history[0].shape + np.array([float(mover.get_attribute("max")), 0])
    scrubber.press("Home")
    assert_shows(stages(explorer), start)
    scrubber.press("End")
    assert_shows(stages(explorer), world.asm.search(world.image, start).shape)

    click(explorer, "Reset")
    centre = history[0].shape.mean(axis=0)
    drag(stages(explorer), centre, (centre[0], 0.0))
    expect(explorer).to_contain_text("from the unmoved search's answer")
    assert float(explorer.get_by_role("slider", name="start, down").input_value()) < 0


@stored_only
def test_every_stop_of_the_start_has_its_own_search(place, world):
    explorer, first = find(place, "search"), world.asm.search(world.image).history[0].shape
    click(explorer, "Reset")
    across, down = (explorer.get_by_role("slider", name=f"start, {n}") for n in ("across", "down"))
    reach, stride = (float(across.get_attribute(name)) for name in ("max", "step"))
    for x in np.arange(-reach, reach + 1, stride):
        across.fill(f"{x:g}")
        for y in np.arange(-reach, reach + 1, stride):
            down.fill(f"{y:g}")
            assert_shows(stages(explorer), first + np.array([x, y]))


def test_picking_settings_shows_that_models_modes(place, world):
    explorer = find(place, "sensitivity")
    explorer.get_by_role("radio", name="3", exact=True).check()
    explorer.get_by_role("radio", name="10", exact=True).press("ArrowRight")
    explorer.get_by_role("slider").press("End")
    for mode in (0, 1):
        assert_shows(stages(explorer).nth(mode), world.study[3, 60].sweep(mode)[-1])
    click(explorer, "Reset")
    assert_shows(stages(explorer).first, world.study[2, 10].sweep(0, 3)[1])
    expect(explorer.get_by_role("radio", name="2", exact=True)).to_be_checked()


@live_only
def test_python_sets_the_sliders_and_reads_the_shapes(place, world):
    explorer = find(place, "modes")
    place.python(after="modes.values = [-1, 1]")
    assert_shows(stages(explorer).first, at(world.linear, -1, 1))
    explorer.get_by_role("slider", name="mode 3").fill("2")
    assert_shows(stages(explorer).first, at(world.linear, -1, 1, 2))
    assert eventually(lambda: place.python("modes.values") == [-1, 1, 2])
    np.testing.assert_allclose(place.python("modes.shapes[0]"), at(world.linear, -1, 1, 2))


@live_only
def test_a_pulled_landmark_takes_the_shape_with_it(place, world):
    explorer, tip, mean = find(place, "pull"), synthetic.TAIL_TIP, world.linear.mean_
    stage = stages(explorer)
    drag(stage, mean[tip], mean[tip] + [-0.3, 1.2])
    drag(stage, mean[6])  # a click pins
    press(stage, "n", "ArrowLeft", "p", "Enter")
    assert eventually(lambda: set(place.python("pull.pins")) == {str(tip), "7"})
    pins, (shape,) = place.python("pull.pins, pull.shapes")
    np.testing.assert_allclose(pins[str(tip)], mean[tip] + [-0.3, 1.2], atol=0.03)
    np.testing.assert_allclose(shape[tip], pins[str(tip)], atol=0.1)
    assert_shows(stage, shape)
    click(explorer, "Reset")
    assert_shows(stage, mean)


@stored_only
def test_with_no_kernel_the_tail_tip_is_pulled_between_stored_pins(place, world):
    explorer, tip, mean = find(place, "pull"), synthetic.TAIL_TIP, world.linear.mean_
    stage = stages(explorer)
    first, last = corners(stage)
    node = first + (last - first) * [20 / 24, 7 / 24]
    drag(stage, mean[tip], node + 0.02)
    assert_shows(stage, [node], "pins")
    assert_shows(stage, pulled(world.linear, {tip: node}))
    click(explorer, "Reset")
    assert_shows(stage, mean)


def assert_shows_fits(explorer, classifier, image):
    fits = classifier.explain(image, top=3)
    titles = explorer.locator(".pdm-card .pdm-title")
    expect(titles).to_contain_text([f"{k}cost {fit.cost:.2f}" for k, fit in fits.items()])
    for i, fit in enumerate(fits.values()):
        assert_shows(stages(explorer).nth(i), fit.shape)


@live_only
def test_a_picked_image_or_a_cell_of_mistakes_shows_its_fits(place, world):
    explorer = find(place, "classifier")
    picked = explorer.locator(".pdm-gallery button").nth(7)
    picked.press("Enter")
    index = int(picked.get_attribute("data-index"))
    assert_shows_fits(explorer, world.classifier, world.digits[index])

    mistaken = (world.labels == LABEL) & (world.classifier.predict(world.digits) == "1")
    click(explorer, f"{LABEL} taken for 1: {mistaken.sum()}")
    expect(explorer.locator(".pdm-gallery button")).to_have_count(int(mistaken.sum()))
    assert_shows_fits(explorer, world.classifier, world.digits[mistaken][0])
    explorer.locator(".pdm-confusion :focus").press("ArrowUp")
    expect(explorer.locator(".pdm-confusion :focus")).not_to_have_attribute("aria-pressed", "true")


@stored_only
def test_with_no_kernel_some_images_and_mistakes_show_their_fits(place, world):
    explorer = find(place, "classifier")
    expect(explorer.locator(".pdm-pad")).to_have_count(0)
    picked = explorer.locator(".pdm-gallery button").last
    picked.click()
    index = int(picked.get_attribute("data-index"))
    assert_shows_fits(explorer, world.classifier, world.digits[index])
    mistaken = (world.labels == LABEL) & (world.classifier.predict(world.digits) == "1")
    click(explorer, f"{LABEL} taken for 1: {mistaken.sum()}")
    assert_shows_fits(explorer, world.classifier, world.digits[mistaken][0])


@live_only
def test_a_drawn_character_is_named(place, world):
    explorer = find(place, "classifier")
    pad = explorer.locator(".pdm-pad .pdm-stage")
    drag(pad, (0.2, 0.2), (0.8, 0.2), (0.45, 0.9))
    expect(explorer).to_contain_text("Your drawing is taken for 7")
    assert_shows_fits(explorer, world.classifier, np.uint8(place.python("classifier.image")))
    click(explorer, "Clear")
    press(pad, "Enter", *["ArrowUp"] * 12, "Enter")
    expect(explorer).to_contain_text("Your drawing is taken for 1")


@live_only
def test_a_negative_cost_is_a_bar_to_the_left_of_zero(place):
    fits = "[fit | {'terms': [['gain', -1], ['loss', 3]]} for fit in classifier.frame['fits']]"
    place.python(after=f"classifier.frame = classifier.frame | {{'fits': {fits}}}")
    terms = find(place, "classifier").locator(".pdm-terms").first
    expect(terms).to_contain_text("gain")
    gain, loss = (terms.locator("i").nth(i).bounding_box() for i in (0, 1))
    assert gain["x"] + gain["width"] == pytest.approx(loss["x"], abs=1)
    assert loss["width"] == pytest.approx(3 * gain["width"], abs=1)


@stored_only
def test_tabbing_to_a_slider_keeps_the_shapes_in_sight(place):
    place.page.set_viewport_size({"width": 1280, "height": 800})
    explorer = find(place, "modes")
    charts(explorer).last.focus()
    place.page.evaluate("scrollTo(0, document.body.scrollHeight)")
    place.page.keyboard.press("Tab")
    expect(explorer.get_by_role("slider", name="mode 1")).to_be_focused()
    expect(explorer.get_by_role("slider", name="mode 1")).to_be_in_viewport()
    expect(stages(explorer).first).to_be_in_viewport(ratio=0.99)


def test_on_a_phone_the_search_fits_with_its_sliders_and_a_swipe_scrolls(browser, paper):
    screen = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
    with browser.new_page(**screen) as page:
        page.goto(paper.page.url)
        explorer = page.locator('.pdm-explorer[data-kind="search"]')
        picture, down = stages(explorer), explorer.get_by_role("slider", name="start, down")
        picture.evaluate("element => element.scrollIntoView({behavior: 'instant'})")
        expect(down).to_be_in_viewport(ratio=0.99)
        touch, before = page.context.new_cdp_session(page), page.evaluate("scrollY")
        for kind, ys in ("touchStart", [200]), ("touchMove", range(190, 100, -10)):
            for y in ys:
                points = [{"x": 180, "y": y}]
                touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        assert eventually(lambda: page.evaluate("scrollY") > before + 30)
        assert down.input_value() == "0"
        picture.tap(position={"x": 20, "y": 20})
        assert float(down.input_value()) < 0


def test_labels_stay_text(place):
    for name in ("modes", "solid", "sensitivity"):
        expect(find(place, name)).to_contain_text(LABEL)
    expect(place.page.locator(".pdm-explorer b")).to_have_count(0)


def test_the_lettering_follows_the_theme(place):
    def brightness():
        colour = find(place, "modes").evaluate("element => getComputedStyle(element).color")
        return np.mean([float(level) for level in re.findall(r"[\d.]+", colour)[:3]])

    assert brightness() < 80
    if hasattr(place, "command"):
        place.command("apputils:change-theme", theme="JupyterLab Dark")
    else:
        place.page.emulate_media(color_scheme="dark")
    assert eventually(lambda: brightness() > 180)


@stored_only
def test_the_report_fits_a_phone_and_every_explorer_works_in_it(place):
    page = place.page
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator(".pdm-explorer")).to_have_count(len(EXPLORERS))
    expect(page.locator("figure.explorer > img")).to_have_count(0)


@live_only
@pytest.mark.parametrize("trusted", [False, True])
def test_a_saved_notebook_shows_stills_with_no_kernel(place, chapter, trusted):
    """An untrusted notebook as it was run, and a trusted one as it is committed."""
    path = place.folder / f"saved_{trusted}.ipynb"
    if trusted:
        report.store_notebook(replace(chapter, path=path))
        place.python(after=f"!{sys.executable} -m jupyter trust {path.name} > /dev/null")
    else:
        nbformat.write(chapter.notebook, path)
    place.command("docmanager:open", path=path.name, kernelPreference={"shouldStart": False})
    stills = place.page.locator(".jp-NotebookPanel:visible .jp-RenderedImage img")
    expect(stills).to_have_count(len(EXPLORERS))
    assert all(width > 400 for width in stills.evaluate_all("all => all.map(i => i.naturalWidth)"))
    place.command("docmanager:open", path="explorers.ipynb")


@live_only
def test_after_a_restart_the_pad_does_not_answer_for_an_earlier_drawing(place):
    """It ends the kernel that the others need, so it comes last."""
    explorer = find(place, "classifier")
    pad = explorer.locator(".pdm-pad .pdm-stage")
    click(explorer, "Clear")
    drag(pad, (0.2, 0.2), (0.8, 0.2), (0.45, 0.9))
    expect(explorer).to_contain_text("Your drawing is taken for 7")
    place.restart()
    click(explorer, "Clear")
    drag(pad, (0.5, 0.1), (0.5, 0.9))
    expect(explorer).to_contain_text("The kernel has not answered")
    expect(explorer).not_to_contain_text("Your drawing is taken")
    expect(stages(explorer).first).to_be_hidden()
    place.complaints.clear()  # the widgets' lost connections
