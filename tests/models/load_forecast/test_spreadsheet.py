import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from downwind_models.errors import InputError
from downwind_models.files.spreadsheet import MAX_ROWS, Sheet, write_workbook

TEXTS = [
    "=1+1",
    "{=SUM(A1)}",
    "@x",
    "http://example.org",
    "mailto:a@example.org",
    "007",
    "居民用地 & <b>",
    "_x0041_",
]


def written(path, rows):
    write_workbook(path, [Sheet("Loads", ["=名称", "MW"], rows)])
    return CalamineWorkbook.from_path(path).get_sheet_by_name("Loads", load_merged_cells=False).to_python()


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    numbers = [1, np.int64(2), np.float32(0.5), 1e-9, None, np.nan, np.inf, -3]
    rows = written(tmp_path / "a.xlsx", list(zip(TEXTS, numbers, strict=True)))
    assert [row[0] for row in rows] == ["=名称", *TEXTS]
    assert [row[1] for row in rows[1:]] == [1, 2, 0.5, 1e-9, "", "", "", -3]
    page = zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f" not in page
    assert b"hyperlink" not in page


@pytest.mark.parametrize(
    "text", ["<r><t>a & b</r>", "a\x00\x1b\ud800b", "x" * 40_000], ids=["markup", "control", "long"]
)
def test_odd_text_leaves_the_file_sound(tmp_path, text):
    assert written(tmp_path / "a.xlsx", [[text, 1]])[1][0].startswith(text[0])
    ElementTree.fromstring(zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/sharedStrings.xml"))


def test_the_bytes_hold_no_time(tmp_path):
    written(tmp_path / "a.xlsx", [["a", 1]])
    book = zipfile.ZipFile(tmp_path / "a.xlsx")
    assert {each.date_time[0] for each in book.infolist()} == {1980}
    assert book.read("docProps/core.xml").count(b"2000-01-01T00:00:00Z") == 2


def test_more_rows_than_excel_holds_are_refused(tmp_path):
    with pytest.raises(InputError, match="more rows"):
        written(tmp_path / "a.xlsx", [["a", 1]] * MAX_ROWS)
