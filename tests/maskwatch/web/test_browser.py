import pytest
from playwright.sync_api import expect

import maskwatch
from maskwatch.web.report_cache import ReportCache
from tests.studies import sql
from tests.totals import add_camera

pytestmark = pytest.mark.parametrize("study", ["sqlite"], indirect=True)
SCRIPT = "<script>window.hacked=1</script>"


def test_names_stay_text_from_the_overview_to_a_cameras_frame(filled, page):
    page.goto("/")
    expect(page.locator("#cameras")).to_contain_text("=1+1")
    page.get_by_role("link", name=SCRIPT).click()
    expect(page.locator("h1")).to_have_text(SCRIPT)
    expect(page.locator("#failures")).to_contain_text(SCRIPT)
    expect(page.locator("#fixtures")).to_contain_text("42")
    expect(page.locator(".frame img")).to_have_js_property("naturalWidth", 32)
    drawn = {kind: page.locator(f".frame .{kind}").count() for kind in ("mask", "no_mask", "ignore", "fixture")}
    assert drawn == {"mask": 2, "no_mask": 1, "ignore": 1, "fixture": 1}
    picture, fixture = (page.locator(name).bounding_box() for name in (".frame img", ".frame .fixture"))
    assert (fixture["x"] - picture["x"]) / picture["width"] == pytest.approx(0.75, abs=0.02)
    assert page.evaluate("window.hacked") is None
    assert page.locator("script").count() == 1


def test_filters_tooltip_and_download(filled, page):
    page.goto("/")
    page.get_by_label("Region", exact=True).select_option("south")
    expect(page.locator("h1")).to_have_text("Mask use, south")
    page.wait_for_load_state("networkidle")
    page.hover("#trend-chart")
    expect(page.locator("#trend .tip")).to_contain_text("Adjusted for cameras: 20.0%")
    page.get_by_role("link", name="=1+1").click()
    expect(page.locator("h1")).to_have_text("=1+1")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    heading, first, *_ = download.value.path().read_text("utf-8").splitlines()
    assert heading.startswith("\N{BYTE ORDER MARK}camera,") and first.startswith("'=1+1,")


def test_a_slow_trend_arrives_after_the_page(filled, page, monkeypatch):
    monkeypatch.setattr(ReportCache, "by_deadline", lambda *_: (None, True))
    assert "Fitting the trend" in page.goto("/").text()
    expect(page.locator("#trend .chart .c0 .band")).to_be_visible()
    expect(page.locator(".tile").first).to_contain_text(f"{maskwatch.trend()[-2]['adjusted_rate']:.1%}")


def test_the_table_is_paged_and_searched(study, page):
    add_camera(study, "first")
    sql(
        study,
        "INSERT INTO cameras (name, url) WITH RECURSIVE t (n) AS (SELECT 1 UNION SELECT n + 1 FROM t WHERE n < 60)"
        " SELECT 'more-' || n, 'http://127.0.0.1:9/' FROM t",
    )
    page.goto("/cameras")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("tbody tr")).to_have_count(11)
    page.get_by_label("Name").fill("FIR")
    page.get_by_role("button").click()
    expect(page.locator("tbody tr")).to_have_count(1)


def test_pages_fit_a_phone_and_follow_dark_mode(filled, page):
    sql(filled, "UPDATE cameras SET timezone = 'Mars' WHERE id = 2")
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    for path in ("/", "/cameras", "/cameras/1", "/cameras/3", "/api"):
        page.goto(path, wait_until="networkidle")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        assert page.evaluate("[...document.querySelectorAll('.scroll')].every(s => s.scrollWidth <= s.clientWidth)")
        expect(page.locator("body")).to_have_css("background-color", "rgb(15, 20, 27)")
