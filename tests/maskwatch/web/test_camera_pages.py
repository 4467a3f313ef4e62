"""The camera list and a camera's page, in a browser."""

import select
import socket
import socketserver
import ssl
import threading
from contextlib import suppress
from datetime import date, timedelta
from urllib.parse import urlsplit

import pytest
import trustme
from playwright.sync_api import expect

from maskwatch.cameras import editing
from maskwatch.web.server import serving
from scheduler.runners.maintenance import expire
from scheduler.settings import Settings
from scheduler.study import Study
from scheduler.worker import FETCH, Worker
from storage import exclusions, view_changes
from tests.fetching import fetch_cameras
from tests.studies import Clock, commit_frame, count_frames, faces, insert_camera, sql, store_frames, streets
from tests.totals import add_camera

pytestmark = pytest.mark.parametrize("study", ["sqlite"], indirect=True)
PHONE = {"width": 360, "height": 700}
TOKEN = "correct-horse-battery"


@pytest.fixture
def worker(study):
    with Worker(study, FETCH, clock=Clock(study.now())) as worker:
        yield worker


def names(page):
    return page.locator("#cameras .name a").all_inner_texts()


def test_a_phone_says_since_when_why_and_what_to_do(study, worker, camera_server, page):
    moved = insert_camera(study, "old pier", camera_server.url("/missing.jpg"))
    fetch_cameras(worker, after=-3 * 3600)
    since = f"{worker.clock.now:%H:%M}"
    page.set_viewport_size(PHONE)
    for path, part in (("/cameras", "td.health"), ("/cameras/1", "#trouble")):
        page.goto(path)
        shown = page.locator(part).inner_text()
        assert all(words in shown for words in ("Offline", "404", since, "3 h ago", "edit 'old pier' --url URL"))
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    editing.edit(study, ["old pier"], {"url": camera_server.url("/rate-limit?after=600")})
    page.reload()
    expect(page.locator("#heading .state")).to_have_text("New")
    insert_camera(study, "neighbour", camera_server.url("/still/a.jpg"))
    fetch_cameras(worker, [moved], after=3 * 3600)
    page.goto("/cameras")
    expect(page.locator("td.health .state")).to_have_text(["Blocked"] * 2)
    until = worker.clock.now + timedelta(seconds=600)
    expect(page.locator("td.health").first).to_contain_text(f"until {until:%Y-%m-%d %H:%M}")


def test_coverage_counts_the_outage_in_progress_but_no_pause_or_exclusion(study, page):
    def coverage():
        page.goto("/cameras/1")
        return float(page.locator(".tile", has_text="Coverage").locator("b").inner_text().rstrip("%"))

    start = study.now() - timedelta(4)
    camera_id, times = insert_camera(study), [start + timedelta(hours=n) for n in range(24)]
    frames = store_frames(study, camera_id, times)
    sql(study, "UPDATE captures SET spacing = 3600, frame_bytes = NULL")
    for frame, at in zip(frames, times, strict=True):
        commit_frame(study, camera_id, frame, at, [])
    assert coverage() == pytest.approx(25, abs=1.1)
    with study.database.write() as connection:
        exclusions.add(connection, 1, start.date() + timedelta(2), start.date() + timedelta(3), "roadworks")
    assert coverage() == pytest.approx(50, abs=2.2)
    sql(study, "UPDATE cameras SET enabled = false")
    assert coverage() == pytest.approx(100, abs=4.4)


def test_a_page_says_what_is_not_known_yet_and_why_there_is_no_preview(study, page):
    def text(part):
        page.goto("/cameras/1")
        return page.locator(part).inner_text()

    camera_id, times = insert_camera(study), [study.now() - timedelta(3, minutes=m) for m in (40, 20, 0)]
    assert "has not given a frame" in text("#preview")
    for at, frame in zip(times, store_frames(study, camera_id, times, streets(1) * 3), strict=True):
        assert "Not known yet" in text("#fixtures")
        commit_frame(study, camera_id, frame, at, [])
    assert "None found" in text("#fixtures")
    page.wait_for_load_state("networkidle")
    with Study(Settings(keep_days=1)) as expiring:
        assert expire(expiring, study.now()) == 3
    assert "has expired" in text("#preview")


def test_a_frame_that_is_gone_from_the_store_is_explained(study, browser, url):
    count_frames(study, insert_camera(study), [(study.now(), faces(1))])
    with browser.new_page() as page:
        page.goto(f"{url}/cameras/1")
        expect(page.locator("#preview")).to_contain_text("gone from the frame store")


