"""What `maskwatch train` gains on cameras unlike the training data.

python benchmarks/detector_fine_tuning.py TRAIN TEST [--camera night|infrared] [--minutes 10]

Both sets are seen through a simulated camera. The model is fine-tuned on 200 pictures of TRAIN,
and scored before and after on TEST, both through that camera and as it is.
"""

import argparse
import json
import logging
import random
import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from detector_accuracy import dark, grey, h264, report, run

from inference.detector import Detector
from inference.pictures import Pixels, decode
from maskwatch.research.labels import read_labels
from maskwatch.research.training.run import Run

FRAMES = 200
NAMES = ("mask", "no_mask", "unsure", None)


def night(pixels: Pixels) -> Pixels:
    """Grey, soft, noisy and compressed."""
    return h264(30)(grey(cv2.convertScaleAbs(dark(cv2.GaussianBlur(pixels, (0, 0), 0.6)), alpha=2.5)))


def infrared(pixels: Pixels) -> Pixels:
    """The false colours of a camera whose infrared filter is stuck open."""
    return h264(28)(cv2.transform(pixels, np.array([[0.1, 0.3, 0.75], [0.55, 0.25, 0], [0.7, 0.1, 0.35]])))


CAMERAS = {"night": night, "infrared": infrared}


def write_frames(labels: Path, folder: Path, camera: Callable[[Pixels], Pixels]) -> None:
    """Of the pictures with several faces, some of them masked."""
    crowds = [i for i in read_labels(labels) if len(i.faces) >= 4 and any(face.label == "mask" for face in i.faces)]
    images, annotations = [], []
    for index, image in enumerate(random.Random(0).sample(crowds, FRAMES)):
        cv2.imwrite(str(folder / f"{index}.png"), camera(decode(image.path.read_bytes()))[..., ::-1])
        images.append({"id": index, "file_name": f"{index}.png"})
        for face in image.faces:
            bbox = [*face.box[:2], *np.subtract(face.box[2:], face.box[:2])]
            annotations.append(
                {"image_id": index, "category_id": NAMES.index(face.label), "bbox": bbox, "iscrowd": face.ignore}
            )
    categories = [{"id": index, "name": name or "face"} for index, name in enumerate(NAMES)]
    (folder / "labels.json").write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--camera", choices=CAMERAS, default="night")
    parser.add_argument("--minutes", type=float, default=10)
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    with tempfile.TemporaryDirectory() as name:
        write_frames(options.train, Path(name), CAMERAS[options.camera])
        Run(Path(name), tuned := Path(name, "tuned.onnx"), minutes=options.minutes).finish()
        for title, detector in (("shipped", Detector()), ("fine-tuned", Detector(tuned))):
            for camera, spoil in ((options.camera, CAMERAS[options.camera]), ("as it is", None)):
                report(f"{title}, {camera}", run(detector, options.test, spoil).figures())


if __name__ == "__main__":
    main()
