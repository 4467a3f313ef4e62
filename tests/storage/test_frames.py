import stat

import pytest

from storage.errors import MissingFrame, StorageError, Unavailable
from storage.frames import FolderStore, open_frames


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
    with pytest.raises(MissingFrame):
        store.get("1/2020-11-02/7_1.jpg")
    assert store.get("1/2020-11-02/7_12.png") == b"another"


def test_the_folder_is_private(tmp_path):
    FolderStore(tmp_path / "frames").put("1/day/a.jpg", b"x")
    assert stat.S_IMODE((tmp_path / "frames").stat().st_mode) == 0o700


def test_an_unmounted_folder_is_an_outage_not_a_loss(tmp_path):
    with pytest.raises(Unavailable):
        FolderStore(tmp_path / "unmounted").get("1/day/a.jpg")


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
