"""A camera's certificate, pixel aspect, rotation and time zone reach the collector, and every reader of its frames."""

import io
import shlex
import ssl
from pathlib import Path

import pytest
import trustme
from PIL import Image

from maskwatch.simulation.picture_routes import still
from maskwatch.simulation.pictures import encode
from maskwatch.simulation.server import CameraServer
from scheduler.pipeline.analyse import BacklogWorker
from scheduler.transfer import back_up
from scheduler.worker import FETCH, INFER, Worker
from storage.errors import UnreadableFrame
from tests.processes import maskwatch, rows
from tests.scheduler.pipeline.test_collect import health, outcomes, round_of_fetches
from tests.studies import Clock, insert_camera, sql, streets


@pytest.fixture
def worker(study):
    with Worker(study, FETCH, clock=Clock()) as worker:
        yield worker


@pytest.fixture
def self_signed():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("www.maker.example").configure_cert(context)
    with CameraServer(tls=context) as server:
        yield server


def test_a_turned_still_keeps_its_bytes_and_is_counted_upright(study, worker, camera_server):
    upright = Image.open(io.BytesIO(streets(1)[0]))
    sent = encode(upright.transpose(Image.Transpose.ROTATE_90).reduce((2, 1)))
    insert_camera(study, url=camera_server.show("a", [sent]), pixel_aspect=2, rotation=90)
    round_of_fetches(worker)
    # A later change of the settings is for later frames.
    sql(study, "UPDATE cameras SET rotation = 0")
    ((key, size),) = sql(study, "SELECT frame_key, frame_bytes FROM captures")
    assert study.frames.get_original(key) == sent
    assert study.frames.find(key.partition(".")[0]) == (key, size) == (key, len(sent))
    assert Image.open(io.BytesIO(study.frames.get(key))).size == upright.size

    with Worker(study, INFER) as infer:
        assert BacklogWorker(infer).step() == 1
    ((faces,),) = sql(study, "SELECT masked + unmasked FROM daily_mask_rates")
    assert faces > 0
    back_up(study, Path("backup"), lambda _: None)
    assert Path("backup/frames", key).read_bytes() == sent

    study.frames.put(key, sent[:900])
    with pytest.raises(UnreadableFrame):
        study.frames.get(key)


def test_time_fields_use_the_cameras_zone(study, worker, camera_server):
    camera_server.add("/2020-11-02/21.jpg", still)
    insert_camera(study, url=camera_server.url("/{%Y-%m-%d/%H}.jpg"), timezone="asia/tokyo")
    round_of_fetches(worker)
    assert outcomes(study) == ["ok"]


@pytest.mark.parametrize("study", ["sqlite"], indirect=True)
def test_the_failure_prints_the_command_that_pins_the_certificate(study, worker, self_signed):
    insert_camera(study, "Old Quay", url=self_signed.url("/still"))
    round_of_fetches(worker)
    _, *arguments = shlex.split(health(worker)[0].why.partition("run: ")[2])
    maskwatch(*arguments)
    round_of_fetches(worker, after=450)
    assert outcomes(study) == ["offline", "ok"]


def test_cameras_test_takes_the_settings_and_an_added_cameras_own(laptop, self_signed):
    url = self_signed.url("/still")
    pin = rows("cameras", "test", url, code=1)[0]["detail"].split()[-1]
    insert_camera(laptop, url=url, certificate=pin.upper(), rotation=90)
    (row,) = rows("cameras", "test", "plaza", "--pixel-aspect", "2", "--save", "now.jpg")
    with Image.open("now.jpg") as saved:
        assert saved.size == (row["width"], row["height"]) == (360, 1280)
