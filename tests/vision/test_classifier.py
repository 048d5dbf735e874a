import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.special import softmax
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from pdmlib import (
    FitClassifier,
    GenericModelClassifier,
    LinearPDM,
    Outline,
    Profiles,
    datasets,
    load,
    save,
)
from pdmlib.shapes.kinship import Kinship
from pdmlib.vision.calibration import calibrate, guess, held_out

TRAIN, TEST = datasets.class_split(datasets.make_seeds(38, rotate=True), 8)


@pytest.fixture(scope="module")
def fitted():
    return FitClassifier(Outline()).fit(TRAIN.images, TRAIN.labels)


def test_calibration_finds_a_known_temperature():
    rng = np.random.default_rng(0)
    costs = rng.normal(0, 15, (2000, 4))
    truth = rng.multinomial(1, softmax(-costs / 7, axis=1)).argmax(axis=1)
    assert calibrate(costs, truth).temperature == pytest.approx(7, rel=0.15)


def test_a_few_right_answers_do_not_give_certainty_and_order_is_kept():
    calibration = calibrate(np.array([[0.0, 9, 30, np.inf]] * 3), np.zeros(3, int))
    (shares,) = calibration.probabilities(np.array([[0, 1e4, 2e4, np.inf]]))
    assert shares[0] < 0.95 and (np.diff(shares) < 0).all() and shares[-1] > 0


def test_a_guess_is_not_misled_by_images_that_match_themselves():
    costs = np.array([np.roll([0.0, 100, 102, 104], k) for k in range(4)])
    assert guess(costs, np.arange(4)).probabilities(np.array([[90.0, 100, 102, 104]]))[0, 0] > 0.75


@pytest.mark.parametrize("names", [("rice", "lentil"), tuple(np.unique(TRAIN.labels)[:3])])
def test_one_image_of_each_of_a_few_classes_is_not_too_cautious(names):
    train, test = TRAIN[::8], TEST[np.isin(TEST.labels, names)]
    train = train[np.isin(train.labels, names)]
    classifier = FitClassifier(Outline()).fit(train.images, train.labels)
    confidence = classifier.predict_proba(test.images).max(axis=1).mean()
    assert confidence == pytest.approx(classifier.score(test.images, test.labels), abs=0.15)


def test_one_image_of_each_class_is_enough_to_doubt_some_strangers():
    known = TRAIN[::8][TRAIN.labels[::8] != "lentil"]
    doubtful = FitClassifier(Outline()).fit(known.images, known.labels).doubtful(TEST.images)
    assert doubtful[TEST.labels == "lentil"].mean() > 0.5
    assert doubtful[TEST.labels != "lentil"].mean() < 0.05


def test_folds_never_hold_out_a_whole_class():
    labels = np.repeat([0, 1, 2], [1, 2, 7])
    tested = []
    for train, test in held_out(Kinship(np.arange(10), np.arange(10)), labels):
        assert set(labels[train]) == {0, 1, 2} and not set(train) & set(test)
        tested += test.tolist()
    assert sorted(tested) == list(range(1, 10))


@pytest.mark.parametrize("n_train", [1, 2, 8])
def test_confidence_matches_accuracy(n_train):
    train = TRAIN[np.arange(len(TRAIN)) % 8 < n_train]
    classifier = FitClassifier(Outline()).fit(train.images, train.labels)
    shares, predicted = classifier.predict_proba(TEST.images), classifier.predict(TEST.images)
    assert_allclose(shares.sum(axis=1), 1)
    assert_array_equal(classifier.classes_[shares.argmax(axis=1)], predicted)
    accuracy = np.mean(predicted == TEST.labels)
    assert accuracy - 0.12 < shares.max(axis=1).mean() < accuracy + (0.05 if n_train > 2 else 0.15)


def test_calibration_is_on_held_out_fits():
    shuffled = np.random.default_rng(0).permutation(TRAIN.labels)
    muddled = FitClassifier(Outline(pooling=0.1, roughness=False)).fit(TRAIN.images, shuffled)
    assert muddled.score(TRAIN.images, shuffled) > 0.7  # learned by heart
    assert muddled.predict_proba(TEST.images).max(axis=1).mean() < 0.35


def test_folds_too_small_for_a_given_model_are_left_out():
    two = TRAIN[::4]
    classifier = FitClassifier(Outline(), LinearPDM(1)).fit(two.images, two.labels)
    assert_allclose(classifier.predict_proba(TEST.images[:3]).sum(axis=1), 1)


def test_a_stranger_scores_low():
    known = TRAIN[TRAIN.labels != "barley"]
    scores = FitClassifier(Outline()).fit(known.images, known.labels).score_samples(TEST.images)
    assert roc_auc_score(TEST.labels != "barley", scores) > 0.95


