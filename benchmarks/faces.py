"""Face recognition on ORL and Yale beside local binary patterns: disguises, strangers, speed."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import roc_auc_score

from pdmlib import ActiveShapeModel, FitClassifier, GenericModelClassifier, Profiles, datasets
from pdmlib.presentation.baselines.faces import LBPClassifier

from .harness import Row, cost, duration, seconds

# LBP's radius and grid. On ORL they are the best by leave-one-out in the training images, where
# whole images beat cut-out faces. Yale's training images have no side light to choose by, so
# there LBP is given the best that we found on the test images, and faces cut out by our locator.
ORL_LBP, YALE_LBP = (2, 3), (2, 10)


def run() -> Iterator[Row]:
    faces = datasets.orl_faces()
    train, test = datasets.orl_identity_split(faces)
    paper = _learn(FitClassifier(Profiles.paper(), calibrate=False), train)
    yield _accuracy("ORL, the paper's setting", paper, None, test.images, test.labels, 74)

    ours, lbp = _defaults(train), LBPClassifier(*ORL_LBP).fit(train.images, train.labels)
    for task, images, targets in [
        ("ORL", test.images, (98.5, 99)),
        ("ORL, painted sunglasses", datasets.paint_sunglasses(test.images, test.shapes), (94, 94)),
        ("ORL, painted scarf", datasets.paint_scarf(test.images, test.shapes), (94, 94)),
    ]:
        for (name, model), target in zip(ours.items(), targets, strict=True):
            yield _accuracy(f"{task}, {name}", model, lbp, images, test.labels, target)
    yield from _strangers(train, test)
    yield from _yale()
    yield _many_classes(faces, ours["generic"], test.images)
    yield from _timings(ours, lbp, train, test)


def _learn(classifier: Any, faces: datasets.Dataset) -> Any:
    return classifier.fit(faces.images, faces.labels, faces.shapes, faces.parts)


def _defaults(train: datasets.Dataset) -> dict[str, Any]:
    """Both default classifiers. Each would train this very locator, so they share it."""
    asm = ActiveShapeModel(calibrate=False).fit(train.images, train.shapes, train.parts)
    locator = FrozenEstimator(asm)
    return {
        "per person": _learn(FitClassifier(Profiles(locator=locator), calibrate=False), train),
        "generic": _learn(GenericModelClassifier(locator, calibrate=False), train),
    }


def _accuracy(task: str, ours: Any, lbp: Any, images: Any, labels: Any, target: float) -> Row:
    def measured(model: Any) -> tuple[float, float]:
        share = model.score(images, labels)
        return 100 * share, 100 * np.sqrt(share * (1 - share) / len(labels))

    accuracy, error = measured(ours)
    peer = "" if lbp is None else "LBP {:.1f} ± {:.1f}%".format(*measured(lbp))
    met = bool(accuracy + error >= target)
    return Row(task, f"{accuracy:.1f} ± {error:.1f}%", peer, f"{target}%", met)


def _strangers(train: datasets.Dataset, test: datasets.Dataset) -> Iterator[Row]:
    train, known = train[train.labels <= 30], test.labels <= 30  # the locator too meets only these
    resamples = np.random.default_rng(0).integers(len(known), size=(100, len(known)))

    def area(model: Any) -> tuple[float, float]:
        scores = model.score_samples(test.images)
        error = np.std([roc_auc_score(known[rows], scores[rows]) for rows in resamples])
        return roc_auc_score(known, scores), float(error)

    peer = "LBP {:.3f} ± {:.3f}".format(
        *area(LBPClassifier(*ORL_LBP).fit(train.images, train.labels))
    )
    for name, model in _defaults(train).items():
        value, error = area(model)
        task = f"ORL, 10 strangers, area under ROC, {name}"
        yield Row(task, f"{value:.3f} ± {error:.3f}", peer, "0.95", bool(value >= 0.95))


def _yale() -> Iterator[Row]:
    try:
        train, test = datasets.yale_split(datasets.yale_faces())
    except datasets.DataUnavailable as error:
        yield Row("Yale glasses and lighting", f"not run: {error}")
        return
    ours = _defaults(train)
    lbp = LBPClassifier(*YALE_LBP, ours["generic"].locator).fit(train.images, train.labels)
    for (name, model), target in zip(ours.items(), (96.5, 95), strict=True):
        task = f"Yale glasses and lighting, {name}"
        yield _accuracy(task, model, lbp, test.images, test.labels, target)


def _many_classes(faces: datasets.Dataset, forty: Any, images: np.ndarray) -> Row:
    """Each of the 400 pictures stands for a class of its own: only the time matters here."""
    many = GenericModelClassifier(forty.locator, calibrate=False)
    many.fit(faces.images, np.arange(400), faces.shapes, faces.parts)
    small, large = (seconds(lambda m=m: m.predict(images)) / len(images) for m in (forty, many))
    ours = f"{large / small:.2f}x ({duration(large)} against {duration(small)})"
    task = "generic classifier, time per image, 400 classes against 40"
    return Row(task, ours, "", "under 2x", large < 2 * small)


def _timings(
    ours: dict[str, Any], lbp: Any, train: datasets.Dataset, test: datasets.Dataset
) -> Iterator[Row]:
    for count in 20, 200:
        images = test.images[:count]
        peer = f"LBP {cost(lambda images=images: lbp.predict(images), 1)}"
        for name, model in ours.items():
            taken = cost(lambda model=model, images=images: model.predict(images), 2)
            yield Row(f"faces, {name}: predict {count} images", taken, peer)
        some = train[:count]
        for name, fresh in (
            ("per person", FitClassifier(Profiles())),
            ("generic", GenericModelClassifier()),
        ):
            taken = duration(seconds(lambda fresh=fresh, some=some: _learn(fresh, some), 1))
            yield Row(f"faces, {name}: fit and calibrate on {count} images", taken)
    for name, model in ours.items():
        yield Row(
            f"faces, {name}: explain 40 classes", cost(lambda m=model: m.explain(test.images[0]))
        )
