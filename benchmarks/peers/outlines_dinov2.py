"""DINOv2's features of whole pictures. Run by trays.py in its own environment.

Arguments: the pictures (.npz), the features' file, which is made only if it is missing, and a file
for the seconds that one picture takes.
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from transformers import AutoModel

MEAN, SPREAD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def features(image):
    """The class token and the mean patch, of the picture padded to a square of 224 pixels."""
    pixels = ImageOps.pad(Image.fromarray(image).convert("RGB"), (224, 224))
    batch = torch.tensor((np.float32(pixels) / 255 - MEAN) / SPREAD).permute(2, 0, 1)[None]
    with torch.no_grad():
        (tokens,) = network(pixel_values=batch).last_hidden_state.numpy()
    return np.append(tokens[0], tokens[1:].mean(axis=0))


torch.set_num_threads(1)
network = AutoModel.from_pretrained("facebook/dinov2-small").eval()
images, cached, timing = list(np.load(sys.argv[1]).values()), Path(sys.argv[2]), Path(sys.argv[3])
if not cached.exists():
    np.save(cached, [features(image) for image in images])
times = []
for image in images[:10]:
    start = time.perf_counter()
    features(image)
    times.append(time.perf_counter() - start)
timing.write_text(str(np.median(times)))
