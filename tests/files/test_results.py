"""A run replaces the last run's files, and nothing of the user's."""

import errno

import pytest
from matplotlib.figure import Figure

import pdmlib
from pdmlib.files.atomic import replacing
from pdmlib.files.results import RECORD, is_result, results_folder

OLD_PAGE = '<h2 id="this-run">Versions and parameters</h2>\n<p>Python 3.11.7, pdmlib 0.1.0, numpy'


def write(out, texts, **kind):
    with results_folder(out, **kind) as draft:
        for name, text in texts.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD)
    return {
        path.relative_to(folder).as_posix(): path.read_bytes().decode("latin1") for path in files
    }


def test_a_run_leaves_no_mixture_and_keeps_the_users_files(tmp_path):
    (tmp_path / "nonlinear_scores.csv").write_text("mine")
    write(tmp_path, {"model.npz": "1", "scores.csv": "1", "figures/a.svg": "1"})
    write(tmp_path, {"answers.csv": "kept"}, kind="predictions")
    write(tmp_path, {"model.npz": "2"})
    expected = {"model.npz": "2", "nonlinear_scores.csv": "mine", "answers.csv": "kept"}
    assert contents(tmp_path) == expected and not (tmp_path / "figures").exists()
    assert [name for name in expected if not is_result(tmp_path / name)] == ["nonlinear_scores.csv"]


@pytest.mark.parametrize("name", ["report.html", "scores.csv", "aligned.csv", "model.npz"])
def test_a_file_that_we_did_not_write_stops_the_whole_run(tmp_path, name):
    (tmp_path / name).write_text("id,x1,y1\nmine,1,2")
    with pytest.raises(ValueError, match=f"{name} would be replaced"):
        write(tmp_path, {"a.csv": "new", name: "new"})
    assert contents(tmp_path) == {name: "id,x1,y1\nmine,1,2"}


def test_a_result_that_the_user_has_edited_is_theirs(tmp_path):
    write(tmp_path, {"scores.csv": "1", "extra.csv": "1"})
    (tmp_path / "extra.csv").write_text("edited")
    write(tmp_path, {"scores.csv": "2"})
    (tmp_path / "scores.csv").write_text("edited")
    with pytest.raises(ValueError, match="would be replaced"):
        write(tmp_path, {"scores.csv": "3"})
    assert contents(tmp_path) == {"scores.csv": "edited", "extra.csv": "edited"}


def test_a_folder_of_the_first_release_is_ours(tmp_path):
    model = pdmlib.LinearPDM().fit(pdmlib.datasets.make_watches(5).shapes)
    for prefix in "", "nonlinear_":
        pdmlib.save(model, tmp_path / f"{prefix}model.npz")
        (tmp_path / f"{prefix}scores.csv").write_text("id,sex,centroid_size,b1\n")
    (tmp_path / "aligned.csv").write_text("id,sex,x1,y1\n")
    (tmp_path / "report.html").write_text(OLD_PAGE)
    assert all(map(is_result, tmp_path.iterdir()))
    write(tmp_path, {"model.npz": "new", "report.html": "new"})
    assert contents(tmp_path) == {"model.npz": "new", "report.html": "new"}


def test_a_model_that_the_user_saved_is_not_ours(tmp_path):
    pdmlib.save(pdmlib.LinearPDM(), tmp_path / "model.npz")
    with pytest.raises(ValueError, match="would be replaced"):
        write(tmp_path, {"model.npz": "new"})


def test_a_full_disk_names_the_file_that_was_meant(tmp_path):
    with (
        pytest.raises(OSError, match="No space") as caught,
        results_folder(tmp_path) as draft,
        replacing(draft / "scores.csv"),
    ):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert caught.value.filename == str(tmp_path / "scores.csv")
    assert not list(tmp_path.iterdir())


def test_a_plot_of_the_first_release_is_ours_but_not_its_namesake(tmp_path):
    Figure().savefig(tmp_path / "a-fit.png", dpi=150)
    Figure().savefig(tmp_path / "b-fit.png")
    assert [is_result(tmp_path / name) for name in ("a-fit.png", "b-fit.png")] == [True, False]
    write(tmp_path, {"a-fit.png": "new"}, kind="predictions")
    with pytest.raises(ValueError, match="would be replaced"):
        write(tmp_path, {"b-fit.png": "new"}, kind="predictions")
