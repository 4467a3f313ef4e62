import json
from pathlib import Path

import pytest
from PIL import Image

import maskwatch as package
from maskwatch.errors import InputError
from maskwatch.labels import LabelledImage
from maskwatch.research.evaluation.detectors import DetectorSource, names_of
from maskwatch.research.evaluation.report import evaluate
from maskwatch.research.evaluation.results import read_results
from tests.processes import maskwatch, rows

BOX = {"image_id": 7, "category_id": 1, "bbox": [1, 2, 3, 4], "score": 0.5}
NUMBERED = [LabelledImage(Path(f"{name}.jpg"), (), None, {"id": n}) for n, name in ((5, "007"), (7, "b"))]
NAMED = [LabelledImage(image.path, ()) for image in NUMBERED]


def read(images, *changes, encoding="utf-8"):
    Path("r.json").write_text(json.dumps([BOX | change for change in changes]), encoding)
    return read_results(Path("r.json"), images).predictions


@pytest.mark.parametrize(
    ("images", "key", "place"),
    [(NUMBERED, 7, 1), (NUMBERED, "7", 1), (NUMBERED, "b", 1), (NAMED, 7, 0), (NAMED, "b.jpg", 1)],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_pictures_go_by_id_or_by_name(images, key, place, encoding):
    found = read(images, {"image_id": key, "segmentation": []}, encoding=encoding)
    assert (found.picture.tolist(), found.xyxy.tolist()) == ([place], [[1, 2, 4, 6]])


def test_categories_are_the_labels_own():
    images = [LabelledImage(Path("a"), (), None, {"id": 7}, {0: "without_mask", 1: "with_mask"})]
    assert read(images, {"category_id": 0}, {}).label.tolist() == [1, 0]
    assert read(images, {"category_id": 0}).label.tolist() == [3]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image_id": 9}, "'9' names no one picture"),
        ({"category_id": 0}, "category 0 is not among the labels'"),
        ({"bbox": [1, 2, 3]}, r"\$\[1\].bbox"),
        ({"bbox": [1, 2, -3, 4]}, "result 1 has a negative width"),
        ({"score": None}, r"\$\[1\].score"),
        ({"score": "nan"}, "no number"),
    ],
)
def test_bad_results_are_named(change, message):
    with pytest.raises(InputError, match=message):
        read(NUMBERED, {}, change)


def test_fractions_are_not_taken_for_pixels():
    with pytest.raises(InputError, match="in pixels"):
        read(NUMBERED, {"bbox": [0.1, 0.1, 0.2, 0.2]})


def test_a_model_must_see_every_picture_as_it_was_labelled():
    Image.new("RGB", (40, 30)).save("a.png")
    Path("cut.png").write_bytes(b"")
    for name, message in (
        ("gone.png", "1 of 1 labelled pictures are missing"),
        ("a.png", "is 40x30"),
        ("cut.png", "not a"),
    ):
        with pytest.raises(InputError, match=message):
            list(evaluate([LabelledImage(Path(name), (), (80, 60))], [DetectorSource("shipped", is_model=True)]))


def test_equal_names_are_told_apart():
    sources = [
        DetectorSource(given, is_model=True) for given in ("a/best.onnx", "b/best.onnx", "c/other.onnx", "shipped")
    ]
    assert names_of(sources) == ["a/best.onnx", "b/best.onnx", "other", "shipped"]


def test_the_command(scene):
    front = {"attributes": {"orientation": 3}}
    faces = [(n, 0, 1 + n % 2, front) for n in range(1, 7)]
    scene(faces, [(n, 0, 0, 0.9) for n in range(1, 7)], pictures=6)
    Path("results.json").rename("=faces.json")
    scene(faces, [(*face[:3], 0.9) for face in faces], pictures=6)
    one = ("evaluate", "labels.json", "--results", "results.json")
    both = (*one, "--results", "=faces.json")
    report = rows(*one)
    assert (report["ap"], report["map"]) == ({"mask": 1, "no_mask": 1, "unsure": None}, 1)
    assert [(each["model"], each["map"]) for each in rows(*both)] == [("results", 1), ("=faces", None)]
    lines = maskwatch(*both, "--folds", 3, "--format", "csv").stdout.splitlines()
    assert (len(lines), lines[-1][:11]) == (11, "'=faces,sd,")
    assert "Face AP by IoU" in maskwatch(*both, "--plot", "plots/s.svg").stdout
    assert ["=faces" in file.read_text() for file in Path("plots").iterdir()] == [True] * 5
    assert "not a folder from" in maskwatch(*one, "--results", "{fold}.json", code=1).stderr


def test_the_python_call_gives_the_commands_json(scene):
    faces = [(n, 0, 1 + n % 2) for n in range(1, 7)]
    scene(faces, [(*face, 0.9) for face in faces[1:]], pictures=6)
    report = package.evaluate("labels.json", results=Path("results.json"), iou=0.3)
    assert report == rows("evaluate", "labels.json", "--results", "results.json", "--iou", 0.3)
    assert report["recall"] == pytest.approx(5 / 6)
    assert len(package.evaluate("labels.json", results=["results.json"] * 2)) == 2


def test_a_folds_own_results_are_not_scored_on_folds_drawn_anew(scene):
    scene([], [], pictures=6)
    with pytest.raises(InputError, match="the very folds"):
        package.evaluate("labels.json", results="{fold}.json", folds=3)


def test_a_mistyped_name_is_found_before_any_model_runs():
    sources = [DetectorSource("shipped", is_model=True), DetectorSource("gone.json", is_model=False)]
    with pytest.raises(InputError, match=r"gone\.json: no such file"):
        next(evaluate(NAMED, sources))


@pytest.mark.parametrize("swapped", [False, True])
def test_swapped_classes_are_pointed_out(scene, scores, caplog, swapped):
    scene([(1, n, 1 + n % 2) for n in range(8)], [(1, n, 1 + (n + swapped) % 2, 0.9) for n in range(8)])
    assert (scores()["map"], "check the classes' numbers" in caplog.text) == (1 - swapped, swapped)


def test_corners_are_not_taken_for_sides():
    images = [LabelledImage(Path("a"), (), (200, 100), {"id": 7})]
    with pytest.raises(InputError, match="two corners"):
        read(images, *[{"bbox": [150, 60, 170, 80]}] * 3)
