"""Save one small example of each estimator in the current format, with its inputs and answers.

Run it once for each new format version. The files of earlier versions stay as they are.
"""

from pathlib import Path

import numpy as np

import pdmlib
from pdmlib import FitClassifier, datasets
from pdmlib.files.saved import FORMAT


def bars(angles):
    """Pictures of one pen stroke each."""
    y, x = np.mgrid[-12:12, -12:12]
    across = np.multiply.outer(np.sin(angles), x) - np.multiply.outer(np.cos(angles), y)
    return (255 * ((np.abs(across) < 1.5) & (np.hypot(x, y) < 9))).astype(np.uint8)


def examples():
    """Each example's name, fitted estimator, and new inputs. All data is synthetic."""
    tadpoles, watches = datasets.make_tadpoles(44).shapes, datasets.make_watches(24).shapes
    yield "procrustes", pdmlib.Procrustes().fit(tadpoles[4:]), tadpoles[:4]
    yield "linear", pdmlib.LinearPDM().fit(tadpoles[4:]), tadpoles[:4]
    yield "polynomial", pdmlib.PolynomialPDM(2).fit(tadpoles[4:]), tadpoles[:4]
    yield "perceptron", pdmlib.MLPPDM().fit(tadpoles[4:]), tadpoles[:4]
    yield "cyclic", pdmlib.MLPPDM(1, cyclic=True, align=False).fit(watches[4:]), watches[:4]

    seeds = datasets.make_seeds(7, size=48)
    seeds = seeds[np.isin(seeds.labels, ["lentil", "rice"])]
    new, train = seeds.images[::7], seeds[np.arange(len(seeds)) % 7 > 0]
    images, labels, shapes = train.images, train.labels, train.shapes[:, [0, 1, 20]]
    yield "locator", pdmlib.ActiveShapeModel().fit(images, shapes), new
    yield "outline", FitClassifier(pdmlib.Outline()).fit(images, labels), new
    yield "profiles", FitClassifier(pdmlib.Profiles()).fit(images, labels, shapes), new
    yield "generic", pdmlib.GenericModelClassifier().fit(images, labels, shapes), new
    strokes = bars(np.array([0, 0.1, -0.1, 1.5, 1.6, 1.7]))
    yield "strokes", FitClassifier(pdmlib.Strokes()).fit(strokes, list("---|||")), bars([0.2, 1.4])


def answers(estimator, inputs):
    """Everything numerical that an estimator says about some inputs."""
    methods = ("transform", "constrain", "predict_proba", "score_samples")
    if isinstance(estimator, pdmlib.ActiveShapeModel):
        methods = ("predict",)
    return {m: getattr(estimator, m)(inputs) for m in methods if hasattr(estimator, m)}


if __name__ == "__main__":
    folder = Path(__file__).parent / f"format-{FORMAT}"
    folder.mkdir()
    for name, estimator, inputs in examples():
        pdmlib.save(estimator, folder / f"{name}.model.npz")
        np.savez_compressed(
            folder / f"{name}.answers.npz", inputs=inputs, **answers(estimator, inputs)
        )
