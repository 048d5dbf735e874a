"""The commands that open JupyterLab: which copies they keep, and what they tell Jupyter."""

import nbformat
import pytest
from jupyterlab.labapp import LabApp
from PIL import Image
from typer.testing import CliRunner

from pdmlib.presentation import cli, jupyter
from pdmlib.presentation.report import Chapter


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
    monkeypatch.setattr(jupyter, "bundled", lambda _: tmp_path / "release")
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


def test_a_copy_with_no_mark_is_old_unless_it_is_the_chapter_itself(release, launched):
    mine = release.with_name("mine")
    write(mine / "00_a.ipynb", "00_a")
    write(mine / "01_b.ipynb", "01_b")
    write(release / "01_b.ipynb", "better")
    said = run("lab", mine).output
    assert "01_b.ipynb" in said and "00_a" not in said
    assert run("lab", release).output == ""  # a checkout's own chapters


def parameters(path):
    return Chapter(path, nbformat.read(path, 4), {}).parameters


def test_label_opens_its_chapter_on_the_folder_and_keeps_the_users_edits(launched, tmp_path):
    folder = tmp_path.resolve() / "Ann's wings"
    folder.mkdir()
    Image.new("L", (9, 9)).save(folder / "a.png")
    run("label", folder, "--port", "9000")
    copy = folder / "14_your_labels.ipynb"
    assert launched == [str(copy), f"--ServerApp.root_dir={folder}", "--port", "9000"]
    assert parameters(copy)["folder"] == str(folder)

    notebook = nbformat.read(copy, 4)
    assert "widgets.label(" in notebook.cells[-1].source
    assert not any("figure(" in cell.source or cell.get("outputs") for cell in notebook.cells)
    notebook.cells[1].source = notebook.cells[1].source.replace("names = []", "names = ['eye']")
    nbformat.write(notebook, copy)
    moved = folder.rename(folder.with_name("moved"))
    assert "older" not in run("label", moved).output
    assert parameters(moved / copy.name)["folder"] == str(moved)
    assert parameters(moved / copy.name)["names"] == ["eye"]


def test_label_refuses_a_folder_with_no_pictures_before_it_writes(launched, tmp_path):
    with pytest.raises(ValueError, match="no pictures"):
        run("label", tmp_path)
    assert launched == [] and not any(tmp_path.iterdir())
