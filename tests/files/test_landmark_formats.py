"""TPS, NTS, PTS and ASF: real files, each peculiarity, several files at once, and refusals."""

import json
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pdmlib import Part, read_landmarks
from pdmlib.files.landmarks.text import MAX_BYTES

NAN = np.nan
A, B = [[1.5, 2], [3, -4], [5, 6]], [[7, 8], [9, 10], [11, 12.25]]
TPS = "LM=3\n1.5 2\n3 -4\n5 6\nID=007\nLM=3\n7 8\n9 10\n11 12.25\nID=é\n"
CURVED = "LM=1\n1 2\nCURVES=9\nPOINTS=2\n3 4\n5 6\nPOINTS=1\n7 8\nSCALE=2\n"
PTS = "version: 1\nn_points: 3\n{\n1.5 2\n3 -4\n5 6\n}"
ASF = (
    "# points\n5\n\n0 0 .1 .2 0 2 1\n0 0 .3 .4 1 0 2\n0 0 .5 .6 2 1 0\n"
    "1 4 .7 .8 3 3 4\n1 4 .9 1 4 3 4\n# host image\nmy face.jpg\n"
)


@pytest.fixture
def read(tmp_path):
    def read(name, text, encoding="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_landmarks(tmp_path / name, **options)

    return read


@pytest.mark.filterwarnings("ignore:.*have no SCALE")
def test_real_files(shared):
    for name, right in json.loads((shared / "formats/expected.json").read_text()).items():
        if right["refuse"]:
            with pytest.raises(ValueError, match=rf'{name}, line \d+: specimen "'):
                read_landmarks(shared / "formats" / name)
            continue
        found = read_landmarks(shared / "formats" / name)
        scale = right["scale"] if right.get("n_shapes_with_scale") == right["n_shapes"] else 1
        ends = np.array([right["first_landmark"], right["last_landmark"]]) * scale
        assert found.shapes.shape == (right["n_shapes"], right["n_landmarks"], right["n_dims"]), (
            name
        )
        assert_allclose(found.shapes[0, [0, -1]], ends, err_msg=name)
        assert np.isnan(found.shapes[..., 0]).sum() == right["n_missing"], name
        sizes = [len(curve) for curve in found.curves[0]] if found.curves else None
        assert sizes == right.get("curve_points_first_shape"), name


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((TPS, encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *((TPS.replace("\n", end), "utf-8") for end in ("\r\n", "\r", " \n\n")),
        *((TPS.replace(" ", gap), "utf-8") for gap in ("\t", ",", ", ", ";")),
        (TPS.replace(".", ","), "utf-8"),
        (TPS.lower().replace("=", " = "), "utf-8"),
        ("Wings, 2024\n" + TPS.replace("ID", "SCALE=\nOUTLINES=1\nCHAIN=3\n0 1 2\nID"), "utf-8"),
        (re.sub(r"LM=3(.*?)ID=(\S+)\n", r"lm=3\t\2\1", TPS, flags=re.S), "utf-8"),
    ],
)
def test_tps_saved_another_way_reads_the_same(read, text, encoding):
    found = read("wings.TPS", text, encoding)
    assert_array_equal(found.shapes, [A, B])
    assert found.ids == ["007", "é"]


def test_tps_masks_missing_points_before_scaling(read):
    found = read("a.tps", "LM=4\n-1 -1\n-2 -2\n-1 4\nNA 3\nSCALE=0,5\nIMAGE=C:\\my wings\\w1.jpg")
    assert_array_equal(found.shapes, [[[NAN, NAN], [-1, -1], [-0.5, 2], [NAN, NAN]]])
    assert found.ids == ["w1"]
    assert found.metadata == {"image": ["C:\\my wings\\w1.jpg"]}


def test_scale_on_only_some_scales_none_and_says_so(read, tmp_path):
    with pytest.warns(UserWarning, match='1 of 2 specimens have no SCALE .the first is "007"'):
        assert_array_equal(read("a.tps", TPS + "SCALE=3").shapes, [A, B])
    read("b.tps", "LM=3\n7 8\n9 10\n11 12.25\nSCALE=2")
    read("c.pts", PTS)
    with pytest.warns(UserWarning, match="none is scaled"):
        assert_array_equal(read_landmarks([tmp_path / "c.pts", tmp_path / "b.tps"]).shapes, [A, B])


def test_tps_curves_stay_apart_unless_asked_for_or_alone(read):
    found = read("a.tps", CURVED)
    assert found.shapes.tolist() == [[[2, 4]]]
    assert [curve.tolist() for curve in found.curves[0]] == [[[6, 8], [10, 12]], [[14, 16]]]
    joined = read("a.tps", CURVED, curves=True)
    assert joined.shapes.ravel().tolist() == [2, 4, 6, 8, 10, 12, 14, 16]
    assert joined.parts == (Part("curve 1", (1, 2)), Part("curve 2", (3,)))
    assert read("a.tps", CURVED.replace("LM=1\n1 2", "LM=0")).shapes.shape == (1, 3, 2)
    with pytest.raises(ValueError, match='specimen "2" has 1 curves'):
        read("a.tps", CURVED + CURVED.replace("POINTS=1\n7 8", ""), curves=True)


@pytest.mark.parametrize(
    "text",
    [
        '" a comment\n1 2L 6 0 DIM=2\n007 b\n1.5 2 3 -4 5 6\n7 8 9 10 11 12.25',
        "1 2l 6L 0 dim = 2\n007\nb\nx1 y1 x2 y2 x3 y3\n1,5 2 3 -4\n5 6 7 8 9 10 11 12,25",
        "1 2B 6 0\n007\n1.5 2\n3.0-4.0\n5 6\nb\n7 8\n9 10\n11 12.25",
        "'a comment\n1 2E 6 1 9999 Dim=2\n1.5 2 3 -4 5 6 007\n7 8 9 10 11 12.25 b",
    ],
)
def test_nts_labels_first_before_or_after(read, text):
    found = read("a.nts", text)
    assert_array_equal(found.shapes, [A, B])
    assert found.ids == ["007", "b"]


def test_nts_single_specimen_missing_code_and_labels_with_spaces(read):
    found = read("one.nts", "1 2 3 1 -999 dim=3\n1 2 3\n-999 -999 -999")
    assert_array_equal(found.shapes, [[[1, 2, 3], [NAN] * 3]])
    assert read("a.dta", "1 2L 4 0\nskull 1\nskull 2\n1 2 3 4\n5 6 7 8").ids == [
        "skull 1",
        "skull 2",
    ]


def test_pts_and_asf(read):
    assert_array_equal(read("a.pts", PTS).shapes, [A])
    labelled = read("a.pts", "Version 1.0\n2\nS000 1 2 3\nS001 4e0 5 6\n")
    assert labelled.shapes.tolist() == [[[1, 2, 3], [4, 5, 6]]]
    found = read("face.asf", ASF)
    assert found.parts == (Part("path 0", (0, 1, 2), True), Part("path 1", (3, 4), False))
    assert (found.ids, found.metadata) == (["face"], {"image": ["my face.jpg"]})


@pytest.mark.parametrize(
    ("name", "text", "first"),
    [
        ("a.tps", "LM=1\n3 0\nSCALE=0.01", [3, 99]),
        ("a.pts", PTS, [0.5, 1]),
        ("a.asf", ASF, [20, 20]),
        ("a.csv", "x,y\n3,4", [3, 4]),
    ],
)
def test_in_pixels_follows_each_convention(read, name, text, first):
    found, image = read(name, text), np.zeros((100, 200, 3))
    before = found.shapes.copy()
    assert_allclose(found.in_pixels([image])[0, 0], first)
    assert_allclose(found.in_pixels(image)[0, 0], first)
    assert_array_equal(found.shapes, before)
    with pytest.raises(ValueError, match="one for each specimen"):
        found.in_pixels([image, image])


def test_a_folder_is_read_in_order_without_its_junk(tmp_path):
    for name in ("left/w10.pts", "left/w2.PTS", "right/w1.pts", "left/._w2.pts", ".git/x.pts"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(PTS)
    (tmp_path / "notes.txt").write_text("Digitised in May.")
    with pytest.warns(UserWarning, match=r"notes\.txt holds no landmarks"):
        found = read_landmarks(tmp_path)
    assert found.ids == ["w2", "w10", "w1"]
    assert found.metadata["folder"] == ["left", "left", "right"]
    (tmp_path / "short.pts").write_text("n_points: 1\n1 2")
    with pytest.raises(ValueError, match='specimen "short" has 1 landmarks, but 3 others have 3'):
        read_landmarks(tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tps", TPS + "LM=2\n1 2\n3 4\nID=m14", 'line 11: specimen "m14" has 2 landmarks, but 2'),
        ("a.tps", TPS.replace("9 10\n", ""), 'line 6: specimen "é" announces 3 points, but 2'),
        ("a.tps", TPS.replace("9 10", "\n9 1O"), 'line 9: specimen "é" has "1O" where a number'),
        ("a.tps", TPS.replace("9 10", "9 10 11"), 'line 8: specimen "é" has "9 10 11" where 2'),
        ("a.tps", TPS.replace("9 10", "9 inf"), "line 8: .* infinite"),
        ("a.tps", TPS + "1 2\n", 'line 11: specimen "é" is followed by coordinates'),
        ("a.tps", TPS[5:], "line 1: coordinates come before"),
        ("a.tps", TPS + "SCALE=-2", 'specimen "é" has the SCALE "-2"'),
        ("a.tps", TPS.replace("LM", "LM3"), "lack a third"),
        ("a.tps", "LM=1000000000\n1 2", "claims 1000000000 landmarks; the limit is 1,000,000"),
        ("a.tps", "", "is empty"),
        ("a.tps", "LM=1\n\0\0", "line 2: this is not text"),
        ("a.nts", "1 2 4000000000 0\n1 2", "line 1: the header claims"),
        ("a.nts", "1 1000000000 4 0\n1 2 3 4", "does not fit the header"),
        (
            "a.nts",
            "1 3B 4 0\na 1 2 3 4\nb 1 2 3\nc 1 2 3 4",
            'line [34]: specimen "b" does not fit',
        ),
        ("a.nts", "1 1 6 0\n1 2 3 4 5 6", "3 landmarks in 2-D or 2 in 3-D"),
        ("a.pts", PTS[:-3], "cut off"),
        ("a.pts", PTS + "\n" + PTS, "one shape in each"),
        ("a.pts", "n_points: 1000000000\n{\n}", "the limit is"),
        ("a.asf", ASF.replace("\n5\n", "\n6\n"), 'line 2: specimen "a" announces 6 points, but 5'),
        ("a.xls", "", r"Save it as \.xlsx"),
    ],
)
def test_refusals_say_where(read, name, text, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(name, text)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.tps").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(ValueError, match="the limit is 500 MB"):
        read_landmarks(tmp_path / "huge.tps")


def test_a_file_of_centroid_sizes_does_not_spoil_its_folder(tmp_path):
    (tmp_path / "a.tps").write_text(TPS, encoding="utf-8")
    (tmp_path / "sizes.NTS").write_text("1 2L 1 0\na b\n1.5\n2.5\n")
    with pytest.warns(UserWarning, match=r"sizes\.NTS holds no landmarks"):
        assert_array_equal(read_landmarks(tmp_path).shapes, [A, B])
