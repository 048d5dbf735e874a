"""Image files and folders as people have them."""

import unicodedata

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from pdmlib import datasets, write_landmarks
from pdmlib.files import images as image_files
from pdmlib.files.image_folders import read_folder
from pdmlib.files.images import image_size, read_image
from pdmlib.files.results import results_folder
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
    found = read_folder(tmp_path, landmarks=True)
    assert len(found.names) == 5 and "4.png do not lie on it" in found.notes[0]
    write_landmarks(tmp_path / "a/1.pts", SHAPE * 10)
    with pytest.raises(ValueError, match=r"1\.png do not lie on it"):
        read_folder(tmp_path, landmarks=True)


@pytest.mark.parametrize("table", ["a/labels.csv", "all.csv"])
def test_landmarks_of_a_lost_image_do_not_go_to_its_namesake(tmp_path, table):
    for name in ("a/2.png", "b/1.png"):
        put(tmp_path / name)
    write_landmarks(tmp_path / table, [SHAPE, SHAPE + 1], ["a/1.png", "a/2.png"])
    write_landmarks(tmp_path / "b/labels.csv", SHAPE + 2, ["b/1.png"])
    found = read_folder(tmp_path, landmarks=True)
    assert_allclose(found.shapes, [SHAPE + 1, SHAPE + 2])
    assert 'no one image matches "a/1.png"' in found.notes[0]


def test_a_persons_table_may_name_images_by_their_frame(tmp_path):
    for n in range(2):
        put(tmp_path / f"{n}.png")
    rows = (",".join(map(str, [n, *(SHAPE + n).ravel()])) for n in (1, 0))
    (tmp_path / "a.csv").write_text("\n".join(["frame,x1,y1,x2,y2,x3,y3", *rows]))
    assert_allclose(read_folder(tmp_path, classes=False, landmarks=True).shapes, [SHAPE, SHAPE + 1])


def test_a_tiff_of_signed_bytes(tmp_path):
    levels = np.arange(-100, 100, dtype=np.int8).reshape(10, 20)
    tifffile.imwrite(tmp_path / "a.tif", levels)
    assert_array_equal(read_image(tmp_path / "a.tif"), levels)


def test_a_readme_or_one_broken_landmark_file_does_not_cost_the_folder(tmp_path):
    for name in "ab":
        write_landmarks(put(tmp_path / f"{name}.png").with_suffix(".pts"), SHAPE + 1)
    (tmp_path / "b.pts").write_text("n_points: 3\n1 2\n")
    (tmp_path / "README.txt").write_text("Filmed in 2020 with 2 cameras at 30 fps\n")
    found = read_folder(tmp_path, classes=False, landmarks=True)
    assert found.names == ["a.png"] and len(found.notes) == 2
    assert "b.pts, line 1" in found.notes[0] and "b.png has no landmarks" in found.notes[1]


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits"])
@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(("dtype", "top"), [("u1", 255), ("<u2", 255), (">u2", 1023), ("f8", 1)])
def test_scanners_and_microscopes_tiffs(tmp_path, compression, planar, dtype, top):
    colour = (np.random.default_rng(0).random((32, 48, 3)) * top).astype(dtype)
    tifffile.imwrite(
        tmp_path / "a.tif",
        np.moveaxis(colour, 2, 0) if planar else colour,
        photometric="rgb",
        planarconfig="separate" if planar else "contig",
        compression=compression,
    )
    assert_array_equal(read_image(tmp_path / "a.tif"), colour)


def test_deep_colour_keeps_its_low_bits_in_png_and_when_shrunk(tmp_path, monkeypatch):
    deep = np.dstack([PICTURE] * 3).astype(np.uint16) // 2
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(deep))
    assert_array_equal(read_image(tmp_path / "a.png"), deep)
    monkeypatch.setattr(image_files, "LARGE", 24)
    assert_array_equal(read_image(tmp_path / "a.png", "shrink"), deep[::2, ::2])


