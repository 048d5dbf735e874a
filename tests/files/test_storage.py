import json
import runpy
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA

import pdmlib
from pdmlib.files.saved import FORMAT, tags

SAVED = Path(__file__).parents[1] / "saved"
MAKE = runpy.run_path(str(SAVED / "make.py"))
MODELS = sorted(SAVED.glob("*/*.model.npz"))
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


def test_every_estimator_gives_the_same_answers_in_a_new_process(fitted, tmp_path):
    for name, estimator, inputs in fitted:
        pdmlib.save(estimator, tmp_path / f"{name}.model")
        np.save(tmp_path / name, inputs)
    command = [sys.executable, "-c", IN_A_NEW_PROCESS, SAVED / "make.py"]
    subprocess.run(command, cwd=tmp_path, check=True)
    for name, estimator, inputs in fitted:
        for method, answer in MAKE["answers"](estimator, inputs).items():
            again = np.load(tmp_path / f"{name}.npz")[method]
            # The last bit may differ between processes; float32 anywhere would show at 1e-7.
            np.testing.assert_allclose(again, answer, 1e-11, 1e-11, err_msg=name)


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_models_saved_by_earlier_releases_keep_their_answers(path, tmp_path):
    expected = dict(np.load(str(path).replace(".model.", ".answers.")))
    inputs = expected.pop("inputs")
    pdmlib.save(pdmlib.load(path), tmp_path / "again")
    for file in path, tmp_path / "again":
        found = MAKE["answers"](pdmlib.load(file), inputs)
        for method, answer in expected.items():
            np.testing.assert_allclose(found[method], answer, 1e-4, 1e-4, err_msg=method)


def test_the_constants_that_no_model_holds_are_those_of_the_format():
    """A change here moves saved models' answers: save the number, or list the fix."""
    recorded = json.loads((SAVED / f"format-{FORMAT}" / "constants.json").read_text())
    assert MAKE["constants"]() == recorded


def test_every_learned_field_is_declared_so_that_load_can_miss_it(fitted):
    for _, estimator, _ in fitted:
        for inner in estimators_in(estimator):
            learned = {name for name in vars(inner) if name.endswith("_")}
            assert learned in (set(), set(tags.learned_fields(type(inner)))), type(inner)


def estimators_in(value):
    if hasattr(value, "get_params"):
        yield value
        value = list(vars(value).values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from estimators_in(item)


def test_a_class_that_moves_still_opens_its_files(tmp_path, monkeypatch):
    pdmlib.save(pdmlib.load(LINEAR), tmp_path / "m")
    assert b"pdmlib." not in np.load(tmp_path / "m")["pdmlib"].tobytes()
    elsewhere = types.ModuleType("elsewhere")
    elsewhere.Straight = type("Straight", (pdmlib.LinearPDM,), {})
    monkeypatch.setitem(sys.modules, "elsewhere", elsewhere)
    monkeypatch.setitem(tags.TAGS, "linear-model", "elsewhere:Straight")
    for path in LINEAR, tmp_path / "m":
        assert type(pdmlib.load(path)) is elsewhere.Straight


@pytest.mark.parametrize("field", ["align", "components_", "limits_"])
@pytest.mark.parametrize("version", [1, FORMAT])
def test_a_missing_field_is_refused_in_one_line(version, field, tmp_path):
    pdmlib.save(pdmlib.load(LINEAR), tmp_path / "new.npz")
    source = LINEAR if version == 1 else tmp_path / "new.npz"
    model = json.loads(np.load(source)["pdmlib"].tobytes())["model"]
    del model[1][field]
    with pytest.raises(ValueError, match=f'^[^\n]* lacks the field "{field}"[^\n]*$'):
        pdmlib.load(rewritten(tmp_path / "m.npz", source, model=model))


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])
def test_a_source_of_random_numbers_goes_on_where_it_stood(make, tmp_path):
    model = pdmlib.MLPPDM(random_state=make(3))
    model.random_state.random(5)
    pdmlib.save(model, tmp_path / "m")
    assert pdmlib.load(tmp_path / "m").random_state.random() == model.random_state.random()


def test_labels_keep_their_kind(tmp_path):
    labels = np.array(["007", "007", "<b>é", "<b>é"], dtype=object)
    images = MAKE["bars"]([0, 0.1, 1.5, 1.6])
    pdmlib.save(pdmlib.FitClassifier(pdmlib.Strokes()).fit(images, labels), tmp_path / "m")
    assert pdmlib.load(tmp_path / "m").predict(images).tolist() == labels.tolist()


def rewritten(path, source=LINEAR, **changes):
    arrays = dict(np.load(source))
    description = json.loads(arrays["pdmlib"].tobytes()) | changes
    np.savez(path, **arrays | {"pdmlib": np.frombuffer(json.dumps(description).encode(), np.uint8)})
    return path


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(ValueError, match="newer version of pdmlib"):
        pdmlib.load(rewritten(tmp_path / "m.npz", format=FORMAT + 1))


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
