import tracemalloc
import zipfile
from pathlib import Path

import openpyxl
import pytest

from maskwatch.errors import InputError
from maskwatch.tables import reading, workbooks
from maskwatch.tables.reading import Line, read_sheets


def text_file(text):
    Path("table.csv").write_text(text, encoding="utf-8")
    return Path("table.csv")


def workbook(**cells):
    book = openpyxl.Workbook()
    book.create_sheet("empty")
    for place, value in cells.items():
        book.active[place] = value
    book.save("book.xlsx")
    return Path("book.xlsx")


def test_blank_rows_take_no_memory_and_keep_their_numbers():
    file = text_file("a,b\n" + "\n , \n,\n" * 20_000 + "c,d")
    tracemalloc.start()
    try:
        assert read_sheets(file) == {"table.csv": [Line(1, ["a", "b"]), Line(60_002, ["c", "d"])]}
        assert tracemalloc.get_traced_memory()[1] < 4_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("piece", "times", "said"),
    [
        ("\n", 20_000_000, "2,000,000 lines"),
        ("a,b\n", 1_500_000, "1,000 rows"),
        (",;\t|", 1_000_000, "1,000,000 characters"),
        ('"a\n",', 1_000_000, "1,000,000 characters"),
    ],
)
def test_text_over_a_limit_is_refused(piece, times, said):
    with pytest.raises(InputError, match=said):
        read_sheets(text_file(piece * times), max_rows=1000)


def test_one_wide_row_makes_every_row_count_as_wide():
    with pytest.raises(InputError, match="100,001 columns reach the limit"):
        read_sheets(text_file("a,b\n" * 1000 + "a," * 100_000))


def test_distinct_texts_count_towards_memory_and_repeated_ones_do_not(monkeypatch):
    monkeypatch.setattr(reading, "MAX_MEMORY", 1_000_000)
    assert len(read_sheets(text_file(f"{0:02000}\n" * 1000))["table.csv"]) == 1000
    with pytest.raises(InputError, match="too large"):
        read_sheets(text_file("".join(f"{n:02000}\n" for n in range(1000))))


def test_a_workbooks_cells_keep_their_places():
    assert read_sheets(workbook(B3=" é ", C3=17.0, C90000=0.5)) == {
        "Sheet": [Line(3, ["", "é", "17"]), Line(90_000, ["", "", "0.5"])]
    }


@pytest.mark.parametrize("stray", ["Z1048576", "XFD1048576"])
def test_a_stray_cell_far_away_cannot_exhaust_memory(stray):
    with pytest.raises(InputError, match=r"book\.xlsx .*(too large|limit)"):
        read_sheets(workbook(A1="a", **{stray: "b"}))


def test_a_highly_compressed_workbook_is_stopped(monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_CPU_SECONDS", 0.1)
    rows = (b"<row>" + b"<c><v>1</v></c>" * 20 + b"</row>") * 100_000
    with zipfile.ZipFile(workbook(A1="a")) as small, zipfile.ZipFile("big.xlsx", "w", zipfile.ZIP_DEFLATED) as big:
        for name in small.namelist():
            big.writestr(name, small.read(name).replace(b"</sheetData>", rows + b"</sheetData>"))
    with pytest.raises(InputError, match="too large"):
        read_sheets(Path("big.xlsx"))


def test_a_damaged_workbook_is_named():
    file = workbook(A1="a")
    file.write_bytes(file.read_bytes()[:1000])
    with pytest.raises(InputError, match=r"book\.xlsx cannot be read as a table: \w"):
        read_sheets(file)
