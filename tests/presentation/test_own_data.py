"""`pdmlib model`, `train` and `predict`, from files to files."""

import csv
import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from typer.testing import CliRunner

import pdmlib
from pdmlib import datasets
from pdmlib.metrics.quality import Curve
from pdmlib.presentation import report
from pdmlib.presentation.cli import app
from pdmlib.presentation.own_data import predictions, your_images, your_shapes
from pdmlib.shapes.sizes import centroid_size

MARKUP = "<b>&'$x^$"
NAMES = {"rice": "007", "lentil": "=blé dur"}


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def table(text):
    return list(csv.reader(io.StringIO(text)))


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    """A folder of two classes, with landmarks beside the images."""
    folder, drawn = tmp_path_factory.mktemp("seeds {0}"), datasets.make_seeds(4, size=64)
    for n in np.flatnonzero(np.isin(drawn.labels, list(NAMES))):
        path = folder / NAMES[drawn.labels[n]] / f"{n}.PNG"
        pdmlib.write_landmarks(path.with_suffix(".pts"), drawn.shapes[n, ::4] + 1)
        Image.fromarray(drawn.images[n]).save(path)
    return folder


@pytest.fixture(scope="module")
def trained(seeds, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained")
    assert run("train", seeds, "--kind", "outline", "--out", out).exit_code == 0
    return out


def test_model_writes_scores_that_belong_to_its_specimens(tmp_path):
    shapes = datasets.make_watches(24).shapes[:, 18:].copy()
    shapes[3, 0] = shapes[23] = np.nan
    ids = ["007", "=1+1", *map(str, range(21)), MARKUP]
    groups = {"kind": [MARKUP, "b"] * 12}
    pdmlib.write_landmarks(tmp_path / "a.csv", shapes, ids, metadata=groups)
    out = tmp_path / "out"
    result = run("model", tmp_path / "a.csv", "--out", out)
    assert f'"{MARKUP}"' in result.stderr  # the specimen with no landmarks is named
    shapes = shapes[:23]

    header, *rows = table((out / "scores.csv").read_text(encoding="utf-8"))
    assert header[:4] == ["id", "kind", "centroid_size", "b1"]
    assert [row[:2] for row in rows[:2]] == [["007", MARKUP], ["'=1+1", "b"]]
    numbers = np.array([row[2:] for row in rows], dtype=float)
    assert_allclose(numbers[:, 0], centroid_size(datasets.make_watches(24).shapes[:23, 18:]), 0.01)
    assert_allclose(numbers[:, 1:], pdmlib.load(out / "model.npz").transform(shapes))
    aligned = pdmlib.read_landmarks(out / "aligned.csv")
    assert aligned.ids == ids[:23]
    assert_allclose(aligned.shapes, pdmlib.align(shapes))
    assert isinstance(pdmlib.load(out / "nonlinear_model.npz"), pdmlib.MLPPDM)
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "coloured by kind" in page and "<b>&'" not in page
    assert len(list(out.iterdir())) == 6


def test_a_failed_run_leaves_the_last_results(tmp_path, monkeypatch):
    def fail_late(chapters):
        pdmlib.write_landmarks(f"{chapters[0].changes['out']}/aligned.csv", np.eye(2))
        raise report.ChapterError("12", 3, "ValueError", "All shapes are identical.")

    monkeypatch.setattr(report, "run", fail_late)
    pdmlib.write_landmarks(tmp_path / "a.tps", datasets.make_watches(5).shapes)
    (tmp_path / "aligned.csv").write_text("old")
    with pytest.raises(ValueError, match=r"^All shapes are identical"):
        run("model", tmp_path / "a.tps", "--out", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tps", "aligned.csv"]
    assert (tmp_path / "aligned.csv").read_text() == "old"


def test_too_few_specimens_end_in_one_line(tmp_path):
    pdmlib.write_landmarks(tmp_path / "a.tps", datasets.make_watches(2).shapes)
    line = [sys.executable, "-m", "pdmlib", "model", tmp_path / "a.tps", "--out", tmp_path / "out"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 1 and not (tmp_path / "out").exists()
    assert done.stderr.count("\n") == 1 and "at least 3 specimens" in done.stderr


def test_groups_and_winners_are_chosen_with_care():
    metadata = {"file": list("abcd"), "all": ["x"] * 4, "sex": list("fmfm")}
    found = pdmlib.Landmarks(np.ones((4, 3, 2)), list("abcd"), ["table"] * 4, metadata)
    assert your_shapes.group_column(found) == "sex"
    with pytest.raises(ValueError, match='no group column "age"'):
        your_shapes.group_column(found, "age")

    def winner(values, error):
        curves = {"linear": [0.4, 0.1], "curved": values}
        results = {
            n: Curve(np.arange(1, 3), np.array(v), np.full(2, error)) for n, v in curves.items()
        }
        return your_shapes.clear_winner(results, gain=0.5, n_errors=2)

    assert winner([0.09, 0.01], 0.01) == ("curved", 1)
    assert winner([0.15, 0.01], 0.01) == ("", 0)  # it does not save a mode
    assert winner([0.09, 0.01], 0.2) == ("", 0)  # the gain may be chance


def test_train_writes_a_model_and_its_accuracy(trained):
    assert sorted(path.name for path in trained.iterdir()) == ["model.npz", "report.html"]
    assert pdmlib.load(trained / "model.npz").classes_.tolist() == ["007", "=blé dur"]
    page = (trained / "report.html").read_text(encoding="utf-8")
    assert "Cross-validated accuracy: 100.0%" in page and "Worst first: " in page


def test_train_refuses_a_folder_that_cannot_teach(seeds, tmp_path):
    with pytest.raises(ValueError, match=r"no usable images.*in no class's subfolder"):
        run("train", seeds / "007", "--kind", "outline", "--out", tmp_path / "out")
    (tmp_path / "only").symlink_to(seeds / "007")
    with pytest.raises(ValueError, match='only the class "only"'):
        run("train", tmp_path, "--kind", "outline", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_each_image_is_answered_by_the_model_that_missed_it(seeds):
    class Echo:
        def __init__(self, number):
            self.predict = lambda images: [(number, image) for image in images]

    data = replace(your_images.load_images(str(seeds), "outline"), images=list(range(8)))
    fold = your_images.deal(data.labels, 3, seed=0)
    assert all(len(set(fold[rows])) == 3 for rows in (slice(4), slice(4, 8)))
    answers = your_images.held_out([Echo(n) for n in range(3)], "predict", data, fold)
    assert answers.T.tolist() == [fold.tolist(), data.images]


def test_predict_names_bad_images_and_goes_on(seeds, trained, tmp_path, monkeypatch):
    monkeypatch.setattr(predictions, "BATCH", 3)
    (tmp_path / "broken.jpg").write_text("junk")
    Image.new("L", (20, 20)).save(tmp_path / "blank.png")
    result = run("predict", trained / "model.npz", tmp_path, tmp_path / "absent.png", seeds)
    assert result.exit_code == 1
    assert all(name in result.stderr for name in ("broken.jpg", "blank.png", "absent.png cannot"))
    header, *rows = table(result.stdout)
    assert header == ["file", "label", "probability"]
    assert [row[1] for row in rows] == ["007"] * 4 + ["'=blé dur"] * 4
    assert all(0.5 < float(row[2]) <= 1 for row in rows) and "007" in rows[0][0]


def test_predict_draws_each_fit_under_its_own_name(seeds, trained, tmp_path):
    image = next(seeds.rglob("*.PNG"))
    assert run("predict", trained / "model.npz", image, image, "--plot", tmp_path).exit_code == 0
    assert {p.name for p in tmp_path.iterdir()} == {f"{image.stem}-fit{n}.png" for n in ("", "-2")}


def test_predicted_landmarks_read_back(seeds, trained, tmp_path):
    data = your_images.load_images(str(seeds / "007"), "landmarks")
    model = your_images.trained(pdmlib.ActiveShapeModel(evidence=pdmlib.Profiles.paper()), data)
    pdmlib.save(model, tmp_path / "model.npz")
    (tmp_path / "a.csv").write_text(run("predict", tmp_path / "model.npz", seeds / "007").stdout)
    found = pdmlib.read_landmarks(tmp_path / "a.csv")
    assert found.ids == [str(seeds / "007" / name) for name in data.names]
    assert_allclose(found.shapes, model.predict(data.images), atol=1e-3)

    assert predictions._economy(model) == "grey"
    assert predictions._economy(pdmlib.load(trained / "model.npz")) is None  # outlines need colour

    pdmlib.save(pdmlib.LinearPDM().fit(data.shapes), tmp_path / "model.npz")
    with pytest.raises(ValueError, match="knows nothing of images"):
        run("predict", tmp_path / "model.npz", seeds)
