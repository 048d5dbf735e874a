"""What nbval does not check: it passes a chapter that was never run, and ignores pictures."""

import re
from pathlib import Path

import pytest

from pdmlib.presentation.report import choose

CHAPTERS = choose()
FIGURES = Path(__file__).parents[1] / "figures"
each_chapter = pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda chapter: chapter.name)


def test_no_chapter_is_missing():
    assert [int(chapter.number) for chapter in CHAPTERS] == list(range(16))


@each_chapter
def test_it_is_stored_with_the_outputs_of_one_clean_run(chapter):
    code = [cell for cell in chapter.notebook.cells if cell.cell_type == "code"]
    assert all(cell.execution_count for cell in code), "run `make refresh`"
    for cell in code:
        always_draws = re.search(r"^figure\(", cell.source, re.M)
        assert cell.outputs or not always_draws
        for output in cell.outputs:
            assert output.output_type != "error"
            assert output.get("name") != "stderr"


@each_chapter
def test_it_has_parameters_and_its_claims_are_as_its_text_says(chapter):
    assert chapter.parameters
    assert chapter.claims or chapter.number in ("12", "13", "15")  # these are about a user's data
    assert [c["statement"] for c in chapter.claims if c["expect"] not in (c["holds"], None)] == []


@each_chapter
def test_its_figures_are_captioned_and_kept(chapter):
    figures = [about for _, about in chapter.marked("figure")]
    assert figures
    assert all(about["caption"] and about["alt"] for about in figures)
    outputs = [output for cell in chapter.notebook.cells for output in cell.get("outputs", ())]
    assert not [o for o in outputs if "<Figure size" in o.get("data", {}).get("text/plain", "")]
    names = sorted(f"{chapter.number}-{about['name']}.png" for about in figures)
    assert names == sorted(path.name for path in FIGURES.glob(f"{chapter.number}-*.png"))
