"""Stroke evidence, on a drawn alphabet with known landmarks and on real digits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.morphology import skeletonize
from sklearn.metrics import roc_auc_score

import pdmlib
from pdmlib import ActiveShapeModel, FitClassifier, Part, Strokes, datasets
from pdmlib.shapes.parts import edges
from pdmlib.vision.strokes import matching
from pdmlib.vision.strokes.ink import Ink
from pdmlib.vision.strokes.templates import stroke_model, trace

RING = [(np.cos(t), np.sin(t)) for t in np.linspace(0, 2 * np.pi, 17)]
ALPHABET = {  # strokes within [-1, 1], y down; a stroke of one point is a dot
    "7": [[(-0.7, -1), (0, -1), (0.7, -1), (0.4, -0.35), (0.1, 0.3), (-0.2, 1)]],
    "L": [[(-0.6, -1), (-0.6, 1), (0.6, 1)]],
    "o": [RING],
    "o.": [RING, [(0, 0)]],
    "x": [[(-1, -1), (1, 1)], [(1, -1), (-1, 1)]],
    "=": [[(-1, -0.5), (1, -0.5)], [(-1, 0.5), (1, 0.5)]],
    "l": [[(0, -1), (0, 1)]],
    "i": [[(0, -0.2), (0, 1)], [(0, -0.9)]],
    "÷": [[(-1, 0), (1, 0)], [(0, -0.8)], [(0, 0.8)]],
    ":": [[(0, -0.6)], [(0, 0.6)]],
    ".": [[(0, 0)]],
}


def write(name, seed=0, size=105, pen=4):
    """A character in light ink on black, a little distorted, and its strokes' points in pixels."""
    rng = np.random.default_rng(seed)
    warp = 0.3 * size * (np.eye(2) + rng.normal(0, 0.08, (2, 2)))
    strokes = [size / 2 + (s + rng.normal(0, 0.02, np.shape(s))) @ warp for s in ALPHABET[name]]
    page = Image.new("L", (size, size))
    draw = ImageDraw.Draw(page)
    for stroke in strokes:
        draw.line([tuple(point) for point in stroke], 255, pen, joint="curve")
        if len(stroke) == 1:
            draw.circle(tuple(stroke[0]), 0.7 * pen, 255)
    return np.asarray(page), np.concatenate(strokes)


def alphabet(seeds, **style):
    pairs = [(write(name, seed, **style)[0], name) for name in ALPHABET for seed in seeds]
    return [image for image, _ in pairs], [name for _, name in pairs]


def photograph(ink, size=(240, 320), at=(60, 150), colour=(0.1, 0.15, 0.55)):
    """Coloured ink on grainy cream paper, with a shadow, specks and the edge of a desk."""
    rng = np.random.default_rng(0)
    cover = np.zeros((*size, 1), np.float32)
    cover[at[0] : at[0] + len(ink), at[1] : at[1] + ink.shape[1], 0] = ink / 255
    cover[rng.integers(size[0], size=12), rng.integers(size[1], size=12)] = 1
    y, x = np.ogrid[0 : 1 : size[0] * 1j, 0 : 1 : size[1] * 1j]
    light = (0.7 + 0.3 * x) * np.where(x + y < 0.9, 0.7, 1) * np.where(y > 0.95, 0.3, 1)
    light = (light + rng.normal(0, 0.015, size))[..., None]
    pixels = light * ((1 - cover) * (0.97, 0.93, 0.85) + cover * colour)
    return (230 * pixels).astype(np.uint8)


def trained(images, labels, evidence=None, **settings):
    return FitClassifier(evidence or Strokes(), calibrate=False, **settings).fit(images, labels)


@pytest.fixture(scope="module")
def drawn():
    return trained(*alphabet(range(3)))


@pytest.fixture(scope="module")
def digits():
    return datasets.character_split(datasets.mnist_digits(), 10, 50, validation=True)


@pytest.fixture(scope="module")
def reader(digits):
    return trained(digits[0].images, digits[0].labels)


