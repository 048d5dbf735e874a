"""ActiveShapeModel with its default evidence, on drawn pictures whose landmarks are exact."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import pdmlib
from pdmlib import ActiveShapeModel, datasets
from pdmlib.datasets.synthetic import minutes_shown
from pdmlib.vision.images import Batching


def errors(found, truth):
    """Mean point error in RMS radii."""
    radii = np.sqrt(truth.var(axis=-2).sum(axis=-1))
    return np.linalg.norm(found - truth, axis=-1).mean(axis=-1) / radii


@pytest.fixture(scope="module")
def asm():
    """Trained on what users have: mixed sizes, colour, and missing landmarks."""
    train = datasets.draw_tadpoles(30, clutter=8)
    images, shapes = list(train.images), train.shapes.copy()
    images[0] = np.dstack([np.pad(images[0], ((0, 30), (0, 10)), mode="edge")] * 3)
    shapes[np.random.default_rng(0).uniform(size=shapes.shape[:2]) < 0.05] = np.nan
    before = shapes.copy()
    fitted = ActiveShapeModel().fit(images, shapes, train.parts)
    np.testing.assert_array_equal(shapes, before)
    return fitted


@pytest.fixture(scope="module")
def pond():
    data = datasets.draw_tadpoles(12, clutter=8, random_state=1)
    data.images.flags.writeable = False
    return data


@pytest.fixture(scope="module")
def faces():
    train, test = datasets.orl_location_split(datasets.orl_faces())
    return ActiveShapeModel().fit(train.images, train.shapes), test[::4]


def test_finds_an_object_with_no_start(asm, pond):
    error = errors(asm.predict(pond.images), pond.shapes)
    assert np.median(error) < 0.04 and np.mean(error < 0.1) > 0.8
    assert asm.score(pond.images, pond.shapes) == pytest.approx(-error.mean())


@pytest.mark.parametrize("move", [lambda data: data, datasets.scatter], ids=["framed", "anywhere"])
def test_locates_unseen_faces(faces, move):
    model, test = faces[0], move(faces[1])
    gaps = np.linalg.norm(model.predict(test.images) - test.shapes, axis=2).mean(axis=1)
    error = 100 * gaps / datasets.eye_distance(test.shapes)
    assert error.mean() < 2.4 and error.max() < 10


def test_looks_beyond_the_usual_place(faces):
    model, test = faces
    shifted = np.pad(test.images[:8], ((0, 0), (0, 0), (40, 0)), mode="edge")
    assert errors(model.predict(shifted), test.shapes[:8] + np.array([40, 0])).max() < 0.1


def test_reads_the_time_with_a_perceptron():
    train, test = datasets.draw_watches(30), datasets.draw_watches(40, random_state=1)
    reader = ActiveShapeModel(pdmlib.MLPPDM(cyclic=True, align=False))
    reader.fit(train.images, train.shapes)
    late = minutes_shown(reader.predict(test.images)) - minutes_shown(test.shapes)
    assert np.mean(np.abs((late + 30) % 60 - 30) < 1) >= 0.95
    assert reader.model_.n_modes_ == 1 and not hasattr(reader.model, "mean_")
    assert not reader.evidence_.symmetric_  # the date box is on one side only


def test_a_rigid_object_with_four_landmarks():
    data = datasets.draw_watches(14, pose=0.1)
    marks = data.shapes[:, [3, 9, 15, 21]]  # the same shape in every picture
    found = ActiveShapeModel().fit(data.images[:8], marks[:8]).predict(data.images[8:])
    assert errors(found, marks[8:]).max() < 0.03


def test_mirrors_only_what_is_symmetric(faces):
    assert faces[0].evidence_.symmetric_


def test_history_holds_every_step(asm, pond):
    fit = asm.search(pond.images[0])
    assert len(fit.history) == len(asm.evidence_.schedule()) + 1
    assert fit.history[0].targets is None
    assert all(step.targets.shape == fit.shape.shape for step in fit.history[1:])
    np.testing.assert_array_equal(fit.history[-1].shape, fit.shape)
    np.testing.assert_allclose(fit.shape, asm.predict(pond.images[:1])[0], atol=1e-3)
    np.testing.assert_allclose(asm.model_.constrain(fit.shape[None])[0], fit.shape, atol=0.05)
    assert errors(fit.shape, pond.shapes[0]) < errors(fit.history[0].shape, pond.shapes[0])
    assert fit.params.shape == (asm.model_.n_modes_,) and fit.parts == pond.parts


def test_a_start_chooses_between_two_objects(asm, pond):
    both = np.hstack(pond.images[[0, 2]])
    for truth in pond.shapes[0], pond.shapes[2] + (160, 0):
        rough, holed = truth + np.array([6, -5]), truth.copy()
        holed[:5] = np.nan
        corners = np.array([truth.min(axis=0) - 5, truth.max(axis=0) + 5])
        earlier = asm.search(both, rough)
        np.testing.assert_allclose(earlier.history[0].shape, rough)
        for start in rough, holed, corners, tuple(corners.ravel()), earlier:
            assert errors(asm.search(both, start).shape, truth) < 0.08


def test_cost_tells_a_failed_search(faces, pond):
    model, test = faces
    found = [model.search(image).cost for image in test.images[:12]]
    lost = [model.search(image).cost for image in pond.images]
    assert max(found) < 0.5 < min(lost)


@pytest.mark.parametrize(
    "convert",
    [
        lambda image: image / 255,
        lambda image: image.astype(np.uint16) * 257,
        lambda image: image * np.float32(1e-6) - np.float32(1e-4),
        lambda image: np.dstack([image] * 3),
        lambda image: np.dstack([image] * 3 + [np.full_like(image, 255)]),
        np.asfortranarray,
    ],
)
def test_dtype_and_colour_do_not_matter(asm, pond, convert):
    image = pond.images[0]
    np.testing.assert_allclose(asm.predict([convert(image)]), asm.predict([image]), atol=0.01)


@settings(max_examples=8)
@given(st.tuples(*[st.integers(0, 90)] * 4), st.floats(0.85, 1.2))
def test_margin_and_size_hardly_matter(asm, pond, margins, zoom):
    side = round(160 * zoom)
    image = np.asarray(Image.fromarray(pond.images[0]).resize((side, side)))
    (found,) = asm.predict([np.pad(image, np.reshape(margins, (2, 2)), constant_values=190)])
    truth = (pond.shapes[0] + 0.5) * side / 160 - 0.5 + (margins[2], margins[0])
    assert errors(found, truth) < 0.06


def test_large_and_tiny_images(asm, pond):
    photograph = np.asarray(Image.fromarray(pond.images[0]).resize((2400, 2400)))
    assert len(asm.evidence_.prepare([photograph]).maps.cells) < photograph.size / 20
    found = asm.predict([photograph, pond.images[0][:2, :9], pond.images[0][:15, :11]])
    assert errors((found[0] + 0.5) / 15 - 0.5, pond.shapes[0]) < 0.06
    assert np.isfinite(found).all()


def test_batches_and_jobs_do_not_matter(asm, pond):
    together = asm.predict(pond.images)
    alone = [asm.predict([image])[0] for image in pond.images]
    shared = pickle.loads(pickle.dumps(asm)).set_params(n_jobs=2).predict(pond.images)
    np.testing.assert_allclose(alone, together, atol=0.01)
    np.testing.assert_allclose(shared, together, atol=0.01)


def test_large_images_go_in_small_batches():
    def sizes(batch):
        return np.full(len(batch), len(batch))

    assert set(np.ravel(Batching(pixels=400).map(sizes, [np.zeros((10, 10))] * 12, None))) == {4}


def test_saved_model_gives_the_same_answer(asm, pond, tmp_path):
    pdmlib.save(asm, tmp_path / "model.npz")
    loaded = pdmlib.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.predict(pond.images), asm.predict(pond.images))


def test_bad_training_input_is_named(pond):
    blank = [*pond.images[:3], np.zeros((160, 160)), *pond.images[4:]]
    for model, images, shapes, message in [
        (ActiveShapeModel(), blank, pond.shapes, "Image 3 is blank"),
        (ActiveShapeModel(), pond.images, pond.shapes[:5], "12 images need"),
        (ActiveShapeModel(), pond.images, pond.shapes / 160, "Image 0 .* in pixels"),
        (ActiveShapeModel(), pond.images, pond.shapes + 500, "Image 0 .* outside"),
        (ActiveShapeModel(), pond.images, pond.shapes[[0] * 12], "identical"),
        (ActiveShapeModel("linear"), pond.images, pond.shapes, "model must be"),
        (ActiveShapeModel(evidence=pdmlib.Patches), pond.images, pond.shapes, "evidence must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(images, shapes)


def test_bad_search_input_is_named(asm, pond):
    image = pond.images[0]
    with pytest.raises(NotFittedError):
        clone(asm).search(image)
    with pytest.raises(ValueError, match="single image"):
        asm.predict(image)
    with pytest.raises(ValueError, match="Image 1 has infinite"):
        asm.predict([image, np.where(image > 100, np.inf, 0)])
    for start, message in [
        ("middle", "start must be"),
        (np.zeros((7, 2)), "start must be"),
        ((90, 10, 20, 80), "left, top, right, bottom"),
        (np.ones((30, 2)), "no size"),
        (pond.shapes[0] + 1000, "does not hold the start"),
    ]:
        with pytest.raises(ValueError, match=message):
            asm.search(image, start)
