"""dlib's shape predictor (Kazemi and Sullivan, 2014). Run by location.py in its own environment.

Arguments: the data (.npz), "default" or "tuned", where to cache the predictor, and the output.
"""

import sys
import time
from pathlib import Path

import dlib
import numpy as np


def frame(image):
    return dlib.rectangle(0, 0, image.shape[1] - 1, image.shape[0] - 1)


def train(images, shapes, setting):
    options = dlib.shape_predictor_training_options()
    if setting == "tuned":
        options.num_trees_per_cascade_level = 100
        options.tree_depth = 3
        options.oversampling_translation_jitter = 0.05
    objects = [
        [dlib.full_object_detection(frame(image), [dlib.point(*p) for p in points])]
        for image, points in zip(images, np.rint(shapes).astype(int).tolist(), strict=True)
    ]
    return dlib.train_shape_predictor(list(images), objects, options)


data, setting, cached, output = np.load(sys.argv[1]), *sys.argv[2:]
if not Path(cached).exists():
    train(data["images"], data["shapes"], setting).save(cached + ".part")
    Path(cached + ".part").replace(cached)
predictor, tests, times = dlib.shape_predictor(cached), list(data["tests"]), []
for _ in range(3):
    start = time.perf_counter()
    found = [predictor(image, frame(image)) for image in tests]
    times.append((time.perf_counter() - start) / len(tests))
shapes = [[(point.x, point.y) for point in one.parts()] for one in found]
np.savez(output, shapes=shapes, seconds=min(times))
