"""Image files and folders as people have them."""

import unicodedata

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from pdmlib import write_landmarks
from pdmlib.files import images as image_files
from pdmlib.files.image_folders import read_folder
from pdmlib.files.images import read_image
from pdmlib.vision.images import grey

PICTURE = np.zeros((32, 48), np.uint8)
PICTURE[:16, :16] = 255
SHAPE = np.array([[2.0, 3], [40, 5], [20, 30]])


def put(path, image=PICTURE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(path, **options)
    return path


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *(("a.png", mode) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")),
        *(("a.JPG", mode) for mode in ("L", "RGB", "CMYK")),
        *(("a.TIFF", mode) for mode in ("CMYK", "F", "I")),
        *((name, "L") for name in ("a.bmp", "a.gif", "a.webp", "a.pgm")),
    ],
)
def test_every_mode_gives_the_same_picture(tmp_path, name, mode):
    path = put(tmp_path / name, Image.fromarray(PICTURE).convert(mode))
    assert_allclose(grey(read_image(path)), PICTURE / 255, atol=0.1)


@pytest.mark.parametrize(("name", "dtype"), [("a.png", "<u2"), ("a.tif", "<u2"), ("a.tif", ">u2")])
def test_sixteen_bits_are_kept(tmp_path, name, dtype):
    deep = (PICTURE * 100.0 + 301).astype(dtype)
    assert_array_equal(read_image(put(tmp_path / name, deep)), deep)


def test_a_transparent_palette_entry_becomes_alpha(tmp_path):
    path = put(tmp_path / "a.png", Image.fromarray(PICTURE).convert("P"), transparency=0)
    assert_array_equal(read_image(path)[..., 3], PICTURE)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
@pytest.mark.parametrize(
    ("economy", "size"), [(None, (64, 96, 3)), ("grey", (64, 96)), ("shrink", (32, 48, 3))]
)
def test_rotation_tags_and_large_images(tmp_path, monkeypatch, name, economy, size):
    monkeypatch.setattr(image_files, "LARGE", 48)
    exif = Image.Exif()
    exif[0x0112] = 6  # stored a quarter turn anticlockwise
    stored = Image.fromarray(np.rot90(PICTURE).repeat(2, 0).repeat(2, 1)).convert("RGB")
    image = read_image(put(tmp_path / name, stored, exif=exif), economy)
    assert image.shape == size
    step = len(image) // len(PICTURE)
    assert_allclose(grey(image)[::step, ::step], PICTURE / 255, atol=0.3)


def test_bad_files_are_named(tmp_path, monkeypatch):
    whole = put(tmp_path / "a.png").read_bytes()
    for data, message in ((b"", "is not an image"), (whole[:-40], "is damaged or cut off")):
        (tmp_path / "b.png").write_bytes(data)
        with pytest.raises(ValueError, match=rf"b\.png {message}"):
            read_image(tmp_path / "b.png")
    monkeypatch.setattr(image_files, "MAX_PIXELS", 1000)
    with pytest.raises(ValueError, match=r"a\.png has more than the limit"):
        read_image(tmp_path / "a.png")


def test_a_folder_of_classes_skips_junk_and_notes_the_rest(tmp_path):
    accent = unicodedata.normalize("NFD", "blé dur")
    for name in ("007/10.PNG", "007/deeper/1.tif", "007/2.jpg", f"{accent}/a b.png", "loose.png"):
        put(tmp_path / name)
    put(tmp_path / "007/blank.png", PICTURE * 0)
    put(tmp_path / ".ipynb_checkpoints/a.png")
    for name in (".DS_Store", "Thumbs.db", "._2.jpg", "notes.txt", "broken.jpg"):
        (tmp_path / "007" / name).write_text("junk")
    found = read_folder(tmp_path)
    assert found.names[:3] == ["007/2.jpg", "007/10.PNG", "007/deeper/1.tif"]
    assert found.labels == ["007", "007", "007", "blé dur"]
    for note, name in zip(found.notes, ("blank.png", "broken.jpg", "loose.png"), strict=True):
        assert name in note


def test_landmarks_find_their_images(tmp_path):
    for name in ("a/1.png", "a/2.png", "a/3.png", "a/4.png", "b/1.png", "b/2.png"):
        put(tmp_path / name)
    write_landmarks(tmp_path / "a/1.pts", SHAPE + 1)
    write_landmarks(tmp_path / "all.csv", [SHAPE + 0.1, SHAPE + 0.2], ["b/1.png", "b/2.png"])
    rows = "".join(f"{x + 0.3} {31 - y - 0.3}\n" for x, y in SHAPE)
    records = (f"LM=3\n{rows}IMAGE=C:\\old\\{n}.JPG\nID=4\nSCALE=0.1\n" for n in (2, 3))
    (tmp_path / "a/both.tps").write_text("".join(records))
    found = read_folder(tmp_path, landmarks=True)
    assert_allclose(found.shapes, SHAPE + np.reshape([0, 0.3, 0.3, 0.1, 0.2], (5, 1, 1)))
    assert len(found.notes) == 1 and "4.png has no landmarks" in found.notes[0]
    write_landmarks(tmp_path / "a/4.pts", SHAPE * 10)
    with pytest.raises(ValueError, match=r"4\.png do not lie on it"):
        read_folder(tmp_path, landmarks=True)


def test_a_readme_or_one_broken_landmark_file_does_not_cost_the_folder(tmp_path):
    for name in "ab":
        write_landmarks(put(tmp_path / f"{name}.png").with_suffix(".pts"), SHAPE + 1)
    (tmp_path / "b.pts").write_text("n_points: 3\n1 2\n")
    (tmp_path / "README.txt").write_text("Filmed in 2020 with 2 cameras at 30 fps\n")
    found = read_folder(tmp_path, classes=False, landmarks=True)
    assert found.names == ["a.png"] and len(found.notes) == 2
    assert "b.pts, line 1" in found.notes[0] and "b.png has no landmarks" in found.notes[1]
