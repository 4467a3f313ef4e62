import io
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from maskwatch.archive.times import from_exif, from_name
from maskwatch.errors import InputError


@pytest.mark.parametrize(
    ("stem", "time"),
    [
        ("times_square_1604318400", "2020-11-02T12:00:00+00:00"),
        ("cam_2_1604318400.25", "2020-11-02T12:00:00.250000+00:00"),
        ("1604318400500", "2020-11-02T12:00:00.500000+00:00"),
        ("20201102_235959", "2020-11-02T23:59:59"),
        ("cam17_20201102235959", "2020-11-02T23:59:59"),
        ("20201102_235959-0100", "2020-11-02T23:59:59"),
        ("2020-11-02T12-30-05Z", "2020-11-02T12:30:05+00:00"),
        ("20201102T123005-0500", "2020-11-02T12:30:05-05:00"),
        ("2020-11-02T12:30:05-05", "2020-11-02T12:30:05-05:00"),
        ("2020-11-02T12-30-05-05-00", "2020-11-02T12:30:05-05:00"),
        ("quay 2020-11-02 12:30:05.5+05:30", "2020-11-02T12:30:05.500000+05:30"),
        ("Screenshot 2020-11-02 at 1.30.05 PM", "2020-11-02T13:30:05"),
        ("2020-11-02T12:30", "2020-11-02T12:30:00"),
        ("2020-11-02T12-30-05-123Z", "2020-11-02T12:30:05.123000+00:00"),
        ("20201102_123005-UTC", "2020-11-02T12:30:05+00:00"),
        ("2020-11-02 12.30.05 UTC+2", "2020-11-02T12:30:05+02:00"),
        ("2020-11-02 12.30.05 GMT-05", "2020-11-02T12:30:05-05:00"),
        ("2020-11-02 12.30.05 -0500", "2020-11-02T12:30:05-05:00"),
        ("2020-11-02_12h30m05s_+0100", "2020-11-02T12:30:05+01:00"),
        ("2020-11-02_01-30-05_PM_quay", "2020-11-02T13:30:05"),
        ("20201102_123005_amsterdam", "2020-11-02T12:30:05"),
        ("20201102_123005_001", "2020-11-02T12:30:05"),
        ("20201102_070000_1604318400", "2020-11-02T12:00:00+00:00"),
        ("cam_17", None),
        ("cam_0000000017", None),
        ("20201102_0017", None),
        ("2020-11-02", None),
        ("20201345_120000", None),
    ],
)
def test_times_in_names(stem, time):
    found = from_name(stem)
    assert (found and found.isoformat()) == time


def test_a_serial_number_is_not_taken_for_the_time():
    with pytest.raises(InputError, match="two different times"):
        from_name("20201102_120000_1234567890")


@given(st.datetimes(datetime.fromisoformat("2002-01-01"), datetime.fromisoformat("2030-01-01"), timezones=st.just(UTC)))
def test_iso_and_epoch_names_read_back(moment):
    assert from_name(f"cam 3_{moment.isoformat()}") == from_name(f"cam_3_{moment.timestamp():.6f}") == moment


@pytest.mark.parametrize(
    ("taken", "offset", "time"),
    [
        ("2020:11:02 12:30:05", "-05:00", "2020-11-02T12:30:05-05:00"),
        ("2020:11:02 12:30:05", "   :  ", "2020-11-02T12:30:05"),
        ("0000:00:00 00:00:00", "", None),
    ],
)
def test_times_in_exif(taken, offset, time):
    exif, file = Image.Exif(), io.BytesIO()
    exif.get_ifd(ExifTags.IFD.Exif).update(
        {ExifTags.Base.DateTimeOriginal: taken, ExifTags.Base.OffsetTimeOriginal: offset}
    )
    Image.new("RGB", (8, 8)).save(file, "JPEG", exif=exif)
    found = from_exif(file.getvalue())
    assert (found and found.isoformat()) == time
