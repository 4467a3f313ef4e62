"""The queues, and rediss://, against a real Redis."""

import pytest
import redis
import trustme
from kombu.exceptions import OperationalError

from scheduler.errors import SettingsError
from scheduler.runners.broker import celery_app, top_up
from scheduler.settings import Settings
from storage.errors import Unavailable
from tests.servers import Redis, free_port


@pytest.fixture(scope="module")
def tls_redis(tmp_path_factory):
    """Its port, and the certificate of the authority that vouches for it as 127.0.0.1."""
    folder, authority, port = tmp_path_factory.mktemp("tls"), trustme.CA(), free_port()
    authority.cert_pem.write_to_path(folder / "authority.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem := folder / "server.pem")
    with Redis("--tls-port", str(port), "--tls-cert-file", pem, "--tls-key-file", pem, "--tls-auth-clients", "no"):
        yield port, folder / "authority.pem"


def send(url):
    with celery_app(Settings(broker_url=url)) as app, app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
        app.send_task("fetch", queue="fetch", connection=connection)
        return connection.default_channel.queue_purge("fetch")


def test_an_unknown_authority_is_refused(tls_redis):
    with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
        send(f"rediss://127.0.0.1:{tls_redis[0]}/0")


def test_a_certificate_for_another_host_is_refused(tls_redis):
    with pytest.raises(OperationalError, match="Hostname mismatch"):
        send("rediss://localhost:{}/0?ssl_ca_certs={}".format(*tls_redis))


def test_an_authority_is_trusted_through_the_address_or_the_environment(tls_redis, monkeypatch):
    port, authority = tls_redis
    assert send(f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={authority}&ssl_cert_reqs=CERT_REQUIRED") == 1
    monkeypatch.setenv("SSL_CERT_FILE", str(authority))
    assert send(f"rediss://127.0.0.1:{port}/0") == 1


@pytest.mark.parametrize("option", ["ssl_cert_reqs=none", "ssl_cert_reqs=requird", "ssl_check_hostname=False"])
def test_verification_cannot_be_turned_off(option):
    with pytest.raises(SettingsError, match="always verified") as refused:
        celery_app(Settings(broker_url=f"rediss://:hunter2@127.0.0.1:1/0?{option}"))
    assert "hunter2" not in str(refused.value)


def test_a_queue_that_nobody_reads_stays_short_and_is_filled_again_after_a_restart():
    with Redis() as server, celery_app(Settings(broker_url=server.url)) as app:

        def length_after(count):
            top_up(app, "fetch", [(number,) for number in range(count)], most=5)
            with redis.Redis.from_url(server.url) as client:
                return client.llen("fetch")

        assert [length_after(3) for _ in range(3)] == [3, 5, 5]
        with server.stopped(), pytest.raises(Unavailable, match="cannot reach Redis"):
            length_after(1)
        assert length_after(9) == 5
