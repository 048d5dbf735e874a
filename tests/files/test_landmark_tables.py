"""Tables of landmarks, as spreadsheets, R, MorphoJ and DeepLabCut save them."""

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pdmlib import read_landmarks

SHAPES = np.arange(12).reshape(3, 2, 2) + 0.25
IDS = ["007", "b 2", "é"]
ROWS = [",".join(map(str, shape.ravel())) for shape in SHAPES]
WIDE = "id,sex,x1,y1,x2,y2\n" + "".join(f"{i},f,{r}\n" for i, r in zip(IDS, ROWS, strict=True))
POINTS = [(i, n + 1, *p) for i, shape in zip(IDS, SHAPES, strict=True) for n, p in enumerate(shape)]


def long(header, template, points=POINTS):
    return "\n".join([header, *(template.format(*point) for point in points)])


def wide(header, template):
    rows = zip(IDS, ROWS, strict=True)
    return "\n".join([header, *(template.format(i, r, n + 1) for n, (i, r) in enumerate(rows))])


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8", newline="")
        return read_landmarks(tmp_path / "table.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        *(WIDE.replace(",", separator) for separator in (",", ";", "\t", "|", ", ")),
        *(WIDE.replace(",", separator).replace(".", ",") for separator in ";\t"),
        *(WIDE.replace("\n", end) for end in ("\r\n", "\r", ",\n", "\n\n,,,,,\n")),
        *(top + WIDE for top in ("\ufeff", "Wings\n\n", "sep=,\n", "Saved,2024,3\n", "# x, y\n")),
        WIDE.replace("y2\n", "y2\n,-,mm,mm,mm,mm\n"),
        *(
            WIDE.replace("x1,y1,x2,y2", names)
            for names in (
                *("X.1,Y.1,X.2,Y.2", "LM1_x,LM1_y,LM2_x,LM2_y", "1x,1y,2x,2y", "x,y,x,y"),
                *("X1.X,X1.Y,X2.X,X2.Y", "noseX,noseY,eyeX,eyeY", "x_eye,y_eye,x_jaw,y_jaw"),
                *("x1 (mm),y1 (mm),x2 (mm),y2 (mm)", "RawCoord1,RawCoord2,RawCoord3,RawCoord4"),
                "V1,V2,V3,V4",
            )
        ),
        wide('"","x1","y1","x2","y2","sex","Specimen"', '"{2}",{1},"f","{0}"'),
        wide("sex,x1,y1,x2,y2", "{0},f,{1}"),
        long("ID,Landmark,X,Y,sex", "{0},{1},{2},{3},f"),
        long("ID,Landmark,X,Y,sex", "{0},{1},{2},{3},f", sorted(POINTS, key=lambda p: -p[1])),
        long("sex y x fish", 'f {3} {2} "{0}"'),
    ],
)
def test_a_table_saved_another_way_reads_the_same(read, text):
    found = read(text)
    assert_array_equal(found.shapes, SHAPES)
    assert (found.ids, found.metadata) == (IDS, {"sex": ["f"] * 3})


def test_columns_go_by_name_and_number_not_by_place(read):
    found = read("mass,x10,x2,y10,y2,z10,z2,x,y,id\n01,4,1,5,2,6,3,50,60,a")
    assert found.shapes.tolist() == [[[1, 2, 3], [4, 5, 6]]]
    assert found.metadata == {"mass": ["01"], "x": ["50"], "y": ["60"]}
    assert read("x1,y1,x2,y2,size_x,size_y\n1,2,3,4,640,480").shapes.shape == (1, 2, 2)
    after_r = read("X,id,x,y\n1,a,5,6\n2,a,7,8")
    assert after_r.shapes.tolist() == [[[5, 6], [7, 8]]]


def test_long_tables_keep_specimens_apart_without_landmark_names(read):
    reused = read("id,x,y\na,1,1\na,2,2\nb,3,3\nb,4,4\na,5,5\na,6,6")
    assert (reused.ids, reused.shapes.shape) == (["a", "b", "a"], (3, 2, 2))
    straight_through = read("id,point,x,y\na,1,1,1\na,2,2,2\nb,3,3,3\nb,4,4,4")
    assert straight_through.shapes[..., 0].tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("template", ["{0},{1}", "{2},{1}", "{0},1{2},{1},{2}", "{1}"])
