import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from maskwatch.detection import COLOURS, detect, drawing_paths, find_pictures
from maskwatch.errors import InputError
from tests.inference.scenes import crowd, jpeg


def maskwatch(*arguments):
    return subprocess.run([sys.executable, "-m", "maskwatch", "detect", *arguments], capture_output=True, text=True)


@pytest.fixture
def folder():
    for name, count in (("north/a.JPG", 2), ("south/a.JPG", 3), ("south/.hidden/b.jpg", 1)):
        Path("in", name).parent.mkdir(parents=True)
        Path("in", name).write_bytes(jpeg(crowd((640, 480), 50, count)[0]))
    Path("in/notes.txt").write_text("not a picture")
    return Path("in")


def test_the_command_and_the_function_list_the_same_faces(folder):
    run = maskwatch("in", "--format", "json", "--draw", "out")
    records = json.loads(run.stdout)
    assert (run.returncode, records) == (0, detect(folder))
    assert [(record["file"], len(record["faces"])) for record in records] == [
        ("in/north/a.JPG", 2),
        ("in/south/a.JPG", 3),
    ]
    assert list(records[0]["faces"][0]) == ["box", "label", "score", "counted_as"]
    assert "Detecting on c" in run.stderr
    x1, y1, _, y2 = map(round, records[1]["faces"][0]["box"])
    drawn = cv2.imread("out/south/a.JPG", cv2.IMREAD_COLOR_RGB)[(y1 + y2) // 2, x1 - 1]
    assert np.abs(drawn - np.array(COLOURS["no_mask"])).max() < 60


def test_an_unreadable_file_is_named_and_the_others_are_still_listed(folder):
    Path("in/cut.jpg").write_bytes(Path("in/north/a.JPG").read_bytes()[:5000])
    run = maskwatch("in", "--format", "csv")
    assert (run.returncode, len(list(csv.DictReader(io.StringIO(run.stdout))))) == (1, 5)
    assert "in/cut.jpg: the picture is truncated or damaged" in run.stderr
    assert detect(folder)[0] == {"file": "in/cut.jpg", "faces": None, "people": None}


def test_a_minimum_score_also_hides_counted_faces(folder):
    assert [record["faces"] for record in detect(folder, min_score=0.99)] == [[], []]
    with pytest.raises(InputError, match="from 0 to 1"):
        detect(folder, min_score=50)


def test_a_file_named_twice_is_listed_once(folder):
    assert len(find_pictures(["in/north/a.JPG", folder])) == 2


@pytest.mark.parametrize(("path", "message"), [("nowhere", "does not exist"), ("empty", "holds no pictures")])
def test_a_path_without_pictures_is_refused(path, message):
    Path("empty").mkdir()
    with pytest.raises(InputError, match=message):
        find_pictures([path])


def test_drawings_never_replace_the_pictures(folder):
    with pytest.raises(InputError, match="would overwrite"):
        drawing_paths(find_pictures([folder]), folder)


def test_a_second_run_does_not_take_the_drawings_for_pictures(folder):
    first, second = (maskwatch("in", "--draw", "in/boxes").stdout for _ in range(2))
    assert first == second and len(first.splitlines()) == 1 + 5
    with pytest.raises(InputError, match="is a file"):
        drawing_paths(find_pictures([folder]), Path("in/notes.txt"))


def test_no_picture_in_a_folder_is_passed_over_in_silence(folder):
    Path("in/north/a.JPG").rename("in/north/a.jfif")
    Path("in/phone.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    run = maskwatch("in", "--format", "json", "--draw", "out")
    assert [record["faces"] and len(record["faces"]) for record in json.loads(run.stdout)] == [2, None, 3]
    assert "phone.HEIC: not a JPEG" in run.stderr and Path("out/north/a.jfif.jpg").exists()
