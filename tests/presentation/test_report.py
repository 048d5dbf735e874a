import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from pdmlib import datasets
from pdmlib.compiling import NOTICE
from pdmlib.presentation import cli
from pdmlib.presentation.jupyter import copy_chapters
from pdmlib.presentation.report import chapters

CELLS = """
import matplotlib.pyplot as plt
from pdmlib.presentation.chapter import Claims, figure
---
figure(plt.subplots()[1], "axes", label, alt=label)
print(label, 60 // n_train)
---
claims = Claims()
claims.check("There are enough", n_train > 20, here=label, headline=True)
claims
"""
LABEL = '<b>&" {x} $a$ \\'


@pytest.fixture
def book(tmp_path, monkeypatch):
    """A book of two small chapters, in the place of the real one."""
    folder = tmp_path / "notebooks"
    folder.mkdir()
    for name in "01_small", chapters.FIELD_TRIALS:
        cells = [
            new_markdown_cell("# Small\n\n$x^2$, as in [this](01_small.ipynb)"),
            new_code_cell('n_train = 30\nlabel = "007"', metadata={"tags": ["parameters"]}),
            *(new_code_cell(source.strip()) for source in CELLS.split("---")),
        ]
        nbformat.write(new_notebook(cells=cells), folder / f"{name}.ipynb")
    monkeypatch.setattr(chapters, "bundled", lambda name: folder)
    monkeypatch.setattr(datasets, "fetch_main", lambda: None)
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def report(monkeypatch):
    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["pdmlib", "report", *arguments])
        with pytest.raises(SystemExit) as end:
            cli.main()
        return end.value.code

    return command


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_other_parameters_change_only_the_output_folder(book, report, tmp_path):
    before = files(tmp_path)
    assert report("1", "-p", "n_train=10", "-p", f"label={LABEL}", "--out", "out") == 0
    written = {
        p.relative_to(tmp_path).as_posix() for p, _ in files(tmp_path).items() - before.items()
    }
    assert written == {"out/report.html", "out/figures/01-axes.png"}
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "Claims that no longer hold" in page
    assert "<b>Figure 1.1.</b> &lt;b&gt;&amp;&#34; {x} $a$ \\<" in page
    assert LABEL not in page
    assert "<msup>" in page
    assert '<a href="#chapter-01">this</a>' in page


def test_a_failing_cell_is_named_and_the_last_report_stays(book, report, tmp_path):
    report("01")
    good = (tmp_path / "report.html").read_bytes()
    assert "Chapter 01_small, cell 3: ZeroDivisionError" in report("small", "-p", "n_train=0")
    assert (tmp_path / "report.html").read_bytes() == good


@pytest.mark.parametrize("name", ["report.html", "figures/01-axes.png"])
def test_a_file_of_the_users_is_never_replaced(book, report, tmp_path, name):
    report("--refresh", "01")
    (mine := tmp_path / "out" / name).parent.mkdir(parents=True)
    mine.write_text("mine")
    assert "would be replaced" in report("01", "--out", "out")
    assert mine.read_text() == "mine"


def add_cell(chapter, source):
    notebook = nbformat.read(chapter, 4)
    notebook.cells.append(new_code_cell(source))
    nbformat.write(notebook, chapter)


def test_an_error_in_a_widgets_callback_fails_its_chapter(book, report):
    button = "from ipywidgets import Button\nbutton = Button()\n"
    add_cell(book / "01_small.ipynb", f"{button}button.on_click(lambda _: 1 / 0)\nbutton.click()")
    assert "Chapter 01_small, cell 5: ZeroDivisionError" in report("01")


def test_the_word_on_compiling_is_for_the_terminal_alone(book, report, monkeypatch, capfd):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # with it, no kernel listens to its own stderr
    notice = "import os, time\nfrom pdmlib.compiling import NOTICE\n"
    add_cell(book / "01_small.ipynb", f"{notice}os.write(2, NOTICE)\ntime.sleep(0.5)")
    assert report("01") == 0
    assert NOTICE.decode() in capfd.readouterr().err
    assert "is compiling" not in (book.parent / "report.html").read_text(encoding="utf-8")


def test_refreshing_twice_changes_nothing(book, report, tmp_path):
    assert report("01", "--refresh") == 0
    first = files(tmp_path)
    assert b"007 2" in first[book / "01_small.ipynb"]
    assert report("01", "--refresh") == 0
    assert files(tmp_path) == first


def test_without_their_data_the_field_trials_are_not_run(book, report, monkeypatch, capsys):
    def unreachable():
        raise datasets.DataUnavailable("No route.")

    monkeypatch.setattr(datasets, "fetch_field", unreachable)
    assert report("11", "-p", "n_train=0") == 0
    assert "keeps its stored results" in capsys.readouterr().err
    assert "shows its stored results" in (book.parent / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "ntrain=3"], 'Did you mean "n_train"'),
        (["-p", "n_train=many"], "a value such as 30"),
        (["-p", "n_train"], "NAME=VALUE"),
        (["-p", "n_train=3", "--refresh"], "takes no -p"),
        (["smal"], 'Did you mean "01_small"'),
    ],
)
def test_mistakes_get_one_line(book, report, arguments, message):
    assert message in report(*arguments)


def test_lab_never_replaces_a_users_chapter(tmp_path):
    first, second, *_ = copy_chapters(tmp_path)
    first.write_text("mine")
    second.unlink()
    copy_chapters(tmp_path)
    assert first.read_text() == "mine"
    assert nbformat.read(second, 4).cells
