import csv
import json
from datetime import UTC, datetime, timedelta

import pytest

import maskwatch
from maskwatch.tables.writing import iso
from tests.studies import sql

PAGES = ["/", "/trend", "/regions", "/hours", "/cameras", "/cameras/1", "/cameras/2", "/cameras/3", "/api"]


def days_ago(days):
    return datetime.now(UTC).date() - timedelta(days)


def as_sent(rows):
    return json.loads(json.dumps(rows, default=iso))


def test_an_empty_study_says_how_to_begin(client):
    assert "maskwatch cameras add" in client.get("/").text
    assert [client.get(f"/api/{name}").json() for name in ("rates", "trend", "cameras")] == [[], [], []]
    assert client.get("/healthz").text == "ok"
    assert "maskwatch_backlog_frames 0" in client.get("/metrics").text


def test_a_camera_added_by_sql_has_a_page_at_once(study, client):
    sql(study, "INSERT INTO cameras (name, url, timezone) VALUES ('plaza', 'http://127.0.0.1:9/', 'Mars')")
    assert "No faces counted yet" in client.get("/trend").text
    assert "not an IANA time zone" in client.get("/cameras/1?by=hour").text


@pytest.mark.parametrize(
    "address", ["ftp://bob:hunter2@127.0.0.1/key-7", "http://bob@127.0.0.1:x/key-7", "http:///key-7"]
)
@pytest.mark.parametrize("study", ["sqlite"], indirect=True)
def test_a_refused_address_is_not_shown(study, client, address):
    sql(study, "INSERT INTO cameras (name, url) VALUES ('plaza', :address)", address=address)
    for text in (client.get(path).text for path in ("/", "/cameras/1", "/api/cameras")):
        assert "the address" in text and "key-7" not in text and "bob" not in text


def test_rows_are_those_of_the_python_api_and_are_described(filled, client):
    described = client.get("/openapi.json").json()["components"]["schemas"]
    for path, rows, name in (
        ("/api/rates", maskwatch.rates(), "Rate"),
        ("/api/rates?by=hour&camera=%3D1%2B1", maskwatch.rates("=1+1", by="hour"), "Rate"),
        ("/api/rates?group=region&by=month", maskwatch.rates(by="month", group="region"), "Rate"),
        ("/api/trend?by=week&region=south", maskwatch.trend(by="week", region="south"), "TrendPoint"),
        ("/api/trend?group=camera", maskwatch.trend(group="camera"), "TrendPoint"),
        ("/api/profile?by=weekday", maskwatch.profile(by="weekday"), "ProfilePoint"),
        (f"/api/effect?date={days_ago(10)}&skip=1", maskwatch.effect(days_ago(10), skip=1), "Effect"),
    ):
        assert client.get(path).json() == as_sent(rows) != []
        assert set(rows[0]) <= set(described[name]["properties"])


@pytest.mark.parametrize("study", ["sqlite"], indirect=True)
def test_reports_come_as_files(filled, client):
    for path, kind, words in (
        (f"/api/trend?group=region&mark={days_ago(10)}=Mandate&format=svg", "image/svg+xml", b"Mandate"),
        (f"/api/effect?date={days_ago(10)}&format=pdf", "application/pdf", b"%PDF"),
        ("/api/profile?format=png", "image/png", b"PNG"),
        ("/api/export?region=south", "application/zip", b"datapackage.json"),
    ):
        answer = client.get(path)
        assert answer.headers["content-type"] == kind and words in answer.content


def test_csv_is_safe_in_a_spreadsheet(filled, client):
    for name in ("rates", "cameras"):
        answer = client.get(f"/api/{name}?format=csv&region=south")
        assert {row["camera"] for row in csv.DictReader(answer.text.splitlines())} == {"'=1+1"}


def test_only_csv_for_excel_has_a_byte_order_mark(filled, client):
    plain, excel = (client.get(f"/api/rates?format={form}").content for form in ("csv", "excel"))
    assert plain.startswith(b"camera,") and excel == b"\xef\xbb\xbf" + plain


def test_cameras_that_need_attention_come_first_with_their_latest_week(filled, client):
    sql(filled, "UPDATE camera_states SET failures = 3, last_outcome = 'offline' WHERE camera_id = 2")
    first = client.get("/api/cameras").json()[0]
    assert (first["camera"], first["state"], first["why"], first["recent_rate"]) == (
        "=1+1",
        "failing",
        "is offline",
        0.2,
    )
    assert [row["id"] for row in client.get("/api/cameras?search=LONG").json()] == [3]


def test_a_cameras_details(filled, client):
    found = client.get("/api/cameras/1").json()
    assert [(each["outcome"], each["attempts"]) for each in found["failures"]] == [("timeout", 1)]
    assert found["fixtures"][0]["box"] == [0.75, 0.1, 0.8, 0.2]
    assert found["zones"] == [{"kind": "ignore", "box": [0, 0.25, 0.05, 0.75]}]
    assert sorted(face["kind"] for face in found["frame"]["faces"]) == ["left-out", "mask", "mask", "no_mask"]


def test_every_page_works_for_every_period_and_shows_no_secret(filled, client):
    paths = [f"{page}?by={by}" for page in PAGES for by in ("hour", "day", "week", "month")]
    for path in (*paths, "/api/cameras", "/api/cameras/1", "/metrics", "/cameras?page=99", "/?from=9999-12-31"):
        answer = client.get(path)
        assert answer.status_code == 200, path
        assert "hunter2" not in answer.text


def test_mistakes_are_explained(filled, client):
    for path, status, words in (
        ("/api/rates?camera=%3D1%2B2", 400, "did you mean '=1+1'"),
        ("/api/trend?from=soon", 400, "YYYY-MM-DD"),
        ("/api/effect?date=2020-11-03", 400, "too little data"),
        ("/api/effect", 400, "date: Field required"),
        ("/api/rates?by=year", 400, "the period must be one of hour, day"),
        ("/api/rates?start=2020-11-02", 400, "no parameter is named 'start': this path takes"),
        ("/api/cameras?region=sooth", 400, "did you mean 'south'"),
        ("/api/cameras?state=down", 400, "the state must be one of"),
        ("/api/rates?camera=%00", 400, "NUL"),
        ("/?region=nowhere", 400, "no region is named"),
        ("/cameras/4", 404, "no camera has this id"),
        (f"/cameras/{10**30}", 404, "no camera has this id"),
        ("/cameras/2/preview.png?frame=1", 404, "latest frame"),
        ("/?region=" + "x" * 20_000, 414, "over 16,000"),
    ):
        answer = client.get(path)
        assert answer.status_code == status and words in answer.text, path
    assert client.post("/api/rates").status_code == 405


@pytest.mark.parametrize("study", ["postgresql"], indirect=True)
def test_a_database_that_is_down_is_said_to_be(client, postgres):
    with postgres.stopped():
        assert [client.get(path).status_code for path in ("/", "/api/rates", "/api/trend", "/healthz")] == [503] * 4
    assert client.get("/").status_code == 200
