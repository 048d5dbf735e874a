import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA

import pdmlib
from pdmlib.files import saved as storage

SAVED = Path(__file__).parents[1] / "saved"
MAKE = runpy.run_path(str(SAVED / "make.py"))
LINEAR = SAVED / "format-1" / "linear.model.npz"

IN_A_NEW_PROCESS = """
import runpy, sys, pathlib, numpy as np, pdmlib
answers = runpy.run_path(sys.argv[1])["answers"]
for path in pathlib.Path().glob("*.model"):
    np.savez(path.stem, **answers(pdmlib.load(path), np.load(path.stem + ".npy")))
"""


@pytest.fixture(scope="module")
def fitted():
    return list(MAKE["examples"]())


def test_every_estimator_gives_identical_answers_in_a_new_process(fitted, tmp_path):
    for name, estimator, inputs in fitted:
        pdmlib.save(estimator, tmp_path / f"{name}.model")
        np.save(tmp_path / name, inputs)
    command = [sys.executable, "-c", IN_A_NEW_PROCESS, SAVED / "make.py"]
    subprocess.run(command, cwd=tmp_path, check=True)
    for name, estimator, inputs in fitted:
        for method, answer in MAKE["answers"](estimator, inputs).items():
            np.testing.assert_array_equal(np.load(tmp_path / f"{name}.npz")[method], answer, name)


@pytest.mark.parametrize("path", sorted(SAVED.glob("*/*.model.npz")), ids=lambda path: path.name)
def test_models_saved_by_earlier_releases_open_whole(path, fitted):
    name = path.name.removesuffix(".model.npz")
    old, expected = pdmlib.load(path), np.load(path.with_name(f"{name}.answers.npz"))
    for method, answer in MAKE["answers"](old, expected["inputs"]).items():
        np.testing.assert_allclose(answer, expected[method], rtol=1e-2, atol=1e-2)
    (new,) = (estimator for other, estimator, _ in fitted if other == name)
    assert fields(old) == fields(new)


def fields(estimator):
    """The names in an estimator, and in the estimators inside it."""
    inner = {name: value for name, value in vars(estimator).items() if hasattr(value, "get_params")}
    return dict.fromkeys(vars(estimator)) | {name: fields(value) for name, value in inner.items()}


def test_labels_keep_their_kind(tmp_path):
    labels = np.array(["007", "007", "<b>é", "<b>é"], dtype=object)
    images = MAKE["bars"]([0, 0.1, 1.5, 1.6])
    pdmlib.save(pdmlib.FitClassifier(pdmlib.Strokes()).fit(images, labels), tmp_path / "m")
    assert pdmlib.load(tmp_path / "m").predict(images).tolist() == labels.tolist()


def rewritten(path, **changes):
    arrays = dict(np.load(LINEAR))
    description = json.loads(arrays["pdmlib"].tobytes()) | changes
    np.savez(path, **arrays | {"pdmlib": np.frombuffer(json.dumps(description).encode(), np.uint8)})
    return path


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(ValueError, match="newer version of pdmlib"):
        pdmlib.load(rewritten(tmp_path / "m.npz", format=storage.FORMAT + 1))


@pytest.mark.parametrize("name", ["pathlib:Path", "pdmlib.models.linear:principal_axes"])
def test_a_file_may_name_only_our_classes(name, tmp_path):
    with pytest.raises(ValueError, match="not a pdmlib model"):
        pdmlib.load(rewritten(tmp_path / "m.npz", model=[name, {}]))


@given(share=st.floats(0, 0.999))
def test_a_cut_off_file_is_refused(share, tmp_path_factory):
    path, whole = tmp_path_factory.mktemp("cut") / "m.npz", LINEAR.read_bytes()
    path.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(ValueError, match="cut off"):
        pdmlib.load(path)


@pytest.mark.parametrize("trouble", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_an_interrupted_save_leaves_the_old_file_alone(trouble, tmp_path, monkeypatch):
    def write_half(file, **arrays):
        file.write(b"PK")
        raise trouble

    (path := tmp_path / "m.npz").write_text("old")
    monkeypatch.setattr(np, "savez", write_half)
    with pytest.raises(type(trouble)):
        pdmlib.save(pdmlib.load(LINEAR), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_other_libraries_estimators_are_refused(tmp_path):
    with pytest.raises(ValueError, match="not a PCA"):
        pdmlib.save(PCA(), tmp_path / "m")
