import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from maskwatch.archive.choices import TimeSource
from maskwatch.archive.dating import Dater
from maskwatch.archive.scanning import read_archive
from maskwatch.archive.timestamps import exif_time, wall_clock
from maskwatch.errors import InputError

START = datetime.fromisoformat("2020-11-23T09:50:00")
TIMES = [START + timedelta(hours=hours) for hours in (0, 3, 6, 24)]
EARLY = [time - timedelta(days=21) for time in TIMES]  # the 2nd and 3rd, which could be months
DECEMBER = [START + timedelta(days=days) for days in (28, 29, 30)]


def write(template, times, exif=None, root="archive"):
    """`exif` is how far the time in EXIF is ahead."""
    for n, time in enumerate(times, 1):
        path = Path(root, time.strftime(template).format(n=n, epoch=int(time.replace(tzinfo=UTC).timestamp())))
        path.parent.mkdir(parents=True, exist_ok=True)
        tags = Image.Exif()
        if exif is not None:
            tags[ExifTags.Base.DateTime] = f"{time + exif:%Y:%m:%d %H:%M:%S}"
        Image.new("RGB", (8, 8)).save(path, "JPEG", exif=tags, comment=str(path))
    return Path(root)


def read(*patterns, **options):
    """The times of each camera, to the second."""
    archive = read_archive(Path("archive"), None, patterns, Dater(**options))
    return {
        name: [wall_clock(f.taken).replace(microsecond=0) for f in files] for name, files in archive.cameras.items()
    }


def stopped(cause):
    """The patterns that the message offers."""
    with pytest.raises(InputError, match=cause) as raised:
        read()
    return re.findall(r"--pattern '(.*?)'", str(raised.value))


def from_name(stem):
    with TemporaryDirectory() as root:
        Path(root, f"{stem}.jpg").touch()
        return next((files[0].taken for files in read_archive(Path(root), "a").cameras.values()), None)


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
    with pytest.raises(InputError, match="could be"):
        from_name("20201102_120000_1234567890")


@given(st.datetimes(datetime.fromisoformat("2010-01-01"), datetime.fromisoformat("2026-01-01"), timezones=st.just(UTC)))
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
    exif, file = Image.Exif(), Path("a.jpg")
    exif.get_ifd(ExifTags.IFD.Exif).update(
        {ExifTags.Base.DateTimeOriginal: taken, ExifTags.Base.OffsetTimeOriginal: offset}
    )
    Image.new("RGB", (8, 8)).save(file, "JPEG", exif=exif)
    found = exif_time(file)
    assert (found and found.isoformat()) == time


@pytest.mark.parametrize(
    "template",
    [
        "192.0.2.64_01_%Y%m%d%H%M%S12{n}_TIMING.jpg",  # Hikvision
        "%Y-%m-%d/001/jpg/%H/%M/%S[R][0@0][0].jpg",  # Dahua
        "%Y-%m-%d/001/jpg/%H/%M.%S[M][0@0][0].jpg",
        "%Y-%m-%d/pic_001/%H/%H.%M.%S[M][0@0][0].jpg",
        "%Y-%m-%d/001_%Y%m%d%H%M%S_[M][0@0][0].jpg",
        "image%y-%m-%d_%H-%M-%S-0{n}.jpg",  # Axis
        "0{n}-%Y%m%d%H%M%S-00.jpg",  # motion
        "0{n}--%Y-%m-%d---%H-%M-%S-snapshot.jpg",
        "%Y/%m/%d/host:camera-%H:%M:%S-snapshot.jpg",
        "%Y-%m-%d/%H-%M-%S.jpg",  # motionEye
        "%Y/%m/%d/%H/%M/%S.jpg",
        "%Y/%m/%d/Quay_01_%Y%m%d%H%M%S.jpg",  # Reolink
        "%Y%m%d/images/A%y%m%d%H%M%S1{n}.jpg",
        "Img_%Y-%m-%d/Snap_%H%M%S_02{n}_1.jpg",  # ACTi
        "Entrance-%Y-%m-%d@%H%M%S.jpg",
        "%Y%m%d/%H%M/quay.jpg",
        "%Y%m%d/%H%M.jpg",
        "%d.%m.%Y/%H-%M.jpg",
        "roads_%Y%m%d_%H%M_A1.jpg",
        "%Y%m%d%H%M.jpg",
        "%Y-%m-%d-%H%M.jpg",
        "cam.{epoch}.00433.jpg",
        "front-{epoch}.123456-ab{n}xyz.jpg",  # Frigate
        "image{epoch}.jpg",
        "%d-%m-%Y_%H.%M.%S.jpg",
        "%m-%d-%Y %I.%M.%S %p.jpg",
        "%d%m%Y_%H%M%S.jpg",
        "%d%b%Y_%H-%M.jpg",
        "%B %d, %Y at %H.%M.jpg",
        "camera.quay_%Y-%m-%d %H:%M:%S.123456+01:00.jpg",  # Home Assistant
        "1234567890_%Y%m%d_%H%M%S.jpg",
        "20201123090000_%Y%m%d%H%M%S.jpg",
    ],
)
def test_what_recorders_write(template):
    write(f"a/{template}", TIMES)
    assert read() == {"a": TIMES}


