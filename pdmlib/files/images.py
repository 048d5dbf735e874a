"""Image files as people have them."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.PngImagePlugin import PngImageFile

from .folders import files_under

MAX_PIXELS = 150_000_000  # above any common camera; checked before a pixel is decoded
LARGE = 1000  # pixels along a side: ample for one seed or one character
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".pbm", ".pgm", ".ppm", ".pnm"),
    *(".heic", ".heif", ".avif"),  # unreadable, but a user should hear that they were left out
)
DEEP_PNG = ("RGB;16B", "RGBA;16B", "LA;16B")  # of which Pillow keeps only the upper 8 bits
TAG = 0x0112  # the rotation tag, in EXIF and in TIFF
# For each of its values, the way from stored to upright: swap the axes, then flip x, and flip y.
TURNS = {
    **{1: (0, 0, 0), 2: (0, 1, 0), 3: (0, 1, 1), 4: (0, 0, 1)},
    **{5: (1, 0, 0), 6: (1, 1, 0), 7: (1, 1, 1), 8: (1, 0, 1)},
}

# How to save time and memory on a large image: "shrink" if size does not matter, else "grey".
Economy = Literal["shrink", "grey"] | None


def image_files(folder: str | os.PathLike[str]) -> list[Path]:
    """The images in a folder and its subfolders, leaving out hidden files and all else."""
    return files_under(Path(folder), SUFFIXES)


def read_image(path: str | os.PathLike[str], if_large: Economy = None) -> np.ndarray:
    """An image (h, w) or (h, w, 3 or 4), turned upright as its rotation tag says.

    Deep images keep their depth. Of several pages or frames, the first is read.
    """
    with _opened(path) as (image, size, tag):
        economy = if_large if max(size) > LARGE else None
        if not isinstance(image, Image.Image):
            return _finish(_tiff_pixels(image), tag, economy)
        if isinstance(image, PngImageFile) and image.tile[0].args in DEEP_PNG:
            from imagecodecs import png_decode

            return _finish(png_decode(Path(path).read_bytes()), tag, economy)
        return _decode(image, economy)


def image_header(path: str | os.PathLike[str]) -> tuple[tuple[int, int], int]:
    """An image's upright (height, width) and its rotation tag, without reading its pixels."""
    with _opened(path) as (_, size, tag):
        return size, tag


def image_size(image: Any) -> tuple[int, int]:
    """The upright (height, width) of an array, of an image file, or of such a pair itself."""
    if isinstance(image, str | os.PathLike):
        return image_header(image)[0]
    size = np.shape(image)
    if len(size) < 2 and size != (2,):
        raise ValueError("An image must be an array, a file's path, or (height, width).")
    height, width = image if size == (2,) else size[:2]
    return int(height), int(width)


def image_sizes(images: Any, n_shapes: int) -> list[tuple[int, int]]:
    """The size of each specimen's image. One specimen's need not be in a list."""
    lone_array = isinstance(images, np.ndarray) and n_shapes == 1 < len(images)
    images = [images] if lone_array or isinstance(images, str | os.PathLike) else images
    if len(images) != n_shapes:
        raise ValueError(f"{n_shapes} images are needed, one for each specimen, not {len(images)}.")
    return [image_size(image) for image in images]


@contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[tuple[Any, tuple[int, int], int]]:
    """Give an undecoded image, its upright size and its rotation tag; all errors become ours."""
    try:
        with Path(path).open("rb") as file, warnings.catch_warnings(action="ignore"):
            image: Any = _deep_tiff(file)
            if image is None:
                image = Image.open(file, formats=FORMATS)
                size = image.size[::-1]
                tag = Image.Image.getexif(image).get(TAG)  # PNG's own method would decode it
                turned = image.format == "TIFF"  # Pillow gives a TIFF's size upright
            else:
                size, turned = (image.imagelength, image.imagewidth), False
                tag = image.tags.valueof(TAG)
            tag = int(tag) if tag in TURNS else 1
            if size[0] * size[1] > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image, size[::-1] if tag > 4 and not turned else size, tag
            return
    except Image.DecompressionBombError:
        problem = f"has more than the limit of {MAX_PIXELS // 10**6} megapixels. Reduce it"
    except UnidentifiedImageError:
        problem = "is not an image that can be read. Save it as PNG, JPEG or TIFF"
    except (FileNotFoundError, PermissionError) as error:
        problem = f"cannot be opened: {error.strerror}"
    except Exception as error:  # a decoder raises anything on a damaged file
        problem = f"is damaged or cut off ({error})"
    raise ValueError(f"{path} {problem}.")


def _deep_tiff(file: Any) -> Any:
    """The first page of a TIFF with signed or deep samples, which Pillow misreads; or None."""
    start = file.read(2)
    file.seek(0)
    if start not in (b"II", b"MM"):
        return None
    import tifffile

    page = tifffile.TiffFile(file).pages.first
    if page.size > 4 * MAX_PIXELS:
        raise Image.DecompressionBombError
    file.seek(0)
    is_deep = np.max(page.bitspersample) > 8 or page.sampleformat == tifffile.SAMPLEFORMAT.INT
    return page if is_deep and page.photometric <= tifffile.PHOTOMETRIC.RGB else None


def _tiff_pixels(page: Any) -> np.ndarray:
    array = page.asarray(maxworkers=1)
    if "S" in page.axes:
        array = np.moveaxis(array, page.axes.index("S"), -1)
        n_colours = 3 if page.photometric.name == "RGB" else 1
        has_alpha = page.extrasamples[:1] in ((1,), (2,))
        array = array[..., : n_colours + has_alpha]
    return array.max() - array if page.photometric.name == "MINISWHITE" else array


def _finish(array: np.ndarray, tag: int, economy: Economy) -> np.ndarray:
    """Do for a deep image what Pillow does for the others."""
    from ..vision.images import block_means

    if economy == "shrink":
        array = block_means(array, -(-max(array.shape[:2]) // LARGE))
    elif economy == "grey" and array.shape[2:] == (3,):
        array = array.mean(axis=2, dtype=np.float32)
    swap, flip_x, flip_y = TURNS[tag]
    array = array.swapaxes(0, 1) if swap else array
    return np.ascontiguousarray(array[:: -1 if flip_y else 1, :: -1 if flip_x else 1])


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
