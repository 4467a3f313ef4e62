"""Times `maskwatch evaluate` beside COCO's evaluators, from two files to AP, each in a process of its own.

python benchmarks/evaluation.py [--images 5000] [--labels FILE --results FILE]

The data set is random, unless labels and results are given, which are then repeated up to --images.
Peers that are not installed are left out.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

PEERS = {
    "pycocotools": "from pycocotools.coco import COCO; from pycocotools.cocoeval import COCOeval",
    "faster_coco_eval": "from faster_coco_eval import COCO, COCOeval_faster as COCOeval",
    "hotcoco": "from hotcoco import COCO, COCOeval",
}
# For a fair comparison, peers do the least work that they can: one IoU, one range of sizes and one limit on boxes.
ONE_IOU = """
params = run.params
params.iouThrs, params.maxDets, params.areaRng, params.areaRngLbl = [0.5], [300], [[0, 1e10]], ["all"]
run.params = params
"""
PEER = """
import json, sys, numpy
{imports}
truth = COCO(sys.argv[1])
run = COCOeval(truth, truth.loadRes(sys.argv[2]), "bbox")
{settings}
run.evaluate()
run.accumulate()
print("MAP", json.dumps({{"map": numpy.asarray(run.eval["precision"])[0, :, :, 0, -1].mean()}}))
"""
Json = dict[str, Any]


def random_set(images: int) -> tuple[Json, list[Json]]:
    """Makes about 7 faces and 40 boxes a picture, as a detector gives down to a score of 0.05."""
    random, results = np.random.default_rng(0), []
    faces: list[Json] = []

    def box() -> Any:
        return np.array([*random.uniform(0, (1900, 1060)), *random.lognormal(3, 0.5) * random.uniform(0.8, 1.2, 2)])

    def result(image: int, category: int, bbox: Any, score: float) -> Json:
        return {"image_id": image, "category_id": category, "bbox": bbox.round(1).tolist(), "score": round(score, 4)}

    for image in range(1, images + 1):
        for category in random.choice([1, 2, 3], random.geometric(1 / 8) - 1, p=[0.6, 0.35, 0.05]).tolist():
            face = box()
            faces.append(result(image, category, face, 0) | {"id": len(faces) + 1, "area": 1, "iscrowd": 0})
            del faces[-1]["score"]
            predicted = category if random.random() < 0.9 else int(random.integers(1, 4))
            results.append(result(image, predicted, face + random.normal(0, 0.1, 4) * face[2], random.beta(4, 2)))
        results += [result(image, int(random.integers(1, 4)), box(), random.beta(1, 6)) for _ in range(33)]
    labels = {
        "info": {},
        "images": [{"id": n, "file_name": f"{n}.jpg", "width": 1920, "height": 1080} for n in range(1, images + 1)],
        "categories": [{"id": n, "name": name} for n, name in enumerate(("mask", "no_mask", "unsure"), 1)],
        "annotations": faces,
    }
    return labels, results


def repeated_set(labels: Json, results: list[Json], images: int) -> tuple[Json, list[Json]]:
    step = max(image["id"] for image in labels["images"]) + 1
    offsets = range(0, step * -(-images // len(labels["images"])), step)

    def repeated(entries: list[Json], key: str) -> list[Json]:
        return [entry | {key: entry[key] + offset} for offset in offsets for entry in entries]

    faces = [face | {"id": n} for n, face in enumerate(repeated(labels["annotations"], "image_id"), 1)]
    repeats = {"info": {}, "images": repeated(labels["images"], "id"), "annotations": faces}
    return labels | repeats, repeated(results, "image_id")


def cpu_seconds_and_map(command: list[str], runs: int) -> tuple[float, float]:
    """Returns the least CPU time of the runs, on one thread, and the mAP that the command printed."""
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
    times = []
    for _ in range(runs):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        finished = subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ | threads)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(times), json.loads(finished.stdout.rpartition("MAP")[2])["map"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--labels", type=Path)
    parser.add_argument("--results", type=Path)
    args = parser.parse_args()
    if args.labels:
        labels, results = repeated_set(
            json.loads(args.labels.read_bytes()), json.loads(args.results.read_bytes()), args.images
        )
    else:
        labels, results = random_set(args.images)
    print(f"{len(labels['images']):,} pictures, {len(labels['annotations']):,} faces, {len(results):,} boxes")
    with tempfile.TemporaryDirectory() as folder:
        files = [str(Path(folder, name)) for name in ("labels.json", "results.json")]
        for file, content in zip(files, (labels, results), strict=True):
            Path(file).write_text(json.dumps(content))
        evaluate = [sys.executable, "-m", "maskwatch", "evaluate", files[0], "--results", files[1], "--format", "json"]
        commands = {"maskwatch, summary": [*evaluate, "--table", "summary"], "maskwatch, every table": evaluate}
        peers = [(f"{name}, one IoU", imports, ONE_IOU) for name, imports in PEERS.items() if find_spec(name)]
        for name, imports, settings in [*peers, ("pycocotools, its defaults", PEERS["pycocotools"], "")]:
            commands[name] = [sys.executable, "-c", PEER.format(imports=imports, settings=settings), *files]
        for name, command in commands.items():
            seconds, mean_ap = cpu_seconds_and_map(command, 1 if "defaults" in name else args.runs)
            print(f"{name:28} {seconds:6.2f} s   mAP {mean_ap:.6f}", flush=True)


if __name__ == "__main__":
    main()
