"""Save one small example of each estimator in the current format, with its inputs and answers.

Run it once for each new format version, with the folder to fill. Files that exist stay as they are.
"""

import json
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import pdmlib
from pdmlib import ActiveShapeModel, FitClassifier, Outline, Profiles, Strokes, datasets

THREE = [0, 1, 20]  # landmarks of a seed: few, to keep the files small
# The rules that find objects and cut them out are the same for every model, and are not saved.
SHARED_RULES = {
    "objects": ["finder", "marks"],
    "outline": ["contrast", "ground", "shading", "solids", "touching"],
    "patches": ["examples"],
    "strokes": ["characters", "frame", "ink", "lines", "paper"],
}


def bars(angles):
    """Pictures of one pen stroke each."""
    y, x = np.mgrid[-12:12, -12:12]
    across = np.multiply.outer(np.sin(angles), x) - np.multiply.outer(np.cos(angles), y)
    return (255 * ((np.abs(across) < 1.5) & (np.hypot(x, y) < 9))).astype(np.uint8)


def scribbles(n_classes, n_each, size, seed):
    """Dark zigzags on white, each class with its own corners; and their labels."""
    corners = np.random.default_rng(0).uniform(0.15, 0.85, (n_classes, 4, 2))
    labels = np.repeat(np.arange(n_classes), n_each)
    lines = size * np.random.default_rng(seed).normal(corners[labels], 0.03)
    pages = [Image.new("L", (size, size), 255) for _ in lines]
    for page, line in zip(pages, lines, strict=True):
        ImageDraw.Draw(page).line(line.ravel().tolist(), fill=0, width=size // 14)
    return np.array(pages), labels


def tinted(images):
    """Grey pictures as orange on blue."""
    return np.stack([images, images // 2 + 40, 160 - images // 2], axis=-1).astype(np.uint8)


def enlarged(images, factor):
    return np.repeat(np.repeat(images, factor, axis=1), factor, axis=2)


def on_paper(images):
    """Grey pictures with grain, in light that fades to the left."""
    light = np.linspace(0.6, 0.9, images.shape[-1])
    grain = np.random.default_rng(0).normal(0, 3, images.shape)
    return (images * light + grain).clip(0, 255).astype(np.uint8)


def shape_models():
    tadpoles, watches = datasets.make_tadpoles(44).shapes, datasets.make_watches(24).shapes
    yield "procrustes", pdmlib.Procrustes().fit(tadpoles[4:]), tadpoles[:4]
    yield "linear", pdmlib.LinearPDM().fit(tadpoles[4:]), tadpoles[:4]
    yield "polynomial", pdmlib.PolynomialPDM(2).fit(tadpoles[4:]), tadpoles[:4]
    yield "perceptron", pdmlib.MLPPDM().fit(tadpoles[4:]), tadpoles[:4]
    yield "cyclic", pdmlib.MLPPDM(1, cyclic=True, align=False).fit(watches[4:]), watches[:4]
    paper = pdmlib.MLPPDM(2, 6, 4, solver="delta", max_iter=300)
    yield "perceptron-paper", paper.fit(tadpoles[4:]), tadpoles[:4]


def two_seeds():
    seeds = datasets.make_seeds(7, size=48)
    seeds = seeds[np.isin(seeds.labels, ["lentil", "rice"])]
    new, train = seeds.images[::7], seeds[np.arange(len(seeds)) % 7 > 0]
    images, labels, shapes = train.images, train.labels, train.shapes[:, THREE]
    locator = ActiveShapeModel().fit(images, shapes)
    outline = FitClassifier(Outline()).fit(images, labels)
    yield "locator", locator, new
    yield "locator-large-colour", locator, tinted(enlarged(new, 12))
    yield "outline", outline, new
    yield "outline-large", outline, enlarged(new, 25)
    yield "outline-paper", FitClassifier(Outline.paper()).fit(images, labels), new
    tracer = ActiveShapeModel(pdmlib.PolynomialPDM(2), Outline())
    yield "outline-locator", tracer.fit(images, train.shapes[:, ::3]), new
    yield "profiles", FitClassifier(Profiles()).fit(images, labels, shapes), new
    paper = FitClassifier(Profiles.paper())
    yield "profiles-paper", paper.fit(images, labels, train.shapes[:, ::5]), new
    yield "generic", pdmlib.GenericModelClassifier().fit(images, labels, shapes), new


def six_seeds():
    seeds = datasets.make_seeds(5, size=48)
    new, train = seeds.images[::5], seeds[np.arange(len(seeds)) % 5 > 0]
    sorter = FitClassifier(Outline(size=True, n_points=24, n_modes=8))
    yield "outline-many-colour", sorter.fit(tinted(train.images), train.labels), tinted(new)
    profiles = FitClassifier(Profiles(length=7))
    yield "profiles-many", profiles.fit(train.images, train.labels, train.shapes[:, THREE]), new


def characters():
    strokes = bars(np.array([0, 0.1, -0.1, 1.5, 1.6, 1.7]))
    yield "strokes", FitClassifier(Strokes()).fit(strokes, list("---|||")), bars([0.2, 1.4])
    few, new = scribbles(3, 6, 28, seed=1), scribbles(3, 1, 28, seed=2)[0]
    yield "strokes-paper", FitClassifier(Strokes.paper()).fit(*few), new
    yield "strokes-no-fit", FitClassifier(Strokes.no_fit()).fit(*few), new
    large = tinted(scribbles(3, 1, 500, seed=2)[0])
    yield "strokes-large-colour", FitClassifier(Strokes()).fit(*few), large
    many = FitClassifier(Strokes()).fit(*scribbles(14, 2, 28, seed=1))
    yield "strokes-many", many, scribbles(6, 1, 28, seed=2)[0]


def clutter():
    pond = datasets.draw_tadpoles(16, size=80)
    images, shapes = pond.images, pond.shapes[:, ::8]
    locator = ActiveShapeModel(pdmlib.MLPPDM(2)).fit(images[4:], shapes[4:])
    yield "locator-clutter", locator, datasets.scatter(pond[:4]).images


def trays_and_pages():
    seeds = datasets.make_seeds(6, size=64, rotate=True)
    seeds = seeds[np.isin(seeds.labels, ["barley", "lentil", "rice"])]
    train, test = datasets.class_split(seeds, 4)
    sorter = FitClassifier(Outline(n_points=24, n_modes=8)).fit(train.images, train.labels)
    tray = datasets.compose_tray(test, pairs=1).image
    yield "outline-tray", sorter, tinted(on_paper(tray))[None]

    reader = FitClassifier(Strokes()).fit(*scribbles(3, 4, 28, seed=1))
    marks = scribbles(3, 2, 84, seed=2)[0]
    boxed = np.pad(np.pad(marks, [[0], [2], [2]]), [[0], [9], [9]], constant_values=255)
    yield "strokes-boxed", reader, on_paper(boxed)
    page = np.pad(np.hstack(marks), 40, constant_values=255)
    page[110:112] = 90  # a ruled line
    yield "strokes-page", reader, on_paper(page)[None]


def loose_parts():
    pond = datasets.draw_tadpoles(14, size=320, clutter=3, noise=0.01)
    locator = ActiveShapeModel().fit(pond.images[2:], pond.shapes[2:, ::4])
    first, second = pond.images[:2]
    yield "locator-loose", locator, np.array([first, second[:, ::-1], np.rot90(first)])


def examples():
    """Each example's name, fitted estimator, and new inputs. All data is synthetic."""
    for kind in (
        shape_models,
        two_seeds,
        six_seeds,
        characters,
        clutter,
        trays_and_pages,
        loose_parts,
    ):
        yield from kind()


def answers(estimator, inputs):
    """Everything numerical that an estimator says about some inputs."""
    if isinstance(estimator, ActiveShapeModel):
        located = estimator.locate(inputs)
        return {"predict": located.shapes, "costs": located.costs, "mirrored": located.mirrored}
    methods = ("transform", "constrain", "predict_proba", "score_samples", "costs")
    said = {m: getattr(estimator, m)(inputs) for m in methods if hasattr(estimator, m)}
    if getattr(estimator, "can_find", False):
        objects = [one for picture in estimator.find_all(inputs) for one in picture]
        said["find"] = np.array([[*one.centre, one.cost, one.probability] for one in objects])
    return said


def constants():
    """The named numbers of the shared rules."""
    names = [f"pdmlib.vision.{folder}.{m}" for folder, some in SHARED_RULES.items() for m in some]
    named = [item for name in names for item in vars(import_module(name)).items()]
    return {k: v for k, v in sorted(named, key=lambda item: item[0]) if type(v) in (int, float)}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    if not (record := folder / "constants.json").exists():
        record.write_text(json.dumps(constants(), indent=0) + "\n")
    for name, estimator, inputs in examples():
        if not (path := folder / f"{name}.model.npz").exists():
            pdmlib.save(estimator, path)
            np.savez_compressed(
                folder / f"{name}.answers.npz", inputs=inputs, **answers(estimator, inputs)
            )
