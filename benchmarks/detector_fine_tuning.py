"""What `maskwatch train` does to a model's accuracy and bias, given 200 labelled pictures.

python benchmarks/detector_fine_tuning.py LABELS [--minutes 10]

The model is scored before and after on the other pictures of LABELS, as they are and as distant cameras show them.
"""

import argparse
import logging
import random
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from detector_accuracy import report

from inference.detector import Detector
from maskwatch.labels import read_labels
from maskwatch.labels.records import CATEGORIES
from maskwatch.research.datasets.formats import coco_text
from maskwatch.research.training.photos import read_pixels
from maskwatch.research.training.run import Run
from maskwatch.research.training.trial import advice, describe_fair_range, figures, samples_of

FRAMES = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    images = read_labels(options.labels)
    random.Random(0).shuffle(images)
    test = [(image, read_pixels(image.path)) for image in images[FRAMES:]]
    with tempfile.TemporaryDirectory() as folder:
        copies = [replace(image, path=Path(Path(shutil.copy(image.path, folder)).name)) for image in images[:FRAMES]]
        Path(folder, "labels.json").write_text(coco_text(copies, CATEGORIES))
        run = Run(Path(folder), Path(folder, "tuned.onnx"), minutes=options.minutes)
        comparison = run.finish()
        print(*comparison, advice(comparison), describe_fair_range(run.rule), sep="\n")
        for title, detector in (("shipped", Detector()), ("fine-tuned", Detector(run.out))):
            samples = samples_of(detector, test)
            report(title, figures(samples, [sample.scored(detector.rule) for sample in samples]))


if __name__ == "__main__":
    main()
