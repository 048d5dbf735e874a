"""The commands that open JupyterLab: which copies they keep, and what they tell Jupyter."""

import nbformat
import pytest
from jupyterlab.labapp import LabApp
from typer.testing import CliRunner

from pdmlib.presentation import cli, jupyter
from pdmlib.presentation.commands import lab


@pytest.fixture
def launched(monkeypatch):
    """The arguments that JupyterLab would have been started with."""
    arguments = []
    monkeypatch.setattr("sys.argv", ["pdmlib"])
    monkeypatch.setattr(LabApp, "launch_instance", arguments.extend)
    return arguments


def run(*words):
    return CliRunner().invoke(cli.app, [*map(str, words)], catch_exceptions=False)


def write(path, *sources, **metadata):
    path.parent.mkdir(exist_ok=True)
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), path)


@pytest.fixture
def release(tmp_path, monkeypatch):
    """A release of two chapters, in the place of the real one."""
    for name in "00_a", "01_b":
        write(tmp_path / "release" / f"{name}.ipynb", name)
    monkeypatch.setattr(lab, "bundled", lambda _: tmp_path / "release")
    return tmp_path / "release"


@pytest.mark.parametrize(
    ("words", "folder", "options"),
    [
        ("--port 9000", "notebooks", "--port 9000"),
        ("mine --port=9000 --no-browser", "mine", "--port=9000 --no-browser"),
        ("--no-browser mine --ip 127.0.0.1", "mine", "--no-browser --ip 127.0.0.1"),
        ("--port 9000 mine", "mine", "--port 9000"),
    ],
)
def test_options_go_to_jupyter(release, launched, tmp_path, monkeypatch, words, folder, options):
    monkeypatch.chdir(tmp_path)
    run("lab", *words.split())
    root = tmp_path.resolve() / folder
    assert launched == [str(root / "00_a.ipynb"), f"--ServerApp.root_dir={root}", *options.split()]


def test_a_copy_is_old_if_its_chapter_has_changed_but_not_if_its_user_has(release, launched):
    mine = release.with_name("mine")
    run("lab", mine)
    for copy in mine.iterdir():
        notebook = nbformat.read(copy, 4)
        notebook.cells[0].update(source="my own", execution_count=7)
        nbformat.write(notebook, copy)
    assert run("lab", mine).output == ""
    write(release / "01_b.ipynb", "better")
    said = run("lab", mine).output
    assert "older release" in said and "01_b.ipynb" in said and "00_a" not in said
    assert nbformat.read(mine / "01_b.ipynb", 4).cells[0].source == "my own"
    (mine / "01_b.ipynb").rename(mine / "kept.ipynb")
    assert run("lab", mine).output == ""
    assert nbformat.read(mine / "01_b.ipynb", 4).cells[0].source == "better"


def test_a_copy_with_no_mark_is_from_the_first_release(release, launched, monkeypatch):
    first = {jupyter.fingerprint(nbformat.read(path, 4)) for path in release.iterdir()}
    monkeypatch.setattr(jupyter, "FIRST_RELEASE", first)
    mine = release.with_name("mine")
    write(mine / "00_a.ipynb", "edited by its user")
    write(mine / "01_b.ipynb", "01_b")
    write(release / "01_b.ipynb", "better")
    said = run("lab", mine).output
    assert "01_b.ipynb" in said and "00_a" not in said
    assert run("lab", release).output == ""  # a checkout's own chapters