def test_numbers_without_leading_zeros():
    write("a/2020-11-2-9-5-0.jpg", [START])
    assert read() == {"a": [datetime.fromisoformat("2020-11-02T09:05")]}


@pytest.mark.parametrize("template", ["%d-%m-%Y_%H.%M.%S.jpg", "cam_%m.%d.%Y/%H%M%S.jpg"])
def test_an_ambiguous_date_stops_the_import_and_one_offered_pattern_is_right(template):
    write(f"a/{template}", EARLY)
    assert [read(pattern) == {"a": EARLY} for pattern in stopped("could be")].count(True) == 1


def test_a_year_of_two_digits_is_never_assumed():
    write("a/%y%m%d%H%M%S.jpg", EARLY)
    (reason,) = read_archive(Path("archive")).skipped
    assert "--pattern '%y%m%d%H%M%S'" in reason
    with pytest.raises(InputError, match="2011-02-12 10:00 or 2020-11-02 12:10"):
        from_name("201102121000")


@pytest.mark.parametrize("witness", ["exif", "folder", "file time", "another file"])
def test_other_evidence_settles_day_and_month(witness):
    times = EARLY + TIMES[:1] * (witness == "another file")
    folder = "%Y-%m/" * (witness == "folder")
    root = write(f"a/{folder}%d-%m-%Y_%H.%M.jpg", times, timedelta() if witness == "exif" else None)
    for path, time in zip(sorted(root.glob("a/*.jpg")), times * (witness == "file time"), strict=False):
        os.utime(path, (time.replace(tzinfo=UTC).timestamp(),) * 2)
    assert read() == {"a": times}


@pytest.mark.parametrize("template", ["lapse20201221095000-{n:05}.jpg", "door-%m%d%H%M%S.jpg", "1234567890_{n}.jpg"])
def test_a_name_that_is_not_the_time_of_capture_stops_the_import(template):
    write(f"a/{template}", DECEMBER)
    stopped("recording started|of some year")
    write(f"a/{template}", DECEMBER, exif=timedelta())
    stopped("its EXIF says 2020-12-2")
    assert read(time_from=TimeSource.exif) == {"a": DECEMBER}


def test_several_recordings_named_after_their_starts():
    for start in TIMES:
        write("a/%Y%m%d_%H%M%S_{n:04}.jpg", [start] * 3)
    stopped("recording started")


def test_exif_in_another_zone_needs_the_names_zone():
    write("a/%Y%m%d-%H%M%S.jpg", TIMES, exif=timedelta(hours=-5))
    stopped("--clock-zone")
    assert read(zone_is_stated=True) == read(time_from=TimeSource.path) == {"a": TIMES}


def test_epoch_names_agree_with_exif_in_any_zone():
    write("a/{epoch}.jpg", TIMES, exif=timedelta(hours=9))
    assert read() == {"a": TIMES}


def test_folders_of_other_days_stop_the_import_unless_they_name_the_first():
    write("a/2020-11-23/%Y%m%d-%H%M%S.jpg", TIMES + DECEMBER)
    assert read() == {"a": TIMES + DECEMBER}
    write("a/2020-10-01/%Y%m%d-%H%M%S.jpg", EARLY)
    stopped("its folder has another date")


def test_exif_is_checked_too():
    write("a/2020-11-23/IMG_{n:04}.jpg", TIMES, exif=timedelta(days=-7000))
    stopped("by its EXIF, .* its folder has another date")
    write("a/2020-11-23/IMG_{n:04}.jpg", [START] * 4, exif=timedelta())
    stopped("and 3 more says 2020-11-23 09:50")


def test_a_twelve_hour_clock_stops_the_import():
    write("a/%Y%m%d-%I%M%S.jpg", [START + timedelta(hours=hours) for hours in range(36)])
    stopped("12-hour clock")


@pytest.mark.parametrize(
    ("template", "count"),
    [
        ("%F/%Y%m%d_{n:04}", 3),
        ("%Y%m%d_{n:04}", 130),
        ("%Y%m%d_10{n:02}", 3),
        ("%Y%m%d_{n:06}", 3),
        ("%Y%m%d/{n:06}", 3),
        ("%F/IMG_12{n}3", 3),
        ("%F/01/{n:02}", 3),
    ],
)
def test_a_counter_after_a_date_is_not_a_time(template, count):
    times = [START + timedelta(minutes=5 * n) for n in range(count)]
    write(f"a/{template}.jpg", times)
    assert read() == {}
    write(f"a/{template}.jpg", times, exif=timedelta())
    assert read() == {"a": times}