@pytest.mark.parametrize("tag", range(1, 9))
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_every_rotation_tag_of_a_tiff_turns_it_as_pillow_turns_a_png(tmp_path, tag, dtype):
    exif = Image.Exif()
    exif[0x0112] = tag
    upright = read_image(put(tmp_path / "a.png", exif=exif))
    tifffile.imwrite(tmp_path / "a.tif", PICTURE.astype(dtype), extratags=[(274, "H", 1, tag)])
    assert_array_equal(read_image(tmp_path / "a.tif"), upright)
    assert image_size(tmp_path / "a.tif") == image_size(tmp_path / "a.png") == upright.shape


@pytest.mark.parametrize("suffix", [".tps", ".csv"])
@pytest.mark.parametrize("n_tagged", [4, 8])
@pytest.mark.parametrize("ignored", [[], [0, 2], range(8)])
def test_landmarks_that_ignored_a_rotation_tag_are_put_right(tmp_path, suffix, n_tagged, ignored):
    drawn = datasets.draw_tadpoles(8)
    for n, (image, shape) in enumerate(zip(drawn.images, drawn.shapes, strict=True)):
        exif, stored, on_stored = Image.Exif(), image, shape
        turns = [2, 1, 3, 2][n % 4] if n < n_tagged else 0
        exif[0x0112] = [1, 6, 3, 8][turns]
        for _ in range(turns):
            on_stored = np.c_[on_stored[:, 1], stored.shape[1] - 1 - on_stored[:, 0]]
            stored = np.rot90(stored)
        path = put(tmp_path / f"{n}.png", stored, exif=exif).with_suffix(suffix)
        points, under = (on_stored, stored) if n in ignored else (shape, image)
        write_landmarks(path, points, images=[under])
    found = read_folder(tmp_path, classes=False, landmarks=True)
    assert_allclose(found.shapes, drawn.shapes, atol=1e-9)
    assert len(found.notes) == bool(ignored)


def test_training_matches_names_and_leaves_out_what_no_person_finished(tmp_path):
    paths = [put(tmp_path / f"{n}.png") for n in range(6)]
    write_landmarks(tmp_path / "a.csv", SHAPE, images=paths[:1], names=list("abc"))
    write_landmarks(tmp_path / "b.csv", SHAPE[::-1], images=paths[1:2], names=list("cba"))
    marks = {"check": ["", "yes", ""]}
    write_landmarks(tmp_path / "c.tps", [SHAPE] * 3, images=paths[2:5], metadata=marks)
    with (tmp_path / "c.tps").open("a") as file:
        file.write("LM=3\n0 0\n0 0\n0 0\nIMAGE=5.png\n")
    with results_folder(tmp_path / "fits", "predictions") as draft:
        put(draft / "0-fit.png")
    found = read_folder(tmp_path, classes=False, landmarks=True)
    assert found.names == ["0.png", "1.png", "2.png", "4.png"]
    assert_array_equal(found.shapes, [SHAPE] * 4)
    assert found.landmark_names == list("abc") and "5.png has no landmarks" in found.notes[-1]
    assert not any("fit" in note.replace(str(tmp_path), "") for note in found.notes)


def test_training_takes_neither_measurements_nor_predictions_for_labels(tmp_path):
    paths = [put(tmp_path / f"{n}.png") for n in range(2)]
    (tmp_path / "a.csv").write_text(
        "image,length,width,area,mass\n0.png,1.5,2,3,4\n1.png,5,6,7,8\n"
    )
    write_landmarks(tmp_path / "b.csv", SHAPE + 1, images=paths[:1], metadata={"check": ["no"]})
    write_landmarks(tmp_path / "c.csv", [SHAPE] * 2, images=paths)
    assert_array_equal(read_folder(tmp_path, classes=False, landmarks=True).shapes, [SHAPE] * 2)
