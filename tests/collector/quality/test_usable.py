"""Which pictures are whole and usable."""

import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from collector.deadline import Deadline
from collector.decoding.images import DecodedPicture, decode
from collector.errors import FetchError
from collector.quality.frozen import why_frozen
from collector.quality.usable import why_unusable
from collector.state import CameraState
from maskwatch.simulation.pictures import SMALL, card, encode, smeared, view, with_clock

TINY = view(0, (160, 90))
WHOLE = {
    "baseline": encode(TINY),
    "progressive": encode(TINY, progressive=True),
    "restarts": encode(TINY, restart_marker_rows=1),
    "png": encode(TINY, "PNG"),
    "webp": encode(TINY, "WEBP"),
}


def frame(picture, **options):
    return decode(picture if isinstance(picture, bytes) else encode(picture, **options), Deadline(60))


def verdicts(pictures):
    state, found = CameraState(), []
    for picture in pictures:
        picture = picture if isinstance(picture, DecodedPicture) else frame(picture)
        repeat = why_frozen(picture, state, state)
        found.append("unusable" if why_unusable(picture) else "stale" if repeat else "ok")
    return found


ORDINARY = {
    **WHOLE,
    **{f"jpeg {mode}": encode(TINY.convert(mode)) for mode in ("L", "CMYK")},
    **{f"jpeg {kind}": encode(TINY, subsampling=kind) for kind in ("4:4:4", "4:2:2")},
    **{f"png {mode}": encode(TINY.convert(mode), "PNG") for mode in ("L", "LA", "P", "RGBA")},
    "jpeg rgb": encode(TINY, keep_rgb=True, subsampling=0),
    "padding before the end": WHOLE["baseline"][:-2] + bytes(40) + b"\xff\xd9",
    "padding in the header": WHOLE["baseline"].replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
    "png with a clear colour": encode(TINY.convert("P"), "PNG", transparency=bytes([0, 128, 255])),
    "16-bit png": encode(Image.fromarray(np.asarray(TINY.convert("L"), np.uint16) * 257), "PNG"),
    "lossless webp": encode(TINY, "WEBP", lossless=True),
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_every_ordinary_picture_is_read(kind):
    assert np.abs(frame(ORDINARY[kind]).thumbnail - np.asarray(TINY.convert("L"), int)).mean() < 15
    assert verdicts([ORDINARY[kind]]) == ["ok"]


def test_a_jpeg_without_huffman_tables_is_read():
    """MJPEG cameras leave the standard tables out."""
    data = WHOLE["baseline"]
    assert verdicts([data[: data.index(b"\xff\xc4")] + data[data.index(b"\xff\xda") :]]) == ["ok"]


@given(st.sampled_from(list(WHOLE)), st.floats(0, 0.98), st.booleans())
def test_a_picture_cut_anywhere_is_refused(kind, share, padded):
    data = WHOLE[kind]
    with pytest.raises(FetchError):
        frame(data[: int(len(data) * share)] + b"\xff\xd9" * (padded and kind in ("baseline", "restarts")))


@pytest.mark.parametrize("kind", ["padding in the header", "baseline"])
@pytest.mark.parametrize("ending", [b"", b"\xff\xd9"])
def test_a_harmless_flaw_does_not_hide_a_cut(kind, ending):
    with pytest.raises(FetchError):
        frame(ORDINARY[kind][:-200] + ending)


@given(st.sampled_from(list(WHOLE)), st.lists(st.tuples(st.integers(0, 700), st.integers(0, 255)), max_size=6))
def test_damage_raises_nothing_else(kind, changes):
    data = bytearray(WHOLE[kind])
    for position, value in changes:
        data[position] = value
    with suppress(FetchError):
        assert verdicts([bytes(data)])[0] in ("ok", "unusable")


def test_a_jpeg_that_would_hold_a_decoder_for_minutes_is_refused():
    data = encode(view(0), progressive=True)
    last_scan = data[data.rindex(b"\xff\xda") :][:12]
    with pytest.raises(FetchError, match="scans"):
        frame(data[:-2] + last_scan * 5000 + data[-2:])


def half_filled(colour):
    image = view(0)
    image.paste(colour, (0, 200, *SMALL))
    return image


UNUSABLE = {
    "black": Image.new("RGB", SMALL),
    "black with a clock": with_clock(Image.new("RGB", SMALL), 7),
    "card": card(),
    "small card": card("No signal").resize((320, 240)),
    "grey with ghosts": Image.blend(Image.new("RGB", SMALL, (128, 128, 128)), view(0), 0.03),
    "grey lower half": half_filled((128, 128, 128)),
    "green lower half": half_filled((0, 135, 0)),
    "smeared": smeared(view(0), 0.3),
}


@pytest.mark.parametrize("kind", UNUSABLE)
def test_what_is_not_a_view(kind):
    assert verdicts([UNUSABLE[kind]]) == ["unusable"]


@pytest.mark.parametrize("colour", ["black", "white"])
def test_a_bar_or_privacy_mask_is_no_fault(colour):
    assert verdicts([half_filled(colour)]) == ["ok"]


def test_the_real_cards_and_smear_are_refused(shared_data):
    assert set(verdicts(path.read_bytes() for path in (shared_data / "offline").iterdir())) == {"unusable"}


@pytest.mark.parametrize("folder", ["square", "dev/empty/images", "dev/tight/images", "dev/street/images"])
def test_real_photos_in_turn_are_all_kept(shared_data, folder):
    assert set(verdicts(path.read_bytes() for path in sorted((shared_data / folder).iterdir()))) == {"ok"}


@pytest.mark.parametrize("tone", [lambda v: v, lambda v: v // 12, lambda v: v**3 // 255**2, lambda v: 115 + v // 8])
def test_real_streets_are_kept_in_grey_darkness_and_fog(shared_data, tone):
    images = [
        Image.open(io.BytesIO(path.read_bytes())) for path in sorted((shared_data / "dev/empty/images").iterdir())
    ]
    for image in images:
        image.draft("L", (640, 360))
    assert set(verdicts(image.convert("L").point(tone) for image in images)) == {"ok"}
