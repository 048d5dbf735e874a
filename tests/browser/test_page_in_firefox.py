"""The book's page in a second browser: its opening, its verdicts and its contents."""

import shutil

import nbformat
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from pdmlib.presentation import report

DRIVER, FIREFOX = shutil.which("geckodriver"), shutil.which("firefox")
pytestmark = pytest.mark.skipif(
    not (DRIVER and FIREFOX), reason="this test needs `firefox` and `geckodriver` on the PATH"
)

WATCHES = """
from pdmlib import LinearPDM, datasets, widgets
watches = datasets.make_watches(30)
widgets.modes(LinearPDM(2, align=False).fit(watches.shapes), watches.parts)
"""
CLAIMS = """
from pdmlib.presentation.chapter import Claims, judge
claims = Claims()
claims.check("Sure", judge([1, 1.1, 0.9]), "yes")
claims.check("Wrong", judge([-1, -1.1, -0.9]), "yes", expect=False)
claims.check("Lucky", judge([1, -1, 0.5]), "yes", expect=False)
claims.check("Ours", True, here="a figure", headline=True)
claims
"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder, new = tmp_path_factory.mktemp("book"), nbformat.v4
    cells = [
        new.new_markdown_cell("# Watches\n\n" + "A long chapter.\n\n" * 200),
        new.new_code_cell(WATCHES, metadata={"tags": ["opening"]}),
        new.new_code_cell(CLAIMS),
    ]
    chapter = report.Chapter(folder / "04_watches.ipynb", new.new_notebook(cells=cells), {})
    report.write_page(report.run([chapter]), folder / "report.html")
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    service = webdriver.FirefoxService(DRIVER)
    with webdriver.Firefox(options, service) as browser:
        browser.get((folder / "report.html").as_uri())
        yield browser


def one(page, selector):
    return WebDriverWait(page, 30).until(lambda _: page.find_element(By.CSS_SELECTOR, selector))


def in_sight(page, element):
    box = page.execute_script("return arguments[0].getBoundingClientRect()", element)
    return box["bottom"] > 0 and box["top"] < page.execute_script("return innerHeight")


def test_it_opens_with_an_explorer_that_moves(page):
    explorer = one(page, "header .pdm-explorer")
    assert in_sight(page, explorer)
    drawing = "return [...arguments[0].querySelectorAll('path')].map(p => p.getAttribute('d'))"
    before = page.execute_script(drawing, explorer)
    one(page, "header input[type=range]").send_keys(Keys.END)
    WebDriverWait(page, 30).until(lambda _: page.execute_script(drawing, explorer) != before)


def test_the_papers_claims_stand_apart_from_ours(page):
    theirs, ours = (
        [row.text for row in table.find_elements(By.CSS_SELECTOR, "tbody tr")]
        for table in page.find_elements(By.CSS_SELECTOR, "header table")
    )
    endings = ["holds", "does not reproduce", "cannot tell"]
    assert all(row.endswith(end) for row, end in zip(theirs, endings, strict=True))
    assert len(ours) == 1 and "a figure" in ours[0]


def test_the_contents_are_within_reach_on_a_narrow_screen(page):
    page.set_window_size(500, 800)
    page.execute_script("scrollTo(0, 4000)")
    assert page.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    one(page, "nav button").click()
    one(page, "nav a[href='#references']").click()
    assert in_sight(page, one(page, "#references")) and not one(page, "#chapters").is_displayed()
