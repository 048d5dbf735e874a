"""Image files as people have them."""

import os
import warnings
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from .folders import files_under

MAX_PIXELS = 150_000_000  # above any common camera; checked before a pixel is decoded
LARGE = 1000  # pixels along a side: ample for one seed or one character
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".pbm", ".pgm", ".ppm", ".pnm"),
    *(".heic", ".heif", ".avif"),  # unreadable, but a user should hear that they were left out
)

# How to save time and memory on a large image: "shrink" if size does not matter, else "grey".
Economy = Literal["shrink", "grey"] | None


def image_files(folder: str | os.PathLike[str]) -> list[Path]:
    """The images in a folder and its subfolders, leaving out hidden files and all else."""
    return files_under(Path(folder), SUFFIXES)


def read_image(path: str | os.PathLike[str], if_large: Economy = None) -> np.ndarray:
    """An image (h, w) or (h, w, 3 or 4), turned upright as its rotation tag says.

    Grey images keep their 16 bits. Of several pages or frames, the first is read.
    """
    try:
        with Path(path).open("rb") as file, warnings.catch_warnings(action="ignore"):
            image = Image.open(file, formats=FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            return _decode(image, if_large if max(image.size) > LARGE else None)
    except Image.DecompressionBombError:
        problem = f"has more than the limit of {MAX_PIXELS // 10**6} megapixels. Reduce it"
    except UnidentifiedImageError:
        problem = "is not an image that can be read. Save it as PNG, JPEG or TIFF"
    except (FileNotFoundError, PermissionError) as error:
        problem = f"cannot be opened: {error.strerror}"
    except Exception as error:  # a decoder raises anything on a damaged file
        problem = f"is damaged or cut off ({error})"
    raise ValueError(f"{path} {problem}.")


def _decode(image: Image.Image, economy: Economy) -> np.ndarray:
    deep = image.mode.startswith("I;16")
    if image.mode[0] in "IF":
        mode = image.mode[0]
    elif image.has_transparency_data:
        mode = "RGBA"
    else:
        mode = "L" if image.mode in ("1", "L") or economy == "grey" else "RGB"
    if economy == "grey":
        image.draft(mode, None)  # a JPEG then skips its colour, as `thumbnail` skips its detail
    if image.mode != mode:
        image = image.convert(mode)
    if economy == "shrink":
        image.thumbnail((LARGE, LARGE), Image.Resampling.BILINEAR, reducing_gap=1)
    ImageOps.exif_transpose(image, in_place=True)
    return np.array(image, dtype=np.uint16 if deep else None)
