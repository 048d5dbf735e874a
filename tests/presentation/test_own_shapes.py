"""`pdmlib model`, from files to files."""

import csv
import io
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import pdmlib
from pdmlib import datasets
from pdmlib.metrics.dependence import Dependence
from pdmlib.metrics.quality import Curve
from pdmlib.presentation import report
from pdmlib.presentation.cli import app
from pdmlib.presentation.own_data import figures, grouping, verdict, your_shapes
from pdmlib.shapes.kinship import kinship
from pdmlib.shapes.sizes import centroid_size

MARKUP = "<b>&'$x^$"


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def table(path):
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig"))))


def page(out):
    """The report without its folded code."""
    pieces = (out / "report.html").read_text(encoding="utf-8").split('<details class="code">')
    return "".join(piece.split("</details>")[-1] for piece in pieces)


@pytest.fixture(scope="module")
def wings():
    return datasets.mosquito_wings().shapes[:40]


def test_scores_belong_to_their_specimens(tmp_path):
    whole = datasets.make_watches(24).shapes[:, 18:]
    shapes = whole.copy()
    shapes[3, 0] = shapes[23] = np.nan
    ids = ["007", "=1+1", *map(str, range(21)), MARKUP]
    pdmlib.write_landmarks(tmp_path / "a.csv", shapes, ids, metadata={"kind": [MARKUP, "雄"] * 12})
    out = tmp_path / "out"
    result = run("model", tmp_path / "a.csv", "--out", out)
    assert f'"{MARKUP}"' in result.stderr  # the specimen with no landmarks is named
    shapes = shapes[:23]

    header, *rows = csv.reader(io.StringIO((out / "scores.csv").read_text(encoding="utf-8-sig")))
    assert header[:5] == ["id", "kind", "suspect", "centroid_size", "b1"]
    assert [row[:2] for row in rows[:2]] == [["007", MARKUP], ["'=1+1", "雄"]]
    numbers = np.array([row[3:] for row in rows], dtype=float)
    assert_allclose(numbers[:, 0], centroid_size(whole[:23]), 0.01)
    assert_allclose(numbers[:, 1:], pdmlib.load(out / "model.npz").transform(shapes))
    aligned = pdmlib.read_landmarks(out / "aligned.csv")
    assert aligned.ids == ids[:23]
    assert_allclose(aligned.shapes, pdmlib.align(shapes))
    assert isinstance(pdmlib.load(out / "nonlinear_model.npz"), pdmlib.MLPPDM)

    text = page(out)
    assert "coloured by kind" in text and "<b>&'" not in text
    assert (
        str(tmp_path) not in text and "Warning:" not in text and "In JupyterLab, edit" not in text
    )
    assert "image/svg+xml" in text  # matplotlib has no font for the second kind
    scattergram = (out / "figures" / "scattergram.svg").read_text(encoding="utf-8")
    assert "雄" in scattergram and "&lt;b&gt;&amp;" in scattergram


def test_two_sides_are_one_shape_and_a_second_run_changes_nothing(wings, tmp_path):
    shapes = wings[:16].copy()
    shapes[8:, :, 0] *= -1
    shapes[11, [2, 9]] = shapes[11, [9, 2]]
    for name, half in ("left", shapes[:8]), ("right", shapes[8:]):
        records = (
            "LM=18\n" + "".join(f"{x} {y}\n" for x, y in shape) + f"IMAGE={name}{n}.jpg\nID={n}\n"
            for n, shape in enumerate(half)
        )
        (tmp_path / f"{name}.tps").write_text("".join(records))
    out = tmp_path / "results"
    said = run("model", tmp_path, "--out", out).stderr
    assert "two sides" in said and "Mirrored (8)" in said
    assert '"3" (right3.jpg, right.tps): landmarks 3 and 10 swapped' in said
    rows = table(out / "scores.csv")
    assert [row["side"] for row in rows] == ["as read"] * 8 + ["mirrored"] * 8
    assert [row["image"] for row in rows if "swapped" in row["suspect"]] == ["right3.jpg"]
    shapes[8:, :, 0] *= -1
    assert_allclose(pdmlib.read_landmarks(out / "aligned.csv").shapes, pdmlib.align(shapes))

    run("model", tmp_path, "--out", out)
    assert table(out / "scores.csv") == rows
    with pytest.raises(ValueError, match="a result that this run would replace"):
        run("model", out / "aligned.csv", "--out", out)