@pytest.mark.parametrize("n_examples", [1, 2])
def test_dots_loops_and_separate_strokes_are_learned_from_few_examples(n_examples):
    classifier = FitClassifier(Strokes()).fit(*alphabet(range(n_examples)))
    images, labels = alphabet(range(10, 14))
    assert classifier.score(images, labels) >= 0.95
    assert np.allclose(classifier.predict_proba(images).sum(axis=1), 1)


@pytest.mark.parametrize(("size", "pen"), [(40, 2), (105, 2), (105, 9), (900, 12)])
def test_size_and_pen_may_differ_from_training(drawn, size, pen):
    assert drawn.score(*alphabet([20, 21], size=size, pen=pen)) >= 0.9


@pytest.mark.parametrize("name", ["7", "o.", "x", "÷"])
def test_the_winning_fit_lies_on_the_ink_and_covers_it(drawn, name):
    image = write(name, seed=30)[0]
    (label, fit), *_ = drawn.explain(image, top=2).items()
    ink = np.argwhere(skeletonize(image > 0))[:, ::-1]
    apart = np.linalg.norm(fit.shape[:, None] - ink, axis=2)
    assert label == name
    assert apart.min(axis=1).mean() < 2
    assert apart.min(axis=0).max() < 9
    assert fit.cost == pytest.approx(drawn.costs([image]).min(), abs=1e-3)
    assert len(fit.history) == 4


def test_real_digits(digits, reader):
    assert reader.score(digits[1].images, digits[1].labels) > 0.955


def test_fitting_beats_the_control_that_fits_nothing(digits):
    train, test = digits
    gains = []
    for first in range(5):
        few = train[first::5]
        fitted, control = (
            trained(few.images, few.labels, e) for e in (Strokes(), Strokes.no_fit())
        )
        gains.append(
            fitted.score(test.images, test.labels) - control.score(test.images, test.labels)
        )
    assert np.mean(gains) > 0.005
    (fit,) = control.explain(test.images[0], top=1).values()
    assert len(fit.history) == 1
    assert all(name.startswith("appearance") for name in fit.terms)


def test_shape_alone_reads_most_digits(digits):
    train, test = digits
    classifier = trained(train.images, train.labels, Strokes(appearance=False, max_classes=None))
    assert classifier.score(test.images, test.labels) > 0.87


def test_the_paper_setting(digits):
    train, test = digits[0], digits[1][::5]
    classifier = trained(train.images, train.labels, Strokes.paper())
    models = classifier.evidence_.models_
    assert classifier.score(test.images, test.labels) > 0.75
    assert {model.n_modes_ for model in models} == {4}
    assert 14 < np.mean([len(model.mean_) for model in models]) < 26
    assert np.isfinite(classifier.costs(test.images[:3])).all()


def test_support_alone_cannot_tell_part_of_a_character_from_all_of_it():
    images = [write(name, seed)[0] for name in "lL" for seed in range(6)]
    bar, corner = trained(images, list("llllllLLLLLL"), Strokes.paper()).explain(images[0]).values()
    assert bar.cost < 0.1 < corner.cost
    cross = np.maximum(images[0], images[0].T)
    bar = trained(images, list("llllllLLLLLL"), Strokes.paper()).explain(cross)["l"]
    assert bar.terms["unsupported"] < 0.15
    assert bar.terms["unexplained"] > 0.3


def test_strangers_score_low(digits, reader):
    known = reader.score_samples(digits[1].images[::5])
    strange = reader.score_samples([write(name, k)[0] for name in "x=÷L" for k in range(5)])
    assert roc_auc_score([1] * len(known) + [0] * len(strange), [*known, *strange]) > 0.95


def test_the_shortlist_is_short_and_loses_nothing(digits, reader):
    train, test = digits
    full = trained(train.images, train.labels, Strokes(max_classes=None)).costs(test.images)
    short = reader.costs(test.images)
    fitted = np.isfinite(short)
    assert fitted.sum(axis=1).min() == 3
    assert fitted.mean() < 0.4
    assert np.allclose(short[fitted], full[fitted], atol=1e-3)
    assert np.mean(short.argmin(axis=1) == full.argmin(axis=1)) > 0.99


