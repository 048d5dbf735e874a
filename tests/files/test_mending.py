"""A mended table differs from its source only in the cells that were mended."""

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal

from pdmlib import read_landmarks
from pdmlib.files.landmarks.mending import write_mended

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

WIDE = 'Title\nnote,frame,a_x,a_y,b_x,b_y\n"é, ""1""",0,1.50,2,3,4\n\n"two\nlines",1,5,6.0,{},{}'
DEEPLABCUT = (
    "scorer,n,n,n,n,n,n,n,n\nindividuals,i,i,i,i,j,j,j,j\nbodyparts,a,a,b,b,a,a,b,b\n"
    "coords,x,y,x,y,x,y,x,y\n0,,,,,1.50,2,3,4\n1,5,6.0,{},{},,,,\n"
)
LONG = "frame,point,x,y\n0,a,1.50,2\n0,b,3,4\n1,a,5,6.0\n1,b,{},{}\n"


def mend(tmp_path, data, name="a.csv"):
    (tmp_path / name).write_bytes(data)
    found = read_landmarks(tmp_path / name)
    shapes = found.shapes.copy()
    shapes[1, 1] = 7.25, 8.5
    write_mended(tmp_path / "mended" / name, found, shapes)
    assert_array_equal(read_landmarks(tmp_path / "mended" / name).shapes, shapes)
    return (tmp_path / "mended" / name).read_bytes()


@pytest.mark.parametrize("text", [WIDE, DEEPLABCUT, LONG])
@pytest.mark.parametrize("old", [("70", "80"), ("", ""), ('"NA"', "NA")])
@pytest.mark.parametrize(
    ("encoding", "swaps"),
    [
        ("utf-8", {}),
        ("utf-8-sig", {"\n": "\r\n"}),
        ("utf-16", {",": "\t"}),
        ("cp1252", {",": ";", ".": ","}),
        ("utf-8", {",": ", ", "\n": "\r"}),
    ],
)
def test_every_other_byte_stays(tmp_path, text, old, encoding, swaps):
    def saved(*cells):
        return text.format(*cells).translate(str.maketrans(swaps)).encode(encoding)

    assert mend(tmp_path, saved(*old)) == saved("7.25", "8.5")


def test_a_long_table_gains_the_row_that_it_lacked(tmp_path):
    whole = LONG.format(7.25, 8.5).strip()
    assert mend(tmp_path, whole.rpartition("\n")[0].encode()) == whole.encode()


def test_a_workbook_keeps_its_other_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["=1+1"])
    sheet = book.create_sheet("data")
    for row in (["frame", "point", "x", "y"], [0, "a", 1, 2], [0, "b", 3, 4], [1, "a", 5, 6]):
        sheet.append(row)
    book.save(tmp_path / "b.xlsx")
    mend(tmp_path, (tmp_path / "b.xlsx").read_bytes(), "a.xlsx")
    assert openpyxl.load_workbook(tmp_path / "mended/a.xlsx").active["A1"].value == "=1+1"


def test_likelihoods_change_only_if_given(tmp_path):
    text = "frame,a.x,a.y,a.score,b.x,b.y,b.score\n0,1,2,0.90,3,4,{}\n"
    (tmp_path / "a.csv").write_text(text.format(0.01))
    found = read_landmarks(tmp_path / "a.csv")
    write_mended(tmp_path / "b.csv", found, found.shapes, np.array([[0.9, 0.75]]))
    assert (tmp_path / "b.csv").read_text() == text.format(0.75)


def test_a_row_that_no_column_could_name_is_not_added(tmp_path):
    text = " ,Label,X,Y\n1,a.tif:nose,1,2\n2,a.tif:tail,3,4\n3,b.tif:nose,5,6\n"
    (tmp_path / "a.csv").write_text(text)
    found = read_landmarks(tmp_path / "a.csv")
    write_mended(tmp_path / "b.csv", found, np.nan_to_num(found.shapes, nan=7))
    assert (tmp_path / "b.csv").read_text() == text
