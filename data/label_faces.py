"""Place 144 model-labelled landmarks on every ORL and Yale face, with MediaPipe's face mesh.

MediaPipe is not a dependency of the project, and needs an older NumPy. Run this from the
repository's root, in a throwaway environment:

    PYTHONPATH=. uv run --no-project --python 3.11 --with mediapipe==0.10.14 --with 'numpy<2' \\
        --with lazy-loader --with pooch --with scikit-image --with scikit-learn --with tqdm \\
        data/label_faces.py

It writes `orl_landmarks.npz` and `yale_landmarks.npz` beside itself, each holding

    ids          (n_images,)         the image's name: "s7/3", "subject07.wink"
    tenths       (n_images, 144, 2)  (x, y) in tenths of a pixel from the top-left pixel's centre
    part_names, part_sizes, part_closed   (9,)  the parts, as consecutive runs of landmarks
"""

from collections.abc import Mapping
from pathlib import Path

import mediapipe
import numpy as np
from PIL import Image

# Each part: whether it is closed, and its vertices in the mesh. Left and right are the viewer's.
PARTS = {
    "outline": (
        True,
        "10 338 297 332 284 251 389 356 454 323 361 288 397 365 379 378 400 377 "
        "152 148 176 149 150 136 172 58 132 93 234 127 162 21 54 103 67 109",
    ),
    "left brow": (True, "70 63 105 66 107 55 65 52 53 46"),
    "right brow": (True, "300 293 334 296 336 285 295 282 283 276"),
    "left eye": (True, "33 246 161 160 159 158 157 173 133 155 154 153 145 144 163 7"),
    "right eye": (True, "263 466 388 387 386 385 384 398 362 382 381 380 374 373 390 249"),
    "nose bridge": (False, "168 6 197 195 5 4 1"),
    "nose base": (False, "48 64 98 97 2 326 327 294 278"),
    "outer lips": (True, "61 185 40 39 37 0 267 269 270 409 291 375 321 405 314 17 84 181 91 146"),
    "inner lips": (True, "78 191 80 81 82 13 312 311 310 415 308 324 318 402 317 14 87 178 88 95"),
}
VERTICES = [int(vertex) for _, vertices in PARTS.values() for vertex in vertices.split()]

# The detector misses small faces that fill their frame, so each image is padded and enlarged.
MARGIN, ZOOM = 30, 3


def label(mesh: mediapipe.solutions.face_mesh.FaceMesh, name: str, image: np.ndarray) -> np.ndarray:
    """The landmarks (144, 2) of the face in a grey uint8 image."""
    padded = Image.fromarray(np.pad(image, MARGIN, mode="edge")).convert("RGB")
    large = padded.resize((ZOOM * padded.width, ZOOM * padded.height), Image.Resampling.BICUBIC)
    faces = mesh.process(np.asarray(large)).multi_face_landmarks
    if not faces:
        raise ValueError(f"MediaPipe found no face in {name}.")
    shares = np.array([(point.x, point.y) for point in faces[0].landmark])[VERTICES]
    return shares * padded.size - MARGIN - 0.5  # MediaPipe measures from the pixel's corner


def write(path: Path, images: Mapping[str, np.ndarray]) -> None:
    """Label the named images and store the result."""
    with mediapipe.solutions.face_mesh.FaceMesh(
        static_image_mode=True, refine_landmarks=True, min_detection_confidence=0.3
    ) as mesh:
        shapes = np.array([label(mesh, name, image) for name, image in images.items()])
    np.savez_compressed(
        path,
        ids=list(images),
        tenths=np.round(10 * shapes).astype(np.int16),
        part_names=list(PARTS),
        part_sizes=[len(vertices.split()) for _, vertices in PARTS.values()],
        part_closed=[closed for closed, _ in PARTS.values()],
    )


if __name__ == "__main__":
    from pdmlib.datasets.faces import orl_images, yale_images

    write(Path(__file__).with_name("orl_landmarks.npz"), orl_images())
    write(Path(__file__).with_name("yale_landmarks.npz"), yale_images())
