"""Labelling a folder from Python: what is saved, what is not, and who else can read it."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import pdmlib
from pdmlib import datasets, widgets
from pdmlib.files.image_folders import read_folder
from pdmlib.files.landmarks.reading import LABELS
from pdmlib.widgets.labelling import LabelTable, Session, learner

TADPOLES = datasets.draw_tadpoles(8, clutter=0, turn=0.1)
TRUTH = {f"{i}.png": shape[1::5].round(2) for i, shape in enumerate(TADPOLES.shapes)}
NAMES = ["Cheek", "snout", "尾", "1", "a=tip", "max"]


@pytest.fixture
def folder(tmp_path):
    for name, image in zip(TRUTH, TADPOLES.images, strict=True):
        Image.fromarray(image).save(tmp_path / name)
    return tmp_path


@pytest.fixture
def lessons(monkeypatch):
    """The labels that the model is given, in the place of training it."""
    given = []
    monkeypatch.setattr(learner.Learner, "learn", lambda _, shapes, rest: given.append(shapes))
    return given


def label(session):
    """Click the true landmarks of the picture in hand, and accept."""
    for landmark, point in enumerate(TRUTH[session.draft.picture]):
        session.pin(landmark, point)
    session.accept()


def saved(folder):
    found = pdmlib.read_landmarks(folder / LABELS)
    return dict(zip(found.ids, found.shapes, strict=True))


def assert_holds(shapes, *pictures):
    assert sorted(shapes) == sorted(pictures)
    for picture in pictures:
        np.testing.assert_allclose(shapes[picture], TRUTH[picture], atol=1e-6)


def start_file(path, *pictures):
    images = [path.parent / picture for picture in pictures]
    pdmlib.write_landmarks(path, [TRUTH[picture] for picture in pictures], images=images)
    return path


def test_clicks_and_names_are_there_on_reopening(folder, lessons):
    session = Session(folder)
    for landmark, (name, point) in enumerate(zip(NAMES, TRUTH["0.png"], strict=True)):
        session.pin(landmark, point)
        session.rename(landmark, name)
    assert not (folder / LABELS).exists()
    session.accept()
    session.rename(1, "Nose")
    again = Session(folder)
    assert again.draft.names == ["Cheek", "Nose", *NAMES[2:]] and again.draft.picture == "1.png"
    again.back()
    np.testing.assert_array_equal(again.draft.shape, TRUTH["0.png"])


def test_only_what_is_accepted_is_saved_or_learned(folder, lessons):
    session = Session(folder, NAMES)
    label(session)
    session.pin(0, (5, 5))
    session.next()
    label(session)
    assert_holds(saved(folder), "0.png", "2.png")
    assert_holds(lessons[-1], "0.png", "2.png")
    session.open("1.png")
    assert session.draft.shape[0].tolist() == [5, 5]


def test_a_point_must_be_placed_or_called_not_visible(folder, lessons):
    session = Session(folder, NAMES)
    for landmark in range(5):
        session.pin(landmark, TRUTH["0.png"][landmark])
    with pytest.raises(ValueError, match='Place "max"'):
        session.accept()
    session.pin(5, None)
    session.accept()
    assert np.isnan(saved(folder)["0.png"]).any(axis=1).tolist() == [False] * 5 + [True]


def test_undo_takes_back_a_pin_and_an_accept(folder, lessons):
    session = Session(folder, NAMES)
    label(session)
    label(session)
    session.open("0.png")
    session.pin(0, (5, 5))
    session.accept()
    assert saved(folder)["0.png"][0].tolist() == [5, 5]
    session.undo()
    assert_holds(saved(folder), "0.png", "1.png")
    session.undo()
    np.testing.assert_array_equal(session.draft.shape, TRUTH["0.png"])
    session.undo()
    assert_holds(saved(folder), "0.png")
    assert_holds(lessons[-1], "0.png")
    np.testing.assert_array_equal(session.draft.shape, TRUTH["1.png"])


@pytest.mark.parametrize("name", ["half.tps", "half.csv"])
def test_a_half_digitised_file_is_continued_and_never_changed(folder, lessons, name):
    start = start_file(folder / name, "0.png", "1.png", "5.png")
    before = start.read_bytes()
    session = Session(folder)
    label(session)
    session.open("1.png")
    session.pin(0, TRUTH["1.png"][0] + 2)
    session.accept()
    assert start.read_bytes() == before

    wanted = {picture: TRUTH[picture].copy() for picture in ("0.png", "1.png", "2.png", "5.png")}
    wanted["1.png"][0] += 2
    for_train = read_folder(folder, classes=False, landmarks=True)
    assert for_train.names == list(wanted)
    np.testing.assert_allclose(for_train.shapes, list(wanted.values()), atol=1e-6)
    with pytest.warns(UserWarning, match=name):
        for_model = pdmlib.read_landmarks(folder)
    order = np.argsort(for_model.ids)
    np.testing.assert_allclose(for_model.shapes[order], list(wanted.values()), atol=1e-6)


def test_a_start_fills_in_only_for_pictures_with_no_label(folder, lessons):
    label(Session(folder, NAMES))
    late = folder / "late.tps"
    shapes = [TRUTH["0.png"] + 9, TRUTH["3.png"]]
    pdmlib.write_landmarks(late, shapes, images=[folder / "0.png", folder / "3.png"])
    assert_holds(LabelTable(folder).shapes, "0.png")
    label(Session(folder, start=late))
    assert_holds(saved(folder), "0.png", "1.png", "3.png")


def test_two_kernels_keep_each_others_work(folder):
    def save(pictures):
        labels = LabelTable(folder)
        for picture in pictures * 5:
            labels.save(picture, TRUTH[picture], NAMES)

    with ThreadPoolExecutor(4) as kernels:
        list(kernels.map(save, [[*TRUTH][first::4] for first in range(4)]))
    assert_holds(saved(folder), *TRUTH)


def test_a_second_window_cannot_save_other_landmarks(folder, lessons):
    first, second = Session(folder, NAMES), Session(folder, NAMES[::-1])
    label(first)
    with pytest.raises(ValueError, match="another window"):
        label(second)
    assert pdmlib.read_landmarks(folder / LABELS).names == NAMES


def test_a_landmark_renamed_in_one_window_does_not_stop_another(folder, lessons):
    label(first := Session(folder, NAMES))
    second = Session(folder)
    first.rename(0, "gill")
    label(second)
    assert_holds(saved(folder), "0.png", "1.png")
    assert pdmlib.read_landmarks(folder / LABELS).names[0] == second.draft.names[0] == "gill"


def test_a_landmark_is_added_by_two_empty_columns(folder, lessons):
    label(Session(folder, NAMES))
    head, row = (folder / LABELS).read_text(encoding="utf-8").splitlines()
    (folder / LABELS).write_text(f"{head},eye_x,eye_y\n{row},,\n", encoding="utf-8")
    session = Session(folder)
    session.pin(6, (7, 8))
    label(session)
    np.testing.assert_array_equal([s[6] for s in saved(folder).values()], [[np.nan] * 2, [7, 8]])


def test_a_kernel_killed_while_it_saves_loses_nothing_and_blocks_nobody(folder):
    LabelTable(folder).save("0.png", TRUTH["0.png"], NAMES)
    script = (
        "import os, pathlib, sys; from pdmlib.widgets.labelling import LabelTable;"
        "pathlib.Path.replace = lambda *_: os._exit(9); labels = LabelTable(sys.argv[1]);"
        "labels.save('1.png', labels.shapes['0.png'], labels.names)"
    )
    assert subprocess.run([sys.executable, "-c", script, folder]).returncode == 9
    LabelTable(folder).save("2.png", TRUTH["2.png"], NAMES)
    assert read_folder(folder, classes=False, landmarks=True).names == ["0.png", "2.png"]


def test_added_columns_and_the_rows_of_absent_pictures_are_kept(folder, lessons):
    shapes, pictures = [TRUTH["0.png"], TRUTH["1.png"]], ["0.png", "1.png"]
    pdmlib.write_landmarks(folder / LABELS, shapes, pictures, metadata={"pond": ["a", "b"]})
    (folder / "1.png").unlink()
    label(Session(folder))
    assert_holds(saved(folder), "0.png", "1.png", "2.png")
    assert pdmlib.read_landmarks(folder / LABELS).metadata["pond"] == ["a", "b", ""]
    assert_holds(lessons[-1], "0.png", "2.png")


def test_a_damaged_table_is_refused_and_left_alone(folder, lessons):
    session = Session(folder, NAMES)
    label(session)
    (folder / LABELS).write_text(damaged := "id,a_x,a_y,b_x\n0.png,1,oops,3\n")
    with pytest.raises(ValueError, match=LABELS):
        label(session)
    assert (folder / LABELS).read_text() == damaged


def test_a_broken_picture_is_passed_over_and_named(folder, lessons):
    (folder / "0.png").write_text("not a picture")
    session = Session(folder)
    assert session.draft.picture == "1.png" and "0.png" in session.labels.notes[0]


def test_the_most_doubtful_comes_next_and_the_skipped_last(folder, lessons):
    session, order = Session(folder), []
    session.learner.doubts = {"5.png": 0.9, "3.png": 0.2, "1.png": -np.inf}
    for _ in range(8):
        session.next()
        order.append(session.draft.picture[0])
    assert "".join(order) == "53246710"


def test_the_model_proposes_follows_pins_and_reports_its_misses(folder):
    start_file(folder / "half.tps", *list(TRUTH)[:5])
    Image.fromarray(np.random.default_rng(0).integers(255, size=(160, 160), dtype=np.uint8)).save(
        folder / "noise.png"
    )
    explorer = widgets.label(folder)
    session, truth = explorer.session, TRUTH["5.png"]
    session.learner.wait()
    proposal = explorer.shapes[0]
    assert np.linalg.norm(proposal - truth, axis=1).mean() < 4
    assert session.upcoming() == "noise.png"
    session.pin(4, truth[4])
    assert explorer.shapes[0][4].tolist() == truth[4].tolist()
    session.accept(truth)
    error = np.linalg.norm(proposal - truth, axis=1).mean() / np.sqrt(truth.var(axis=0).sum())
    assert "moved 1 of 6" in explorer.frame["recent"] and f"{error:.1%}" in explorer.frame["recent"]
    session.learner.wait()
    assert explorer.frame["model"] == "The model has learned 6 pictures."


def test_the_latest_labels_are_learned_and_trouble_passes(folder):
    model = learner.Learner(folder, on_change=lambda: None)
    model.learn({"gone.png": TRUTH["0.png"]}, [])
    model.wait()
    assert "gone.png" in model.trouble and not model.training
    for count in (1, 2, 3):
        model.learn(dict(list(TRUTH.items())[:count]), ["7.png"])
    model.wait()
    assert model.trained.n_pictures == 3 and list(model.doubts) == ["7.png"]
    assert model.trouble == "" and not model.training


def test_one_picture_with_a_hidden_landmark_is_enough_for_a_proposal(folder):
    session = Session(folder, NAMES)
    for landmark, point in enumerate([None, *TRUTH["0.png"][1:]]):
        session.pin(landmark, point)
    session.accept()
    session.learner.wait()
    assert session.learner.trouble == ""
    assert np.isnan(session.draft.proposal).any(axis=1).tolist() == [True] + [False] * 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda folder: Session(folder / "0.png"), "not a folder"),
        (lambda folder: Session(folder, ["a", "A", "b"]), "name of its own"),
        (lambda folder: Session(folder, "abc"), "must be a list"),
        (lambda folder: Session(folder).accept(), "at least 3"),
        (lambda folder: Session(folder).pin(1, (0, 0)), "from 0 to 0"),
        (lambda folder: Session(folder).open("9.png"), "no picture"),
    ],
)
def test_bad_input_is_named(folder, lessons, call, message):
    with pytest.raises(ValueError, match=message):
        call(folder)
