from datetime import UTC, datetime, timedelta

import httpx
import pytest

from maskwatch.web.server import serving
from scheduler.pipeline.recount import catch_up
from tests.studies import commit_frame, faces, sql, store_frames, streets
from tests.totals import add_camera, add_days

SCRIPT = "<script>window.hacked=1</script>"


@pytest.fixture
def filled(study):
    """Camera 1 has a frame, a zone, a fixture and a failure; camera 2 stops early; camera 3 has nothing."""
    now = datetime.now(UTC)
    add_camera(study, SCRIPT, "'\"><b>north", url="http://user:hunter2@127.0.0.1:9/still.jpg?key=hunter2")
    add_camera(study, "=1+1", "south")
    add_camera(study, "long/" + "x" * 120)
    sql(study, "INSERT INTO zones (camera_id, kind, x1, y1, x2, y2) VALUES (1, 'ignore', 0, 0.25, 0.05, 0.75)")
    (frame,) = store_frames(study, 1, [now], streets(1))
    commit_frame(study, 1, frame, now, faces(masked=3, unmasked=1))
    sql(
        study,
        "INSERT INTO fixtures (camera_id, model_id, width, height, x1, y1, x2, y2, look, sightings, first_seen_at,"
        " last_seen_at) SELECT 1, 1, 200, 100, 150, 10, 160, 20, :look, 42, due_at, due_at FROM captures",
        look=b"",
    )
    failed = "INSERT INTO captures (camera_id, due_at, captured_at, outcome, detail)"
    sql(study, f"{failed} SELECT 1, due_at, due_at, 'timeout', :detail FROM captures", detail=SCRIPT)
    catch_up(study)
    add_days(study, 1, [80] * 20, first=now.date() - timedelta(20))
    add_days(study, 2, [20] * 10, first=now.date() - timedelta(20))
    return study


@pytest.fixture
def url(study):
    with serving(study, port=0) as url:
        yield url


@pytest.fixture
def client(url):
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def page(browser, url):
    """Fails the test on any script error, blocked content, or request to another address."""
    page, troubles = browser.new_page(base_url=url), []
    page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    page.on("pageerror", troubles.append)
    page.on("request", lambda request: request.url.startswith((url, "data:")) or troubles.append(request.url))
    yield page
    page.close()
    assert troubles == []
