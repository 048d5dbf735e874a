"""Profile evidence and the generic-model classifier, on known answers and on real faces."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import mahalanobis
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import roc_auc_score

import pdmlib
from pdmlib import ActiveShapeModel, FitClassifier, GenericModelClassifier, Profiles, datasets
from pdmlib.presentation.baselines.faces import LBPClassifier, RigidLocator
from pdmlib.shapes.paths import as_complex
from pdmlib.vision.evidence import Fits
from pdmlib.vision.pooling import pooled_moments, whitening
from pdmlib.vision.profiles.grey_levels import distances, layers, lowest, profiles
from pdmlib.vision.profiles.likeness import lattice, learn_likeness, part_members

FEW = [56, 64, 72, 80, 36, 40, 46, 50, 94, 95, 103, 104, 114, 109, 119, 18, 8, 28]


@pytest.fixture(scope="module")
def orl():
    return datasets.orl_faces()


@pytest.fixture(scope="module")
def train(orl):
    return orl[(orl.labels <= 10) & (orl.conditions <= 5)]


@pytest.fixture(scope="module")
def test(orl):
    return orl[(orl.labels <= 10) & (orl.conditions > 5)]


@pytest.fixture(scope="module")
def locator(train):
    return FrozenEstimator(ActiveShapeModel().fit(train.images, train.shapes, train.parts))


@pytest.fixture(scope="module", params=["per person", "generic"])
def make(request):
    if request.param == "generic":
        return GenericModelClassifier
    return lambda locator=None: FitClassifier(Profiles(locator=locator))


@pytest.fixture(scope="module")
def classifier(make, locator, train):
    return learn(make(locator), train)


def learn(estimator, faces):
    return estimator.fit(faces.images, faces.labels, faces.shapes, faces.parts)


def error(found, faces):
    misses = np.linalg.norm(found - faces.shapes, axis=-1).mean(axis=-1)
    return np.mean(misses / datasets.eye_distance(faces.shapes))


@pytest.mark.parametrize(("spacing", "level"), [(1, 0), (1, 2), (2.5, 0), (2.5, 1)])
def test_a_profile_straddles_an_edge_evenly_at_any_scale(spacing, level):
    image = np.zeros((40, 200))
    image[:, 100:] = 1
    layer = layers(image, spacing, 3)[level]
    (slopes,) = layer.slopes(np.array([99.5 + 20j]), np.array([spacing * 2**level + 0j]), 9)
    assert slopes.mean() == pytest.approx(1, abs=1e-3)
    assert np.average(np.arange(9), weights=slopes) == pytest.approx(4, abs=0.06)


def test_distances_are_mahalanobis_distances_at_each_offset():
    rng = np.random.default_rng(0)
    slopes, means = rng.normal(size=(2, 3, 7)).astype("f"), rng.normal(size=(3, 5)).astype("f")
    covariance = np.array([np.cov(rng.normal(size=(5, 20))) for _ in range(3)])
    found = distances(slopes, means, whitening(covariance, 0), 0.1)
    assert found.shape == (2, 3, 3)
    for b, p, k in np.ndindex(found.shape):
        seen, precision = profiles(slopes[b, p, k : k + 5], 0.1), np.linalg.inv(covariance[p])
        assert found[b, p, k] == pytest.approx(mahalanobis(seen, means[p], precision) ** 2, 1e-4)


def test_the_lowest_point_of_a_parabola_is_exact_and_stays_in_range():
    costs = (np.arange(-3, 4) - np.array([[0.3], [-1.6], [9]])) ** 2
    assert lowest(costs) == pytest.approx([0.3, -1.6, 3])


def test_pooling_finds_the_spread_within_classes():
    labels = np.arange(4000) % 2
    rows = np.random.default_rng(0).normal(size=(4000, 2)) * (1, 3) + 5 * labels[:, None]
    means, covariance = pooled_moments(rows, labels)
    assert means == pytest.approx(np.array([[0, 0], [5, 5]]), abs=0.2)
    assert covariance == pytest.approx(np.diag([1, 9]), abs=0.4)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.floats(-6, 6), st.floats(-3, 3), st.sampled_from([2, 3, 18]))
def test_sites_follow_any_pose(orl, power, angle, n_landmarks):
    shapes = orl.shapes[:9, FEW[:n_landmarks]]
    sites, turn = lattice(shapes, 0.25), 10**power * np.exp(1j * angle)
    places, axes = sites.place(as_complex(shapes))
    moved, turned = sites.place((as_complex(shapes) + 7j) * turn)
    assert places.shape[1] > 15
    assert moved / turn == pytest.approx(places + 7j) and turned / turn == pytest.approx(axes)


def test_sites_follow_nearby_landmarks_only(train):
    sites, shape = lattice(train.shapes, 0.25), as_complex(train.shapes[:1])
    lips = np.arange(144) >= 104
    moves = np.abs(sites.place(shape + 3j * lips)[0] - sites.place(shape)[0])[0]
    assert np.median(moves[lips[sites.nearest]]) > 2 and np.median(moves[sites.nearest < 5]) < 0.5


def test_covered_sites_count_less_and_favour_nobody():
    rng = np.random.default_rng(0)
    people, labels = rng.normal(size=(8, 10, 30)), np.arange(40) % 8
    likeness = learn_likeness(people[labels] + 0.2 * rng.normal(size=(40, 10, 30)), labels)
    people[:, :4] = 20 * rng.normal(size=30)
    shares = likeness.costs(people)
    assert shares[:4].sum(axis=0).max() < 0.01
    assert np.diag(shares.sum(axis=0)).max() < 0.1 < 0.8 < np.median(shares.sum(axis=0))


def test_every_landmark_belongs_to_one_part():
    members = part_members((pdmlib.Part("a", (0, 1)), pdmlib.Part("b", (1, 2))), 4)
    found = {name: np.flatnonzero(own).tolist() for name, own in members.items()}
    assert found == {"a": [0, 1], "b": [2], "other points": [3]}


def test_the_paper_drops_a_part_that_is_far_from_the_others(train):
    evidence = Profiles.paper().fit(
        train.images[:5], np.zeros(5, int), train.shapes[:5], train.parts
    )
    evidence.means_[0][0, 56:72] += 30  # no image has this left eye
    scenes, fits = evidence.prepare(train.images[:1]), Fits(0, np.arange(1), train.shapes[:1])
    dropped = evidence.terms(scenes, fits)
    kept = evidence.set_params(measure="mean").terms(scenes, fits)
    assert dropped["left eye"] == 0 and kept["left eye"] > 1000
    assert sum(dropped.values()) == pytest.approx(sum(v for v in kept.values() if v < 1000) * 9 / 8)
    assert evidence.set_params(measure="capped").terms(scenes, fits)["left eye"] == 18 / 9


def test_the_paper_setting_recognises_most_faces(train, test):
    paper = learn(FitClassifier(Profiles.paper(), calibrate=False), train)
    assert paper.score(test.images, test.labels) >= 0.6


@pytest.mark.parametrize("model", [None, pdmlib.PolynomialPDM(n_modes=6), pdmlib.MLPPDM(3)])
def test_profiles_locate_strangers_with_any_shape_model(orl, train, model):
    others = orl[(orl.labels > 10) & (orl.conditions == 1)]
    asm = ActiveShapeModel(model, Profiles(start="mean")).fit(
        train.images, train.shapes, train.parts
    )
    assert error(asm.predict(others.images), others) < 0.5 * error(train.shapes.mean(0), others)


def test_a_located_search_keeps_to_the_given_start(train, test, locator):
    asm = ActiveShapeModel(evidence=Profiles(locator=locator))
    asm.fit(train.images, train.shapes, train.parts)
    assert error(asm.predict(test.images), test) < 0.035
    twins = np.hstack([test.images[0]] * 2)
    for shift in [0, 0], [92, 0]:
        assert error(asm.search(twins, test.shapes[0] + shift + 5).shape - shift, test[:1]) < 0.05


def test_faces_are_recognised_even_in_disguise(classifier, test):
    assert classifier.score(test.images, test.labels) >= 0.96
    for paint in datasets.paint_sunglasses, datasets.paint_scarf:
        assert classifier.score(paint(test.images, test.shapes), test.labels) >= 0.9


def test_strangers_score_low_and_friends_are_probable(classifier, orl, test):
    strangers = orl.images[(orl.labels > 10) & (orl.conditions == 1)]
    scores = classifier.score_samples([*test.images, *strangers])
    assert roc_auc_score(np.arange(80) < 50, scores) > 0.95
    assert classifier.predict_proba(test.images)[np.arange(50), test.labels - 1].mean() > 0.85


def test_the_terms_of_an_explanation_add_up_to_the_cost(classifier, test):
    (label, fit), (_, rival) = classifier.explain(test.images[7], top=2).items()
    assert label == test.labels[7] and list(fit.terms) == [part.name for part in test.parts]
    assert [fit.cost, rival.cost] == pytest.approx(
        np.sort(classifier.costs(test.images[7:8])[0])[:2], abs=1e-3
    )
    assert error(fit.shape, test[7:8]) < 0.05


def test_dtype_batch_size_and_margin_do_not_matter(classifier, test):
    images = test.images[::10].copy()
    costs = classifier.costs(images).min(axis=1)
    assert np.array_equal(images, test.images[::10])
    for same in images / 255, images.astype(np.uint16) * 257, np.stack([images] * 3, axis=3):
        assert classifier.costs(same[:2]).min(axis=1) == pytest.approx(costs[:2], abs=0.01)
    large = [np.kron(image, np.ones((3, 3))) for image in images]
    framed = [np.pad(image, ((9, 40), (50, 5)), mode="edge") for image in images]
    assert np.array_equal(classifier.predict(large + framed), np.tile(test.labels[::10], 2))


def test_one_image_each_with_a_few_landmarks_some_missing(make, orl, test, tmp_path):
    one = orl[(orl.labels <= 10) & (orl.conditions == 1)]
    shapes = one.shapes[:, FEW]
    shapes[3, 2] = np.nan
    classifier = make().fit(one.images, one.labels, shapes)
    assert classifier.score(test.images, test.labels) >= 0.8
    pdmlib.save(classifier, tmp_path / "faces.npz")
    loaded, some = pdmlib.load(tmp_path / "faces.npz"), test.images[:3]
    assert np.array_equal(loaded.predict_proba(some), classifier.predict_proba(some))


def test_bad_input_is_named(make, classifier, locator, train):
    with pytest.raises(ValueError, match="Image 1 is blank"):
        classifier.predict([train.images[0], np.zeros((50, 50))])
    with pytest.raises(ValueError, match="needs landmarks"):
        make().fit(train.images, train.labels)
    with pytest.raises(ValueError, match="identical"):
        make().fit(train.images, train.labels, train.shapes[[0] * 50])
    with pytest.raises(ValueError, match="finds 144 landmarks"):
        make(locator).fit(train.images, train.labels, train.shapes[:, FEW])
    with pytest.raises(ValueError, match="locator must be"):
        learn(make("patches"), train)
    with pytest.raises(NotFittedError):
        make().predict(train.images)


@pytest.mark.parametrize("bad", [{"length": 1}, {"ridge": 0}, {"start": "x"}, {"measure": "x"}])
def test_bad_settings_are_named(train, bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        learn(FitClassifier(Profiles(**bad)), train)


def test_the_paper_needs_two_images_of_each_person(train):
    with pytest.raises(ValueError, match="Image 5 is the only one"):
        learn(FitClassifier(Profiles.paper()), train[:6])


def test_the_baselines_are_strong_and_the_controls_rigid(train, test, locator):
    assert LBPClassifier().fit(train.images, train.labels).score(test.images, test.labels) >= 0.92
    fixed, posed = (
        RigidLocator(f).fit(None, train.shapes).predict(test.images) for f in (None, locator)
    )
    assert np.ptp(pdmlib.align([*fixed, *posed]), axis=0).max() < 1e-9
    assert error(posed, test) < 0.6 * error(fixed, test)
