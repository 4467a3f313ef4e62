import csv
import re
import shlex
from datetime import UTC, date, datetime, timedelta

import pytest
import time_machine
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import maskwatch
from maskwatch.reports.query import Period
from maskwatch.web import overview, report_cache
from maskwatch.web.axes import TimeAxis
from storage import facts
from tests.planted import PlantedStudy
from tests.studies import sql
from tests.totals import add_camera, add_days, add_hours, add_model

pytestmark = pytest.mark.parametrize("study", ["sqlite"], indirect=True)
FIRST, MANDATE, TODAY = date(2020, 12, 2), date(2020, 12, 21), date(2021, 1, 6)
ASKED = f"/?control=coast&date={MANDATE}"
WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]


@pytest.fixture
def mandate(study):
    """Three cameras a region. The centre goes from about 40% to 70%, and the coast stays at 30%. Today has one hour."""
    add_model(study)
    for number in range(6):
        region = "centre" if number < 3 else "coast"
        camera_id = add_camera(study, f"{region}-{number}", region, tags="street")
        days = [FIRST + timedelta(n) for n in range((TODAY - FIRST).days)]
        levels = [30 if region == "coast" else 40 if day < MANDATE else 70 for day in days]
        add_days(study, camera_id, [level + (n + number) % 3 - 1 for n, level in enumerate(levels)], FIRST)
        add_hours(study, camera_id, [{8: levels[-1]}], TODAY)
    with time_machine.travel(datetime(2021, 1, 6, 9, 10, tzinfo=UTC)):
        yield study


def visit(page, path):
    page.goto(path)
    expect(page.locator("[data-pending]")).to_have_count(0)


def test_the_page_shows_the_reports_own_figures(mandate, page):
    with mandate.database.write() as connection:
        facts.put(connection, facts.OVERVIEW, ASKED[2:])
    visit(page, "/")
    tiles = page.locator("#trend .tile")
    expect(tiles.nth(0)).to_contain_text("Adjusted rate, 5 Jan 202150.0%")
    expect(tiles.nth(1)).to_contain_text(re.compile("Today, in progress50.0%.*Not reliable: only partly watched"))
    expect(page.locator("#regions-latest tbody tr").first).to_contain_text(re.compile(r"70.0%[\s\S]*\+40.0 points"))
    (row,) = maskwatch.effect(MANDATE, region="centre", control="coast")
    low, high = (f"{100 * row[name]:+.1f}" for name in ("change_low", "change_high"))
    expect(page.locator("#effect .tile").first).to_contain_text(f"+30.0 pointsInterval {low} to {high}")
    expect(page.locator("#hours tbody tr")).to_have_count(10)
    expect(page.locator("#weekdays tbody th").first).to_have_text("Monday")
    assert page.locator(".chart").count() == page.locator("figure table").count() == 6
    visit(page, "/?by=week")
    expect(page.locator("#trend .tile").nth(1)).to_contain_text("This week, in progress")
    weeks = page.locator("#trend tbody th").all_text_contents()
    assert (weeks[0], weeks[1], weeks[-1]) == (
        "Week of 30 Nov 2020 partial",
        "Week of 7 Dec 2020",
        "Week of 4 Jan 2021 in progress",
    )


def test_a_rate_that_is_not_reliable_says_why(mandate, client):
    sql(mandate, "UPDATE daily_counts SET too_small = masked + unmasked WHERE day >= '2021-01-03'")
    text = client.get("/trend").text
    assert "Not reliable for 4 days: faces too small for the model." in text and "may be far off" in text
    assert re.search(r"rate, 5 Jan 2021.*Not reliable: faces too small", text) and "up to 2 Jan 2021" in text


def test_the_headline_of_a_corrected_study_is_the_corrected_rate(study, client):
    planted = PlantedStudy(study)
    planted.add("far", [0.3, 0.7], faces_a_frame=100)
    planted.answer(300, "far")
    last, text = maskwatch.trend()[-1], client.get("/trend").text
    headline = re.search(r"Corrected rate, .*", text)[0]
    assert f"<b>{last['corrected_rate']:.1%}</b>" in headline and "too small" not in headline
    assert "Not reliable for 2 days (Adjusted for cameras): faces too small" in text


