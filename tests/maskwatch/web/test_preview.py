import io

import pytest
from PIL import Image

from maskwatch.web.preview import coarse_png


def frame(width, height):
    saved, exif = io.BytesIO(), Image.Exif()
    exif[270] = "private"
    Image.new("RGB", (width, height)).save(saved, "JPEG", exif=exif)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("size", "widest_face", "expected"),
    [
        ((1920, 1080), 0, (32, 18)),
        ((1920, 1080), 480, (12, 6)),
        ((900, 1200), 0, (18, 24)),
        ((80, 80), 0, (10, 10)),
        ((4, 4), 0, (1, 1)),
    ],
)
def test_the_whole_picture_is_coarse_and_coarser_for_a_large_face(size, widest_face, expected):
    preview = coarse_png(frame(*size), widest_face)
    assert Image.open(io.BytesIO(preview)).size == expected
    assert b"private" not in preview


def test_a_damaged_frame_has_no_preview():
    assert coarse_png(b"not a picture", 0) is None