def test_a_counter_after_an_iso_time_is_not_an_offset():
    write("a/%Y%m%dT%H%M%S-{n:04}.jpg", [START + timedelta(minutes=n) for n in range(101)])
    assert {file.taken.tzinfo for file in read_archive(Path("archive")).cameras["a"]} == {None}


@pytest.mark.parametrize(
    ("template", "names"),
    [
        ("recorder/192.0.2.6#_01_%Y%m%d%H%M%S123_TIMING.jpg", ["192.0.2.64_01", "192.0.2.65_01"]),
        ("recorder/%Y-%m-%d/00#/jpg/%H/%M/%S[R][0@0][0].jpg", ["004", "005"]),
        ("roads/TfL_%Y%m%d_%H%M_00001.0#859.jpg", ["00001.04859", "00001.05859"]),
        ("roads/%Y%m%d/%H%M/A#.jpg", ["A4", "A5"]),
        ("quay/%Y%m%d-%H%M%S_0#.jpg", ["04", "05"]),
        ("quay/0#-%Y%m%d%H%M%S-00.jpg", ["04", "05"]),
        ("view#_{epoch}.jpg", ["view4", "view5"]),
    ],
)
def test_two_cameras_in_one_folder_stop_the_import_and_the_offered_pattern_splits_them(template, names):
    for digit in "45":
        write(template.replace("#", digit), TIMES)
    assert read(*stopped("may not be one camera")) == dict.fromkeys(names, TIMES)


@pytest.mark.parametrize(("step", "lag"), [(10, 3), (120, 60)])
@pytest.mark.parametrize("template", ["a/#_%Y%m%d-%H%M%S.jpg", "a/#_{n:04}.jpg"])
def test_two_cameras_are_noticed_whatever_their_pace(template, step, lag):
    for name, late in (("north", 0), ("south", lag)):
        times = [START + timedelta(minutes=10 + late + step * n) for n in range(4)]
        write(template.replace("#", name), times, exif=timedelta())
    stopped("may not be one camera")


@pytest.mark.parametrize(
    "templates",
    [
        ["192.0.2.64_01_%Y%m%d%H%M%S123_TIMING", "192.0.2.64_01_%Y%m%d%H%M%S789_MOTION_DETECTION"],
        ["0{n}-%Y%m%d%H%M%S-00", "0{n}-%Y%m%d%H%M%S-01", "01-%Y%m%d%H%M%S-snapshot"],
        ["%Y-%m-%d/001/jpg/%H/%M/%S[R][0@0][0]", "%Y-%m-%d/001/jpg/%H/%M/%S[M][0@0][0]"],
    ],
)
def test_one_cameras_kinds_of_event_are_not_cameras(templates):
    for template in templates:
        write(f"a/{template}.jpg", TIMES)
    assert read() == {"a": sorted(TIMES * len(templates))}


def test_a_counter_that_starts_again_each_day_is_not_a_camera():
    days = [[START + timedelta(days=day, minutes=20 * n) for n in range(36)] for day in range(3)]
    for times in days:
        write("a/%Y%m%d-%H%M%S_{n:04}.jpg", times)
    assert read() == {"a": [time for times in days for time in times]}


@pytest.mark.parametrize(
    ("template", "pattern", "name"),
    [
        ("%Y/%j/quay-%Hh%M.jpg", "%Y/%j/{camera}-%Hh%M.jpg", "quay"),
        ("%Y-%m-%d/quay/%H%M.jpg", "%F/{camera}/%H%M", "quay"),
        ("%Y-%m-%d/quay/{epoch}.jpg", "*/{camera}/**", "quay"),
        ("quay/%Y/door-%m%d%H%M%S.JPG", "*/%Y/*-%m%d%H%M%S.jpg", "quay"),
        ("quay/x/%a %I.%M%p %d %B %y.jpg", "%a %-I.%M%p %d %B %y", "quay"),
        ("town/quay/{epoch}.jpg", "{camera}/{camera}/%s.jpg", "town-quay"),
    ],
)
def test_a_pattern_states_camera_and_time(template, pattern, name):
    write(template, TIMES)
    assert read(pattern) == {name: TIMES}


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("%m%d%H%M", "lacks the year"), ("%F_%I", "lacks the hour"), ("{site}/*", "takes only"), ("%s", "like a/2020")],
)
def test_a_bad_pattern_is_named(pattern, cause):
    write("a/%Y%m%d-%H%M%S.jpg", TIMES)
    with pytest.raises(InputError, match=cause):
        read(pattern)
