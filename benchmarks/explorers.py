"""Slider to picture in real JupyterLab, beside `ipywidgets.interact` with matplotlib.

The clock runs in the browser, from the slider's event until the new picture is in the page and
laid out. It leaves out the wait for the screen's next refresh. A slider's picture is interpolated
in the browser, so a pulled landmark, which must wait for the kernel, is timed too.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import nbformat
import numpy as np
from PIL import Image
from playwright.sync_api import Locator

import pdmlib
from pdmlib import datasets, widgets
from pdmlib.presentation import report

from .harness import Row, cost, duration
from .jupyterlab import CHROMIUM, chromium, jupyterlab

MOVES, WARM_UP = 33, 5  # together, fewer than the stops from the middle of a slider to its end
SETUP = """
import ipywidgets, matplotlib.pyplot as plt, numpy as np, pdmlib
from pdmlib import datasets, widgets
tadpoles = datasets.make_tadpoles(200)
kinds = pdmlib.LinearPDM(3), pdmlib.PolynomialPDM(2), pdmlib.MLPPDM(2)
models = [model.set_params(align=False).fit(tadpoles.shapes) for model in kinds]
large = pdmlib.LinearPDM(40).fit(np.random.default_rng(0).normal(size=(2000, 300, 3)))
"""
PEER = """
@ipywidgets.interact(b=(-3.0, 3.0, 0.05))
def draw(b=0.0):
    shape = models[0].inverse_transform([[b * models[0].explained_variance_[0] ** 0.5, 0, 0]])[0]
    _, ax = plt.subplots(figsize=(4, 4))
    ax.plot(*shape.T, "o-")
    ax.set(xlim=(-2.5, 4.5), ylim=(-3.5, 3.5), aspect="equal")
    plt.show()
