import json
from pathlib import Path

import pytest

import maskwatch as package
from inference.faces import Face
from inference.pictures import Analysis
from maskwatch.detection import record
from maskwatch.errors import InputError
from maskwatch.labels import LabelledImage
from maskwatch.research.evaluation.results import read_results
from tests.inference.scenes import crowd, jpeg
from tests.processes import maskwatch, rows

FACE = {"box": [1, 2, 4, 6], "label": "mask", "score": 0.5, "counted_as": "mask"}
HEADER = "file,x1,y1,x2,y2,label,score,counted_as\n"


def labelled(*names):
    return [LabelledImage(Path(name), ()) for name in names]


def test_what_detect_writes_scores_as_the_model_itself_and_serves_as_labels():
    images, annotations = [], []
    for number, (name, count) in enumerate((("north/a.jpg", 2), ("south/a.jpg", 3), ("south/empty.jpg", 1))):
        pixels, boxes = crowd((320, 240), 30, count)
        if "empty" in name:
            pixels[:], boxes = 90, boxes[:0]
        Path("=in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("=in", name).write_bytes(jpeg(pixels))
        images.append({"id": number, "file_name": f"=in/{name}"})
        annotations += [
            {"image_id": number, "category_id": 1, "bbox": [x1, y1, x2 - x1, y2 - y1]}
            for x1, y1, x2, y2 in boxes.tolist()
        ]
    labels = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "no_mask"}]}
    Path("labels.json").write_text(json.dumps(labels))
    direct = package.evaluate("labels.json", iou=0.3)
    assert direct["recall"] == 1
    for form, file in (("json", "out.json"), ("csv", "out.csv"), ("excel", "excel.csv")):
        Path(file).write_text(maskwatch("detect", "=in", "--min-score", 0.05, "--format", form).stdout, "utf-8")
        report = package.evaluate("labels.json", results=file, iou=0.3)
        assert all(report[key] == direct[key] for key in ("ap", "precision", "recall", "confusion", "threshold"))
    assert rows("dataset", "agree", "labels.json", "out.json", "--iou", 0.3)[0]["matched"] == 5
    assert rows("dataset", "stats", "out.csv")[-1]["model_labelled"] == 5


def test_the_files_own_counting_is_used_unless_a_threshold_is_given(scene):
    scene([(1, 0, 1), (1, 1, 1)], [])
    faces = [FACE | {"box": [0, 0, 20, 20]}, FACE | {"box": [100, 0, 120, 20], "score": 0.2, "counted_as": None}]
    Path("out.json").write_text(json.dumps([{"file": "C:\\photos\\b_1.jpg", "faces": faces, "people": 2}]))
    assert package.evaluate("labels.json", results="out.json")["recall"] == 0.5
    assert package.evaluate("labels.json", results="out.json", threshold=0.1)["recall"] == 1


def test_a_picture_that_detect_did_not_analyse_is_not_scored_as_empty():
    for others in ([], [{"file": "b.jpg", "faces": None}]):
        Path("out.json").write_text(json.dumps([{"file": "a.jpg", "faces": [FACE]}, *others]))
        with pytest.raises(InputError, match=r"no result for 1 of 2 labelled pictures, such as b\.jpg"):
            read_results(Path("out.json"), labelled("a.jpg", "b.jpg"))


@pytest.mark.parametrize(
    ("files", "labels", "expected"),
    [
        (["x/south/a.jpg", "x/north/a.jpg"], ["north/a.jpg", "south/a.jpg"], [0, 1]),
        (["x/north/b.jpg", "x/south/a.jpg"], ["north/a.jpg", "north/b.jpg"], [1]),
        (["a.png", "a.jpg"], ["a.jpg", "a.png"], [0, 1]),
        ([], ["a.jpg"], []),
        (["a.jpg"], ["north/a.jpg", "south/a.jpg"], "a.jpg could be north/a.jpg or south/a.jpg"),
        (["north/a.jpg", "south/a.jpg"], ["a.jpg"], "could be north/a.jpg or south/a.jpg"),
        (["b.jpg"], ["a.jpg"], "names no picture of the labels"),
    ],
)
def test_pictures_pair_by_the_ends_of_their_paths(files, labels, expected):
    Path("out.csv").write_text(HEADER + "".join(f"{file},1,2,4,6,mask,0.5,mask\n" for file in files))
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            read_results(Path("out.csv"), labelled(*labels))
    else:
        assert read_results(Path("out.csv"), labelled(*labels)).predictions.picture.tolist() == expected


def test_heads_that_face_away_are_people_but_not_faces():
    box = (0, 0, 9, 9)
    heads = [Face(box, "mask", 0.9, "mask"), Face(box, "away", 0.6, "away"), Face(box, "mask", 0.2, None)]
    analysis = Analysis(heads, 9, 9, None, "good")
    listed = record(Path("a.jpg"), analysis, 0.1, counts_people=True)
    assert ([face["label"] for face in listed["faces"]], listed["people"]) == (["mask", "mask"], 2)
    assert record(Path("a.jpg"), analysis, 0.99, counts_people=True)["people"] == 2
    assert record(Path("a.jpg"), analysis, None, counts_people=False)["people"] is None