@given(
    index=st.integers(0, 499),
    dtype=st.sampled_from([np.uint16, np.int32, np.float32, np.float64]),
    invert=st.booleans(),
    margins=st.tuples(*[st.tuples(st.integers(0, 90), st.integers(0, 90))] * 2),
    colour=st.booleans(),
)
def test_dtype_polarity_margin_and_batch_change_nothing(
    digits, reader, index, dtype, invert, margins, colour
):
    plain = digits[1].images[index]
    image = np.pad(plain, margins)
    image = (255 - image if invert else image).astype(dtype) * dtype(257)
    image = np.dstack([image] * 3) if colour else image
    image.setflags(write=False)
    costs = reader.costs([digits[1].images[0], image])[1]
    assert np.allclose(costs, reader.costs([plain])[0], atol=1e-2)


CONVERSIONS = {
    "photograph": lambda a: photograph(ndimage.zoom(a, 3, order=1)),
    "yellow ink": lambda a: photograph(ndimage.zoom(a, 3, order=1), colour=(0.95, 0.85, 0.1)),
    "chalk": lambda a: 255 - photograph(ndimage.zoom(a, 3, order=1)),
    "alpha": lambda a: np.dstack([0 * a, 0 * a, 0 * a, a]),
    "white on alpha": lambda a: np.dstack([255 + 0 * a, a]),
    "hairline": lambda a: ~skeletonize(ndimage.zoom(a, 4, order=1) > 110),
    "bold": lambda a: ndimage.grey_dilation(ndimage.zoom(a, 2, order=1), 4),
    "16 pixels": lambda a: np.asarray(Image.fromarray(a).resize((16, 16), Image.BOX)),
    "no margin": lambda a: 255 - a[ndimage.find_objects((a > 100).astype(int))[0]],
    "small and noisy": lambda a: (
        a + np.random.default_rng(0).normal(np.arange(28) * 3, 12, a.shape)
    ),
}


@pytest.mark.parametrize("name", CONVERSIONS)
def test_digits_as_people_have_them(digits, reader, name):
    test = digits[1][::17]
    assert reader.score([CONVERSIONS[name](image) for image in test.images], test.labels) >= 0.9


def test_a_small_character_in_a_large_photograph_is_found_where_it_lies(drawn):
    ink, points = write("7", seed=5, size=200, pen=7)
    (label, fit), *_ = drawn.explain(photograph(ink, (1500, 2000), (900, 300)), top=1).items()
    assert label == "7"
    assert np.abs(fit.shape.min(axis=0) - (300, 900) - points.min(axis=0)).max() < 10


def test_ink_keeps_a_dot_and_drops_a_speck():
    image = write("i", pen=6)[0].copy()
    clean = Ink().chief(image)
    image[50, 60] = image[2:5, 100:103] = 255
    assert np.array_equal(Ink().chief(image).contrast, clean.contrast)
    assert ndimage.label(clean.contrast)[1] == 2
    assert clean.origin == tuple(np.argwhere(write("i", pen=6)[0]).min(axis=0)[::-1] - 2)


def test_the_training_polarity_settles_an_ambiguous_crop():
    half = np.tri(16, dtype=np.uint8) * 255
    half[0, 0] = 0
    assert Ink(lightness=1).chief(half).contrast[-3, 2] == 1
    assert Ink(lightness=-1).chief(half).contrast[2, -3] == 1


def test_tracing_finds_a_loop_a_stroke_and_a_dot():
    turn = np.linspace(0, 2 * np.pi, 38, endpoint=False)
    ring = 6 * np.c_[np.cos(turn), np.sin(turn)]
    line = np.c_[np.arange(11.0), np.full(11, 20)]
    shape, parts = trace(np.r_[ring, line, [[30, 30]]])
    assert sorted((len(part.indices), part.closed) for part in parts) == [
        (1, True),
        (6, False),
        (19, True),
    ]
    assert np.linalg.norm(np.diff(shape[edges(parts)], axis=1), axis=2).max() < 2.1


