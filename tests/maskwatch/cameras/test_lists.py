import json
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from maskwatch.cameras import editing
from maskwatch.cameras.lists import read_list
from maskwatch.cameras.merging import Action, merge
from maskwatch.cameras.validation import validate
from maskwatch.cli.commands.cameras import group
from maskwatch.errors import InputError
from maskwatch.tables.writing import as_csv
from tests.studies import insert_camera, sql

A, B = "http://127.0.0.1:9/a.jpg", "http://127.0.0.1:9/live.m3u8?cam=b&hd=1"


def imported(study, text, encoding="utf-8", **chosen):
    Path("list.csv").write_bytes(text.encode(encoding))
    return merge(study, read_list(Path("list.csv"), chosen))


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
    assert [list(m.actions.values()) for m in merged] == [["added"] * 3, ["unchanged"] * 3, ["unchanged"] * 3]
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
    assert listed(laptop, "name") == [("127.0.0.1-cam",), ("127.0.0.1-cam-2",)]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "name,url\n",
        "date,value\n2020-01-01,3\n",
        f"1,plaza,{A}\n2,quay,{B}\n",
        f"{A}?size=640,480\n{B};q=1,2\n",
        f'name,url,notes\na,{A},"wide\nb,{B},\n',
    ],
)
def test_what_is_no_list_or_is_ambiguous_is_refused(laptop, text):
    with pytest.raises(InputError, match=r"list\.csv"):
        imported(laptop, text)


def test_among_addresses_alone_a_bad_one_is_named_and_comments_are_not(laptop):
    problems = imported(laptop, f"Cameras\ntown.example/a.jpg\n# by the sea\n{A}\n#{B}\ntown.example/b.jpg\n").problems
    assert [problem.split(":")[0] for problem in problems] == ["list.csv, row 2", "list.csv, row 6"]
    assert listed(laptop, "url") == [(A,)]


def test_a_file_is_read_by_what_it_holds_whatever_its_ending(laptop):
    book = openpyxl.Workbook()
    book.active.append(["a", A])
    book.save("book.csv")
    Path("text.xls").write_text(f"b\t{B}\n")
    merge(laptop, read_list(Path("book.csv")) + read_list(Path("text.xls")))
    assert listed(laptop) == [("a", A), ("b", B)]


def test_a_camera_under_a_second_name_is_not_counted_twice_unasked(laptop):
    imported(laptop, f"a,{A}\n")
    merged = imported(laptop, f"renamed,{A}\nb,{B}\nb too,{B}\n")
    assert len(merged.problems) == 1 and "'a' has this address" in merged.problems[0]
    assert merged.shared_addresses == [("b", "b too")]
    assert imported(laptop, f"a,{A}2\nrenamed,{A}\n").problems == []


def test_enabled_holds_for_new_cameras_and_other_columns_are_named(laptop):
    merged = imported(laptop, f"name,url,Enabled,Interval (s),Notes\na,{A},FALSE,60,x\nb,{B},yes,,\n")
    assert merged.layouts[0].unused == ("Notes",)
    assert imported(laptop, f"name,url,enabled\na,{A},true\nb,{B},false\n").names(Action.unchanged) == ["a", "b"]
    assert listed(laptop, "enabled, max_interval") == [(False, 60), (True, 500)]


def test_many_addresses_that_end_alike_are_numbered(laptop):
    imported(laptop, f"127.0.0.1-now-2,{A}\n")
    imported(laptop, "".join(f"http://127.0.0.1:9/{number}/now.jpg\n" for number in range(3)))
    assert [name[9:] for (name,) in listed(laptop, "name")] == ["-now-2", "-now", "-now-3", "-now-4"]


def test_a_camera_added_again_does_not_send_its_old_headers(laptop):
    editing.add(laptop, validate(name="a", url=A, headers=["X-Key: secret"]))
    editing.remove(laptop, ["a"])
    editing.add(laptop, validate(name="a", url=B))
    assert listed(laptop, "url, headers") == [(B, None)]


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


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("http://town.example/now.jpg?k=sesame&user=admin&u=bob", "town.example-now"),
        ("http://town.example/now.jpg?sesame", "town.example-now"),
        ("http://town.example/snap;s=sesame?id=sesame&channel=2", "town.example-snap-channel-2"),
        ("https://www.earthcam.com/usa/quay/?cam=north&x=sesame", "earthcam.com-quay-cam-north"),
        ("https://www.youtube.com/watch?v=abcdefghijk&si=sesame", "youtube.com-watch-v-abcdefghijk"),
    ],
)
def test_a_generated_name_takes_only_what_picks_the_camera(laptop, url, name):
    assert list(imported(laptop, f'"{url}"').actions) == [name]


def test_names_and_regions_update_known_cameras(study):
    imported(study, f"a,{A}\n")
    insert_camera(study, "archived", None, enabled=False)
    merged = imported(study, "Regions\nCamera,Region\na,NY\narchived,LA\ntypo,CO\n")
    assert merged.problems == ["list.csv, row 5: the address is missing, and no camera is named 'typo' yet"]
    assert listed(study, "name, url, region, enabled") == [("a", A, "NY", True), ("archived", None, "LA", False)]


def test_a_dry_run_shows_the_result_and_stores_nothing(study):
    imported(study, f"a,{A}\n")
    Path("new.csv").write_text(f"name,url,lat,lon\na,{A},48.85,2.35\nb,{B}&token=sesame,40.75,-73.98\nc,,,\n")
    done = CliRunner().invoke(group, ["import", "new.csv", "--dry-run", "--format", "json"])
    assert [(row["name"], row["timezone"], row["action"]) for row in json.loads(done.stdout)] == [
        ("a", "Europe/Paris", "changed"),
        ("b", "America/New_York", "added"),
    ]
    assert done.exit_code == 1 and "row 4" in done.stderr and "latitude from 'lat'" in done.stderr
    assert "sesame" not in done.output
    assert listed(study, "name, timezone, latitude") == [("a", None, None)]
