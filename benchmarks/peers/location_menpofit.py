"""menpofit's supervised descent, set up for speed. Run by location.py in its own environment.

Arguments: the data (.npz), a name for the setting, where to cache the fitter, and the output.
"""

import pickle
import sys
import time
from pathlib import Path

import numpy as np
from menpo.feature import no_op
from menpo.image import Image
from menpo.shape import PointCloud, mean_pointcloud
from menpofit.sdm import RegularizedSDM


def train(pixels, shapes):
    images = [Image(one / 255) for one in pixels]
    for image, shape in zip(images, shapes, strict=True):
        image.landmarks["truth"] = shape
    return RegularizedSDM(
        images,
        group="truth",
        alpha=100,
        patch_features=no_op,
        patch_shape=(5, 5),
        scales=(0.25, 0.5),
        n_iterations=2,
        n_perturbations=15,
    )


data, _, cached, output = np.load(sys.argv[1]), *sys.argv[2:]
shapes = [PointCloud(shape[:, ::-1]) for shape in data["shapes"]]  # menpo's points are (y, x)
if not Path(cached).exists():
    np.random.seed(0)  # noqa: NPY002 (menpofit draws from the global generator)
    Path(cached + ".part").write_bytes(pickle.dumps(train(data["images"], shapes)))
    Path(cached + ".part").replace(cached)
fitter, mean = pickle.loads(Path(cached).read_bytes()), mean_pointcloud(shapes)
tests = [Image(one / 255) for one in data["tests"]]
start = time.perf_counter()
found = [fitter.fit_from_shape(image, mean).final_shape.points[:, ::-1] for image in tests]
np.savez(output, shapes=found, seconds=(time.perf_counter() - start) / len(tests))
