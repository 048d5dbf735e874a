import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial import KDTree
from skimage.draw import polygon2mask
from skimage.transform import rescale

from benchmarks.baselines import thresholded
from pdmlib import ActiveShapeModel, FitClassifier, LinearPDM, Outline, PolynomialPDM, datasets
from pdmlib.presentation.baselines.seeds import fourier_lda, traced
from pdmlib.shapes.paths import resample
from pdmlib.vision.outline.turning import turning

TRAIN, TEST = datasets.class_split(datasets.make_seeds(28, rotate=True), 16)


def trained(evidence, data=TRAIN, model=None, shapes=None):
    return FitClassifier(evidence, model, calibrate=False).fit(data.images, data.labels, shapes)


@pytest.fixture(scope="module")
def default():
    return trained(Outline())


def test_the_default_beats_the_paper_which_beats_chance(default):
    paper = trained(Outline.paper())
    assert default.score(TEST.images, TEST.labels) > 0.9
    assert 0.75 < paper.score(TEST.images, TEST.labels) < default.score(TEST.images, TEST.labels)
    fit = paper.explain(TEST.images[0])[TEST.labels[0]]
    assert fit.shape.shape == (40, 2) and len(fit.params) == 3
    assert fit.history[-1].cost == fit.terms["unsupported"] < 0.5


@given(st.integers(0, len(TEST) - 1), st.integers(0, 3), st.booleans(), st.integers(1, 3))
def test_turns_mirror_images_and_size_hardly_change_a_fit(default, row, turns, mirror, zoom):
    image = rescale(np.rot90(TEST.images[row, :: 1 - 2 * mirror], turns), zoom, order=3)
    before, after = np.sort(default.costs([TEST.images[row], image]))
    assert after[0] == pytest.approx(before[0], abs=25 if zoom > 1 else 5)


def test_the_winning_fit_lies_on_the_seed_either_way_round(default):
    for image, shape in (
        (TEST.images[0], TEST.shapes[0]),
        (TEST.images[0].T, TEST.shapes[0, :, ::-1]),
    ):
        (fit,) = default.explain(image, top=1).values()
        assert KDTree(resample(shape, 900, closed=True)).query(fit.shape)[0].mean() < 0.4


def test_the_order_of_training_images_does_not_matter(default):
    assert_allclose(trained(Outline(), TRAIN[::-1]).costs(TEST.images), default.costs(TEST.images))


def test_size_counts_only_when_asked_for():
    small = TRAIN.images[:16]
    images, labels = [*small, *small.repeat(2, 1).repeat(2, 2)], np.repeat([1, 2], 16)
    data = datasets.Dataset(images=images, labels=labels)
    padded = np.pad(TEST.images[0], 48, mode="edge")  # a small seed in a large frame
    sized, unsized = (trained(Outline(size=s), data).explain(padded) for s in (True, False))
    assert sized[2].terms["size"] > sized[1].terms["size"] + 20
    assert list(unsized[1].terms) == ["deformation", "misfit", "roughness"]