def test_a_finished_study_has_no_day_in_progress(mandate, client):
    assert "in progress" not in client.get("/trend?to=2021-01-05&by=month").text
    with time_machine.travel(datetime(2022, 1, 1, tzinfo=UTC)):
        text = client.get("/trend?by=month").text
    assert "in progress" not in text and "January 2021 (partial)" in text


def test_today_is_the_cameras_own(mandate, client):
    sql(mandate, "UPDATE camera_states SET timezone = 'Pacific/Honolulu'")
    assert "Adjusted rate, 4 Jan 2021" in client.get("/trend").text


def test_a_mistake_stands_beside_its_field_and_the_other_choices_stay(mandate, page, client):
    for path, field, words in (
        ("/?control=nowhere", "control", "no region is named"),
        ("/?region=coats", "region", "did you mean &#39;coast&#39;"),
        ("/?date=soon", "date", "YYYY-MM-DD"),
        ("/?date=0001-01-01", "date", "too far from today"),
        (f"{ASKED}&window=2", "window", "5 to 365 days"),
        ("/cameras/1?from=2021-01-02&to=2021-01-01", "to", "before the start"),
    ):
        answer = client.get(path)
        assert answer.status_code == 400 and re.search(f'id="problem-{field}">[^<]*{words}', answer.text), path
    alone = client.get(f"{ASKED}&region=coast")
    assert alone.status_code == 200 and alone.text.count('"coast" selected') == 1 and "(control)" not in alone.text
    assert "Too little data" in client.get("/effect?date=2019-01-01").text
    # The browser would log the status as an error, so it is given the page without it.
    text = client.get("/?region=coast&by=week&from=2021-01-02&to=2021-01-01").text
    page.route("**/mistake", lambda route: route.fulfill(body=text, content_type="text/html"))
    page.goto("/mistake")
    assert [page.input_value(f"[name={name}]") for name in ("region", "by", "from")] == ["coast", "week", "2021-01-02"]
    expect(page.get_by_label("To", exact=True)).to_be_focused()
    expect(page.get_by_label("To", exact=True)).to_have_accessible_description("this is before the start, 2 Jan 2021")
    assert Axe().run(page, options={"runOnly": WCAG}).violations_count == 0


def test_after_back_the_fields_are_those_of_the_chart(mandate, page):
    visit(page, "/?region=coast")
    page.fill("[name=from]", "2021-01-01")
    page.select_option("[name=region]", "centre")
    expect(page.locator("h1")).to_have_text("Mask use, centre")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Mask use, coast")
    expect(page.locator("[name=region]")).to_have_value("coast")
    expect(page.locator("[name=from]")).to_have_value("")


