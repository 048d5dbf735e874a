"""`pdmlib train` and `pdmlib predict`, from files to files."""

import csv
import io
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from typer.testing import CliRunner

import pdmlib
from pdmlib import datasets
from pdmlib.plots.fits import wrapped
from pdmlib.presentation.cli import app
from pdmlib.presentation.own_data import predictions, your_images

NAMES = {"rice": "007", "lentil": "=blé dur"}
FORMAT_1 = Path(__file__).parents[1] / "saved/format-1"


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def table(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\N{BYTE ORDER MARK}"))))


def read(path):
    return path.read_text(encoding="utf-8")


def save(image, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path)
    return path


def tray(images, columns=4):
    """Drawn seeds in rows, on one ground."""
    cells = [np.maximum(image, 70) for image in images]
    rows = [cells[i : i + columns] for i in range(0, len(cells), columns)]
    return np.pad(np.block(rows), 20, constant_values=70)


@pytest.fixture(scope="module")
def drawn():
    seeds = datasets.make_seeds(48, size=64, rotate=True)
    return {label: seeds[seeds.labels == label] for label in (*NAMES, "popcorn")}


@pytest.fixture(scope="module")
def seeds(drawn, tmp_path_factory):
    """A folder of two classes, with landmarks beside the images."""
    folder = tmp_path_factory.mktemp("seeds {0}")
    for label, name in NAMES.items():
        for n in range(12):
            path = save(image := drawn[label].images[n], folder / name / f"{label}{n}.PNG")
            pdmlib.write_landmarks(
                path.with_suffix(".pts"), drawn[label].shapes[n, ::4], images=image
            )
    return folder


@pytest.fixture(scope="module")
def sorter(seeds, tmp_path_factory):
    out = tmp_path_factory.mktemp("sorter")
    assert run("train", seeds, "--kind", "outline", "--out", out).exit_code == 0
    return out


@pytest.fixture(scope="module")
def tadpoles(tmp_path_factory):
    """Pictures with a TPS file, new pictures with their true shapes, and `train`'s results."""
    folder, drawn = tmp_path_factory.mktemp("tadpoles"), datasets.draw_tadpoles(14)
    known = [save(image, folder / f"known/{n}.png") for n, image in enumerate(drawn.images[:10])]
    pdmlib.write_landmarks(folder / "known/mine.tps", drawn.shapes[:10], images=known)
    for n, image in enumerate(drawn.images[10:]):
        save(image, folder / f"new/{n}.png")
    noise = np.random.default_rng(0).integers(256, size=drawn.images[0].shape, dtype=np.uint8)
    save(noise, folder / "new/noise.png")
    result = run("train", folder / "known", "--kind", "landmarks", "--out", folder / "out")
    return folder, drawn.shapes[10:], result


def test_train_writes_a_model_its_accuracy_and_each_answer(seeds, sorter):
    written = sorted(path.name for path in sorter.glob("[!.]*"))
    assert written == ["held_out.csv", "model.npz", "report.html"]
    assert pdmlib.load(sorter / "model.npz").classes_.tolist() == ["007", "=blé dur"]
    page = read(sorter / "report.html")
    assert "Cross-validated accuracy: 100.0%" in page and "Worst first: " in page
    assert str(seeds.parent) not in page and "Warning" not in page and "(s)" not in page
    rows = table(read(sorter / "held_out.csv"))
    assert [row["label"] for row in rows] == ["007"] * 12 + ["'=blé dur"] * 12
    assert rows[2]["file"] == "007/rice2.PNG" and {row["fold"] for row in rows} == set("12345")


def test_train_refuses_a_folder_that_cannot_teach(seeds, tmp_path):
    with pytest.raises(ValueError, match=r"no usable images.*in no class's subfolder"):
        run("train", seeds / "007", "--kind", "outline", "--out", tmp_path / "out")
    with pytest.raises(ValueError, match='Only the kind "outline"'):
        run("train", seeds, "--kind", "strokes", "--size", "--out", tmp_path / "out")
    (tmp_path / "only").symlink_to(seeds / "007")
    with pytest.raises(ValueError, match='only the class "only"'):
        run("train", tmp_path, "--kind", "outline", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_copies_of_a_picture_are_held_out_together(drawn, tmp_path):
    for n, image in enumerate(drawn["popcorn"].images[:20]):
        for turn in range(3):
            save(np.rot90(image, turn).copy(), tmp_path / "in" / "ab"[n % 2] / f"{n}-{turn}.png")
    result = run("train", tmp_path / "in", "--kind", "outline", "--out", tmp_path / "out")
    assert "in 20 sets" in result.stderr
    rows = table(read(tmp_path / "out/held_out.csv"))
    assert len({(row["file"].split("-")[0], row["fold"]) for row in rows}) == 20
    figures = re.search(r"accuracy: (.+)% \(95% interval (.+)% to (.+)%", result.stderr).groups()
    accuracy, low, high = map(float, figures)
    assert accuracy < 75  # the labels are arbitrary
    assert high - low > 30  # as for 20 examples, not 60


def test_train_takes_trays_and_keeps_their_objects_together(drawn, tmp_path):
    for n in range(2):
        save(tray(drawn["rice"].images[8 * n :][:8]), tmp_path / f"in/rice/{n}.png")
    save(tray(drawn["lentil"].images[:8])[:, :-52], tmp_path / "in/レンズ豆/0.png")
    result = run("train", tmp_path / "in", "--kind", "outline", "--size", "--out", tmp_path / "out")
    assert 'only one picture of "レンズ豆"' in result.stderr and "cut by the frame" in result.stderr
    assert pdmlib.load(tmp_path / "out/model.npz").evidence.size
    rows = table(read(tmp_path / "out/held_out.csv"))
    assert [row["label"] for row in rows] == ["rice"] * 16 + ["レンズ豆"] * 6
    assert len({(row["file"], row["fold"]) for row in rows[:16]}) == 2
    places = [(int(row["x"]), int(row["y"])) for row in rows[:8]]
    assert_allclose(places, [(52 + 64 * (n % 4), 52 + 64 * (n // 4)) for n in range(8)], atol=8)


def test_size_is_learned_at_the_scale_that_predict_sees(drawn, tmp_path):
    for label in NAMES:
        for n in range(2):
            large = np.pad(np.maximum(drawn[label].images[n], 70), 1000, constant_values=70)
            save(large, tmp_path / label / f"{n}.png")
    data = your_images.load_examples(str(tmp_path), "outline", size=True)
    areas = [np.count_nonzero(image > 120) for image in data.images[:2]]
    assert_allclose(areas, np.count_nonzero(drawn["lentil"].images[:2] > 120, axis=(1, 2)), 0.02)


def test_a_character_in_loose_strokes_is_not_a_tray(tmp_path):
    ring = np.zeros((90, 90), np.uint8)
    ring[20:70, 20:70] = 255 * (np.abs(np.hypot(*np.ogrid[-25:25, -25:25]) - 20) < 3)
    for n in range(3):
        save(ring, tmp_path / f"o/{n}.png")
        save(np.hstack([ring, ring]), tmp_path / f"oo/{n}.png")
    save(np.block([[ring] * 3] * 2), tmp_path / "o/page.png")
    assert your_images.load_examples(str(tmp_path), "strokes").labels == ["o"] * 9 + ["oo"] * 3


def test_train_reports_each_error_and_the_variance_kept(tadpoles):
    folder, _, result = tadpoles
    rows = table(read(folder / "out/held_out.csv"))
    assert [row["file"] for row in rows] == [f"{n}.png" for n in range(10)]
    assert f"mean {np.mean([float(row['error']) for row in rows]):.1%}" in result.stderr
    assert re.search(r"keep \d+% of the shape variance", read(folder / "out/report.html"))


def test_answers_halfway_to_the_mean_keep_a_quarter_of_the_variance():
    rng = np.random.default_rng(0)
    mean, offsets = rng.normal(0, 10, (8, 2)), rng.normal(0, 0.1, (50, 8, 2))
    sides = np.where(np.arange(50)[:, None, None] < 20, [-1, 1], 1)
    found, truth = 3 * sides * (mean + offsets / 2) + 7, sides * (mean + offsets)
    assert your_images.variance_kept(found, truth) == pytest.approx((0.25, 0.75), abs=0.01)


def test_predict_names_bad_images_and_goes_on(seeds, sorter, tmp_path, monkeypatch):
    monkeypatch.setattr(predictions, "BATCH", 3)
    (tmp_path / "broken.jpg").write_text("junk")
    Image.new("L", (20, 20)).save(tmp_path / "blank.png")
    result = run("predict", sorter / "model.npz", tmp_path, tmp_path / "absent.png", seeds)
    assert result.exit_code == 1
    assert all(name in result.stderr for name in ("broken.jpg", "blank.png", "absent.png cannot"))
    assert result.stdout.startswith("file,label,probability,check,x,y,left,top,right,bottom\n")
    rows = table(result.stdout)
    assert [row["label"] for row in rows] == ["007"] * 12 + ["'=blé dur"] * 12
    image = np.asarray(Image.open(rows[0]["file"]))
    chance = pdmlib.load(sorter / "model.npz").predict_proba([image]).max()
    assert float(rows[0]["probability"]) == pytest.approx(chance, abs=1e-4)


def test_predict_gives_a_row_for_each_object_and_marks_a_stranger(drawn, sorter, tmp_path):
    images = [*drawn["rice"].images[20:24], *drawn["lentil"].images[20:23]]
    cross = np.zeros((64, 64), np.uint8)
    cross[25:39, 8:56] = cross[8:56, 25:39] = 200
    picture = save(tray([*images, cross]), tmp_path / "tray.png")
    result = run("predict", sorter / "model.npz", picture, "--plot", tmp_path)
    rows = table(result.stdout)
    assert [row["label"] for row in rows[:7]] == ["007"] * 4 + ["'=blé dur"] * 3
    assert rows[7]["check"] == "yes" and float(rows[7]["probability"]) < 0.7
    assert (float(rows[7]["x"]), float(rows[7]["y"])) == pytest.approx((243.5, 115.5), abs=1)
    assert f"Rows to check: {sum(row['check'] == 'yes' for row in rows)} of 8." in result.stderr
    assert (tmp_path / "tray-fit.png").exists()


def test_plots_have_their_own_names_and_are_never_input(seeds, sorter, tmp_path):
    image = shutil.copy(next(seeds.rglob("*.PNG")), tmp_path / "a.png")
    for given in [image, image], [tmp_path, image], [image, image, tmp_path / "a-fit.png"]:
        result = run("predict", sorter / "model.npz", *given, "--plot", tmp_path)
        assert result.exit_code == 0 and len(table(result.stdout)) == 2
    assert {path.name for path in tmp_path.glob("*.png")} == {"a.png", "a-fit.png", "a-fit-2.png"}


def test_predict_replaces_only_its_own_files(tadpoles, tmp_path):
    folder = tadpoles[0]
    line = "predict", folder / "out/model.npz", folder / "new/0.png"
    for _ in range(2):
        assert run(*line, "--out", tmp_path / "a.tps").stdout == ""
    (tmp_path / "a.tps").write_text("corrected by hand")
    (tmp_path / "0-fit.png").write_text("a picture of my own")
    theirs = [folder / "known/mine.tps", folder / "out/held_out.csv", tmp_path / "a.tps"]
    before = [path.read_bytes() for path in [*theirs, tmp_path / "0-fit.png"]]
    for option in [*(("--out", path) for path in theirs), ("--plot", tmp_path)]:
        with pytest.raises(ValueError, match="would be replaced"):
            run(*line, *option)
    assert before == [path.read_bytes() for path in [*theirs, tmp_path / "0-fit.png"]]


@pytest.mark.parametrize("name", ["found.tps", "found.csv", None])
def test_predicted_landmarks_read_back_with_their_checks(tadpoles, name, tmp_path):
    folder, truth, _ = tadpoles
    path = tmp_path / (name or "printed.csv")
    result = run("predict", folder / "out/model.npz", folder / "new", *["--out", path] * bool(name))
    if not name:
        assert re.match(r"file,x1,y1,.*,check,mirrored\n", result.stdout)
        path.write_text(result.stdout)
    found = pdmlib.read_landmarks(path)
    shapes = found.in_pixels([tmp_path / image for image in found.image_names])
    model, images = pdmlib.load(folder / "out/model.npz"), sorted((folder / "new").iterdir())
    assert_allclose(shapes, model.predict([np.asarray(Image.open(i)) for i in images]), atol=0.01)
    assert np.median(your_images.point_errors(shapes[:4], truth)) < 0.15
    assert found.to_check[4] and not all(found.to_check)
    assert f"Rows to check: {sum(found.to_check)} of 5." in result.stderr


def test_a_model_of_format_1_predicts_as_before(tmp_path):
    expected = np.load(FORMAT_1 / "locator.answers.npz")
    picture = save(expected["inputs"][0], tmp_path / "a.png")
    result = run("predict", FORMAT_1 / "locator.model.npz", picture)
    [(_, *numbers)] = [row.values() for row in table(result.stdout)]
    assert_allclose(np.array(numbers, float), expected["predict"][0].ravel(), atol=2e-3)
    assert "Training it again would add the check" in result.stderr


def test_predict_refuses_what_it_cannot_do(seeds, sorter, tmp_path):
    with pytest.raises(ValueError, match=r"end it in \.csv\.$"):
        run("predict", sorter / "model.npz", seeds, "--out", tmp_path / "a.tps")
    with pytest.raises(ValueError, match="knows nothing of images"):
        run("predict", FORMAT_1 / "linear.model.npz", seeds)


def test_long_names_are_wrapped_and_lose_nothing():
    assert wrapped("Quercus_robur_subsp_brutia", 16) == "Quercus_robur_\nsubsp_brutia"
    assert wrapped("コシヒカリ新潟県産", 10) == "コシヒカリ\n新潟県産"
