import io
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from inference.formats import FORMATS
from inference.pictures import DAMAGED, TOO_LARGE, Unreadable, decode
from tests.inference.scenes import portrait


def saved(form, mode="RGB", **options):
    Image.fromarray(portrait()[100:260, 100:300]).convert(mode).save(data := io.BytesIO(), form, **options)
    return data.getvalue()


@pytest.mark.parametrize(
    ("form", "mode", "options"),
    [
        *((form, "RGB", {}) for form in FORMATS),
        *(("JPEG", mode, {}) for mode in ("L", "CMYK")),
        *(("PNG", mode, {}) for mode in ("L", "P", "RGBA")),
        ("JPEG", "RGB", {"progressive": True}),
    ],
)
def test_pictures_decode_to_rgb(form, mode, options):
    data = saved(form, mode, **options)
    expected = np.asarray(Image.open(io.BytesIO(data)).convert("RGB"), float)
    assert np.abs(decode(data) - expected).mean() < 1.5


def test_a_phones_photo_is_turned_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert np.abs(decode(saved("JPEG", exif=exif)) - np.rot90(decode(saved("JPEG")), -1).astype(float)).mean() < 1


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "BMP"]), st.floats(0, 0.98), st.booleans())
def test_a_truncated_picture_is_refused(form, share, end_marker):
    data = saved(form)
    assert isinstance(decode(data[: int(len(data) * share)] + b"\xff\xd9" * end_marker), Unreadable)


def test_stray_bytes_that_cameras_write_do_no_harm():
    data = saved("JPEG")
    for odd in (
        data + b"\r\n--boundary",
        data[:-2] + b"\x01" * 20 + data[-2:],
        data.replace(b"\xff\xc4", b"\0\0\xff\xc4", 1),
    ):
        assert np.abs(decode(odd) - decode(data).astype(float)).mean() < 1
    assert decode(data.replace(b"\xff\xc4", b"\0\0\xff\xc4", 1)[:3000]) == DAMAGED


@pytest.mark.parametrize("size", [(9000, 9000), (12000, 12000), (60000, 60000), (20000, 10)])
def test_a_huge_picture_is_refused_from_its_header(size):
    data = bytearray(saved("JPEG"))
    at = data.index(b"\xff\xc0") + 5
    data[at : at + 4] = b"".join(side.to_bytes(2) for side in size)
    assert decode(bytes(data)) == TOO_LARGE


@given(st.sampled_from(FORMATS), st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=4))
def test_damage_never_raises(form, changes):
    data = bytearray(saved(form))
    for place, value in changes:
        data[place] = value
    with warnings.catch_warnings(action="ignore"):
        result = decode(bytes(data))
    assert isinstance(result, Unreadable) or (result.dtype, result.shape[2]) == (np.uint8, 3)