def test_plethodon_differs_more_by_site_than_by_species(shared, tmp_path):
    run("model", shared / "formats" / "more" / "plethodon.csv", "--out", tmp_path)
    site, species = table(tmp_path / "group_tests.csv")
    assert (site["id"], species["id"]) == ("site", "species")
    assert float(species["r_squared_after_size"]) == pytest.approx(0.13648, abs=5e-5)
    assert "coloured by site" in page(tmp_path)


def test_groups_come_from_a_table_and_doubtful_rows_stay_out(wings, tmp_path):
    marks = {"check": ["yes"] + [""] * 11}
    pdmlib.write_landmarks(tmp_path / "a.csv", wings[:12], list("abcdefghijkl"), metadata=marks)
    rows = "".join(f"{name};{'fm'[n % 2]}\n" for n, name in enumerate("abcdefghijkz"))
    (tmp_path / "sexes.csv").write_text(f"id;sex\n{rows}")
    found = your_shapes.load_specimens(str(tmp_path / "a.csv"), groups=str(tmp_path / "sexes.csv"))
    assert found.metadata == {"sex": [*"mfmfmfmfmf", ""]}
    assert all(f'"{name}"' in " ".join(found.notes) for name in "alz")
    assert grouping.group_columns(found, 11) == ["sex"]
    with pytest.raises(ValueError, match='no group column "age"'):
        your_shapes.check_column(found, "age")


def test_a_trackers_lost_points_do_not_reach_the_scores(wings, tmp_path):
    rng = np.random.default_rng(0)
    lost = rng.random(wings.shape[:2]) < 0.03
    points = np.dstack([np.where(lost[..., None], 5, wings), np.where(lost, 0.01, 0.99)])
    parts = "".join(f",p{n}" * 3 for n in range(18))
    lines = ["scorer" + ",me" * 54, f"bodyparts{parts}", "coords" + ",x,y,likelihood" * 18]
    lines += [",".join(map(str, [n, *row.ravel()])) for n, row in enumerate(points)]
    (tmp_path / "a.csv").write_text("\n".join(lines))
    found = your_shapes.load_specimens(str(tmp_path / "a.csv"))
    assert f"{lost.sum()} of 720" in found.notes[0]
    scores = [pdmlib.LinearPDM().fit_transform(s)[:, 0] for s in (wings, found.shapes)]
    assert abs(np.corrcoef(scores)[0, 1]) > 0.97


def test_only_plain_outlines_and_given_paths_are_joined(wings, tmp_path):
    pdmlib.write_landmarks(tmp_path / "wings.tps", wings)
    pdmlib.write_landmarks(tmp_path / "tadpoles.tps", datasets.make_tadpoles(9).shapes)

    def joined(name, joins=""):
        found = your_shapes.load_specimens(str(tmp_path / name), joins=joins)
        return [part.indices for part in figures.drawing(found)["parts"]]

    assert joined("wings.tps") == []
    assert joined("wings.tps", "1-2-3-1, 18-5") == [(0, 1, 2, 0), (17, 4)]
    assert joined("tadpoles.tps") == [tuple(range(30))]
    with pytest.raises(ValueError, match='no landmark "19"'):
        joined("wings.tps", "1-19")


