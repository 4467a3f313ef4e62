"""The compose stack at work, on local servers, behind a proxy that Docker injects and that answers nothing."""

import json
import re
import socket
import subprocess
from contextlib import ExitStack

import psycopg2
import pytest
import redis
import requests

from scheduler.settings import Settings, load_settings
from scheduler.study import Study
from storage.errors import StorageError
from storage.frames import open_frames
from tests.compose import OLD_PASSWORD, Stack
from tests.processes import Service, maskwatch, rows
from tests.servers import program, wait_for
from tests.studies import daily, insert_camera, sql, streets

PASSWORDS = ("POSTGRES_PASSWORD", "REDIS_PASSWORD", "S3_PASSWORD")
COLUMNS = "camera, SUM(frames), SUM(masked), SUM(unmasked), SUM(unsure)"


@pytest.fixture
def stack():
    with ExitStack() as exits:
        yield Stack(exits)


def can_log_in(url, password):
    try:
        psycopg2.connect(url, password=password).close()
    except psycopg2.OperationalError as error:
        assert "password authentication failed" in str(error)
        return False
    return True


def test_an_old_database_keeps_its_rows_and_takes_each_new_password(stack):
    old_url = f"postgresql://maskwatch:{OLD_PASSWORD}@127.0.0.1:{stack.postgres.port}/maskwatch"
    maskwatch("migrate", env={"MASKWATCH_DATABASE_URL": old_url})
    with Study(Settings(database_url=old_url)) as study:
        insert_camera(study, "quay", "http://127.0.0.1:1/quay.jpg")

    stack.start_servers("postgres")
    generated = stack.secret("postgres")
    assert re.fullmatch("[0-9a-f]{48}", generated)
    assert not can_log_in(old_url, OLD_PASSWORD)

    stack.start_servers("postgres", **dict.fromkeys(PASSWORDS, "from-env.1"))
    assert not can_log_in(old_url, generated)
    assert ":from-env.1@" in stack.database_url
    assert [row["name"] for row in rows("cameras", "list", env=stack.settings("beat"))] == ["quay"]

    stack.start_servers("postgres")
    assert can_log_in(old_url, generated)


def test_redis_needs_its_password_which_is_on_no_command_line(stack):
    stack.start_servers("redis")
    server = stack.servers["redis"]
    for password in (None, OLD_PASSWORD):
        with (
            pytest.raises(redis.AuthenticationError),
            redis.Redis("127.0.0.1", server.port, 0, password, retry=None) as client,
        ):
            client.ping()
    assert stack.secret("redis") not in str(server.process.args)


def speaks_plain_grpc(port):
    with socket.create_connection(("127.0.0.1", port), 30) as connection:
        connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        return bool(connection.recv(9))


def test_old_frames_stay_and_neither_the_old_key_nor_the_grpc_port_works(stack, monkeypatch):
    def store():
        for name, value in stack.settings("fetch").items():
            monkeypatch.setenv(name, value)
        return open_frames(load_settings().frames)

    stack.start_servers("s3", **dict.fromkeys(PASSWORDS, OLD_PASSWORD))
    old = store()
    old.put("1/frame.jpg", b"a frame")
    stack.start_servers("s3", POSTGRES_PASSWORD="unused", REDIS_PASSWORD="unused")
    assert store().get("1/frame.jpg") == b"a frame"
    with pytest.raises(StorageError, match="SignatureDoesNotMatch"):
        old.get("1/frame.jpg")
    assert "redirected to leader" not in (stack.servers["s3"].folder / "log").read_text()
    assert not speaks_plain_grpc(stack.servers["s3"].port + 10000)
    assert speaks_plain_grpc(stack.servers["s3"].ports["filer"] + 10000), "the filer's port shows that the check works"


def test_a_password_that_would_break_an_address_is_refused(stack):
    with pytest.raises(AssertionError, match=r"The redis password in \.env .* use letters"):
        stack.start_servers("redis", REDIS_PASSWORD="p@ss/word")


def totals(study):
    return sql(study, f"SELECT {COLUMNS} FROM daily_mask_rates GROUP BY camera ORDER BY camera")


def collect_photos(study, server, photos, run):
    """Seventeen cameras show the photos in turn."""
    for n in range(17):
        insert_camera(study, f"c{n}", server.show(f"{run}{n}", photos[n::17]), min_interval=1, max_interval=2)
    wait_for(lambda: sum(row[1] for row in totals(study)) == len(photos), 120, "every photo to be counted")
    return totals(study)


def test_real_photos_give_the_same_rates_through_both_runners(shared_data, stack, laptop, camera_server):
    folder = shared_data / "dev" / "tight"
    photos = [file.read_bytes() for file in sorted((folder / "images").iterdir())]
    with Service("run", "--no-dashboard"):
        embedded = collect_photos(laptop, camera_server, photos, "embedded")
    assert collect_photos(stack.up(), camera_server, photos, "distributed") == embedded
    stack.down()

    labels = [face["category_id"] for face in json.loads((folder / "annotations.json").read_text())["annotations"]]
    masked, unmasked = (sum(row[column] for row in embedded) for column in (2, 3))
    assert masked / (masked + unmasked) == pytest.approx(
        labels.count(1) / (labels.count(1) + labels.count(2)), abs=0.04
    )


def test_a_laptop_study_moves_to_the_stack_and_survives_a_restore(stack, laptop, camera_server):
    url = camera_server.show("quay", streets(2))
    maskwatch("run", url, "--once", "--timezone", "Asia/Tokyo")
    study, settings = stack.up(), stack.settings("migrate")
    requests.get(stack.local(stack.services["s3"]["healthcheck"]["test"][-1]), timeout=10).raise_for_status()
    maskwatch("transfer", laptop.settings.home, env=settings)
    assert rows("rates", env=settings) == rows("rates") != []
    assert "already has cameras" in maskwatch("transfer", laptop.settings.home, env=settings, code=1).stderr

    maskwatch("cameras", "edit", totals(study)[0][0], "--interval", "1-2", env=settings)
    maskwatch("cameras", "add", "new", camera_server.show("new", streets(1, seed=1)), env=settings)
    wait_for(lambda: [row[1] for row in totals(study)] == [2, 1], what="collection to go on")
    stack.down()

    backup, restored = "maskwatch.dump", stack.postgres.new_database()
    subprocess.run([program("pg_dump"), "-Fc", "-f", backup, stack.database_url], check=True)
    subprocess.run([program("pg_restore"), "--no-owner", "--single-transaction", "-d", restored, backup], check=True)
    with Study(Settings(database_url=restored)) as again:
        sql(again, "DELETE FROM analyses")
        maskwatch("reanalyse", env=settings | {"MASKWATCH_DATABASE_URL": restored})
        assert daily(again) == daily(study)
