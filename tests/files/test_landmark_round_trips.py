"""What is written reads back the same, and damage gives only our own errors."""

import csv
import warnings

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from PIL import Image

from pdmlib import read_landmarks, write_landmarks
from pdmlib.files.landmarks import Landmarks
from pdmlib.files.landmarks.tables.cells import SUMMARY

SIZES = st.tuples(st.integers(1, 4), st.integers(1, 5), st.integers(2, 3))
VALUES = st.floats(-1e20, 1e20) | st.sampled_from([-1.0, 1e-7])
SHAPES = arrays(float, SIZES, elements=VALUES, unique=True)  # (0, 0) may be a code for "missing"
AWKWARD = ["007", "=1+1", "-2", "'@a", "NA", "x", "y", "a,b;c", '"', "#1", "LM=3", "mm", "coords"]
NAMES = st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1, max_size=6)
NAMES = NAMES.filter(lambda name: not SUMMARY.fullmatch(name) and name.upper() != "SD")
IDS = st.lists(NAMES | st.sampled_from(AWKWARD), min_size=4, max_size=4)
SAMPLES = {
    "a.tps": "LM=2\n1 2\n3 4\nCURVES=1\nPOINTS=2\n5 6\n7 8\nID=a\nSCALE=2\nLM=2\n1 2\n3 4\nID=b\n",
    "a.nts": '" note\n1 2B 4 1 999 DIM=2\na 1 2 3 4\nb 5 6 999 999\n',
    "a.pts": "version: 1\nn_points: 2\n{\n1 2\n3 4\n}\n",
    "a.asf": "# note\n2\n0 0 .1 .2 0 0 1\n0 0 .3 .4 1 0 1\na.jpg\n",
    "wide.csv": "id,g,x1,y1,x2,y2\na,f,1,2,3,4\nb,m,5,6,7,8\n",
    "long.csv": "id;lm;x;y\na;1;1,5;2\na;2;3;4\nb;1;5;6\nb;2;7;8\n",
    "bare.txt": "1 1.5 2.5 3.5 4.5\n2 5.5 6.5 7.5 8.5\n3 1.5 2.5 3.5 4.5\n",
    "dlc.csv": "individuals,i,i,j,j\nbodyparts,n,n,n,n\ncoords,x,y,x,y\n0,1,2,3,4\n",
}
EDITS = st.tuples(
    st.integers(0, 90),
    st.integers(0, 12),
    st.binary(max_size=2) | st.text('0129,;.-=\n\t "xyLe{', max_size=3).map(str.encode),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round trips")


@pytest.mark.parametrize("suffix", [".tps", ".csv", ".pts"])
@settings(max_examples=60)
@given(shapes=SHAPES, ids=IDS, gap=st.booleans())
@example(shapes=np.full((3, 2, 2), -1.0), ids=["x", "y", "Max", "d"], gap=True)
def test_round_trip(folder, suffix, shapes, ids, gap):
    shapes = shapes[: 1 if suffix == ".pts" else None].copy()
    ids = [name if suffix == ".csv" else name.strip() or "a" for name in ids[: len(shapes)]]
    if gap and shapes.shape[1] > 1:
        shapes[0, 0] = np.nan
    write_landmarks(folder / f"a{suffix}", shapes, ids)
    found = read_landmarks(folder / f"a{suffix}")
    assert_array_equal(found.shapes, shapes)
    assert found.ids == (["a"] if suffix == ".pts" else ids)


def test_no_cell_can_become_a_formula_and_all_come_back(tmp_path):
    texts = ["=1+1", "+a", "-b", "@c", "\t=d", "\r=e", " =f", "'=g", "h;=i", "007"]
    write_landmarks(tmp_path / "a.csv", np.ones((10, 2, 2)), texts, metadata={"=group": texts})
    with (tmp_path / "a.csv").open(newline="") as file:
        assert not any(cell.lstrip()[0] in "=+-@" for row in csv.reader(file) for cell in row)
    found = read_landmarks(tmp_path / "a.csv")
    assert (found.ids, found.metadata) == (texts, {"=group": texts})


def test_tps_is_written_as_other_readers_need_it(tmp_path):
    write_landmarks(tmp_path / "a.tps", [[1e-7, 2, 3], [np.nan] * 3])
    assert (tmp_path / "a.tps").read_text() == "LM3=2\n0.0000001 2.0 3.0\nNaN NaN NaN\nID=1\n"


@pytest.mark.parametrize(
    ("name", "shapes", "ids", "message"),
    [
        ("a.tps", np.ones((2, 3, 4)), None, "not .2, 3, 4."),
        ("a.tps", [[[1, 2]], [[1, 2], [3, 4]]], None, "same number of landmarks"),
        ("a.tps", [[1, np.inf]], None, "Landmark 0 of shape 0 is infinite"),
        ("a.tps", np.ones((2, 3, 2)), ["a"], "2 shapes but 1 ids"),
        ("a.tps", np.ones((3, 2)), ["a\nLM=1"], "line break"),
        ("a.pts", np.ones((2, 3, 2)), None, "one shape, not 2"),
        ("a.nts", np.ones((2, 3, 2)), None, "end its name with"),
    ],
)
def test_a_refused_write_keeps_the_old_file(tmp_path, name, shapes, ids, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match=message):
        write_landmarks(tmp_path / name, shapes, ids)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=100)
