"""Groups from a second table, or from the specimens' names."""

import numpy as np
import openpyxl
import pytest

from pdmlib import Landmarks
from pdmlib.files.groups import groups_in_names, join_groups


def specimens(ids, **metadata):
    return Landmarks(np.ones((len(ids), 3, 2)), list(ids), ["tps"] * len(ids), metadata)


WINGS = specimens("012", image=["C:\\wings\\é 1.JPG", "C:\\wings\\b 2.JPG", "C:\\wings\\c 3.JPG"])


@pytest.fixture
def join(tmp_path):
    def join(text, found=WINGS):
        (tmp_path / "groups.csv").write_text(text, encoding="utf-8")
        return join_groups(found, tmp_path / "groups.csv")

    return join


@pytest.mark.parametrize(
    "text",
    [
        "id,site\n2,low land\n0,hill\n1,hill",
        "Sites\n\nsite;photo\nlow land;c 3.jpg\nhill;É 1.jpg\nhill;b 2.tif",
        "Table 1. Wings, by site\nid,site\n2,low land\n0,hill\n1,hill",
        "id,site,remark\n2,low land,torn\n0,hill\n1,hill",
        "site,wing\nlow land,2\nhill,0\nhill,1",
        "No,wing,site\n0,2,low land\n1,0,hill\n2,1,hill",
        "wing\tsite\nb 2\thill\né 1\thill\nc 3\tlow land",
        '"","wing","site"\n"1","c 3","low land"\n"2","b 2","hill"\n"3","é 1","hill"',
        "id,file,site\n0,c 3,low land\n1,b 2,hill\n2,é 1,hill",  # a count that is not the TPS id
    ],
)
def test_a_table_joins_by_id_or_image(join, text):
    joined = join(text)
    assert joined.metadata["site"] == ["hill", "hill", "low land"]
    assert not joined.notes and "site" not in WINGS.metadata


def test_a_workbook_joins_by_file_or_by_an_id_that_lost_its_zeros(tmp_path):
    by_file = specimens("abc")
    by_file.files = ["skulls/7.mrk.json", "skulls/8.fcsv", "skulls/9.pts"]
    book = openpyxl.Workbook()
    for row in (["Skulls"], ["skull", "sex", "age"], [9, "m", 1], [8, "f", 2], [7, "f", 3]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    for found in (by_file, specimens(["007", "008", "009"])):
        joined = join_groups(found, tmp_path / "a.xlsx")
        assert joined.metadata == {"sex": ["f", "f", "m"], "age": ["3", "2", "1"]}


def test_what_matches_nothing_is_named_on_both_sides(join):
    joined = join("name,sex\na,f\nb,NA\nz,m", specimens("aabc"))
    assert joined.metadata == {"sex": ["f", "f", "", ""]}
    assert joined.notes[0].endswith('no row for 1 of the specimens: "c".')
    assert joined.notes[1].endswith('no specimen matches 1 of its rows: "z".')


def test_a_tables_own_column_check_marks_no_specimen(join):
    joined = join("id,check\n0,yes\n1,no\n2,yes")
    assert not joined.to_check.any() and "check in groups.csv" in joined.metadata


def test_namesakes_in_two_folders_stay_apart(join):
    found = specimens(["left/1.jpg", "right/1.jpg"])
    assert join("file,side\nright/1,R\nleft/1,L", found).metadata == {"side": ["L", "R"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,age\nx,0\ny,1\nz,2", "no column matches"),
        ("id,sex\n0,f\n1,m\n1,f", 'different rows for "1"'),
        ("id\n0\n1", "no column of groups"),
        ("id,sex\n1,f\n2,m\n3,f", "one counts from 0 and the other from 1"),
        ("0,f\n1,m\n2,f", "starts with a specimen"),
        ("id,sex", "no column matches"),
    ],
)
def test_a_table_that_cannot_serve_is_refused(join, text, message):
    with pytest.raises(ValueError, match=rf"groups\.csv.*{message}"):
        join(text)


def test_groups_in_names():
    genera, sides = ["AE"] * 4 + ["CX"] * 4, list("LR" * 4)
    images = [
        f"C:\\a\\wing_{g}{n:02}-{s}.jpg" for n, (g, s) in enumerate(zip(genera, sides, strict=True))
    ]
    found = specimens("01234567", image=images)
    assert groups_in_names(found) == {"name part 2": genera, "name part 3": sides}
    found.metadata["side"] = [side.lower() for side in sides]
    assert list(groups_in_names(found)) == ["name part 2"]
    assert not groups_in_names(specimens([f"img{n}.{'jpg' if n % 2 else 'png'}" for n in range(9)]))
    assert not groups_in_names(specimens(["ann", "bob", "cy", "di", "ed", "flo"]))