def test_the_explanation_is_the_decision(fitted):
    fits, (costs,) = fitted.explain(TEST.images[0]), fitted.costs(TEST.images[:1])
    assert list(fits)[:3] == fitted.classes_[costs.argsort()[:3]].tolist()
    assert_allclose([fit.cost for fit in fits.values()][:3], np.sort(costs)[:3])
    assert list(fitted.explain(TEST.images[0], top=2)) == list(fits)[:2]


def test_answers_survive_batching_pickling_and_saving(fitted, tmp_path):
    expected = fitted.predict_proba(TEST.images)
    assert_allclose(fitted.predict_proba([TEST.images[7]]), expected[7:8], atol=1e-6)
    save(fitted, tmp_path / "seeds.npz")
    for copy in pickle.loads(pickle.dumps(fitted)), load(tmp_path / "seeds.npz"):
        assert_array_equal(copy.predict_proba(TEST.images), expected)


def test_pipelines_and_grid_search():
    pipeline = make_pipeline(FunctionTransformer(np.invert), FitClassifier(Outline()))
    grid = {"fitclassifier__evidence__pooling": [0.5, 1.0]}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_log_loss")
    assert search.fit(TRAIN.images, TRAIN.labels).best_score_ > -0.7


@pytest.mark.parametrize(
    "labels, message",
    [
        (["a"] * 4, 'only one class, "a"'),
        (["a", "b"], "4 images need 4 labels"),
        (["a", "b", None, "a"], "Label 2 is None"),
        ([1, np.nan, 2, 2], "Label 1 is nan"),
        (np.array([1, "b", 1, "b"], dtype=object), "mix text and numbers"),
    ],
)
def test_bad_labels(labels, message):
    with pytest.raises(ValueError, match=message):
        FitClassifier(Outline()).fit(TRAIN.images[:4], labels)


def test_other_mistakes_are_named(fitted):
    with pytest.raises(ValueError, match="Image 360 is blank"):
        fitted.predict([*TEST.images, *TEST.images, np.zeros((9, 9))])
    with pytest.raises(ValueError, match="evidence must be"):
        FitClassifier(Outline).fit(TRAIN.images, TRAIN.labels)
    with pytest.raises(ValueError, match="calibrate=True"):
        plain = FitClassifier(Outline(), calibrate=False).fit(TRAIN.images, TRAIN.labels)
        plain.predict_proba(TEST.images)
    for method in "predict", "predict_proba", "score_samples", "explain":
        with pytest.raises(NotFittedError):
            getattr(FitClassifier(Outline()), method)(TEST.images)


def test_a_refused_second_fit_leaves_the_model_as_it_was(monkeypatch):
    classifier = FitClassifier(Outline()).fit(TRAIN.images, TRAIN.labels)
    before = classifier.predict_proba(TEST.images[:5])
    with pytest.raises(ValueError, match="Image 3 is blank"):
        classifier.fit([*TRAIN.images[:3], np.zeros((9, 9))], [0, 0, 1, 1])
    monkeypatch.setattr("pdmlib.vision.classifier.learn_calibration", None)  # the very last step
    with pytest.raises(TypeError):
        classifier.fit(TRAIN.images[:4], [0, 0, 1, 1])
    assert_array_equal(classifier.predict_proba(TEST.images[:5]), before)


def test_a_shuffled_series_goes_by_position(fitted):
    index = np.random.default_rng(0).permutation(len(TRAIN))
    images, labels = pd.Series(list(TRAIN.images), index), pd.Series(TRAIN.labels, index)
    classifier = FitClassifier(Outline()).fit(images, labels)
    assert_allclose(classifier.predict_proba(images), fitted.predict_proba(TRAIN.images))


def test_explain_is_best_first_beyond_the_shortlist():
    classifier = FitClassifier(Outline(), calibrate=False).fit(TRAIN.images, np.arange(48) // 4)
    for image in TEST.images[::40]:
        assert np.isinf(classifier.costs([image])).sum() >= 4
        fits = classifier.explain(image)
        assert np.all(np.diff([fit.cost for fit in fits.values()]) >= 0)
        assert list(classifier.explain(image, top=10)) == list(fits)[:10]


def test_copies_of_a_file_do_not_vouch_for_each_other():
    images, labels = TEST.images[:20], np.arange(20) % 2  # one species, so nothing to learn
    classifier = FitClassifier(Outline()).fit(np.tile(images, (3, 1, 1)), np.tile(labels, 3))
    assert classifier.predict_proba(TEST.images[20:30]).max(axis=1).mean() < 0.7


def test_three_turns_of_each_grain_do_not_make_it_too_sure(field_data):
    gaps = []
    for draw in range(3):
        train, test = datasets.class_split(datasets.rice_grains(), 8, draw=draw)
        turned = [ndimage.rotate(i, a, order=1) for a in (0, 40, 90) for i in train.images]
        answers = (
            FitClassifier(Outline()).fit(turned, np.tile(train.labels, 3)).answers(test.images)
        )
        gaps.append(answers.probabilities.max(axis=1) - (answers.labels == test.labels))
    assert abs(np.mean(gaps)) < 0.05


def test_a_picture_stays_together_unless_it_is_all_that_its_class_has():
    labels, pictures = np.repeat([0, 0, 1], 4), np.repeat(["a", "b", "c"], 4)
    splits = list(held_out(Kinship(np.arange(12), np.arange(12)), labels, pictures))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(12))
    for train, test in splits:
        assert set(pictures[train]) & set(pictures[test]) == {"c"}