def test_a_page_shows_its_verdict_changes_of_view_and_exclusions(filled, page):
    now = filled.now()
    with filled.database.write() as connection:
        view_changes.add(connection, [view_changes.ViewChange(1, now - timedelta(3), now - timedelta(2))])
        exclusions.add(connection, 1, None, date(2020, 5, 17), "<b>a parade</b>")
    page.goto("/cameras/1")
    expect(page.locator("#verdict h2")).to_have_text("Verdict: Good")
    expect(page.locator("#views")).to_contain_text(f"{now - timedelta(2):%H:%M}")
    expect(page.locator("#exclusions tbody td")).to_have_text(["1", "the start", "17 May 2020", "<b>a parade</b>"])


def test_the_list_is_in_natural_order_and_searched_as_people_type(study, page):
    for name in ("cam10", "Cam3", "cam2", "Côte d'Azur", "St Mark\N{RIGHT SINGLE QUOTATION MARK}s", "gone"):
        add_camera(study, name, tags="beach" if "Azur" in name else None)
    editing.remove(study, ["gone"])
    page.goto("/cameras")
    assert names(page)[:4] == ["cam2", "Cam3", "cam10", "Côte d'Azur"] and "gone" not in names(page)
    page.get_by_role("link", name="Show 1 removed").click()
    expect(page.locator("#cameras .name")).to_have_text(["gone"])
    for query, found in (
        ("search=cote", "Azur"),
        ("search=d\N{RIGHT SINGLE QUOTATION MARK}azur", "Azur"),
        ("search=mark's", "Mark"),
        ("tag=beach", "Azur"),
    ):
        page.goto(f"/cameras?{query}")
        assert [found in name for name in names(page)] == [True]


def test_an_open_page_shows_new_and_failing_cameras_within_a_minute(study, worker, camera_server, page):
    def a_minute_passes():
        with page.expect_response(lambda response: response.request.resource_type == "fetch"):
            page.clock.fast_forward(59_000)

    page.clock.install()
    page.goto("/cameras")
    insert_camera(study, "first", camera_server.url("/missing.jpg"))
    a_minute_passes()
    expect(page.locator("td.health .state")).to_have_text(["New"])
    page.wait_for_load_state()
    page.get_by_label("Name").fill("half typed")
    page.get_by_role("link", name="first").focus()
    fetch_cameras(worker)
    insert_camera(study, "second")
    a_minute_passes()
    expect(page.locator("td.health .state")).to_have_text(["Failing", "New"])
    expect(page.get_by_label("Name")).to_have_value("half typed")
    expect(page.get_by_role("link", name="first")).to_be_focused()


def test_an_open_page_says_when_it_is_out_of_date(study, browser):
    insert_camera(study)
    with browser.new_page() as page:
        page.clock.install()
        with serving(study, port=0) as url:
            page.goto(f"{url}/cameras/1")
        page.clock.fast_forward(59_000)
        expect(page.locator("#stale")).to_contain_text("out of date: the dashboard does not answer")
        with serving(study, port=urlsplit(url).port):
            page.clock.fast_forward(59_000)
            expect(page.locator("#stale")).to_be_empty()


class TlsProxy(socketserver.ThreadingTCPServer):
    """Ends TLS on a loopback port, and passes the bytes on to the dashboard with their Host unchanged."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.context = port, ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        trustme.CA().issue_cert("127.0.0.1").configure_cert(self.context)

    def finish_request(self, request, _):
        with (
            suppress(OSError),
            self.context.wrap_socket(request, server_side=True) as outer,
            socket.create_connection(("127.0.0.1", self.port)) as inner,
        ):
            while ready := select.select([outer, inner], [], [], 30)[0]:
                if not (data := ready[0].recv(65536)):
                    break
                (inner if ready[0] is outer else outer).sendall(data)


def test_the_token_opens_every_part_of_a_page_behind_a_tls_proxy(filled, browser):
    with (
        Study(Settings(dashboard_token=TOKEN)) as guarded,
        serving(guarded, port=0) as url,
        TlsProxy(urlsplit(url).port) as proxy,
    ):
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        public, requested = f"https://127.0.0.1:{proxy.server_address[1]}", []
        options = {"base_url": public, "ignore_https_errors": True}
        with browser.new_page(**options, http_credentials={"username": "me", "password": "wrong"}) as page:
            assert page.goto("/cameras/1").status == 401
        with browser.new_page(**options, http_credentials={"username": "me", "password": TOKEN}) as page:
            page.on("request", lambda request: requested.append(request.url))
            page.clock.install()
            page.goto("/cameras/1/")
            expect(page.locator(".frame img")).to_have_js_property("naturalWidth", 32)
            with page.expect_download() as download:
                page.get_by_role("link", name="CSV").click()
            assert "mask_rate" in download.value.path().read_text("utf-8")
            sql(filled, "UPDATE cameras SET name = 'renamed' WHERE id = 1")
            page.clock.fast_forward(59_000)
            expect(page.locator("h1")).to_have_text("renamed")
        proxy.shutdown()
    assert [address for address in requested if not address.startswith(public) or TOKEN in address] == []