def test_gears_lobes_and_hooks_are_told_apart():
    rng, t = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 300)
    ring, arc = np.exp(1j * t), np.exp(0.8j * t)
    kinds = [ring * (1 + 0.08 * np.cos(teeth * t)) for teeth in (12, 24)]
    kinds += [ring * (0.8 + 0.3 * np.cos(5 * t)), np.r_[arc, 0.6 * arc[::-1]], ring]

    def picture(z):
        z = (z + rng.normal(0, 0.04) * z.conj()) * 50 * np.exp(7j * rng.random()) + 70 + 70j
        return polygon2mask((140, 140), np.c_[z.real, z.imag][:, :: rng.choice([1, -1])])

    images = np.array([picture(z) for z in kinds for _ in range(6)])
    train, test = datasets.class_split(
        datasets.Dataset(images=images, labels=np.arange(30) // 6), 3
    )
    assert trained(Outline(), train).score(test.images, test.labels) == 1


@pytest.mark.parametrize("model, shapes", [(LinearPDM(4), None), (None, TRAIN.shapes)])
def test_a_given_model_or_given_landmarks(model, shapes):
    classifier = trained(Outline(), model=model, shapes=shapes)
    assert classifier.score(TEST.images, TEST.labels) > 0.85
    assert classifier.evidence_.models_[0].n_modes_ == (4 if model else 40)


@pytest.mark.parametrize(
    "evidence, model", [(Outline(), PolynomialPDM(2)), (Outline.paper(), None)]
)
def test_an_active_shape_model_finds_given_landmarks(evidence, model):
    train, test = TRAIN[TRAIN.labels == "pumpkin"], TEST[TEST.labels == "pumpkin"]
    shapes = train.shapes.copy()
    shapes[0, 3] = np.nan
    asm = ActiveShapeModel(model, evidence).fit(train.images, shapes, train.parts)
    assert np.linalg.norm(asm.predict(test.images) - test.shapes, axis=2).mean() < 1

    pair = np.pad(test.images[0], ((0, 0), (300, 0)), mode="edge")
    pair[10:90, 10:90] = 255  # larger and brighter, but far from the start
    truth = test.shapes[0] + (300, 0)
    assert np.linalg.norm(asm.search(pair, start=truth + 3).shape - truth, axis=1).mean() < 1.5
    with pytest.raises(ValueError, match="outside the image"):
        asm.search(pair, start=truth + 900)


@pytest.mark.parametrize(
    "setting",
    [{"measure": "x"}, {"n_points": 3}, {"pooling": 2}, {"size": True, "measure": "support"}],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        trained(Outline(**setting))


@pytest.mark.parametrize("trace", [traced, thresholded])
def test_the_baseline_is_strong(trace):
    baseline = fourier_lda().fit(trace(TRAIN.images), TRAIN.labels)
    assert baseline.score(trace(TEST.images), TEST.labels) > 0.85


def test_real_rice(field_data):
    rice = datasets.rice_grains()
    splits = [datasets.class_split(rice, 16, draw=draw) for draw in range(3)]  # one is too noisy
    for evidence, least in (Outline.paper(), 0.74), (Outline(), 0.88), (Outline(size=True), 0.94):
        scores = [
            trained(evidence, train).score(test.images, test.labels) for train, test in splits
        ]
        assert np.mean(scores) > least


def test_real_leaves(field_data):
    train, test = datasets.class_split(datasets.leaves(), 2, 2)
    assert trained(Outline(), train).score(test.images, test.labels) > 0.9


def toothed(teeth, phase=0.0):
    angles = np.linspace(0, 2 * np.pi, 1024, endpoint=False)
    radii = 200 + 30 * np.cos(2 * angles) + 1.5 * np.cos(teeth * angles + phase)
    return radii * np.exp(1j * angles)


@given(st.integers(0, 1023), st.floats(0, 6), st.booleans())
def test_turns_are_the_same_from_any_start_pose_or_side(start, angle, mirror):
    ring = np.roll(toothed(60), start) * 3 * np.exp(1j * angle)
    rings = np.array([toothed(60), ring[::-1].conj() if mirror else ring], np.complex64)
    assert_allclose(*turning(rings, 8), atol=0.1)


def test_teeth_too_fine_for_the_fit_are_told_apart_by_roughness():
    rings = [toothed(teeth, phase) + 250 + 250j for teeth in (70, 110) for phase in range(6)]
    images = [polygon2mask((500, 500), np.c_[ring.real, ring.imag]) for ring in rings]
    data = datasets.Dataset(images=np.array(images), labels=np.arange(12) // 6)
    train, test = datasets.class_split(data, 3)
    for image, label in zip(test.images, test.labels, strict=True):
        fits = trained(Outline(), train).explain(image)
        assert fits[1 - label].terms["roughness"] > fits[label].terms["roughness"] + 50
