import stat
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from storage.errors import NotDeleted, StorageError, Unavailable, UnreadableFrame
from storage.folder import FolderStore
from storage.frames import open_frames
from tests.servers import S3_KEYS


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path, monkeypatch):
    if request.param == "folder":
        return open_frames(str(tmp_path / "frames"))
    server = request.getfixturevalue("s3")
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    return open_frames("s3://made-on-first-use/" + tmp_path.name)


def test_frames_are_kept_found_and_deleted(store):
    assert store.find("1/2020-11-02/7_1") is None
    store.put("1/2020-11-02/7_1.jpg", b"first")
    store.put("1/2020-11-02/7_12.png", b"another")
    assert store.get("1/2020-11-02/7_1.jpg") == b"first"
    assert store.find("1/2020-11-02/7_1") == ("1/2020-11-02/7_1.jpg", 5)
    assert [store.size(f"1/2020-11-02/7_1.{kind}") for kind in ("jpg", "png")] == [5, None]
    store.delete(["1/2020-11-02/7_1.jpg", "1/2020-11-02/never.jpg"])
    with pytest.raises(UnreadableFrame):
        store.get("1/2020-11-02/7_1.jpg")
    assert store.get("1/2020-11-02/7_12.png") == b"another"


def test_the_folder_is_private(tmp_path):
    FolderStore(tmp_path / "frames").put("1/day/a.jpg", b"x")
    assert stat.S_IMODE((tmp_path / "frames").stat().st_mode) == 0o700


def test_an_unmounted_folder_is_an_outage_not_a_loss(tmp_path):
    with pytest.raises(Unavailable):
        FolderStore(tmp_path / "unmounted", lambda: ["1/day/a.jpg"]).get("1/day/a.jpg")


def test_a_full_disk_leaves_no_part_of_a_frame(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(Unavailable, match="No space left"):
        FolderStore(tmp_path / "frames").put("1/day/a.jpg", b"x")
    assert list((tmp_path / "frames/1/day").iterdir()) == []


def test_a_wrong_key_is_an_outage(s3, monkeypatch):
    for name, value in (s3.environment | {"AWS_SECRET_ACCESS_KEY": "wrong"}).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(Unavailable):
        open_frames("s3://frames").get("ready")


@pytest.mark.parametrize("url", ["s3://", "s3:/frames", "s3://key:secret@bucket", "https://127.0.0.1/bucket"])
def test_bad_urls_are_named(url):
    with pytest.raises(StorageError, match="s3://bucket/prefix"):
        open_frames(url)


@pytest.fixture
def answering(monkeypatch):
    """An S3 store on a server that answers each key as told, for answers that SeaweedFS never gives."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, code = answers[self.path.rpartition("/")[2]]
            body = f"<Error><Code>{code}</Code></Error>".encode() if code else b""
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_DELETE = do_GET

    answers = {}
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name, value in (S3_KEYS | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}"}).items():
            monkeypatch.setenv(name, value)
        yield open_frames("s3://frames", lambda: list(answers)), answers
        server.shutdown()


def test_a_missing_key_is_deleted_on_google_cloud_storage_and_a_held_one_stops_no_other(answering):
    store, answers = answering
    answers |= {"missing": (404, "NoSuchKey"), "held": (403, "AccessDenied"), "plain": (204, None)}
    store.delete(["missing", "plain"])
    with pytest.raises(NotDeleted) as raised:
        store.delete(list(answers))
    assert raised.value.keys == {"held"}


def test_a_refused_object_is_unreadable_only_while_others_are_served(answering):
    store, answers = answering
    answers |= {"archived": (403, "InvalidObjectState"), "plain": (200, None)}
    with pytest.raises(UnreadableFrame, match="archived"):
        store.get("archived")
    answers["plain"] = (403, "AccessDenied")
    with pytest.raises(Unavailable):
        store.get("archived")
