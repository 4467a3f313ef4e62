"""A picture's size and shape: pixels that are not square, cameras on their side, and headers that mislead."""

import io
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from collector.fetch import fetch
from inference.pictures import decode
from maskwatch.simulation.pictures import SMALL, encode, view
from maskwatch.simulation.video import encode_video

VIEW = view(0)
HALF_WIDTH, HALF_HEIGHT = VIEW.resize((320, 360)), VIEW.resize((640, 180))
ON_ITS_SIDE = VIEW.transpose(Image.Transpose.ROTATE_90)


def assert_shows_the_view(result):
    assert result.outcome == "ok", result.detail
    assert (result.picture.width, result.picture.height) == SMALL
    assert np.abs(decode(result.picture.data) - np.asarray(VIEW, int)).mean() < 6


def streamed(server, data):
    return server.add("/live", lambda exchange: exchange.stream([data], "video/mp2t"))


@pytest.mark.parametrize(
    ("sent", "codec", "stated", "settings"),
    [
        (HALF_WIDTH, "h264", "2/1", {}),
        (HALF_HEIGHT, "h264", "1/2", {}),
        (HALF_WIDTH, "h264", "1/1", {"pixel_aspect": 2}),
        (VIEW, "h264", "4/3", {"pixel_aspect": 1}),
        (VIEW, "h264", "100/1", {}),
        (ON_ITS_SIDE.resize((180, 640)), "h264", "2/1", {"rotation": 90}),
        (HALF_WIDTH, "h265", "16", {}),
    ],
)
def test_video_gets_the_shape_that_it_states_or_that_the_camera_is_given(server, sent, codec, stated, settings):
    # x265 takes the number of an entry in the standard's table, where 16 is 2:1.
    options = {"x264-params": f"sar={stated}"} if codec == "h264" else {"x265-params": f"log-level=none:sar={stated}"}
    assert_shows_the_view(fetch(streamed(server, encode_video([sent] * 3, codec, options=options)), **settings))


def test_a_containers_rotation_is_honoured(server):
    with av.open(data := io.BytesIO(), "w", "matroska") as output:
        stream = output.add_stream("libx264", Fraction(25), width=360, height=640)
        # PyAV counts anticlockwise.
        stream.set_display_rotation(-90)
        output.mux(stream.encode(av.VideoFrame.from_image(ON_ITS_SIDE)) + stream.encode())
    assert_shows_the_view(fetch(streamed(server, data.getvalue())))


def turned_by_exif(image):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encode(image.transpose(Image.Transpose.ROTATE_90), exif=exif)


@pytest.mark.parametrize(
    ("sent", "settings"),
    [
        (encode(HALF_WIDTH), {"pixel_aspect": 2.0}),
        (encode(ON_ITS_SIDE), {"rotation": 90}),
        (encode(VIEW.rotate(180).convert("P", palette=Image.Palette.ADAPTIVE), "PNG"), {"rotation": 180}),
        (encode(HALF_HEIGHT.transpose(Image.Transpose.ROTATE_270), "WEBP"), {"pixel_aspect": 2, "rotation": 270}),
        (turned_by_exif(VIEW), {}),
        (turned_by_exif(HALF_WIDTH), {"pixel_aspect": 2}),
    ],
    ids=range(6),
)
def test_a_still_is_corrected_and_keeps_its_bytes(server, sent, settings):
    result = fetch(server.show("a", [sent]), **settings)
    assert_shows_the_view(result)
    assert result.picture.original == sent


def test_a_new_setting_does_not_make_a_frozen_picture_new(camera):
    subject = camera("/frozen-clock")
    assert [subject.fetch().outcome, subject.fetch(rotation=90, pixel_aspect=2).outcome] == ["ok", "stale"]


@pytest.mark.parametrize("settings", [{"rotation": 45}, {"pixel_aspect": 0}, {"pixel_aspect": float("nan")}])
def test_an_impossible_setting_is_named(server, settings):
    result = fetch(server.url("/still"), **settings)
    assert (result.outcome, result.detail.split()[0]) == ("bad_address", *settings)


@pytest.mark.parametrize("flaw", [b"\xff\xfe\x00\x66" + bytes(140), b"\x0a" * 7, b"\xff\xff"])
def test_a_jpeg_with_a_flawed_header_has_its_true_size(server, flaw):
    data = encode(view(0, (1920, 1080))).replace(b"\xff\xc0", flaw + b"\xff\xc0", 1) + b"dhav\x59\x19\x01\x00"
    picture = fetch(server.show("a", [data])).picture
    assert (picture.height, picture.width) == decode(picture.data).shape[:2] == (1080, 1920)
