import json
import os
import ssl
from urllib.parse import urlsplit

import pytest
import trustme

from collector import limits
from collector.fetch import fetch
from collector.http.certificates import authorities
from collector.http.tls import tls_context
from collector.resolvers import process
from maskwatch.simulation.server import CameraServer
from tests.collector import stand_in


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    """A certificate authority's file, and a certificate from it for the stand-in names."""
    authority, path = trustme.CA(), tmp_path_factory.mktemp("tls") / "authority.pem"
    authority.cert_pem.write_to_path(path)
    return path, authority.issue_cert(
        "127.0.0.1", "town.example", "outside.invalid", "www.youtube.com", "www.earthcam.com"
    )


@pytest.fixture
def server():
    with CameraServer() as server:
        yield server


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(limits, "RETRY_PAUSES", [pause / 100 for pause in limits.RETRY_PAUSES])


@pytest.fixture
def trust(monkeypatch):
    """Call this to name a file in SSL_CERT_FILE."""

    def clear_caches():
        tls_context.cache_clear()
        authorities.cache_clear()

    def name(path):
        monkeypatch.setenv("SSL_CERT_FILE", str(path))
        clear_caches()

    yield name
    clear_caches()


@pytest.fixture
def tls_server(authority, trust):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority[1].configure_cert(context)
    trust(authority[0])
    with CameraServer(tls=context) as server:
        yield server


@pytest.fixture(autouse=True)
def internet(monkeypatch):
    """No test reaches beyond loopback, nor does a resolver that it starts. Call this to serve a port of every name."""
    ports = {}
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    stand_in.install(monkeypatch.setattr, ports)

    def serve(port, url):
        ports[str(port)] = urlsplit(url).port

    return serve


@pytest.fixture
def no_sites(monkeypatch):
    """Spares a second a page where the resolvers are not the subject."""
    monkeypatch.setattr(process, "resolve", lambda *_: None)


class Camera:
    """Fetches as the scheduler does: the memory goes through JSON and comes back next time."""

    def __init__(self, url, **options):
        self.url, self.options, self.memory = url, {"seconds": 60} | options, {}

    def fetch(self, **options):
        result = fetch(self.url, memory=self.memory, **self.options | options)
        self.memory = json.loads(json.dumps(result.memory))
        assert (result.picture is not None) == (result.outcome == "ok")
        return result

    def outcomes(self, count):
        return [self.fetch().outcome for _ in range(count)]


@pytest.fixture
def camera(server):
    """Makes a camera from a path on `server`, or from a whole address."""
    return lambda address, **options: Camera(server.url(address) if address[0] == "/" else address, **options)
