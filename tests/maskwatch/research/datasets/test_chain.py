"""Import, sample, correct, then calibrate, split and evaluate, by the commands."""

import json
from itertools import islice
from pathlib import Path

import pytest

from maskwatch.simulation.scenes import scenes
from tests.processes import maskwatch, rows


def test_from_stored_frames_to_scores():
    for number, scene in enumerate(islice(scenes(0, 0.5), 12)):
        file = Path("archive", f"camera {number % 3}", f"20210101_{number:02}0000.jpg")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(scene.jpeg)
    maskwatch("import", "archive", "--timezone", "UTC")
    assert "12 frames of 3 cameras" in maskwatch("dataset", "sample", "sample", "--among", "all").stderr

    labels = json.loads(Path("sample/annotations.json").read_text())
    for face in labels["annotations"]:
        face["attributes"] = {}
    missed = {"id": 0, "image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9]}
    corrected = json.dumps(labels | {"annotations": [*labels["annotations"], missed]})
    Path("sample/annotations.json").write_text(corrected)
    assert "not an empty folder" in maskwatch("dataset", "sample", "sample", code=1).stderr
    assert Path("sample/annotations.json").read_text() == corrected

    # YOLO keeps nothing but names and boxes.
    maskwatch("dataset", "convert", "sample", "yolo", "--as", "yolo")
    assert rows("dataset", "agree", "sample", "yolo")[0]["box_f1"] == 1
    assert rows("dataset", "stats", "yolo")[-1]["faces"] == len(labels["annotations"]) + 1
    assert [row["missed"] for row in rows("calibrate", "yolo")] == [1, 0, None]
    assert sorted(row["names"] for row in rows("dataset", "split", "yolo", "folds")) == [
        f"camera-{n}" for n in range(3)
    ]

    report = rows("evaluate", "folds")
    assert [fold["pictures"] for fold in report["folds"]] == [4, 4, 4]
    assert (report["precision"], report["rate"]["missed"], report["input_px"]) == (1, 1, 960)
    assert report["face_ap"] == pytest.approx(0.98, abs=0.02)
    assert min(report["ms"], report["model_mb"], report["sd"]["recall"]) > 0
