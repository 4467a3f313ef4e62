"""Ultralytics YOLO11n on the frames of detector_speed.py, at their own size, with equally parallel decoding.

YOLO_OFFLINE=true python benchmarks/detector_ultralytics.py FOLDER

Ultralytics is AGPL: run this from an environment of its own. The weights are random, which spares it all work on boxes.
"""

import argparse
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
from ultralytics import YOLO

BATCH = 8


def rate(files: list[Path], frames: int, decoders: int, predictors: int, device: str) -> float:
    """Ultralytics prepares a batch on its caller's thread, so several callers, each with a model, go faster."""
    own, ready = threading.local(), threading.Barrier(predictors)
    batches = [[str(files[(start + k) % len(files)]) for k in range(BATCH)] for start in range(0, frames, BATCH)]
    with ThreadPoolExecutor(decoders) as decoding, ThreadPoolExecutor(predictors) as predicting:

        def predict(pictures: list[cv2.typing.MatLike]) -> None:
            own.model.predict(
                pictures, imgsz=1920, quantize=16 if device == "cuda" else None, device=device, verbose=False
            )

        def warm_up(_: int) -> None:
            own.model = YOLO("yolo11n.yaml")
            predict(list(decoding.map(cv2.imread, batches[0])))
            ready.wait(120)

        list(predicting.map(warm_up, range(predictors)))
        start = time.perf_counter()
        decoded = [decoding.map(cv2.imread, batch) for batch in batches]
        list(predicting.map(lambda pictures: predict(list(pictures)), decoded))
        return len(batches) * BATCH / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--frames", type=int, default=800)
    parser.add_argument("--threads", type=int, default=16)
    parser.add_argument("--device", default="cuda", choices=("cpu", "cuda"))
    parser.add_argument("--predictors", type=int, nargs="+", default=(1, 4, 8))
    options = parser.parse_args()
    files = sorted(file for file in options.folder.rglob("*") if file.suffix.lower() in (".jpg", ".jpeg"))
    for predictors in options.predictors:
        measured = rate(files, options.frames, options.threads, predictors, options.device)
        print(f"Ultralytics, {predictors} predicting: {measured:.1f} frames/s")


if __name__ == "__main__":
    main()
