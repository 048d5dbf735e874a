import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from pdmlib import FitClassifier, LinearPDM, Outline, datasets, load, save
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
    assert shares.max(axis=1).mean() == pytest.approx(accuracy, abs=0.05 if n_train > 2 else 0.15)


def test_calibration_is_on_held_out_fits():
    shuffled = np.random.default_rng(0).permutation(TRAIN.labels)
    muddled = FitClassifier(Outline(pooling=0.1)).fit(TRAIN.images, shuffled)
    assert muddled.score(TRAIN.images, shuffled) > 0.6  # learned by heart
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
    assert list(fits) == fitted.classes_[costs.argsort()].tolist()
    assert_allclose([fit.cost for fit in fits.values()], np.sort(costs))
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