def test_without_a_header_ids_and_groups_are_not_coordinates(read, template):
    assert_array_equal(read(wide("", template)).shapes, SHAPES)


def test_missing_values_take_the_whole_landmark(read):
    with pytest.warns(UserWarning, match="1 landmarks at 9999"):
        found = read("x1,y1,x2,y2\nNA,1,2,3\n4,5,6,\n9999,9999,-1,-1")
    assert np.isnan(found.shapes).sum(axis=2).tolist() == [[2, 0], [0, 2], [2, 0]]
    with pytest.warns(UserWarning, match='line 2: specimen "007" lacks a row'):
        found = read(long("id,lm,x,y", "{},{},{},{}", POINTS[1:]))
    assert_array_equal(found.shapes[0], [[np.nan, np.nan], SHAPES[0, 1]])


def test_a_row_of_totals_is_left_out_aloud(read):
    with pytest.warns(UserWarning, match='line 5: left out, as a summary: "Total"'):
        assert read(WIDE + "Total,,1,2,3,4").ids == IDS


def test_dimensions_are_decided_only_beyond_doubt(read):
    def morphoj(shapes):
        rows = [f"s{n}\t" + "\t".join(map(str, s.ravel())) for n, s in enumerate(shapes)]
        return "\n".join(["Id\t" + "\t".join(f"ProcCoord{n}" for n in range(1, 13)), *rows])

    for n_dims in (2, 3):
        raw = np.random.default_rng(0).normal(size=(4, 12 // n_dims, n_dims))
        centred = raw - raw.mean(axis=1, keepdims=True)
        assert_allclose(read(morphoj(centred)).shapes, centred)
        assert_allclose(read(morphoj(raw), n_dims=n_dims).shapes, raw)
        with pytest.raises(ValueError, match=r"6 landmarks in 2-D or 4 in 3-D.*n_dims"):
            read(morphoj(raw))


def test_unnamed_columns_of_all_x_then_all_y_are_refused(read):
    rng = np.random.default_rng(0)
    shapes = rng.normal(size=(20, 5, 2)) + 10 * rng.normal(size=(20, 1, 2))
    with pytest.raises(ValueError, match="all x and then all y"):
        read("\n".join(",".join(map(str, shape.T.ravel())) for shape in shapes))


def test_deeplabcut_predictions_keep_likelihood_apart(read):
    found = read(
        "scorer,n,n,n,n,n,n\nbodyparts,nose,nose,nose,tail,tail,tail\n"
        "coords,x,y,likelihood,x,y,likelihood\n0,1,2,0.9,3,4,0.1\n"
    )
    assert found.shapes.tolist() == [[[1, 2], [3, 4]]]
    assert (found.names, found.likelihood.tolist()) == (["nose", "tail"], [[0.9, 0.1]])


def test_deeplabcut_animals_are_specimens(read):
    with pytest.warns(UserWarning, match='"single" has other body parts'):
        found = read(
            "scorer,,,me,me,me,me,me,me\nindividuals,,,m1,m1,m2,m2,single,single\n"
            "bodyparts,,,nose,nose,nose,nose,door,door\ncoords,,,x,y,x,y,x,y\n"
            "labeled-data,day1,a.png,1,2,3,4,9,9\nlabeled-data,day1,b.png,,,5,6,9,9\n"
        )
    assert found.shapes.tolist() == [[[1, 2]], [[3, 4]], [[5, 6]]]
    assert found.metadata["individual"] == ["m1", "m2", "m2"]
    assert found.metadata["image"][2] == "labeled-data/day1/b.png"


def test_named_landmarks_are_matched_across_files(tmp_path):
    (tmp_path / "a.csv").write_text("point,x,y\nnose,1,2\ntail,3,4")
    (tmp_path / "b.csv").write_text("point,x,y\ntail,7,8\nnose,5,6")
    assert read_landmarks(tmp_path).shapes.ravel().tolist() == [1, 2, 3, 4, 5, 6, 7, 8]


def test_a_workbook_is_read_from_its_sheet_of_landmarks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("data")
    for row in (["Wings"], [], ["id", "x1", "y1", "x2", "y2"], [7, 1.5, 2, 3, 4], ["b", 5, 6]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    found = read_landmarks(tmp_path / "a.xlsx")
    assert_array_equal(found.shapes.ravel(), [1.5, 2, 3, 4, 5, 6, np.nan, np.nan])
    assert found.ids == ["007", "b"]
    (tmp_path / "a.xlsx").write_bytes((tmp_path / "a.xlsx").read_bytes()[:900])
    with pytest.raises(ValueError, match="cannot be read as an xlsx workbook"):
        read_landmarks(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WIDE.replace("5.25", "about 5"), 'line 3: specimen "b 2", column "y1", has "about 5"'),
        (WIDE.replace(",5.25", ""), 'line 3: specimen "b 2" has 5 cells'),
        (WIDE.replace(".", ","), 'line 2: specimen "007" has 10 cells'),
        (WIDE.replace("y2", "w2"), 'line 1: the column "x2" lacks its partner'),
        ("x1,y1,z1,x2,y2\n1,2,3,4,5", 'the column "x2" lacks its z'),
        ('x1,y1\n"1,234",987', 'line 2: .* "1,234", which may be thousands'),
        ("x1;y1\n1.234;987", 'line 2: .* "1.234", which may be thousands'),
        (long("id,lm,x,y", "{},{},{},{}", [*POINTS, POINTS[2]]), 'line 8: .* landmark "1" twice'),
        (long("id,x,y", "{0},{2},{3}", [*POINTS, POINTS[5]]), 'specimen "é" has 3 landmarks'),
        ("id,lm,x\n1,1,0.5\n1,2,0.7", "names no coordinates"),
        ("id,PC1,PC2,PC3,PC4\na,1,2,3,4", "names no coordinates"),
        ("5,1,2,3,4,5,6,7,8\n9,1,2,3,4,5,6,7,8", "may be an id or a coordinate"),
        ("id,V1,V999999999\na,1,2", "names no coordinates"),
        ("a,b,1.5\n2,3", "has 2 cells, but the table has 3"),
        ("id,x1,y1\n", "no rows follow"),
    ],
)
def test_refusals_say_where(read, text, message):
    with pytest.raises(ValueError, match=rf"table\.csv.*{message}"):
        read(text)


def test_the_numbered_columns_of_pandas_may_stand_among_groups(read):
    found = read(wide("Id,sex,0,1,2,3,year", "{0},{2},{1},2001"))
    assert_array_equal(found.shapes, SHAPES)
    assert found.ids == IDS and list(found.metadata) == ["sex", "year"]


def test_groups_that_end_in_a_constant_are_not_a_landmark(read):
    assert_array_equal(read(wide("", "{0},{1},{2},2001"), n_dims=2).shapes, SHAPES)


def test_a_table_sorted_by_landmark_keeps_its_specimens(read):
    found = read(long("ind,id,x,y", "{},{},{},{}", sorted(POINTS, key=lambda point: point[1])))
    assert_array_equal(found.shapes, SHAPES)
    assert found.ids == IDS


def test_an_empty_z_column_means_two_dimensions(read):
    assert_array_equal(read(long("id,lm,x,y,z", "{},{},{},{},", POINTS)).shapes, SHAPES)


def test_unknown_headings_are_trusted_only_if_the_points_agree(read):
    corners = enumerate([(0, 0), (9, 0), (9, 9), (0, 9)])
    rows = [f"w{w},v{v},{x + w / 4},{y}" for v, (x, y) in corners for w in range(3)]
    assert read("\n".join(["wing,vein,x,y", *sorted(rows)])).ids == ["w0", "w1", "w2"]
    with pytest.raises(ValueError, match="could name the specimen or the landmark"):
        read("\n".join(["wing,vein,x,y", *rows]))


def test_a_numeric_id_may_come_before_a_group_without_a_header(read):
    found = read(wide("", "1{2},f,{1}"))
    assert_array_equal(found.shapes, SHAPES)
    assert found.ids == ["11", "12", "13"]
