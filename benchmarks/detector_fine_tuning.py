"""What `maskwatch train` gains on 200 pictures unlike the training data.

python benchmarks/detector_fine_tuning.py LABELS [--test LABELS] [--camera night|infrared] [--minutes 10] [--iou 0.5]

The model is scored before and after on the other pictures of LABELS, or on --test. With --camera, all pictures are
seen through a simulated camera, and the test pictures also as they are.
"""

import argparse
import logging
import random
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from detector_accuracy import Spoiler, night, report, run

from inference.detector import Detector
from inference.pictures import Pixels, decode
from maskwatch.labels import LabelledImage, read_labels
from maskwatch.labels.records import CATEGORIES
from maskwatch.research.datasets.formats import coco_text
from maskwatch.research.training.camera import keyframe
from maskwatch.research.training.measures import measures
from maskwatch.research.training.run import Run
from maskwatch.research.training.trial import advice

FRAMES = 200


def infrared(pixels: Pixels) -> Pixels:
    """The false colours of a camera whose infrared filter is stuck open."""
    return keyframe(cv2.transform(pixels, np.array([[0.1, 0.3, 0.75], [0.55, 0.25, 0], [0.7, 0.1, 0.35]])), 28)


CAMERAS = {"night": night, "infrared": infrared}


def write_frames(images: list[LabelledImage], folder: Path, camera: Spoiler | None) -> None:
    copies = [replace(image, path=Path(f"{index}.png")) for index, image in enumerate(images)]
    for image, copy in zip(images, copies, strict=True):
        pixels = decode(image.path.read_bytes())
        cv2.imwrite(str(folder / copy.path), (camera(pixels) if camera else pixels)[..., ::-1])
    (folder / "labels.json").write_text(coco_text(copies, CATEGORIES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--test", type=Path)
    parser.add_argument("--camera", choices=CAMERAS)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--iou", type=float, default=0.5)
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    images, camera = read_labels(options.labels), CAMERAS.get(options.camera)
    if options.test:  # then from crowds in which somebody is masked
        images = [i for i in images if len(i.faces) >= 4 and any(face.label == "mask" for face in i.faces)]
    random.Random(0).shuffle(images)
    test = read_labels(options.test) if options.test else images[FRAMES:]
    with tempfile.TemporaryDirectory() as name:
        write_frames(images[:FRAMES], Path(name), camera)
        comparison = Run(Path(name), tuned := Path(name, "tuned.onnx"), minutes=options.minutes).finish()
        print(*comparison, advice(comparison), sep="\n")
        for title, detector in (("shipped", Detector()), ("fine-tuned", Detector(tuned))):
            for seen, spoil in {options.camera or "as it is": camera, "as it is": None}.items():
                scored = run(detector, test, options.iou, spoil)
                report(f"{title}, {seen}", measures(scored, scored.confusion()))


if __name__ == "__main__":
    main()
