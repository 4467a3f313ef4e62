"""Requests that bypass boto3's client give what it gives, and leave every trouble to it."""

import json
import logging
import ssl
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import trustme

from storage.errors import Unavailable, UnreadableFrame
from storage.frames import open_frames
from tests.servers import S3_KEYS

FRAME = b"a whole frame"


def test_a_real_server_accepts_the_signature_for_any_key(s3, monkeypatch):
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    store = open_frames("s3://frames/étude 1+1=2")
    keys = [f"1/day/{name}.jpg" for name in ("plain", "a b", "100%25", "~é?#&", "7.aspect1.5-rotation90")]
    store.put("1/day/first.jpg", FRAME)
    store.get("1/day/first.jpg")
    store.delete(["1/day/first.jpg"])
    with monkeypatch.context() as patch, ThreadPoolExecutor(8) as pool:
        for operation in ("get_object", "put_object", "delete_object"):
            patch.setattr(store.client, operation, None)
        list(pool.map(store.put, keys, [key.encode() * 20_000 for key in keys]))
        assert list(pool.map(store.get, keys * 8)) == [key.encode() * 20_000 for key in keys * 8]
        store.delete(keys)
    for key in keys:
        with pytest.raises(UnreadableFrame, match="is not in"):
            store.get(key)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.requests.append(self)
        self.server.seen.append((self.path, self.headers["Authorization"], "User-Agent" not in self.headers))
        fault = self.server.faults.pop(0) if self.server.faults else None
        status, headers, body = 200, {}, FRAME if self.command == "GET" else b""
        if f"/{self.server.region}/" not in self.headers["Authorization"]:
            status, body = 301, b"<Error><Code>PermanentRedirect</Code></Error>"
            headers = {"x-amz-bucket-region": self.server.region}
        elif isinstance(fault, int):
            status, body = fault, b"<Error><Code>Refused</Code></Error>"
        self.close_connection = fault in ("hang up", "cut short")
        if fault != "hang up":
            self.send_response(status)
            for name, value in (headers | {"Content-Length": str(len(body))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body[:5] if fault == "cut short" else body)

    def do_PUT(self):
        assert self.rfile.read(int(self.headers["Content-Length"])) == FRAME
        self.do_GET()


@pytest.fixture
def serve(monkeypatch):
    """Starts a server that misbehaves as told. Each of its `seen` is a path, a signature, and whether it was direct."""

    def start(tls=None):
        server = exits.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.requests, server.seen, server.faults, server.region = [], [], [], "us-east-1"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        exits.callback(server.shutdown)
        address = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        for name, value in (S3_KEYS | {"AWS_ENDPOINT_URL": address}).items():
            monkeypatch.setenv(name, value)
        return server

    with ExitStack() as exits:
        yield start


def read(store, times):
    assert [store.get("1/a.jpg") for _ in range(times)] == [FRAME] * times


def directly(server):
    return [direct for _, _, direct in server.seen]


@pytest.mark.parametrize("fault", ["hang up", "cut short", 503, 403])
def test_a_failed_read_is_left_to_boto3_and_the_next_is_direct_again(serve, fault):
    server, store = serve(), open_frames("s3://frames")
    read(store, 3)
    assert server.requests[1] is server.requests[2], "one connection serves both"
    server.faults.append(fault)
    read(store, 2)
    assert directly(server) == [False, True, True, True, False, True]


@pytest.mark.parametrize("fault", ["hang up", 200, 503, 403])
def test_a_failed_write_is_made_again_by_boto3(serve, fault):
    server, store = serve(), open_frames("s3://frames")
    for faults in ([], [], [fault], []):
        server.faults += faults
        store.put("1/a.jpg", FRAME)
    assert directly(server) == [False, True, True, False, True]
    server.faults += [403] * 2
    with pytest.raises(Unavailable, match="when calling the PutObject"):
        store.put("1/a.jpg", FRAME)


def test_a_refusal_keeps_boto3s_message_and_no_signed_address_is_sent_or_logged(serve, caplog):
    caplog.set_level(logging.INFO)
    server, store = serve(), open_frames("s3://frames", lambda: ["1/other.jpg"])
    read(store, 2)
    server.faults += [403] * 3
    with pytest.raises(Unavailable, match=r"s3://frames/: An error occurred \(Refused\) when calling the GetObject"):
        store.get("1/a.jpg")
    assert {path for path, _, _ in server.seen} == {"/frames/1/a.jpg", "/frames/1/other.jpg"}
    assert "Signature" not in caplog.text


def test_reads_follow_a_bucket_to_its_region(serve):
    server, store = serve(), open_frames("s3://frames")
    server.region = "eu-west-3"
    read(store, 3)
    assert directly(server) == [False, False, True, True]


def test_credentials_that_expire_are_renewed(serve, monkeypatch):
    def issue(key):
        soon = (datetime.now(UTC) + timedelta(minutes=1)).isoformat()
        keys = {"AccessKeyId": key, "SecretAccessKey": "secret", "SessionToken": key, "Expiration": soon}
        Path("keys.json").write_text(json.dumps({"Version": 1} | keys))

    server = serve()
    for name in S3_KEYS:
        monkeypatch.delenv(name)
    Path("config").write_text(
        f"[default]\ncredential_process = {sys.executable} -Sc 'print(open(\"keys.json\").read())'"
    )
    monkeypatch.setenv("AWS_CONFIG_FILE", "config")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", "none")
    issue("FIRST")
    read(store := open_frames("s3://frames"), 2)
    issue("SECOND")
    read(store, 1)
    assert directly(server) == [False, True, True]
    assert "Credential=SECOND/" in server.seen[-1][1]
    assert server.requests[-1].headers["X-Amz-Security-Token"] == "SECOND"


def test_a_proxy_is_never_bypassed(serve, monkeypatch):
    proxy, server = serve(), serve()
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.server_port}")
    monkeypatch.setenv("no_proxy", "other.invalid")
    read(open_frames("s3://frames"), 3)
    assert (len(proxy.seen), server.seen) == (3, [])


def test_only_the_authorities_that_boto3_trusts_are_trusted(serve, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path("authority.pem")
    monkeypatch.setenv("AWS_CA_BUNDLE", "authority.pem")
    server, store = serve(tls), open_frames("s3://frames")
    read(store, 1)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    read(store, 1)  # boto3 still has its first connection
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    read(store, 1)
    assert directly(server) == [False, False, True]