@given(edits=st.lists(EDITS, min_size=1, max_size=3))
def test_damage_gives_only_our_own_errors(folder, name, edits):
    data = SAMPLES[name].encode()
    for start, length, new in edits:
        data = data[:start] + new + data[start + length :]
    (folder / name).write_bytes(data)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            found = read_landmarks(folder / name)
    except ValueError as error:
        assert str(error).startswith(str(folder / name)) and "\n" not in str(error)
    else:
        assert found.shapes.shape[2] in (2, 3) and len(found.shapes) == len(found.ids)
        assert found.shapes.size and not np.isinf(found.shapes).any()


@pytest.mark.parametrize(
    ("suffix", "first"), [(".tps", [3, 95]), (".pts", [4, 5]), (".csv", [3, 4])]
)
def test_pixels_are_written_in_the_formats_convention(tmp_path, suffix, first):
    shape, image = np.array([[3.0, 4], [150, 60], [np.nan, np.nan]]), np.zeros((100, 200), np.uint8)
    Image.fromarray(image).save(tmp_path / "wing.png")
    for images in (image, [image], [(100, 200)], [tmp_path / "wing.png"]):
        write_landmarks(tmp_path / f"a{suffix}", shape, images=images)
        found = read_landmarks(tmp_path / f"a{suffix}")
        assert found.shapes[0, 0].tolist() == first
        assert_array_equal(found.in_pixels(images), [shape])
    assert found.image_names == ["" if suffix == ".pts" else "wing.png"]


@pytest.mark.parametrize("suffix", [".tps", ".csv"])
def test_the_mark_to_check_comes_back(tmp_path, suffix):
    shapes = np.arange(18.0).reshape(3, 3, 2)
    shapes[1, 0] = -1
    write_landmarks(tmp_path / f"a{suffix}", shapes, metadata={"check": ["no", "yes", ""]})
    found = read_landmarks(tmp_path / f"a{suffix}")
    assert found.to_check.tolist() == [False, True, False] and list(found.metadata) == ["check"]
    assert_array_equal(found.shapes, shapes)


def test_landmark_names_come_back_or_are_refused(tmp_path):
    names = ["Tip", "1", "max", "翼", "p3", "p1", "x", "left eye (inner)"]
    write_landmarks(tmp_path / "a.csv", np.arange(16).reshape(8, 2), names=names)
    assert read_landmarks(tmp_path / "a.csv").names == names
    with pytest.raises(ValueError, match="would not read back"):
        write_landmarks(tmp_path / "a.csv", np.ones((2, 2)), names=["p3", "p1"])


def test_landmarks_of_no_file_can_be_taken():
    taken = Landmarks(np.arange(12.0).reshape(2, 3, 2), ["a", "b"]).take([1])
    assert taken.ids == ["b"] and taken.shapes[0, 0, 0] == 6
