"""`pdmlib repair`, from a file to files."""

import csv

import numpy as np
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import pdmlib
from pdmlib import datasets
from pdmlib.presentation.cli import app
from pdmlib.presentation.own_data import your_tracks

MARKUP = "<b>$x^$"


def test_a_table_of_two_animals_comes_back_with_only_its_faults_rewritten(tmp_path):
    swims = [datasets.swim_tadpole(120, random_state=seed).shapes * 20 + 500 for seed in (0, 1)]
    cells = np.dstack([np.stack(swims, 1).reshape(240, 10, 2), np.full((240, 10), 0.9)])
    truth = cells[..., :2].copy()
    cells[100, 0, 0] += 60
    cells[61, 3] = np.nan
    names = [MARKUP, *"bcdefghij"]
    lines = ["track,frame_idx," + ",".join(f"{n}.x,{n}.y,{n}.score" for n in names)]
    for row, numbers in enumerate(cells):
        texts = [f"{number:.3f}".replace("nan", "") for number in numbers.flat]
        lines.append(",".join([f"animal{row % 2}", str(row // 2), *texts]))
    (source := tmp_path / "swim.csv").write_text("\n".join(lines) + "\n")

    out = tmp_path / "out"
    result = CliRunner().invoke(app, ["repair", str(source), "--out", str(out)])
    assert "Missing points filled: 1. Wrong points found: 1." in result.output
    written = (out / "mended.csv").read_text().splitlines()
    assert [n - 1 for n, line in enumerate(lines) if line != written[n]] == [61, 100]
    assert_allclose(pdmlib.read_landmarks(out / "mended.csv").confident().shapes, truth, atol=3)
    changes = list(csv.DictReader((out / "changes.csv").read_text().splitlines()))
    told = [(change["frame"], change["landmark"], change["reason"]) for change in changes]
    assert told == [("50", MARKUP, "jump"), ("30", "d", "missing")]
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "Expect a mean error" in page
    assert MARKUP not in page
    assert str(tmp_path) not in page


def test_specimens_in_a_tps_file_keep_their_ids_and_images(tmp_path):
    shapes = datasets.make_tadpoles(30).shapes
    shapes[3, 5] = np.nan
    images = [f"{n}.jpg" for n in range(30)]
    pdmlib.write_landmarks(tmp_path / "a.tps", shapes + 10, image_names=images)
    found = your_tracks.load_tracks(str(tmp_path / "a.tps"))
    mended = pdmlib.repair(found.shapes)
    your_tracks.write_results(str(tmp_path / "out"), found, mended)
    back = pdmlib.read_landmarks(tmp_path / "out" / "mended.tps")
    assert (back.ids, back.metadata) == (found.ids, {"image": images})
    assert_allclose(back.shapes, mended.shapes, equal_nan=False)


def test_too_short_a_file_is_refused_and_nothing_is_written(tmp_path):
    pdmlib.write_landmarks(tmp_path / "a.csv", datasets.make_tadpoles(3).shapes)
    words = ["repair", str(tmp_path / "a.csv"), "--out", str(tmp_path / "out")]
    assert "at least 5 frames" in str(CliRunner().invoke(app, words).exception)
    assert not (tmp_path / "out").exists()
