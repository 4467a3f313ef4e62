import re
from pathlib import Path

import numpy as np
import pytest

from maskwatch.archive.scanning import amos_file, read_archive
from maskwatch.errors import InputError
from tests.scheduler.views.test_changes import photo
from tests.studies import jpeg

HOURS = [f"20201102_{hour:02}0000.jpg" for hour in range(4)]


def made(*names, same=False):
    for name in names:
        Path("archive", name).parent.mkdir(parents=True, exist_ok=True)
        Path("archive", name).write_text("?" if same else name)
    return Path("archive")


def labels(archive):
    return {name: [file.label for file in files] for name, files in archive.cameras.items()}


def test_files_come_in_order_of_time_without_litter_or_second_formats():
    litter = ["quay/@eaDir/1604318400.jpg", "__MACOSX/quay/1604318400.jpg", "quay/.1604318400.jpg", "quay/Thumbs.db"]
    files = ["quay/cam_1.jpg", "quay/Dec/1606824000.JPG", "quay/Nov/1604318400.jpg", "quay/Nov/1604318400.png"]
    archive = read_archive(made(*litter, *files, "quay/2019.zip", "README"))
    assert labels(archive) == {"quay": ["Nov/1604318400.jpg", "Dec/1606824000.JPG"]}
    assert archive.others == {".zip": 1, "with no ending": 1}
    assert list(archive.skipped.values()) == [
        [Path("archive/quay/cam_1.jpg")],
        [Path("archive/quay/Nov/1604318400.png")],
    ]


def test_linked_folders_are_read_once():
    root = made("quay/1604318400.jpg", "../disk/1604318400.jpg")
    for link, target in {"pier": "../disk", "latest": "quay", "quay/up": ".."}.items():
        (root / link).symlink_to(target)
    assert labels(read_archive(root)) == {"pier": ["1604318400.jpg"], "quay": ["1604318400.jpg"]}


@pytest.mark.parametrize(
    ("folders", "said"),
    [
        (["2020"], "date"),
        (["2020.11"], "date"),
        (["2020-11-02"], "date"),
        (["02-11-2020"], "date"),
        (["quay_2020-11-02", "quay_2020-11-03"], "date"),
        (["unzipped/quay", "unzipped/pier"], "same hours"),
        (["quay", "quay/thumbs"], "same hours"),
    ],
)
def test_a_folder_that_may_not_be_a_camera_is_asked_about(folders, said):
    root = made(*(f"{folder}/{name}" for folder in folders for name in HOURS))
    with pytest.raises(InputError, match=said):
        read_archive(root)
    assert list(read_archive(root, "mine").cameras) == ["mine"]


def test_folders_that_take_turns_or_hold_copies_are_one_camera():
    made(*(f"2017/{day}/202011{day}_{hour:02}0000.jpg" for day in (10, 11) for hour in range(6)))
    root = made(*(f"{folder}/{name}" for folder in ("quay", "quay/backup") for name in HOURS), same=True)
    made(*(f"pier/{name.replace('.', copy)}" for copy in (".", " - Copy.") for name in HOURS), same=True)
    assert list(read_archive(root).cameras) == ["2017", "pier", "quay"]


def one_after_another(*names, views=None):
    """Each name has a day of its own, with a picture every hour where the name has {}."""
    chance = np.random.default_rng(0)
    for day, name in enumerate(names):
        for hour in range(8):
            path = Path(
                "archive", name.format(f"202011{day + 10}{hour:02}0000", 1604966400 + day * 86400 + hour * 3600)
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(jpeg(photo(chance, x=views[day] if views else 0)))
    return Path("archive")


@pytest.mark.parametrize(
    ("names", "views", "said"),
    [
        (["ftp/192.0.2.64_01_{}123_TIMING.jpg", "ftp/192.0.2.65_01_{}123_TIMING.jpg"], None, "named differently"),
        (["ftp/north_{1}.jpg", "ftp/south_{1}.jpg"], None, "named differently"),
        (["ftp/{}_1001.jpg", "ftp/{}_1002.jpg"], None, "named differently"),
        (["unzipped/quay/{}.jpg", "unzipped/pier/{}.jpg"], [0, 900], "different places"),
    ],
)
def test_cameras_that_share_a_folder_and_never_overlap_are_asked_about(names, views, said):
    root = one_after_another(*names, views=views)
    with pytest.raises(InputError, match=said) as stop:
        read_archive(root)
    apart, together = re.findall(r"--pattern '(.*?)'", str(stop.value))
    assert [len(files) for files in read_archive(root, patterns=[apart]).cameras.values()] == [8, 8]
    assert [len(files) for files in read_archive(root, patterns=[together]).cameras.values()] == [16]


@pytest.mark.parametrize(
    "names",
    [
        ["quay/old/{}.jpg", "quay/new/{}.jpg"],
        ["quay/image_{}.jpg", "quay/quay-{1}.jpg"],
        ["quay/Quay_{}.jpg", "quay/quay-{}.jpg"],
        ["quay/01-{}-00.jpg", "quay/02-{}-00.jpg"],
    ],
)
def test_a_camera_that_gets_a_new_folder_recorder_or_event_stays_one(names):
    assert [len(files) for files in read_archive(one_after_another(*names)).cameras.values()] == [16]


def test_an_archive_still_packed_says_what_it_holds():
    with pytest.raises(InputError, match=r"only 2 \.zip"):
        read_archive(made("quay/2020.10.zip", "quay/2020.11.ZIP"))


@pytest.mark.parametrize(
    ("name", "amos"),
    [
        (f"00017896/{HOURS[0]}", True),
        (f"quay/2020.11/{HOURS[0]}", True),
        (f"quay/{HOURS[0]}", False),
        ("17/1604318400.jpg", False),
    ],
)
def test_what_is_filed_as_in_amos(name, amos):
    assert bool(amos_file(read_archive(made(name)))) == amos
