"""Label a folder in JupyterLab with the mouse and the keyboard, and check what is saved."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import pdmlib
from benchmarks.jupyterlab import CHROMIUM, chromium, jupyterlab
from pdmlib import datasets
from pdmlib.files.landmarks.reading import LABELS

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="browser tests need `chromium` on the PATH")
expect.set_options(timeout=60_000)

ENLARGED = 14  # so that the browser gets a reduced picture, and close-ups of it
TADPOLES = datasets.draw_tadpoles(4, clutter=0, turn=0.1)
TRUTH = np.rint(ENLARGED * TADPOLES.shapes[:, [1, 6, 11, 21]])
NAME = "a <b>snout</b> 1"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with chromium() as browser, jupyterlab(browser, tmp_path_factory.mktemp("lab")) as lab:
        yield lab


class Labeller:
    """The widget in a notebook of its own, with a kernel of its own."""

    def __init__(self, lab, folder, notebook):
        self.lab, self.page, self.folder = lab, lab.page, folder
        cells = ["from pdmlib import widgets", f"tool = widgets.label({str(folder)!r})\ntool"]
        lab.run(notebook, cells)
        self.panel = self.page.get_by_role("tabpanel", name=notebook)
        self.root = self.panel.locator(".pdm-explorer")
        self.stage = self.root.locator(".pdm-stage")
        expect(self.stage).to_be_in_viewport(ratio=0.99)

    def says(self, text):
        expect(self.root).to_contain_text(text)

    def shows(self, picture):
        expect(self.root.locator(".pdm-title")).to_contain_text(picture)
        self.settle()

    def settle(self):
        expect(self.stage).to_have_attribute("aria-busy", "false")

    def corners(self):
        return np.array(self.stage.get_attribute("data-box").split(","), float).reshape(2, 2).T

    def scale(self):
        """The picture's pixels to one of the screen's."""
        return np.ptp(self.corners()[:, 0]) / self.stage.bounding_box()["width"]

    def on_screen(self, point):
        box = self.stage.bounding_box()
        return ([box["x"], box["y"]] + (point - self.corners()[0]) / self.scale()).tolist()

    def drag(self, start, end):
        start, end = self.on_screen(start), self.on_screen(end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()

    def zoom(self, point, turns):
        for _ in range(turns):
            self.page.mouse.move(*self.on_screen(point))
            before = self.stage.get_attribute("data-box")
            self.page.mouse.wheel(0, -100)
            expect(self.stage).not_to_have_attribute("data-box", before)

    def sharpens(self):
        """Wait for the close-up of this very view. An earlier one may show meanwhile."""
        lies_on_stage = """stage => {
            const [a, b] = [stage, [...stage.querySelectorAll("image")].at(-1)].map(
                (element) => element.getBoundingClientRect());
            const sides = ["left", "right", "top", "bottom"];
            return sides.every((side) => Math.abs(a[side] - b[side]) < 40);
        }"""
        self.page.wait_for_function(lies_on_stage, arg=self.stage.element_handle())

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def red_spot(self):
        """Where on the screen the picture shows the one spot of red that is in view."""
        box = self.stage.bounding_box()
        clip = {key: int(value) for key, value in box.items()}
        shot = np.asarray(Image.open(io.BytesIO(self.page.screenshot(clip=clip))), float)
        redness = (shot[..., 0] - shot[..., 1]).clip(60) - 60
        rows, columns = np.indices(redness.shape) + 0.5
        centre = [np.average(along, weights=redness) for along in (columns, rows)]
        return np.add(centre, [clip["x"], clip["y"]]).tolist()

    def saved(self):
        return pdmlib.read_landmarks(self.folder / LABELS)


@pytest.fixture
def folder(lab, tmp_path):
    for number, (image, shape) in enumerate(zip(TADPOLES.images, TRUTH, strict=True)):
        picture = Image.fromarray(image).resize((ENLARGED * 160,) * 2).convert("RGB")
        for x, y in shape.astype(int):
            picture.paste("red", (x - 2, y - 2, x + 3, y + 3))
        picture.save(tmp_path / f"{number}.png", compress_level=1)
    yield tmp_path
    assert lab.kernel_errors() == []


def test_a_folder_is_labelled_from_nothing_at_several_zooms_and_reopened(lab, folder):
    tool, mouse, slack = Labeller(lab, folder, "first.ipynb"), lab.page.mouse, []
    tool.shows("0.png")
    mouse.click(*tool.on_screen(TRUTH[0, 0]))
    slack.append(tool.scale())
    for point, turns in zip(TRUTH[0, 1:], (5, 7, 9), strict=True):
        tool.keys("w")
        tool.zoom(point, turns)
        tool.drag(point, tool.corners().mean(axis=0))  # a pan
        tool.sharpens()
        mouse.click(*tool.red_spot())  # what the eye sees, and not what the view claims
        slack.append(tool.scale() + 0.1)
    tool.root.get_by_label("Name of landmark 2").fill(NAME)
    tool.keys("Enter")  # ends the naming
    tool.settle()
    assert not (folder / LABELS).exists()
    tool.keys("Enter")
    tool.shows("1.png")
    assert tool.saved().names == ["lm1", NAME, "lm3", "lm4"]
    assert (np.abs(tool.saved().shapes[0] - TRUTH[0]).max(axis=1) <= slack).all()
    assert slack[-1] < 0.25

    tool.says("proposed, and not yet accepted")
    tool.keys("w")
    for landmark, point in enumerate(TRUTH[1, :3]):
        tool.root.get_by_role("button", name=f"{landmark + 1}", exact=True).click()
        mouse.click(*tool.on_screen(point + 90))
        tool.drag(point + 90, point)
    tool.root.get_by_role("button", name="4", exact=True).click()
    tool.keys("h", "Enter")
    tool.says("2 of 4 labelled")
    tool.says("In the last picture you moved")
    wanted = np.r_[TRUTH[1, :3], [[np.nan, np.nan]]]
    np.testing.assert_allclose(tool.saved().shapes[1], wanted, atol=1.5 * tool.scale())

    before = tool.saved().shapes
    lab.restart()
    again = Labeller(lab, folder, "again.ipynb")
    again.says("2 of 4 labelled")
    again.root.get_by_role("combobox").select_option(index=0)
    again.shows("0.png")
    expect(again.root.get_by_label("Name of landmark 2")).to_have_value(NAME)
    expect(again.root.locator("b")).to_have_count(0)
    again.drag(before[0, 3], before[0, 3] + [100, 0])
    again.keys("Enter")
    expect(again.root.locator(".pdm-title")).not_to_contain_text("0.png")
    before[0, 3, 0] += 100
    np.testing.assert_allclose(again.saved().shapes, before, atol=again.scale())


def test_keys_work_on_the_picture_and_never_on_the_notebook(lab, folder):
    pdmlib.write_landmarks(folder / "half.tps", TRUTH[:2], images=sorted(folder.iterdir())[:2])
    tool = Labeller(lab, folder, "keys.ipynb")
    tool.shows("2.png")
    lab.page.mouse.click(*tool.on_screen(np.array([5.0, 5.0])))
    for key, picture in ("b", "1.png"), ("b", "0.png"), ("n", "1.png"):
        tool.keys(key)
        tool.shows(picture)
    tool.keys(
        "d", "d", "a", "m", "x", ".", "Shift+ArrowDown", "ArrowRight", "ArrowLeft", "Control+z"
    )
    tool.says("changed, and not yet accepted")
    tool.settle()
    tool.keys("Enter")
    tool.shows("2.png")
    moved = tool.saved().shapes[1] - TRUTH[1]
    np.testing.assert_allclose(moved, [[tool.scale(), 10 * tool.scale()], *[[0, 0]] * 3], atol=0.02)
    expect(tool.panel.locator(".jp-CodeCell")).to_have_count(2)

    enter = "stage.dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter'}))"
    tool.stage.evaluate(f"stage => [{enter}, {enter}]")  # the second must not accept 3.png unseen
    tool.shows("3.png")
    assert tool.saved().ids == ["0.png", "1.png", "2.png"]
    lab.restart()
    tool.stage.press("Enter")
    tool.says("The kernel has not answered")
    tool.says("3 of 4 labelled")
