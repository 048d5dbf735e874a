"""3D Slicer, Morphologika, StereoMorph, dlib and COCO, and the formats that we only name."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pdmlib import read_landmarks
from pdmlib.files.landmarks import text as limits
from pdmlib.shapes.parts import edges

NAN = np.nan
SKULL = np.array([[1.5, 2, 3], [4, -5, 6], [7, 8, 9.25]])
RAS = SKULL * (-1, -1, 1)
MORPHOLOGIKA = """'made up
[Individuals]
2
[LANDMARKS]
3
[dimensions]
2
[groups]
big cats 1 dogs 1
[names]
lion 1
wolf 2
[labels]
Sex Age
[labelvalues]
f 3
m 4
[rawpoints]
'#1
1 2
3 4
5 7

'#2
9999 9999
8 9 'a doubtful one
10 12
[wireframe]
1 2
2 3
"""
DLIB = """<?xml version='1.0' encoding='ISO-8859-1'?>
<dataset><images><image file='img/é.jpg'>
<box><part name='10' x='5' y='6'/><part name='2' x='3' y='4'/><part name='1' x='1' y='2'/></box>
<box ignore='1'><part name='1' x='0' y='0'/></box><box/>
<box><label>b</label><part name='1' x='7' y='8'/><part name='10' x='9' y='10'/></box>
</image></images></dataset>"""
COCO = {
    "images": [{"id": 7, "file_name": "a.jpg"}, {"id": 3, "file_name": "b.jpg"}],
    "annotations": [
        {"image_id": 3, "category_id": 1, "keypoints": [1, 2, 2, 0, 0, 0, 5, 6, 1]},
        {"image_id": 3, "category_id": 2, "keypoints": [11, 12, 2, 9, 10, 2, 7, 8, 2]},
        {"image_id": 7, "category_id": 1, "keypoints": [0] * 9},
        {"image_id": 7, "category_id": 1, "keypoints": [2, 3, 2, 4, 5, 2, 6, 8, 2]},
    ],
    "categories": [
        {"id": 1, "name": "cat", "keypoints": ["Nose", "ear", "tail"], "skeleton": [[1, 3]]},
        {"id": 2, "name": "dog", "keypoints": ["tail", "ear", "Nose"]},
    ],
}


def markups(points, labels="abc", system="LPS", status="defined"):
    rows = [{"label": n, "position": list(p)} for n, p in zip(labels, points, strict=True)]
    rows[1]["positionStatus"] = status
    return json.dumps({"markups": [{"coordinateSystem": system, "controlPoints": rows}]})


def fcsv(points, labels="abc", system="LPS", status=2):
    each = zip(labels, points.tolist(), (2, status, 2), strict=True)
    rows = (f'n,{x},{y},{z},0,0,0,1,1,1,0,{n},"a, b",,{s},0\n' for n, (x, y, z), s in each)
    return f"# Markups fiducial file version = 5.2\n# CoordinateSystem = {system}\n{''.join(rows)}"


def point_table(points, axes="l,p,s", defined=1):
    each = zip("abc", points.tolist(), (1, defined, 1), strict=True)
    return f"label,{axes},defined\n" + "".join(f"{n},{x},{y},{z},{d}\n" for n, (x, y, z), d in each)


def stereomorph(points, scaling=0.5):
    rows = "".join(f"\t\t{name}\t{x}\t{y}\n" for name, (x, y) in points.items())
    return (
        f"<shapes type=list>\n\t<scaling type=vector length=1 >{scaling}</scaling>\n"
        f"\t<landmarks.pixel type=matrix rownames=TRUE >\n{rows}\t</landmarks.pixel>\n"
        "\t<curves.pixel type=list>\n\t\t<rim type=matrix >\n\t\t\t1\t2\n\t\t\t3\t4\n\t\t</rim>\n"
        "\t</curves.pixel>\n</shapes>\n"
    )


@pytest.fixture
def read(tmp_path):
    def read(files, **options):
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        return read_landmarks(tmp_path if len(files) > 1 else tmp_path / name, **options)

    return read


def test_real_files(shared):
    folder = shared / "formats/more"
    for name, right in json.loads((folder / "expected.json").read_text()).items():
        if right.get("refuse"):
            with pytest.raises(ValueError, match=r"(CVAT|MeshLab).*xport"):
                read_landmarks(folder / name)
            continue
        shapes = read_landmarks(folder / name).shapes
        written = shapes * (-1, -1, 1) if name.endswith("fcsv") else shapes  # both are in RAS
        assert shapes.shape == (right["n_shapes"], right["n_landmarks"], right["n_dims"]), name
        assert_allclose(written[0, 0], right["first_landmark"], err_msg=name)
        assert_allclose(written[-1, -1], right["last_landmark_of_last_shape"] or NAN, err_msg=name)
        assert np.isnan(shapes[..., 0]).sum() == right["n_missing"], name


def test_slicer_is_given_in_lps_and_matched_by_name(read):
    found = read(
        {
            "1.mrk.json": markups(SKULL),
            "2.json": markups(RAS[::-1], "cba", "RAS"),
            "3.fcsv": fcsv(SKULL).replace("\n", "\r"),
            "4.fcsv": fcsv(RAS, system=0),
            "5.csv": point_table(SKULL),
            "6.csv": point_table(RAS, "r,a,s"),
        }
    )
    assert_array_equal(found.shapes, [SKULL] * 6)
    assert (found.ids, found.names) == (list("123456"), list("abc"))


def test_each_of_slicers_markups_has_its_own_coordinate_system(read):
    both = json.loads(markups(SKULL))
    both["markups"] += json.loads(markups(RAS, "def", "RAS"))["markups"]
    assert_array_equal(read({"a.mrk.json": json.dumps(both)}).shapes, [[*SKULL, *SKULL]])


def test_a_specimen_that_slicer_saved_in_both_formats_counts_once(read):
    with pytest.warns(UserWarning, match=r'as copies of other files: "a\.fcsv"'):
        assert read({"a.mrk.json": markups(SKULL), "a.fcsv": fcsv(SKULL)}).ids == ["a"]


def test_a_point_that_slicer_has_not_defined_is_missing(read):
    files = {
        "a.json": markups(SKULL, status="missing"),
        "b.fcsv": fcsv(SKULL, status=3),
        "c.csv": point_table(SKULL, defined=0),
    }
    assert np.isnan(read(files).shapes[..., 0]).tolist() == [[False, True, False]] * 3


def test_slicers_own_labels_go_by_their_number_or_else_their_order(read):
    files = {"a.fcsv": fcsv(SKULL, ["a-1", "a-2", "a-3"])}
    shuffled = fcsv(SKULL[::-1], ["b7-3", "b7-2", "b7-1"])
    assert_array_equal(read(files | {"b.fcsv": shuffled}).shapes, [SKULL] * 2)
    placed_again = fcsv(SKULL, ["b-1", "b-2", "b-5"])
    with pytest.warns(UserWarning, match=r"b\.fcsv skips numbers"):
        assert_array_equal(read(files | {"b.fcsv": placed_again}).shapes, [SKULL] * 2)
    with pytest.warns(UserWarning, match="does not name are missing"):
        deleted = read(files | {"b.fcsv": "n,1,2,3,,,,,,,,b-1\nn,7,8,9,,,,,,,,b-3"})
    assert_array_equal(deleted.shapes[1, :, 2], [3, NAN, 9])


def test_morphologika(read):
    with pytest.warns(UserWarning, match="1 landmarks at 9999"):
        found = read({"a.txt": MORPHOLOGIKA})
    assert_array_equal(found.shapes, [[[1, 2], [3, 4], [5, 7]], [[NAN, NAN], [8, 9], [10, 12]]])
    assert found.ids == ["lion 1", "wolf 2"]
    assert found.metadata == {"Sex": ["f", "m"], "Age": ["3", "4"], "groups": ["big cats", "dogs"]}
    assert edges(found.parts).tolist() == [[0, 1], [1, 2]]


def test_morphologikas_labels_may_hold_spaces_between_tabs(read):
    text = MORPHOLOGIKA.replace("Sex Age", "Species\tAge").replace("9999 9999", "1 1")
    found = read({"a.txt": text.replace("f 3\nm 4", "P. leo\t3\nC. lupus\t4")})
    assert found.metadata["Species"] == ["P. leo", "C. lupus"]


def test_stereomorph_is_matched_by_name_and_scaled_if_magnifications_differ(read):
    first = stereomorph({"LM1": (1, 2), "LM3": (5, 6)})
    assert read({"a.txt": first}, curves=True).shapes.ravel().tolist() == [1, 2, 5, 6, 1, 2, 3, 4]
    with pytest.warns(UserWarning, match="does not name are missing"):
        found = read({"a.txt": first, "b.txt": stereomorph({"LM1": (2, 4), "LM2": (6, 8)}, 0.25)})
    assert found.names == ["LM1", "LM2", "LM3"]
    assert_array_equal(found.shapes[..., 0], [[0.5, NAN, 2.5], [0.5, 1.5, NAN]])
    assert found.in_pixels([(9, 9)] * 2)[:, 0].tolist() == [[1, 2], [2, 4]]


def test_dlib(read):
    found = read({"a.xml": DLIB})
    assert_array_equal(found.shapes, [[[1, 2], [3, 4], [5, 6]], [[7, 8], [NAN, NAN], [9, 10]]])
    assert (found.ids, found.image_names) == (["é 1", "é 2"], ["img/é.jpg"] * 2)


def test_coco(read):
    found = read({"a.json": json.dumps(COCO)})
    assert_array_equal(found.shapes[..., 0], [[1, NAN, 5], [7, 9, 11], [2, 4, 6]])
    assert found.image_names == ["b.jpg", "b.jpg", "a.jpg"]
    assert (found.names, edges(found.parts).tolist()) == (["Nose", "ear", "tail"], [[0, 2]])
    assert found.metadata["category"] == ["cat", "dog", "cat"]


def test_coco_keypoints_without_names_go_by_their_order(read):
    found = read({"a.json": json.dumps(COCO | {"categories": []})})
    assert_array_equal(found.shapes[..., 0], [[1, NAN, 5], [11, 9, 7], [2, 4, 6]])
    assert found.names == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.h5", "", "HDF5.*CSV"),
        ("a.slp", "", "SLEAP.*Export Analysis CSV"),
        ("a.roi", "", "ImageJ ROI.*Measure"),
        ("RoiSet.zip", "", "ImageJ ROI set"),
        ("a.pp", "", "MeshLab.*CSV"),
        ("a.xml", "<annotations><version>1.1</version></annotations>", "CVAT.*COCO Keypoints"),
        ("a.txt", "0 0.5 0.5 0.4 0.4 0.25 0.27 2 0.56 0.24 2.000000\n" * 4, "YOLO.*COCO"),
        ("a.txt", "".join(f"{n % 3} 0.5 0.5 0.4 0.4 1.02 -0.01 2\n" for n in range(6)), "YOLO"),
        ("a.txt", "".join(f"{n}.0 0.5 0.5 0.4 0.4 0.2 0.3 2.0\n" for n in range(3)), "YOLO"),
        ("a.txt", "".join(f"{n} 0.5 0.5 0.4 0.4 0.2 0.3\n" for n in (0, 1, 1)), "YOLO"),
        ("a.txt", "1 0.5 0.5 0.4 0.4 0.25 0.27 0.56 0.24 0.1 0.2", "YOLO"),
    ],
)
def test_a_format_that_we_do_not_read_is_named_alone_or_in_a_folder(read, name, text, message):
    with pytest.raises(ValueError, match=message):
        read({name: text})
    with pytest.raises(ValueError, match=message):
        read({name: text, "README.txt": "Our labels."})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", markups(SKULL)[:-9], "line 1: the JSON is damaged"),
        ("a.json", '{"markups": ' + "[" * 100_000, "nested too deeply"),
        ("a.json", '{"markups": [3]}', "an entry of a type"),
        ("a.json", markups(SKULL[:, :2]), "point 1 has 2 coordinates"),
        ("a.json", markups(SKULL).replace("1.5", "1e999"), "infinite"),
        ("a.json", json.dumps(COCO).replace('"images"', '"other"'), 'lacks the entry "images"'),
        ("a.json", json.dumps(COCO).replace("6, 8, 2", "6"), 'specimen "a" has 7 keypoint values'),
        ("a.fcsv", fcsv(SKULL, system="IJK"), 'coordinate system "IJK"'),
        ("a.xml", DLIB[:-20], "the XML is damaged"),
        ("a.xml", '<!DOCTYPE d [<!ENTITY a "b">]><dataset/>', "declares XML entities"),
        ("a.xml", DLIB.replace("'2'", "'1'"), 'has the landmark "1" twice'),
        ("a.txt", MORPHOLOGIKA.replace("3 4\n", ""), "announces 2 individuals of 3 landmarks"),
        ("a.txt", MORPHOLOGIKA.replace("]\n3\n", "]\n3000000000\n"), "the limit is"),
        ("a.txt", stereomorph({"a": (1, 2)})[:-12], "cut off"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_say_where(read, name, text, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read({name: text})


def test_xml_and_json_obey_the_limits(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_POINTS", 5)
    with pytest.raises(ValueError, match="exceed the limit of 5 points"):
        read({"a.xml": DLIB})
    monkeypatch.setattr(limits, "MAX_BYTES", 100)
    for name, text in (("a.xml", DLIB), ("a.json", markups(SKULL))):
        with pytest.raises(ValueError, match="the limit is"):
            read({name: text})


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("a.json", text) for text in (markups(SKULL), json.dumps(COCO))),
        *(("a.txt", text) for text in (MORPHOLOGIKA, stereomorph({"a": (1, 2), "b": (3, 4)}))),
        *(("a.fcsv", fcsv(SKULL)), ("a.csv", point_table(SKULL)), ("a.xml", DLIB)),
    ],
    ids=lambda value: value[:12],
)
def test_damage_gives_only_our_own_errors(read, tmp_path, name, text):
    rng = np.random.default_rng(0)
    pieces = [
        "",
        "",
        "null",
        "[]",
        "{}",
        '"a"',
        "-1",
        "1e999",
        "NaN",
        "\n",
        "\t",
        ",",
        "<",
        "9" * 30,
    ]
    for _ in range(300):
        start, piece = rng.integers(len(text)), rng.choice(pieces)
        try:
            found = read({name: text[:start] + piece + text[start + rng.choice([0, 1, 1, 3, 9]) :]})
        except ValueError as error:
            assert str(error).startswith(str(tmp_path / name)) and "\n" not in str(error)
        else:
            assert found.shapes.size and len(found.shapes) == len(found.ids)
            assert not np.isinf(found.shapes).any()