def test_the_keyboard_reaches_every_value_and_does_not_leave_the_page(mandate, page, monkeypatch):
    visit(page, "/")
    page.press("[name=by]", "ArrowDown")
    tip = page.locator("#trend .tip")
    for key, words in (
        ("End", "6 Jan 2021, in progress"),
        ("Home", "2 Dec 2020Adjusted for cameras: 35.0%"),
        ("PageDown", "9 Dec 2020"),
        ("ArrowLeft", "8 Dec 2020"),
    ):
        page.press("#trend-chart", key)
        expect(tip).to_contain_text(words)
    page.keyboard.press("Escape")
    expect(tip).to_be_empty()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#trend tbody tr").filter(visible=True)).to_have_count(36)
    # A refresh leaves the table open and the focus where it was.
    monkeypatch.setattr(report_cache, "REUSE", 0)
    monkeypatch.setattr(overview, "PATIENT", 60)
    sql(mandate, "UPDATE daily_counts SET frames = 100")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#trend")).to_contain_text("21,600 frames")
    expect(page.locator("#trend-table")).to_have_attribute("open", "")
    expect(page.locator("#trend-summary")).to_be_focused()
    assert "by=" not in page.url


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (320, "dark")])
def test_every_page_meets_wcag_and_fits_the_screen(mandate, page, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    for path in (f"{ASKED}&by=week&window=7", "/cameras", "/cameras/1?by=week", "/api"):
        visit(page, path)
        page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
        found = Axe().run(page, options={"runOnly": WCAG, "resultTypes": ["violations"]})
        assert found.violations_count == 0, found.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path


def test_every_download_works_and_its_name_and_rows_say_what_it_holds(mandate, client):
    with mandate.database.write() as connection:
        facts.put(connection, "simulated", "true")
    asked = f"region=centre&control=coast&date={MANDATE}&from=2020-12-07"
    pages = "".join(client.get(f"/{name}?{asked}").text for name in ("trend", "regions", "effect", "hours"))
    links = [link.replace("&amp;", "&") for link in re.findall(r'href="(/api/[^"]+)"', pages)]
    assert len(links) == 20
    # One renderer makes all three kinds of figure, and SVG is the quickest.
    for link in (link for link in links if "format=png" not in link and "format=pdf" not in link):
        answer = client.get(link)
        name = re.fullmatch('attachment; filename="(.*)"', answer.headers["content-disposition"])[1]
        assert re.fullmatch(r"maskwatch-simulated-.*-centre.*-2020-1\d-\d\d-to-2021-01-\d\d\.(svg|csv|json)", name)
        if name.endswith("svg"):
            assert "(simulated)" in answer.text
            assert ("Partial day" in answer.text) == ("-by-day-" in name)
            continue
        rows = answer.json() if name.endswith("json") else list(csv.DictReader(answer.text.splitlines()))
        assert list(rows[0])[-4:] == ["selection", "selection_from", "selection_to", "simulated"]
        assert all(row["selection"].startswith("centre") and row["simulated"] in (True, "true") for row in rows)
    assert client.get("/api/trend").json()[0]["simulated"] is True


def test_any_region_gives_a_safe_file_name(study, client):
    add_model(study)
    add_days(study, add_camera(study, "plaza", region := '=Zürich/"\r\n' + "東" * 80), [50])
    answer = client.get("/api/trend", params={"region": region, "format": "csv"})
    assert re.fullmatch(
        r"attachment; filename=\"[\w.-]+\"; filename\*=UTF-8''[\w.%-]+", answer.headers["content-disposition"]
    )
    assert "Z%C3%BCrich" in answer.headers["content-disposition"] and "\"'=Zürich" in answer.text


def test_differences_have_intervals_and_a_region_that_never_overlaps_has_none(mandate, client):
    add_days(mandate, add_camera(mandate, "hill", "uplands"), [50, 50], FIRST - timedelta(10))
    rows = {(row["region"], row["day"]): row for row in client.get("/api/difference?control=coast").json()}
    row = rows["centre", "2021-01-05"]
    assert 0.3 < row["difference_low"] < row["difference"] == pytest.approx(0.4, abs=0.002)
    assert row["difference"] < row["difference_high"] < 0.5 and row["difference_reliable"]
    assert rows["centre", "2021-01-06"]["difference_reliable"] is False
    assert rows["uplands", "2020-11-22"]["difference"] is rows["coast", "2021-01-05"]["difference"] is None
    assert "did you mean 'coast'" in client.get("/api/difference?control=cost").text
    for number in range(5):
        add_days(mandate, add_camera(mandate, f"more-{number}", f"region {number}"), [50], TODAY - timedelta(1))
    many = client.get("/regions").text
    assert many.count('scope="row"') == 8 and "<figure" not in many


def test_every_example_on_the_api_page_works(mandate, page, client, capsys):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/api")
    python, *commands = page.locator("pre").all_text_contents()
    assert len(commands) == len(client.get("/openapi.json").json()["paths"])
    for command in commands:
        assert client.get(shlex.split(command)[1]).status_code == 200, command
    exec(python)
    assert capsys.readouterr().out.startswith("2020-11-30 0.")
    page.get_by_role("button", name="Copy").nth(1).click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == commands[0]


def test_every_tick_has_its_year(study):
    for by in (Period.day, Period.week, Period.month):
        for days in (0, 6, 40, 200, 2000):
            axis = TimeAxis.of_periods([by.start(MANDATE), by.start(MANDATE + timedelta(days))], by)
            assert axis.ticks and all(tick.second_line == str(tick.start.year) for tick in axis.ticks)
