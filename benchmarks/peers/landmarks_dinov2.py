"""Landmarks from DINOv2's patch features. Run by landmarks.py in its own environment.

Ridge regression gives a Gaussian heat map for each landmark, and its soft peak is the answer.
Arguments: the data (.npz), a folder in which to cache each image's features, and the output.
"""

import hashlib
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

TOKENS, PATCH, LAYERS = 1200, 14, (6, 9, 12)
RIDGE = 0.01  # on features of length 1 a layer
MEAN, SPREAD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


@cache
def network():
    import torch
    from transformers import AutoModel

    torch.set_num_threads(1)
    return AutoModel.from_pretrained("facebook/dinov2-small").eval()


def computed(image):
    import torch  # slow to import, and not needed once the features are cached

    pixels = Image.fromarray(image).convert("RGB").resize((columns * PATCH, rows * PATCH))
    batch = torch.tensor((np.float32(pixels) / 255 - MEAN) / SPREAD).permute(2, 0, 1)[None]
    with torch.no_grad():
        states = network()(pixel_values=batch, output_hidden_states=True).hidden_states
    return np.hstack([torch.nn.functional.normalize(states[k][0, 1:]).numpy() for k in LAYERS])


def features(image):
    path = folder / f"{hashlib.sha256(image.tobytes()).hexdigest()[:20]}.npy"
    if not path.exists():
        np.save(draft := path.with_suffix(".part.npy"), computed(image).astype(np.float16))
        draft.replace(path)
    return np.pad(np.load(path).astype(np.float32), ((0, 0), (0, 1)), constant_values=1)


def trained(images, shapes):
    """Weights (n_features, n_landmarks). A hidden landmark's heat map is empty."""
    gram, pull = 0.0, 0.0
    for image, shape in zip(images, shapes, strict=True):
        gaps = (centres[:, None] - shape) / token
        heat = np.nan_to_num(np.exp(-0.5 * np.square(gaps / data["width"]).sum(axis=2)))
        x = features(image)
        gram, pull = gram + (x.T @ x).astype(float), pull + x.T @ heat
    return np.linalg.solve(gram + RIDGE * np.eye(len(gram)), pull).astype(np.float32)


def peaks(heat):
    near = np.abs((centres[:, None] - centres[heat.argmax(axis=0)]) / token).max(axis=2) < 2.5
    shares = near * np.maximum(heat - 0.3 * heat.max(axis=0), 1e-12)
    return shares.T @ centres / shares.sum(axis=0)[:, None]


data, folder, output = np.load(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
folder.mkdir(exist_ok=True)
images, tests = data["images"], data["tests"]
size = np.array(images.shape[2:0:-1])
columns, rows = np.rint(size * np.sqrt(TOKENS / size.prod())).astype(int).tolist()
token = size / (columns, rows)
centres = (np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5) * token - 0.5
weights, times = trained(images, data["shapes"]), [np.inf]
found = [peaks(features(image) @ weights) for image in tests]
for image in tests[: data["timed"]]:
    start = time.perf_counter()
    peaks(computed(image) @ weights[:-1] + weights[-1])
    times.append(time.perf_counter() - start)
np.savez(output, shapes=found, seconds=min(times))
