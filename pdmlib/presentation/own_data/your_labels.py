"""The pictures for the chapter on labelling: the user's own, or drawn tadpoles."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from ... import datasets
from ...files.image_folders import ImageFolder, landmarks_on_images, read_folder
from ...files.landmarks import write_landmarks

TADPOLE = {"snout": 6, "right neck": 0, "left neck": 12, "mid tail": 17, "tail tip": 21}
N_TADPOLES = 40
N_BEGUN = 3  # labelled already, in the folder to practise on
MIN_STUDIED = 20  # labelled pictures: half to learn from, and half to test


def study_pictures(folder: str, seed: int) -> tuple[ImageFolder, str]:
    """The folder's labelled pictures if there are enough, or else tadpoles; and which they are."""
    if folder and len(landmarks_on_images(Path(folder).expanduser()).shapes) >= MIN_STUDIED:
        data = read_folder(folder, classes=False, landmarks=True)
        data.parts = ()
        return data, f"The study uses your {len(data.images)} labelled pictures."
    why = f", since fewer than {MIN_STUDIED} of your pictures are labelled" if folder else ""
    return _tadpoles(seed), f"The study uses {N_TADPOLES} synthetic pictures of tadpoles{why}."


def practice_folder(seed: int) -> Path:
    """A folder of tadpoles, with the first few labelled. It lasts as long as the kernel."""
    data = _tadpoles(seed)
    folder = Path(_scratch().name, f"tadpoles-{seed}")
    folder.mkdir(exist_ok=True)
    paths = [folder / name for name in data.names]
    for path, image in zip(paths, data.images, strict=True):
        Image.fromarray(image).save(path)
    assert data.shapes is not None
    begun = data.shapes[:N_BEGUN]
    write_landmarks(folder / "begun.csv", begun, images=paths[:N_BEGUN], names=[*TADPOLE])
    return folder


@cache
def _scratch() -> TemporaryDirectory:
    return TemporaryDirectory(prefix="pdmlib-")


@cache
def _tadpoles(seed: int) -> ImageFolder:
    drawn = datasets.draw_tadpoles(N_TADPOLES, size=240, clutter=10, random_state=seed)
    names = [f"tadpole-{number + 1}.png" for number in range(N_TADPOLES)]
    shapes = drawn.shapes[:, list(TADPOLE.values())]
    return ImageFolder(names, list(drawn.images), shapes=shapes, parts=())