"""
PULL = "widgets.pull(models[0], tadpoles.parts)"
CASES = {
    "a linear model of tadpoles": "widgets.modes(models[0], tadpoles.parts)",
    "three models side by side": "widgets.modes(models, tadpoles.parts)",
    "2,000 shapes x 300 points in 3-D, 40 modes": "widgets.modes(large)",
    "the tadpole generator": "widgets.generators('tadpole')",
}

STOPWATCH = """async (root, moves) => {
  const slider = root.querySelector("input[type=range]");
  const picture = () => root.querySelector(".pdm-outline, img");
  const content = () => picture()?.getAttribute("d") ?? picture()?.src;
  const times = [];
  for (let move = 0; move < moves; move++) {
    await new Promise((resolve) => setTimeout(resolve, 50));
    const before = content();
    const changed = new Promise((resolve, reject) => {
      setTimeout(reject, 60000, new Error("The picture did not change."));
      const observer = new MutationObserver(() => {
        if (content() && content() !== before) resolve(observer.disconnect());
      });
      observer.observe(root, { subtree: true, childList: true, attributes: true });
    });
    const start = performance.now();
    if (slider) {
      slider.stepUp();
      slider.dispatchEvent(new Event("input"));
    } else {
      const key = new KeyboardEvent("keydown", { key: move % 2 ? "ArrowDown" : "ArrowUp" });
      root.querySelector(".noUi-handle, .pdm-stage").dispatchEvent(key);
    }
    await changed;
    picture().getBoundingClientRect();
    times.push((performance.now() - start) / 1000);
  }
  return times;
}"""

# Seconds from each key until the labeller has its answer, and its picture, in the page.
LABELLER_WATCH = """async (stage, [key, presses, pause]) => {
  const press = (key) => stage.dispatchEvent(new KeyboardEvent("keydown", { key }));
  const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
  const times = [];
  for (let i = 0; i < presses; i++) {
    await sleep(pause);
    press(".");
    const start = performance.now();
    press(key);
    while (stage.getAttribute("aria-busy") === "true") await sleep(1);
    times.push((performance.now() - start) / 1000);
  }
  return times;
}"""


def run() -> Iterator[Row]:
    """Time the sliders live and in a report, the labeller, and the making of each output."""
    if CHROMIUM:
        yield from _sliders()
        yield from _labeller()
    else:
        yield Row("Slider to picture", "not run: there is no `chromium` on the PATH")
    yield from _outputs()


def _times(root: Locator) -> np.ndarray:
    root.scroll_into_view_if_needed()
    return np.array(root.evaluate(STOPWATCH, WARM_UP + MOVES)[WARM_UP:])


def _summary(times: np.ndarray) -> str:
    return f"{duration(np.median(times))} (9 in 10 under {duration(np.quantile(times, 0.9))})"


def _sliders() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder = Path(name)
        with jupyterlab(browser, folder) as lab:
            lab.run("sliders.ipynb", [SETUP, PEER, *CASES.values(), PULL])
            peer = _times(lab.page.locator(".widget-interact"))
            explorers = lab.page.locator(".pdm-explorer")
            *timed, pulled = (_times(explorers.nth(i)) for i in range(len(CASES) + 1))
        for case, times in zip(CASES, timed, strict=True):
            task = f"Slider to picture in JupyterLab: {case}"
            yield Row(task, _summary(times), "", "under 16 ms", bool(np.median(times) < 0.016))
        ratio = float(np.median(peer) / np.median(timed[0]))
        task = "Slider to picture: the linear tadpoles, against `interact` with matplotlib"
        yield Row(task, f"{ratio:.1f}x faster", _summary(peer), "5x", ratio >= 5)
        yield Row("Pulled landmark to picture, through the kernel", _summary(pulled))

        cells = [nbformat.v4.new_code_cell(c) for c in (SETUP, CASES["three models side by side"])]
        chapter = report.Chapter(
            folder / "00_sliders.ipynb", nbformat.v4.new_notebook(cells=cells), {}
        )
        report.write_page(report.run([chapter]), folder / "report.html", title="Sliders")
        page = browser.new_page(offline=True)
        page.goto((folder / "report.html").as_uri())
        times = _times(page.locator(".pdm-explorer"))
        task = "Slider to picture in the report: three models side by side"
        yield Row(task, _summary(times), "", "under 16 ms", bool(np.median(times) < 0.016))


def _labeller() -> Iterator[Row]:
    """A person who accepts a picture every second, so that the model is always being trained."""
    tadpoles, rng = datasets.draw_tadpoles(16, size=500, clutter=5), np.random.default_rng(0)
    grain = rng.integers(16, size=(3000, 4000, 3), dtype=np.uint8)
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder = Path(name)
        paths = [folder / f"{number}.jpg" for number in range(len(tadpoles))]
        for path, image in zip(paths, tadpoles.images, strict=True):
            large = np.asarray(Image.fromarray(image).resize((4000, 3000)).convert("RGB"))
            Image.fromarray(large.clip(max=240) + grain).save(path, quality=90)
        shapes = (tadpoles.shapes[:5, ::3] + 0.5) * (8, 6) - 0.5
        pdmlib.write_landmarks(folder / "begun.tps", shapes, images=paths[:5])
        with jupyterlab(browser, folder) as lab:
            lab.run("label.ipynb", ["from pdmlib import widgets\n(tool := widgets.label('.'))"])
            lab.python(after="tool.session.learner.wait()")
            stage = lab.page.locator(".pdm-stage")
            accepts = np.array(stage.evaluate(LABELLER_WATCH, ["Enter", 10, 1000]))
            pins = np.array(stage.evaluate(LABELLER_WATCH, ["ArrowUp", 9, 100]))
            n_labelled = lab.python("len(tool.session.labels.shapes)")
    if n_labelled != 5 + len(accepts):
        raise RuntimeError("The labeller refused a proposal, so these times would mean nothing.")
    rows = ("accept to the next proposal", accepts, 0.3), ("pin to the new search", pins, 0.1)
    for task, times, limit in rows:
        task = f"Labelling 12-megapixel JPEGs in JupyterLab: {task}"
        yield Row(task, _summary(times), "", f"under {limit} s", bool(np.median(times) < limit))


def _show(explorer: type, *arguments: object) -> None:
    explorer(*arguments)._repr_mimebundle_()


def _outputs() -> Iterator[Row]:
    """What showing an explorer costs the kernel, with its still and its stored frames."""
    seeds = datasets.make_seeds(10)
    asm = pdmlib.ActiveShapeModel().fit(seeds.images, seeds.shapes, seeds.parts)
    sorter = pdmlib.FitClassifier(pdmlib.Outline()).fit(seeds.images, seeds.labels)
    cases: dict[str, tuple] = {"`generators`": (widgets.generators,)}
    cases["`search`"] = (widgets.search, asm, seeds.images[0])
    for times in (1, 10):
        shapes, test = datasets.make_tadpoles(200 * times).shapes, datasets.make_seeds(10 * times)
        model = pdmlib.MLPPDM(2, align=False).fit(shapes)
        study = {(i, j): model for i in range(3) for j in range(times)}
        cases[f"`modes`, perceptron of {len(shapes):,} shapes"] = (widgets.modes, model)
        cases[f"`pull`, perceptron of {len(shapes):,} shapes"] = (widgets.pull, model)
        cases[f"`sensitivity`, {len(study)} models"] = (widgets.sensitivity, study)
        arguments = (sorter, test.images, test.labels)
        cases[f"`classifier`, {len(test)} images"] = (widgets.classifier, *arguments)
    _show(widgets.generators)  # the first still loads the fonts
    for case, call in sorted(cases.items()):
        yield Row(f"Show {case}", cost(partial(_show, *call)))