def test_wings_digitised_twice_get_the_verdict_of_the_wings_alone(wings):
    rng = np.random.default_rng(0)
    twice = rng.permutation(np.r_[wings, wings] + rng.normal(0, 0.0005, (80, 18, 2)))
    kin = kinship(twice)
    rows = verdict.sample(twice, kin, np.arange(80), 400, seed=0)
    models = {"linear": pdmlib.LinearPDM(), "perceptron": pdmlib.MLPPDM()}
    results, _ = verdict.compare(models, twice[rows], kin.take(rows).folds(5), 2)
    assert len(rows) == 40 and not verdict.best_contest(results).gains


@pytest.mark.parametrize(
    ("curved", "error", "control", "words"),
    [
        (0.09, 0.01, 0.9, "is clearly better"),
        (0.09, 0.01, 0.3, "nearly as much on Gaussian shapes"),
        (0.09, 0.2, 0.9, "disagree too much"),
        (0.23, 0.01, 0.9, "does not halve"),
        (0.15, 0.01, 0.9, "one more mode"),
        (0.38, 0.01, 0.9, "A linear model will do"),
    ],
)
def test_the_verdicts_words_follow_its_numbers(curved, error, control, words):
    results = {
        "linear": Curve(np.array([1, 2]), np.array([0.4, 0.1]), np.full(2, error)),
        "perceptron": Curve(np.array([1]), np.array([curved]), np.array([error])),
    }
    text = verdict.about_contest(verdict.best_contest(results), control)
    assert words in text and ("will do" in text) == (curved > 0.34)


@pytest.mark.parametrize(
    ("p_value", "words"), [(0.004, "parameters depend"), (0.014, "may depend"), (0.4, "no more")]
)
def test_weak_evidence_is_not_called_none(p_value, words):
    test = Dependence(p_value <= 0.01, p_value, 0.76, (0, 1), np.eye(2), np.full(9, 0.5))
    assert words in verdict.about_dependence(test)


def test_a_file_in_the_way_is_refused_before_any_work(wings, tmp_path):
    pdmlib.write_landmarks(tmp_path / "scores.csv", wings)
    raw = (tmp_path / "scores.csv").read_bytes()
    with pytest.raises(ValueError, match=r"scores\.csv would be replaced"):
        run("model", tmp_path / "scores.csv", "--out", tmp_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [raw]


def test_a_failed_run_leaves_nothing(tmp_path, monkeypatch):
    def fail_late(chapters):
        pdmlib.write_landmarks(f"{chapters[0].changes['out']}/aligned.csv", np.eye(2))
        raise report.ChapterError("12", 3, "ValueError", "All shapes are identical.")

    monkeypatch.setattr(report, "run", fail_late)
    pdmlib.write_landmarks(tmp_path / "a.tps", datasets.make_watches(5).shapes)
    with pytest.raises(ValueError, match=r"^All shapes are identical"):
        run("model", tmp_path / "a.tps", "--out", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["a.tps"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_sigterm_leaves_no_draft(wings, tmp_path):
    pdmlib.write_landmarks(tmp_path / "a.tps", wings)
    line = [sys.executable, "-m", "pdmlib", "model", tmp_path / "a.tps", "--out", tmp_path]
    with subprocess.Popen(line, stderr=subprocess.PIPE) as process:
        while not list(tmp_path.glob(".pdmlib-*")):
            assert process.poll() is None
            time.sleep(0.05)
        time.sleep(1)  # into the kernel's start, or the chapter
        process.send_signal(signal.SIGTERM)
        process.communicate()
    assert process.returncode != 0
    assert [path.name for path in tmp_path.iterdir()] == ["a.tps"]


def test_too_few_specimens_end_in_one_line(tmp_path):
    pdmlib.write_landmarks(tmp_path / "a.tps", datasets.make_watches(2).shapes)
    line = [sys.executable, "-m", "pdmlib", "model", tmp_path / "a.tps", "--out", tmp_path / "out"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 1 and not (tmp_path / "out").exists()
    assert done.stderr.count("\n") == 1 and "at least 3 specimens" in done.stderr
