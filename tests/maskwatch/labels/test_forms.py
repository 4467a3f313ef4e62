"""The ways in which tools write one and the same box."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwatch.errors import InputError
from maskwatch.labels import files, read_labels
from maskwatch.labels.yolo_lines import YoloLine, have_keypoints
from tests.maskwatch.labels.test_reader import EXPECTED, OBJECT, VOC, coco, found, pictures, write

MASKED = EXPECTED["busy.jpg"][:1]


@pytest.fixture(autouse=True)
def a_set():
    pictures("set")


@pytest.mark.parametrize(
    ("line", "predicted"),
    [
        ("0.0\t2e-1\t.2\t.2\t.2  # checked", False),
        ("# class x y w h\n0,0.2,0.2,0.2,0.2", False),
        ("0; 0,2; 0,2; 0,2; 0,2", False),
        ("with_mask .2 .2 .2 .2", False),
        ("0 .2 .2 .2 .2 17", False),  # CVAT's track
        ("0 .2 .2 .2 .2 0.83", True),  # Ultralytics' save_conf
        ("0 .2 .2 .2 .2 0.83 17", True),  # Ultralytics' track
        ("0 .1 .1 .3 .1 .2 .3", False),  # a triangle
        ("0 .2 .1 .3 .2 .2 .3 .1 .2", False),  # a rotated box
        ("0 .1 .1 .3 .1 .3 .3 .1 .3 .1 .1", False),  # Roboflow's closed polygon
        ("0 .1 .1 .3 .1 .3 .3 .1 .3 0.83", True),
        ("0 .2 .2 .2 .2 .15 .15 2 .25 .15 2 0 0 0", False),  # Ultralytics' pose
        ("0 .2 .2 .2 .2" + " -1.0" * 10, False),  # YOLOv5-face, without landmarks
    ],
)
def test_yolo_lines(line, predicted):
    write("set/busy.txt", line)
    assert found("set")["busy.jpg"] == MASKED
    assert bool(read_labels(Path("set"))[0].faces[0].attributes) == predicted


def test_a_data_set_may_say_that_it_has_landmarks():
    write("set/busy.txt", "0 .2 .2 .2 .2 .15 .15 .25 .15 .2 .25")
    write("set/data.yaml", "kpt_shape: [3, 2]\nnames: [mask, no_mask]")
    assert found("set")["busy.jpg"] == MASKED


@given(st.floats(0.35, 0.9), st.floats(0.1, 0.9), st.floats(0.01, 0.1), st.integers(0, 3))
def test_landmarks_are_told_from_polygons(x, y, side, first):
    corners = [(x + dx * side / 2, y + dy * side / 2) for dx, dy in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    polygon = [value for corner in corners[first:] + corners[:first] for value in corner]
    landmarks = [
        value
        for dx, dy in ((-1, -1), (1, -1), (0, 0), (-1, 1), (1, 1))
        for value in (x + dx * side / 4, y + dy * side / 4)
    ]
    assert not have_keypoints([YoloLine("0", polygon)])
    assert have_keypoints([YoloLine("0", [x, y, side, side, *landmarks])])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0 .2 .2 .2", "a YOLO line is"),
        ("20 10 60 10 60 30 20 30 mask 0", "a YOLO line is"),
        ("0 20 10 60 10 60 30 20 30", "not pixels"),
        ("0 .1 .1 .3 nan .2 .3", "no number"),
        ("0.2 0.2 0.2 0.2 0", "class 0.2 is not among"),
    ],
)
def test_other_yolo_lines_are_refused(line, message):
    write("set/busy.txt", line)
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        read_labels(Path("set"))


def test_coco_with_only_an_outline_or_with_an_object_that_was_never_drawn():
    shapes = [{"bbox": [], "segmentation": [[20, 10, 60, 10], [40, 30]]}, {"bbox": [0, 0, 0, 0], "segmentation": []}]
    write("set/a.json", coco(annotations=[{"image_id": 0, "category_id": 7} | shape for shape in shapes]))
    assert found("set")["busy.jpg"] == MASKED


@pytest.mark.parametrize("encoding", ["gbk", "shift_jis", "utf-8"])
def test_voc_in_its_declared_encoding_with_decimal_commas(encoding):
    text = VOC.format(name="写真.jpg", objects=OBJECT.format("mask", "20,0", 10, 60, 30))
    write("set/busy.xml", f'\n<?xml version="1.0" encoding="{encoding}"?>{text}', encoding)
    assert found("set")["busy.jpg"] == MASKED


@pytest.mark.parametrize(
    ("name", "start", "limit"),
    [
        ("a.json", "", files.MAX_JSON_BYTES),
        ("a.mat", "", files.MAX_LIST_BYTES),
        ("wider_bbx_gt.txt", "a.jpg\n1\n", files.MAX_LIST_BYTES),
        ("busy.xml", "", files.MAX_SMALL_FILE_BYTES),
        ("busy.txt", "", files.MAX_SMALL_FILE_BYTES),
    ],
)
def test_a_file_over_its_limit_is_refused_by_its_size(name, start, limit):
    with Path("set", name).open("w") as file:
        file.write(start)
        file.truncate(limit + 1)
    with pytest.raises(InputError, match=f"{name} is over the limit of {limit // 10**6} MB"):
        read_labels(Path("set"))
