import httpx
import pytest

from maskwatch.web.access import required_token
from maskwatch.web.server import serving
from scheduler.errors import SettingsError
from scheduler.settings import Settings
from scheduler.study import Study

TOKEN = "correct-horse-battery"


def status(url, **options):
    return httpx.get(url, trust_env=False, timeout=60, **options).status_code


@pytest.fixture
def study():
    with Study() as study:
        yield study


def test_only_a_loopback_host_is_answered(client):
    assert client.base_url.host == "127.0.0.1"
    for host in ("localhost", "LOCALHOST:1", "127.0.0.1:8470", "[::1]:8470", "[::1]"):
        assert client.get("/", headers={"Host": host}).status_code == 200
    for host in ("example.org", "localhost.example.org", "127.0.0.1.example.org:80", "example.org:80@localhost", ""):
        assert client.get("/api/rates", headers={"Host": host}).status_code == 400


def test_a_wider_address_needs_a_token_or_a_port_published_on_loopback():
    with pytest.raises(SettingsError, match="set MASKWATCH_DASHBOARD_TOKEN"):
        required_token(Settings(), "0.0.0.0")
    with pytest.raises(SettingsError, match="at least 12"):
        required_token(Settings(dashboard_token="short"), "0.0.0.0")
    assert required_token(Settings(dashboard_token=TOKEN), "0.0.0.0") == TOKEN
    assert required_token(Settings(dashboard_published_on_loopback=True), "0.0.0.0") is None


def test_a_token_guards_all_but_the_health_check():
    with Study(Settings(dashboard_token=TOKEN)) as study, serving(study, port=0) as url:
        assert {status(url + path) for path in ("/", "/api/rates", "/metrics", "/cameras/1/preview.png")} == {401}
        for wrong in ("Bearer wrong", "Basic !", "Basic YQ", "Bearer", b"Basic \xe9"):
            assert status(url, headers={"Authorization": wrong}) == 401
        assert status(url, headers={"Authorization": f"Bearer {TOKEN}", "Host": "example.org"}) == 200
        assert status(url, auth=("anyone", TOKEN)) == status(f"{url}/healthz") == 200


def test_a_taken_port_is_replaced_unless_it_was_asked_for(study, url):
    port = httpx.URL(url).port
    with serving(study, port=port) as other:
        assert other != url and status(other) == 200
    with pytest.raises(SettingsError, match="the port is in use"), serving(study, port=port, any_port=False):
        pass