def test_what_is_not_one_known_object_is_doubtful_and_not_confident(fitted):
    seed, (y, x) = TEST.images[0], np.mgrid[-48:48, -48:48]
    odd = {
        "blank": np.zeros((50, 50)),
        "noise": np.random.default_rng(0).normal(100, 3, (96, 96)),
        "star": np.hypot(x, y) < 30 + 8 * np.cos(5 * np.arctan2(y, x)),
        "cut": seed[:, 44:],
        "two": np.hstack([seed, seed]),
        "tray": datasets.compose_tray(TEST[::9]).image,
    }
    images = [seed, *odd.values(), seed]
    assert fitted.doubtful(images).tolist() == [False, *[True] * len(odd), False]
    shares = fitted.predict_proba(images)
    assert shares[1:-1].max() < 0.4 and shares[0].max() > 0.5
    assert_allclose(shares.sum(axis=1), 1)
    assert fitted.doubtful(TEST.images).mean() < 0.05
    with pytest.raises(ValueError, match="Image 2 has infinite"):
        fitted.doubtful([odd["blank"], seed, seed * np.nan])


def test_a_cut_that_all_training_pictures_share_is_no_flaw():
    classifier = FitClassifier(Outline()).fit(TRAIN.images[:, 40:], TRAIN.labels)
    assert classifier.doubtful(TEST.images[:, 40:]).mean() < 0.1


@pytest.mark.parametrize("pairs", [0, 3])
def test_find_names_each_seed_of_a_tray_where_it_lies(fitted, pairs):
    seeds = TEST[::12]
    tray = datasets.compose_tray(seeds, pairs)
    found = fitted.find(tray.image)
    nearest = [np.linalg.norm(tray.centres - one.centre, axis=1).argmin() for one in found]
    assert sorted(nearest) == list(range(len(seeds)))
    assert pairs or nearest == sorted(nearest)
    assert_allclose([one.centre for one in found], tray.centres[nearest], atol=2)
    assert_allclose([one.fit.shape.mean(axis=0) for one in found], tray.centres[nearest], atol=4)
    assert np.mean([one.label for one in found] == seeds.labels[nearest]) > 0.85


def test_find_on_one_object_is_predict(fitted):
    images = TEST.images[::30]
    found = [one for (one,) in fitted.find_all(images)]
    assert [one.label for one in found] == fitted.predict(images).tolist()
    assert_allclose([one.probabilities for one in found], fitted.predict_proba(images), atol=0.03)
    assert fitted.find(np.zeros((40, 40))) == []


def test_find_flags_a_seed_that_the_frame_cuts(fitted):
    tray = datasets.compose_tray(TEST[::30])
    found = fitted.find(tray.image[: int(tray.centres[-1, 1]) + 4])
    assert found[-1].doubtful and found[-1].probability < 0.4 and not found[0].doubtful


def test_rice_is_told_from_other_species_and_from_its_own_halves(field_data):
    train, test = datasets.class_split(datasets.rice_grains(), 16)
    sorter, plants = (
        FitClassifier(Outline()).fit(train.images, train.labels),
        datasets.plant_seeds(),
    )
    assert sorter.doubtful(test.images).mean() <= 0.05
    assert sorter.doubtful(plants[plants.labels != "rice"].images).mean() >= 0.95
    assert sorter.predict_proba(test.images[:, :, :135]).max() < 0.9


def test_a_slip_among_the_examples_does_not_blind_it_to_strangers():
    pairs = [datasets.compose_tray(TEST[k : k + 2], pairs=1).image for k in (0, 90)]
    known = TRAIN[TRAIN.labels != "lentil"]
    images, labels = [*known.images, *pairs], [*known.labels, *known.labels[[0, -1]]]
    classifier = FitClassifier(Outline()).fit(images, labels)
    assert classifier.doubtful(TEST[TEST.labels == "lentil"].images).mean() > 0.9


@pytest.mark.parametrize("classifier", [FitClassifier(Profiles()), GenericModelClassifier()])
def test_the_classifiers_of_faces_doubt_too(classifier):
    faces = datasets.orl_faces()
    train, test = datasets.orl_identity_split(faces[faces.labels <= 10])
    classifier.fit(train.images, train.labels, train.shapes, train.parts)
    odd = [np.zeros((112, 92)), np.random.default_rng(0).random((112, 92))]
    assert classifier.doubtful(odd).all() and classifier.predict_proba(odd).max() < 0.4
    assert classifier.doubtful(test.images).mean() < 0.15
    assert classifier.doubtful(faces[faces.labels > 10].images[::10]).mean() > 0.5
