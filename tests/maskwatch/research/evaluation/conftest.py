import json
from pathlib import Path

import pytest

from maskwatch.labels import read_labels
from maskwatch.research.evaluation.choices import Table
from maskwatch.research.evaluation.detectors import DetectorSource
from maskwatch.research.evaluation.report import Options, evaluate

NAMES = ("mask", "no_mask", "unsure", "face")


@pytest.fixture(scope="session")
def scene():
    """Writes labels.json and results.json. A face is (picture, place, category, extras); a box ends in its score."""

    def box(place):
        return place if isinstance(place, list) else [100 * place, 0, 20, 20]

    def write(faces, boxes, pictures=1):
        annotations = [
            {"id": n, "image_id": picture, "bbox": box(place), "category_id": category, "area": 1, "iscrowd": 0}
            | dict(*extras)
            for n, (picture, place, category, *extras) in enumerate(faces, 1)
        ]
        labels = {
            "info": {},
            "images": [{"id": n, "file_name": f"{'abc'[n % 3]}_{n}.jpg"} for n in range(pictures, 0, -1)],
            "categories": [{"id": n, "name": name} for n, name in enumerate(NAMES, 1)],
            "annotations": annotations,
        }
        results = [{"image_id": n, "bbox": box(place), "category_id": c, "score": s} for n, place, c, s in boxes]
        Path("labels.json").write_text(json.dumps(labels))
        Path("results.json").write_text(json.dumps(results))

    return write


@pytest.fixture(scope="session")
def scores():
    def run(labels="labels.json", results="results.json", tables=tuple(Table), folds=(), **options):
        images = read_labels(Path(labels), locate=False)
        (found,) = evaluate(images, [DetectorSource(str(results), is_model=False)], Options(**options), folds)
        return json.loads(json.dumps(found.as_json(tables), allow_nan=False))

    return run
