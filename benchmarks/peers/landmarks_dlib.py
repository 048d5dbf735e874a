"""dlib's shape predictor with the defaults of ml-morph (Porto and Voje, 2020), given true boxes.

Run by landmarks.py in its own environment. Arguments: the data (.npz), unused, and the output.
"""

import sys

import dlib
import numpy as np


def box(shape):
    corners = np.r_[np.nanmin(shape, axis=0), np.nanmax(shape, axis=0)]
    return dlib.rectangle(*np.rint(corners).astype(int).tolist())


def labelled(shape, filled):
    points = [dlib.point(*point) for point in np.rint(filled).astype(int).tolist()]
    return [dlib.full_object_detection(box(shape), points)]


options = dlib.shape_predictor_training_options()
options.num_trees_per_cascade_level, options.cascade_depth, options.tree_depth = 500, 15, 4
options.nu, options.oversampling_amount = 0.1, 10
options.num_test_splits, options.feature_pool_size = 20, 500

data = np.load(sys.argv[1])
objects = list(map(labelled, data["shapes"], data["filled"]))
predictor = dlib.train_shape_predictor(list(data["images"]), objects, options)
found = map(predictor, data["tests"], map(box, data["truth"]))
np.savez(sys.argv[3], shapes=[[(p.x, p.y) for p in one.parts()] for one in found], seconds=np.inf)