def test_one_example_gives_a_model_that_bends_smoothly():
    line = np.c_[np.zeros(12), np.linspace(-11, 11, 12)]
    model = stroke_model(line[None], smoothness=1, n_modes=12)
    bow, zigzag = line.copy(), line.copy()
    bow[:, 0], zigzag[:, 0] = np.cos(line[:, 1] / 7), (-1) ** np.arange(12)
    errors = np.abs(model.constrain([bow, zigzag]) - [bow, zigzag]).mean(axis=(1, 2))
    assert errors[0] < 0.02
    assert errors[1] > 0.4


def test_gaps_and_targets_between_parallel_strokes():
    shape = np.c_[np.arange(0.0, 21, 2), np.zeros(11)]
    probes = matching.probes_on(shape, np.c_[np.arange(10), np.arange(1, 11)])
    x = np.r_[np.arange(1.0, 20, 2), 29]  # the last point is ink that the model misses
    points = np.array([[x, 0 * x + 1, 0 * x + 1, 0 * x]], np.float32)
    problem = shape[None], np.arange(1), *probes, points, np.array([11]), 10.0
    assert matching.gaps(*problem)[:, 0] == pytest.approx([1, 1, (10 + np.sqrt(101)) / 11])
    targets, weights = matching.soft_targets(1.0, *problem)
    assert targets[0, :, 1] == pytest.approx(1, abs=1e-4)
    assert weights.sum() == pytest.approx(2, rel=1e-4)
    assert targets[0, -1, 0] > 21  # only a match from ink to model can pull the end outward


@pytest.mark.parametrize(
    "model",
    [None, pdmlib.LinearPDM(), pdmlib.PolynomialPDM(2, align=False), pdmlib.MLPPDM(2, 4)],
    ids=["default", "linear", "polynomial", "perceptron"],
)
def test_locating_given_landmarks_with_any_model(model):
    images, shapes = zip(*(write("7", seed) for seed in range(30)), strict=True)
    shapes = np.array(shapes)
    asm = ActiveShapeModel(model, Strokes())
    asm.fit(images[:20], shapes[:20], [Part("seven", tuple(range(6)))])
    error = np.linalg.norm(asm.predict(images[20:]) - shapes[20:], axis=2).mean()
    assert error < 1.7 < np.linalg.norm(shapes[:20].mean(axis=0) - shapes[20:], axis=2).mean()
    moved = asm.search(images[25], start=shapes[25] + 4)
    assert np.linalg.norm(moved.shape - shapes[25], axis=1).mean() < 3


def test_a_saved_classifier_gives_the_same_costs(drawn, tmp_path):
    images = alphabet([40])[0]
    pdmlib.save(drawn, tmp_path / "model.npz")
    assert np.array_equal(pdmlib.load(tmp_path / "model.npz").costs(images), drawn.costs(images))


@pytest.mark.parametrize(
    "blank", [np.zeros((20, 20)), np.zeros((9, 9, 4)), np.tile(np.arange(100.0), (80, 1))]
)
def test_a_blank_image_is_named(drawn, blank):
    with pytest.raises(ValueError, match="Image 1 is blank"):
        drawn.predict([write("x")[0], blank])


@given(st.integers(2, 70), st.integers(2, 70), st.floats(0, 0.99), st.booleans())
def test_any_scribble_gets_a_finite_score(drawn, height, width, level, binary):
    noise = np.random.default_rng(height).random((height, width))
    noise[0, 0], noise[-1, -1], noise[0, -1] = 1, 1, 0
    assert np.isfinite(drawn.score_samples([noise > level if binary else noise]))


@pytest.mark.parametrize(
    "setting",
    [
        {"matching": "hard"},
        {"measure": "area"},
        {"measure": None, "appearance": False},
        {"smoothness": -1},
        {"n_modes": "many"},
        {"n_steps": 1.5},
        {"n_starts": 0},
        {"max_classes": 0},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must be"):
        trained(*alphabet([0]), Strokes(**setting))


def test_the_paper_setting_needs_several_examples():
    with pytest.raises(ValueError, match=r"Class 0.*only one example"):
        trained(*alphabet([0]), Strokes.paper())
