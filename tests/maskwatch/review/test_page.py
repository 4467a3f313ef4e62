import json
import re
import signal

import httpx
import pytest
from playwright.sync_api import expect

from maskwatch.errors import InputError
from maskwatch.review.server import serving
from tests.planted import PlantedStudy
from tests.processes import Service, rows
from tests.servers import wait_for
from tests.studies import sql

NAME = "<b>far</b>"


@pytest.fixture
def planted(laptop):
    planted = PlantedStudy(laptop)
    planted.add(NAME, [0.5], faces_a_frame=10)
    return planted


@pytest.fixture
def links(planted):
    """All that have been printed."""
    printed = []
    with serving(planted.review(), 4, 0, printed.append) as link:
        printed.append(link)
        yield printed


def client():
    return httpx.Client(trust_env=False, timeout=60, follow_redirects=True)


def given(study):
    return [answer for (answer,) in sql(study, "SELECT answer FROM review_answers ORDER BY id")]


def test_a_link_works_once_and_nothing_is_shown_without_it(links):
    with client() as own, client() as other:
        page = own.get(links[0])
        root = str(page.url)
        assert page.status_code == 200 and "token" not in root and root.startswith("http://127.0.0.1:")
        progress = own.get(f"{root}progress").json()
        assert progress.keys() == {"heads", "answered", "last_answer"}
        picture = f"{root}heads/{progress['heads'][0]}"
        for response in (page, own.get(picture), own.get(f"{root}review.js"), *page.history):
            assert response.headers["cache-control"] == "no-store"
        assert [other.get(url).status_code for url in (links[0], root, picture, f"{links[0]}é")] == [403] * 4
        assert other.get(links[1]).status_code == other.get(picture).status_code == 200


def test_other_origins_and_bad_requests_are_refused(links, laptop):
    with client() as own:
        assert own.get(links[0], headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
        root = str(own.get(links[0]).url)
        head, answer = f"{root}heads/1", {"answer": "bare"}
        for headers in ({"Origin": "http://127.0.0.1:9"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
            assert own.get(head, headers=headers).status_code == 403
            assert own.post(head, json=answer, headers=headers).status_code == 403
        assert own.get(head, headers={"Host": "rebound.example"}).status_code == 400
        assert own.post(head, json={"answer": "maybe"}).status_code == 422
        assert own.post(head, json={"answer": "x" * 2000}).status_code == 413
        for not_offered in (9, 10**30):
            assert own.get(f"{root}heads/{not_offered}").status_code == 404
            assert own.post(f"{root}heads/{not_offered}", json=answer).status_code == 400
    assert given(laptop) == []


def test_only_compose_may_ask_for_more_than_loopback(planted):
    with (
        pytest.raises(InputError, match="only for the review service"),
        serving(planted.review(), 1, 0, print, published=True),
    ):
        pass


def test_keys_undo_resume_and_results_in_a_browser(browser, links, laptop):
    with browser.new_context() as context:
        page, troubles = context.new_page(), []
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        page.on("pageerror", troubles.append)

        def press(key, count):
            page.keyboard.press(key)
            expect(page.locator("#count")).to_have_text(count)

        page.goto(links[0])
        expect(page.locator("#count")).to_have_text("0 of 4")
        press("m", "1 of 4")
        second = page.locator("#picture img").get_attribute("src")
        press("w", "2 of 4")
        expect(page.get_by_role("status")).to_have_text("Answer 2: Worn wrongly")
        press("Backspace", "1 of 4")
        page.reload()
        expect(page.locator("#picture img")).to_have_attribute("src", second)
        page.keyboard.down("B")
        expect(page.locator("#count")).to_have_text("2 of 4")
        page.keyboard.down("B")  # The key is still held, so this is a repeat.
        page.keyboard.up("B")
        press("4", "3 of 4")
        press("c", "4 of 4")
        expect(page.get_by_role("heading", name=NAME)).to_be_visible()
        press("n", "4 of 4")
        page.get_by_role("button", name="Keep going").click()
        expect(page.locator("#count")).to_have_text("4 of 8")
    assert (given(laptop), troubles) == (["masked", "bare", "facing_away", "cant_tell"], [])


def test_a_phone_shows_the_head_and_every_button_and_says_when_the_command_has_stopped(browser, planted):
    with browser.new_context(viewport={"width": 360, "height": 560}, is_mobile=True, has_touch=True) as context:
        page = context.new_page()
        with serving(planted.review(), 200, 0, lambda _: None) as link:
            page.goto(link)
            page.get_by_role("button", name="Not a person").tap()
            expect(page.locator("#count")).to_have_text("1 of 200")
            for element in (page.locator("#picture img"), *page.locator("#answers button, #undo").all()):
                expect(element).to_be_in_viewport(ratio=1)
                assert element.bounding_box()["height"] >= 44
        page.get_by_role("button", name="Bare").tap()
        expect(page.get_by_role("alert")).to_contain_text("nothing was saved")
    assert given(planted.study) == ["not_a_person"]


def test_the_command_prints_a_link_and_at_the_end_what_was_found(planted):
    with Service("review", "--port", "0", "--format", "json") as service, client() as own:
        root = own.get(wait_for(lambda: re.search(r"http://\S+", service.output), what="the link")[0]).url
        own.post(f"{root}heads/1", json={"answer": "masked"}).raise_for_status()
        assert service.stop(signal.SIGINT) == 0
        assert "No camera is corrected" in service.output
        printed = json.loads(service.output[service.output.index("[") :])
    assert printed == rows("review", "--report")
    assert [(row["camera"], row["answers"]) for row in printed] == [(NAME, 1), (None, 1)]
