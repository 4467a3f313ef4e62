from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwatch.camera_lists import merge, read_list
from maskwatch.errors import InputError
from maskwatch.rows import as_csv
from tests.studies import sql

A, B = "http://127.0.0.1:9/a.jpg", "http://127.0.0.1:9/live.m3u8?cam=b&hd=1"


def imported(study, text, encoding="utf-8"):
    Path("list.csv").write_bytes(text.encode(encoding))
    return merge(study, read_list(Path("list.csv")))


def listed(study, columns="name, url"):
    return sql(study, f"SELECT {columns} FROM cameras ORDER BY id")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f"name,url\nCafé Nord,{A}\nb,{B}\n", "utf-8"),
        (f"Cameras, spring;;\r\nURL;Camera Name;Notes\r\n{A};Café Nord;x, y\r\n;;\r\n{B};b;\r\n", "utf-8-sig"),
        (f"Café Nord , {A}\r\n\r\nb,{B}", "cp1252"),
        (f"sep=;\nname;url\nCafé Nord;{A}\nb;{B}\n", "cp1252"),
        (f"My cameras\n\n{A}\tCafé Nord\n{B}\tb\n", "utf-16"),
        (f'Site,Address,Link\r"Café Nord","1 Quay St, Cork",{A}\rb,,{B}\r', "utf-8"),
    ],
)
def test_lists_as_people_save_them(laptop, text, encoding):
    assert imported(laptop, text, encoding).problems == []
    assert listed(laptop) == [("Café Nord", A), ("b", B)]


def test_a_workbook_with_a_title_and_a_sheet_of_notes(laptop):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for row in (["Cameras"], [], [None, "Name", "URL", "Time Zone"], [None, 17, A, "europe/paris"]):
        (book["list"] if "list" in book else book.create_sheet("list")).append(row)
    book.save("list.xlsx")
    merge(laptop, read_list(Path("list.xlsx")))
    assert listed(laptop, "name, url, timezone") == [("17", A, "Europe/Paris")]


def test_the_shared_lists_agree_and_none_blanks_what_another_gave(study, shared_data):
    files = sorted((shared_data / "camera-lists").iterdir())
    merged = [merge(study, read_list(file)) for file in files]
    assert [(m.added, m.changed, m.unchanged, m.problems) for m in merged] == [
        (3, 0, 0, []),
        (0, 0, 3, []),
        (0, 0, 3, []),
    ]
    assert listed(study, "name, timezone, region")[1] == ("Main Street", "America/Chicago", "LA")


def test_each_bad_row_is_named_and_the_rest_are_added(study):
    lines = [
        "name,url,timezone",
        f"a,{A},",
        "b,www.example.org,",
        f"c,{B},Eastern",
        f",{B},",
        f"a,{B},",
        f"d,{B},UTC,7",
        "e,,",
    ]
    problems = imported(study, "\n".join(lines)).problems
    causes = ["must begin with", "IANA", "name is missing", "earlier row", "more cells", "address is missing"]
    for row, (problem, cause) in enumerate(zip(problems, causes, strict=True), 3):
        assert f"row {row}:" in problem and cause in problem
    assert listed(study) == [("a", A)]


def test_addresses_alone_get_names_that_hold_no_secret_and_stay_put(laptop):
    for _ in range(2):
        imported(laptop, "http://u:hunter2@127.0.0.1:9/cam.jpg?token=abc\nhttp://127.0.0.1:9/x/cam.jpg?token=def\n")
    assert listed(laptop, "name") == [("127.0.0.1-cam-token",), ("127.0.0.1-cam-token-2",)]


@pytest.mark.parametrize("text", ["", "name,url\n", "date,value\n2020-01-01,3\n", f"1,plaza,{A}\n2,quay,{B}\n"])
def test_what_is_no_list_or_is_ambiguous_is_refused(laptop, text):
    with pytest.raises(InputError, match=r"list\.csv"):
        imported(laptop, text)


@given(
    st.lists(
        st.text("ab=+-@,;|\"' é東", min_size=1).map(str.strip).filter(lambda n: n and n[0] != "'"),
        min_size=1,
        max_size=5,
    )
)
def test_our_own_csv_reads_back(tmp_path_factory, names):
    file = tmp_path_factory.getbasetemp() / "export.csv"
    file.write_text("".join(as_csv(("name", "url"), [{"name": name, "url": B} for name in names])), encoding="utf-8")
    assert [entry.cells for entry in read_list(file)] == [{"name": name, "url": B} for name in names]
