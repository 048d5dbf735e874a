"""Files that invite a wrong reading: each is read rightly, or refused."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pdmlib import read_landmarks, write_landmarks
from pdmlib.files.results import results_folder

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

MEAN = np.array([[100, 100], [220, 90], [300, 160], [250, 260], [140, 240], [90, 180]])
RNG = np.random.default_rng(0)
SHAPES = (MEAN + RNG.normal(0, 4, (8, 6, 2)) + RNG.normal(0, 15, (8, 1, 2))).round(1)
NAMES = ["Nose", "earL", "earR", "hip", "tail", "paw"]
POINTS = [
    (f"w{i}", name, *p) for i, s in enumerate(SHAPES) for name, p in zip(NAMES, s, strict=True)
]
BY_LANDMARK = sorted(POINTS, key=lambda point: NAMES.index(point[1]))


def lines(*rows):
    return "".join(
        row + "\n" if isinstance(row, str) else ",".join(map(str, row)) + "\n" for row in rows
    )


def deeplabcut(shapes, names=NAMES, index=range(99)):
    coords = ["x", "y", "likelihood"][: shapes.shape[2]]
    return lines(
        ["scorer", *["me"] * shapes[0].size],
        ["bodyparts", *np.repeat(names, len(coords))],
        ["coords", *coords * len(names)],
        *([n, *shape.ravel()] for n, shape in zip(index, shapes, strict=False)),
    )


@pytest.fixture
def read(tmp_path):
    def read(text, name="a.csv", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_landmarks(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("suffix", [".tps", ".csv"])
@pytest.mark.parametrize("code", [9999, -9999, -9999.99, -999, 999, 999.99, 0, -99, -99.9])
def test_codes_for_missing_in_every_format(tmp_path, suffix, code):
    coded, right = SHAPES.copy(), SHAPES.copy()
    for place in ((1, 0), (2, 3), (2, 4), 5):
        coded[place], right[place] = code, np.nan
    write_landmarks(tmp_path / f"a{suffix}", coded)
    found = read_landmarks(tmp_path / f"a{suffix}")
    assert_array_equal(found.shapes, right)
    assert f"9 landmarks at {code} are taken as missing" in found.notes[0]


def test_a_stray_zero_is_known_by_the_other_files_of_its_folder(tmp_path):
    for n, shape in enumerate(SHAPES):
        write_landmarks(tmp_path / f"{n}.pts", shape * (np.arange(6) != n + 4)[:, None])
    assert np.argwhere(np.isnan(read_landmarks(tmp_path).shapes[..., 0])).tolist() == [
        [0, 4],
        [1, 5],
    ]


@pytest.mark.parametrize("moved", [slice(None), slice(1), slice(0, 8, 2)])
@pytest.mark.parametrize("n_shapes", [1, 2, 8])
def test_a_true_origin_stays(tmp_path, moved, n_shapes):
    shapes = SHAPES.copy()
    shapes[moved] -= shapes[moved, :1]
    write_landmarks(tmp_path / "a.csv", shapes[:n_shapes])
    assert_array_equal(read_landmarks(tmp_path / "a.csv").shapes, shapes[:n_shapes])


def test_unlikely_points_are_kept_until_asked_but_padding_is_not(read):
    rated = np.dstack([SHAPES, np.full((8, 6), 0.97)])
    rated[0, 0], rated[1, 1], rated[2, 2, 2] = 0, -1, 0.3
    found = read(deeplabcut(rated))
    assert np.argwhere(np.isnan(found.shapes[..., 0])).tolist() == [[0, 0], [1, 1]]
    sure = found.confident()
    assert np.isnan(sure.shapes[2, 2]).all() and not np.isnan(found.shapes[2, 2]).any()
    assert sure.notes[-1].endswith("are taken as missing: 1 of 46.") and sure.notes != found.notes
    assert_array_equal(sure.likelihood, rated[..., 2])


def test_sleap_keeps_names_scores_frames_and_tracks(read):
    names = ["Head", "lm1", "lm2", "Thorax", "lm3", "scale"]
    header = ["track", "frame_idx", "instance.score"]
    header += [f"{name}.{part}" for name in names for part in ("x", "y", "score")]
    rated = np.dstack([SHAPES, np.full((8, 6), 0.55)])
    found = read(
        lines(header, *(["ab"[n % 2], n // 2 * 3, 5, *s.ravel()] for n, s in enumerate(rated)))
    )
    assert_array_equal(found.confident().shapes, SHAPES)  # 0.55 is usual here
    assert (found.names, found.formats[0], found.y_down) == (names, "sleap", True)
    assert found.frames.tolist() == [0, 0, 3, 3, 6, 6, 9, 9]
    assert (found.tracks[:2], found.ids[:2]) == (["a.csv a", "a.csv b"], ["0 a", "0 b"])
    assert list(found.metadata) == ["track", "instance.score"]


def test_a_long_table_of_frames_and_animals(read):
    rows = [(int(w[1]) // 2, "ab"[int(w[1]) % 2], name, x, y, 0.9) for w, name, x, y in POINTS]
    found = read(lines("frame,individual,bodypart,x,y,likelihood", *rows))
    assert_array_equal(found.shapes, SHAPES)
    assert found.frames.tolist() == [0, 0, 1, 1, 2, 2, 3, 3] and len(set(found.tracks)) == 2
    assert len(set(found.ids)) == 8 and (found.likelihood == 0.9).all()


def test_body_parts_may_be_numbers(read):
    found = read(deeplabcut(SHAPES, list("123456")))
    assert_array_equal(found.shapes, SHAPES)


@pytest.mark.parametrize("heading", ["name", "label", "landmark", ""])
def test_names_that_label_rows_are_matched_or_refused(read, tmp_path, heading):
    read(lines([heading, "x", "y"], *(point[1:] for point in POINTS[:6])))
    read(lines([heading, "x", "y"], *(point[1:] for point in POINTS[11:5:-1])), "b.csv")
    found = read_landmarks(tmp_path)
    assert_array_equal(found.shapes, SHAPES[:2])
    assert found.names == NAMES
    read(deeplabcut(SHAPES, ["snout", *NAMES[:0:-1]]), "c.csv")
    with pytest.raises(ValueError, match=r'c\.csv has the landmarks "snout", where .* has "Nose"'):
        read_landmarks(tmp_path)


def test_a_folder_gives_only_a_persons_labels(read, tmp_path):
    images = [f"labeled-data/day/{n}.png" for n in range(8)]
    read(deeplabcut(SHAPES[:4], index=images), "CollectedData_me.csv")
    read(deeplabcut(SHAPES, index=images), "machinelabels-iter0.csv")
    read(deeplabcut(SHAPES), "dayDLC_resnet50.csv")
    (tmp_path / "CollectedData_me.h5").write_bytes(b"\x89HDF")
    with results_folder(tmp_path / "results") as draft:
        write_landmarks(draft / "aligned.csv", SHAPES)
    found = read_landmarks(tmp_path)
    assert found.image_names == images[:4] and len(found.notes) == 2
    assert len(read_landmarks(tmp_path / "results/aligned.csv").ids) == 8
    write_landmarks(tmp_path / "pdmlib-labels.csv", SHAPES[:3])
    assert len(read_landmarks(tmp_path).ids) == 3


@pytest.mark.parametrize("means", [[77, 90, 33, 201, 7, 77], [255] * 3 + [0] * 3, [1, 2, 3] * 2])
def test_imagej_measurements_name_nothing(read, means):
    rows = [(n + 1, 0, mean, mean, *SHAPES[0, n]) for n, mean in enumerate(means)]
    found = read(lines(" ,Area,Mean,Max,X,Y", *rows))
    assert_array_equal(found.shapes, SHAPES[:1])
    assert found.y_down and not found.metadata


@pytest.mark.parametrize("label", ["{}.jpg", "{}.jpg:0120-0044", "{}.jpg:{}", "stack:{}.jpg"])
def test_imagej_labels_name_the_image(read, label):
    rows = [(n + 1, label.format(w, n), 0, x, y, 1) for n, (w, _, x, y) in enumerate(POINTS)]
    summary = [(49 + n, name, 0, 1, 2, 1) for n, name in enumerate(["Mean", "SD", "Min", "Max"])]
    found = read(lines(" ,Label,Area,X,Y,Slice", *rows, *summary))
    assert_array_equal(found.shapes, SHAPES)
    assert found.image_names == [f"w{n}.jpg" for n in range(8)]


def test_imagej_slices_are_z_or_specimens_as_the_user_says(read):
    text = lines(" ,X,Y,Slice", *((n + 1, x, y, n // 6 + 1) for n, (*_, x, y) in enumerate(POINTS)))
    with pytest.raises(ValueError, match="Slice may be z, or tell the specimens apart"):
        read(text)
    assert_array_equal(read(text, n_dims=2).shapes, SHAPES)
    assert read(text, n_dims=3).shapes[0, :, 2].tolist() == np.repeat(range(1, 9), 6).tolist()


@pytest.mark.parametrize("header", ["wing,name", "wing,id", "id,name", "name,label", "a,b"])
def test_a_long_table_whose_headings_do_not_say_is_never_transposed(read, header):
    assert_array_equal(read(lines(f"{header},x,y", *POINTS)).shapes, SHAPES)
    with pytest.raises(ValueError, match='Use the headings "specimen" and "landmark"'):
        read(lines(f"{header},x,y", *BY_LANDMARK))


@pytest.mark.parametrize("header", ["specimen,name", "wing,landmark", "image,label", "name,point"])
def test_one_heading_that_says_is_enough(read, header):
    found = read(lines(f"{header},x,y", *BY_LANDMARK))
    assert_array_equal(found.shapes, SHAPES)
    assert found.names == NAMES


@pytest.mark.parametrize(
    "labels",
    [
        *(["Mean"], ["SD"], ["mean", "s.d.", "N"], ["Min", "Average:"], ["Min", "Max"]),
        *(["Mean (n=8)", "Standard error", "95% CI"], ["Consensus"]),
    ],
)
def test_last_rows_of_summaries_are_no_specimens(read, labels):
    header = ["id", "state", *(f"{axis}{n}" for n in range(6) for axis in "xy")]
    rows = [[f"w{n}", "SD", *shape.ravel()] for n, shape in enumerate(SHAPES)]
    summaries = [[label, "", *MEAN.ravel()] for label in labels]
    assert_array_equal(read(lines(header, *rows, *summaries)).shapes, SHAPES)
    numbered = [[n, *row[1:]] for n, row in enumerate(rows)]
    assert len(read(lines(header, *numbered)).ids) == 8
    assert len(read(lines(header, *rows, ["Max", *rows[0][1:]])).ids) == 9


@pytest.mark.parametrize("n_shapes", [1, 2, 4, 8])
def test_all_x_then_all_y_is_refused_however_few_the_rows(read, n_shapes):
    shapes = SHAPES[:n_shapes, :5] + (500, 0)
    assert_array_equal(read(lines(*shapes.reshape(-1, 10))).shapes, shapes)
    with pytest.raises(ValueError, match="all x and then all y"):
        read(lines(*shapes.transpose(0, 2, 1).reshape(-1, 10)))


def test_a_specimen_to_a_pair_of_columns_is_refused(read):
    rows = SHAPES.transpose(1, 0, 2).reshape(6, -1)
    with pytest.raises(ValueError, match="a landmark to a row"):
        read(lines([f"X{n + 1}" for n in range(16)], *rows))
    with pytest.raises(ValueError, match="each row seems to be a landmark"):
        header = ["", *(f"{axis}.{n + 1}" for n in range(8) for axis in "XY")]
        read(lines(header, *([n + 1, *row] for n, row in enumerate(rows))))
    header = ["landmark", *(f"w{n}_{axis}" for n in range(8) for axis in "xy")]
    with pytest.raises(ValueError, match="each row seems to be a landmark"):
        read(lines(header, *([name, *row] for name, row in zip(NAMES, rows, strict=True))))


def test_tps_fields_may_head_their_specimen(read):
    found = read(
        "".join(f"ID=s{n}\nSCALE={n + 1}\nLM=1\n1 2\nIMAGE={n}.jpg\n" for n in range(3)), "a.tps"
    )
    assert (found.ids, found.image_names) == (["s0", "s1", "s2"], ["0.jpg", "1.jpg", "2.jpg"])
    assert found.scales.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "header", ["1 2L 4 0\na b", "1 2 4 0 DIM=2", "1 2 4 1 999", '" wings\n1 2 4 0']
)
def test_nts_is_known_by_its_content(read, header):
    found = read(f"{header}\n1.5 2 3 4\n5 6 7 8\n", "a.txt")
    assert (found.formats, found.shapes.shape) == (["nts"] * 2, (2, 2, 2))


def test_unfinished_specimens_are_left_out_however_many(read):
    found = read("LM=0\nID=a\nLM=1\n1 2\nID=b\nLM=0\nID=c\n", "a.tps")
    assert found.ids == ["b"] and 'left out 2 with no points (LM=0): "a", "c"' in found.notes[0]


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("landmarks", ["LM=0", "LM=1\n5 5"])
def test_curves_of_unequal_length_are_resampled(read, closed, landmarks):
    def circle(n):
        angles = np.linspace(0, 2 * np.pi if closed else 3, n, endpoint=not closed)
        return 100 * np.c_[np.cos(angles), np.sin(angles)] + 200

    records = (lines(landmarks, "CURVES=1", f"POINTS={n}", *circle(n)) for n in (40, 45, 61))
    found = read("".join(records), "a.tps", curves=True)
    assert_allclose(found.shapes, [circle(45)] * 3, atol=0.4)
    assert found.parts[0].closed == closed


def test_the_real_trackers_files(shared):
    fish, mouse = sorted((shared / "data/tracks").glob("*.csv"), reverse=True)
    found = read_landmarks(fish)
    assert found.shapes.shape == (711, 8, 2) and found.names[0] == "Snout"
    assert found.likelihood.shape == (711, 8) and len(set(found.tracks)) == 1
    assert read_landmarks(mouse).frames.tolist() == list(range(2000))


def test_plain_x_and_y_may_repeat_with_their_likelihoods(read):
    rated = np.dstack([SHAPES, np.tile(np.linspace(0.5, 1, 6), (8, 1))])
    found = read(lines(["x", "y", "likelihood"] * 6, *rated.reshape(8, -1)))
    assert_array_equal(np.dstack([found.shapes, found.likelihood]), rated)


def test_an_area_may_be_a_group_outside_imagej(read):
    found = read(lines("specimen,Area,X,Y", *((w, "north", x, y) for w, _, x, y in POINTS)))
    assert found.metadata == {"Area": ["north"] * 8} and not found.y_down


@pytest.mark.parametrize(
    "other", [["nose", *["p4", "p3", "p2", "p1", "p0"]], ["p9", "p4", "p3", "p2", "p1", "p0"]]
)
def test_numbered_names_in_another_order_never_go_by_their_columns(read, tmp_path, other):
    read(deeplabcut(SHAPES, [f"p{n}" for n in range(6)]))
    read(deeplabcut(SHAPES[:, ::-1], other), "b.csv")
    with pytest.raises(ValueError, match=f'has the landmarks "{other[0]}"'):
        read_landmarks(tmp_path)


def test_a_lone_column_of_names_may_be_the_landmarks(read):
    assert_array_equal(read(lines("name,x,y", *(point[1:] for point in POINTS))).shapes, SHAPES)
    with pytest.raises(ValueError, match='"name" could name the specimen or the landmark'):
        read(lines("name,x,y", *(point[1:] for point in BY_LANDMARK)))


def test_replicates_are_not_further_landmarks(read):
    rows = [(int(w[1]) // 2, int(w[1]) % 2, x, y) for w, _, x, y in POINTS]
    found = read(lines("specimen,replicate,x,y", *rows))
    assert_array_equal(found.shapes, SHAPES)
    assert found.ids == list("00112233")


def test_a_code_in_one_axis_counts_if_nothing_else_comes_near(read):
    assert np.isnan(read("x1,y1,x2,y2\n1,-9999,3,4").shapes[0, :, 0]).tolist() == [True, False]
    assert not np.isnan(read("x1,y1,x2,y2\n1,9999,3,9000").shapes).any()


def wide(shapes=SHAPES, **columns):
    header = [*columns, *(f"{axis}{n}" for n in range(shapes.shape[1]) for axis in "xy")]
    rows = zip(shapes, *columns.values(), strict=True)
    return lines(header, *([*cells, *shape.ravel()] for shape, *cells in rows))


@pytest.mark.parametrize(
    "columns",
    [
        {"id": range(8), "size": ["small"] * 5 + ["average"] * 3},
        {"state": ["SD", "ND"] * 3 + ["ND", "SD"], "id": range(8)},
        {"name": [*"abcdefg", "Steven Devlin"]},
        {"id": range(8), "marker": "abcdefgh"},
        {"id": range(8), "field": [1, 2] * 4},
        {"id": range(8), "check": ["JB", "TRUE", "x", "2024-01-02"] * 2},
    ],
)
def test_a_users_own_words_change_nothing(read, columns):
    found = read(wide(**columns))
    assert_array_equal(found.shapes, SHAPES)
    assert not found.to_check.any() and found.frames is None and not found.notes


def test_a_landmark_may_be_called_median_and_a_confidence_may_be_a_word(read):
    rows = [(name.replace("paw", "median"), x, y, "high") for _, name, x, y in POINTS[:6]]
    assert_array_equal(read(lines("landmark,x,y,confidence", *rows)).shapes, SHAPES[:1])


def test_a_trackers_landmark_may_have_any_name(read):
    header = [f"{n}.{part}" for n in ("box", *NAMES[1:]) for part in ("x", "y", "score")]
    rated = np.dstack([SHAPES, np.ones((8, 6))])
    assert_array_equal(read(lines(header, *rated.reshape(8, -1))).shapes, SHAPES)


@pytest.mark.parametrize("first", [np.nan, 3])
def test_an_origin_far_from_the_rest_stays_though_one_specimen_lacks_it(read, first):
    shapes = SHAPES + 900
    shapes[:, 0], shapes[0, 0] = 0, first
    assert_array_equal(read(wide(shapes)).shapes, shapes)


def test_a_stray_zero_in_a_triangle(read):
    shapes = SHAPES[:, :3].copy()
    shapes[2, 1] = 0
    assert np.argwhere(np.isnan(read(wide(shapes)).shapes[..., 0])).tolist() == [[2, 1]]


@pytest.mark.parametrize("kinds", ["aaabbb", "ababab", "aabbbb"])
@pytest.mark.parametrize("heading", ["landmark", "name"])
def test_a_kind_of_landmark_does_not_split_a_shape(read, heading, kinds):
    rows = [(name, kind, *p) for name, kind, p in zip(NAMES, kinds, SHAPES[0], strict=True)]
    assert_array_equal(read(lines(f"{heading},type,x,y", *rows)).shapes, SHAPES[:1])


def test_an_unknown_column_with_two_values_may_be_anything(read):
    rows = [(n + 1, 255 * (n < 3), *point) for n, point in enumerate(SHAPES[0])]
    with pytest.raises(ValueError, match='"intensity" may name specimens'):
        read(lines("n,intensity,x,y", *rows))
    for header in ("No,Mean,X,Y", " ,Mean,XM,YM"):
        assert_array_equal(read(lines(header, *rows)).shapes, SHAPES[:1])


def test_rows_go_by_their_numbers_or_their_rois_names(read):
    rows = [(n + 1, *point) for n, point in enumerate(SHAPES[0])]
    assert_array_equal(read(lines("id,x,y", *rows[::-1])).shapes, SHAPES[:1])
    points = POINTS[:6] + POINTS[11:5:-1]
    rows = [(n + 1, f"{w}.tif:{name}", x, y) for n, (w, name, x, y) in enumerate(points)]
    assert_array_equal(read(lines(" ,Label,X,Y", *rows)).shapes, SHAPES[:2])


def test_files_that_each_lack_another_landmark_are_matched(read, tmp_path):
    for n in range(3):
        read(deeplabcut(np.delete(SHAPES, n, axis=1), np.delete(NAMES, n)), f"{n}.csv")
    found = read_landmarks(tmp_path)
    right = np.tile(SHAPES, (3, 1, 1))
    right[range(24), np.repeat(range(3), 8)] = np.nan
    assert_array_equal(found.shapes[:, list(map(found.names.index, NAMES))], right)


def test_a_folder_may_hold_prose_and_filtered_copies(read, tmp_path):
    read(deeplabcut(SHAPES + 1), "day_filtered.csv")
    read(deeplabcut(SHAPES), "day.csv")
    (tmp_path / "notes.txt").write_text("Filmed 2020 05\nby me")
    assert_array_equal(read_landmarks(tmp_path).shapes, SHAPES)


def test_bookstein_coordinates_are_neither_missing_nor_yolo(read):
    z = SHAPES @ (1, 1j)
    z = (z - z[:, :1]) / (z[:, 3:4] - z[:, :1])
    shapes = np.dstack([z.real, z.imag])[:, [0, 3, 1, 2]].round(3) + 0
    text = lines(*shapes.reshape(8, -1)).replace(",", " ")
    assert_array_equal(read(text, "a.txt").shapes, shapes)


def test_rs_array_is_refused_without_its_row_names_too(read):
    header = [f"{axis}.{n + 1}" for n in range(8) for axis in "XY"]
    with pytest.raises(ValueError, match="each row seems to be a landmark"):
        read(lines(header, *SHAPES.transpose(1, 0, 2).reshape(6, -1)))


def test_a_long_table_asks_unless_its_points_plainly_agree(read):
    scattered = SHAPES + np.random.default_rng(1).normal(0, 300, (8, 1, 2))
    rows = [(f"w{w}", name, *scattered[w, n]) for n, name in enumerate(NAMES) for w in range(8)]
    with pytest.raises(ValueError, match="could name the specimen or the landmark"):
        read(lines("wing,name,x,y", *rows))


def test_tps_ids_above_and_below_are_refused(read):
    with pytest.raises(ValueError, match="ID= stands both above"):
        read("ID=a\nLM=1\n1 2\nID=b\nLM=1\n3 4\nID=c\n", "a.tps")


@pytest.mark.parametrize("curves", [True, False])
def test_a_code_in_a_curve_is_never_resampled_or_scaled(read, curves):
    outlines = [SHAPES[0], SHAPES[1], [*SHAPES[2, :4], (9999, 9999)]]
    text = "".join(lines("LM=1", "1 2", f"POINTS={len(o)}", *o, "SCALE=0.5") for o in outlines)
    found = read(text, "a.tps", curves=curves)
    assert np.nanmax(found.shapes) < 200 and np.isnan(found.curves[2][0][-1]).all()


@pytest.mark.parametrize("width", [2, 10])
def test_nts_of_whole_pixels_is_known_by_its_content(read, width):
    shapes = SHAPES[:, :5].astype(int)
    text = lines("1 8 10 0", *shapes.reshape(-1, width)).replace(",", " ")
    assert_array_equal(read(text, "a.txt").shapes, shapes)


def test_imagej_rois_of_many_points_on_one_image_are_specimens(read):
    rows = [(n + 1, f"tray.jpg:{w}", x, y) for n, (w, _, x, y) in enumerate(POINTS)]
    found = read(lines(" ,Label,X,Y", *rows))
    assert_array_equal(found.shapes, SHAPES)
    assert found.image_names == ["tray.jpg"] * 8


@pytest.mark.parametrize("header", ["likelihood,score", "score,likelihood"])
def test_a_score_does_not_displace_a_likelihood(read, header):
    rated = [{"likelihood": 0.9, "score": 7}[name] for name in header.split(",")]
    found = read(lines(f"specimen,landmark,x,y,{header}", *((*p, *rated) for p in POINTS)))
    assert (found.likelihood == 0.9).all() and found.metadata == {"score": ["7"] * 8}


def test_an_unfinished_pts_file_is_left_out_of_its_folder(tmp_path):
    write_landmarks(tmp_path / "a.pts", SHAPES[0])
    (tmp_path / "b.pts").write_text("version: 1\nn_points: 0\n{\n}\n")
    found = read_landmarks(tmp_path)
    assert found.ids == ["a"] and "b.pts holds no landmarks" in found.notes[0]
